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
# # Theorem 8: SGD without curvature
#
# With steps that decay like $t^{-1/2}$ or faster, SGD matches the $\sqrt{d/n}$ of gradient descent for
# the average squared gradient. A slower decay leaves more noise, and has a slower rate.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 400  # Runs behind each point, each on a fresh sample
ns: list[int] = [64, 128, 256, 512, 1024, 2048]  # Sample sizes
dim: int = 4  # Dimension of the warped mean
step_size: float = None  # First step; by default the largest allowed
delta: float = 0.1  # The bound may fail with this probability

# %% tags=["hide-input"]
import math
from dataclasses import replace

import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates, lemmas

pl.check_parameters(globals(), step_size=(None, 1))

# %% [markdown]
# ## The statement
#
# The steps are $\eta_t = \eta_1t^{-\theta}$. Their sum is $A_T$, the sum of their squares is $Q_T$, and
# $\mathcal{G}_T$ is the weighted average of $\|\nabla F(w_t)\|^2$ from [Theorem 6](theorem_06.ipynb).
#
# :::{admonition} Lemmas 1 and 2 and Theorem 8, in our statement
# :class: theorem
#
# Let [Assumptions 2, 4 and 5](index.md) hold, with $f \ge 0$ and $f(0; z, z') \le M$. Run SGD from 0 with
# $0 < \theta < 1$ and $\eta_1 \le 1/(2\beta)$. Each of these holds with probability $1 - \delta$.
#
# **Lemma 1.** $\sum_{t \le T}\eta_t\|\nabla F_S(w_t)\|^2$ is at most
#
# $$
# C_T(\delta) = 4M + 8\beta\sigma^2Q_T + 24G^2\log\frac2\delta.
# $$
#
# **Lemma 2.** Every iterate up to $w_{T+1}$ has norm at most
#
# $$
# W_T = \sqrt{A_TC_T(\delta/2)} + \Big(\tfrac43G\sqrt{\eta_1} + 2\sigma\sqrt{Q_T}\Big)\log\frac4\delta.
# $$
#
# **Theorem 8.** With $R = \|w^*\| + W_T$, and every term taken at $\delta/3$,
#
# $$
# \mathcal{G}_T \le \frac{2C_T}{A_T} + 4\varepsilon^2R^2 + 4B^2.
# $$
# :::
#
# This is Theorem 6 with one new term, the noise $Q_T$. **Lemma 4** says how the sums grow:
# $\sum_{t \le T}t^{-p}$ is at most $T^{1-p}/(1-p)$ for $p < 1$, $\log(eT)$ for $p = 1$, and $p/(p-1)$ for $p > 1$.
# With $p = 2\theta$, those are the three regimes. In each, the best stop is
# $T \asymp (n/d)^{1/(2(1-\theta))}$.
#
# | Decay | $Q_T$ | $\mathcal{G}_T$ at that stop, up to logarithms |
# |---|---|---|
# | $\theta < 1/2$ | $T^{1-2\theta}$ | $(d/n)^{\theta/(2(1-\theta))}$ |
# | $\theta = 1/2$ | $\log T$ | $\sqrt{d/n}$ |
# | $\theta > 1/2$ | bounded | $\sqrt{d/n}$ |
#
# ## The instance
#
# The **warped mean** of [Theorem 5](theorem_05.ipynb) is smooth, non-negative and non-convex. With
# $\eta_t \le 1/\beta$, an update moves each coordinate towards the best value for the drawn pair, and
# never past it. So no pair's loss ever exceeds $M$, and $\|\nabla f\|^2 \le 2\beta M$. That gives
# Assumption 5 with $G^2 = 2\beta\eta_1M$. The noise is at most $D_*$ at every $w$, so $\sigma = D_*$ will do.

# %%
warped = pl.problems.warped_mean(dim)
longest = 1 / (2 * warped.constants.smoothness)
first = step_size or longest
setting = dict(problem=warped, dim=dim, delta=delta, step_size=first, minimiser_norm=3 * dim**0.5)
setting |= pl.problems.warped_limits(warped, first)

report.constants(warped, "smoothness", "gradient_variance", "bernstein")

# %% [markdown]
# ## The three regimes
#
# Each decay gets its own stop, $T = 16(n/d)^{1/(2(1-\theta))}$. We judge against the power in the
# table, with no logarithm.


# %%
def train(problem, n, steps, step_size, decay):
    samples, schedule = (
        problem.sample(n, repetitions, seed),
        pl.schedules.polynomial(step_size, decay),
    )
    track = dict(track=pl.problems.warped_squared_gradient, track_params=problem.loss.params)
    return pl.sgd(problem.loss, samples, schedule, steps, seed=seed, **track)


def stop(n, decay):
    return math.ceil(16 * (n / dim) ** (0.5 / (1 - decay)))


def squared_gradient(w):
    return (warped.gradient(w) ** 2).sum(axis=-1)


percent = f"{100 * (1 - delta):g}% quantile of "
quantile = 1 - delta, percent + r"$\|\nabla F\|^2$"
regimes = {  # For each decay: the claim, and its power of n.
    0.25: (claims.theorem_8_slow_decay, -1 / 6),
    0.5: (claims.theorem_8, -1 / 2),
    0.6: (claims.theorem_8_fast_decay, -1 / 2),
}

# %%
findings, last = {}, {}
for decay, (claim, power) in regimes.items():
    runs = pl.Axis(n=ns, decay=decay, **setting).having(steps=stop, run=train)
    rate = replace(runs.bound(learning_rates.theorem_8), values=(runs.x / dim) ** power)
    averages = runs.quantile(
        lambda run: run.tracked, *quantile, frozen=squared_gradient(np.zeros(dim))
    )
    about = rf"{warped.name}, $\theta$ = {decay}"
    findings[decay] = averages.judge(
        f"decay_{100 * decay:.0f}", claim, rate, slope=power, about=about
    )
    last[decay] = runs.quantile(lambda run: squared_gradient(run.last), *quantile)

with report.figure(
    "The bounded average beside the last iterate, for each decay. The average falls like one over "
    "the sum of the steps. The last iterate is held up by the noise of the latest steps.",
    3,
) as axes:
    for ax, decay in zip(axes, regimes, strict=True):
        report.draw(ax, findings[decay], "weighted average")
        report.draw(ax, last[decay], "last iterate")
        ax.set_title(rf"$\theta$ = {decay}")
report.show(findings[0.25], expect="consistent")
report.show(findings[0.5], expect="tight", headline=True)
report.show(findings[0.6], expect="tight", headline=True)

# %% [markdown]
# At $\theta = 1/4$ the average falls faster than the bound's $n^{-1/6}$. At these sizes it is still
# paying for the start, which costs $1/A_T$. The noise that gives $n^{-1/6}$ shows in the last iterate.
#
# ## The lemmas
#
# Their constants are explicit. Lemma 4 is [Lemma C.2](../heavy_tails/sub_weibull.ipynb) of the other
# paper, and we just add up its sums. For Lemmas 1 and 2 we take one batch of runs with
# $\theta = 1/2$, and track the *empirical* gradient.


# %%
def empirical_squared_gradient(w, sample_mean):
    total = 0.0
    for k in range(len(w)):
        bend = math.tanh(w[k] - 3)
        total += ((w[k] - 3 + 3 * bend - sample_mean[k]) * (4 - 3 * bend**2)) ** 2
    return total


samples, T = warped.sample(ns[0], repetitions, seed), pl.log_grid(1, 4000)
schedule, t = pl.schedules.polynomial(first, 0.5), np.arange(1.0, T[-1] + 1)
empirical = dict(track=empirical_squared_gradient, track_params=samples.mean(axis=1))
run = pl.sgd(warped.loss, samples, schedule, T, seed=seed, **empirical)

over_steps, step_sums = (
    pl.Axis.at_once(steps=T, decay=0.5, **setting),
    np.cumsum(schedule(t))[T - 1],
)
sums = over_steps.quantile(lambda: run.tracked * step_sums, 1 - delta, percent + "the sum")
lemma_1 = sums.judge("lemma_1", claims.lemma_1, learning_rates.lemma_1, about=warped.name)
norms = over_steps.quantile(lambda: run.travelled, 1 - delta, percent + r"$\|w_{T+1}\|$", frozen=0)
lemma_2 = norms.judge("lemma_2", claims.lemma_2, learning_rates.lemma_2, about=warped.name)

report.check(
    lemma_1,
    lemma_2,
    expect="consistent",
    caption="Both lemmas have ample room. The iterates settle, while their bound keeps growing: "
    "that growth is why the theorem stops early.",
)

# %%
for decay in regimes:
    powers = pl.Axis.at_once("terms $T$", terms=T, decay=2 * decay)
    sums = powers.exact(lambda decay: np.cumsum(t**-decay)[T - 1], "sum of $t^{-p}$")
    id, about = f"lemma_4_{100 * decay:.0f}", f"$p$ = {2 * decay:g}"
    report.show(sums.judge(id, claims.lemma_4, lemmas.lemma_c_2, about=about), expect="consistent")

# %% [markdown]
# ## Control: no decay
#
# With a constant step, $Q_T/A_T$ never falls. SGD keeps jittering around the minimum, and neither
# more steps nor more data help.

# %%
control = pl.Claim("No decay", r"average squared gradient $\sqrt{d/n}$", role="control")
runs = pl.Axis(n=ns, steps=[stop(n, 0.5) for n in ns], problem=warped, step_size=longest, decay=0)
averages = runs.having(run=train).quantile(lambda run: run.tracked, *quantile)
constant = averages.judge(
    "no_decay", control, pl.Bound.order(runs.x**-0.5), slope=-0.5, about=warped.name
)

report.check(constant, expect="violated", caption="A constant step at the cap, with $T = 16n/d$.")

# %% [markdown]
# ## Try it
#
# A shorter first step lowers the noise in the last iterate, and raises the average:
#
# ```bash
# pairlib sweep learning_rates/theorem_08 --grid step_size=0.005,0.01,0.03 --out steps
# ```
