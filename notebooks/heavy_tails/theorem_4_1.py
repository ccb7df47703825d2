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
# # Theorem 4.1: from stability to generalisation
#
# Part (a), for Lipschitz losses, holds. Part (b), for sub-Weibull noise, is false as stated, but only
# in corner cases: with a constant three times as large, it holds if one noise scale serves every sample
# of four or more points and every model.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 8000  # Coupled runs behind each point
n: int = 50  # Sample size on the curves against T and the tail
steps: int = 2000  # Largest T; the other curves use a hundredth of it
step_size: float = 0.5  # First step
tail: float = 1.0  # Sub-Weibull tail of the data, at unit variance
ns: list[int] = [10, 25, 60, 150, 400, 1000]  # Sample sizes on the curves against n
tails: list[float] = [0.5, 1.0, 1.5, 2.0]  # Tails on the curve against the tail

# %% tags=["hide-input"]
import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, heavy_tails, repairs

pl.check_parameters(globals(), tails=(0.5, 20), step_size=(None, 4))

# %% [markdown]
# ## The statement
#
# :::{admonition} Theorem 4.1
# :class: theorem
#
# Let an algorithm have on-average stability $\epsilon$, and let $w$ be its output.
#
# **(a)** If $f$ is $L$-Lipschitz, then $\lvert\mathbb{E}[F(w) - F_S(w)]\rvert \le L\epsilon$.
#
# **(b)** If it is SGD, with gradient noise that is sub-Weibull with tail $\theta$ and scale $K$, then
#
# $$
# \begin{aligned}
# &\lvert\mathbb{E}[F(w) - F_S(w)]\rvert \\
# &\quad\le 2\,\mathbb{E}F_S(w) + (4\theta)^\theta K\epsilon.
# \end{aligned}
# $$
# :::
#
# ```{include} _symbols.md
# ```
#
# A training pair is a test pair for the twin that was trained without it. So the generalisation gap
# is the difference between two twins' losses at one pair, and it is small if the twins are close.
# The paper derives every corollary from this theorem. Those that cite part (b)
# [hold all the same](theorem_4_4.ipynb), by another proof.
#
# ## Part (a)
#
# The **sine problem** is $f = 1 + u\sin w$, where $u = (z + z')/2$ and $z$ is a fair sign. It has
# $L = 1$. The same coupled runs give both the gap and $\epsilon$, and the bounds use that measured
# $\epsilon$.

# %%
schedule = pl.schedules.polynomial(step_size)


def twins(problem, n, steps, growth=0):
    return pl.stability(
        problem, n, schedule, steps - 1, growth=growth, repetitions=repetitions, seed=seed
    )


def stability(run):
    return run.distance.mean(axis=0)


def gap(axis):
    return abs(axis.mean(lambda run: run.gap, "generalisation gap", frozen=0))


T, short = pl.log_grid(2, steps), max(steps // 100, 2)
over_n = pl.Axis(n=ns, steps=short, step_size=step_size)
over_steps = pl.Axis.at_once(steps=T, n=n, step_size=step_size)


# %%
sine = pl.problems.sine()
sine_n = over_n.having(problem=sine, run=twins, stability=stability)
sine_steps = over_steps.having(problem=sine, run=twins, stability=stability)
moved = sine_n["run"].travelled.mean() / (np.pi / 2)  # A training minimum lies at ±π/2.

part_a = claims.theorem_4_1a, heavy_tails.theorem_4_1a
in_n = gap(sine_n).judge("a_n", *part_a, slope=-1, fit=1, travelled=moved, about=sine.name)
in_steps = gap(sine_steps).judge("a_steps", *part_a, about=sine.name)

report.check(
    in_n,
    in_steps,
    expect=["tight", "consistent"],
    headline=True,
    caption=r"The gap follows $L\epsilon$, within a small factor.",
)

# %% [markdown]
# ## Control: understate the Lipschitz constant
#
# Part (a) has little to spare. With $L/4$ for $L$ it should fail.

# %%
understated = gap(sine_n.having(constants=pl.Constants(lipschitz=0.25))).judge(
    "understated",
    pl.Claim("A quarter of the Lipschitz constant", r"gap $L\epsilon/4$", role="control"),
    heavy_tails.theorem_4_1a,
    about=sine.name,
)

report.check(understated, expect="violated", caption="The same runs, now above the bound.")

# %% [markdown]
# ## Part (b) on an ordinary problem
#
# The **location problem** is $f = \tfrac12(w - u)^2$, with centred sub-Weibull $z$. It has no
# Lipschitz constant, and its noise is sub-Weibull on average over the sample. Changing the tail
# leaves the variance of $z$ at 1.


# %%
def location(tail):
    return pl.problems.location(pl.noise.sub_weibull(tail))


def training_risk(problem, n, steps):
    samples = problem.sample(n, max(repetitions // 10, 2), seed)
    w = pl.sgd(problem.loss, samples, schedule, steps - 1, seed=seed).iterates
    return pl.EmpiricalRisk(problem.loss, samples)(w).mean(axis=0)


report.constants(location(tail), "smoothness", "tail", "tail_scale", "envelope_square")

# %%
axes = {
    "n": over_n.having(tail=tail),
    "steps": over_steps.having(tail=tail),
    "tail": pl.Axis(tail=tails, n=n, steps=short),
}
measured = dict(problem=location, run=twins, stability=stability, training_risk=training_risk)
gaps = {name: gap(axis.having(**measured)) for name, axis in axes.items()}

part_b = claims.theorem_4_1b, heavy_tails.theorem_4_1b
ordinary = [gaps[name].judge(f"b_{name}", *part_b, about="the location problem") for name in axes]

report.check(
    *ordinary,
    expect="consistent",
    caption="The bound is met, but it levels off at twice the training risk while the gap falls "
    "like $1/n$. The tail moves the bound and not the gap.",
)

# %% [markdown]
# ## Two exact counterexamples
#
# **Two points.** Take the location problem with $z = \pm1$ and $n = 2$. Both ordered pairs give the
# same loss, so there is no gradient noise, and Assumption 3.8 holds under
# [every reading](sub_weibull.ipynb), for every $\theta$ and $K$. With $P = \prod_{t<T}(1 - \eta_t)$,
#
# $$
# \begin{gathered}
# \text{mean gap} = \frac{1 - P}{2}, \\
# 2\,\mathbb{E}F_S = \frac{P^2}{2}, \quad \epsilon = \frac{3(1 - P)}{4}.
# \end{gathered}
# $$
#
# One step of length $1/2$, with $\theta = 1$ and $K = 1/100$, gives a gap of $0.25$ and a bound of $0.14$.
#
# **A rare point.** Take $n = 4$ and $f = \tfrac12\max(z, z')(w - 1)^2$, where $z = 1$ with probability
# $q = 10^{-6}$ and is otherwise 0. Now there is noise, but on so few samples that $\theta = 1$ and
# $K = 1/24$ will do *on average over the sample*. Twins differ only if an old or a new point is a 1, so
# $\epsilon \le 4q$. Both examples use $\eta_1 = 1/2$.

# %%
far, halves = pl.log_grid(2, 300), pl.schedules.polynomial(0.5)
loss = pl.problems.location().loss
exact = pl.Enumeration(loss, [[-1], [1]], n=2, schedule=halves, updates=far[-1] - 1)
two = pl.Axis.at_once(
    steps=far,
    constants=pl.Constants(tail=1, tail_scale=0.01),
    stability=exact.stability()[far - 1],
    training_risk=exact.empirical_risk()[far - 1],
)
exact_gap = two.exact(lambda steps: exact.gap()[steps - 1], "generalisation gap", frozen=0)
two_points = exact_gap.judge("counterexample", *part_b, about="two points, exactly")

# %%
q, ones, eta = 1e-6, np.arange(5), halves(np.arange(1.0, far[-1]))
chance = np.array([1, 4, 6, 4, 1]) * q**ones * (1 - q) ** (4 - ones)
active = 1 - (4 - ones) * (3 - ones) / 12  # The share of pairs that hold a 1.
error = np.cumprod(1 - np.outer(2 * eta - eta**2, active), axis=0)[far - 2] / 2
training, population = error @ (chance * active), error @ chance * (2 * q - q * q)

noisy = pl.Constants(tail=1, tail_scale=1 / 24)
rare = two.having(constants=noisy, stability=4 * q, training_risk=training)
rare_gap = rare.exact(lambda: population - training, "generalisation gap", frozen=0)
rare_point = rare_gap.judge("rare_point", *part_b, about="a rare point, exactly")

report.check(
    two_points,
    rare_point,
    expect="violated",
    headline=True,
    caption="Exact values for two points and for a rare point. As SGD fits the sample, the "
    "training risk and the bound fall, while the gap rises.",
)

# %% [markdown]
# Both are corner cases. If one $K$ serves every sample and every $w$, and $n \ge 4$, the repair below
# proves part (b) with $3K$ for $K$. If $K$ serves every sample but only along the run, part (b)
# fails at every $n$, on a loss with [a narrow spike](../beyond/worst_case.ipynb).
#
# ## The gap in the proof, and the repair
#
# The proof wants $f - F_S$ to be Lipschitz for each pair, with constant $(4\theta)^\theta K$. But
# Lemma C.3 bounds its gradient only in mean square over the pairs. The proof also treats $f - F_S$ as
# the same function for both twins, whose samples differ. Centring at $F$ avoids the second problem,
# and an envelope the first.
#
# ```{include} _repairs/centred_gap.md
# ```
#
# The two-point example has $\bar G = 1$. For the power of $T$ we borrow the [ridge](theorem_4_2.ipynb),
# with noise that shrinks as the horizon grows. So that power is attained relative to $\mathbb{E}G^2$, and
# not by any one problem for ever.

# %%
bound = repairs.centred_gap(envelope=1, stability=two["stability"])
mended = exact_gap.judge("bounded_noise", claims.bounded_gap, bound, about="two points, exactly")

repair = claims.envelope_gap, repairs.envelope_gap
moved = gaps["n"].axis["run"].travelled.mean()  # The data have unit variance.
repaired_n = gaps["n"].judge(
    "envelope_n", *repair, slope=-1, fit=1, travelled=moved, about="the location problem"
)

ridge = pl.problems.ridge(scale=0.2 * steps**-step_size)
on_ridge = over_steps.having(problem=ridge, growth=step_size, run=twins)
moved = on_ridge["run"].travelled[:, -1].mean() / np.pi
repaired_steps = gap(on_ridge).judge(
    "envelope_steps", *repair, slope=step_size, fit=0.35, travelled=moved, about=ridge.name
)

report.check(
    mended,
    repaired_n,
    repaired_steps,
    expect=["consistent", "tight", "tight"],
    caption="The repair on the two-point example, on the location problem, and on the ridge.",
)

# %% [markdown]
# ## Try it
#
# How large must $K$ be for part (b) to survive the two-point example at every $T$, when $\theta = 1$?
#
# :::{admonition} Solution
# :class: dropdown
#
# As $P \to 0$ the gap tends to $1/2$ and the bound to $3K$. So $K \ge 1/6$ is needed, and it is
# enough. The noise is zero, so nothing in Assumption 3.8 forces $K$ to be that large.
# :::
