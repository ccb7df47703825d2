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
# # Table 1: stability bounds compared
#
# The paper's four rows hold as orders, but the table sets side by side algorithms with different
# steps. At a common step the earlier bound of Shen et al. has the smaller power of $T$, and the
# printed condition for beating it is reversed once $T > L^2$.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 4000  # Coupled runs behind each curve
n: int = 50  # Sample size
steps: int = 2000  # Largest T, at which the table is evaluated
step_size: float = 0.25  # First step of SGD; Theorem 4.6 allows up to 0.25
batch_size: int = 4  # Batch size in the row of Theorem 4.9
tail: float = 1.0  # The θ in the formulas; this problem's noise is bounded, so any θ is valid

# %% tags=["hide-input"]
from dataclasses import replace
from itertools import product

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, earlier, heavy_tails

pl.check_parameters(globals(), step_size=(None, 1), tail=(0.5, 20))

# %% [markdown]
# ## The table
#
# The first two rows are Theorem 3.5 of {cite:t}`shen2019` and Theorem 15 of {cite:t}`lei2021`. We give
# them as the paper quotes them, and have not compared them with the originals. We read their
# constant as the first step $\eta_1$, and write $c = \beta\eta_1$. They bound *uniform* stability, a
# change in the loss, while the paper's rows bound a distance between parameters.
#
# To put numbers in, we need a problem that meets every row's assumptions. On all of $\mathbb{R}^d$
# only a constant risk is both Lipschitz and PL: the two together make it bounded, and near its
# supremum it has almost flat points. So we take the **location problem**,
# $f = \tfrac12(w - (z + z')/2)^2$ with fair signs $z$, on the interval $[-1, 1]$ that its runs never
# leave. There $L = 2$ and $\beta = \mu = 1$.

# %%
location = pl.problems.location()
known = replace(location.constants, lipschitz=2, tail=tail)
cap = float(heavy_tails.minibatch_cap(n, batch_size))


def rows(known, T, step_size=step_size):
    """Return each row's order, with its unknown constant set to 1."""
    at = dict(n=n, steps=T)
    return {
        "Shen et al.": earlier.shen_2019(known, step_size=step_size, **at),
        "Lei et al.": earlier.lei_2021(known, **at),
        "Theorem 4.2": pl.Bound.order(
            known.lipschitz * T**0.5 * np.log(T) / (known.smoothness * n)
        ),
        "Theorem 4.4": heavy_tails.stability_order(known, power=1 / 2, **at),
        "Theorem 4.6": heavy_tails.stability_order(known, power=1 / 4, **at),
        "Theorem 4.9": heavy_tails.stability_order(known, power=cap, **at),
    }


# %%
printed = {  # Each row's order times βn, what it assumes beside smoothness, and its βη₁.
    "Shen et al.": (r"$L^{2/(c+1)}T^{c/(c+1)}$", "Lipschitz", "$c$"),
    "Lei et al.": (r"$L^2T^{\beta/(\beta+\mu)}$", "Lipschitz, PL", r"$\beta/\mu$"),
    "Theorem 4.2": (r"$LT^{1/2}\log T$", "Lipschitz", r"$\le 1/2$"),
    "Theorem 4.4": (r"$\sqrt{\Gamma_\theta}\,T^{1/2}\log^{3/2}T$", "sub-Weibull", r"$\le 1/2$"),
    "Theorem 4.6": (r"$\sqrt{\Gamma_\theta}\,T^{1/4}\log^{3/2}T$", "PL, sub-Weibull", r"$\le 1/4$"),
    "Theorem 4.9": (r"$\sqrt{\Gamma_\theta}\,T^{b'}\log^{3/2}T$", "PL, sub-Weibull", r"$\le b'$"),
}
T = pl.log_grid(3, steps, 10)
orders = rows(known, T)
report.table(
    {
        "Row": name,
        r"Order, times $\beta n$": formula,
        "Assumes": assumes,
        r"$\beta\eta_1$": step,
        "Value": orders[name].values[-1],
    }
    for name, (formula, assumes, step) in printed.items()
)
report.say(
    r"Every row also assumes smoothness, and $\Gamma_\theta = \Gamma(2\theta+1)$. The values are at "
    f"$n$ = {n:,}, $T$ = {steps:,}, $c$ = {step_size:g} and $b'$ = {report.number(cap)}. Each sets an "
    "unknown constant to 1, so a smaller value is not by itself a better guarantee. A few of the "
    "ticks for assumptions are illegible in our copy, and come from the surrounding text."
)

# %% [markdown]
# ## Which is smallest, and what is measured
#
# We run SGD at `step_size`, and minibatch SGD at the largest step that Theorem 4.9 allows.


# %%
def measure(first_step, batch):
    schedule = pl.schedules.polynomial(first_step)
    sampling = dict(batch_size=batch, repetitions=repetitions, seed=seed)
    axis = pl.Axis.at_once(steps=T, run=pl.stability(location, n, schedule, T - 1, **sampling))
    return axis.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0)


def judged(id, measured, row, divisor=0):
    bound = orders[row].requiring({f"η₁ ≤ 1/({divisor}β)": step_size * divisor <= 1})
    return measured.judge(id, getattr(claims, f"table_1_{id}"), bound, about=location.name)


single, batched = measure(step_size, 1), measure(cap, batch_size)
found = [
    judged("theorem_4_2", single, "Theorem 4.2", 2),
    judged("theorem_4_4", single, "Theorem 4.4", 2),
    judged("theorem_4_6", single, "Theorem 4.6", 4),
    judged("theorem_4_9", batched, "Theorem 4.9"),
]

with report.figure("The six orders above two measured curves.") as (ax,):
    for name, bound in orders.items():
        ax.plot(T, bound.values, ":" if "et al." in name else "--", label=name)
    report.draw(ax, single, "SGD")
    report.draw(ax, batched, "minibatch, at $b'$")
for finding in found:
    report.show(finding, expect="consistent", headline=finding.id == "theorem_4_6")

# %% [markdown]
# This problem is convex, so its runs do not drift apart. The [ridge](theorem_4_2.ipynb) is one where
# they do. The row of Theorem 4.9 has almost no power of $T$, because its cap $b'$ all but
# [stops the algorithm](theorem_4_9.ipynb). In each of the paper's rows the power of $T$ is just the cap
# on $c$, and at that same $c$ the first row has the smaller power $c/(c+1)$.

# %%
long, slopes = np.geomspace(3, 1e8, 120), np.geomspace(0.1, 1000, 90)
grid = np.array(
    [[b.values for b in rows(replace(known, lipschitz=L), long).values()] for L in slopes]
)
caption = (
    "The smallest order for other $L$ and $T$: among all six rows, then without the minibatch row. "
    "The sub-Weibull rows have no $L$ in them, so they win where it is large."
)
with report.figure(caption, 2) as axes:
    for ax, count, title in zip(axes, (6, 5), ("All rows", "Single-pair SGD"), strict=True):
        best, colours = grid[:, :count].argmin(axis=1), [f"C{k}" for k in range(6)]
        ax.pcolormesh(long, slopes, best, cmap=ListedColormap(colours), vmin=-0.5, vmax=5.5)
        ax.set(title=title, xlabel="steps $T$", ylabel="$L$", xscale="log", yscale="log")
        ax.legend(handles=[Patch(color=f"C{k}", label=[*printed][k]) for k in np.unique(best)])

# %% [markdown]
# ## "Ours is tighter when…"
#
# The paper makes four such statements about these rows. They compare formulas, so we can test them
# exactly. Over a grid of constants with $\beta = 1$, we keep the settings that meet the stated
# condition, and take the largest ratio of the paper's order to the other. It should be at most 1.
#
# 1. **After Theorem 4.2.** That theorem beats Shen et al. when $c \le B/A - 1$, where
#    $A = \log(LT^{-1/2}\log T)$ and $B = \log(L^2/T)$.
# 2. **In Appendix C.7.3.** It beats the same order, there credited to {cite:t}`hardt2016`, when
#    $\log T \le L^{2/(c+1)-1}T^{c/(c+1)-1/2}$.
# 3. **After Theorem 4.2.** It beats Lei et al. because $\mu$ is usually very small. We read this as
#    $\mu \le \beta/10$, with $L \ge 1$.
# 4. **After Theorem 4.4.** That theorem beats Theorem 4.2, because $L$ may be very large or infinite.

# %%
t = np.geomspace(10, 1e8, 15)
settings = list(product(np.geomspace(0.3, 3e4, 11), np.geomspace(0.05, 20, 9), [0.01, 0.1, 1]))
tables = [rows(replace(known, lipschitz=L, empirical_pl=mu), t, c) for L, c, mu in settings]
L, c, mu = np.array(settings).T[:, :, None]


def compare(id, claim, ours, theirs, condition, about):
    ratios = np.array([table[ours].values / table[theirs].values for table in tables])
    worst = np.where(condition, ratios, 0).max(axis=0)
    met = worst > 0
    curve = pl.Curve.exact(t[met], worst[met], "steps $T$", "largest ratio of the orders")
    return pl.judge(id, claim, curve, pl.Bound.explicit(1), about=about)


# %%
condition = c <= np.log(L**2 / t) / np.log(L * np.log(t) / t**0.5) - 1
claim, about = claims.theorem_4_2_against_shen, "the main text's condition"
first = compare("shen", claim, "Theorem 4.2", "Shen et al.", condition, about)

condition = np.log(t) <= L ** (2 / (c + 1) - 1) * t ** (c / (c + 1) - 0.5)
claim, about = claims.theorem_4_2_against_hardt, "the appendix's condition"
second = compare("appendix", claim, "Theorem 4.2", "Shen et al.", condition, about)

claim, condition = claims.theorem_4_2_against_lei, (mu <= 0.1) & (L >= 1)
third = compare("lei", claim, "Theorem 4.2", "Lei et al.", condition, r"small $\mu$")

claim = claims.theorem_4_4_against_theorem_4_2
fourth = compare("no_lipschitz", claim, "Theorem 4.4", "Theorem 4.2", True, "any finite $L$")

report.check(
    first,
    second,
    expect=["violated", "consistent"],
    headline=True,
    caption="One comparison under the main text's condition, and then under the appendix's. Above "
    "the dashed line, the paper's order is the larger.",
)
report.show(third, expect="consistent")
report.show(fourth, expect="violated")

# %% [markdown]
# The first two conditions come from one inequality, $(c+1)A \le B$, and the appendix has it right. The
# main text divides by $A$, which is safe when $T < L^2$. For a long run $A$ and $B$ are both
# negative, and the condition should read $c \ge B/A - 1$. At $L = 1$, $T = 10^4$ and $c = 1/2$ the
# printed condition is met, yet Theorem 4.2 gives $921/n$ against $21.5/n$.
#
# The third statement is true of the formulas, but Lei et al. take steps at least $2\beta/\mu$ times as
# long. The fourth holds exactly when $L^2 \ge \Gamma_\theta\log T$. That includes the infinite $L$
# that the paper has in mind, and fails in the end for any finite one.
#
# ## Try it
#
# Give the minibatch row a batch as large as the set of pairs. Its cap passes $1/4$, and it loses its
# lead over Theorem 4.6.
#
# ```bash
# pairlib run heavy_tails/table_1 -p n 6 -p batch_size 30 -p steps 500 --out large_batch
# ```
