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
# With steps that decay like $t^{-\theta}$ for $1/2 \le \theta < 1$, SGD matches the $\sqrt{d/n}$ of gradient
# descent for the average squared gradient, up to logarithms. A slower decay has a slower rate. At the
# theorem's stop, the noise of the drawn pairs attains these powers at $\theta$ = 0.25 and 0.6.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 400  # Runs behind each point, each on a fresh sample
ns: list[int] = [64, 128, 256, 512, 1024, 2048]  # Sample sizes
dim: int = 4  # Dimension of the warped mean
step_size: float = None  # First step; by default the largest allowed
delta: float = 0.1  # The bound may fail with this probability

# %% tags=["hide-input"]
import math

import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates, lemmas

pl.check_parameters(globals(), step_size=(None, 1))

# %% [markdown]
# ## The statement
#
# The steps are $\eta_t = \eta_1t^{-\theta}$. Their sum is $A_T$, the sum of their squares is $Q_T$, and the
# theorem is about the weighted average $\mathcal{G}_T = \sum_{t \le T}\eta_t\|\nabla F(w_t)\|^2/A_T$.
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
# ```{include} _symbols.md
# ```
#
# ```{include} _proofs/lemmas_1_2.md
# ```
#
# The theorem follows from the two lemmas as [Theorem 6](theorem_06.ipynb) does from the descent of GD.
# It has one new term, the noise $Q_T$. **Lemma 4** compares the sums with integrals:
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
# ```{include} _warped_mean.md
# ```
#
# With $\eta_t \le 1/\beta$, an update moves each coordinate towards the best value for the drawn pair, and
# never past it. That bounds every pair's loss along the run, and $\|\nabla f\|^2 \le 2\beta f$ then gives the
# $G$ of Assumption 5. The noise is at most $D_*$ at every $w$, so $\sigma = D_*$ will do.
#
# Each decay gets its own stop, $T = 8(n/d)^{1/(2(1-\theta))}$ with the longest step. A shorter step needs
# more time for the same $A_T$, and gets up to 4 times as much.

# %%
far = pl.problems.warped_mean(dim)
longest = 1 / (2 * far.constants.smoothness)
first = step_size or longest


def setting(problem):
    known = dict(problem=problem, minimiser_norm=float(np.linalg.norm(problem.minimiser)), c=0)
    limits = pl.problems.warped_limits(problem, first)
    return dict(dim=dim, delta=delta, step_size=first, **known, **limits)


def stop(n, decay):
    patience = np.clip((longest / first) ** (1 / (1 - decay)), 1, 4)
    return math.ceil(8 * patience * (n / dim) ** (0.5 / (1 - decay)))


def train(problem, n, steps, step_size, decay, runs=repetitions):
    samples, schedule = problem.sample(n, runs, seed), pl.schedules.polynomial(step_size, decay)
    track = dict(track=pl.problems.warped_squared_gradient, track_params=problem.loss.params)
    return pl.sgd(problem.loss, samples, schedule, steps, seed=seed, **track).tracked


report.constants(far, "smoothness", "gradient_variance", "bernstein")

# %% [markdown]
# ## What the noise costs
#
# The term $C_T/A_T$ has two parts: the start costs $1/A_T$, and the noise $Q_T/A_T$. To see the second
# alone, put $w^* = 0$, so that the runs start at the optimum. We take the noise $zz'$ ($\lambda = 0$,
# $\kappa = 1$), which leaves the ERM very close to $w^*$. So what we measure is the jitter of the drawn
# pairs, and not the error of the sample. Without noise these runs would not move at all.

# %%
percent = f"{100 * (1 - delta):g}% quantile of "
quantile = 1 - delta, percent + r"$\mathcal{G}_T$"
regimes = {  # For each decay: the claim, and its power of n.
    0.25: (claims.theorem_8_slow_decay, -1 / 6),
    0.5: (claims.theorem_8, -1 / 2),
    0.6: (claims.theorem_8_fast_decay, -1 / 2),
}


def rate(name, problem, decay, **knock_outs):
    (claim, power), id = regimes[decay], f"{name}_{100 * decay:.0f}"
    averages = (
        pl.Axis(n=ns, decay=decay, **setting(problem)).having(steps=stop).quantile(train, *quantile)
    )
    about = rf"from {'afar' if problem is far else 'the optimum'}, $\theta$ = {decay}"
    return averages.judge(
        id, claim, learning_rates.theorem_8, slope=power, about=about, **knock_outs
    )


near = pl.problems.warped_mean(dim, centre=0, linear=0, product=1)
slow, middle, fast = (rate("noise", near, decay, frozen=0, noiseless=0) for decay in regimes)

report.check(
    slow,
    middle,
    fast,
    expect=["tight", "consistent", "tight"],
    headline=True,
    caption=r"Runs from the optimum, with decays 0.25, 0.5 and 0.6. At $\theta = 1/2$ the "
    "logarithm in $Q_T$ flattens both the curve and its bound.",
)

# %% [markdown]
# ## What the start costs
#
# Now the runs start far away, with the usual noise. We repeat them without any noise.


# %%
def without_noise(n, steps, decay):
    return train(pl.problems.warped_mean(dim, linear=0), n, steps, first, decay, runs=1)


at_start = (far.gradient(np.zeros(dim)) ** 2).sum()
findings = [
    rate("decay", far, decay, frozen=at_start, noiseless=without_noise) for decay in regimes
]

report.check(
    *findings,
    expect=["consistent", "tight", "tight"],
    caption="Runs from afar, with the same three decays. Each average falls like one over the "
    "sum of the steps.",
)

# %% [markdown]
# These slopes are the same without noise, so they show only the stop that we chose. At $\theta = 1/4$ the
# start still hides the slower $n^{-1/6}$ of the noise.
#
# ## The lemmas
#
# For Lemma 1 we track the *empirical* gradient, from the optimum and with $\theta = 1/4$, so that $Q_T$
# grows like $\sqrt T$. For Lemma 2 the runs start far away. Lemma 4 is
# [Lemma C.2](../heavy_tails/sub_weibull.ipynb) of the other paper, and we just add up its sums.


# %%
def empirical_squared_gradient(w, mean_noise):
    total = 0.0
    for k in range(len(w)):
        bend = math.tanh(w[k])
        total += ((w[k] + 3 * bend - mean_noise[k]) * (4 - 3 * bend**2)) ** 2
    return total


n, T, t = ns[0], pl.log_grid(16, 4096), np.arange(1.0, 4097)
samples, schedule = near.sample(n, repetitions, seed), pl.schedules.polynomial(first, 0.25)
mean_noise = (samples.sum(axis=1) ** 2 - n) / (n * (n - 1))
empirical = dict(track=empirical_squared_gradient, track_params=mean_noise)
sums = (
    pl.sgd(near.loss, samples, schedule, T, seed=seed, **empirical).tracked
    * np.cumsum(schedule(t))[T - 1]
)
distances = pl.sgd(far.loss, far.sample(n, repetitions, seed), schedule, T, seed=seed).travelled

# %%
over_steps = pl.Axis.at_once(steps=T, decay=0.25)
summed = over_steps.having(**setting(near)).quantile(lambda: sums, 1 - delta, percent + "the sum")
staying = 16 * np.quantile((mean_noise**2).sum(axis=1), 1 - delta) * np.cumsum(schedule(t))[T - 1]
lemma_1 = summed.judge(
    "lemma_1",
    claims.lemma_1,
    learning_rates.lemma_1,
    slope=0.5,
    frozen=staying,
    about="from the optimum",
)

norms = over_steps.having(**setting(far)).quantile(
    lambda: distances, 1 - delta, percent + r"$\|w_{T+1}\|$", frozen=0
)
lemma_2 = norms.judge("lemma_2", claims.lemma_2, learning_rates.lemma_2, about="from afar")

report.check(
    lemma_1,
    lemma_2,
    expect=["tight", "consistent"],
    caption="The sum of Lemma 1 grows like $Q_T$. The iterates settle, while the bound of Lemma 2 "
    "keeps growing: that growth is why the theorem stops early.",
)

# %%
for decay in regimes:
    powers = pl.Axis.at_once("terms $T$", terms=pl.log_grid(1, 4096), decay=2 * decay)
    added = powers.exact(lambda terms, decay: np.cumsum(t**-decay)[terms - 1], "sum of $t^{-p}$")
    id, about = f"lemma_4_{100 * decay:.0f}", f"$p$ = {2 * decay:g}"
    report.show(added.judge(id, claims.lemma_4, lemmas.lemma_c_2, about=about), expect="consistent")

# %% [markdown]
# ## Control: no decay
#
# With a constant step, $Q_T/A_T$ never falls. SGD keeps jittering around the minimum, and neither
# more steps nor more data help.

# %%
control = pl.Claim("No decay", r"average squared gradient $\sqrt{d/n}$", role="control")
runs = pl.Axis(n=ns, steps=[stop(n, 0.5) for n in ns], problem=near, step_size=longest, decay=0)
constant = runs.quantile(train, *quantile).judge(
    "no_decay", control, pl.Bound.order(runs.x**-0.5), slope=-0.5, about="from the optimum"
)

report.check(
    constant,
    expect="violated",
    caption=r"A constant step at the cap, with the stops of $\theta = 1/2$.",
)

# %% [markdown]
# ## Try it
#
# A shorter first step lowers the cost of the noise, and raises that of the start:
#
# ```bash
# pairlib sweep learning_rates/theorem_08 --grid step_size=0.005,0.01,0.03 --out steps
# ```
