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
# # Theorem 6: gradient descent and early stopping
#
# Stopped at the right time, gradient descent has an average squared gradient of at most about
# $\sqrt{d/n}$. In our runs that power comes from the chosen stop and not from the sample, and running
# longer hurts only where the model can overfit.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 400  # Runs behind each point, each on a fresh sample
ns: list[int] = [32, 64, 128, 256, 512, 1024, 2048]  # Sample sizes
dim: int = 10  # Dimension of the warped mean
step_size: float = None  # First step on the warped mean; by default the largest allowed
decay: float = 0.5  # The steps there fall like this power of t
steps: int = 4000  # Length of the early-stopping runs
delta: float = 0.1  # The bound may fail with this probability

# %% tags=["hide-input"]
import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals(), step_size=(None, 1), decay=(0, 0.6))

# %% [markdown]
# ## The statement
#
# With steps $\eta_t = \eta_1t^{-\theta}$ and their sum $A_T$, the theorem is about the weighted average
#
# $$
# \mathcal{G}_T = \frac{1}{A_T}\sum_{t \le T}\eta_t\|\nabla F(w_t)\|^2.
# $$
#
# :::{admonition} Theorem 6, in our statement
# :class: theorem
#
# Let [Assumptions 2 and 4](index.md) hold, with $f \ge 0$ and $f(0; z, z') \le M$. Run GD from 0 with
# $0 < \theta < 1$ and $\eta_1 \le 1/\beta$. With probability $1 - \delta$,
#
# $$
# \mathcal{G}_T \le \frac{4M}{A_T} + 4\varepsilon^2R^2 + 4B^2,
# $$
#
# where $R = \|w^*\| + \sqrt{2MA_T}$. For $T \asymp (n/d)^{1/(2(1-\theta))}$ and $n \ge L$, this is
# $O(\sqrt{d/n})$ up to logarithms.
# :::
#
# ```{include} _symbols.md
# ```
#
# :::{admonition} Proof
# :class: proof dropdown
#
# By smoothness, a step lowers $F_S$ by at least $\eta_t\|\nabla F_S(w_t)\|^2/2$. As $F_S \ge 0$, these
# add up to at most $M$. The Cauchy-Schwarz inequality then gives $\|w_t\|^2 \le 2MA_T$, so every
# iterate is within $R$ of $w^*$. There $\|\nabla F\|^2 \le 2\|\nabla F_S\|^2 + 4\varepsilon^2R^2 + 4B^2$, by
# [Theorem 2](theorem_02.ipynb). Take the weighted average.
# :::
#
# The first term is the descent still to be done. The second is the gradient gap on the largest ball
# that the iterates can reach. One falls with $T$ and the other grows, so the bound has a best stop,
# at $A_T \asymp \sqrt{n/d}$.
#
# The norm is *squared* here. For the norm itself the rate is $(d/n)^{1/4}$, which is slower than
# that of [ERM](theorem_04.ipynb).
#
# ## The bound along a run
#
# ```{include} _warped_mean.md
# ```


# %%
def descend(problem, n, steps, step_size, decay, runs=repetitions):
    samples, schedule = problem.sample(n, runs, seed), pl.schedules.polynomial(step_size, decay)
    track = dict(track=pl.problems.warped_squared_gradient, track_params=problem.loss.params)
    return pl.gd(problem.loss, samples, schedule, steps, **track)


def average(run):
    return run.tracked


def last(problem, run):
    return (problem.gradient(run.iterates) ** 2).sum(axis=-1)


def at_start(problem):
    return (problem.gradient(np.zeros(problem.dim)) ** 2).sum()


quantile = 1 - delta, rf"{100 * (1 - delta):g}% quantile of $\|\nabla F\|^2$"

# %%
warped = pl.problems.warped_mean(dim)
beta = warped.constants.smoothness
first, about = step_size or 1 / beta, f"{warped.name}, $d$ = {dim}"

setting = dict(problem=warped, dim=dim, delta=delta, step_size=first, decay=decay, c=0)
setting |= pl.problems.warped_limits(warped, first) | dict(minimiser_norm=3 * dim**0.5)
T = pl.log_grid(1, steps, 25)
along = pl.Axis.at_once(steps=T, n=ns[-1], **setting).having(run=descend)
descent = along.quantile(average, *quantile, frozen=at_start(warped)).judge(
    "descent", claims.theorem_6_any_time, learning_rates.theorem_6, about=f"{about}, $n$ = {ns[-1]}"
)

report.constants(warped, "smoothness", "gradient_variance", "bernstein")
report.check(
    descent,
    expect="consistent",
    headline=True,
    caption="The weighted average beside $4M/A_T + 4B^2$. Given enough steps the bound falls "
    "below the first point of the curve, where a run that did not move would stay.",
)

# %% [markdown]
# ## At the theorem's stop
#
# With the longest step we stop at $T = 8(n/d)^{1/(2(1-\theta))}$. A shorter step needs more time for
# the same $A_T$, and gets up to 16 times as much. We also repeat the runs without any noise.

# %%
patience = np.clip((beta * first) ** (-1 / (1 - decay)), 1, 16)
stops = np.ceil(8 * patience * (np.array(ns) / dim) ** (0.5 / (1 - decay))).astype(int)
over_n = pl.Axis(n=ns, steps=stops, **setting).having(run=descend)
silent = over_n.having(problem=pl.problems.warped_mean(dim, linear=0), runs=1, run=descend)

noiseless = silent.exact(average, quantile[1])
stopped = over_n.quantile(average, *quantile, frozen=at_start).judge(
    "average",
    claims.theorem_6,
    learning_rates.theorem_6,
    slope=-0.5,
    noiseless=noiseless,
    about=about,
)
final = over_n.quantile(last, *quantile).record(
    "last_iterate", "The last iterate", algorithm="GD", about="the same runs"
)

with report.figure(
    "The average that the theorem bounds nearly coincides with the one without noise, which hides "
    "it. On the last iterate the theorem is silent."
) as (ax,):
    report.draw(ax, stopped, "weighted average")
    report.draw(ax, final, "last iterate")
    report.draw(ax, noiseless, "average without noise")
report.show(stopped, expect="tight")
report.show(final)

# %% [markdown]
# The average never forgets its first term, $\eta_1\|\nabla F(0)\|^2/A_T$. So it cannot fall faster than
# $1/A_T$, and we chose $A_T$ to grow like $\sqrt n$. The slope is therefore the optimiser's, and says
# nothing about the sample. What the sample costs shows in a last iterate that has reached the ERM,
# which falls like $1/n$.
#
# ## Does running longer hurt?
#
# With $\varepsilon > 0$ the bound turns upward, because it lets the iterates wander as far as $\sqrt{A_T}$. To see whether
# real runs do, take least squares with 20 fair signs as features and noise $\pm 1$, with
# $\eta_t = t^{-1/4}/\beta$. With 24 points it can nearly fit the noise. With 500 it cannot.

# %%
squares = pl.problems.rippled_regression(20, ripple=0, noise_level=1)
loss = pl.problems.least_squares(20).loss  # The same function, with a faster closed form.
longest = 1 / squares.constants.smoothness
schedule = pl.schedules.polynomial(longest, 0.25)


def squared_gradient(w, minimiser):
    total = 0.0
    for k in range(len(w)):
        total += (w[k] - minimiser[k]) ** 2
    return total


def fit(n):
    samples = squares.sample(n, repetitions, seed)
    return pl.gd(loss, samples, schedule, T, track=squared_gradient, track_params=squares.minimiser)


over_steps = pl.Axis.at_once(
    steps=T, problem=squares, dim=20, delta=delta, step_size=longest, decay=0.25
)
over_steps = over_steps.having(
    initial_loss=(20**0.5 + 1) ** 2, minimiser_norm=1, c=learning_rates.PROVED_C
)

# %%
weighted, latest, rebounds = {}, {}, {}
for n in (24, 500):
    runs, about = over_steps.having(n=n, run=fit), f"least squares at $n$ = {n}"
    weighted[n] = runs.quantile(average, *quantile, frozen=at_start(squares)).judge(
        f"steps_{n}", claims.theorem_6_any_time, learning_rates.theorem_6, about=about
    )
    latest[n] = runs.quantile(last, *quantile).curve
    rebound = latest[n].values[-1] / latest[n].values.min()
    about = f"at $n$ = {n}, the last iterate at the end over the same at its best stop"
    rebounds[n] = pl.record(f"rebound_{n}", "The rebound", rebound, algorithm="GD", about=about)
total = np.cumsum(schedule(np.arange(1.0, steps + 1)))[T - 1]

with report.figure(
    r"Measured curves beside the shape of the bound, $1/A_T + A_T(d + \log(1/\delta))/n$, with "
    "every "
    "constant set to 1. Given enough steps the shape turns upward at either size. The runs do "
    "so only on the small sample.",
    2,
) as axes:
    for ax, n in zip(axes, weighted, strict=True):
        report.draw(ax, weighted[n].curve, "weighted average")
        report.draw(ax, latest[n], "last iterate")
        shape = 1 / total + total * (20 - np.log(delta)) / n
        ax.plot(T, shape, ":", color="0.2", label="shape of the bound")
        ax.set_title(f"$n$ = {n}, $d$ = 20")
for n in weighted:
    report.show(weighted[n], expect="consistent")
    report.show(rebounds[n])

# %% [markdown]
# So early stopping is a real remedy for a noisy problem with $d$ near $n$. Elsewhere the upturn
# belongs to the bound: iterates that stay in a fixed ball have $\mathcal{G}_T = O(1/A_T + L/n)$.
#
# ## Control: too long a step
#
# With a constant step of $2.5/\beta$, GD overshoots the minimum of the warped mean and keeps
# bouncing across it. More data does not help.

# %%
control = pl.Claim("Too long a step", r"average squared gradient $1/A_T + B^2$", role="control")
long_steps = over_n.having(step_size=2.5 / beta, decay=0, run=descend)
bouncing = long_steps.quantile(average, *quantile).judge(
    "long_step", control, learning_rates.theorem_6, about=warped.name
)

report.check(
    bouncing,
    expect="violated",
    caption="Past the cap on the step, the bound falls with $n$ and the gradient does not follow.",
)

# %% [markdown]
# ## Try it
#
# Each decay has its own stop, and all give the same rate:
#
# ```bash
# pairlib sweep learning_rates/theorem_06 --grid decay=0.1,0.25,0.5 --out decays
# ```
