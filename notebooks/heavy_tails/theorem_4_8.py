# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Theorem 4.8: optimisation error under PL
#
# The claimed $O(1/T)$ is false as stated: with the steps that the theorem allows, SGD on a plain
# quadratic converges like $T^{-2\mu\eta_1}$, which is $T^{-1/2}$ at best. Longer steps restore $1/T$.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 4000  # Runs behind each curve, each on a fresh sample
n: int = 50  # Sample size
steps: int = 10_000  # Largest T
step_size: float = 0.25  # First step on the location problem; the theorem allows up to 0.25
tail: float = 1.0  # Sub-Weibull tail of the data, at unit variance

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, heavy_tails, repairs

pl.check_parameters(globals())

# %% [markdown]
# ## The statement
#
# :::{admonition} Theorem 4.8
# :class: theorem
#
# Let the loss $f$ be $\beta$-smooth, every empirical risk $F_S$ be $\mu$-PL, and the gradient noise
# be [sub-Weibull](sub_weibull.ipynb) with tail $\theta$ and scale $K$. Run SGD on $n$ points, with
# steps $\eta_t = \eta_1/t$ and $\beta\eta_1 \le 1/4$. Put $a = \mu\eta_1$ and $D = T - 1 - a/2$. Then
# the optimisation error $\Delta_T = \mathbb{E}[F_S(w_T) - \min F_S]$ satisfies
#
# $$
# \begin{aligned}
# \Delta_T \le{}& \frac{(1 - a/2)(1 - a)}{(T-1)D}\,\Delta_1 \\
# &+ \frac{\Gamma(2\theta+1)K^2}{8\beta D},
# \end{aligned}
# $$
#
# which is $O(1/T)$. The excess risk $\mathbb{E}F(w_T) - \min F$ is
#
# $$
# O\big(1/T + T^{1/4}\log^{3/2}T/n\big).
# $$
# :::
#
# PL means that $\|\nabla F_S\|^2 \ge 2\mu(F_S - \min F_S)$, so that the risk is flat only at its minimum.
# The theorem says that SGD forgets its start like $1/T^2$ and averages out its noise like $1/T$, however small
# $\eta_1$ is. The paper prints the orders; the explicit form is where its proof arrives.
#
# ## The simplest problem that qualifies
#
# The **location problem** is $f = \tfrac12(w - 1 - (z + z')/2)^2$, with centred sub-Weibull $z$ of
# variance 1. It is a quadratic of curvature 1, so $\beta = \mu = 1$ for every sample. Its gradient
# noise is a pair's midpoint less the sample mean, which is sub-Weibull on average over the sample.

# %%
noise = pl.noise.sub_weibull(tail)
location = pl.problems.location(noise, mean=1.0)
report.constants(location, "smoothness", "empirical_pl", "tail", "tail_scale", "noise_variance")

# %% [markdown]
# ## The experiment
#
# Each update multiplies the error by $(1 - \eta_t)^2$ and adds noise of known variance, so the simulation
# has an exact curve to meet:
#
# $$
# \Delta_{t+1} = (1 - \eta_t)^2\Delta_t + \eta_t^2\,\frac{n-2}{4n},
# $$
#
# from $\Delta_1 = (1 + 1/n)/2$. Under a very heavy tail a few thousand samples seldom show the whole
# variance, so we evaluate the recursion at the moments of the samples that were drawn.


# %%
def train(problem, schedule, steps):
    samples = problem.sample(n, repetitions, seed)
    return samples, pl.sgd(problem.loss, samples, schedule, steps - 1, seed=seed).iterates


def error(problem, run):
    samples, w = run
    risk = pl.EmpiricalRisk(problem.loss, samples)
    return risk(w) - risk(problem.empirical_minimiser(samples))[:, None]


def start(problem):
    """Return Δ₁. On average, min F_S lies 1/(2n) below min F for each coordinate."""
    return problem.excess(np.zeros(problem.dim)) + problem.dim / (2 * n)


def errors(problem, schedule, **settings):
    axis = pl.Axis.at_once(steps=pl.log_grid(2, steps, 12), problem=problem, n=n, **settings)
    axis = axis.having(schedule=lambda: schedule, run=train, initial_gap=start)
    return axis.mean(error, r"optimisation error $\Delta_T$", frozen=start(problem))


# %%
short = errors(location, pl.schedules.polynomial(step_size), step_size=step_size)
theorem = claims.theorem_4_8, heavy_tails.theorem_4_8
claimed = short.judge("optimization", *theorem, slope=-1, about=location.name)

z = short.axis["run"][0]
exact, variance = [((1 + z.mean(axis=1)) ** 2).mean() / 2], z.var(axis=1, ddof=1).mean()
for eta in step_size / np.arange(1, steps):
    exact.append((1 - eta) ** 2 * exact[-1] + eta**2 * variance * (n - 2) / (4 * n))
recursion = pl.Claim("The exact curve", algorithm="SGD")
values = np.array(exact)[short.axis["steps"] - 1]
predicted = pl.Bound.explicit(values, {"an error that is not exactly zero": values > 0})
agreement = short.predict("exact_curve", recursion, predicted, band=(0.9, 1.1), about=location.name)

report.check(
    claimed,
    agreement,
    expect=["violated", "consistent"],
    headline=True,
    caption="The same runs beside the theorem's bound, and then beside the exact recursion. "
    "Wherever the measured curve lies above the bound, the theorem fails.",
)

# %% [markdown]
# ## An exact counterexample
#
# The noise is not the cause. Take $f = \tfrac12(w - 1)^2$ for every pair. There is no noise, so the
# sub-Weibull assumption holds under every reading, for every $\theta$ and $K$. Both the
# optimisation error and the excess risk equal
#
# $$
# \frac12\prod_{t<T}\Big(1 - \frac{\eta_1}{t}\Big)^2 \sim \frac{T^{-2\eta_1}}{2\,\Gamma(1-\eta_1)^2}.
# $$
#
# The cap makes $2\eta_1 \le 1/2$. At $\eta_1 = 1/4$, $T = 3$, $\theta = 1$ and $K = 1/10$ the error is
# $441/2048 \approx 0.215$, and the bound is below $0.089$. For the excess risk, let $n = T^2$, so
# that the claim is of order $1/T$.


# %%
def remaining(steps):
    return np.cumprod(1 - step_size / np.arange(1, steps[-1]))[steps - 2] ** 2 / 2


far = pl.log_grid(2, 100 * steps, 12)
quiet = pl.Constants(smoothness=1, empirical_pl=1, tail=1, tail_scale=0.1)
noiseless = pl.Axis.at_once(
    steps=far, n=far**2.0, constants=quiet, step_size=step_size, initial_gap=0.5
)
counterexample = noiseless.exact(remaining, short.curve.quantity, frozen=0.5).judge(
    "counterexample", *theorem, slope=-1, about="no noise, exactly"
)
second_claim = claims.theorem_4_8_excess, heavy_tails.theorem_4_8_excess
excess = noiseless.exact(remaining, "excess risk", frozen=0.5).judge(
    "excess_risk", *second_claim, slope=-1, about="no noise, $n = T^2$"
)

report.check(
    counterexample,
    excess,
    expect="violated",
    caption="Exact values, with no simulation, beside each of the two claims.",
)

# %% [markdown]
# The proof of the excess-risk claim also assumes that the training risk is $O(1/n)$, which the
# statement does not say. This example does not meet that assumption, and refutes the claim only as
# it is stated.
#
# ## The gap in the proof, and the repair
#
# The proof multiplies its recursion by $t(t - a/2)$ and sums. The sum telescopes only if
# $(t + 1 - a/2)(t + 1 - a) \le t(t - a/2)$. That is an equality at $a = 2$, but it fails for every
# $a \le 1$, and the cap gives $a \le 1/4$. So there are two repairs: keep the steps and weaken the
# rate, or keep the rate and lengthen the steps.
#
# ```{include} _repairs/optimization.md
# ```
#
# We also test both on the **warped mean**, $f = \tfrac12\|\phi(w - w^*) - (z + z')/2\|^2$. In its
# first coordinate $\phi(u) = u + 3\tanh u$ and $z$ is a sign; the second is the location problem. It
# is non-convex, yet $\phi' \ge 1$ makes every $F_S$ PL. We give it the same $\beta\eta_1$.

# %%
warped = pl.problems.warped_mean(heavy=noise)
report.constants(warped, "smoothness", "empirical_pl", "tail", "tail_scale", "noise_variance")

# %%
slow = claims.slow_optimization, repairs.slow_optimization
fast = claims.fast_optimization, repairs.fast_optimization

eta, offset = step_size / warped.constants.smoothness, 2 * warped.constants.smoothness
short_warped = errors(warped, pl.schedules.polynomial(eta), step_size=eta)
long = errors(location, pl.schedules.shifted(1, 2), offset=2)
long_warped = errors(warped, pl.schedules.shifted(1, offset), offset=offset)

repaired = [
    short.judge("slow_location", *slow, slope=-2 * step_size, about=location.name),
    long.judge("fast_location", *fast, slope=-1, about=location.name),
    short_warped.judge("slow_warped", *slow, slope=-2 * eta, about=warped.name),
    long_warped.judge("fast_warped", *fast, slope=-1, about=warped.name),
]

report.check(
    *repaired,
    expect=["tight", "tight", "within", "tight"],
    caption="Both repairs on the location problem, and then both on the warped mean. Compare the "
    "vertical axes.",
)

# %% [markdown]
# The longer steps have a price: the worst-case exponent of stability rises to $2\beta/\mu$.
#
# ## The excess risk
#
# ```{include} _repairs/excess_risk.md
# ```
#
# Here are the general bound, and the paper's optimisation claim, on the non-convex problem.


# %%
def excess_risk(problem, run):
    return problem.excess(run[1])


risks = short_warped.axis.mean(excess_risk, "excess risk", frozen=warped.excess([0, 0]))
total = risks.judge("excess_repaired", claims.excess_risk, repairs.slow_excess, about=warped.name)
nonconvex = short_warped.judge("nonconvex", *theorem, slope=-1, about=warped.name)

report.check(
    total,
    nonconvex,
    expect=["consistent", "violated"],
    caption="Our bound on the excess risk, and then the paper's on the optimisation error. Under "
    "the step cap, SGD on the warped mean advances slowly.",
)

# %% [markdown]
# The rate in $n$ depends on how long SGD runs. The paper takes $T = n$ and reaches $n^{-3/4}$, up to
# a logarithm. At that horizon the counterexample has $n^{-2\mu\eta_1}$, which is $n^{-1/2}$ at best.
#
# Given more time, the same steps do better. At the cap and at its best $T$, our general bound is
# $n^{-2\mu/(2\mu+\beta)}$, or $n^{-2/3}$ when $\mu = \beta$. That is a limit of this bound and not of
# the steps: with one minimiser they reach $1/n$. On the location problem the excess risk is exactly
# $\Delta_T + (1 - 2P)/(2n)$, with $P = \prod_{t<T}(1 - \eta_t)$. We take $\eta_1 = 1/4$, and
# $T = n^3$ so that what is left is the sample's error and not the optimiser's.


# %%
def exact_excess(n, steps, variance=1):
    eta = 0.25 / np.arange(1, steps)
    P = np.cumprod(1 - eta)
    scatter = variance * (n - 2) / (4 * n) * ((eta / P) ** 2).sum()
    error = P[-1] ** 2 * ((1 + variance / n) / 2 + scatter)
    return error + variance * (1 - 2 * P[-1]) / (2 * n)


def with_one_minimiser(constants, n, steps):
    run = dict(steps=steps, step_size=0.25, initial_gap=(1 + 1 / n) / 2)
    optimization = repairs.slow_optimization(constants, **run)
    return repairs.unique_excess(constants, n=n, optimization=optimization)


# %%
sizes = pl.log_grid(4, 100, 8)
over_n = pl.Axis(n=sizes, steps=sizes**3, problem=location)
patient = over_n.exact(exact_excess, "excess risk", frozen=0.5).judge(
    "excess_unique",
    claims.unique_excess,
    with_one_minimiser,
    slope=-1,
    noiseless=lambda n, steps: exact_excess(n, steps, variance=0),
    about="the location problem at $T = n^3$, exactly",
)

report.check(patient, expect="tight", caption="Given time, the paper's steps reach $1/n$.")

# %% [markdown]
# ## Control: overstate the PL constant
#
# The $1/T$ of the second repair needs the true $\mu$, or a smaller one. Believing in ten times the
# true value makes the steps ten times too short, and the rate falls to $T^{-0.4}$.

# %%
believed = replace(location.constants, empirical_pl=10)
overstated = errors(location, pl.schedules.shifted(10, 2), offset=2, constants=believed).judge(
    "overstated_pl",
    pl.Claim("An overstated PL constant", "optimisation error $1/T$", role="control"),
    repairs.fast_optimization,
    slope=-1,
    about=location.name,
)

report.check(
    overstated,
    expect="violated",
    caption=r"The repair's bound at $\mu = 10$, on a problem that has $\mu = 1$.",
)

# %% [markdown]
# ## Try it
#
# A smaller step gives a slower rate, $-2\eta_1$. A step above 0.25 is out of the theorem's scope.
#
# ```bash
# pairlib sweep heavy_tails/theorem_4_8 --grid step_size=0.05,0.1,0.25,0.5 --out rates
# ```
