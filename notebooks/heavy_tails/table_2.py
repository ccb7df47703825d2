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
# # Table 2: excess-risk bounds compared
#
# As a formula, the paper's $n^{-3/4}$ beats the earlier pairwise rate, but its two rows are false as
# stated. The rate that we can prove for its steps is $n^{-2/3}$ at best, which matches the earlier one
# without needing a Lipschitz loss.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 4000  # Runs behind each point, each on a fresh sample
ns: list[int] = [16, 32, 64, 128, 256, 512, 1024, 2048]  # Sample sizes; every run has as many steps
dim: int = 2  # Dimension
step_size: float = 0.25  # First step of SGD; Theorem 4.8 allows up to 0.25
batch_size: int = 4  # Batch size in the row of Theorem 4.11
tail: float = 1.0  # The θ in the formulas; this problem's noise is bounded, so any θ is valid
delta: float = 0.05  # The three pointwise rows may fail with this probability

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
from scipy import special

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, earlier, heavy_tails

pl.check_parameters(globals(), step_size=(None, 0.9), tail=(0.5, 20))

# %% [markdown]
# ## The table
#
# Every row assumes smoothness and PL. The first three are for *pointwise* learning, hold with
# probability $1 - \delta$, and come from uniform convergence. They are Theorem 9 of
# {cite:t}`madden2020`, Theorem 7 of {cite:t}`leitang2021` and Theorem 3.11 of {cite:t}`liliu2022`. The
# last three are for pairwise learning, hold in expectation, and come from stability. The earlier one
# is Theorem 15 of {cite:t}`lei2021`. We give the earlier rows as the paper quotes them, and have not
# compared them with the originals.
#
# The problem is the **location problem** in $d$ dimensions,
# $f = \tfrac12\|w - \mathbf{1} - (z + z')/2\|^2$ with vectors $z$ of fair signs. It has
# $\beta = \mu = 1$, and $L = 2\sqrt d$ on the cube $[0, 2]^d$ that its runs never leave. As in the
# paper's discussion, we take $T = n$.

# %%
problem = pl.problems.warped_mean(dim, warp=0, centre=1)
known = replace(problem.constants, lipschitz=2 * dim**0.5, tail=tail)


def rows(n):
    """Return each row's order at T = n, with its unknown constant set to 1."""
    at, log = dict(n=n, steps=n), np.log(1 / delta)
    cap = heavy_tails.minibatch_cap(n, batch_size)
    return {
        "Madden et al. †": pl.Bound.order(log / n),
        "Lei and Tang": pl.Bound.order((dim + log) * np.log(n) ** 2 * log**2 / n),
        "Li and Liu ‡": pl.Bound.order((dim + log) * log ** (2 * tail + 1) * np.log(n) / n),
        "Lei et al.": earlier.lei_2021(known, **at) + pl.Bound.order(1 / n),
        "Theorem 4.8": heavy_tails.theorem_4_8_excess(known, step_size=step_size, **at),
        "Theorem 4.11": heavy_tails.excess_order(known, power=cap, **at),
    }


# %%
sizes = np.array(ns)
orders = rows(sizes)
own = r"$\frac{{\Gamma_\theta}}{{\beta T}} + \frac{{C_\theta}}{{\beta n}}T^{{{}}}\log^{{3/2}}T$"
printed = [
    (r"$\ell/T$", "pointwise"),
    (r"$(d + \ell)\,\ell^2\log^2 n/n$", "pointwise"),
    (r"$(d + \ell)\,\ell^{2\theta+1}\log n/n$", "pointwise, sub-Weibull"),
    (r"$\frac1T + \frac{L^2}{\beta n}T^{\beta/(\beta+\mu)}$", "pairwise, Lipschitz"),
    (own.format("1/4"), "pairwise, sub-Weibull"),
    (own.format("b'"), "pairwise, sub-Weibull"),
]
report.table(
    {"Row": name, "Order": formula, "Setting": setting, "Value": bound.values[-1]}
    for (name, bound), (formula, setting) in zip(orders.items(), printed, strict=True)
)
report.say(
    r"Here $\ell = \log(1/\delta)$, $\Gamma_\theta = \Gamma(2\theta+1)$ and "
    r"$C_\theta = (4\theta)^\theta\sqrt{\Gamma_\theta}$. The values are at "
    f"$T = n$ = {sizes[-1]:,}, with each unknown constant set to 1."
)

# %% [markdown]
# † **Partly illegible** in our copy of the paper. The formula is pieced together from its fragments.
#
# ‡ **Partly illegible.** The row has one more logarithmic factor in $n$, whose power we cannot read. It
# is left out of the formula, the value and the figure.
#
# ## Which is smallest, and what is measured
#
# The three pairwise rows speak of three different steps, so we run all three: `step_size`, the cap
# $b'$ of Theorem 4.11, and the $\eta_1 = 1/\mu$ of Lei et al.


# %%
def excess_risk(n, step_size, batch_size):
    schedule, risks = pl.schedules.polynomial(step_size), []
    for done in range(0, repetitions, 1000):
        samples = problem.sample(n, min(1000, repetitions - done), (seed, done))
        run = pl.sgd(
            problem.loss, samples, schedule, n - 1, batch_size=batch_size, seed=(seed, done)
        )
        risks.extend(problem.excess(run.last))
    return risks


def measure(**settings):
    axis = pl.Axis("sample size $n = T$", n=ns, **settings)
    return axis.mean(excess_risk, "excess risk", frozen=dim / 2)


short = measure(step_size=step_size, batch_size=1)
capped = measure(step_size=heavy_tails.minibatch_cap(sizes, batch_size), batch_size=batch_size)
long = measure(step_size=1.0, batch_size=1)

# %%
about = "the location problem"
masked = short.judge(
    "theorem_4_8", claims.table_2_theorem_4_8, orders["Theorem 4.8"], about=f"{about}, small $n$"
)
frozen = capped.judge(
    "theorem_4_11", claims.table_2_theorem_4_11, orders["Theorem 4.11"], slope=-1, about=about
)
quick = long.record("long_steps", "Steps of 1/(μt)", algorithm="SGD", about=about)

caption = (
    "The six orders, with the smallest marked in grey, and three measured curves. The flat one is "
    "the algorithm of Theorem 4.11, whose bound falls while its excess risk does not."
)
with report.figure(caption) as (ax,):
    for name, bound in orders.items():
        ax.plot(sizes, bound.values, "--" if "Theorem" in name else ":", label=name)
    least = np.min([bound.values for bound in orders.values()], axis=0)
    ax.plot(sizes, least, color="0.5", alpha=0.3, linewidth=7, label="smallest")
    report.draw(ax, short, f"SGD, η₁ = {step_size:g}")
    report.draw(ax, capped, "minibatch, at $b'$")
    report.draw(ax, long, "SGD, η₁ = 1/μ")
pairwise = min([*orders][3:], key=lambda name: orders[name].values[-1])
report.say(
    f"Among the pairwise rows, the smallest at the last $n$ is that of {pairwise.rstrip('.')}."
)
report.show(masked, expect="consistent")
report.show(frozen, expect="violated", headline=True)
report.show(quick)

# %% [markdown]
# ## A logarithm can hide a false rate
#
# The row of Theorem 4.8 survives that experiment, although SGD falls only like $n^{-2\eta_1}$. Over
# sizes that we can simulate, $\log^{3/2} n$ grows almost as fast as the missing $n^{1/4}$.
#
# A closed form reaches farther. The excess risk is at least the part due to the mean of $w_T$, which is
# $\tfrac d2\prod_{t<T}(1 - \eta_1/t)^2$.

# %%
huge = np.geomspace(16, 1e20, 14)
left = dim / 2 * (special.poch(huge, -step_size) / special.gamma(1 - step_size)) ** 2
curve = pl.Curve.exact(huge, left, short.axis.label, "excess risk, from below")
bound = rows(huge)["Theorem 4.8"]
exposed = pl.judge(
    "theorem_4_8_far",
    claims.table_2_theorem_4_8,
    curve,
    bound,
    slope=-0.75,
    about=f"{about}, exactly",
)

report.plot(masked, exposed, caption="The same problem and the same row, near and then far.")
report.show(exposed, expect="violated", headline=True)

# %% [markdown]
# The proofs of both rows also assume a training risk of order $1/n$, which neither the theorems nor
# the table state, and which this problem does not have. [Theorem 4.8](theorem_4_8.ipynb) has the
# details.
#
# ## "Often slower than ours"
#
# At its best $T$, the bound of Lei et al. is of order $n^{-(\beta+\mu)/(2\beta+\mu)}$. The paper says
# that this is often slower than its own $n^{-3/4}$. As formulas it is always slower, because
# $\mu \le \beta$. But the [repaired rate](theorem_4_8.ipynb) for the paper's steps is
# $n^{-2\mu/(2\mu+\beta)}$, which ties with Lei et al. at $\mu = \beta$ and is slower otherwise.

# %%
best_steps = huge ** (2 / 3)  # β = μ, which is the best case for Lei et al.
theirs = earlier.lei_2021(known, n=huge, steps=best_steps) + pl.Bound.order(1 / best_steps)
curve = pl.Curve.exact(huge, bound.values, "sample size $n$", "order of Theorem 4.8")
formulas = pl.judge(
    "lei", claims.theorem_4_8_against_lei, curve, theirs, about="the formulas, each at its own $T$"
)

ratio = np.linspace(0, 1, 101)
with report.figure("The power of $1/n$ in each bound at its best $T$. Higher is faster.") as (ax,):
    ax.plot(ratio, np.full_like(ratio, 0.75), "--", label="Theorem 4.8, as printed")
    ax.plot(ratio, (1 + ratio) / (2 + ratio), ":", label="Lei et al.")
    ax.plot(ratio, 2 * ratio / (2 * ratio + 1), label="Theorem 4.8, repaired")
    ax.set(xlabel=r"$\mu/\beta$", ylabel="power of $1/n$")
report.show(formulas, expect="consistent")

# %% [markdown]
# The paper also notes that its rows have no $d$ in them, unlike two of the pointwise ones. That is so
# of the formulas, whose constants hide $K$ and the initial risk. On this problem the excess risk is
# exactly proportional to $d$, and so are $K^2$ and $F(0)$.
#
# ## Try it
#
# With a smaller step no closed form is needed: the simulation itself contradicts the row.
#
# ```bash
# pairlib sweep heavy_tails/table_2 --grid step_size=0.1,0.25 --out excess
# ```
