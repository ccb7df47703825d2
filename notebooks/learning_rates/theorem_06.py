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
# $\sqrt{d/n}$. That is true but not sharp: under the same hypotheses, a later stop gives $d\log n/n$. No fixed stop
# beats $1/n$ on every problem, and running too long can hurt even with a single weight.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 400  # Runs behind each point, each on a fresh sample
ns: list[int] = [32, 64, 128, 256, 512, 1024, 2048]  # Sample sizes
dim: int = 10  # Dimension of the warped mean
step_size: float = None  # First step from afar; by default the largest allowed
decay: float = 0.5  # The steps there fall like this power of t
steps: int = 4000  # Length of the runs that are followed step by step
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
# ## A sharper bound
#
# Theorem 2 charges the iterates for their distance from $w^*$. But a smooth, non-negative loss has small
# gradients wherever it is small, and GD keeps the training risk below $M$. That gives a better bound on the gap.
#
# ```{include} _proofs/optimistic_gap.md
# ```
#
# ```{include} _proofs/optimistic_gd.md
# ```
#
# The term that grows with $A_T$ now has $1/n^2$ in place of $1/n$. So GD may run until $A_T$ is about $n/d$, and
# not just $\sqrt{n/d}$, and the rate is squared. The constants are large: until $n$ is about a thousand
# times $d$, the bound is above $2\beta M$, which bounds the squared gradient at the start. We do not
# know whether its factors $d$ and $\log n$ are needed.
#
# Proposition L3 does for gradients what {cite:t}`srebro2010` did for risks. Bounding the radius first, and
# then the gap, is the method of {cite:t}`leitang2021`, and of {cite:t}`lei2021` for pairs. We have not found
# Proposition L4 elsewhere. It sharpens our statement of the theorem, and the paper's formula may differ.
#
# ## What the sample costs
#
# ```{include} _warped_mean.md
# ```
#
# A run from afar spends most of its average on the descent. To see the sample's part, put $w^* = 0$, so that
# GD starts at the optimum and can only lose by fitting the sample. We take $\eta_t = t^{-1/4}/\beta$ and the
# later stop, $T = 4(n/d)^{4/3}$. A run that did not move, or had no noise, would measure zero.


# %%
def descend(problem, n, steps, step_size, decay, runs=repetitions):
    samples, schedule = problem.sample(n, runs, seed), pl.schedules.polynomial(step_size, decay)
    track = dict(track=pl.problems.warped_squared_gradient, track_params=problem.loss.params)
    return pl.gd(problem.loss, samples, schedule, steps, **track)


def bound(problem, n, steps, step_size, decay):
    most = pl.problems.warped_limits(problem, step_size)["initial_loss"]
    run = dict(steps=steps, step_size=step_size, decay=decay, initial_loss=most)
    where = dict(n=n, dim=dim, minimiser_norm=np.linalg.norm(problem.minimiser))
    return learning_rates.theorem_6(problem.constants, delta=delta, c=0, **where, **run)


far, centred = pl.problems.warped_mean(dim), pl.problems.warped_mean(dim, centre=0)
beta, percent = far.constants.smoothness, f"{100 * (1 - delta):g}% quantile"
average, final = percent + r" of $\mathcal{G}_T$", percent + r" of $\|\nabla F(w_{T+1})\|^2$"
report.constants(far, "smoothness", "gradient_variance", "bernstein")

# %%
stops = np.ceil(4 * (np.array(ns) / dim) ** (4 / 3)).astype(int)
runs = [descend(centred, n, T, 1 / beta, 0.25) for n, T in zip(ns, stops, strict=True)]
by_n = pl.Axis(n=ns).quantile([run.tracked for run in runs], 1 - delta, average, frozen=0)
limit, about = bound(centred, ns, stops, 1 / beta, 0.25), "the sample's term alone"
claim = claims.theorem_6_bounded
sample = by_n.judge("sample", claim, limit, slope=-1, fit=1, noiseless=0, about=about)

caption = r"""The weighted average $\mathcal{G}_T$ beside the theorem's bound, which here is
$4M/A_T + 4B^2$. It falls like $1/n$: the power of the squared floor $B^2$, and of Proposition L4."""
report.show(sample, expect="tight", caption=caption, headline=True)

# %% [markdown]
# ## What the descent costs
#
# Now GD starts far away, with the longest step unless you set another.

# %%
first, T = step_size or 1 / beta, pl.log_grid(1, steps, 25)
at_start, about = (far.gradient(np.zeros(dim)) ** 2).sum(), f"the warped mean, $d$ = {dim}"
run = descend(far, ns[-1], T, first, decay)
by_steps = pl.Axis(steps=T).quantile(run.tracked, 1 - delta, average, frozen=at_start)
limit, claim = bound(far, ns[-1], T, first, decay), claims.theorem_6_any_time
descent = by_steps.judge("descent", claim, limit, about=f"{about}, $n$ = {ns[-1]}")

caption = r"""The weighted average $\mathcal{G}_T$ along a run. Given enough steps the bound falls
below the first point of the curve, where a run that did not move would stay."""
report.show(descent, expect="consistent", caption=caption)

# %% [markdown]
# ## Does running longer hurt?
#
# The bound above only falls, since the warped mean has $\varepsilon = 0$. In general Theorem 6 and Proposition L4
# both turn upward, because they let the iterates wander as far as $\sqrt{A_T}$. Iterates that stay in a
# fixed ball have no such term. Yet GD can really go that far, even with one weight and a convex loss.
#
# ```{include} _proofs/ramp.md
# ```
#
# Up to logarithms, these are the first and last terms of Proposition L4. The problem depends on $n$ and on
# the stop, so this is about the worst case of a stop fixed in advance. A shorter run does no better: on the ramp
# built for $A = 16$, its average does not tend to zero as $n$ grows. We have not found this elsewhere.
#
# We run GD with steps of 1, so that $A_T = T$, and build a ramp for each $n$ and $T$. On a long ramp the
# sample of zeros is the worst, and is common enough to set the quantile.


# %%
def ramp(w, z, z2, params):
    rare, left = max(z[0], z2[0]), max(params[1] - w[0], 0)
    pull = min(left, params[0])
    return rare * w[0] ** 2 / 2 + (1 - rare) * pull * (left - pull / 2)


def ramp_gradient(w, z, z2, params, out):
    rare, left = max(z[0], z2[0]), max(params[1] - w[0], 0)
    out[0] = rare * w[0] - (1 - rare) * min(left, params[0])


def true_square(w, params):
    return (params[2] * w[0] - (1 - params[2]) * params[0]) ** 2  # No iterate passes sA.


def slide(n, T):
    s, r = (2 * T) ** -0.5, 1 - (1 - 1 / n) ** 2
    loss = pl.Loss(ramp, ramp_gradient, 1, params=[s, s * (T + 1), r], symmetric=True)
    samples = 1.0 * (pl.generator(seed, "ramp", n).random((repetitions, n, 1)) < 1 / n)
    run = pl.gd(loss, samples, np.ones_like, T, track=true_square, track_params=loss.params)
    return run.tracked


def on_ramps(id, axis, n, T, slope, fit, about):
    n, T = np.broadcast_arrays(n, T)
    runs, r = list(map(slide, n, T)), 1 - (1 - 1 / n) ** 2
    measured = axis.quantile(runs, 1 - delta, average, frozen=(1 - r) ** 2 / (2 * T))
    run = dict(steps=T, step_size=1, decay=0, initial_loss=1)
    limit = learning_rates.optimistic_gd(pl.Constants(smoothness=1), n=n, dim=1, delta=delta, **run)
    return measured.judge(id, claims.optimistic_gd, limit, slope=slope, fit=fit, about=about)


# %%
lengths, sizes, r = 2 ** np.arange(4, 13), [8, 16, 32, 64], 1 - (31 / 32) ** 2
upturn = on_ramps("upturn", pl.Axis(steps=lengths), 32, lengths, 1, 0.25, "ramps at $n$ = 32")
in_n = on_ramps("upturn_n", pl.Axis(n=sizes), sizes, 2048, -2, 1, "ramps at $T$ = 2,048")

caption = r"""The weighted average $\mathcal{G}_T$ at the end of each ramp. It is least near $T = n$,
and then grows in proportion to $T$. It lies between the two propositions."""
with report.figure(caption, findings=[upturn], expect="tight", headline=True) as (ax,):
    report.draw(ax, upturn)
    ax.plot(lengths, ((1 - r) ** 2 / lengths + r * r * lengths) / 54, "k:", label="lower bound")
caption = "The cost of a late stop falls like $1/n^2$, where Theorem 6 allows $1/n$."
report.show(in_n, expect="tight", caption=caption)

# %% [markdown]
# The familiar way to overfit is to have nearly as many weights as points. Take least squares with 20 fair signs as
# features and noise $\pm 1$, with $\eta_t = t^{-1/4}/\beta$. With 24 points it can nearly fit the noise. With 500
# it cannot. The *rebound* is the last iterate's squared gradient at the end, over its least value along the run.

# %%
squares = pl.problems.rippled_regression(20, ripple=0, noise_level=1)
loss = pl.problems.least_squares(20).loss  # The same function, with a faster closed form.
known, best, longest = squares.constants, squares.minimiser, 1 / squares.constants.smoothness
schedule = pl.schedules.polynomial(longest, 0.25)
setting = dict(steps=T, step_size=longest, decay=0.25, initial_loss=(20**0.5 + 1) ** 2)
setting |= dict(dim=20, delta=delta, minimiser_norm=1, c=learning_rates.PROVED_C)


def squared_gradient(w, minimiser):
    total = 0.0
    for k in range(len(w)):
        total += (w[k] - minimiser[k]) ** 2
    return total


def last(problem, run):
    return (problem.gradient(run.iterates) ** 2).sum(axis=-1)


# %%
latest, rebounds, loose = {}, [], []
for n in (24, 500):
    samples, name = squares.sample(n, repetitions, seed), f"least squares at $n$ = {n}"
    run = pl.gd(loss, samples, schedule, T, track=squared_gradient, track_params=best)
    latest[n] = pl.Axis(steps=T).quantile(last(squares, run), 1 - delta, final).curve
    rebound = latest[n].values[-1] / latest[n].values.min()
    rebounds.append(pl.record(f"rebound_{n}", "The rebound", rebound, algorithm="GD", about=name))
    by_steps = pl.Axis(steps=T).quantile(run.tracked, 1 - delta, average, frozen=1)
    limit = learning_rates.theorem_6(known, n=n, **setting)
    loose.append(by_steps.judge(f"steps_{n}", claims.theorem_6_any_time, limit, about=name))

caption = "The squared true gradient at the last iterate turns upward only on the small sample."
with report.figure(caption, findings=rebounds) as (ax,):
    for n, curve in latest.items():
        report.draw(ax, curve, f"$n$ = {n}")
caption = r"The weighted average $\mathcal{G}_T$ of those runs is far below the bound."
report.show(*loose, expect="consistent", caption=caption)

# %% [markdown]
# ## Control: too long a step
#
# We return to the runs from afar, and take the theorem's stop, $T = 8(n/d)^{1/(2(1-\theta))}$. If you shorten the
# first step, the runs get up to 16 times as long, to keep $A_T$. With a constant step of $2.5/\beta$, GD
# overshoots the minimum and keeps bouncing across it.

# %%
patience = np.clip((beta * first) ** (-1 / (1 - decay)), 1, 16)
stops = np.ceil(8 * patience * (np.array(ns) / dim) ** (0.5 / (1 - decay))).astype(int)
cases = list(zip(ns, stops, strict=True))

runs = [descend(far, n, T, 2.5 / beta, 0) for n, T in cases]
by_n = pl.Axis(n=ns).quantile([run.tracked for run in runs], 1 - delta, average)
control = pl.Claim("Too long a step", r"average squared gradient $1/A_T + B^2$", role="control")
bouncing = by_n.judge("long_step", control, bound(far, ns, stops, 2.5 / beta, 0), about=far.name)

caption = r"Past the cap on the step, the bound falls with $n$ and $\mathcal{G}_T$ does not follow."
report.show(bouncing, expect="violated", caption=caption)

# %% [markdown]
# ## Why no run can show that the sample costs √(d/n)
#
# By Proposition L4, at the theorem's stop the sample adds only $O(d\log n/n)$, on every problem with fixed $\beta$ and
# $M$. So a slope of $-1/2$ can come only from the term $4M/A_T$, and from our having chosen $A_T$ to grow like
# $\sqrt n$. The runs from afar do have that slope, and have it without noise too, so that finding is vacuous.
# Their last iterate, on which the theorem is silent, has reached the ERM and shows the sample.

# %%
runs = [descend(far, n, T, first, decay) for n, T in cases]
by_n = pl.Axis(n=ns).quantile([last(far, run) for run in runs], 1 - delta, final)
ended = by_n.record("last_iterate", "The last iterate", algorithm="GD", about=about)

silent = pl.problems.warped_mean(dim, linear=0)
quiet = [descend(silent, n, T, first, decay, runs=1).tracked for n, T in cases]
by_n = pl.Axis(n=ns).quantile([run.tracked for run in runs], 1 - delta, average, frozen=at_start)
limit = bound(far, ns, stops, first, decay)
stopped = by_n.judge("average", claims.theorem_6, limit, slope=-0.5, noiseless=quiet, about=about)

captions = [
    "At the theorem's stop, the squared true gradient of the last iterate falls like $1/n$.",
    r"The weighted average $\mathcal{G}_T$ of the same runs falls like $1/A_T$.",
]
report.show(ended, stopped, expect=[None, "tight"], caption=captions)

# %% [markdown]
# ## Try it
#
# From afar, each decay has its own stop, and all give the same rate:
#
# ```bash
# pairlib sweep learning_rates/theorem_06 --grid decay=0.1,0.25,0.5 --out decays
# ```
