"""From a measurement and a claim to an outcome."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._measure.verdicts import rules
from pairlib._measure.verdicts.curve import Curve
from pairlib._measure.verdicts.finding import Finding
from pairlib.bounds._bound import Bound
from pairlib.bounds._claim import Claim

_KnockedOut: TypeAlias = Curve | ArrayLike | None

_BARELY_MOVED = 0.01


def judge(
    id: str,
    claim: Claim,
    curve: Curve,
    bound: Bound | Curve,
    *,
    slope: float | None = None,
    fit: float = 0.5,
    about: str = "",
    frozen: _KnockedOut = None,
    noiseless: _KnockedOut = None,
    travelled: float | None = None,
) -> Finding:
    """Judge a measured curve against an upper bound, or against another measured curve.

    The outcome is the first of these that applies.

    - ``out_of_scope``: a hypothesis of the bound is broken, and the claim is no control.
    - ``violated``: somewhere the whole band lies above an explicit bound; or, for an order, the
      slope of measured/bound has its whole interval above 0.1.
    - ``inconclusive``: the interval straddles that line, or the evidence cannot carry a verdict:
      the runs are too few to bound the band, or a slope is still bending.
    - ``tight``: the slope's interval lies within 0.1 of the claimed power, that power is more than
      0.1 from zero, and the runs moved. It must hold over three points that span a factor of 4.
    - ``consistent``: otherwise.

    Parameters
    ----------
    id
        A name for the finding, unique within its notebook.
    claim, curve, bound
        The statement, the measurement, and the statement's bound at each point of the curve. If
        the bound is itself a measured ``Curve``, the band is that of the difference of the two.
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

    Returns
    -------
    Finding
        The outcome with its reason, the slope, and the largest ratio to the bound.
    """
    other = bound if isinstance(bound, Curve) else None
    line = _along(curve, bound)
    claimed = None if slope is None else checks.number("slope", slope)
    finding = _measured(id, claim, curve, about, fit)
    finding = replace(finding, bound=line, other=other, claimed_slope=claimed)
    if line.broken and claim.role != "control":
        return _out_of_scope(finding, line)
    if np.isnan(line.values).any():
        raise ValueError(f"the bound of {id!r} is NaN. Unmet hypotheses: {line.broken}")

    def outcome_of(knocked_out: _KnockedOut) -> str | None:
        if knocked_out is None:
            return None
        return rules.against_bound(_beside(curve, knocked_out), line, claimed, fit, other).outcome

    outcome, reason = rules.against_bound(curve, line, claimed, fit, other)
    vacuous = None
    if outcome in rules.WITHIN and travelled is not None and travelled < _BARELY_MOVED:
        outcome, vacuous = "consistent", True
        reason = f"It stays within the bound, but the runs covered only {travelled:.1g} of the way."
    elif outcome == "tight" and outcome_of(noiseless) == "tight":
        vacuous = True
        reason = "The slope matches the claimed power, but so it does without noise: "
        reason += "this is the optimiser's rate, not a statistical one."
    elif outcome in rules.WITHIN and frozen is not None:
        vacuous = outcome_of(frozen) in (outcome, "tight")
        reason += f" {_why_vacuous(_beside(curve, frozen))}" if vacuous else ""
    elif outcome == "tight" and noiseless is not None:
        vacuous = False
    if claim.role == "control" and outcome != "violated":
        reason = _too_weak(outcome, reason)
    ratio = rules.largest_ratio(curve, line) if line.is_explicit else None
    return replace(finding, outcome=outcome, reason=reason, vacuous=vacuous, ratio=ratio)


def predict(
    id: str,
    claim: Claim,
    curve: Curve,
    predicted: ArrayLike | Bound,
    *,
    band: tuple[float, float],
    about: str = "",
    frozen: _KnockedOut = None,
) -> Finding:
    """Compare a curve with predicted values, which may come as a ``Bound`` with hypotheses.

    The outcome is ``consistent`` if the interval of measured over predicted lies inside ``band`` at
    every point, ``violated`` if somewhere it lies wholly outside, and otherwise ``inconclusive``.
    ``frozen`` is as in ``judge``.

    Returns
    -------
    Finding
        Its role is "prediction", and its ratio is the one farthest from 1.
    """
    if checks.finite("the start of band", band[0]) >= band[1] or np.isnan(band[1]):
        raise ValueError(f"band must run from a lower ratio to a higher one, not {band!r}")
    line = _along(curve, predicted if isinstance(predicted, Bound) else Bound.explicit(predicted))
    measured = _measured(id, replace(claim, role="prediction"), curve, about, 0.5)
    measured = replace(measured, band=band)
    if line.broken:
        return _out_of_scope(replace(measured, bound=line), line)
    if not (checks.finite("predicted", line.values) > 0).all():
        raise ValueError("predicted must be positive")
    outcome, reason = rules.against_prediction(curve, line.values, band)
    vacuous = None
    if outcome == "consistent" and frozen is not None:
        idle = rules.against_prediction(_beside(curve, frozen), line.values, band)
        vacuous = idle.outcome == "consistent"
        reason += f" {_why_vacuous(_beside(curve, frozen))}" if vacuous else ""
    ratios = curve.values / line.values
    worst = float(ratios[abs(ratios - 1).argmax()])
    return replace(
        measured, bound=line, ratio=worst, outcome=outcome, reason=reason, vacuous=vacuous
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
    """Return a finding for a figure or a curve that no claim is attached to. It has no outcome."""
    claim = Claim(statement, algorithm=algorithm, role="measurement")
    reason = "No claim is attached to this measurement, so it has no outcome."
    if interval is not None and (isinstance(measured, Curve) or interval[0] > interval[1]):
        raise ValueError(f"interval must run from low to high round one figure, not {interval!r}")
    if isinstance(measured, Curve):
        return replace(_measured(id, claim, measured, about, fit), reason=reason)
    ends = None if interval is None else (float(interval[0]), float(interval[1]))
    value = checks.number("measured", measured)
    return Finding(id, claim, about, value=value, interval=ends, reason=reason)


def _out_of_scope(finding: Finding, bound: Bound) -> Finding:
    reason = f"The statement needs {'; '.join(bound.broken)}, which these parameters do not meet."
    return replace(finding, outcome="out_of_scope", broken=bound.broken, reason=reason)


def _why_vacuous(idle: Curve) -> str:
    would = "pass too" if idle.values.any() else "give 0, which passes too"
    return f"But an algorithm that stayed at its start would {would}."


def _too_weak(outcome: str, reason: str) -> str:
    opening = "This control should be violated and is not, so this run is too weak to tell"
    if outcome == "inconclusive":
        return f"{opening}: {reason[0].lower()}{reason[1:]}"
    return f"{opening} a true claim from a false one: try a longer axis."


def _beside(curve: Curve, other: Curve | ArrayLike) -> Curve:
    """Return a second curve, or numbers, as a curve on the same axis."""
    if not isinstance(other, Curve):
        values = np.ravel(other)
        return Curve.exact(curve.x, values.repeat(len(curve.x)) if values.size == 1 else values)
    if not np.array_equal(other.x, curve.x):
        raise ValueError(f"the two curves must have the same x, not {curve.x} and {other.x}")
    return other


def _along(curve: Curve, bound: Bound | Curve) -> Bound:
    if isinstance(bound, Curve):
        return Bound.explicit(_beside(curve, bound).values)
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
    interval = slope[1:] if np.isfinite(slope[1]) else None
    return replace(finding, slope=slope[0], slope_interval=interval, fit_range=fitted)
