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
# # Infinite variance, and clipping
#
# Under $\alpha$-stable noise with $1 < \alpha < 2$, SGD stays stable, but even on a quadratic its mean
# generalisation gap is infinite. Clipping
# each pair's gradient restores a finite bound and tames the rare disasters, at the price of a bias
# on skewed data.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 100_000  # Runs behind the far quantiles; the means use a tenth as many
n: int = 50  # Sample size
steps: int = 200  # T
step_size: float = 0.5  # First step
index: float = 1.5  # The α of the stable and Pareto laws: moments of this order are infinite
clip: float = 2.0  # The longest gradient τ that a pair may contribute
tails: list[float] = [1.0, 2.0, 4.0]  # Sub-Weibull tails θ for the last section

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
from scipy.special import gamma
from scipy.stats import levy_stable, norm

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, heavy_tails, repairs

pl.check_parameters(
    globals(),
    repetitions=(100, None),
    step_size=(None, 1),
    index=(1.05, 1.95),
    clip=(0.001, None),
    tails=(0.5, 4),
)
schedule, runs = pl.schedules.polynomial(step_size), repetitions // 10

# %% [markdown]
# ## Two laws with no variance
#
# The heavy-tails paper leaves $\alpha$-stable noise to future work. Such noise has tails like
# $x^{-\alpha}$, so for $1 < \alpha < 2$ it has a mean but no variance, and is not sub-Weibull for any
# $\theta$. We take the symmetric stable law with characteristic function $e^{-|t|^\alpha}$, and as a
# skewed case the Pareto law, $\Pr(X > x) = x^{-\alpha}$ for $x \ge 1$, less its mean.
#
# Both feed the **location problem**, $f = \tfrac12(w - u)^2$ with $u = (z + z')/2$. Its risk is now
# infinite, so we measure from $f$ at $w = 0$. Then the population's risk is $F = w^2/2$,
# and its *gap* to the risk $F_S$ on a sample with mean $\bar z$ is $w\bar z$. SGD takes $T$ steps of size
# $\eta_1/t$ on $n$ points. Its *stability* $\epsilon$ is the mean distance by which $w_T$ moves when two
# points are replaced.


# %%
def draw_stable(rng, shape):
    angle, scale = rng.uniform(-np.pi / 2, np.pi / 2, shape), rng.standard_exponential(shape)
    spread = (np.cos((1 - index) * angle) / scale) ** (1 / index - 1)
    return np.sin(index * angle) / np.cos(angle) ** (1 / index) * spread


def draw_pareto(rng, shape):
    return rng.pareto(index, shape) - 1 / (index - 1)


stable = pl.problems.location(pl.noise.Noise(draw_stable, variance=np.inf))
pareto = pl.problems.location(pl.noise.Noise(draw_pareto, variance=np.inf))


# %%
def ends_of_runs(problem, count, limits, schedule=schedule):
    """Return the sample means, then w_T under each clipping limit, a block of runs at a time."""
    found, block = [], max(1, 500_000 // n)
    for done in range(0, count, block):
        samples, role = problem.sample(n, min(block, count - done), (seed, done)), (seed, done)
        ends = [
            pl.sgd(problem.loss, samples, schedule, steps - 1, clip=limit, seed=role).last[:, 0]
            for limit in limits
        ]
        found.append([samples.mean(axis=(1, 2)), *ends])
    return np.hstack(found)


# %% [markdown]
# ## Stability survives
#
# Plain SGD ends at $w_T = \sum_i a_iz_i$, where the weights $a_i \ge 0$ depend on the drawn pairs
# but not on the data. A weighted sum of stable variables is stable, so given the pairs, $w_T$ is
# distributed as $\|a\|_\alpha z$. Replacing two points therefore moves it, on average, by
#
# $$
# \epsilon = \mathbb{E}|z|\;\mathbb{E}\big(2a_1^\alpha + 2a_2^\alpha\big)^{1/\alpha},
# $$
#
# where $\mathbb{E}|z| = \frac2\pi\Gamma(1 - 1/\alpha)$. We simulate only the weights. A plain average
# of distances would have infinite variance, and would usually come out too low.
#
# Our [repair of Theorem 4.2](../heavy_tails/theorem_4_2.ipynb) covers this case. Its bound,
# $2pW\,\mathbb{E}G$, needs only the mean of an envelope $G \ge \|\nabla f - \nabla F\|$, here $|u|$.
# In it $p \le 4/n$ is the chance that a pair touches a replaced point, and $W$, of order $T^c$ with
# $c = \beta\eta_1$, is how far the later steps can magnify a difference.

# %%
mean_size = 2 / np.pi * gamma(1 - 1 / index)
known = replace(stable.constants, envelope_mean=2 ** (1 / index - 1) * mean_size)


def weights(n):
    """Return the weight a_i of each point in w_T, for many sequences of pairs."""
    eta, count = step_size / np.arange(1, steps), max(runs // 50, 10)
    kept = eta * np.append(np.cumprod(1 - eta[:0:-1])[::-1], 1)
    drawn = pl.drawn_pairs(n, steps - 1, repetitions=count, seed=seed)
    return np.array([np.bincount(pairs.ravel(), kept.repeat(2) / 2, n) for pairs in drawn])


def distance(n):
    power = weights(n) ** index
    return mean_size * ((2 * power + 2 * np.roll(power, 1, axis=1)) ** (1 / index)).mean(axis=1)


# %%
ns, about = n * 2 ** np.arange(6), rf"stable noise, $\alpha$ = {index:g}"
by_n = pl.Axis(n=ns).mean([distance(size) for size in ns], r"stability $\epsilon$", frozen=0)
bound = repairs.envelope_stability(known, n=ns, steps=steps, step_size=step_size)
plain = by_n.judge("stability", claims.stability_without_variance, bound, slope=-1, about=about)

report.show(plain, expect="tight", headline=True, caption="Stability still falls like $1/n$.")

# %% [markdown]
# ## The mean gap does not
#
# The weights sum to a constant, and by symmetry the mean of $w_T\bar z$ is that constant times
# $\mathbb{E}\bar z^2$, which is infinite. So a stable algorithm need not generalise in the mean.
#
# No simulation can return an infinite mean, but we can approach it exactly. Replace each $z$ by
# $2M\sin(z/2M)$, which is bounded, never larger in size, and tends to $z$ as $M$ grows. The
# characteristic function gives its variance, $2M^2(1 - e^{-M^{-\alpha}})$. The mean gap is that over
# $n$, times the sum of the weights. A finite mean would level off, whereas this grows like $M^{2-\alpha}$.

# %%
M, total_weight = np.geomspace(1, 1e4, 9), 1 - np.prod(1 - step_size / np.arange(1, steps))
gaps = total_weight * 2 * M**2 * -np.expm1(-(M**-index)) / n
by_scale = pl.Axis("scale $M$ of the bounded data", M=M).exact(gaps, "mean gap", frozen=0)
control = pl.Claim("No variance, no clipping", "a finite mean gap", role="control")
infinite = by_scale.judge("infinite_gap", control, pl.Bound.order(1), about=f"{about}, exactly")

report.show(infinite, expect="violated", headline=True, caption="The mean gap never settles.")

# %% [markdown]
# ## What clipping restores
#
# Clipping is a known remedy for heavy tails: see {cite:t}`gorbunov2020` for optimisation. It also
# fits the paper's stability argument, with no assumption on the noise at all.
#
# :::{admonition} Proposition E1: clipped SGD
# :class: theorem
#
# Let $f$ be $\beta$-smooth, and replace each pair's gradient $g$ by $g\min(1, \tau/\|g\|)$. For every
# batch size, sample, replacement and sequence of pairs, the distance $\|w_T - w_T'\|$, averaged over
# which two points are replaced, is at most $2p\tau W$. If the envelope $G$ has a finite mean, then
#
# $$
# \big|\mathbb{E}[F(w_T) - F_S(w_T)]\big| \le 2p\tau W\,\mathbb{E}G.
# $$
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
#
# Clipping is the projection onto a ball, which never increases a distance. So the clipped gradient is
# still $\beta$-Lipschitz in $w$, and two clipped gradients differ by at most $2\tau$. Let $d_t$ be the
# distance between the runs, and $h_t$ the share of step $t$'s pairs that touch a replaced point. Then
#
# $$
# d_{t+1} \le (1 + \beta\eta_t)\,d_t + 2\tau\eta_th_t.
# $$
#
# Unrolling gives $d_T \le 2\tau\sum_t\omega_th_t$, with $\omega_t = \eta_t\prod_{t<k<T}(1 + \beta\eta_k)$
# and $\sum_t\omega_t = W$. The average of $h_t$ over the replaced points is $p$, which is the first
# claim. Its mean over the drawn pairs is $p$ too, so $\mathbb{E}[d_T \mid \text{data}] \le 2p\tau W$.
#
# For the gap, put $r = f - F$ at the two replaced points. It is $G$-Lipschitz in $w$, and has mean zero
# at $w_T'$, which never saw them. So the mean gap is $\mathbb{E}[r(w_T') - r(w_T)]$, and its size is at
# most $\mathbb{E}[G\,d_T]$. Condition on the data.
# :::
#
# It is each pair that must be clipped. Clipping the batch's mean would charge a step in full whenever
# any of its pairs touched a replaced point.
#
# To compare plain and clipped runs on the stable data themselves, we cap each run's gap, and raise
# the cap. A run's *error* is its distance $|w_T|$ from the true mean.

# %%
W = repairs.amplification(known, steps=steps, step_size=step_size)
bound = pl.Bound.explicit(2 * heavy_tails.hit_chance(ns) * clip * W)
options = dict(repetitions=max(runs // 5, 10), clip=clip, seed=seed)
distances = [pl.stability(stable, size, schedule, steps - 1, **options).distance for size in ns]
by_n = pl.Axis(n=ns).mean(distances, r"stability $\epsilon$", frozen=0)
steady = by_n.judge("clipped_stability", claims.clipped_stability, bound, about=about)

centre, free, held = ends_of_runs(stable, repetitions, [None, clip])
caps = pl.Axis("cap on each run's gap", cap=np.geomspace(0.1, 100, 7))
free_gap, held_gap = (
    caps.mean([np.clip(w * centre, -cap, cap) for cap in caps.x], "mean capped gap", frozen=0)
    for w in (free, held)
)
bound = pl.Bound.explicit(2 * heavy_tails.hit_chance(n) * clip * W * known.envelope_mean)
finite = held_gap.judge("clipped_gap", claims.clipped_gap, bound, about=about)

# %%
deltas = np.geomspace(0.5, min(400 / repetitions, 0.25), 6)
free_error, held_error = (
    pl.Axis(delta=deltas).quantile(abs(w), 1 - deltas, "quantile of the error", frozen=0)
    for w in (free, held)
)
scale = np.linalg.norm(weights(n), index, axis=1).mean()
predicted = scale * levy_stable.ppf(1 - deltas / 2, index, 0)
stable_error = pl.Claim("The error of plain SGD", r"$\delta^{-1/\alpha}$", algorithm="SGD")
far = free_error.predict("quantiles", stable_error, predicted, band=(0.8, 1.25), about=about)

with report.figure(
    r"Clipping holds down the mean gap, and the $1-\delta$ quantile of the error. The dashed lines "
    "are the clipped gap's bound, and the stable law's prediction for plain SGD.",
    2,
    findings=[far, finite],
    expect="consistent",
) as (first, second):
    report.draw(first, free_gap, "plain")
    report.draw(first, replace(finite, fit_range=None), "clipped")
    report.draw(second, replace(far, fit_range=None), "plain")
    report.draw(second, held_error, "clipped")
report.show(steady, expect="consistent", headline=True, caption="Clipped SGD beside its bound.")

# %% [markdown]
# The bounds are loose here because this problem is convex: its steps shrink a difference, where $W$
# allows them to magnify it.
#
# ## The price
#
# Clipping moves the mean gradient by at most $\mathbb{E}(\|g\| - \tau)_+$. Symmetric noise loses as
# much on one side as on the other, so the figure above flatters it. Pareto noise loses only its right
# tail, where $\Pr(u > x) \approx 2(2x)^{-\alpha}$. Integrating from $\tau$ puts the resting point of
# SGD about $(2\tau)^{1-\alpha}/(\alpha - 1)$ below the true mean, however large $n$ is. We use
# $\eta_t = 1/t$ here, so that the runs reach that point.

# %%
limits = 4.0 * 2 ** np.arange(5)
_, free, *ends = ends_of_runs(pareto, 2 * runs, [None, *limits], pl.schedules.polynomial(1))
over_limit = pl.Axis(r"limit $\tau$", limit=limits)
predicted = (2 * limits) ** (1 - index) / (index - 1)
law = pl.Claim("The bias of clipping", r"$(2\tau)^{1-\alpha}/(\alpha-1)$", algorithm="SGD")
shortfall = over_limit.mean([-w for w in ends], "bias", frozen=0)
bias = shortfall.predict("bias", law, predicted, band=(2 / 3, 1.5), about="Pareto noise")
errors = {q: over_limit.quantile([abs(w) for w in ends], q, "error") for q in (0.5, 0.99)}

with report.figure(
    "A higher limit lowers the bias and lets the disasters back in. In the second panel, the "
    "dotted lines are the same quantiles without clipping.",
    2,
    findings=[bias],
    expect="consistent",
) as (first, second):
    report.draw(first, replace(bias, fit_range=None))
    for q, error in errors.items():
        report.draw(second, error, f"{q:.0%} quantile")
        second.axhline(np.quantile(abs(free), q), ls=":", color=second.lines[-1].get_color())

# %% [markdown]
# The best limit grows with $n$ and falls with the confidence that is wanted, like
# $(n/\log(1/\delta))^{1/\alpha}$, as for the truncated mean of {cite:t}`bubeck2013`. It buys
# confidence, and not a better rate in $n$.
#
# ## Where a sub-Weibull tail matters
#
# A bound in the mean sees $\theta$ only through the variance. To see more we hold the variance at 1
# and look at far quantiles of $\sqrt n\,|\bar z|$, the scaled error of ERM. A sum is large either
# because many terms lean one way, or because one is huge. So its $1 - \delta$ quantile is roughly
#
# $$
# \max\Big\{\Phi^{-1}\Big(1 - \frac\delta2\Big),\ \frac{\log^\theta(n/\delta)}{\sqrt{n\,\Gamma(2\theta+1)}}\Big\}.
# $$
#
# Here $\Phi$ is the standard normal distribution function. No simulation reaches $\delta = 10^{-9}$,
# so we convolve the law numerically.


# %%
def convolved(delta, tail, cells=2**19):
    unit = np.sqrt(gamma(2 * tail + 1))
    reach = 12 * np.sqrt(n) + (np.log(n) + 32) ** tail / unit
    edges = (np.arange(cells) + 0.5) * reach / cells
    mass = -np.diff(np.exp(-((edges * unit) ** (1 / tail))), prepend=1)  # Of |z|, in each cell.
    total = np.fft.irfft(np.fft.rfft(mass, 2 * cells).real ** n)
    beyond = 2 * np.cumsum(total[cells:0:-1])  # The chance past each edge, from the last inwards.
    return np.interp(delta, beyond, edges[::-1]) / np.sqrt(n)


# %%
one_jump = pl.Claim("Gaussian, or one big jump", r"$\log^\theta(n/\delta)$", algorithm="ERM")
deltas, jumps = np.geomspace(0.05, 1e-9, 9), []
for number, tail in enumerate(tails, 1):
    exact = pl.Axis(delta=deltas).exact(
        convolved(deltas, tail), r"quantile of $\sqrt{n}\,|\bar z|$"
    )
    jump = np.log(n / deltas) ** tail / np.sqrt(n * gamma(2 * tail + 1))
    larger, about = np.maximum(norm.isf(deltas / 2), jump), rf"$\theta$ = {tail:g}"
    jumps.append(exact.predict(f"jump_{number}", one_jump, larger, band=(2 / 3, 1.5), about=about))

caption = "At everyday confidence the tails agree. Far out, one big jump takes over if θ > 1."
with report.figure(caption, findings=jumps, expect="consistent") as (ax,):
    for finding in jumps:
        report.draw(ax, replace(finding, fit_range=None), finding.about)

# %% [markdown]
# So the paper's factor $\log^\theta(1/\delta)$ is real. But it enters $|\bar z|$ at order $1/n$, behind
# the Gaussian $1/\sqrt n$, and it needs $\theta > 1$ and a small $\delta$ to matter.
#
# ## Try it
#
# As $\alpha$ nears 1, plain SGD's stability worsens like $1/(\alpha - 1)$. Clipped SGD barely notices.
#
# ```bash
# pairlib sweep beyond/clipping --grid index=1.1,1.5,1.9 --out tails
# ```
