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
# most of order $1/n$, or $1/n^2$ with noise that shrinks as $n$ grows. For the second rate the
# theorem asks for $n^4$ steps at the decay $1/2$, where fewer will not do, and for more at any
# other decay. Runs that long confine us to small samples, where much of the average is still the
# cost of the start.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 400  # Runs behind each point, each on a fresh sample
ns: list[int] = [4, 6, 8, 11, 16]  # Sample sizes; a run makes n to the fourth power steps
dim: int = 2  # Dimension of the warped mean
step_size: float = None  # First step; by default the largest allowed
delta: float = 0.1  # The bound may fail with this probability

# %% tags=["hide-input"]
import numpy as np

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
# $0 < \theta < 1$ and $\eta_1 \le 1/(2\beta)$. Let $F$ and $n$ be as in [Theorem 3](theorem_03.ipynb), and suppose
# that the iterates stay within distance $R$ of $w^*$. With probability $1 - \delta$, and both terms
# taken at $\delta/2$,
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
# The proof is one line: Theorem 3 gives $\|\nabla F\|^2 \le 8\|\nabla F_S\|^2 + 2\rho^2$ at every iterate, and
# Lemma 1 bounds the average of the first term.
#
# :::{admonition} Which risk has to be PL?
# :class: dropdown
#
# The paper's text asks for PL of the empirical risk, while Theorem 3 needs PL of $F$. We know of no
# example that separates the two. The natural candidate is $f = w^4/4 - w(z + z')/2$ with fair signs $z$.
# Its $F$ is not PL, its $F_S$ is PL whenever the sample mean $\bar z$ is not zero, and its ERM has excess
# risk $|\bar z|^{4/3}/4$, of order $n^{-2/3}$. But rescaling $w$ by $\bar z^{1/3}$ shows that
# $\mu_S \approx 0.49|\bar z|^{2/3}$, which is of order $n^{-1/3}$. So that excess risk is of order
# $1/(\mu_Sn)$, just what a bound in terms of $\mu_S$ would say.
# :::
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
# ## The experiment
#
# ```{include} _warped_mean.md
# ```
#
# Its $G$ and $\sigma$ are derived for [Theorem 8](theorem_08.ipynb). Low noise is the family with
# $\lambda = 1/\sqrt n$. We run $\theta = 1/2$ and $T = n^4$, which confines us to small samples, and repeat the
# runs without any noise.

# %%
fixed = pl.problems.warped_mean(dim)
first = step_size or 1 / (2 * fixed.constants.smoothness)  # Less noise only lowers β.


def shrinking(n):
    return pl.problems.warped_mean(dim, linear=n**-0.5)


def train(problem, n, steps, decay, runs=repetitions):
    track = dict(track=pl.problems.warped_squared_gradient, track_params=problem.loss.params)
    samples, schedule = problem.sample(n, runs, seed), pl.schedules.polynomial(first, decay)
    return pl.sgd(problem.loss, samples, schedule, steps, seed=seed, **track)


def bound(problem, n, steps, decay):
    limits = pl.problems.warped_limits(problem, first)
    return learning_rates.theorem_9(
        problem.constants, n=n, delta=delta, steps=steps, step_size=first, decay=decay, **limits
    )


report.constants(fixed, "smoothness", "pl", "gradient_variance", "bernstein")


# %%
def average(run):
    return run.tracked


def last(problem, run):
    return (problem.gradient(run.last) ** 2).sum(axis=1)


quantile = 1 - delta, rf"{100 * (1 - delta):g}% quantile of $\|\nabla F\|^2$"
at_start = (fixed.gradient(np.zeros(dim)) ** 2).sum()
over_n = pl.Axis(n=ns, steps=[n**4 for n in ns], decay=0.5)
noisy, quiet = over_n.having(problem=fixed, run=train), over_n.having(problem=shrinking, run=train)

silent = over_n.having(problem=pl.problems.warped_mean(dim, linear=0), runs=1, run=train)
noiseless = silent.exact(average, quantile[1])

# %%
slow = noisy.quantile(average, *quantile, frozen=at_start).judge(
    "fixed_noise", claims.theorem_9, bound, fit=1, about="the warped mean, fixed noise"
)
fast = quiet.quantile(average, *quantile, frozen=at_start).judge(
    "low_noise",
    claims.theorem_9_low_noise,
    bound,
    slope=-2,
    fit=1,
    noiseless=noiseless,
    about="the warped mean, low noise",
)

with report.figure(
    "The bounded average beside the last iterate, on which the theorem is silent.", 2
) as axes:
    panels = [(slow, noisy, "Fixed noise"), (fast, quiet, "Low noise")]
    for ax, (finding, runs, title) in zip(axes, panels, strict=True):
        report.draw(ax, finding, "weighted average")
        report.draw(ax, runs.quantile(last, *quantile), "last iterate")
        ax.set_title(title)
report.show(slow, fast, expect=["consistent", "tight"])

# %% [markdown]
# On samples this small, much of each average is the cost of the start, $1/A_T \asymp 1/n^2$. The
# low-noise slope is the same without noise, so it says nothing about the sample.
#
# ## What the sample adds
#
# A short step lowers $F$ by about $\eta_t\|\nabla F\|^2$, so the descent adds $(F(0) - F^*)/A_T$ to the average.
# It is over by $A_T = 0.75$. From then on the run stays near the ERM, where the true gradient is about
# minus the empirical gradient at $w^*$. That has mean square $2V_*/n$. We predict the sum of the two.


# %%
def predicted(n, steps):
    total = first * (np.arange(1, steps + 1) ** -0.5).sum()
    value = fixed.excess(np.zeros(dim)) / total + 2 * fixed.constants.gradient_variance / n
    return pl.Bound.explicit(value, {"runs that finish their descent": total >= 0.75})


law = pl.Claim("The start plus the floor", "mean $(F(0) - F^*)/A_T + 2V_*/n$", algorithm="SGD")
means = noisy.mean(average, r"mean of $\mathcal{G}_T$", frozen=at_start)
added = means.predict("floor", law, predicted, band=(0.75, 1.25), about="fixed noise")

with report.figure("As the cost of the start fades, the noise makes up more of the mean.") as (ax,):
    report.draw(ax, added, "with noise")
    report.draw(ax, noiseless, "without noise")
    ax.set_ylabel(r"mean of $\mathcal{G}_T$")
report.show(added, expect="consistent", headline=True)

# %% [markdown]
# ## Other decays
#
# Running $n^5$ or $n^8$ steps is out of reach, but those counts come from one fact, which we can test:
# the first term falls like $T^{-\min(\theta, 1 - \theta)}$. For $\theta < 1/2$ that is the cost of the noise, so
# we put $w^* = 0$ and start at the optimum. The noise $zz'$ ($\lambda = 0$, $\kappa = 1$) on 256 points keeps
# the floor out of sight.

# %%
near = pl.problems.warped_mean(dim, centre=0, linear=0, product=1)
over_steps = pl.Axis.at_once(steps=pl.log_grid(64, 8192, 8), problem=near, n=256)


def at_decay(decay):
    averages = over_steps.having(decay=decay, run=train).quantile(average, *quantile, frozen=0)
    return averages.judge(
        f"decay_{100 * decay:.0f}",
        claims.theorem_9_any_time,
        bound,
        slope=-min(decay, 1 - decay),
        noiseless=0,
        about=rf"from the optimum, $\theta$ = {decay}",
    )


decays = {decay: at_decay(decay) for decay in (0.25, 0.4, 0.6, 0.75)}

with report.figure(
    "The average against the number of steps. The decays 0.4 and 0.6 share one slope, and 0.25 "
    "and 0.75 a flatter one."
) as (ax,):
    for decay, finding in decays.items():
        report.draw(ax, finding.curve, rf"$\theta$ = {decay}")
report.show(*decays.values(), expect="tight", headline=True)

# %% [markdown]
# ## Control: too few steps
#
# The first term alone makes $\mathcal{G}_T \ge \eta_1\|\nabla F(0)\|^2/A_T$. With $T = n^2$ steps, the average
# therefore cannot beat $1/n$, however low the noise is.

# %%
control = pl.Claim("Too few steps", "average squared gradient $1/n^2$", role="control")
sizes = 8 * np.array(ns)
runs = pl.Axis(n=sizes, steps=sizes**2, decay=0.5).having(problem=shrinking, run=train)
hurried = runs.quantile(average, *quantile).judge(
    "few_steps", control, pl.Bound.order(sizes**-2.0), slope=-2, fit=1, about="$T = n^2$"
)
final = runs.quantile(last, *quantile).record(
    "last_iterate", "The last iterate", fit=1, algorithm="SGD", about="the same runs"
)

with report.figure("With fewer steps the average is slow, but the last iterate is not.") as (ax,):
    report.draw(ax, hurried, "weighted average")
    report.draw(ax, final, "last iterate")
report.show(hurried, expect="violated")
report.show(final)

# %% [markdown]
# So the $n^4$ steps are the price of averaging from the start.
# [Theorem 10](theorem_10.ipynb) bounds the last iterate, and needs only $n^2$.
#
# ## Try it
#
# With fixed noise, at what $n$ does the floor overtake the cost of the start?
#
# :::{admonition} Answer
# :class: dropdown
#
# In each coordinate the descent contributes about $(F(0) - F^*)/A_T = 18\beta/n^2$, with the default
# step and $\beta \approx 16$. The gradient at the ERM contributes about $16/n$ on average. They cross
# near $n = 18$, where a run already takes 100,000 steps.
# :::
