"""Our replacements for the heavy-tails paper's bounds. The book proves each one.

The notation is that of ``pairlib.bounds.heavy_tails``, with W = (Q_T - 1)/β and
Q_T = Π_(t<T) (1 + βη_t).
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, poch

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.limits import check_memory
from pairlib.bounds._bound import Bound, at_most, axis, confidence
from pairlib.bounds._constants import Constants
from pairlib.bounds.heavy_tails import _cap, hit_chance
from pairlib.bounds.lemmas import sum_constant
from pairlib.schedules import Schedule


def amplification(constants: Constants, *, steps: ArrayLike, step_size: float) -> Array:
    """W = Σ_t η_t Π_(t<k<T) (1 + βη_k) = (Q_T - 1)/β, where Q_T = Γ(T + c)/(Γ(T)Γ(1 + c))."""
    c = constants.smoothness * checks.positive("step_size", step_size)
    log_q = np.log(poch(axis("steps", steps, 2), c)) - gammaln(1 + c)
    return np.asarray(np.expm1(log_q) / constants.smoothness)


def lipschitz_stability(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float
) -> Bound:
    """ε ≤ 2pLW, for any step and batch size: Theorem 4.2 without its logarithm or its cap."""
    values = _spread(constants, n, steps, step_size) * constants.lipschitz
    return Bound.explicit(values, constants.known("smoothness", "lipschitz"))


def envelope_stability(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float
) -> Bound:
    """ε ≤ 2pW·E G, for any step and batch size."""
    values = _spread(constants, n, steps, step_size) * constants.envelope_mean
    return Bound.explicit(values, constants.known("smoothness", "envelope_mean"))


def envelope_stability_quantile(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float, delta: ArrayLike
) -> Bound:
    """With probability 1 - δ, the distance averaged over pairs is at most 2pW g(θ)K_G log^θ(2/δ).

    This replaces Theorem C.6, for any step and batch size.
    """
    level = constants.envelope_scale * np.log(2 / confidence(delta)) ** constants.tail
    values = _spread(constants, n, steps, step_size) * sum_constant(constants.tail) * level
    return Bound.explicit(values, constants.known("smoothness", "tail", "envelope_scale"))


def risk_stability(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    batch_size: ArrayLike = 1,
) -> Bound:
    """ε ≤ 2pW √(2βF(0) + π²c²σ²/(6b)), for f ≥ 0 and c ≤ 2: Theorem 4.4 without its logarithms."""
    spread, c = _spread(constants, n, steps, step_size), constants.smoothness * step_size
    noise = (np.pi * c) ** 2 * constants.noise_variance / (6 * axis("batch_size", batch_size, 1))
    values = spread * np.sqrt(2 * constants.smoothness * constants.initial_risk + noise)
    hypotheses = constants.known("smoothness", "initial_risk", "noise_variance")
    return Bound.explicit(values, hypotheses | {"η₁ ≤ 2/β": at_most(c, 2)})


def noise_stability(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float
) -> Bound:
    """ε ≤ 4pWσ, for n ≥ 4 and any step and batch size."""
    values = 2 * _spread(constants, n, steps, step_size) * np.sqrt(constants.noise_variance)
    hypotheses = constants.known("smoothness", "noise_variance")
    return Bound.explicit(values, hypotheses | {"n ≥ 4": at_most(4, n)})


def centred_gap(*, envelope: float, stability: ArrayLike) -> Bound:
    """The mean generalisation gap is at most Ḡε, if ‖∇f - ∇F‖ ≤ Ḡ = ``envelope`` everywhere."""
    return Bound.explicit(checks.number("envelope", envelope, 0) * axis("stability", stability, 0))


def envelope_gap(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float
) -> Bound:
    """The mean generalisation gap is at most 2pW·E G², for any step and batch size."""
    values = _spread(constants, n, steps, step_size) * constants.envelope_square
    return Bound.explicit(values, constants.known("smoothness", "envelope_square"))


def gap_quantile(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    delta: ArrayLike,
    largest_loss: float,
) -> Bound:
    """With probability 1 - δ over S, the gap is at most 2γ + (2nγ + 2M) √(log(2/δ)/(2n)).

    The gap is averaged over SGD's draws, γ = 4L²W/n, and 0 ≤ f ≤ M = ``largest_loss``. This
    replaces Theorem C.5 and Corollary C.7.
    """
    size, most = axis("n", n, 2), checks.number("largest_loss", largest_loss, 0)
    reach = 4 * constants.lipschitz**2 * amplification(constants, steps=steps, step_size=step_size)
    deviation = np.sqrt(np.log(2 / confidence(delta)) / (2 * size))
    values = 2 * reach / size + 2 * (reach + most) * deviation
    return Bound.explicit(values, constants.known("smoothness", "lipschitz"))


def optimization_recursion(
    constants: Constants,
    *,
    steps: ArrayLike,
    schedule: Schedule,
    initial_gap: float,
    batch_size: int = 1,
) -> Bound:
    """Iterate Δ_(t+1) ≤ (1 - μη_t(2 - βη_t))Δ_t + βη_t²σ²/(2b), for any steps η_t ≤ 2/β."""
    t, beta = axis("steps", steps, 2).astype(np.int64), constants.smoothness
    check_memory(200.0 * float(np.max(steps)), "This recursion")
    etas = checks.finite("schedule", schedule(np.arange(1.0, t.max())))
    factors = 1 - constants.empirical_pl * etas * (2 - beta * etas)
    variance = constants.noise_variance / checks.integer("batch_size", batch_size, 1)
    gaps = [checks.number("initial_gap", initial_gap, 0)]
    for factor, noise in zip(factors.tolist(), (beta * etas**2 / 2).tolist(), strict=True):
        gaps.append(factor * gaps[-1] + noise * variance)
    hypotheses = constants.known("smoothness", "empirical_pl", "noise_variance")
    return Bound.explicit(np.array(gaps)[t - 1], hypotheses | {"η ≤ 2/β": at_most(beta * etas, 2)})


def slow_optimization(
    constants: Constants,
    *,
    steps: ArrayLike,
    step_size: float,
    initial_gap: float,
    batch_size: ArrayLike = 1,
) -> Bound:
    """Δ_T ≤ 1.11 T^(-2μη₁) (Δ₁ + 1.65 βη₁²σ²/b), for the paper's steps with c ≤ 1/4."""
    eta, b = checks.positive("step_size", step_size), axis("batch_size", batch_size, 1)
    noise = 1.65 * constants.smoothness * eta**2 * constants.noise_variance / b
    decay = axis("steps", steps, 2) ** (-2 * constants.empirical_pl * eta)
    hypotheses = constants.known("smoothness", "empirical_pl", "noise_variance")
    return Bound.explicit(
        1.11 * decay * (initial_gap + noise), hypotheses | _cap(constants, eta, 4)
    )


def fast_optimization(
    constants: Constants,
    *,
    steps: ArrayLike,
    offset: float,
    initial_gap: float,
    batch_size: ArrayLike = 1,
) -> Bound:
    """Δ_T ≤ [t₀(t₀ - 1)Δ₁ + 2βσ²(T - 1)/(bμ²)] / [(T + t₀ - 1)(T + t₀ - 2)].

    The steps are η_t = 2/(μ(t + t₀)), with t₀ = ``offset`` ≥ 2β/μ.
    """
    mu, beta = constants.empirical_pl, constants.smoothness
    t, b = axis("steps", steps, 2), axis("batch_size", batch_size, 1)
    t0 = checks.positive("offset", offset)
    noise = 2 * beta * constants.noise_variance * (t - 1) / (b * mu**2)
    values = (t0 * (t0 - 1) * initial_gap + noise) / ((t + t0 - 1) * (t + t0 - 2))
    hypotheses = constants.known("smoothness", "empirical_pl", "noise_variance")
    return Bound.explicit(values, hypotheses | {"t₀ ≥ 2β/μ": at_most(2 * beta / mu, t0)})


def slow_excess(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    initial_gap: float,
    batch_size: ArrayLike = 1,
) -> Bound:
    """The mean excess risk is at most ``envelope_gap`` plus ``slow_optimization``."""
    return envelope_gap(constants, n=n, steps=steps, step_size=step_size) + slow_optimization(
        constants, steps=steps, step_size=step_size, initial_gap=initial_gap, batch_size=batch_size
    )


def _spread(constants: Constants, n: ArrayLike, steps: ArrayLike, step_size: float) -> Array:
    """Return 2pW."""
    return 2 * hit_chance(n) * amplification(constants, steps=steps, step_size=step_size)
