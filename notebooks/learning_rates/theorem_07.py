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
# # Theorem 7: fast rates for gradient descent
#
# If both risks are PL, about $\log n$ steps of gradient descent reach the excess risk of ERM:
# $1/n$, or $1/n^2$ with noise that shrinks as $n$ grows. Both powers are attained, and there is no need
# to stop early. The proof needs a unique minimiser.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 2000  # Runs behind each point, each on a fresh sample
ns: list[int] = [16, 32, 64, 128, 256, 512, 1024]  # Sample sizes
dim: int = 10  # Dimension of the warped mean
step_size: float = None  # The constant step; by default the largest allowed
delta: float = 0.05  # The bound may fail with this probability

# %% tags=["hide-input"]
import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals(), step_size=(1e-3, 1))

# %% [markdown]
# ## The statement
#
# :::{admonition} Theorem 7, in our statement
# :class: theorem
#
# Let [Assumptions 2 and 4](index.md) hold, with $f \ge 0$ and $f(0; z, z') \le M$. Let $F$ and $n$ be as in
# [Theorem 3](theorem_03.ipynb), and let $F_S$ be $\mu_S$-PL. Run GD from 0 with a constant step
# $\eta \le 1/\beta$, and suppose that it ends within distance $R$ of $w^*$. With probability $1 - \delta$,
#
# $$
# F(w_{T+1}) - F^* \le \frac{8\beta M}{\mu}(1 - \eta\mu_S)^T + \frac{\rho^2}{\mu}.
# $$
#
# Here $\rho^2$ is of order $V_*\ell/n + \ell^2/n^2$, with $\ell = \log(4/\delta)$.
# :::
#
# ```{include} _symbols.md
# ```
#
# PL of $F_S$ makes the training error fall geometrically, and smoothness passes that on to
# $\|\nabla F_S\|^2$. Theorem 3 turns it into $\|\nabla F\|^2$, and PL of $F$ into an excess risk. So the proof
# needs PL for both risks, and the unique minimiser of Theorem 3.
#
# A smooth non-negative loss has $V_* \le 2\beta F^*$. Low noise can therefore be read as $F^* = O(1/n)$.
#
# ## The experiment
#
# ```{include} _warped_mean.md
# ```
#
# Low noise is the family with $\lambda = 1/\sqrt n$. We take $T = 2\log n/\eta$ steps, which
# makes the first term of the bound $O(1/n^2)$.


# %%
def excess(problem, n, steps, step_size, runs=repetitions):
    def descend(samples):
        return pl.gd(problem.loss, samples, pl.schedules.constant(step_size), steps).iterates

    return problem.excess(problem.over_samples(descend, n, runs, seed))


def initial_loss(problem, step_size):
    return pl.problems.warped_limits(problem, step_size)["initial_loss"]


fixed = pl.problems.warped_mean(dim)
beta = fixed.constants.smoothness  # Less noise only lowers it.
eta, at_start = step_size or 1 / beta, fixed.excess(np.zeros(dim))
stops = np.ceil(2 * np.log(ns) / eta).astype(int)

noisy = pl.Axis(n=ns, steps=stops, problem=fixed, step_size=eta, delta=delta)
noisy = noisy.having(initial_loss=initial_loss)
quiet = noisy.having(
    problem=lambda n: pl.problems.warped_mean(dim, linear=n**-0.5), initial_loss=initial_loss
)
silent = noisy.having(problem=pl.problems.warped_mean(dim, linear=0), runs=1)

report.constants(fixed, "smoothness", "pl", "empirical_pl", "gradient_variance", "bernstein")

# %%
quantile = 1 - delta, f"{100 * (1 - delta):g}% quantile of the excess risk"
bound, about = learning_rates.theorem_7, f"the warped mean, $d$ = {dim}, with "
knock_outs = dict(frozen=at_start, noiseless=silent.exact(excess, "without noise"))

slow = noisy.quantile(excess, *quantile).judge(
    "fixed_noise",
    claims.theorem_7,
    bound,
    slope=-1,
    fit=1,
    about=about + "fixed noise",
    **knock_outs,
)
fast = quiet.quantile(excess, *quantile).judge(
    "low_noise",
    claims.theorem_7_low_noise,
    bound,
    slope=-2,
    fit=1,
    about=about + "low noise",
    **knock_outs,
)

report.plot(
    slow,
    fast,
    caption="Fixed noise, then noise that shrinks. The bound is far above both, since it allows "
    "for the worst curvature everywhere.",
)
report.show(slow, expect="tight", headline=True)
report.show(fast, expect="tight", headline=True)

# %% [markdown]
# ## Against the number of steps, and the confidence
#
# Unlike the bound of [Theorem 6](theorem_06.ipynb), this one never turns upward.

# %%
n, T = ns[len(ns) // 2], pl.log_grid(1, 2 * stops[len(ns) // 2], 14)
risks, about = excess(fixed, n, T, eta), f"the warped mean at $n$ = {n}"
setting = dict(problem=fixed, n=n, step_size=eta, initial_loss=initial_loss(fixed, eta))

by_steps = pl.Axis.at_once(steps=T, delta=delta, **setting).quantile(lambda: risks, *quantile)
floor = by_steps.judge("steps", claims.theorem_7, bound, frozen=at_start, about=about)

deltas = np.geomspace(0.5, min(10 / repetitions, 0.25), 6)
tails = pl.Axis.at_once(delta=deltas, steps=T[-1], **setting).quantile(
    lambda: risks[:, -1], 1 - deltas, r"$1-\delta$ quantile of the excess risk"
)
confidence = tails.judge("delta", claims.theorem_7, bound, frozen=at_start, about=about)

report.check(
    floor,
    confidence,
    expect="consistent",
    caption="The excess risk drops to that of ERM and stays there. More confidence costs little.",
)

# %% [markdown]
# ## Controls: too few steps, and too long a step
#
# The rate needs both of its conditions on the algorithm. First we stop after 3 steps, whatever $n$
# is. Then we take steps of $2.5/\beta$ on the low-noise family, so that GD bounces across the minimum.

# %%
too_few = pl.Claim("A fixed number of steps", "excess risk $1/n$", role="control")
risks = noisy.having(steps=3, step_size=1 / beta).quantile(excess, *quantile)
short = risks.judge(
    "few_steps", too_few, pl.Bound.order(1 / noisy.x), slope=-1, fit=1, about="$T = 3$"
)

too_long = pl.Claim("Too long a step", "excess risk $1/n^2$", role="control")
risks = quiet.having(step_size=2.5 / beta).quantile(excess, *quantile)
long = risks.judge("long_step", too_long, bound, slope=-2, about=r"$\eta = 2.5/\beta$")

report.check(
    short, long, expect="violated", caption="In both cases the optimisation error hides all else."
)

# %% [markdown]
# ## Try it
#
# A shorter step only takes longer. One above $1/\beta$ is out of the theorem's scope, although GD
# still converges up to about $2/\beta$:
#
# ```bash
# pairlib sweep learning_rates/theorem_07 --grid step_size=0.03,0.06,0.1,0.15 --out steps
# ```
