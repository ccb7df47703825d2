"""Our replacements for the heavy-tails paper's bounds. The book proves each one.

The notation is that of ``pairlib.bounds.heavy_tails``, with W = (Q_T - 1)/β and
Q_T = Π_(t<T) (1 + βη_t). For f ≥ 0 and c ≤ 2, τ = 2βF(0) + π²c²σ²/(6b) bounds the mean square of
every gradient that SGD meets.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, poch

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.limits import check_memory
from pairlib.bounds._bound import Bound, at_most, axis, confidence
from pairlib.bounds._constants import Constants
from pairlib.bounds.heavy_tails import (
    _cap,
    _log_steps,
    gap_order,
    high_probability_order,
    hit_chance,
    stability_order,
)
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

    Unlike Theorem C.6, this covers n = 2, and any step and batch size.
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
    """ε ≤ 2pW√τ, for f ≥ 0 and c ≤ 2: Theorem 4.4 without its logarithms."""
    size = _gradient_size(constants, step_size, batch_size)
    return size * _spread(constants, n, steps, step_size)


def lipschitz_burn_in(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    batch_size: ArrayLike = 1,
) -> Bound:
    """ε ≤ (2pL/β)(mbcℓ + (T/m)^c) at the best whole m ≥ 1, for any step size.

    This is of order (bT log T)^(c/(1 + c))/n, so Theorem 4.2 holds with T^(1/3) for T^(1/2).
    """
    size = Bound.explicit(constants.lipschitz, constants.known("smoothness", "lipschitz"))
    return size * (2 * hit_chance(n) * _burn_in(constants, steps, step_size, batch_size))


def risk_burn_in(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    batch_size: ArrayLike = 1,
) -> Bound:
    """``lipschitz_burn_in`` with √τ for L: Theorem 4.4 holds with T^(1/3), and 4.6 with T^(1/5)."""
    size = _gradient_size(constants, step_size, batch_size)
    return size * (2 * hit_chance(n) * _burn_in(constants, steps, step_size, batch_size))


def noise_stability(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float
) -> Bound:
    """ε ≤ 4pWσ, for n ≥ 4 and any step and batch size."""
    values = 2 * _spread(constants, n, steps, step_size) * np.sqrt(constants.noise_variance)
    hypotheses = constants.known("smoothness", "noise_variance")
    return Bound.explicit(values, hypotheses | {"n ≥ 4": at_most(4, n)})


def noise_stability_quantile(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float, delta: ArrayLike
) -> Bound:
    """With probability 1 - δ, the distance averaged over pairs is at most 16WKλ^θ/n, for n ≥ 3.

    Here λ = log(2/δ) + max(θ - 1, 0). This proves Theorem C.6, for any step and batch size.
    """
    size, theta = axis("n", n, 2), constants.tail
    level = constants.tail_scale * (np.log(2 / confidence(delta)) + max(theta - 1, 0)) ** theta
    values = 16 * amplification(constants, steps=steps, step_size=step_size) * level / size
    hypotheses = constants.known("smoothness", "tail", "tail_scale")
    return Bound.explicit(values, hypotheses | {"n ≥ 3": at_most(3, size)})


def centred_gap(*, envelope: float, stability: ArrayLike) -> Bound:
    """The mean generalisation gap is at most Ḡε, if ‖∇f - ∇F‖ ≤ Ḡ = ``envelope`` everywhere."""
    return Bound.explicit(checks.number("envelope", envelope, 0) * axis("stability", stability, 0))


def envelope_gap(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float
) -> Bound:
    """The mean generalisation gap is at most 2pW·E G², for any step and batch size."""
    values = _spread(constants, n, steps, step_size) * constants.envelope_square
    return Bound.explicit(values, constants.known("smoothness", "envelope_square"))


def risk_gap(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    batch_size: ArrayLike = 1,
) -> Bound:
    """The mean generalisation gap is at most 11pWτ, for f ≥ 0 and c ≤ 1/2. It needs no envelope."""
    size = _gradient_size(constants, step_size, batch_size)
    growth = amplification(constants, steps=steps, step_size=step_size)
    bound = size * (11 * hit_chance(n) * growth * size.values)
    return bound.requiring(_cap(constants, step_size, 2))


def printed_stability(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float, power: ArrayLike
) -> Bound:
    """ε ≤ 16√(2βF(0) + K²) Λ(r), with r = ``power``, for f ≥ 0, c ≤ min(r, 1/2) and any b.

    These are the printed orders of Theorems 4.4, 4.6 and 4.9, with a constant that we prove.
    """
    order = stability_order(constants, n=n, steps=steps, power=power)
    return _with_constant(order * (16 * np.sqrt(_hidden(constants))), constants, step_size, power)


def printed_gap(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float, power: ArrayLike
) -> Bound:
    """The mean gap is at most 87(2βF(0) + K²)(4θ)^θ Λ(r), where ``printed_stability`` applies.

    These are the printed orders of Corollaries 4.5, 4.7 and 4.10, less their training risk.
    """
    order = gap_order(constants, n=n, steps=steps, power=power)
    return _with_constant(order * (87 * _hidden(constants)), constants, step_size, power)


def printed_stability_quantile(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float, delta: ArrayLike
) -> Bound:
    """27KΞ: the printed order of Theorem C.6 with a constant, for n ≥ 3, δ ≤ 1/2 and c ≤ 1/2."""
    order = high_probability_order(constants, n=n, steps=steps, delta=delta)
    hypotheses = constants.known("smoothness", "tail", "tail_scale") | _cap(constants, step_size, 2)
    scope = {"n ≥ 3": at_most(3, n), "δ ≤ 1/2": at_most(delta, 0.5)}
    return Bound.explicit(27 * constants.tail_scale * order.values, hypotheses | scope)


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

    The gap is averaged over SGD's draws, γ = 4L²W/n, and 0 ≤ f ≤ M = ``largest_loss``. So
    unlike Theorem C.5, which it replaces, this does not bound a single run.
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


def unique_excess(constants: Constants, *, n: ArrayLike, optimization: Bound) -> Bound:
    """The mean excess risk is at most (4p·E G² + 2βΔ_T)/μ, if each F_S has one minimiser.

    ``optimization`` bounds Δ_T, for any algorithm. That the minimiser is unique is not checked.
    """
    mu = constants.empirical_pl
    hypotheses = constants.known("smoothness", "empirical_pl", "envelope_square")
    sampling = Bound.explicit(4 * hit_chance(n) * constants.envelope_square / mu, hypotheses)
    return sampling + optimization * (2 * constants.smoothness / mu)


def _spread(constants: Constants, n: ArrayLike, steps: ArrayLike, step_size: float) -> Array:
    """Return 2pW."""
    return 2 * hit_chance(n) * amplification(constants, steps=steps, step_size=step_size)


def _gradient_size(constants: Constants, step_size: float, batch_size: ArrayLike) -> Bound:
    """Return √τ."""
    c = constants.smoothness * checks.positive("step_size", step_size)
    noise = (np.pi * c) ** 2 * constants.noise_variance / (6 * axis("batch_size", batch_size, 1))
    values = np.sqrt(2 * constants.smoothness * constants.initial_risk + noise)
    hypotheses = constants.known("smoothness", "initial_risk", "noise_variance")
    return Bound.explicit(values, hypotheses | {"η₁ ≤ 2/β": at_most(c, 2)})


def _burn_in(
    constants: Constants, steps: ArrayLike, step_size: float, batch_size: ArrayLike
) -> Array:
    """Return the least (mbcℓ + (T/m)^c)/β over whole m ≥ 1."""
    c = constants.smoothness * checks.positive("step_size", step_size)
    t, cost = axis("steps", steps, 2), axis("batch_size", batch_size, 1) * _log_steps(steps)
    # The sum is convex in m, so the best whole m is next to the best real one.
    below = np.maximum(np.floor((t**c / cost) ** (1 / (1 + c))), 1)
    sums = [m * c * cost + (t / m) ** c for m in (below, below + 1)]
    return np.asarray(np.minimum(*sums) / constants.smoothness)


def _hidden(constants: Constants) -> float:
    """Return 2βF(0) + K², which the printed orders hide."""
    return 2 * constants.smoothness * constants.initial_risk + constants.tail_scale**2


def _with_constant(line: Bound, constants: Constants, step_size: float, power: ArrayLike) -> Bound:
    c = constants.smoothness * checks.positive("step_size", step_size)
    cap = {"βη₁ at most the power of T": at_most(c, power)} | _cap(constants, step_size, 2)
    hypotheses = constants.known("smoothness", "initial_risk", "tail", "tail_scale")
    return Bound.explicit(line.values, hypotheses | cap)
