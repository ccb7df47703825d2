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
# # Table I: the rates side by side
#
# The paper's six rates follow from our statements of its theorems, and small runs on one non-convex
# problem reproduce their powers. The gradient rows are not all in one unit: ERM's is for the norm,
# and the others are for its square.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 400  # Runs behind each point, each on a fresh sample
ns: list[int] = [16, 32, 64, 128, 256]  # Sample sizes
dim: int = 4  # Dimension of the warped mean
delta: float = 0.1  # The bounds may fail with this probability

# %% tags=["hide-input"]
import math

import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals(), ns=(2, 4096))

# %% [markdown]
# ## One problem for all six rows
#
# The **warped mean** of [Theorem 5](theorem_05.ipynb) is non-convex and meets every hypothesis that
# can be checked. The low-noise rows use its family with noise variance $1/n$. Each algorithm takes
# its theorem's longest steps, with decay $1/2$ where there is a choice, and its theorem's stop.


# %%
def erm_gradient(problem, samples):
    return np.linalg.norm(problem.gradient(problem.empirical_minimiser(samples)), axis=1)


def erm_excess(problem, samples):
    return problem.excess(problem.empirical_minimiser(samples))


def gd_average(problem, samples, steps, step_size):
    return pl.gd(
        problem.loss, samples, pl.schedules.polynomial(step_size, 0.5), steps, **track
    ).tracked


def gd_excess(problem, samples, steps, step_size):
    return problem.excess(
        pl.gd(problem.loss, samples, pl.schedules.constant(step_size), steps).last
    )


def sgd_average(problem, samples, steps, step_size):
    schedule = pl.schedules.polynomial(step_size, 0.5)
    return pl.sgd(problem.loss, samples, schedule, steps, seed=seed, **track).tracked


def sgd_excess(problem, samples, steps, offset):
    schedule = pl.schedules.shifted(0.5, offset)
    return problem.excess(pl.sgd(problem.loss, samples, schedule, steps, seed=seed).last)


# %%
fixed = pl.problems.warped_mean(dim)
beta = fixed.constants.smoothness
track = dict(track=pl.problems.warped_squared_gradient, track_params=fixed.loss.params)

shared = dict(dim=dim, delta=delta, decay=0.5, offset=8 * beta, radius=1, gamma=beta / np.log(2))
shared |= pl.problems.warped_limits(fixed, 0.5 / beta) | dict(minimiser_norm=3 * dim**0.5)
early = dict(problem=fixed, steps=lambda n: math.ceil(64 * n / dim))
quiet = dict(problem=lambda n: pl.problems.warped_mean(dim, linear=n**-0.5))
logarithmic = dict(steps=lambda n: math.ceil(2 * beta * math.log(n)), step_size=1 / beta)

rows = {  # For each theorem: its claim, what is measured, and the settings of its own.
    4: (claims.theorem_4, erm_gradient, dict(problem=fixed)),
    5: (claims.theorem_5_low_noise, erm_excess, quiet),
    6: (claims.theorem_6, gd_average, early | dict(step_size=1 / beta)),
    7: (claims.theorem_7_low_noise, gd_excess, quiet | logarithmic),
    8: (claims.theorem_8, sgd_average, early | dict(step_size=0.5 / beta)),
    10: (claims.theorem_10_low_noise, sgd_excess, quiet | dict(steps=lambda n: n * n)),
}

# %% [markdown]
# ## The paper's six rows
#
# The power of each bound is computed from its formula, as the slope between $n = 10^{20}$ and
# $10^{40}$, where logarithms hardly count. The measured slope comes with its 99% interval. All six
# results hold with high probability, so the runs are summarised by a quantile.


# %%
def draw(problem, n):
    return problem.sample(n, repetitions, seed)


runs, powers, findings = {}, {}, {}
for theorem, (claim, measure, own) in rows.items():
    formula = getattr(learning_rates, f"theorem_{theorem}")
    near, far = (
        pl.Axis(n=[1e20, 1e40], **shared)
        .having(**own)
        .having(steps=lambda **at: float(at.get("steps", 1)))
        .bound(formula)
        .values
    )
    powers[theorem] = f"{np.log(far / near) / np.log(1e20):.2f}".replace("-", "−")
    runs[theorem] = pl.Axis(n=ns, **shared).having(**own, samples=draw, value=measure)
    measured = runs[theorem].quantile(
        lambda value: value, 1 - delta, f"{100 * (1 - delta):g}% quantile"
    )
    findings[theorem] = measured.record(
        f"theorem_{theorem}",
        f"The row of Theorem {theorem}",
        fit=1,
        algorithm=claim.algorithm,
        about=f"{claim.rate}, whose bound has the power {powers[theorem]}",
    )

report.table(
    {
        "Theorem": f"[{theorem}](theorem_{theorem:02}.ipynb), {claim.algorithm}",
        "Power of $n$": powers[theorem],
        "Measured": findings[theorem].slope,
        "Rate": claim.rate,
        "Assumes": claim.assumes,
    }
    for theorem, (claim, _, _) in rows.items()
)
with report.figure("The gradient rows, then the low-noise rows for the excess risk.", 2) as axes:
    for ax, group in zip(axes, [(4, 6, 8), (5, 7, 10)], strict=True):
        for theorem in group:
            report.draw(
                ax, findings[theorem].curve, f"{rows[theorem][0].algorithm}, Theorem {theorem}"
            )
    axes[0].set_title("Gradient")
    axes[1].set_title("Excess risk")
for theorem, finding in findings.items():
    report.show(finding, headline=theorem in (4, 10))

# %% [markdown]
# ## The ten rows of earlier work
#
# The paper compares itself with {cite:t}`lei2018`, {cite:t}`lei2020` and
# {cite:t}`lei2021`. We did not test these rows. Our copy of the table has lost its column of
# rates, so a rate stands plain only where another source gives it: the abstract of the 2020 paper
# for two rows, and Remark 13 of Li and Liu for the gradient row. We assert none of the others.
# RRM is ERM with a penalty, and the rates leave out logarithms.
#
# | Year | Algorithm | Assumes | Measure | Holds in | Rate |
# |---|---|---|---|---|---|
# | 2018 | RRM | Lipschitz, strongly convex | excess risk | probability | $1/n$ (unconfirmed) |
# | 2020 | RRM | Lipschitz, strongly convex | excess risk | probability | $1/\sqrt n$ |
# | 2020 | RRM | smooth, strongly convex | excess risk | mean | $1/\sqrt n$, or $1/n$ with low noise (unconfirmed) |
# | 2020 | SGD | smooth, convex | excess risk | probability | $1/\sqrt n$ |
# | 2021 | SGD | smooth, convex, low noise | excess risk | mean | $1/n$ (unconfirmed) |
# | 2021 | SGD | Lipschitz, convex | excess risk | mean | $1/\sqrt n$ (unconfirmed) |
# | 2021 | SGD | smooth, strongly convex | excess risk | mean | $1/n$ (unconfirmed) |
# | 2021 | SGD | Lipschitz, strongly convex | excess risk | mean | $1/n$ (unconfirmed) |
# | 2021 | SGD | smooth, Assumption 5 | average squared gradient | probability | $\sqrt{d/n}$ |
# | 2021 | SGD | Lipschitz, smooth, PL | excess risk | mean | $n^{-2/3}$ (unconfirmed) |
#
# When comparing rows, remember that $1/n^2$ needs noise that shrinks with $n$. With fixed noise, the
# same three theorems give $1/n$.
#
# ## Control: the unit matters
#
# The paper's table labels every gradient row as a norm. In our statements the rows of GD and SGD
# are for its square. Taking the root of the SGD row leaves $n^{-1/4}$.

# %%
control = pl.Claim("The SGD row read as a norm", r"gradient norm $\sqrt{d/n}$", role="control")
roots = runs[8].quantile(
    lambda value: np.sqrt(value), 1 - delta, r"quantile of $\sqrt{\mathcal{G}_T}$"
)
as_norm = roots.judge(
    "as_norm", control, lambda n: pl.Bound.order(n**-0.5), slope=-0.5, fit=1, about=fixed.name
)

report.check(
    as_norm, expect="violated", caption="The root of the bounded average falls at half the power."
)

# %% [markdown]
# ## Try it
#
# None of the powers should depend on the dimension:
#
# ```bash
# pairlib sweep learning_rates/table_1 --grid dim=2,4,8 --out dimensions
# ```
