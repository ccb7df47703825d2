"""What a small sample hides from the excess-risk law: a correction, and the signs of more."""

import math
from collections.abc import Callable

import numpy as np

from pairlib._base.checks import Array
from pairlib._measure.pilot import Pilot

_MOST_LEVERAGE = 0.9  # A pilot, or a concave loss, can put a row's leverage past 1.
_NORMAL_95 = 1.645


def left_out(pairs: Pilot, w: Array, own: Array, inverse: Array, s: float) -> tuple[float, float]:
    """Return the correction, and the factor from the estimate to either end of its interval.

    A row whose pairs have the mean gradient r, its entry of ``own``, has a part of the error in
    proportion to rᵀH⁻¹r. Leaving it out moves the fit along H⁻¹r, but also takes away a share h of
    the curvature there: its leverage. So the fit moves 1/(1 - h) times as far as H says, and the
    row's part grows by the square of that.
    """
    n, pulls = len(own), own - own.mean(axis=0)
    moves = pulls @ inverse
    parts = (moves * pulls).sum(axis=1)
    if not (parts > 0).any():
        return 1.0, 1.0
    units = moves / np.sqrt(np.where(parts > 0, parts, np.inf))[:, None]  # H is 1 along each.
    step = 1e-4 * math.sqrt(s)
    curvatures = ((pairs.row_gradients(w + step * units) - own) * units).sum(axis=1) / step
    leverages = np.minimum(2 * (curvatures - 1) / (n - 2), _MOST_LEVERAGE)
    corrected = parts / (1 - leverages) ** 2
    correction = float(corrected.sum() / parts.sum())
    # On the log scale: the sampling error of a mean, and a doubt as large as the correction.
    error = math.hypot(corrected.std() / corrected.mean() / math.sqrt(n), math.log(correction))
    return correction, math.exp(_NORMAL_95 * error)


def flattening(
    gradient: Callable[[Array], Array], w: Array, direction: Array, hessian: Array, error: float
) -> float:
    """Return H's curvature over the risk's own, between w and one ``error`` away along a direction.

    The flatter side counts. A quadratic gives 1. Classes that nearly separate give more along w,
    and other samples then throw the fit far out, even if no row of this one has much leverage.
    """
    curvature = direction @ hessian @ direction
    if curvature <= 0 or not error:
        return 1.0
    step, slope = direction * math.sqrt(2 * error / curvature), gradient(w)
    rise = np.min([(gradient(w + side) - slope) @ side for side in (step, -step)])
    return float(2 * error / rise) if rise > 0 else math.inf


def surprise(pairs: Pilot, w: Array, inverse: Array, error: float) -> float:
    """Return the excess risk that one more row would add if it were half fitted, over ``error``.

    A sample that happens to separate shows almost no noise, though its next row may not fit.
    """
    halfway = pairs.row_gradients(w[None] / 2)
    pulls = halfway - halfway.mean(axis=0)
    added = 2 * (pulls @ inverse * pulls).sum(axis=1).mean() / len(pulls) ** 2
    return max(float(added), 0.0) / error if error else 0.0


def is_too_small(correction: float, flattening: float, surprise: float) -> bool:
    """Whether the estimate is likely to be under half the truth.

    This is a rule of thumb. Its power and its limit were chosen on other data than the book scores
    it on: see the chapter on the excess-risk law. A quadratic risk can fail only by its correction.
    """
    return (flattening - 1) * surprise**0.25 > 0.28 or correction > 10
