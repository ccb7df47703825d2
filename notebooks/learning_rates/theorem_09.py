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
# Under the PL condition the average squared gradient of SGD falls like $1/n$, or $1/n^2$ with low
# noise. The theorem asks for $n^4$ steps or more, and with its cheapest decay fewer will not do.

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
# The notation is that of [Theorem 8](theorem_08.ipynb): $\mathcal{G}_T$ is the step-weighted average of
# $\|\nabla F(w_t)\|^2$, and $C_T$ is the bound of Lemma 1.
#
# :::{admonition} Theorem 9, in our statement
# :class: theorem
#
# Keep the hypotheses of Theorem 8. Let $F$ and $n$ be as in [Theorem 3](theorem_03.ipynb), and suppose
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
# The paper's text asks for PL of the empirical risk. The proof goes through Theorem 3, which needs
# PL of $F$ and a unique minimiser. PL of the one sample at hand is not enough for that: the quartic
# of [Theorem 5](theorem_05.ipynb) has it whenever the sample mean is not zero.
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
# We run $\theta = 1/2$ and $T = n^4$, which confines us to small samples. The problem is the non-convex
# **warped mean**, whose risks are all PL, with the $G$ and $\sigma$ found for Theorem 8. Low noise is the
# family of [Theorem 5](theorem_05.ipynb), whose noise variance is $1/n$.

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

slow = noisy.quantile(average, *quantile, frozen=at_start).judge(
    "fixed_noise", claims.theorem_9, bound, fit=1, about="the warped mean, fixed noise"
)
fast = quiet.quantile(average, *quantile, frozen=at_start).judge(
    "low_noise",
    claims.theorem_9_low_noise,
    bound,
    slope=-2,
    fit=1,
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
report.show(slow, expect="consistent")
report.show(fast, expect="tight", headline=True)

# %% [markdown]
# On samples this small, much of each average is the cost of the start, $1/A_T \asymp 1/n^2$. With fixed
# noise the slope therefore lies between $-2$ and $-1$, and we judge that curve by the bound alone.
#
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
report.show(hurried, expect="violated", headline=True)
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
