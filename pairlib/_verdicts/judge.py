"""From a measurement and a claim to an outcome."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._verdicts.curve import Curve
from pairlib._verdicts.finding import Finding
from pairlib.bounds._bound import Bound
from pairlib.bounds._claim import Claim

SLOPE_MARGIN = 0.1
_ROUNDING = 1e-9  # An exact curve may attain its bound.


def judge(
    id: str,
    claim: Claim,
    curve: Curve,
    bound: Bound,
    *,
    slope: float | None = None,
    fit: float = 0.5,
    about: str = "",
    frozen: Curve | ArrayLike | None = None,
    noiseless: Curve | ArrayLike | None = None,
    travelled: float | None = None,
) -> Finding:
    """Judge a measured curve against an upper bound.

    The outcome is the first of these that applies.

    - ``out_of_scope``: a hypothesis of the bound is broken, and the claim is no control.
    - ``violated``: somewhere the whole band lies above an explicit bound; or, for an order, the
      slope of measured/bound has its whole interval above 0.1.
    - ``inconclusive``: the interval straddles that line.
    - ``tight``: the slope's interval lies within 0.1 of the claimed power.
    - ``consistent``: otherwise.

    Parameters
    ----------
    id
        A name for the finding, unique within its notebook.
    claim, curve, bound
        The statement, the measurement, and the statement's bound at each point of the curve.
    slope
        The power of x that is claimed, if there is one.
    fit
        The share of the log axis, at its far end, on which slopes are fitted.
    about
        What was measured, and on which problem, in Markdown.
    frozen
        What the measurement would be if the algorithm stayed at its start: 0 for stability, the
        excess risk of w₁ for an excess risk. If that passes as well, the finding is ``vacuous``.
    noiseless
        For a statistical rate, the same measurement on data without noise. If that is ``tight``
        as well, the rate is the optimiser's, and the finding is ``vacuous``.
    travelled
        How far the runs went, as a share of a length that matters in the problem, such as the
        distance to its minimiser. Below 1% they did not move, and cannot show a rate.
    """
    bound = _along(curve, bound)
    claimed = None if slope is None else checks.number("slope", slope)
    finding = replace(_measured(id, claim, curve, about, fit), bound=bound, claimed_slope=claimed)
    if bound.broken and claim.role != "control":
        return replace(finding, outcome="out_of_scope", broken=bound.broken)
    if np.isnan(bound.values).any():
        raise ValueError(f"the bound of {id!r} is NaN. Unmet hypotheses: {bound.broken}")
    if bound.is_explicit:
        line = bound.values + _ROUNDING * abs(bound.values)
        above, straddles = any(curve.low > line), any(curve.high > line)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(curve.values == 0, 0, curve.values / np.maximum(bound.values, 0))
        finding = replace(finding, ratio=float(ratios.max()))
    elif (excess := curve.scaled(1 / bound.values).slope(fit)) is not None:
        above, straddles = excess[1] > SLOPE_MARGIN, excess[2] > SLOPE_MARGIN
    else:  # No slope exists. Only a curve that has fallen to zero is then known to be in order.
        above, straddles = False, curve.high[-1] > 0
    if above or straddles:
        return replace(finding, outcome="violated" if above else "inconclusive")
    interval = finding.slope_interval
    tight = (
        claimed is not None and interval and all(abs(e - claimed) <= SLOPE_MARGIN for e in interval)
    )
    return replace(finding, outcome="tight" if tight else "consistent")


def predict(
    id: str,
    claim: Claim,
    curve: Curve,
    predicted: ArrayLike | Bound,
    *,
    band: tuple[float, float],
    about: str = "",
    frozen: Curve | ArrayLike | None = None,
) -> Finding:
    """Compare a curve with predicted values, which may come as a ``Bound`` with hypotheses.

    The outcome is ``consistent`` if measured over predicted lies inside ``band`` at every point,
    and otherwise ``violated``. The finding's role is "prediction".
    """
    line = _along(curve, predicted if isinstance(predicted, Bound) else Bound.explicit(predicted))
    about = f"{about} (allowed: {band[0]:g} to {band[1]:g} times the prediction)".strip()
    measured = _measured(id, replace(claim, role="prediction"), curve, about, 0.5)
    if line.broken:
        return replace(measured, bound=line, outcome="out_of_scope", broken=line.broken)
    if not (line.values > 0).all():
        raise ValueError("predicted must be positive")
    ratios = curve.values / line.values
    inside = ((band[0] <= ratios) & (ratios <= band[1])).all()
    worst = float(ratios[abs(ratios - 1).argmax()])
    return replace(
        measured, bound=line, ratio=worst, outcome="consistent" if inside else "violated"
    )


def record(
    id: str,
    statement: str,
    measured: float | Curve,
    *,
    interval: tuple[float, float] | None = None,
    fit: float = 0.5,
    algorithm: str = "any",
    about: str = "",
) -> Finding:
    """Record a figure or a curve that no claim is attached to. It has no outcome."""
    claim = Claim(statement, algorithm=algorithm, role="measurement")
    if isinstance(measured, Curve):
        return _measured(id, claim, measured, about, fit)
    ends = None if interval is None else (float(interval[0]), float(interval[1]))
    return Finding(id, claim, about, value=checks.number("measured", measured), interval=ends)


def _along(curve: Curve, bound: Bound) -> Bound:
    if not isinstance(bound, Bound):
        raise TypeError("bound must be a Bound: wrap the values in Bound.explicit or Bound.order")
    if bound.values.size != 1 and bound.values.shape != curve.x.shape:
        raise ValueError(f"bound has shape {bound.values.shape} for {len(curve.x)} points")
    return replace(bound, values=np.broadcast_to(bound.values.ravel(), curve.x.shape))


def _measured(id: str, claim: Claim, curve: Curve, about: str, fit: float) -> Finding:
    finding = Finding(id, claim, about, curve=curve)
    if len(curve.x) == 1:
        ends = (float(curve.low[0]), float(curve.high[0]))
        return replace(finding, value=float(curve.values[0]), interval=ends)
    if (slope := curve.slope(fit)) is None:
        return finding
    fitted = (float(curve.x[curve._far_end(fit)[0]]), float(curve.x[-1]))
    return replace(finding, slope=slope[0], slope_interval=slope[1:], fit_range=fitted)
