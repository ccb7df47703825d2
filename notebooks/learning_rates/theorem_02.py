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
# # Theorem 2: uniform convergence of gradients
#
# With light tails, the empirical gradient is wrong by at most a floor, set by the noise at the optimum,
# plus about $\sqrt{d/n}$ for each unit of distance from it. Both parts show in the measurements, and the
# earlier bound has neither the low floor nor the slope.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 2000  # Scales the number of samples behind each point
ns: list[int] = [64, 128, 256, 512, 1024, 2048, 4096]  # Sample sizes
dim: int = 8  # Dimension of the least-squares problem
noise_level: float = 0.01  # Size of its noise
delta: float = 0.05  # The bound may fail with this probability

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals(), dim=(1, 200), noise_level=(1e-6, 100))

# %% [markdown]
# ## The statement
#
# The gap between the true and the empirical gradient is $\Delta(w) = \nabla F(w) - \nabla F_S(w)$. By
# [Theorem 1](theorem_01.ipynb), it changes with $w$ at a rate $\varepsilon$ of order $\sqrt{d/n}$.
#
# :::{admonition} Theorem 2, in our statement
# :class: theorem
#
# Let [Assumptions 1 and 2](index.md) hold, and $\nabla F(w^*) = 0$. With probability $1 - \delta$, for
# all $w$ within distance $R$ of $w^*$,
#
# $$
# \|\Delta(w)\| \le \varepsilon \max\{\|w - w^*\|, 1/n\} + B,
# $$
#
# where $B = \sqrt{8V_*\ell/n} + 4D_*\ell/n$ and $\ell = \log(4/\delta)$.
# :::
#
# ```{include} _symbols.md
# ```
#
# The proof adds Theorem 1 to [Lemma 12](bernstein.ipynb), applied at the single point $w^*$ with
# $\delta/2$ and $\lfloor n/2\rfloor \ge n/4$. If $\nabla F(w^*) \ne 0$, centring that one gradient changes $B$ by
# a constant factor.
#
# The earlier bound of {cite:t}`lei2021` is equation (4) of the paper. It needs a $\beta$-smooth
# loss, and its order is the same at every $\|w\| \le R$:
#
# $$
# (\beta R + b_0)\sqrt{\frac{d + \log(1/\delta)}{n}},
# $$
#
# with $b_0$ the largest gradient of a pair at $w = 0$.
#
# ## Against the distance from the optimum
#
# We take least squares with fair signs as features and small bounded noise, so that both bounds
# apply. Then $-\Delta(w^* + v) = Av + b$ for a symmetric matrix $A$. The largest norm of that over
# $\|v\| \le r$ is a trust-region problem, which one Lagrange multiplier solves exactly.

# %%
problem = pl.problems.rippled_regression(dim, ripple=0, noise_level=noise_level)
problem = replace(problem, name="least squares")


def linear_part(samples):
    """Return A and b for each sample. Every least-squares problem here has the same w*."""
    z = samples - samples.mean(axis=1, keepdims=True)
    rows = z[..., :-1].swapaxes(1, 2) @ z / (z.shape[1] - 1)
    d = rows.shape[1]
    return rows[..., :-1] - np.eye(d), rows @ np.r_[np.full(d, d**-0.5), -1]


report.constants(problem, "smoothness", "gradient_variance", "bernstein")


# %% tags=["hide-input"]
def supremum(samples):
    """Return the largest ‖Av + b‖ within each radius, in the basis where A is diagonal."""
    matrix, b = linear_part(samples)
    a, basis = np.linalg.eigh(matrix)
    a, b = abs(a)[:, None], abs(b[:, None] @ basis)
    top = a.max(axis=-1, keepdims=True) ** 2
    low, high = np.full((2, len(a), len(radii), 1), [[[[-60.0]]], [[[20.0]]]])
    for _ in range(30):  # Bisect on the logarithm of the multiplier's excess over its least value.
        middle = (low + high) / 2
        v = a * b / (top - a**2 + np.exp(middle))
        outside = np.linalg.norm(v, axis=-1, keepdims=True) > radii[:, None]
        low, high = np.where(outside, middle, low), np.where(outside, high, middle)
    excess = np.exp(high)  # By duality, the value at the best multiplier is the maximum.
    inner = (b**2 + (a * b) ** 2 / (top - a**2 + excess)).sum(axis=-1)
    return np.sqrt(inner + (top + excess)[..., 0] * radii**2)


# %%
def bound(constants, n, dim, distance, c=learning_rates.PROVED_C):
    gamma = constants.smoothness / np.log(2)
    return learning_rates.theorem_2(
        constants, n=n, dim=dim, delta=delta, radius=1, distance=distance, gamma=gamma, c=c
    )


n, radii = ns[len(ns) // 2], np.geomspace(1e-4, 1, 13)
quantile = 1 - delta, f"{100 * (1 - delta):g}% quantile of the gap"
balls = pl.Axis.at_once("distance $r$ from $w^*$", distance=radii, problem=problem, n=n, dim=dim)
suprema = balls.quantile(lambda: problem.over_samples(supremum, n, repetitions, seed), *quantile)
distance = suprema.judge(
    "distance", claims.theorem_2, bound, slope=1, fit=0.25, about=f"least squares at $n$ = {n}"
)

largest = 2 * (dim**0.5 + noise_level) * dim**0.5
earlier = learning_rates.equation_4(
    problem.constants, n=n, dim=dim, delta=delta, radius=2, initial_gradient=largest
)

shape = balls.having(c=None).bound(bound)

with report.figure(
    "The exact supremum within distance $r$ is flat while $r$ is below the noise level, and then "
    "grows in proportion to $r$. "
    "Theorem 2 has that shape, and (4) is level. Each is drawn with its absolute constant set to "
    "1, "
    "so its height means little."
) as (ax,):
    report.draw(ax, suprema)
    ax.plot(radii, shape.values, ":", color="0.2", label="Theorem 2")
    ax.axhline(earlier.values, linestyle="-.", color="0.5", label="the earlier bound (4)")
report.show(distance, expect="tight", headline=True)

# %% [markdown]
# The low floor is what the later theorems use: an algorithm that comes close to $w^*$ pays only $B$.
#
# ## Against the sample size
#
# At $w^*$ itself the bound is $B$, whose constants are modest. For the whole ball we turn to the
# non-convex **rippled regression**. It adds $\tfrac12\sin^2(e - e')$ to the squared loss $(e - e')^2/4$
# of the residuals $e$. In two dimensions we can search its unit disc on a polar grid.


# %%
def floor(problem, n, count):
    gaps = problem.over_samples(lambda samples: linear_part(samples)[1], n, count, seed)
    return np.linalg.norm(gaps, axis=-1)


def floor_bound(constants, n):
    noise = dict(variance=constants.gradient_variance, scale=constants.bernstein)
    return learning_rates.lemma_12(n=n, delta=delta / 2, **noise)


floors = pl.Axis(n=ns, problem=problem, count=max(repetitions // 4, 2)).quantile(floor, *quantile)
at_optimum = floors.judge(
    "floor",
    claims.theorem_2,
    floor_bound,
    slope=-0.5,
    fit=1,
    noiseless=0,
    about="the floor, from Lemma 12",
)

# %%
plane = pl.problems.rippled_regression(2)
disc = pl.problems.polar_grid(plane.minimiser, np.linspace(1e-3, 1, 10), 30)


def search(samples):
    empirical = pl.EmpiricalRisk(plane.loss, samples).gradient(np.tile(disc, (len(samples), 1, 1)))
    return np.linalg.norm(plane.gradient(disc) - empirical, axis=-1).max(axis=1)


sizes = pl.Axis(n=[4 * n for n in ns[::2]], problem=plane, dim=2, distance=1)
on_disc = sizes.quantile(
    lambda n: plane.over_samples(search, n, max(repetitions // 4, 2), seed), *quantile
)
searched = on_disc.judge("nonconvex", claims.theorem_2, bound, slope=-0.5, fit=1, about=plane.name)

report.check(
    searched,
    at_optimum,
    expect="tight",
    headline=True,
    caption=r"The largest gap on a disc, and the gap at the optimum. Both fall like $1/\sqrt n$.",
)

# %% [markdown]
# ## Control: heavy-tailed noise
#
# Noise with Pareto tails of index 1.2 leaves Assumption 1 intact, since it cancels in a difference
# of gradients. But it has no variance, so Assumption 2 fails, and the floor falls like $n^{-1/6}$.


# %%
wild = pl.problems.least_squares(1, noise=pl.noise.pareto(1.2))
control = pl.Claim("Heavy-tailed noise", r"$1/\sqrt n$", role="control")
# A quantile of so heavy a tail needs many runs, so the samples are small.
floors = pl.Axis(n=[16, 64, 256, 1024], problem=wild, count=6 * repetitions).quantile(
    floor, *quantile
)
heavy = floors.judge(
    "heavy_noise", control, lambda n: pl.Bound.order(n**-0.5), slope=-0.5, fit=1, about="the floor"
)

report.check(
    heavy,
    expect="violated",
    caption="Without Assumption 2 the gap is too large even at the optimum.",
)

# %% [markdown]
# ## Try it
#
# The bend in the first figure sits where $r$ is about the noise level. Move it:
#
# ```bash
# pairlib sweep learning_rates/theorem_02 --grid noise_level=0.001,0.01,0.1 --out floors
# ```
