"""AUC and ranking: a surrogate of the score difference, for a linear or a neural scorer."""

import math
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.compiling import kernel
from pairlib._base.exp import exp
from pairlib.losses._loss import Loss
from pairlib.losses._structure import ScoreDifference, weight_count

# The suprema of |first derivative| and |second derivative|. A loss's params hold the position of
# its surrogate here, then alpha and the weight. Pickled losses rely on that order.
SURROGATES = {
    "squared": (None, 2.0),
    "logistic": (1.0, 0.25),
    "hinge": (1.0, None),
    "sigmoid": (0.25, math.sqrt(3) / 18),
}
CODES = {name: place for place, name in enumerate(SURROGATES)}
_SQUARED, _LOGISTIC, _HINGE, _SIGMOID = CODES.values()


def ranking(
    surrogate: str = "logistic",
    *,
    alpha: float = 0.0,
    hidden: int = 0,
    weight: float = 1.0,
    diameter: float | None = None,
) -> Loss:
    """Return the loss weight · 1[y ≠ y'] · ℓ(u) + (alpha/2)‖w‖² of u = sign(y - y')(s(x) - s(x')).

    With two label values this is AUC maximisation. Tied labels cost nothing.

    Parameters
    ----------
    surrogate
        ℓ(u): "squared" is (1 - u)², "logistic" is log(1 + exp(-u)), "hinge" is max(0, 1 - u),
        and the non-convex "sigmoid" is 1 / (1 + exp(u)).
    alpha
        The weight of the penalty.
    hidden
        The number of tanh units of the scorer s; see ``scores``. With any, w = 0 is stationary.
    weight
        One over the share of pairs with different labels makes F_S the mean over those pairs.
    diameter
        A bound on ‖x - x'‖. With it, a linear scorer's loss knows its constants.
    """
    checks.one_of("surrogate", surrogate, SURROGATES)
    alpha, weight = checks.number("alpha", alpha, 0), checks.positive("weight", weight)
    hidden = checks.integer("hidden", hidden, 0)
    lipschitz = smoothness = None
    if diameter is not None and not hidden:
        reach, (slope, curvature) = checks.positive("diameter", diameter), SURROGATES[surrogate]
        if slope is not None and alpha == 0:
            lipschitz = weight * slope * reach
        if curvature is not None:
            smoothness = weight * curvature * reach**2 + alpha
    loss = Loss(
        _neural_value if hidden else _linear_value,
        _neural_gradient if hidden else _linear_gradient,
        partial(weight_count, max(hidden, 1), 2 * hidden),
        params=(CODES[surrogate], alpha, weight),
        lipschitz=lipschitz,
        smoothness=smoothness,
        symmetric=True,
        convex=surrogate != "sigmoid" and not hidden,
    )
    recipe = partial(
        ranking, surrogate, alpha=alpha, hidden=hidden, weight=weight, diameter=diameter
    )
    return loss._with(_recipe=recipe, _structure=ScoreDifference(surrogate, alpha, weight, hidden))


def scores(w: ArrayLike, x: ArrayLike, hidden: int = 0) -> Array:
    """Return s(x) for each row of x: ⟨w, x⟩, or with hidden units Σ_h v_h tanh(⟨u_h, x⟩ + b_h).

    For the network, w holds (u_h, b_h, v_h) for each unit in turn.
    """
    weights, features = checks.finite("w", w), checks.finite("x", x)
    if not hidden:
        return features @ weights
    units = weights.reshape(hidden, -1)
    return np.asarray(np.tanh(features @ units[:, :-2].T + units[:, -2]) @ units[:, -1])


@kernel
def _surrogate(code: float, u: float) -> float:
    if code == _SQUARED:
        return (1 - u) ** 2
    if code == _LOGISTIC:
        return max(-u, 0.0) + math.log1p(math.exp(-abs(u)))
    if code == _HINGE:
        return 0.0 if u >= 1 else 1 - u
    small = math.exp(-abs(u))
    return (small if u > 0 else 1.0) / (1 + small)


@kernel
def _derivative(code: float, u: float) -> float:
    if code == _SQUARED:
        return 2 * (u - 1)
    if code == _HINGE:
        return -1.0 if u < 1 else 0.0
    small = exp(-abs(u))[0]
    if code == _LOGISTIC:
        return -(small if u > 0 else 1.0) / (1 + small)
    return -small / (1 + small) ** 2


@kernel
def _penalty(w: Array, alpha: float) -> float:
    total = 0.0
    for k in range(len(w)):
        total += w[k] * w[k]
    return alpha * total / 2


@kernel
def _order(z: Array, z2: Array) -> float:
    """The sign of y - y', with no branch: the processor could not predict one."""
    return 1.0 * bool(z[-1] > z2[-1]) - 1.0 * bool(z[-1] < z2[-1])


@kernel
def _difference(w: Array, z: Array, z2: Array) -> float:
    total = 0.0
    for k in range(len(w)):
        total += w[k] * (z[k] - z2[k])
    return total


def _linear_value(w: Array, z: Array, z2: Array, params: Array) -> float:
    sign = _order(z, z2)
    misfit = _surrogate(params[0], sign * _difference(w, z, z2)) if sign else 0.0
    return float(params[2] * misfit + _penalty(w, params[1]))


def _linear_gradient(w: Array, z: Array, z2: Array, params: Array, out: Array) -> None:
    sign, alpha = _order(z, z2), params[1]
    pull = params[2] * sign * _derivative(params[0], sign * _difference(w, z, z2))
    for k in range(len(w)):
        out[k] = pull * (z[k] - z2[k]) + alpha * w[k]


@kernel
def _network(w: Array, z: Array, pull: float, out: Array) -> float:
    """Return the score of z and, unless pull is zero, add pull times its gradient to out."""
    d, score = len(z) - 1, 0.0
    for unit in range(0, len(w), d + 2):
        activation = w[unit + d]
        for k in range(d):
            activation += w[unit + k] * z[k]
        output = math.tanh(activation)
        score += w[unit + d + 1] * output
        if pull != 0:
            inner = pull * w[unit + d + 1] * (1 - output * output)
            for k in range(d):
                out[unit + k] += inner * z[k]
            out[unit + d] += inner
            out[unit + d + 1] += pull * output
    return score


@kernel
def _network_difference(w: Array, z: Array, z2: Array) -> float:
    unused = w  # With no pull, nothing is written to it.
    return _network(w, z, 0.0, unused) - _network(w, z2, 0.0, unused)


def _neural_value(w: Array, z: Array, z2: Array, params: Array) -> float:
    sign = _order(z, z2)
    misfit = _surrogate(params[0], sign * _network_difference(w, z, z2)) if sign else 0.0
    return float(params[2] * misfit + _penalty(w, params[1]))


def _neural_gradient(w: Array, z: Array, z2: Array, params: Array, out: Array) -> None:
    for k in range(len(w)):
        out[k] = params[1] * w[k]
    sign = _order(z, z2)
    if sign:
        pull = params[2] * sign * _derivative(params[0], sign * _network_difference(w, z, z2))
        _network(w, z, pull, out)
        _network(w, z2, -pull, out)
