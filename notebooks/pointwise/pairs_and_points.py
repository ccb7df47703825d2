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
# # Pairs against points
#
# The heavy-tails paper's bounds on mean stability carry over to pointwise SGD, with constants about a quarter as
# large, and so do the counterexamples to its false statements. At equal steps and for a loss in $[0, 1]$, the bound of
# Hardt, Recht and Singer is smaller than that paper's for all large $T$.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 20000  # Coupled runs behind each point
dim: int = 8  # Number of weights
steps: int = 10  # T, which here names the iterate after T - 1 updates
step_size: float = 0.1  # First step
ns: list[int] = [50, 100, 200, 400]  # Sample sizes

# %% tags=["hide-input"]
import numpy as np
from scipy.optimize import brentq
from sympy import sin

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, repairs

pl.check_parameters(globals(), dim=(1, 100))

# %% [markdown]
# ## What carries over
#
# In its Appendix C.7.3, [the heavy-tails paper](../heavy_tails/index.md) says that its results extend directly to pointwise
# learning. We use that paper's symbols. SGD takes steps $\eta_t = \eta_1/t$ to $w_T$, and the *stability* $\epsilon$ is the mean distance
# between two runs, when a random sample has points drawn afresh: two for a loss of pairs, and one for a loss of points.
# The two runs are *twins*, and a step that draws a replaced point is a *touch*.
# The *gap* is the population risk less the training risk, and $W = (\prod_{t<T}(1 + \beta\eta_t) - 1)/\beta$.
#
# :::{admonition} Proposition P5 (on the extension to points): one replaced point
# :class: theorem
#
# Let the loss be pointwise, and let $\epsilon$ replace one point. Then Propositions H5, H6, H7, H8, H10 and H15 hold
# with $p = 1/n$, where pairs have $p = (4n - 6)/(n(n - 1))$. So do the first two parts of Proposition H4. In particular
# $\epsilon \le 2LW/n$ for an $L$-Lipschitz loss, and Theorems 4.2 and 4.4 hold with $p = 1/n$ in their explicit forms. Proposition H21,
# on the optimisation error, holds unchanged.
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
#
# Those proofs use four facts about pairs. A draw is independent of the past, and its gradient is unbiased. It touches a replaced
# point with probability $p$. Relabelling the sample turns any draw into any other. And the mean gap is the mean rise in the
# loss of the replaced points, from the run that saw them to the run that did not. All four hold for one point, with $p = 1/n$.
# In Proposition H8, any other point serves for the shared pair.
# :::
#
# The printed orders of Theorems 4.6 and 4.9, and of the corollaries on the mean gap, follow from these as they do for pairs.
# The failures carry over too.
#
# | False for pairs | For points |
# | --- | --- |
# | Theorems 4.8 and 4.11 | The loss of Proposition H20 ignores the data, so it is pointwise already |
# | Theorem C.5 and Corollary C.7 | Propositions H25 and H27 hold for $f = z$, which has the same risks |
# | Theorem 4.1(b) | It fails in the same three corner cases, with the changes below |
#
# - **No noise** (Proposition H1). Take $n = 1$ and $f = \tfrac12(w - z)^2$. The gap is $0.5$, and the bound is $0.27$.
# - **Assumption 3.8 on average over samples** (Proposition H2). Put $z$ for $\max(z, z')$, and take $q = 10^{-14}$, $K = 1/40$ and
#   $T = 1000$. The noise is at most $3/4$, and $\epsilon \le 2q$. The gap is above $0.41q$, and the bound is below $0.37q$.
# - **Assumption 3.8 along the run only** (Proposition H3). Put $z$ for $\max(z, z')$ and $1600w^2$ for $16w^2$, and take $T = 20$. The spike
#   then adds more than 64 to the gap less $2\,\mathbb{E}F_S$.
#
# We know of one place where the two really differ. Let the empirical risk be PL, with many minimisers. For points, every algorithm has an
# excess risk of order $1/n$ plus its optimisation error (Proposition H24). For pairs, some algorithm does not (Proposition H23).
#
# ## The constant for points
#
# Let $z$ be a random coordinate vector with a random sign, and $f = 1 - \sin\langle z, w\rangle$. This has $L = \beta = 1$. Near the start every
# gradient has full length and two fresh points mostly pull at right angles. So a touch parts the twins by about $\sqrt2\,\eta_t$, where the
# bound allows $2\eta_t$.

# %%
atoms, schedule = np.r_[np.eye(dim), -np.eye(dim)], pl.schedules.polynomial(step_size)
loss = pl.Loss.from_formula(lambda w, z, z2: 1 - sin(z @ w), dim, lipschitz=1, smoothness=1)
points, runs = pl.problems.discrete(loss, atoms), dict(repetitions=repetitions, seed=seed)
one = [pl.stability(points, n, schedule, steps - 1, replaced=1, **runs) for n in ns]
by_point = pl.Axis(n=ns).mean([run.distance for run in one], "stability, one point", frozen=0)

W = repairs.amplification(points.constants, steps=steps, step_size=step_size)
bound, claim = pl.Bound.explicit(2 * W / np.array(ns)), claims.extension_to_points
finding = by_point.judge("one_point", claim, bound, slope=-1, fit=1, about="a sine of one point")

caption = f"A run ends {report.number(one[-1].travelled.mean(), 2)} from its start."
report.show(finding, expect="tight", headline=True, caption=caption)

# %% [markdown]
# ## Controls: the smaller constant needs points
#
# Replace two points, as the definition for pairs does, and the same loss should break that bound. And a loss of pairs,
# here the sine of their midpoint, should be less stable in its own sense than the loss of points in its. That second
# comparison has a measurement on both sides.

# %%
midpoint = pl.Loss.from_formula(lambda w, z, z2: 1 - sin((z + z2) @ w / 2), dim)
pairs = pl.problems.discrete(midpoint, atoms)
two = [pl.stability(points, n, schedule, steps - 1, **runs).distance for n in ns]
paired = [pl.stability(pairs, n, schedule, steps - 1, **runs).distance for n in ns]

same_bound = pl.Claim("The same bound for two replaced points", "stability $2LW/n$", role="control")
as_stable = pl.Claim("Pairs are as stable as points", role="control")
report.show(
    pl.Axis(n=ns).mean(two, "stability, two points").judge("two_points", same_bound, bound),
    pl.Axis(n=ns).mean(paired, "stability of pairs").judge("pairs", as_stable, by_point),
    expect="violated",
    caption=[
        "Two replaced points double the distance.",
        "Pairs are touched four times as often, and each touch counts half.",
    ],
)

# %% [markdown]
# ## The comparison with Hardt, Recht and Singer
#
# The same appendix says that Theorem 4.2 is tighter than [their bound](theorem_3_7.ipynb) for steps $a/(\beta t)$ if
# $\log T \le L^{2/(1+a) - 1}T^{a/(1+a) - 1/2}$. That is what the two orders give, as it prints them. For large $T$ it needs $a > 1$,
# which is more than twice the step that Theorem 4.2 allows. Also, Theorem 4.2 bounds a distance, and
# theirs a change in loss, so the first should be multiplied by $L$.
#
# :::{admonition} Proposition P6 (repair of the comparison with Hardt et al.): at equal steps
# :class: theorem
#
# Take $T$ steps $a/(\beta t)$ with $a \le 1/2$, and put $A = 2aL^2T^a/\beta$. For points, the explicit form of Theorem 4.2, times $L$, is below
# the bound of Theorem 3.8 of Hardt et al. exactly when
#
# $$
# A^{a/(1+a)}\log(eT) < \frac{(1 + 1/a)\,n}{e^a(n - 1)}.
# $$
#
# The left side grows without limit. So at any fixed $L$, $\beta$ and $a$, theirs is the smaller for all large $T$.
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
#
# With $p = 1/n$, the first is $e^aA\log(eT)/n$. The second is $(1 + 1/a)A^{1/(1+a)}/(n - 1)$. Divide one by the other.
# :::
#
# Their theorem needs $0 \le f \le 1$, which makes $L^2 \le \beta$ for the least $L$. This table gives the last $T$ at which Theorem 4.2 is the smaller, for large $n$.
# It comes from the formulas alone. The ratio 0.04 is that of [the crest](theorem_3_7.ipynb).


# %%
def last_win(a, ratio):
    def excess(log_T):
        left = (2 * a * ratio * np.exp(a * log_T)) ** (a / (1 + a)) * (1 + log_T)
        return left - (1 + 1 / a) / np.e**a

    return int(np.exp(brentq(excess, 0, 100)))


report.table(
    {"$a$": a} | {rf"$L^2/\beta = {ratio}$": last_win(a, ratio) for ratio in (1, 0.04, 0.001)}
    for a in (0.5, 0.25, 0.1)
)
about = r"the last $T$ at which Theorem 4.2 is the smaller, at $a = 1/2$ and the crest's $L^2/\beta = 0.04$"
report.show(
    pl.record("crossing", "The comparison with Hardt et al.", last_win(0.5, 0.04), about=about)
)

# %% [markdown]
# Theorem 4.2 keeps one real advantage: it needs no bound on the loss. Proposition P4 has that advantage and their power of $T$ together.
#
# ## Try it
#
# In one dimension two fresh points agree half of the time, and the first control no longer fails.
#
# ```bash
# pairlib run pointwise/pairs_and_points -p dim 1 --out line
# ```
