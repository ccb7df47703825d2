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
# # Bernstein's inequality for pairs
#
# A mean over all $n(n-1)$ pairs concentrates as well as a mean of $\lfloor n/2 \rfloor$ independent
# terms. In general it does no better: neither $n$ nor the number of pairs can take that place.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 4000  # Samples behind each simulated point
ns: list[int] = [16, 64, 256, 1024, 4096]  # Sample sizes
dim: int = 100  # Dimension of the vector kernel
delta: float = 0.05  # The bound may fail with this probability

# %% tags=["hide-input"]
import numpy as np
from scipy import special

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals(), dim=(1, 2000), delta=(1e-12, 0.25))

# %% [markdown]
# ## The statement
#
# :::{admonition} Lemmas 10 and 12, in our statement
# :class: theorem
#
# Let $U_n$ be the mean of a kernel $q(z_i, z_j)$ over the pairs $i \ne j$ of an i.i.d. sample, and
# let $m = \lfloor n/2 \rfloor$ and $0 < \delta < 1$. Suppose that $q$ has variance $v$ and meets Bernstein's condition,
#
# $$
# \mathbb{E}\|q - \mathbb{E}q\|^k \le \tfrac12 k!\,v\,b^{k-2} \quad (k \ge 2).
# $$
#
# **Lemma 10.** For real $q$, with probability $1 - \delta$ and $u = \log(1/\delta)$,
#
# $$
# U_n - \mathbb{E}q \le \sqrt{2vu/m} + bu/m.
# $$
#
# **Lemma 12.** For $q$ in a Hilbert space, the same bound holds for $\|U_n - \mathbb{E}q\|$ with
# $u = \log(2/\delta)$.
# :::
#
# Pairs that share a point are dependent, so the usual inequality does not apply to them.
#
# :::{admonition} Proof
# :class: proof dropdown
#
# Shuffle the sample and cut it into $m$ disjoint pairs. Their mean is a mean of independent
# terms, and $U_n$ is the average of that mean over all shuffles {cite:p}`hoeffding1963`. By Jensen's
# inequality, a convex function of $U_n$ has no larger an expectation than the same function of one
# shuffle's mean. Bernstein's inequality is proved through such a function: the exponential for
# real variables, and the hyperbolic cosine of the norm for vectors. So its proof carries over.
# :::
#
# ## Two kernels with exact tails
#
# Let $z$ be standard normal. The **midpoint** $q = (z + z')/2$ has $v = 1/2$ and $b = 1/2$, and $U_n$ is
# the sample mean. The **half square** $q = (z - z')^2/2$ is unbounded and skewed, with $v = b = 2$;
# its $U_n$ is the sample variance, which has a chi-squared law. Neither needs a simulation.

# %%
label = f"{100 * (1 - delta):g}% quantile of the deviation"
lemma_10 = claims.lemma_10, learning_rates.lemma_10

half_square = pl.Axis(n=ns, delta=delta, variance=2, scale=2)
by_n = half_square.exact(lambda n: special.chdtri(n - 1, delta) / (n - 1) - 1, label)
against_n = by_n.judge("half_square", *lemma_10, slope=-0.5, about="the half square")

midpoint = pl.Axis(delta=np.geomspace(0.1, 1e-12, 12), n=ns[-1], variance=0.5, scale=0.5)
tails = midpoint.exact(lambda n, delta: -special.ndtri(delta) / n**0.5, r"$1-\delta$ quantile")
against_delta = tails.judge("midpoint", *lemma_10, about=f"the midpoint at $n$ = {ns[-1]}")

report.check(
    against_n,
    against_delta,
    expect=["tight", "consistent"],
    headline=True,
    caption="The half square against the sample size, and the midpoint against the confidence. "
    "Far in the tail the midpoint comes close to the bound.",
)

# %% [markdown]
# ## Vectors
#
# Now $z$ is a random corner of the cube $\{\pm d^{-1/2}\}^d$, and $q$ is again the midpoint. It has
# $v = 1/2$ and $\|q\| \le 1$, so $b = 1$ will do in every dimension.

# %%
rng = pl.generator(seed, "corners")


def deviation(n, dim):
    """Return the norm of the sample mean, for many samples."""
    means = 2 * rng.binomial(n, 0.5, (repetitions, dim)) / n - 1
    return np.linalg.norm(means, axis=1) / dim**0.5


kernel = dict(delta=delta, variance=0.5, scale=1)
norms = pl.Axis(n=ns, dim=dim, **kernel).quantile(deviation, 1 - delta, label)
by_dim = pl.Axis(dim=pl.log_grid(1, dim, 5), n=ns[-1], **kernel).quantile(
    deviation, 1 - delta, label
)

lemma_12 = claims.lemma_12, learning_rates.lemma_12
corners = norms.judge("vector", *lemma_12, slope=-0.5, fit=1, about=f"corners at $d$ = {dim}")
any_dimension = by_dim.judge("dimension", *lemma_12, about=f"corners at $n$ = {ns[-1]}")

report.check(
    corners,
    any_dimension,
    expect=["tight", "consistent"],
    headline=True,
    caption="One bound serves every dimension.",
)

# %% [markdown]
# ## Controls: a larger effective sample
#
# The mean of all midpoints is just the mean of the $n$ points. Its variance is $1/n$, which is
# $v/(n/2)$. So $m = n$ understates the variance by half, and fails far enough into the tail.
# Counting the pairs gets even the power of $n$ wrong.

# %%
points = tails.judge(
    "every_point",
    pl.Claim("Counting every point", "$m = n$", role="control"),
    midpoint.having(n=lambda n: 2 * n).bound(learning_rates.lemma_10),
    about="Lemma 10 with $m = n$",
)
pairs = norms.judge(
    "every_pair",
    pl.Claim("Counting every pair", "$m = n(n-1)/2$", role="control"),
    norms.axis.having(n=lambda n: n * (n - 1)).bound(learning_rates.lemma_12),
    slope=-1,
    fit=1,
    about="Lemma 12 with $m = n(n-1)/2$",
)

report.check(
    points,
    pairs,
    expect="violated",
    caption="The same curves, beside bounds with too large an $m$.",
)

# %% [markdown]
# ## The other tools
#
# The paper's remaining lemmas on concentration are standard. Our proof of
# [Theorem 1](theorem_01.ipynb) carries out the work of the first three directly.
#
# | Lemma | What it is | Its part |
# |---|---|---|
# | 5 | Peeling | Joins bounds on balls of doubling radius into one bound for every $w$ |
# | 6 | Dudley's integral | Measures the size of a ball, and so brings in the dimension |
# | 7 | Generic chaining | Turns Lemma 10, for two points $w$, into a bound on a supremum |
# | 8 | Chernoff's bound for an average | The step by Jensen's inequality in the proof above |
# | 9 | Bernstein's condition | Bounds the moment generating function of one term |
# | 11 | Bernstein's inequality for independent vectors | What Lemma 12 extends to pairs |
#
# ## Try it
#
# Is there a kernel whose mean does concentrate like a mean of $n(n-1)/2$ independent terms?
#
# :::{admonition} Answer
# :class: dropdown
#
# In variance, yes: $q = zz'$ with centred $z$. Two such products are uncorrelated even when they
# share a point. The lemmas cannot see this, and [Theorem 5](theorem_05.ipynb) shows what they miss.
# :::
