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
# Our copy of the paper's table has lost its column of rates, so the six here are those of our
# statements. Runs on one non-convex problem show their powers, though for the gradient rows of GD and
# SGD the power comes from the chosen stop. Those two rows are for a *squared* norm, and ERM's is not.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 400  # Runs behind each point, each on a fresh sample; doubled for the last row
ns: list[int] = [16, 32, 64, 128, 256]  # Sample sizes
dim: int = 4  # Dimension of the warped mean
delta: float = 0.1  # The bounds may fail with this probability

# %% tags=["hide-input"]
import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals(), ns=(2, 4096))

# %% [markdown]
# ## One problem for all six rows
#
# ```{include} _symbols.md
# ```
#
# ```{include} _warped_mean.md
# ```
#
# The low-noise rows use the family with $\lambda = 1/\sqrt n$. Each algorithm takes its theorem's longest
# steps, with decay $1/2$ where there is a choice, and stops at a multiple of its theorem's $T$.


# %%
def train(theorem, problem, n, steps, step_size, runs):
    samples, schedules = problem.sample(n, runs, seed), pl.schedules
    track = dict(track=pl.problems.warped_squared_gradient, track_params=problem.loss.params)
    given, decaying = (problem.loss, samples), schedules.polynomial(step_size, 0.5)
    match theorem:
        case 4:
            return np.linalg.norm(problem.gradient(problem.empirical_minimiser(samples)), axis=1)
        case 5:
            return problem.excess(problem.empirical_minimiser(samples))
        case 6:
            return pl.gd(*given, decaying, int(steps), **track).tracked
        case 7:
            return problem.excess(pl.gd(*given, schedules.constant(step_size), int(steps)).last)
        case 8:
            return pl.sgd(*given, decaying, int(steps), seed=seed, **track).tracked
        case 10:
            shifted = schedules.shifted(0.5, 8 * beta)
            return problem.excess(pl.sgd(*given, shifted, int(steps), seed=seed).last)


fixed, silent = pl.problems.warped_mean(dim), pl.problems.warped_mean(dim, linear=0)
beta = fixed.constants.smoothness


# %%
def shrinking(n):
    return pl.problems.warped_mean(dim, linear=n**-0.5)


def along(sizes, theorem):
    n = np.array(sizes, dtype=float)
    stops = {7: 2 * beta * np.log(n), 10: n * (n / 2 + 64)}.get(theorem, 64 * n / dim)
    step_size = 1 / beta if theorem in (6, 7) else 1 / (2 * beta)
    run = dict(steps=np.ceil(stops), step_size=step_size, decay=0.5, offset=8 * beta)
    ball = dict(dim=dim, radius=1, gamma=beta / np.log(2), minimiser_norm=3 * dim**0.5, c=0)
    axis = pl.Axis(n=sizes, theorem=theorem, delta=delta, **run, **ball)
    problem = shrinking if theorem in (5, 7, 10) else fixed
    return axis.having(problem=problem, **pl.problems.warped_limits(fixed, step_size))


# %% [markdown]
# ## The paper's six rows
#
# The power of each bound is computed from its general formula, as the slope between $n = 10^{20}$ and
# $10^{40}$, where logarithms hardly count. All six results hold with high probability, so the runs are
# summarised by a quantile. Each is repeated without noise, to tell a rate of the sample from one of
# the optimiser.

# %%
gradient, excess = np.linalg.norm(fixed.gradient(np.zeros(dim))), fixed.excess(np.zeros(dim))
rows = {  # For each theorem: its claim, its power of n, and the quantity at the start.
    4: (claims.theorem_4, -0.5, gradient),
    5: (claims.theorem_5_low_noise, -2, excess),
    6: (claims.theorem_6, -0.5, gradient**2),
    7: (claims.theorem_7_low_noise, -2, excess),
    8: (claims.theorem_8, -0.5, gradient**2),
    10: (claims.theorem_10_low_noise, -2, excess),
}

# %%
runs, powers, findings = {}, {}, {}
for theorem, (claim, slope, at_start) in rows.items():
    formula = getattr(learning_rates, f"theorem_{theorem}")
    near, far = along([1e20, 1e40], theorem).having(c=1).bound(formula).values
    powers[theorem] = np.log(far / near) / np.log(1e20)

    runs[theorem] = along(ns, theorem).having(
        runs=repetitions * (2 if theorem == 10 else 1), value=train
    )
    label = f"{100 * (1 - delta):g}% quantile of the {claim.rate.split(' $')[0]}"
    measured = runs[theorem].quantile(lambda value: value, 1 - delta, label, frozen=at_start)
    noiseless = runs[theorem].having(problem=silent, runs=1).exact(train, "without noise")
    findings[theorem] = measured.judge(
        f"theorem_{theorem}",
        claim,
        formula,
        slope=slope,
        fit=1,
        noiseless=noiseless,
        about=claim.algorithm,
    )

report.table(
    report.cells(f"[Theorem {theorem}](theorem_{theorem:02}.ipynb), {finding.about}", finding)
    | {
        "Power of the formula": round(powers[theorem], 2),
        "Rate": finding.claim.rate,
        "Assumes": finding.claim.assumes,
    }
    for theorem, finding in findings.items()
)
with report.figure(
    "The gradient rows, then the low-noise rows for the excess risk, where GD coincides with ERM.",
    2,
) as axes:
    for ax, group in zip(axes, [(4, 6, 8), (5, 7, 10)], strict=True):
        for theorem in group:
            report.draw(
                ax, findings[theorem].curve, f"{findings[theorem].about}, Theorem {theorem}"
            )
    axes[0].set(title="Gradient", ylabel="quantile of the norm, or of its averaged square")
    axes[1].set_title("Excess risk")
report.show(*findings.values(), expect="tight", headline=True)

# %% [markdown]
# When comparing rows, remember that $1/n^2$ needs noise that shrinks with $n$. With fixed noise, the
# same three theorems give $1/n$.
#
# ## The ten rows of earlier work
#
# The paper compares itself with {cite:t}`lei2018`, {cite:t}`lei2020` and {cite:t}`lei2021`. Their rates
# are lost from our copy too, and we neither restate nor test them. The paper's Remark 13 does say that
# the one gradient row has the same order as [Theorem 8](theorem_08.ipynb). RRM is ERM with a penalty.
#
# | Work | Assumes | Bounds |
# |---|---|---|
# | 2018, RRM | Lipschitz, strongly convex | excess risk, in probability |
# | 2020, RRM | Lipschitz, strongly convex | excess risk, in probability |
# | 2020, RRM | smooth, strongly convex | excess risk, in the mean |
# | 2020, SGD | smooth, convex | excess risk, in probability |
# | 2021, SGD | smooth, convex, low noise | excess risk, in the mean |
# | 2021, SGD | Lipschitz, convex | excess risk, in the mean |
# | 2021, SGD | smooth, strongly convex | excess risk, in the mean |
# | 2021, SGD | Lipschitz, strongly convex | excess risk, in the mean |
# | 2021, SGD | smooth, Assumption 5 | gradient, in probability |
# | 2021, SGD | Lipschitz, smooth, PL | excess risk, in the mean |
#
# ## Control: the unit matters
#
# The paper's table labels every gradient row as a norm. In our statements the rows of GD and SGD
# are for $\mathcal{G}_T$, a weighted average of its square. Taking the root of the SGD row leaves $n^{-1/4}$.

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
