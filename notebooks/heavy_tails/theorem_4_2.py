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
# # Theorem 4.2: stability with a Lipschitz loss
#
# Theorem 4.2 and Corollary 4.3 hold. Their power of $T$ and their $1/n$ cannot be improved, since
# simple problems attain both, but the logarithm is not needed.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 8000  # Coupled runs behind each point
n: int = 50  # Sample size on the curves against T
steps: int = 3000  # Largest T; the curves against n use a tenth of it
step_size: float = 0.5  # First step; the theorem allows up to 0.5 here
ns: list[int] = [25, 50, 100, 200, 400, 800, 1600]  # Sample sizes on the curves against n

# %% tags=["hide-input"]
import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, heavy_tails, repairs

pl.check_parameters(globals())

# %% [markdown]
# ## The statement
#
# :::{admonition} Theorem 4.2 and Corollary 4.3
# :class: theorem
#
# Let $f$ be $L$-Lipschitz and $\beta$-smooth, and run SGD with $\eta_t = \eta_1/t$ and
# $\beta\eta_1 \le 1/2$. Its on-average stability is
#
# $$
# \epsilon \le 2p\,L\,\eta_1\,(e(T-1))^{\beta\eta_1}\log(e(T-1))
# = O\Big(\frac{L\,T^{1/2}\log T}{\beta n}\Big),
# $$
#
# and its mean generalisation gap is at most $L$ times this.
# :::
#
# Train twice, on samples that differ in two points, drawing the same pairs. A step touches one of
# those points with probability $p = (4n-6)/(n(n-1))$, about $4/n$, and pushes the runs apart. Each
# later step can stretch their distance by $1 + \beta\eta_t$, and these factors multiply to about
# $T^{\beta\eta_1}$. The paper prints the order; the explicit form is where its proof arrives.
#
# ## A problem that stretches as fast as it may
#
# The **ridge** is $f = 1 + \cos(w - su)$, where $u = (z + z')/2$ and $z$ is a fair sign. A cosine
# has slope and curvature at most 1, so $L = \beta = 1$. The start $w = 0$ is on the crest, where
# the curvature is $-\beta$. We make the scale $s$ so small that the runs stay near the crest up to
# the last step.

# %%
ridge = pl.problems.ridge(scale=0.01 / steps**step_size)
report.constants(ridge, "lipschitz", "smoothness")

# %% [markdown]
# ## Stability against T and n


# %%
def twins(problem, n, steps, step_size, growth):
    schedule = pl.schedules.polynomial(step_size)
    return pl.stability(
        problem, n, schedule, steps - 1, growth=growth, repetitions=repetitions, seed=seed
    )


def distance(run):
    return run.distance


T, short = pl.log_grid(3, steps), max(steps // 10, 2)
fixed = dict(problem=ridge, step_size=step_size, growth=step_size)
over_steps = pl.Axis.at_once(steps=T, n=n, **fixed).having(run=twins)
over_n = pl.Axis(n=ns, steps=short, **fixed).having(run=twins)


# %%
by_steps = over_steps.mean(distance, r"stability $\epsilon$", frozen=0)
by_n = over_n.mean(distance, r"stability $\epsilon$", frozen=0)

theorem = claims.theorem_4_2, heavy_tails.theorem_4_2
in_steps = by_steps.judge("steps", *theorem, slope=step_size, fit=0.4, about="the ridge")
in_n = by_n.judge("n", *theorem, slope=-1, about="the ridge")

report.check(
    in_steps,
    in_n,
    expect="tight",
    headline=True,
    caption="Compare the slopes, not the heights. The bound pays for a gradient of size $L$ at "
    "every touch, while on the crest the gradients are of size $s$.",
)
report.say(
    f"By the last step a run has travelled {report.number(over_steps['run'].travelled[:, -1].mean(), 2)} "
    f"on average, and its twin lies {report.number(by_steps.curve.values[-1], 2)} away from it."
)

# %% [markdown]
# No Lipschitz loss grows like this for ever at a fixed $n$. A run cannot travel farther than
# $L\sum_t \eta_t$, which is of order $\log T$. That is why $s$ has to shrink as $T$ grows.
#
# ## The generalisation gap
#
# For the corollary take $f = 1 + u\sin w$, again with $L = \beta = 1$. Its population risk is
# constant, so all that training gains is overfitting.

# %%
on_sine = over_n.having(problem=pl.problems.sine(), growth=0, run=twins)
gaps = abs(on_sine.mean(lambda run: run.gap, "generalisation gap", frozen=0))
gap = gaps.judge(
    "gap", claims.corollary_4_3, heavy_tails.corollary_4_3, slope=-1, about="the sine problem"
)

report.check(gap, expect="tight", caption="A slope of −1 means that twice the data halve the gap.")

# %% [markdown]
# ## Control: drop the step cap
#
# The $T^{1/2}$ of the printed order is the cap $\beta\eta_1 \le 1/2$ and nothing else. With
# $\beta\eta_1 = 1$ the runs part like $T$, and the check should fail.

# %%
steep = over_steps.having(problem=pl.problems.ridge(0.01 / steps), step_size=1, growth=1, run=twins)
uncapped = steep.mean(distance, r"stability $\epsilon$").judge(
    "uncapped",
    pl.Claim("Twice the step cap", r"stability $T^{1/2}\log T$", role="control"),
    pl.Bound.order(T**0.5 * np.log(T)),
    slope=0.5,
    about=r"the ridge at $\beta\eta_1 = 1$",
)

report.check(
    uncapped,
    expect="violated",
    caption="The printed order has no constant, so it is drawn as a shape through the start of "
    "the fitted range. A curve that climbs away from it breaks the order.",
)

# %% [markdown]
# ## A sharper statement
#
# The proof bounds every stretch factor by the largest one and then sums the steps, which gives the
# logarithm. Kept as it is, the sum telescopes. The same argument can use the size of the gradient
# *noise* in place of $L$, which on the ridge is at most $3s/4$ on average.
#
# ```{include} _repairs/envelope_stability.md
# ```

# %%
repair = claims.envelope_stability, repairs.envelope_stability
sharper = by_steps.judge("no_logarithm", *repair, slope=step_size, fit=0.4, about="the ridge")

report.check(
    sharper,
    expect="tight",
    caption=r"The first experiment's runs, beside the bound $2pW\,\mathbb{E}G$.",
)

# %% [markdown]
# ## Try it
#
# Halve the step. The exponent follows $\beta\eta_1$, a little from above, because the distance is
# proportional to $Q_T - 1$ and not to $Q_T$.
#
# ```bash
# papermill notebooks/heavy_tails/theorem_4_2.ipynb out.ipynb -p step_size 0.25
# ```
