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
# # Theorem 5: fast rates for ERM
#
# Under the PL condition the excess risk of ERM falls like $1/n$, and like $1/n^2$ when the noise
# shrinks as the sample grows. Both powers are attained, and the proof needs a unique minimiser and a
# sample that is large beside the dimension.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 4000  # Samples behind each point
ns: list[int] = [16, 32, 64, 128, 256, 512, 1024]  # Sample sizes
dim: int = 10  # Dimension of the warped mean
delta: float = 0.05  # The bound may fail with this probability

# %% tags=["hide-input"]
import numpy as np
from scipy import special

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals())

# %% [markdown]
# ## The statement
#
# :::{admonition} Theorem 5, in our statement
# :class: theorem
#
# Let Assumptions 1 and 2 hold, let $F$ be $\mu$-PL on $\mathbb{R}^d$ with a single minimiser, and
# let $n$ be past the threshold of [Theorem 3](theorem_03.ipynb). With probability $1 - \delta$, an
# empirical minimiser $\hat w$ within distance $R$ of $w^*$, with $\nabla F_S(\hat w) = 0$, satisfies
#
# $$
# F(\hat w) - F^* \le \frac{1}{2\mu}\Big(4\sqrt{\frac{2V_*\ell}{n}} + \frac{8D_*\ell + \mu}{n}\Big)^2,
# $$
#
# where $\ell = \log(4/\delta)$.
# :::
#
# ```{include} _symbols.md
# ```
#
# Theorem 3 bounds $\|\nabla F(\hat w)\|$ by the bracket, and PL turns a gradient into an excess risk.
# Here $V_*$ is the mean squared gradient of one pair at the optimum, so the bound is about
# $V_*/n + 1/n^2$. The second term leads only when $V_* = O(1/n)$, which is called *low noise*.
#
# ## A non-convex problem with an exact ERM
#
# ```{include} _warped_mean.md
# ```
#
# Its ERM solves $\phi(\hat w - w^*) = \bar m$, and has excess risk $\|\bar m\|^2/2$. With $\kappa = 0$ that is
# exactly the excess risk of a plain sample mean: the warp matters to GD and SGD, but not to ERM. For
# these rates on a problem that is pairwise and non-convex through and through, see
# [Fast rates with a symmetry](../beyond/symmetry.ipynb).

# %%
fixed = pl.problems.warped_mean(dim)
report.constants(fixed, "smoothness", "pl", "gradient_variance", "bernstein")

sample = fixed.sample(ns[-1], seed=seed)
distance = np.linalg.norm(pl.erm(fixed.loss, sample).w - fixed.empirical_minimiser(sample))
report.say(f"On one sample, L-BFGS lands {report.number(distance, 1)} from that closed form.")

# %% [markdown]
# ## Where 1/n occurs, and where 1/n²
#
# No single noisy law has low noise: a fixed $V_*$ is $O(1/n)$ only if it is zero, and then this
# ERM is exact. So low noise describes a *family* of problems. We take $\lambda = 1/\sqrt n$.


# %%
def excess(problem, n):
    return problem.excess(problem.over_samples(problem.empirical_minimiser, n, repetitions, seed))


def at_start(problem):
    return problem.excess(np.zeros(problem.dim))


def rate(id, claim, family, slope, about):
    risks = (
        pl.Axis(n=ns, delta=delta)
        .having(problem=family)
        .quantile(excess, *quantile, frozen=at_start)
    )
    return risks.judge(
        id, claim, learning_rates.theorem_5, slope=slope, fit=1, noiseless=0, about=about
    )


def shrinking(n):
    return pl.problems.warped_mean(dim, linear=n**-0.5)


quantile = 1 - delta, f"{100 * (1 - delta):g}% quantile of the excess risk"

# %%
slow = rate("fixed_noise", claims.theorem_5, fixed, -1, "the warped mean with fixed noise")
fast = rate(
    "low_noise",
    claims.theorem_5_low_noise,
    shrinking,
    -2,
    "the warped mean with noise variance $1/n$",
)

report.plot(
    slow,
    fast,
    caption="Fixed noise, then noise that shrinks. A high-probability bound is a claim about a "
    "quantile, so that is what is drawn.",
)
report.show(slow, expect="tight", headline=True)
report.show(fast, expect="tight", headline=True)

# %% [markdown]
# ## A fixed law that beats the bound
#
# With $\lambda = 0$ and $\kappa = 1$ the noise is $zz'$. Knowing one point of a pair says nothing about
# this product, so its mean over the pairs has variance $2/(n(n-1))$: a *degenerate* U-statistic.
# The theorem sees only the variance of a single pair, and promises $1/n$.
#
# The second panel returns to $\lambda = 1$ and $\kappa = 0$, holds $n$ fixed and asks for more confidence.

# %%
degenerate = pl.problems.warped_mean(dim, linear=0, product=1)
beaten = rate("degenerate", claims.theorem_5, degenerate, -1, "a fixed law with degenerate noise")

n, deltas = ns[len(ns) // 2], np.geomspace(0.5, min(10 / repetitions, 0.25), 6)
tails = pl.Axis.at_once(delta=deltas, problem=fixed, n=n).quantile(
    excess, 1 - deltas, r"$1-\delta$ quantile of the excess risk", frozen=at_start(fixed)
)
confidence = tails.judge(
    "delta", claims.theorem_5, learning_rates.theorem_5, about=f"fixed noise at $n$ = {n}"
)

report.check(
    beaten,
    confidence,
    expect="consistent",
    caption="Degenerate noise falls faster than the bound. Confidence is cheap: the bound grows "
    r"only with powers of $\log(1/\delta)$.",
)

# %% [markdown]
# ## Where the squared logarithm is needed
#
# No run so far has needed the term $D_*^2\ell^2/n^2$. It is there for noise that is rare but large. Take
# $f = \tfrac12(w - 1 - (z + z')/2)^2$, where $z + p$ is a standard exponential variable with
# probability $p = 0.1/n$, and otherwise zero. Then $V_* = p - p^2/2$ is low noise, while $D_* = 3$ does
# not shrink. The gradient gap does not depend on $w$, so no threshold is needed.
#
# The excess risk of ERM is $\bar z^2/2$. Given the number of spikes, their sum has a gamma law, so the
# quantiles are exact. As a control, we strike $D_*$ from the bound.

# %%
n, p = 1000, 0.1 / 1000
spikes, sums = np.arange(1, 61), np.geomspace(2, 400, 12)
chances = special.binom(n, spikes) * p**spikes * (1 - p) ** (n - spikes)
deltas = special.gammaincc(spikes, sums[:, None] + n * p) @ chances

axis = pl.Axis(r"$\log(1/\delta)$", level=-np.log(deltas), delta=deltas, total=sums, n=n)
tails = axis.exact(
    lambda total: (total / n) ** 2 / 2, r"$1-\delta$ quantile of the excess risk", frozen=0.5
)


def bound(scale):
    known = pl.Constants(pl=1, gradient_variance=p - p**2 / 2, bernstein=scale)
    return axis.having(constants=known).bound(learning_rates.theorem_5)


# %%
rare = tails.judge(
    "rare_noise",
    claims.theorem_5_low_noise,
    bound(3),
    slope=2,
    noiseless=0,
    about=f"rare spikes at $n$ = {n}",
)
control = pl.Claim("The variance alone", r"excess risk $\log(1/\delta)/n^2$", role="control")
struck = tails.judge("variance_alone", control, bound(0), slope=1, about="the same spikes")

report.check(
    rare,
    struck,
    expect=["tight", "violated"],
    caption=r"The quantile grows like the square of $\log(1/\delta)$, and so overtakes a bound "
    "without that term.",
)

# %% [markdown]
# ## Control: below the threshold on n
#
# The bound has no $d$ in it except through $V_*$ and $D_*$, so with little noise it is small at any
# $n$. But no method learns 16 coefficients from fewer points. Take least squares with 16 normal
# features and noise of size 0.01, which meets every other hypothesis. Where many $w$ fit exactly, we
# take the shortest.

# %%
squares = pl.problems.least_squares(16, noise_level=0.01)


def squares_excess(n):
    return squares.excess(
        squares.over_samples(squares.empirical_minimiser, n, max(repetitions // 10, 2), seed)
    )


risks = pl.Axis(n=[4, 8, 12, 16, 20, 32, 64, 128], problem=squares, delta=delta).quantile(
    squares_excess, *quantile
)
control = pl.Claim("Below the threshold", "excess risk $V_*/n + 1/n^2$", role="control")
early = risks.judge(
    "below_threshold", control, learning_rates.theorem_5, about="least squares at $d$ = 16"
)

report.check(
    early,
    expect="violated",
    caption="The excess risk stays large until $n$ passes $d$, which the bound does not foresee.",
)

# %% [markdown]
# ## Controls: no PL, and many minimisers
#
# In both problems $z$ is a fair sign, $u = (z + z')/2$, and $\bar z$ is the sample mean.
#
# **Without PL.** For $f = w^4/4 - uw$ the risk is flat at its minimum. ERM gives $\hat w = \bar z^{1/3}$,
# whose excess risk $|\bar z|^{4/3}/4$ falls like $n^{-2/3}$.
#
# **Without uniqueness.** For $f = a^2/2 - ua\sin b$, on a ball of radius 3, the risk $a^2/2$ is PL with
# $\mu = 1$, and every $(0, b)$ minimises it. At $w^* = (0, 0)$ all gradients vanish, so $V_* = D_* = 0$
# and the bound is $1/(2n^2)$. But $(\bar z, \pi/2)$ is an ERM, with excess risk $\bar z^2/2$. PL
# controls the distance to the *nearest* minimiser, while the proof is centred at a fixed one.

# %%
rng, silent = pl.generator(seed, "signs"), pl.Constants(pl=1, gradient_variance=0, bernstein=0)
# A larger n keeps the quantile of this lattice from jumping.
sizes = pl.Axis(n=[16 * n for n in ns], constants=silent, delta=delta)
sizes = sizes.having(mean=lambda n: 2 * rng.binomial(n, 0.5, repetitions) / n - 1)

no_pl = pl.Claim("No PL condition", "excess risk $1/n$", role="control")
quartic = sizes.quantile(lambda mean: abs(mean) ** (4 / 3) / 4, *quantile).judge(
    "no_pl", no_pl, pl.Bound.order(1 / sizes.x), slope=-1, fit=1, about="a quartic"
)
not_unique = pl.Claim("Many minimisers", "excess risk $1/n^2$", role="control")
valley = sizes.quantile(lambda mean: mean**2 / 2, *quantile).judge(
    "not_unique", not_unique, learning_rates.theorem_5, slope=-2, fit=1, about="a flat valley"
)

report.check(
    quartic,
    valley,
    expect="violated",
    caption="Each problem lacks one hypothesis, and falls more slowly than the theorem's rate.",
)

# %% [markdown]
# ## Try it
#
# The bound has no $d$ in it. Does the excess risk depend on the dimension all the same?
#
# ```bash
# pairlib sweep learning_rates/theorem_05 --grid dim=1,4,16 --out dimension
# ```
#
# :::{admonition} Answer
# :class: dropdown
#
# Yes. With fixed noise its mean is exactly $d/(2n)$. The bound keeps up because $V_*$ is a sum over
# the coordinates, so it grows with $d$ too.
# :::
