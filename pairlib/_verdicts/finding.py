"""What is claimed, and what a run found about it."""

import math
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any

import numpy as np

from pairlib._verdicts.curve import Curve
from pairlib.bounds._bound import Bound

ROLES = ("claim", "repair", "control", "prediction", "measurement")
OUTCOMES = ("out_of_scope", "violated", "inconclusive", "tight", "consistent")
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
    """

    statement: str
    rate: str = ""
    _: KW_ONLY
    assumes: str = ""
    algorithm: str = "any"
    status: str | None = None
    role: str = "claim"

    def __post_init__(self) -> None:
        for name, allowed in (("role", ROLES), ("status", (*STATUSES, None))):
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}")


@dataclass(frozen=True, eq=False)
class Finding:
    """The result of ``judge``, ``predict`` or ``record``.

    Attributes
    ----------
    id
        Unique within its notebook.
    claim, about
        What was judged, and on what.
    outcome
        "out_of_scope", "violated", "inconclusive", "tight" or "consistent"; None for a
        measurement.
    curve, bound
        What was measured, and the bound or prediction beside it.
    slope, slope_interval, fit_range, claimed_slope
        The log-log slope, its 99% interval, the stretch of the axis fitted, and the claimed power.
    ratio
        The largest measured value over its explicit bound. For a prediction, the measured over
        predicted value that is farthest from 1.
    value, interval
        The figure, if there is just one.
    broken
        The hypotheses that put it out of scope.
    """

    id: str
    claim: Claim
    about: str
    _: KW_ONLY
    outcome: str | None = None
    curve: Curve | None = None
    bound: Bound | None = None
    slope: float | None = None
    slope_interval: tuple[float, float] | None = None
    fit_range: tuple[float, float] | None = None
    claimed_slope: float | None = None
    ratio: float | None = None
    value: float | None = None
    interval: tuple[float, float] | None = None
    broken: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the finding as ``results.json`` holds it. What is not finite becomes None."""
        entry = {k: v for k, v in vars(self).items() if k not in ("claim", "curve", "bound")}
        entry |= asdict(self.claim) | {"axis": None, "quantity": None, "points": None}
        if (curve := self.curve) is not None:
            points = {"x": curve.x, "value": curve.values, "low": curve.low, "high": curve.high}
            bound = self.bound.values if self.bound else None
            entry |= {"axis": curve.axis, "quantity": curve.quantity}
            entry["points"] = points | {"bound": bound}
        entry["explicit"] = self.bound.is_explicit if self.bound else None
        return {name: _plain(value) for name, value in entry.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    if isinstance(value, tuple | np.ndarray):
        return [_plain(inner) for inner in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
