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
# Theorem 4.2 and Corollary 4.3 hold, and simple problems attain their $1/n$. Their $T^{1/2}$ is not
# attained at a fixed Lipschitz constant: both hold with $T^{1/3}$.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 8000  # Coupled runs behind each point
n: int = 50  # Sample size on the curves against T
steps: int = 3000  # Largest T; the curves against n and the control use a tenth of it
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
# Let $f$ be $L$-Lipschitz and $\beta$-smooth, and run SGD with $\beta\eta_1 \le 1/2$. With
# $\ell = \log(e(T-1))$, its stability is
#
# $$
# \epsilon \le 2p\,L\,\eta_1\ell\,e^{\beta\eta_1\ell},
# $$
#
# which is $O(LT^{1/2}\log T/(\beta n))$. Its mean generalisation gap is at most $L$ times this.
# :::
#
# ```{include} _symbols.md
# ```
#
# A step that touches a replaced point pushes the twins apart. Each later step can stretch their
# distance by $1 + \beta\eta_t$, and these factors multiply to about $T^{\beta\eta_1}$.
#
# ## Stability and the gap against n
#
# The **ridge** is $f = 1 + \cos(w - su)$, where $u = (z + z')/2$ and $z$ is a fair sign. A cosine has slope
# and curvature at most 1, so $L = \beta = 1$. The start $w = 0$ is on the crest, where the curvature is
# $-\beta$, and the minima are at $\pm\pi$. At $s = 1$ the runs soon slide off to one side or the other.
#
# For the corollary we take the **sine problem** $f = 1 + u\sin w$, again with $L = \beta = 1$. Its
# population risk is constant, so all that training gains is overfitting.


# %%
def twins(problem, n, steps, step_size, growth=0):
    schedule = pl.schedules.polynomial(step_size)
    return pl.stability(
        problem, n, schedule, steps - 1, growth=growth, repetitions=repetitions, seed=seed
    )


def epsilon(axis):
    return axis.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0)


def moved(axis):
    return axis["run"].travelled[:, -1].mean() / np.pi


# %%
short = max(steps // 10, 2)
over_n = pl.Axis(n=ns, steps=short, step_size=step_size)
on_ridge = over_n.having(problem=pl.problems.ridge(scale=1), run=twins)
on_sine = over_n.having(problem=pl.problems.sine(), run=twins)
gaps = abs(on_sine.mean(lambda run: run.gap, "generalisation gap", frozen=0))

theorem = claims.theorem_4_2, heavy_tails.theorem_4_2
corollary = claims.corollary_4_3, heavy_tails.corollary_4_3
in_n = epsilon(on_ridge).judge(
    "n", *theorem, slope=-1, travelled=moved(on_ridge), about="the ridge"
)
gap = gaps.judge("gap", *corollary, slope=-1, travelled=moved(on_sine), about="the sine problem")

report.check(
    in_n,
    gap,
    expect="tight",
    headline=True,
    caption="Stability on the ridge, and the gap on the sine problem. A slope of −1 means that "
    "twice the data halve it.",
)

# %% [markdown]
# ## Stability against T
#
# To make the twins part as fast as smoothness allows, we keep them near the crest up to the last step.
# That takes a scale $s$ that shrinks like $T^{-\beta\eta_1}$, so each horizon has a ridge of its own.
#
# The theorem's bound pays for a gradient of size $L$ at every touch, and lies far above these runs. A
# sharper one pays only for the noise, which here is at most $3s/4$ on average. It also drops the
# logarithm, which comes from bounding every stretch factor by the largest one.
#
# ```{include} _repairs/envelope_stability.md
# ```


# %%
def narrow_ridge(steps, step_size):
    return pl.problems.ridge(scale=0.2 * float(np.max(steps)) ** -step_size)


along_run = pl.Axis.at_once(steps=pl.log_grid(3, steps), n=n, step_size=step_size, growth=step_size)
along_run = along_run.having(problem=narrow_ridge, run=twins)
by_steps, about = epsilon(along_run), "one narrow ridge"

in_steps = by_steps.judge("steps", *theorem, about=about)
repair = claims.envelope_stability, repairs.envelope_stability
sharper = by_steps.judge(
    "no_logarithm", *repair, slope=step_size, fit=0.4, travelled=moved(along_run), about=about
)

report.check(
    in_steps,
    sharper,
    expect=["consistent", "tight"],
    caption=r"The same runs beside the theorem's bound, and beside $2pW\,\mathbb{E}G$.",
)

# %% [markdown]
# Relative to the noise, the power $T^{\beta\eta_1}$ is real, and
# [no bound can improve on it](theorem_4_4.ipynb). But the noise of our ridge shrinks by that same power,
# so its last $\epsilon$ levels off as the horizon grows. At a fixed $L$, no problem attains the power.
#
# ## A lower power of T
#
# ```{include} _repairs/burn_in.md
# ```
#
# We now take the last $\epsilon$ of each horizon's own ridge. All of them have $L = \beta = 1$, and it stays below
# a fixed multiple of $1/n$ however far the horizon is.

# %%
horizons = pl.Axis(
    "horizon $T$", steps=pl.log_grid(10, short, 4), n=n, step_size=step_size, growth=step_size
)
last = epsilon(horizons.having(problem=narrow_ridge, run=twins))

burn_in = claims.lipschitz_burn_in, repairs.lipschitz_burn_in
report.check(
    last.judge("horizons", *burn_in, fit=1, about="a narrow ridge for each horizon"),
    epsilon(on_ridge).judge(
        "burn_in_n", *burn_in, slope=-1, travelled=moved(on_ridge), about="the ridge"
    ),
    expect=["consistent", "tight"],
    caption="Each horizon's last distance beside the new bound, and then the first experiment's runs.",
)

# %% [markdown]
# The lower power pays off late. These are the three formulas for $\epsilon/(2pL)$ at $\beta = 1$ and
# $\eta_1 = 1/2$; nothing in this table is measured.

# %%
unit = dict(constants=pl.Constants(lipschitz=1, smoothness=1), n=2, step_size=0.5)  # So p = 1.
formulas = {
    "Theorem 4.2": heavy_tails.theorem_4_2,
    "No logarithm": repairs.lipschitz_stability,
    "Lower power": repairs.lipschitz_burn_in,
}
report.table(
    {"$T$": t} | {name: float(f(steps=t, **unit).values) / 2 for name, f in formulas.items()}
    for t in (100, 1000, 10**6)
)

# %% [markdown]
# The order of Shen et al. in the paper's [Table 1](table_1.ipynb) has this lower power too. We do not know
# whether any problem attains it.
#
# ## Control: drop the step cap
#
# The $T^{1/2}$ of the printed order is the cap $\beta\eta_1 \le 1/2$ and nothing else. We give the
# theorem's formula the mean noise $\mathbb{E}G$ for $L$, as the sharper statement allows, and keep its
# $T^{1/2}$ while we raise $\beta\eta_1$ to 2. The check should fail.


# %%
def square_root(constants, n, steps, step_size):
    ell = 1 + np.log(steps - 1)
    growth = step_size * ell * np.exp(ell / 2)
    return pl.Bound.explicit(2 * heavy_tails.hit_chance(n) * constants.envelope_mean * growth)


steep = pl.Axis.at_once(steps=pl.log_grid(3, short), n=n, step_size=2, growth=2)
uncapped = epsilon(steep.having(problem=narrow_ridge, run=twins)).judge(
    "uncapped",
    pl.Claim(
        "Four times the step cap", r"stability $\mathbb{E}G\,T^{1/2}\log T/n$", role="control"
    ),
    square_root,
    about=r"a narrow ridge at $\beta\eta_1 = 2$",
)

report.check(
    uncapped, expect="violated", caption="With the longer steps, the twins part like $T^2$."
)

# %% [markdown]
# ## Try it
#
# Halve the step. The slope on the narrow ridge follows $\beta\eta_1$, a little from above, because the
# distance is proportional to $Q_T - 1$ and not to $Q_T$.
#
# ```bash
# papermill notebooks/heavy_tails/theorem_4_2.ipynb out.ipynb -p step_size 0.25
# ```
