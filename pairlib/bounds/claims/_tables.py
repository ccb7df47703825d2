"""The rows of the heavy-tails paper's tables, and its comparisons with earlier work."""

from dataclasses import replace

from pairlib.bounds._claim import Claim
from pairlib.bounds.claims import _heavy_tails as _paper


def _row(table: int, result: Claim) -> Claim:
    """A row repeats a numbered result, so it has that result's rate, assumptions and status."""
    statement, chapter = f"Table {table}, {result.statement}", f"heavy_tails/table_{table}"
    return replace(result, statement=statement, chapter=chapter, summary="", uses=())


def _comparison(table: int, statement: str, status: str) -> Claim:
    chapter = f"heavy_tails/table_{table}"
    return Claim(statement, "the smaller order", algorithm="SGD", status=status, chapter=chapter)


table_1_theorem_4_2 = _row(1, _paper.theorem_4_2)
table_1_theorem_4_4 = _row(1, _paper.theorem_4_4)
table_1_theorem_4_6 = _row(1, _paper.theorem_4_6)
table_1_theorem_4_9 = _row(1, _paper.theorem_4_9)

table_2_theorem_4_8 = _row(2, _paper.theorem_4_8_excess)
table_2_theorem_4_11 = _row(2, _paper.theorem_4_11_excess)

table_4_corollary_4_3 = _row(4, _paper.corollary_4_3)
table_4_corollary_4_5 = _row(4, _paper.corollary_4_5)
table_4_corollary_4_7 = _row(4, _paper.corollary_4_7)
table_4_corollary_4_10 = _row(4, _paper.corollary_4_10)
table_4_theorem_4_8 = _row(4, _paper.theorem_4_8)
table_4_theorem_4_11 = _row(4, _paper.theorem_4_11)

theorem_4_2_against_shen = _comparison(
    1, "Theorem 4.2 against Shen et al.", "needs an extra hypothesis"
)
theorem_4_2_against_hardt = _comparison(1, "Theorem 4.2 against Hardt et al.", "holds")
theorem_4_2_with_shorter_steps = Claim(
    "Theorem 4.2 with the steps of Zhou et al.",
    r"stability $\log T/n$",
    assumes="Lipschitz, smooth",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/table_1",
)
theorem_4_2_against_lei = _comparison(1, "Theorem 4.2 against Lei et al.", "holds")
theorem_4_4_against_theorem_4_2 = _comparison(
    1, "Theorem 4.4 against Theorem 4.2", "needs an extra hypothesis"
)
theorem_4_8_against_lei = _comparison(2, "Theorem 4.8 against Lei et al.", "holds")
corollary_4_3_against_shen = _comparison(4, "Corollary 4.3 against Shen et al.", "holds")
corollary_4_7_against_lei = _comparison(4, "Corollary 4.7 against Lei et al.", "holds")

factor_in_corollary_4_5 = Claim(
    "The factor in Corollary 4.5",
    r"$(4\theta)^\theta < \Gamma(2\theta+1)$",
    status="needs an extra hypothesis",
    chapter="heavy_tails/table_4",
)

power_at_a_full_batch = Claim(
    "The power at a full batch",
    "$b'$ at most $1/3$",
    algorithm="minibatch SGD",
    status="holds",
    chapter="heavy_tails/table_4",
)
