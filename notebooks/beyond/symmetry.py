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
# # Fast rates with a symmetry
#
# In our statement, the learning-rates paper's fast rates need a unique minimiser, which most of its
# own examples lack. For ERM we prove $1/n$ without it, up to logarithms, if the risk grows
# quadratically away from its minimisers. If orthogonal symmetries link the minimisers, we also
# prove $1/n^2$ for noise that shrinks as $n$ grows. Low-rank similarity learning, which is
# non-convex and truly pairwise, attains both powers.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 700  # Runs of ERM at each n; the smallest, which is cheap, gets 3 times as many
ns: list[int] = [128, 320, 1024]  # Sample sizes; below 100 the risk still falls faster than 1/n
dim: int = 8  # Number of features
rank: int = 2  # Rank of the learnt map; one above dim is lowered to it
noise_level: float = 0.3  # Size of the noise in a similarity
delta: float = 0.1  # The bounds may fail with this probability

# %% tags=["hide-input"]
import math

import numpy as np
from scipy import optimize

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals(), ns=(2, 4096), dim=(1, 50), rank=(1, 50), noise_level=(1e-3, 10))

# %% [markdown]
# ## What uniqueness leaves out
#
# [Theorems 3](../learning_rates/theorem_03.ipynb) and [5](../learning_rates/theorem_05.ipynb) measure
# the noise at one minimiser $w^*$, and so need it to be the only one. The paper's Remark 5 names eight
# families of PL problems. In their usual form, six of them have several minimisers:
#
# | Problem | What leaves its risk unchanged |
# |---|---|
# | Phase retrieval; a mixture of two Gaussians | A change of sign |
# | A network with one hidden layer | Reordering the hidden units |
# | Matrix factorisation | Rotating the factors |
# | Blind deconvolution; a linear residual network | Scaling one factor up and another down |
#
# A change of sign also rules out PL on all of $\mathbb{R}^d$. If $F(-w) = F(w)$ then $\nabla F(0) = 0$, so PL
# would make 0 a minimiser. We ask only for *quadratic growth*, which PL implies.
#
# ## The statement
#
# :::{admonition} Excess risk with many minimisers
# :class: theorem
#
# Let [Assumptions 1 and 2](../learning_rates/index.md#the-assumptions) hold, with $R \ge 1/n$. Let the
# ball $C = \{\|w\| \le R/2\}$ contain $w^*$, with $\nabla F(w^*) = 0$, and let $\mathcal{M}$ be the set of
# minimisers of $F$ in $C$. Suppose that, on $C$,
#
# $$
# F(w) - F^* \ge \frac\mu2\,\mathrm{dist}(w, \mathcal{M})^2.
# $$
#
# Let $\hat w$ minimise $F_S$ over $C$. With probability $1 - \delta$:
#
# **(a)** $F(\hat w) - F^* \le 2(B + \varepsilon R)^2/\mu$. This is of order $d/n$, up to logarithms.
#
# **(b)** Suppose also that $\varepsilon \le \mu/4$, and that every point of $\mathcal{M}$ is $Qw^*$ for an orthogonal $Q$
# with $f(Qw; z, z') = f(w; z, z')$ for all $w$ and all pairs. Then $F(\hat w) - F^* \le 2\rho^2/\mu$.
# :::
#
# ```{include} ../learning_rates/_symbols.md
# ```
#
# ```{include} ../learning_rates/_proofs/symmetry.md
# ```
#
# Part (b) is four times the bound of Theorem 5, so it is of order $V_*/n + 1/n^2$. Signs, reorderings
# and rotations are orthogonal. Scalings are not, and get only part (a). Assumptions 1 and 2 still
# have to be checked for each problem.
#
# ## Low-rank similarity learning
#
# A point is $z = (x, e)$, with standard normal features $x$ and a fair sign $e$. We learn a
# $d \times r$ matrix $W$, which gives a pair with $v = x - x'$ the similarity
# $k_W = \exp(-\|W^\top v\|^2/2)$. The observed similarity is that of a true $W^*$ of rank $r$, plus noise:
#
# $$
# f = \tfrac12\Big(k_W - k_{W^*} - s\,\frac{e + e'}2\Big)^2.
# $$
#
# No finite sum of products of functions of $x$ and of $x'$ equals $k_W$, so the empirical risk does not
# reduce to sample means. Yet the population risk is exact. With $M = WW^\top$ and
# $D(A) = \det(I + 2A)^{-1/2}$,
#
# $$
# F - F^* = \frac{D(2M) + D(2M^*)}2 - D(M + M^*).
# $$
#
# Every rotation $W^*Q$ is a minimiser, and $W = 0$ is a stationary point that is none. So the risk is
# neither convex nor PL, and Theorem 5 does not apply. Our statement does, with $dr$ as the dimension.
#
# ```{include} ../learning_rates/_proofs/similarity.md
# ```
#
# The proof gives no value for $\mu$, so we estimate it by a search over $C$. That ball reaches one unit
# past the minimisers.

# %%
rank = min(rank, dim)
fixed = pl.problems.low_rank_similarity(dim, rank, noise_level=noise_level)
reach, rng = np.linalg.norm(fixed.minimiser) + 1, pl.generator(seed, "starts")


def growth_at(point):
    w = point * min(reach / np.linalg.norm(point), 1)
    return 2 * fixed.excess(w) / pl.problems.orbit_distance(fixed, w) ** 2


trials = rng.normal(size=(4, fixed.dim))
growth = min(optimize.minimize(growth_at, w, options={"maxiter": 30}).fun for w in trials)

report.constants(fixed, "gradient_variance", "bernstein")
report.say(rf"Estimated numerically: $\mu$ = {report.number(growth, 2)}.")

# %% [markdown]
# ## ERM
#
# We run L-BFGS from a random start of norm about 1, until its gradient is a twentieth of
# $\sqrt{V_*/n}$. In the low-noise family, $s$ falls like $1/\sqrt n$ from its value at the smallest sample.
# On a large sample, a rough fit to part of it comes first.
#
# L-BFGS may miss the global minimum. But with a symmetry, the proof needs only a result in $C$ that fits
# the sample no worse than $W^*$, and that we can check. Half of $\delta$ is set aside for runs that fail
# this check.


# %%
counts = [3 * repetitions] + [repetitions] * (len(ns) - 1)
starts = rng.normal(size=(max(counts), fixed.dim)) / fixed.dim**0.5


def shrinking(n):
    return pl.problems.low_rank_similarity(dim, rank, noise_level=noise_level * (ns[0] / n) ** 0.5)


def draw(problem, n, runs):
    return problem.sample(n, runs, seed)


def erm(problem, samples, n, runs):
    tolerance = 0.05 * (problem.constants.gradient_variance / n) ** 0.5 or 1e-8
    start = starts[:runs]
    if n > 600:  # A rough fit to a sixth of the rows halves the work.
        part = samples[:, : n // 6]
        start = pl.erm(problem.loss, part, start=start, starts=1, tolerance=10 * tolerance).w
    return pl.erm(problem.loss, samples, start=start, starts=1, tolerance=tolerance).w


def covered(problem, samples, w):
    risk = pl.EmpiricalRisk(problem.loss, samples)
    return np.mean((risk(w) <= risk(problem.minimiser)) & (np.linalg.norm(w, axis=1) <= reach))


def excess(problem, w):
    return problem.excess(w)


# %%
quantile = 1 - delta, f"{100 * (1 - delta):g}% quantile of the excess risk"
setting = dict(delta=delta / 2, growth=growth, dim=fixed.dim, radius=2 * reach)
over_n = pl.Axis(
    n=ns, runs=counts, gamma=6 * (2 + noise_level), c=learning_rates.PROVED_C, **setting
)
noisy = over_n.having(problem=fixed, samples=draw, w=erm)
quiet = noisy.having(problem=shrinking, samples=draw, w=erm)
silent = noisy.having(problem=pl.problems.low_rank_similarity(dim, rank, noise_level=0), runs=1)
noiseless = silent.having(samples=draw, w=erm).exact(excess, "excess risk without noise")


def rate(id, axis, claim, formula, slope, about):
    solved = {"runs that end in C, and fit as well as W*": min(axis.each(covered)) >= 1 - delta / 2}
    bound = axis.bound(formula).requiring(solved)
    risks = axis.quantile(excess, *quantile, frozen=np.quantile(fixed.excess(starts), 1 - delta))
    return risks.judge(id, claim, bound, slope=slope, fit=1, noiseless=noiseless, about=about)


part_a = claims.growth_excess, learning_rates.growth_excess
part_b = claims.symmetric_excess, learning_rates.symmetric_excess
slow = rate("fixed_noise", noisy, *part_a, -1, "low-rank similarity with fixed noise")
fast = rate("low_noise", quiet, *part_b, -2, "low-rank similarity with low noise")

report.plot(
    slow,
    fast,
    caption="Fixed noise beside part (a), then shrinking noise beside part (b). Our constants are "
    "generous, so compare the slopes.",
)
report.show(slow, expect="tight", headline=True)
report.show(fast, expect="tight", headline=True)

# %% [markdown]
# Part (a) holds at every $n$. With our constant in $\varepsilon$, the condition $\varepsilon \le \mu/4$ of part (b) is far
# beyond these sizes, so the second finding asks more of that bound than is proved.
#
# The runs do not converge to $W^*$ itself. Each finds a minimiser of its own.

# %%
label = f"{100 * (1 - delta):g}% quantile of the distance"
to_orbit = noisy.quantile(pl.problems.orbit_distance, 1 - delta, label)
to_point = noisy.quantile(lambda w: np.linalg.norm(w - fixed.minimiser, axis=1), 1 - delta, label)

same_runs = dict(fit=1, algorithm="ERM", about="the runs with fixed noise")
orbit = to_orbit.record("to_orbit", "The distance to the nearest minimiser", **same_runs)
point = to_point.record("to_point", "The distance to $W^*$", **same_runs)

with report.figure("Only the distance to the nearest minimiser shrinks with $n$.") as (ax,):
    report.draw(ax, point, "to $W^*$")
    report.draw(ax, orbit, "to the nearest minimiser")
report.show(orbit, point)

# %% [markdown]
# ## GD and SGD
#
# No theorem of the paper covers them here: the features are unbounded, so the loss is not uniformly
# smooth. From the paper's start, $W = 0$, neither would ever move. So we only measure what they do from
# the random starts, with steps modelled on [Theorems 7](../learning_rates/theorem_07.ipynb) and
# [10](../learning_rates/theorem_10.ipynb). GD takes $10\log n$ steps of size 4, and SGD takes $64n$ steps of
# size $40/(t + 200)$. These suit the default problem, whose least curvature across the orbit is about 0.1.


# %%
def gd(problem, samples, n, runs):
    steps = math.ceil(10 * math.log(n))
    return pl.gd(problem.loss, samples, pl.schedules.constant(4), steps, start=starts[:runs]).last


def sgd(problem, samples, n, runs):
    schedule = pl.schedules.shifted(0.05, 200)
    return pl.sgd(problem.loss, samples, schedule, 64 * n, start=starts[:runs], seed=seed).last


sizes = pl.log_grid(max(ns[0] // 4, 2), max(ns[-1] // 4, ns[0]), 4)  # A step of GD costs n².
smaller = pl.Axis(n=sizes, runs=max(repetitions // 5, 2))
families = {"fixed": (fixed, slow), "low": (shrinking, fast)}
measured = {}
for noise, (family, _) in families.items():
    for name, solver in [("GD", gd), ("SGD", sgd)]:
        risks = smaller.having(problem=family, samples=draw, w=solver).quantile(excess, *quantile)
        id, about = f"{name.lower()}_{noise}_noise", f"low-rank similarity with {noise} noise"
        measured[noise, name] = risks.record(id, name, fit=1, algorithm=name, about=about)

with report.figure("The last iterates of GD and SGD, beside ERM.", 2) as axes:
    for ax, (noise, (_, exact)) in zip(axes, families.items(), strict=True):
        report.draw(ax, exact.curve, "ERM")
        report.draw(ax, measured[noise, "GD"], "GD")
        report.draw(ax, measured[noise, "SGD"], "SGD")
        ax.set_title(f"{noise.capitalize()} noise")
report.show(*measured.values())

# %% [markdown]
# On the default problem both stay close to ERM. Their slopes are a little steeper than $-1$ and $-2$
# because they are fitted on smaller samples, where ERM is steeper too.
#
# ## Control: minimisers that no symmetry links
#
# Let $f = a^2/2 - a\sin(b)(z + z')/2$, with fair signs $z$. Every $(0, b)$ minimises the risk $a^2/2$, which
# grows quadratically with $\mu = 1$. At $w^* = (0, 0)$ there is no noise, so part (b) would promise $2/n^2$.
# But the ERM moves to $b = \pm\pi/2$, where there is noise, and has excess risk $\bar z^2/2$ for the sample
# mean $\bar z$. So without a symmetry, part (a) cannot be improved to $1/n^2$.

# %%
still = pl.Constants(gradient_variance=0, bernstein=0)
sizes = pl.Axis(n=[16 * n for n in ns], constants=still, growth=1, delta=delta)
risks = sizes.quantile(
    lambda n: (2 * rng.binomial(n, 0.5, repetitions) / n - 1) ** 2 / 2, *quantile
)
control = pl.Claim("No symmetry", "excess risk $1/n^2$", role="control")
valley = risks.judge("no_symmetry", control, part_b[1], slope=-2, fit=1, about="a flat valley")

report.check(
    valley, expect="violated", caption="The excess risk falls like $1/n$, above a bound of $2/n^2$."
)

# %% [markdown]
# ## Try it
#
# At rank 1 the minimisers are just $\pm W^*$. The powers of $n$ should not depend on the rank:
#
# ```bash
# pairlib sweep beyond/symmetry --grid rank=1,2,4 --out ranks
# ```
