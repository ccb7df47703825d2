"""Lemmas C.1 to C.4 of the heavy-tails paper. Lemma C.2 is also the other paper's Lemma 4.

In Lemmas C.3 and C.4, X is sub-Weibull with θ = ``tail`` and K = ``scale``.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from pairlib._base import checks
from pairlib.bounds._bound import Bound, at_most, axis, confidence
from pairlib.bounds._constants import Constants


def lemma_c_1_descent(constants: Constants, *, distance: ArrayLike) -> Bound:
    """Lemma C.1: f(w) - f(w') - ⟨w - w', ∇f(w')⟩ ≤ β‖w - w'‖²/2."""
    values = constants.smoothness * axis("distance", distance, 0) ** 2 / 2
    return Bound.explicit(values, constants.known("smoothness"))


def lemma_c_1_gradient(constants: Constants, *, value: ArrayLike) -> Bound:
    """Lemma C.1: ‖∇f(w)‖² ≤ 2βf(w), where f(w) = ``value`` and f ≥ 0 everywhere."""
    values = 2 * constants.smoothness * axis("value", value, 0)
    return Bound.explicit(values, constants.known("smoothness"))


def lemma_c_2(*, terms: ArrayLike, decay: float) -> Bound:
    """Lemma C.2 (a) to (c): Σ_(k≤t) k^(-α), with t = ``terms`` and α = ``decay``.

    The bound is t^(1 - α)/(1 - α) for α < 1, log(et) for α = 1, and α/(α - 1) for α > 1.
    """
    t, alpha = axis("terms", terms, 1), checks.number("decay", decay, 0)
    if alpha < 1:
        return Bound.explicit(t ** (1 - alpha) / (1 - alpha))
    return Bound.explicit(1 + np.log(t) if alpha == 1 else np.full_like(t, alpha / (alpha - 1)))


def lemma_c_2_offset(*, terms: ArrayLike, offset: float) -> Bound:
    """Lemma C.2 (d): Σ_(k≤t) 1/(k + k₀) ≤ log(t + 1), for k₀ = ``offset`` ≥ 1."""
    hypotheses = {"k₀ ≥ 1": checks.number("offset", offset) >= 1}
    return Bound.explicit(np.log1p(axis("terms", terms, 1)), hypotheses)


def lemma_c_3_moment(*, tail: float, scale: float, power: ArrayLike) -> Bound:
    """Lemma C.3 (a): E abs(X)^q ≤ 2Γ(θq + 1)K^q, with q = ``power``."""
    theta, q = checks.positive("tail", tail), axis("power", power, 0)
    log_scale = math.log(checks.positive("scale", scale))
    return Bound.explicit(2 * np.exp(gammaln(theta * q + 1) + q * log_scale))


def lemma_c_3_norm(*, tail: float, scale: float, power: ArrayLike) -> Bound:
    """Lemma C.3 (b): ‖X‖_q ≤ (2θq)^θ K, for q = ``power`` ≥ 1/θ."""
    theta, q = checks.positive("tail", tail), axis("power", power, 0)
    values = (2 * theta * q) ** theta * checks.positive("scale", scale)
    return Bound.explicit(values, {"q ≥ 1/θ": at_most(1 / theta, q)})


def lemma_c_4(*, tail: float, total_scale: float, delta: ArrayLike) -> Bound:
    """Lemma C.4: with probability 1 - δ, abs(ΣX_i) ≤ g(θ) log^θ(2/δ) ΣK_i, under any dependence."""
    scale = sum_constant(tail) * checks.positive("total_scale", total_scale)
    return Bound.explicit(scale * np.log(2 / confidence(delta)) ** tail)


def sum_constant(tail: float) -> float:
    """g(θ) of Lemma C.4: (4e)^θ for θ ≤ 1, and 2(2eθ)^θ beyond. An unknown θ (NaN) gives NaN."""
    theta = tail if tail != tail else checks.positive("tail", tail)
    return float((4 * math.e) ** theta if theta <= 1 else 2 * (2 * math.e * theta) ** theta)
