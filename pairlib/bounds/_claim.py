"""A statement, with its assumptions and its proof status."""

from dataclasses import KW_ONLY, dataclass

from pairlib._base import checks

ROLES = ("claim", "repair", "control", "prediction", "measurement")
STATUSES = (
    "holds",
    "holds after a fix",
    "needs an extra hypothesis",
    "false as stated",
    "undecided",
)


@dataclass(frozen=True)
class Claim:
    """A statement that a measurement is judged against. Its text is Markdown.

    Parameters
    ----------
    statement
        Its name, such as "Theorem 4.2".
    rate
        What it claims, in brief.
    assumes
        Its assumptions, in brief.
    algorithm
        "SGD", "minibatch SGD", "GD", "ERM", or "any".
    status
        Its proof status: "holds", "holds after a fix", "needs an extra hypothesis", "false as
        stated" or "undecided". That is mathematics, and no run changes it.
    role
        "claim" for a paper's statement, "repair" for ours, or "control" for a case that is meant
        to be violated, whose hypotheses are not checked.
    chapter
        The notebook that argues its status, such as "heavy_tails/theorem_4_2".
    summary
        One plain sentence on what became of it. Each numbered result of a paper has one entry with
        a summary, and that entry is its row of the scorecard.
    uses
        The claims of its paper that its proof relies on, each by its statement or its name.
    citation, printed
        The key of its paper in ``refs.bib``, and its place there, such as "Section 4.1".
    bound
        Its formula in ``pairlib.bounds``, such as "heavy_tails.theorem_4_2".
    formal
        The Coq theorems that together establish its status.
    """

    statement: str
    rate: str = ""
    _: KW_ONLY
    assumes: str = ""
    algorithm: str = "any"
    status: str | None = None
    role: str = "claim"
    chapter: str = ""
    summary: str = ""
    uses: tuple[str, ...] = ()
    citation: str = ""
    printed: str = ""
    bound: str = ""
    formal: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        checks.one_of("role", self.role, ROLES)
        checks.one_of("status", self.status, (*STATUSES, None))
