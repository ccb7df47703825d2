"""The bounds of "Learning guarantees for non-convex pairwise SGD with heavy tails".

The explicit forms are those that the paper's proofs reach, whether or not they hold:
``pairlib.bounds.claims`` has each result's proof status. The steps are η_t = η₁/t with
η₁ = ``step_size``, and T = ``steps`` names w_T, the iterate after T - 1 updates. Below, c = βη₁,
ℓ = log(e(T - 1)), Γ = Γ(2θ + 1), p = (4n - 6)/(n(n - 1)), and B(τ) = 2pη₁(e(T - 1))^c ℓ √τ. Any of
n, T, b and δ may be an array.

Some bounds contain a quantity of the run: ``stability`` is ε, ``training_risk`` is E F_S(w_T), and
``least_risk`` is E min F_S. The high-probability bounds take them without the mean.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gamma, poch

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib.bounds._bound import Bound, at_most, axis, confidence
from pairlib.bounds._constants import Constants
from pairlib.bounds.lemmas import sum_constant


def hit_chance(n: ArrayLike) -> Array:
    """p = (4n - 6)/(n(n - 1)): the chance that a drawn pair touches one of two given points."""
    size = axis("n", n, 2)
    return (4 * size - 6) / (size * (size - 1))


def minibatch_cap(n: ArrayLike, batch_size: ArrayLike) -> Array:
    """b' = b/(2(n(n - 1) + b - 1)): the cap on βη₁ in Theorems 4.9 and 4.11."""
    size, b = axis("n", n, 2), axis("batch_size", batch_size, 1)
    return b / (2 * (size * (size - 1) + b - 1))


def theorem_4_1a(constants: Constants, *, stability: ArrayLike) -> Bound:
    """Theorem 4.1(a): the mean generalisation gap is at most Lε."""
    values = constants.lipschitz * axis("stability", stability, 0)
    return Bound.explicit(values, constants.known("lipschitz"))


def theorem_4_1b(constants: Constants, *, stability: ArrayLike, training_risk: ArrayLike) -> Bound:
    """Theorem 4.1(b): the mean generalisation gap is at most 2E F_S + (4θ)^θ Kε."""
    return _gap(constants, Bound.explicit(axis("stability", stability, 0)), training_risk)


def theorem_4_2(constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float) -> Bound:
    """Theorem 4.2: ε ≤ B(L²), for c ≤ 1/2."""
    values = 2 * hit_chance(n) * _growth(constants, steps, step_size) * constants.lipschitz
    hypotheses = constants.known("lipschitz", "smoothness")
    return Bound.explicit(values, hypotheses | _cap(constants, step_size, 2))


def corollary_4_3(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float
) -> Bound:
    """Corollary 4.3: the mean generalisation gap is at most L·B(L²), for c ≤ 1/2."""
    return theorem_4_2(constants, n=n, steps=steps, step_size=step_size) * constants.lipschitz


def theorem_4_4(constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float) -> Bound:
    """Theorem 4.4: ε ≤ B(2βF(0) + ΓK²(ℓ + 1)), for c ≤ 1/2. Its printed order is Λ(1/2)."""
    start = 2 * constants.smoothness * constants.initial_risk
    tau = start + _noise(constants) * (_log_steps(steps) + 1)
    values = 2 * hit_chance(n) * _growth(constants, steps, step_size) * np.sqrt(tau)
    hypotheses = constants.known("smoothness", "tail", "tail_scale", "initial_risk")
    return Bound.explicit(values, hypotheses | _cap(constants, step_size, 2))


def corollary_4_5(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    training_risk: ArrayLike,
) -> Bound:
    """Corollary 4.5: Theorem 4.1(b) with Theorem 4.4 for ε."""
    epsilon = theorem_4_4(constants, n=n, steps=steps, step_size=step_size)
    return _gap(constants, epsilon, training_risk)


def theorem_4_6(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float, least_risk: ArrayLike
) -> Bound:
    """Theorem 4.6: ε ≤ B(τ + 8c²ΓK²), for c ≤ 1/4. Its printed order is Ψ(1/4).

    τ = 2β[(1 - a₁)F(0) + a₁E min F_S + ΓK²η₁ℓ], and a₁ = 1 - Π_(t<T) (1 - μη_t/2).
    """
    tau = _pl_square(constants, steps, step_size, least_risk)
    tau = tau + 8 * (constants.smoothness * step_size) ** 2 * _noise(constants)
    values = 2 * hit_chance(n) * _growth(constants, steps, step_size) * np.sqrt(tau)
    hypotheses = _pl_hypotheses(constants) | constants.known("initial_risk")
    return Bound.explicit(values, hypotheses | _cap(constants, step_size, 4))


def corollary_4_7(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    least_risk: ArrayLike,
    training_risk: ArrayLike,
) -> Bound:
    """Corollary 4.7: Theorem 4.1(b) with Theorem 4.6 for ε."""
    epsilon = theorem_4_6(constants, n=n, steps=steps, step_size=step_size, least_risk=least_risk)
    return _gap(constants, epsilon, training_risk)


def theorem_4_8(
    constants: Constants, *, steps: ArrayLike, step_size: float, initial_gap: float
) -> Bound:
    """Theorem 4.8, optimisation error: Δ_T ≤ M_T Δ₁ + ΓK²/(8βD_T), for c ≤ 1/4.

    Δ_t = E[F_S(w_t) - min F_S], Δ₁ = ``initial_gap``, D_T = T - 1 - μη₁/2, and
    M_T = (1 - μη₁/2)(1 - μη₁)/((T - 1)D_T).
    """
    memory, divisor = _contraction(constants, steps, step_size)
    values = memory * initial_gap + _noise(constants) / (8 * constants.smoothness * divisor)
    return Bound.explicit(values, _pl_hypotheses(constants) | _cap(constants, step_size, 4))


def theorem_4_8_excess(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float
) -> Bound:
    """Theorem 4.8, excess risk: of order Γ/(βT) + (4θ)^θ Λ(1/4), for c ≤ 1/4."""
    hypotheses = _pl_hypotheses(constants) | _cap(constants, step_size, 4)
    return excess_order(constants, n=n, steps=steps, power=0.25).requiring(hypotheses)


def theorem_4_9(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    batch_size: ArrayLike,
    least_risk: ArrayLike,
) -> Bound:
    """Theorem 4.9: ε ≤ (8η₁/n)(e(T - 1))^c ℓ √τ, for c ≤ b'. Its printed order is Ψ(b').

    τ is that of Theorem 4.6. The batch size enters through the cap alone.
    """
    root = np.sqrt(_pl_square(constants, steps, step_size, least_risk))
    values = 8 / axis("n", n, 2) * _growth(constants, steps, step_size) * root
    bound = Bound.explicit(values, constants.known("initial_risk"))
    return _minibatch(bound, constants, n, step_size, batch_size)


def corollary_4_10(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    batch_size: ArrayLike,
    least_risk: ArrayLike,
    training_risk: ArrayLike,
) -> Bound:
    """Corollary 4.10: Theorem 4.1(b) with Theorem 4.9 for ε."""
    epsilon = theorem_4_9(
        constants,
        n=n,
        steps=steps,
        step_size=step_size,
        batch_size=batch_size,
        least_risk=least_risk,
    )
    return _gap(constants, epsilon, training_risk)


def theorem_4_11(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float, batch_size: ArrayLike
) -> Bound:
    """Theorem 4.11, optimisation error: Δ_T ≤ M_T F(0) + 2βη₁²ΓK²/D_T, for c ≤ b'.

    Δ_T, M_T and D_T are those of Theorem 4.8.
    """
    memory, divisor = _contraction(constants, steps, step_size)
    noise = 2 * constants.smoothness * step_size**2 * _noise(constants) / divisor
    bound = Bound.explicit(memory * constants.initial_risk + noise, constants.known("initial_risk"))
    return _minibatch(bound, constants, n, step_size, batch_size)


def theorem_4_11_excess(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float, batch_size: ArrayLike
) -> Bound:
    """Theorem 4.11, excess risk: of order Γ/(βT) + (4θ)^θ Λ(b'), for c ≤ b'."""
    bound = excess_order(constants, n=n, steps=steps, power=minibatch_cap(n, batch_size))
    return _minibatch(bound, constants, n, step_size, batch_size)


def theorem_c_5(constants: Constants, *, stability: ArrayLike, training_risk: ArrayLike) -> Bound:
    """Theorem C.5: the formula of Theorem 4.1(b), for a single run."""
    return theorem_4_1b(constants, stability=stability, training_risk=training_risk)


def theorem_c_6(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    delta: ArrayLike,
    initial_training_risk: ArrayLike,
) -> Bound:
    """Theorem C.6: with probability 1 - δ, the distance averaged over pairs is at most H.

    H = 2pη₁(e(T - 1))^c ℓ [g(θ)Kλ + √(2β(F_S(0) + g(2θ)K²λ²(η₁ℓ/2 + βη₁²)))], for c ≤ 1/2. Here
    λ = log^θ(2/δ), g is Lemma C.4's constant, and F_S(0) = ``initial_training_risk``. The last line
    of the paper's proof drops the leading η₁, which is kept here. The printed order is Ξ.
    """
    beta, growth = constants.smoothness, _growth(constants, steps, step_size)
    level = constants.tail_scale * np.log(2 / confidence(delta)) ** constants.tail
    weight = step_size * _log_steps(steps) / 2 + beta * step_size**2
    start = axis("initial_training_risk", initial_training_risk, 0)
    risk = start + sum_constant(2 * constants.tail) * level**2 * weight
    gradient = sum_constant(constants.tail) * level + np.sqrt(2 * beta * risk)
    values = 2 * hit_chance(n) * growth * gradient
    hypotheses = constants.known("smoothness", "tail", "tail_scale")
    return Bound.explicit(values, hypotheses | _cap(constants, step_size, 2))


def corollary_c_7(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    delta: ArrayLike,
    initial_training_risk: ArrayLike,
    training_risk: ArrayLike,
) -> Bound:
    """Corollary C.7: Theorem C.5 with Theorem C.6 for ε."""
    epsilon = theorem_c_6(
        constants,
        n=n,
        steps=steps,
        step_size=step_size,
        delta=delta,
        initial_training_risk=initial_training_risk,
    )
    return _gap(constants, epsilon, training_risk)


def stability_order(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, power: ArrayLike
) -> Bound:
    """Λ(r) = √Γ T^r log^(3/2) T / (βn), the order that Table 1 prints, with r = ``power``."""
    t = axis("steps", steps, 2)
    shape = t ** axis("power", power, 0) * np.log(t) ** 1.5 / axis("n", n, 2)
    values = np.sqrt(gamma(2 * constants.tail + 1)) * shape / constants.smoothness
    return Bound.order(values, constants.known("smoothness", "tail"))


def gap_order(constants: Constants, *, n: ArrayLike, steps: ArrayLike, power: ArrayLike) -> Bound:
    """(4θ)^θ Λ(r), the order of the generalisation gap in Table 4."""
    return stability_order(constants, n=n, steps=steps, power=power) * _noise_factor(constants)


def excess_order(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, power: ArrayLike
) -> Bound:
    """Γ/(βT) + (4θ)^θ Λ(r), the order of the excess risk in Table 2."""
    optimization = gamma(2 * constants.tail + 1) / (constants.smoothness * axis("steps", steps, 2))
    return Bound.order(optimization) + gap_order(constants, n=n, steps=steps, power=power)


def pl_stability_order(
    constants: Constants,
    *,
    n: ArrayLike,
    steps: ArrayLike,
    step_size: float,
    power: ArrayLike,
    least_risk: ArrayLike,
) -> Bound:
    """Ψ(r) = T^r log T √(a₁E min F_S + Γ log T/β) / (n√β), the order of Theorems 4.6 and 4.9."""
    t, beta = axis("steps", steps, 2), constants.smoothness
    floor = _progress(constants, steps, step_size) * axis("least_risk", least_risk, 0)
    root = np.sqrt((floor + gamma(2 * constants.tail + 1) * np.log(t) / beta) / beta)
    values = t ** axis("power", power, 0) * np.log(t) * root / axis("n", n, 2)
    return Bound.order(values, _pl_hypotheses(constants))


def high_probability_order(
    constants: Constants, *, n: ArrayLike, steps: ArrayLike, delta: ArrayLike
) -> Bound:
    """Ξ = √T log^θ(1/δ) log T (g(θ) + √(g(2θ) log T)) / (βn), the order of Theorem C.6."""
    t, theta = axis("steps", steps, 2), constants.tail
    tails = sum_constant(theta) + np.sqrt(sum_constant(2 * theta) * np.log(t))
    shape = np.sqrt(t) * np.log(t) * tails
    values = shape * (-np.log(confidence(delta))) ** theta / axis("n", n, 2) / constants.smoothness
    return Bound.order(values, constants.known("smoothness", "tail"))


def corollary_order(constants: Constants, *, stability: Bound, training_risk: ArrayLike) -> Bound:
    """(4θ)^θ times an order of ``stability``, plus the training risk: Corollaries 4.5 to C.7."""
    risk = Bound.order(axis("training_risk", training_risk, 0))
    return stability * _noise_factor(constants) + risk


def _noise_factor(constants: Constants) -> float:
    """Return (4θ)^θ."""
    return float((4 * constants.tail) ** constants.tail)


def _gap(constants: Constants, epsilon: Bound, training_risk: ArrayLike) -> Bound:
    """Return 2F_S + (4θ)^θ Kε."""
    risk = 2 * axis("training_risk", training_risk, 0)
    factor = _noise_factor(constants) * constants.tail_scale
    return epsilon * factor + Bound.explicit(risk, constants.known("tail", "tail_scale"))


def _progress(constants: Constants, steps: ArrayLike, step_size: float) -> Array:
    """Return a₁. The steps that would take it past 1 are far above every cap."""
    half = np.minimum(constants.empirical_pl * checks.positive("step_size", step_size) / 2, 1)
    return np.asarray(1 - poch(axis("steps", steps, 2), -half) / gamma(1 - half))


def _pl_square(
    constants: Constants, steps: ArrayLike, step_size: float, least_risk: ArrayLike
) -> Array:
    """Return the τ of Theorems 4.6 and 4.9."""
    done = _progress(constants, steps, step_size)
    risk = (1 - done) * constants.initial_risk + done * axis("least_risk", least_risk, 0)
    return 2 * constants.smoothness * (risk + _noise(constants) * step_size * _log_steps(steps))


def _minibatch(
    bound: Bound, constants: Constants, n: ArrayLike, step_size: float, batch_size: ArrayLike
) -> Bound:
    """Add the hypotheses of Theorems 4.9 and 4.11, and give a value for each n and b."""
    cap = minibatch_cap(n, batch_size)
    within = at_most(checks.positive("step_size", step_size) * constants.smoothness, cap)
    return (bound * np.ones_like(cap)).requiring(_pl_hypotheses(constants) | {"η₁ ≤ b'/β": within})


def _log_steps(steps: ArrayLike) -> Array:
    return 1 + np.log(axis("steps", steps, 2) - 1)


def _growth(constants: Constants, steps: ArrayLike, step_size: float) -> Array:
    """Return η₁(e(T - 1))^c ℓ."""
    eta, log = checks.positive("step_size", step_size), _log_steps(steps)
    return eta * np.exp(constants.smoothness * eta * log) * log


def _noise(constants: Constants) -> float:
    """Return ΓK²."""
    return float(gamma(2 * constants.tail + 1) * constants.tail_scale**2)


@np.errstate(divide="ignore", invalid="ignore")  # D_T is zero only at steps far above the cap.
def _contraction(constants: Constants, steps: ArrayLike, step_size: float) -> tuple[Array, Array]:
    """Return M_T and D_T."""
    rate = constants.empirical_pl * checks.positive("step_size", step_size)
    updates = axis("steps", steps, 2) - 1
    return (1 - rate / 2) * (1 - rate) / (updates * (updates - rate / 2)), updates - rate / 2


def _cap(constants: Constants, step_size: float, divisor: int) -> dict[str, bool]:
    c = checks.positive("step_size", step_size) * constants.smoothness
    return {f"η₁ ≤ 1/({divisor}β)": at_most(c, 1 / divisor)}


def _pl_hypotheses(constants: Constants) -> dict[str, bool]:
    return constants.known("smoothness", "tail", "tail_scale", "empirical_pl")
