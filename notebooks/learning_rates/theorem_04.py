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
# # Theorem 4: the gradient at the ERM
#
# With light tails, the true gradient at an empirical minimiser has norm at most about $\sqrt{d/n}$, with no
# convexity or curvature assumed. That power of $n$ is attained, and the proof needs a minimiser in the
# interior.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 2000  # Scales the samples behind each point; L-BFGS gets a fifth of this
ns: list[int] = [64, 256, 1024, 4096]  # Sample sizes
dim: int = 10  # Dimension
ripple: float = 3.0  # Height of the ripples; above 2.4 the risk has other local minima
delta: float = 0.05  # The bound may fail with this probability

# %% tags=["hide-input"]
import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals(), dim=(1, 200), ripple=(0, 10))

# %% [markdown]
# ## The statement
#
# :::{admonition} Theorem 4, in our statement
# :class: theorem
#
# Let [Assumptions 1 and 2](index.md) hold within distance $R \ge 1/n$ of $w^*$. With probability
# $1 - \delta$, an empirical minimiser $\hat w$ in that ball with $\nabla F_S(\hat w) = 0$ has
# $\|\nabla F(\hat w)\| \le \varepsilon R + B$. For $n \ge L$ this is
#
# $$
# O\Big(\sqrt{\frac{d + \log(\log n/\delta)}{n}}\Big).
# $$
# :::
#
# ```{include} _symbols.md
# ```
#
# This is [Theorem 2](theorem_02.ipynb) at one point. The proof
# uses nothing about $\hat w$ except that it is stationary. That is welcome, since nobody can promise
# to find the global minimum of a non-convex risk. The conclusion is modest to match: $\hat w$ is
# nearly stationary for $F$, and may still be a poor predictor.
#
# ## A non-convex problem
#
# The **rippled regression** has fair signs as features, noise $\pm 0.1$, residuals
# $e = \langle w, x\rangle - y$ and the loss $(e - e')^2/4 + a\sin^2(e - e')/2$. It is smooth and its noise is
# bounded, which gives both assumptions. At $a = 3$ its risk has several local minima, so it is not
# PL. We run L-BFGS from 0 on each sample, and judge against $\varepsilon R + B$, with an $R$ that holds
# every result. Our constant in $\varepsilon$ is generous, so compare slopes and not heights.


# %%
def true_gradient(problem, w):
    return np.linalg.norm(problem.gradient(w), axis=-1)


def gradient_norms(axis):
    label = rf"{100 * (1 - delta):g}% quantile of $\|\nabla F(\hat w)\|$"
    at_start = axis.exact(lambda problem: true_gradient(problem, np.zeros(problem.dim)), label)
    return axis.quantile(true_gradient, 1 - delta, label, frozen=at_start)


def judge(id, axis, **options):
    reach = axis.each(lambda problem, w: np.linalg.norm(w - problem.minimiser, axis=-1).max())
    ball = axis.having(delta=delta, radius=max(1, *reach), c=learning_rates.PROVED_C)
    return gradient_norms(ball).judge(id, claims.theorem_4, learning_rates.theorem_4, **options)


# %%
def search(problem, n):
    def minimise(samples):
        found = pl.erm(problem.loss, samples, starts=1, tolerance=1e-4)
        left.append(found.gradient_norm.max())
        return found.w

    return problem.over_samples(minimise, n, max(repetitions // 5, 2), seed)


rippled, left = pl.problems.rippled_regression(dim, ripple=ripple), []
gamma = rippled.constants.smoothness / np.log(2)
searched = pl.Axis(n=ns, problem=rippled, dim=dim, gamma=gamma).having(w=search)
nonconvex = judge("nonconvex", searched, slope=-0.5, fit=1, about=f"{rippled.name}, $d$ = {dim}")

report.constants(rippled, "smoothness", "gradient_variance", "bernstein")
report.check(
    nonconvex,
    expect="tight",
    headline=True,
    caption="The true gradient, where the empirical one has vanished.",
)
report.say(
    f"The largest empirical gradient that L-BFGS left has norm {report.number(max(left), 1)}."
)

# %% [markdown]
# ## Least squares, against n and d
#
# With normal features and noise, and no ripples, the ERM has a closed form. This loss is not
# uniformly smooth, so it is a case that Assumption 1 adds to the earlier theory.


# %%
def solve(problem, n, count):
    return problem.over_samples(problem.empirical_minimiser, n, count, seed)


plain = dict(gamma=8 / 3, count=max(repetitions // 2, 2))
over_n = pl.Axis(n=ns, dim=dim, problem=pl.problems.least_squares(dim), **plain)
against_n = judge(
    "against_n", over_n.having(w=solve), slope=-0.5, fit=0.7, noiseless=0, about="least squares"
)

over_d = pl.Axis(dim=[2, 4, 8, 16, 32], n=max(ns[len(ns) // 2] // 2, 128), **plain)
over_d = over_d.having(problem=pl.problems.least_squares, w=solve)
against_d = judge("against_d", over_d, about=f"least squares at $n$ = {over_d['n']}")

report.check(
    against_n,
    against_d,
    expect=["tight", "consistent"],
    caption="Least squares follows the shape of the bound in both $n$ and $d$.",
)

# %% [markdown]
# ## Controls: heavy tails, and a boundary
#
# **Without Assumption 2.** Noise with Pareto tails of index 1.2 has a mean but no variance. The
# error of least squares then falls like $n^{-1/6}$.
#
# **On the boundary.** Let $f = \tfrac12(w + 1 - (z + z')/2)^2$ with fair signs $z$, and allow only
# $0 \le w \le 1$. Both assumptions hold. The ERM is $\hat w = 0$ on every sample, which is also the best
# allowed point. Yet $\nabla F(0) = 1$, however large $n$ is. So the proof needs $\nabla F_S(\hat w) = 0$.


# %%
def control(id, name, axis):
    claim = pl.Claim(name, r"gradient norm $1/\sqrt n$", role="control")
    root_n = pl.Bound.order(axis.x**-0.5)
    return gradient_norms(axis).judge(
        id, claim, root_n, slope=-0.5, fit=1, about=axis["problem"].name
    )


wild = pl.problems.least_squares(1, noise=pl.noise.pareto(1.2))
# A quantile of so heavy a tail needs many runs, so the samples are small.
noisy = pl.Axis(n=[16, 64, 256, 1024], problem=wild, count=8 * repetitions).having(w=solve)
heavy = control("heavy_noise", "Heavy-tailed noise", noisy)

free = over_n.having(problem=pl.problems.location(mean=-1), w=solve)
edge = control("boundary", "A minimiser on the boundary", free.having(w=lambda w: w.clip(0, 1)))

report.check(
    heavy,
    edge,
    expect="violated",
    caption="One gradient falls too slowly, and the other not at all.",
)

# %% [markdown]
# ## Try it
#
# Higher ripples trap L-BFGS in other local minima. Does the theorem mind?
#
# ```bash
# pairlib sweep learning_rates/theorem_04 --grid ripple=0,3,10 --grid dim=2,10 --out ripples
# ```
#
# :::{admonition} Answer
# :class: dropdown
#
# No: it covers every stationary point in the ball. The gradient is larger at one that lies far from
# $w^*$, by the term $\varepsilon R$.
# :::
