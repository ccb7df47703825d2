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
# Theorem C.6 holds for $n \ge 3$ and $\delta \le 1/2$, by a new proof; at $n = 2$ it fails. Corollary C.7 is false for
# every tail, if one constant is to serve all laws of the data. It holds for a bounded Lipschitz loss
# with $\theta \ge 1$ and $\delta \le 1/2$.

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
# Let $f \ge 0$ be $\beta$-smooth, and the noise be sub-Weibull with tail $\theta$ and scale $K$. Run SGD with
# $\beta\eta_1 \le 1/2$. Let $\bar d_T$ be $\|w_T - w_T'\|$, averaged over the choice of the two replaced points. With
# probability at least $1 - \delta$,
#
# $$
# \bar d_T = O\Big(\frac{\sqrt T\log T\,\log^\theta(1/\delta)}{\beta n}\,V\Big),
# $$
#
# where $V = g(\theta) + \sqrt{g(2\theta)\log T}$, and $g$ is the constant of [Lemma C.4](sub_weibull.ipynb). With the
# same probability, the gap is of the order of $(4\theta)^\theta$ times this, plus $F_S(w_T)$.
# :::
#
# ```{include} _symbols.md
# ```
#
# Here at last the tail does some work: it sets the price of confidence. The printed statement keeps an
# expectation that would leave nothing random, so we drop it, as the proof does. With $\ell = \log(e(T-1))$ and
# $\lambda = K\log^\theta(2/\delta)$, the explicit form is
#
# $$
# \bar d_T \le 2p\,\eta_1\ell\,e^{\beta\eta_1\ell}\big(g(\theta)\lambda + \sqrt{2\beta R}\big),
# $$
#
# where $R = F_S(0) + g(2\theta)\lambda^2\eta_1(\ell/2 + \beta\eta_1)$. We keep a factor $\eta_1$ that the proof's last line loses.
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
# Each axis is judged twice: against the printed order with a constant that we prove below, and against
# the explicit form with 0 for $F_S(0)$, which can only lower it. Changing the tail leaves the variance
# of $z$ at 1.

# %%
deltas = np.geomspace(0.3, min(10 / repetitions**0.85, 0.2), 6)
tailed = [pl.problems.location(pl.noise.sub_weibull(theta)) for theta in tails]
fixed = dict(step_size=step_size)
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


# %%
def explicit_form(constants, n, steps, step_size, delta):
    bound = heavy_tails.theorem_c_6(
        constants, n=n, steps=steps, step_size=step_size, delta=delta, initial_training_risk=0
    )
    return bound.requiring({"n ≥ 3": n >= 3})


def along_each_axis(suffix, claim, bound, about=location.name):
    return [quantiles[k].judge(k + suffix, claim, bound, about=about, **fits[k]) for k in axes]


trial = pl.sgd(location.loss, location.sample(n, 200, seed), schedule, short - 1, seed=seed)
moved = trial.travelled.mean()  # The data have unit variance.
fits = {"n": dict(slope=-1, travelled=moved), "steps": {}, "delta": {}, "tail": dict(fit=1)}
expected = ["tight", "consistent", "consistent", "consistent"] * 2

order = repairs.printed_stability_quantile
printed = along_each_axis("_order", claims.theorem_c_6, order, "printed order")
explicit = along_each_axis("", claims.theorem_c_6_explicit, explicit_form, "explicit form")

report.plot(
    *printed[:3],
    caption="The quantile beside the printed order. This problem is convex, so its twins do not "
    "keep parting as $T$ grows.",
)
report.show(*printed, *explicit, expect=expected, headline=True)

# %% [markdown]
# ## The gap in the proof, and the repair
#
# The proof replaces the event that a step touches a replaced point by its probability $p$. That is wrong
# for one twin, but right for the average over all of them. It also spends $\delta$ twice, and leaves out
# the gradients at the fresh points. With three points or more, those can be compared with a pair that
# both samples share.
#
# ```{include} _repairs/noise_quantile.md
# ```
#
# An *envelope*, a bound on the noise that holds at every $w$, gives a second proof.
#
# ```{include} _repairs/stability_quantile.md
# ```

# %%
from_noise = claims.noise_stability_quantile, repairs.noise_stability_quantile
from_envelope = claims.stability_quantile, repairs.envelope_stability_quantile
repaired = along_each_axis("_noise", *from_noise) + along_each_axis("_repaired", *from_envelope)

report.plot(repaired[0], repaired[2], caption="The same quantiles beside the bound from the noise.")
report.show(*repaired, expect=expected)

# %% [markdown]
# ## Two points are too few
#
# At $n = 2$ the location problem has no noise, so every $K > 0$ will do. Let $z = 1$ with probability $1/4$, and
# otherwise 0. With probability $63/256$ the sample is all zeros and the fresh points are not. One step of
# length $1/2$ then parts the twins by at least $1/4$, while $F_S(0) = 0$ and the explicit form shrinks with $K$.
# We take $\theta = 1$, $K = 1/1000$ and $\delta = 1/5$.
#
# The order fails there too. Let $z = M \ge 3$ with probability $1/M^2$, so that $F(0) \le 1$. The same event has
# probability above $\delta = 1/M^2$, and parts the twins by $M/4$, against an order of $\log^\theta M$.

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
# is, so it meets every hypothesis for every $\theta$ and $K$. On a sample of zeros, $F_S = 0$ and the gap is the
# mean of $z$. We take $T = 2$ and $\eta_1 = 1/2$.
#
# - **Every tail.** Let $z = n$ with probability $1/n$, and otherwise 0. A sample of zeros has probability at
#   least $1/4$ and a gap of 1, while the order at $\delta = 1/5$ is $1/n$. All these laws have $F(0) = 1$. So no constant
#   that depends only on $\theta$, $\beta$, $K$ and $F(0)$ will do, as one does for the paper's other corollaries.
# - **One fixed law, for $\theta < 1$.** Let $z$ be a fair bit, and $\delta = 2^{-n-1}$, half the probability of that sample.
#   The gap is $1/2$, while the order is $n^{\theta - 1}$. We draw $\theta = 0.6$.
# - **The explicit form**, which joins Theorems C.5 and C.6. Let $z = 1$ with probability $1/n$. With $\theta = 1$,
#   $K = 1/100$ and $\delta = 1/5$, it is below the gap.


# %%
def printed_order(constants, n, steps, delta):
    stability = heavy_tails.high_probability_order(constants, n=n, steps=steps, delta=delta)
    return heavy_tails.corollary_order(constants, stability=stability, training_risk=0)


quiet, label = pl.Constants(smoothness=1, tail=1, tail_scale=0.01), "gap on a sample of zeros"
zeros = pl.Axis(n=pl.log_grid(10, 1000, 7), steps=2, step_size=0.5, delta=0.2)
large = zeros.having(constants=replace(quiet, tail=tail)).exact(lambda: 1, label)
fair = zeros.having(constants=replace(quiet, tail=0.6), delta=lambda n: 0.5 ** (n + 1))
rare = zeros.having(constants=quiet, initial_training_risk=0, training_risk=0)

order = claims.corollary_c_7, printed_order
explicit = claims.corollary_c_7, heavy_tails.corollary_c_7
refuted = [
    large.judge("every_tail", *order, about=rf"printed order, at $\theta = {tail:g}$"),
    fair.exact(lambda: 0.5, label).judge("counterexample_order", *order, about="one fixed law"),
    rare.exact(lambda n: 1 / n, label).judge("counterexample", *explicit, about="explicit form"),
]

report.plot(*refuted[:2], caption="The first two examples. The gap stays, while the order falls.")
report.show(*refuted, expect="violated", headline=True)

# %% [markdown]
# The first example changes the law with $n$, and the second shrinks $\delta$. With both held fixed, the answer
# depends on the loss.
#
# ```{include} _repairs/no_minimiser.md
# ```
#
# ```{include} _repairs/bounded_run.md
# ```
#
# That leaves one case open: $\theta \ge 1$ and a fixed law whose risk has a minimiser, with a loss that is not both
# bounded and Lipschitz.
#
# ## Try it
#
# A heavier tail lowers the typical distance and raises the rare ones. Compare the slopes against
# $\log(1/\delta)$.
#
# ```bash
# pairlib sweep heavy_tails/theorem_c_6 --grid tail=0.5,1,2,3 --out confidence
# ```
