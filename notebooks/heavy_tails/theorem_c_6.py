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
# # Theorem C.6: stability with high probability
#
# The order of Theorem C.6 holds if the noise has a sub-Weibull envelope, but its explicit form is
# false at $n = 2$. Corollary C.7 is false as stated, on the example that refutes Theorem C.5.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 16_000  # Samples behind each point
n: int = 20  # Sample size on the curves against T, δ and the tail
steps: int = 300  # Largest T; the other curves use a tenth of it
step_size: float = 0.5  # First step; the theorem allows up to 0.5 here
delta: float = 0.05  # Chance of failure that a bound is allowed
tail: float = 1.0  # Sub-Weibull tail of the data, at unit variance
ns: list[int] = [25, 50, 100, 200, 400]  # Sample sizes on the curves against n
tails: list[float] = [0.5, 1.0, 1.5, 2.0]  # Tails on the curves against the tail

# %% tags=["hide-input"]
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, heavy_tails, repairs

pl.check_parameters(globals(), tails=(0.5, 20), step_size=(None, 4))

# %% [markdown]
# ## The statement
#
# :::{admonition} Theorem C.6 and Corollary C.7
# :class: theorem
#
# Keep the assumptions of [Theorem 4.4](theorem_4_4.ipynb). Let $\bar d_T$ be the distance
# $\|w_T - w_T'\|$, averaged over the choice of the two replaced points. Put $\ell = \log(e(T-1))$ and
# $\lambda = K\log^\theta(2/\delta)$, and take $g$ from [Lemma C.4](sub_weibull.ipynb). With probability
# at least $1 - \delta$,
#
# $$
# \bar d_T \le 2p\,\eta_1\ell\,e^{\beta\eta_1\ell}\big(g(\theta)\lambda + \sqrt{2\beta R}\big),
# $$
#
# where $R = F_S(0) + g(2\theta)\lambda^2\eta_1(\ell/2 + \beta\eta_1)$. The printed order is
#
# $$
# \frac{\sqrt T\log T\,\log^\theta(1/\delta)}{\beta n}\big(g(\theta) + \sqrt{g(2\theta)\log T}\big).
# $$
#
# With the same probability, $\lvert F(w_T) - F_S(w_T)\rvert$ is at most $(4\theta)^\theta K$ times the
# bound, plus $2F_S(w_T)$.
# :::
#
# Here at last the tail does some work: it sets the price of confidence. The printed statement keeps an
# expectation that would leave nothing random, so we drop it, as the proof does. The explicit form is
# where the proof arrives, with a factor $\eta_1$ that its last line loses.
#
# ## Every twin at once
#
# One value of $\bar d_T$ takes a twin for every pair of points. The **location problem**
# $f = \tfrac12(w - (z + z')/2)^2$ has a short cut. Its iterate is a weighted sum $\sum_k \alpha_k z_k$, with
# weights set by the drawn pairs. So a twin lies at $\lvert x_i + x_j\rvert$, where
# $x_k = \alpha_k(z_k - z_k')$, and sorting sums these over all pairs. It has $\beta = 1$, and sub-Weibull
# data give it a sub-Weibull envelope.

# %%
schedule = pl.schedules.polynomial(step_size)


def distances(problem, n, steps, count=repetitions):
    """Return the averaged distance, for each of many samples."""
    old, new = (problem.sample(n, count, 2 * seed + copy)[..., 0] for copy in (0, 1))
    etas = schedule(np.arange(1.0, steps))
    weights = etas * np.append(np.cumprod(1 - etas[:0:-1])[::-1], 1) / 2
    pairs, alpha = pl.drawn_pairs(n, steps - 1, repetitions=count, seed=seed), np.zeros((count, n))
    for step, weight in enumerate(weights):
        alpha[np.arange(count)[:, None], pairs[:, step]] += weight
    x = alpha * (old - new)
    x = np.take_along_axis(x, abs(x).argsort(), axis=1)
    # In each pair, the term of larger size decides the sign of the sum.
    total = np.arange(n) * abs(x) + np.sign(x) * (x.cumsum(axis=1) - x)
    return total.sum(axis=1) / (n * (n - 1) / 2)


location = pl.problems.location(pl.noise.sub_weibull(tail))
report.constants(location, "smoothness", "tail", "tail_scale", "envelope_scale")

# %% [markdown]
# First we check the short cut on one small sample, by training every twin.


# %%
def every_twin(problem, n, steps):
    old, new = (problem.sample(n, 1, 2 * seed + copy)[0] for copy in (0, 1))
    replaced = [np.isin(np.arange(n), pair)[:, None] for pair in combinations(range(n), 2)]
    stack = np.array([old] + [np.where(mask, new, old) for mask in replaced])
    w = pl.sgd(
        problem.loss, stack, schedule, steps - 1, seed=seed, streams=[0] * len(stack)
    ).iterates
    return abs(w[1:] - w[0]).mean()


T, short = pl.log_grid(3, steps, 6), max(steps // 10, 2)
trained = pl.Axis(steps=T, n=6, problem=location, count=1).exact(
    every_twin, r"$\bar d_T$", frozen=0
)
closed_form = pl.Claim("The closed form", algorithm="SGD")
agreement = trained.predict(
    "short_cut", closed_form, distances, band=(0.999, 1.001), about="$n = 6$"
)

report.show(agreement, expect="consistent")

# %% [markdown]
# ## The quantile against n, T, δ and the tail
#
# We put 0 for $F_S(0)$ in the explicit form, which can only lower it. Changing the tail leaves the
# variance of $z$ at 1.

# %%
deltas = np.geomspace(0.3, min(10 / repetitions**0.85, 0.2), 6)
tailed = [pl.problems.location(pl.noise.sub_weibull(theta)) for theta in tails]
fixed = dict(step_size=step_size, initial_training_risk=0)
level = dict(level=np.log(1 / deltas), delta=deltas)
axes = {
    "n": pl.Axis(n=ns, steps=short, delta=delta, problem=location, **fixed),
    "steps": pl.Axis(steps=T, n=n, delta=delta, problem=location, **fixed),
    "delta": pl.Axis.at_once(
        r"$\log(1/\delta)$", **level, n=n, steps=short, problem=location, **fixed
    ),
    "tail": pl.Axis(tail=tails, problem=tailed, n=n, steps=short, delta=delta, **fixed),
}
label = r"quantile of $\bar d_T$"
quantiles = {
    name: axis.quantile(distances, 1 - axis["delta"], label, frozen=0)
    for name, axis in axes.items()
}
fits = {"n": dict(slope=-1), "steps": {}, "delta": {}, "tail": dict(fit=1)}

# %%
explicit, printed = [], []
for name, axis in axes.items():
    judge = partial(quantiles[name].judge, about=location.name, **fits[name])
    explicit.append(judge(name, claims.theorem_c_6_explicit, heavy_tails.theorem_c_6))
    order = axis.bound(heavy_tails.high_probability_order).requiring(
        {"η₁ ≤ 1/(2β)": step_size <= 0.5}
    )
    printed.append(judge(f"{name}_order", claims.theorem_c_6, order))

report.check(
    *printed,
    expect="within",
    headline=True,
    caption="The quantile beside the printed order. This problem is convex, so "
    "its twins do not keep parting as $T$ grows.",
)
for finding in explicit:
    report.show(finding, expect="within")

# %% [markdown]
# ## The gap in the proof, and the repair
#
# The proof replaces the event that a step touches a replaced point by its probability $p$. That is wrong
# for one twin, but right for the average over all of them. It also spends $\delta$ twice, and leaves out
# the gradients at the fresh points, about which Assumption 3.8 says nothing along this run. An envelope
# covers those too. Assumption 3.8 [supplies one](theorem_4_1.ipynb) if a single $K$ serves every sample
# and every $w$, and $n \ge 4$. We do not know whether the order holds without one.
#
# The explicit form is false. Take the location problem at $n = 2$, where there is no noise, with $z = 1$
# with probability $1/4$ and otherwise 0. With probability $63/256$ the sample is all zeros and the fresh
# points are not. One step of length $1/2$ then parts the twins by at least $1/4$, while $F_S(0) = 0$ and the
# bound shrinks with $K$. We take $\theta = 1$, $K = 1/1000$ and $\delta = 1/5$.

# %%
silent = pl.Constants(smoothness=1, tail=1, tail_scale=0.001)
two = pl.Axis(n=[2], steps=2, step_size=0.5, delta=0.2, constants=silent, initial_training_risk=0)
two_points = two.exact(lambda: 0.25, r"$\bar d_T$", frozen=0).judge(
    "two_points",
    claims.theorem_c_6_two_points,
    heavy_tails.theorem_c_6,
    about="two points, exactly",
)

report.show(two_points, expect="violated")

# %% [markdown]
# ```{include} _repairs/stability_quantile.md
# ```

# %%
repair = claims.stability_quantile, repairs.envelope_stability_quantile
repaired = [
    quantiles[name].judge(f"{name}_repaired", *repair, about=location.name, **fits[name])
    for name in axes
]

report.plot(repaired[0], repaired[2], caption="The same quantiles beside the repaired bound.")
for finding in repaired:
    report.show(finding, expect="within")

# %% [markdown]
# ## Control: drop the sub-Weibull tail
#
# Give $z$ Student's law with 1.5 degrees of freedom. Its quantiles grow like a power of $1/\delta$, and
# the $\log(1/\delta)$ of $\theta = 1$ should fail.

# %%
student = pl.noise.Noise(lambda rng, shape: rng.standard_t(1.5, shape), variance=np.inf)
on_student = axes["delta"].having(problem=pl.problems.location(student))
polynomial = on_student.quantile(distances, 1 - deltas, label, frozen=0).judge(
    "student",
    pl.Claim("A polynomial tail", r"stability $\log(1/\delta)$", role="control"),
    pl.Bound.order(np.log(1 / deltas)),
    slope=1,
    about="Student's law",
)

report.check(polynomial, expect="violated", caption="Confidence now costs more than its logarithm.")

# %% [markdown]
# ## Corollary C.7
#
# The [counterexample to Theorem C.5](theorem_c_5.ipynb) carries over. Its loss is $(z + z')/2$ whatever $w$
# is, with $z = 1$ with probability $q$. On a sample of zeros, $F_S = 0$ and the gap is $q$.
#
# **The explicit form.** Take $q = 1/n$, so that this sample has probability at least $1/4$. With $\theta = 1$,
# $K = 1/100$, $\eta_1 = 1/2$, $T = 2$ and $\delta = 1/5$, the bound is below the gap.
#
# **The printed order.** Take $q = 1/2$ and $\delta = 2^{-n-1}$, half the probability of that sample. The gap
# is $1/2$, while the order is $n^{\theta - 1}$, which tends to 0 for $\theta < 1$. We draw $\theta = 0.6$.


# %%
def printed_order(constants, n, steps, delta):
    stability = heavy_tails.high_probability_order(constants, n=n, steps=steps, delta=delta)
    return heavy_tails.corollary_order(constants, stability=stability, training_risk=0)


quiet, label = pl.Constants(smoothness=1, tail=1, tail_scale=0.01), "gap on a sample of zeros"
zeros = pl.Axis(n=pl.log_grid(10, 1000, 7), steps=2, step_size=0.5, delta=0.2, constants=quiet)
zeros = zeros.having(initial_training_risk=0, training_risk=0)
counterexample = zeros.exact(lambda n: 1 / n, label).judge(
    "counterexample",
    claims.corollary_c_7,
    heavy_tails.corollary_c_7,
    about="explicit form, exactly",
)
fair = zeros.having(constants=replace(quiet, tail=0.6), delta=lambda n: 0.5 ** (n + 1))
in_order = fair.exact(lambda: 0.5, label).judge(
    "counterexample_order", claims.corollary_c_7, printed_order, about="printed order, exactly"
)

report.check(
    counterexample,
    in_order,
    expect="violated",
    headline=True,
    caption="The explicit form, then the printed order.",
)

# %% [markdown]
# The second example needs $\delta$ to shrink with $n$, and $\theta < 1$. It says nothing against the order
# at a fixed $\delta$ and a fixed law. The [repair of Theorem C.5](theorem_c_5.ipynb) replaces the corollary.
#
# ## Try it
#
# A heavier tail lowers the typical distance and raises the rare ones. Compare the slopes against
# $\log(1/\delta)$.
#
# ```bash
# pairlib sweep heavy_tails/theorem_c_6 --grid tail=0.5,1,2,3 --out confidence
# ```
