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
# # Theorem 9: fast rates for the average of SGD
#
# If the population risk is PL with a unique minimiser, the average squared gradient of SGD is at
# most of order $1/n$, or $1/n^2$ with noise that shrinks as $n$ grows. The sample's $1/n$ is attained. For
# $1/n^2$ the theorem asks for $n^4$ steps or more, which confines us to samples too small to test it.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 400  # Runs behind each point, each on a fresh sample
ns: list[int] = [4, 6, 8, 11, 16]  # Sample sizes; a run makes n to the fourth power steps
dim: int = 2  # Dimension of the warped mean
step_size: float = None  # First step; by default the largest allowed
delta: float = 0.1  # The bound may fail with this probability

# %% tags=["hide-input"]
import numpy as np
from scipy import stats

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals(), ns=(2, 64), step_size=(None, 1))

# %% [markdown]
# ## The statement
#
# The steps are $\eta_t = \eta_1t^{-\theta}$, and $\mathcal{G}_T = \sum_{t \le T}\eta_t\|\nabla F(w_t)\|^2/A_T$.
# [Lemma 1](theorem_08.ipynb) bounds the same sum for $F_S$ by
# $C_T = 4M + 8\beta\sigma^2Q_T + 24G^2\log(2/\delta)$, where $M$ bounds the loss at 0.
#
# :::{admonition} Theorem 9, in our statement
# :class: theorem
#
# Let [Assumptions 2, 4 and 5](index.md#the-assumptions) hold, with $f \ge 0$. Run SGD from 0 with
# $0 < \theta < 1$ and $\eta_1 \le 1/(2\beta)$. Fix $R$, and let $F$ and $n$ be as in [Theorem 3](theorem_03.ipynb).
# With probability $1 - \delta$, either an iterate lies further than $R$ from $w^*$ or, with both terms taken at
# $\delta/2$,
#
# $$
# \mathcal{G}_T \le \frac{8C_T}{A_T} + 2\rho^2.
# $$
#
# With enough steps this is $O(V_*/n + 1/n^2)$, up to logarithms. By PL, the same average of the
# excess risks is at most $\mathcal{G}_T/(2\mu)$.
# :::
#
# ```{include} _symbols.md
# ```
#
# :::{admonition} Proof of Theorem 9
# :class: proof
#
# Theorem 3 gives $\|\nabla F\|^2 \le 8\|\nabla F_S\|^2 + 2\rho^2$ at every iterate in the ball, and Lemma 1 bounds
# the average of the first term.
# :::
#
# Whether a run stays in the ball is random, and the bound is not conditional on it. To be rid of that case, take
# $R = \|w^*\| + W_T$ from [Lemma 2](theorem_08.ipynb), which costs another $\delta$. The radius enters only the
# threshold on $n$, through $\log\log R$.
#
# ### Which risk has to be PL?
#
# The paper's text asks for PL of the empirical risk. Its proof goes through Theorem 3, which needs PL of $F$, so
# **our statement puts PL of $F$ in its place**. The paper's hypothesis is enough for the power $1/n$, with no
# unique minimiser, if one constant serves almost every sample: see Proposition L9(b). That costs factors of $d$ and
# logarithms. For $1/n^2$ it would also need iterates that stay in a fixed ball, since $W_T$ grows too fast.
#
# PL of the one sample at hand is not enough. For $f = w^4/4 - w(z + z')/2$ with fair signs $z$, $F_S$ is PL whenever
# the sample mean $\bar z$ is not zero, and yet ERM has an excess risk of order $n^{-2/3}$. Its constant,
# $\mu_S \approx 0.49|\bar z|^{2/3}$, shrinks as $n$ grows.
#
# ### The paper's Remark 14
#
# Its formulas are lost from our copy. We judge what its words say.
#
# | It says that | Verdict |
# |---|---|
# | PL gives a much better rate than Theorem 8 | **True of the two bounds, but the power $1/n$ needs no PL.** Proposition L6 reaches $d/n$, up to logarithms, under the hypotheses of Theorem 8 with $\theta \ge 1/2$. PL removes the early stop and the factor $d$, bounds the excess risk, and allows $1/n^2$. |
# | The rates hold with high probability, and beat earlier ones | **The first half is true.** The rate $1/n^2$ needs noise that falls with $n$, and $n^4$ steps. We have not compared the rates with the two earlier papers. |
# | They are the first of their kind | **Not judged.** That is a claim about the literature. |
#
# ## What enough steps means
#
# The first term has to fall to $1/n^2$. By Lemma 4 that takes $T \asymp n^{2/\theta}$ steps for a decay
# $\theta \le 1/2$, and $n^{2/(1-\theta)}$ for $\theta \ge 1/2$. So $\theta = 1/2$ is the cheapest.

# %% tags=["hide-input"]
powers = {decay: 2 / min(decay, 1 - decay) for decay in (0.25, 0.4, 0.5, 0.6, 0.75)}
report.table(
    {r"Decay $\theta$": decay, "Steps": f"$n^{{{power:g}}}$"}
    | {f"At $n$ = {n:,}": float(n) ** power for n in (10, 100, 1000)}
    for decay, power in powers.items()
)

# %% [markdown]
# ## What the sample costs
#
# ```{include} _warped_mean.md
# ```
#
# Its $G$ and $\sigma$ are derived for [Theorem 8](theorem_08.ipynb). To see the sample's part of the average, put
# $w^* = 0$, so that the runs start at the optimum. The rate $1/n$ asks for $n^2$ steps at $\theta = 1/2$, and each run
# takes $128n$, which is at least that. Its first step is divided by $\sqrt{2n}$. That keeps $A_T$ the same at every $n$, and
# the *jitter* of the drawn pairs at a few per cent of the average. Samples of different sizes share their random
# numbers, which steadies the slope. This is the design of [Theorem 8](theorem_08.ipynb), on fresh samples and in
# twice the dimension of the runs below.


# %%
def descend(problem, samples, steps, step_size, decay):
    track = dict(track=pl.problems.warped_squared_gradient, track_params=problem.loss.params)
    schedule = pl.schedules.polynomial(step_size, decay)
    return pl.sgd(problem.loss, samples, schedule, steps, seed=seed, **track)


def bound(problem, n, steps, step_size, decay):
    run = dict(steps=steps, step_size=step_size, decay=decay)
    limits = pl.problems.warped_limits(problem, step_size)
    return learning_rates.theorem_9(problem.constants, n=n, delta=delta, **run, **limits)


fixed, centred = pl.problems.warped_mean(dim), pl.problems.warped_mean(2 * dim, centre=0)
first = step_size or 1 / (2 * fixed.constants.smoothness)  # Less noise only lowers β.
percent = f"{100 * (1 - delta):g}% quantile of "
label = percent + r"$\mathcal{G}_T$"
report.constants(centred, "smoothness", "pl", "gradient_variance", "bernstein")

# %%
rng = pl.generator(seed, "counts")
levels = rng.random((2 * repetitions, 1, 2 * dim))


def signs(n):
    """Draw fair signs. Each n takes its counts of +1 at the same levels of the binomial law."""
    is_positive = np.arange(n)[:, None] < stats.binom.ppf(levels, n, 0.5)
    return rng.permuted(2.0 * is_positive - 1, axis=1)


sizes, about = [8, 16, 32, 64, 128], "the warped mean, from the optimum"
runs = [descend(centred, signs(n), 128 * n, first / (2 * n) ** 0.5, 0.5) for n in sizes]
by_n = pl.Axis(n=sizes).quantile([run.tracked for run in runs], 1 - delta, label, frozen=0)
limit = [bound(centred, n, 128 * n, first / (2 * n) ** 0.5, 0.5) for n in sizes]
sample = by_n.judge("sample", claims.theorem_9, limit, slope=-1, fit=1, noiseless=0, about=about)

caption = r"""The weighted average $\mathcal{G}_T$ falls like $1/n$, as the term $2\rho^2$ does. A run
that did not move, or had no noise, would measure zero."""
report.show(sample, expect="tight", caption=caption, headline=True)

# %% [markdown]
# ## The start and the sample together
#
# Now the runs start far away, with $\theta = 1/2$ and $T = n^4$. A short step lowers $F$ by about $\eta_t\|\nabla F\|^2$,
# so the descent adds $(F(0) - F^*)/A_T$ to the average. It is over by $A_T = 0.75$. From then on the run stays near
# the ERM, where the true gradient is about minus the empirical gradient at $w^*$. That has mean square $2V_*/n$.
# We predict the sum of the two.


# %%
def from_afar(problem, n, steps, runs=repetitions):
    return descend(problem, problem.sample(n, runs, seed), steps, first, 0.5)


silent = pl.problems.warped_mean(dim, linear=0)
at_start = (fixed.gradient(np.zeros(dim)) ** 2).sum()
noisy = [from_afar(fixed, n, n**4).tracked for n in ns]
noiseless = pl.Axis(n=ns).exact([from_afar(silent, n, n**4, runs=1).tracked for n in ns], "")

totals = first * np.array([(np.arange(1, n**4 + 1) ** -0.5).sum() for n in ns])
value = fixed.excess(np.zeros(dim)) / totals + 2 * fixed.constants.gradient_variance / np.array(ns)
predicted = pl.Bound.explicit(value, {"runs that finish their descent": totals >= 0.75})
law = pl.Claim("The start plus the sample", "mean $(F(0) - F^*)/A_T + 2V_*/n$", algorithm="SGD")
means = pl.Axis(n=ns).mean(noisy, r"mean of $\mathcal{G}_T$", frozen=at_start)
added = means.predict("floor", law, predicted, band=(0.75, 1.25), about="fixed noise")

caption = r"""The mean over the runs of the weighted average $\mathcal{G}_T$. As the cost of the start
fades, the sample makes up more of it."""
with report.figure(caption, findings=[added], expect="consistent") as (ax,):
    report.draw(ax, noiseless, "without noise")
    report.draw(ax, added, "with noise")

# %% [markdown]
# ## Other decays
#
# Running $n^5$ or $n^8$ steps is out of reach, but those counts come from one fact, which we can test:
# the first term falls like $T^{-\min(\theta, 1 - \theta)}$. For $\theta < 1/2$ that is the cost of the jitter, so
# we start at the optimum again. The noise $zz'$ ($\lambda = 0$, $\kappa = 1$) on 256 points keeps the sample's
# cost out of sight.

# %%
near = pl.problems.warped_mean(dim, centre=0, linear=0, product=1)
samples, T, decays = near.sample(256, repetitions, seed), pl.log_grid(64, 8192, 8), {}
for decay in (0.25, 0.4, 0.6, 0.75):
    run, limit = descend(near, samples, T, first, decay), bound(near, 256, T, first, decay)
    by_steps = pl.Axis(steps=T).quantile(run.tracked, 1 - delta, label, frozen=0)
    id, about = f"decay_{100 * decay:.0f}", rf"from the optimum, $\theta$ = {decay}"
    decays[decay] = by_steps.judge(
        id, claims.theorem_9_any_time, limit, slope=-min(decay, 1 - decay), noiseless=0, about=about
    )

caption = r"""The weighted average $\mathcal{G}_T$ against the number of steps. The decays 0.4 and
0.6 share one slope, and 0.25 and 0.75 a flatter one."""
with report.figure(caption, findings=list(decays.values()), expect="tight", headline=True) as (ax,):
    for decay, finding in decays.items():
        report.draw(ax, finding.curve, rf"$\theta$ = {decay}")

# %% [markdown]
# ## Control: too few steps
#
# Low noise is the family with $\lambda = 1/\sqrt n$. From afar, the first term of the average alone makes
# $\mathcal{G}_T \ge \eta_1\|\nabla F(0)\|^2/A_T$. With $T = n^2$ steps, it therefore cannot beat $1/n$, however low the noise is.

# %%
sizes = 8 * np.array(ns)
runs = [from_afar(pl.problems.warped_mean(dim, linear=n**-0.5), n, n**2) for n in sizes]

by_n = pl.Axis(n=sizes).quantile([run.tracked for run in runs], 1 - delta, label)
control = pl.Claim("Too few steps", "average squared gradient $1/n^2$", role="control")
order = pl.Bound.order(sizes**-2.0)
hurried = by_n.judge("few_steps", control, order, slope=-2, fit=1, about="$T = n^2$")

squares = [(fixed.gradient(run.last) ** 2).sum(axis=1) for run in runs]  # ∇F is free of λ.
by_n = pl.Axis(n=sizes).quantile(squares, 1 - delta, percent + r"$\|\nabla F(w_{T+1})\|^2$")
final = by_n.record("last_iterate", "The last iterate", fit=1, algorithm="SGD", about="those runs")

captions = [
    r"With fewer steps the weighted average $\mathcal{G}_T$ is slow.",
    "The squared true gradient of the last iterate still falls like $1/n^2$.",
]
report.show(hurried, final, expect=["violated", None], caption=captions)

# %% [markdown]
# So the $n^4$ steps are the price of averaging from the start.
# [Theorem 10](theorem_10.ipynb) bounds the last iterate, and needs only $n^2$.
#
# ## What these runs cannot test
#
# With $n^4$ steps from afar, the cost of the start is $1/A_T \asymp 1/n^2$, and on samples this small it leads.
# The low-noise slope of $-2$ is the same without noise. With fixed noise, the bound is above the gradient at the
# start. So both findings are vacuous, and the sample's part of the rate $1/n^2$ is untested here.

# %%
by_n = pl.Axis(n=ns).quantile(noisy, 1 - delta, label, frozen=at_start)
limit = [bound(fixed, n, n**4, first, 0.5) for n in ns]
slow = by_n.judge("fixed_noise", claims.theorem_9, limit, fit=1, about="from afar, fixed noise")

cases = [(pl.problems.warped_mean(dim, linear=n**-0.5), n, n**4) for n in ns]
quiet, limit = [from_afar(*c).tracked for c in cases], [bound(*c, first, 0.5) for c in cases]
by_n = pl.Axis(n=ns).quantile(quiet, 1 - delta, label, frozen=at_start)
claim, about = claims.theorem_9_low_noise, "from afar, low noise"
fast = by_n.judge("low_noise", claim, limit, slope=-2, fit=1, noiseless=noiseless, about=about)

captions = [r"The weighted average $\mathcal{G}_T$ after $n^4$ steps."] * 2
report.show(slow, fast, expect=["consistent", "tight"], caption=captions)

# %% [markdown]
# ## Try it
#
# With fixed noise, at what $n$ does the cost of the sample overtake that of the start?
#
# :::{admonition} Answer
# :class: dropdown
#
# In each coordinate the descent contributes about $(F(0) - F^*)/A_T = 18\beta/n^2$, with the default
# step and $\beta \approx 16$. The gradient at the ERM contributes about $16/n$ on average. They cross
# near $n = 18$, where a run already takes 100,000 steps.
# :::
