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
# # Theorem C.5: the gap of a single run
#
# Theorem C.5 is false as stated: even a perfectly stable algorithm has a gap, because a sample differs
# from its population. Our repair, for a bounded Lipschitz loss, adds a term of order $1/\sqrt n$. It bounds
# the gap of one sample averaged over SGD's draws, and so not that of a single run.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 4000  # Samples behind each point
n: int = 100  # Sample size on the curves against T and δ
steps: int = 300  # Largest T; the other curves use a tenth of it
step_size: float = 0.5  # First step
delta: float = 0.05  # Chance of failure that a bound is allowed
ns: list[int] = [25, 50, 100, 200, 400, 800, 1600]  # Sample sizes on the curves against n

# %% tags=["hide-input"]
import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, heavy_tails, repairs

pl.check_parameters(globals(), step_size=(None, 4))

# %% [markdown]
# ## The statement
#
# :::{admonition} Theorem C.5
# :class: theorem
#
# Let the gradient noise be sub-Weibull with tail $\theta$ and scale $K$. Suppose that the distance
# from SGD's output $w$ to its twin, averaged over the choice of the two replaced points, is at most
# $\epsilon$, with no expectation taken. Then
#
# $$
# \begin{aligned}
# &\lvert F(w) - F_S(w)\rvert \\
# &\quad\le (4\theta)^\theta K\epsilon + 2F_S(w).
# \end{aligned}
# $$
# :::
#
# ```{include} _symbols.md
# ```
#
# This is [Theorem 4.1(b)](theorem_4_1.ipynb) without its expectations. It names no probability, so it
# claims to hold on every sample. We read it generously, and let it fail with probability $\delta$.
#
# ## An exact counterexample
#
# Let $f = (z + z')/2$ whatever $w$ is, where $z = 1$ with probability $q$ and is otherwise 0. Every
# gradient is zero. So there is no noise, SGD stays at its start, and
# $\epsilon = 0$. With $\bar z$ the sample mean, the theorem reads
#
# $$
# \lvert q - \bar z\rvert \le 2\bar z.
# $$
#
# This fails on a sample of zeros. At $q = 1/n$ it fails on no other, and that sample has probability
# $(1 - 1/n)^n \ge 1/4$. The example is degenerate, since nothing is learnt, but it works at every $n$.


# %%
def fails(n):
    mean = pl.generator(seed, "ones", n).binomial(n, 1 / n, repetitions) / n
    quiet = pl.Constants(tail=1, tail_scale=1)
    return (
        abs(1 / n - mean) > heavy_tails.theorem_c_5(quiet, stability=0, training_risk=mean).values
    )


def chance(n):
    return (1 - 1 / n) ** n


sizes, label = pl.Axis(n=ns), "chance that the bound fails"
counterexample = sizes.exact(chance, label, frozen=chance).judge(
    "counterexample", claims.theorem_c_5, pl.Bound.explicit(delta), about="a constant loss, exactly"
)
simulated = sizes.frequency(fails, label, frozen=chance).predict(
    "simulated", pl.Claim("The exact failure rate", algorithm="SGD"), chance, band=(0.7, 1.3)
)

report.check(
    counterexample,
    simulated,
    expect=["violated", "consistent"],
    headline=True,
    caption=r"The exact chance of failure beside $\delta$, and a simulation beside that chance. It "
    "tends to $1/e$ as the sample grows, and not to zero.",
)

# %% [markdown]
# Where the training risk is large, the term $2F_S$ covers the gap and the theorem says little. It fails
# where the training risk is small, which is where the paper wants to use it.
#
# ## The gap in the proof, and the repair
#
# The proof begins by equating $F(w) - F_S(w)$ with an average difference between twins' losses. The two
# have the same *mean*, which is how Theorem 4.1 is proved. On one sample they differ by a fluctuation of
# order $1/\sqrt n$, and a concentration inequality has to pay for it.
#
# ```{include} _repairs/gap_quantile.md
# ```
#
# For a bound on a single run, which keeps a term in the training risk, see
# [Corollary C.7](theorem_c_6.ipynb).
#
# The **sine problem** $f = 1 + \sin(w)(z + z')/2$ has $L = \beta = 1$ and $M = 2$. It has no gap at the start, so
# all of its gap comes from training. We let $z$ be a sign that is positive with probability $3/4$, since for a
# fair sign the leading fluctuation cancels by symmetry. For each sample we average the gap over eight runs,
# and then take a quantile over the samples.

# %%
loss, schedule = pl.problems.sine().loss, pl.schedules.polynomial(step_size)
problem = pl.problems.discrete(loss, [[-1], [1]], [0.25, 0.75], name="the sine problem")


def gaps(n, steps):
    samples = problem.sample(n, repetitions, seed)
    runs = [pl.sgd(loss, samples, schedule, steps - 1, seed=8 * seed + r) for r in range(8)]
    w = np.stack([run.iterates for run in runs], axis=1)
    return abs((problem.risk(w) - pl.EmpiricalRisk(loss, samples)(w)).mean(axis=1))


report.constants(problem, "lipschitz", "smoothness")

# %%
T, short = pl.log_grid(2, steps, 6), max(steps // 10, 2)
deltas = np.geomspace(0.3, min(10 / repetitions**0.8, 0.2), 5)
fixed = dict(problem=problem, step_size=step_size, largest_loss=2)
over_n = pl.Axis(n=ns, steps=short, delta=delta, **fixed)
over_steps = pl.Axis.at_once(steps=T, n=n, delta=delta, **fixed)
over_delta = pl.Axis.at_once(
    r"$\log(2/\delta)$", level=np.log(2 / deltas), delta=deltas, n=n, steps=short, **fixed
)

label, repair = "quantile of the gap", (claims.gap_quantile, repairs.gap_quantile)
by_n = over_n.quantile(gaps, 1 - delta, label, frozen=0)
by_steps = over_steps.quantile(gaps, 1 - delta, label, frozen=0)
by_delta = over_delta.quantile(lambda n, steps: gaps(n, steps)[:, 0], 1 - deltas, label, frozen=0)
trial = pl.sgd(loss, problem.sample(n, 50, seed), schedule, short - 1, seed=seed)
moved = trial.travelled.mean() / (np.pi / 2)  # The minimum lies at -π/2.

report.check(
    by_n.judge("n", *repair, slope=-0.5, fit=1, travelled=moved, about=problem.name),
    by_steps.judge("steps", *repair, about=problem.name),
    by_delta.judge("delta", *repair, about=problem.name),
    expect=["tight", "consistent", "consistent"],
    headline=True,
    caption=r"The quantile against $n$, $T$ and $\delta$. The bound lies far above it.",
)

# %% [markdown]
# ## Control: drop the extra term
#
# At a fixed $T$, stability is of order $1/n$, and so is the *mean* gap. The gap of one sample is not.

# %%
alone = by_n.judge(
    "stability_alone",
    pl.Claim("Stability alone", r"gap $1/n$", role="control"),
    pl.Bound.order(1 / np.array(ns)),
    slope=-1,
    fit=1,
    about=problem.name,
)

report.check(
    alone,
    expect="violated",
    caption="The quantile falls more slowly than any bound from stability alone.",
)

# %% [markdown]
# ## Try it
#
# In the counterexample, what happens if $q$ stays fixed while $n$ grows?
#
# :::{admonition} Solution
# :class: dropdown
#
# The inequality fails exactly when $\bar z < q/3$. That has a positive probability at every $n$, so the
# theorem is still false as stated. But the probability falls exponentially in $nq$, so for a fixed law and
# a fixed $\delta$ this example is harmless once $n$ is large.
# :::
