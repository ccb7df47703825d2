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
# # Hardt, Recht and Singer: Theorems 3.7 and 3.8
#
# Both bounds on the uniform stability of pointwise SGD hold, and are sharp. A linear loss attains the convex one,
# constant included. One bounded loss attains the order of the non-convex one in $T$ and $n$, for first steps up to $1/\beta$.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 20000  # Twin runs behind each point
n: int = 400  # Sample size on the curves against T
steps: int = 3000  # Largest T; the curves against n use a thirtieth of it
step_size: float = 1.0  # First step
ns: list[int] = [50, 100, 200, 400, 800]  # Sample sizes on the curves against n

# %% tags=["hide-input"]
import numpy as np
from sympy import Eq, Max, Min, Piecewise, exp, log

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims

pl.check_parameters(globals(), step_size=(None, 8))

# %% [markdown]
# ## The statements
#
# We follow the numbering of {cite:t}`hardt2016` in the ICML proceedings. Zhang et al. cite the two as Theorems 3.8 and 3.12.
# The paper also claims both for cycling through a random permutation. We treat only draws with replacement.
#
# :::{admonition} Theorem 3.7 of Hardt et al.
# :class: theorem
#
# Let $f$ be convex, $L$-Lipschitz and $\beta$-smooth, and let $\eta_t \le 2/\beta$. Then the uniform stability is at most
# $(2L^2/n)\sum_{t \le T}\eta_t$.
# :::
#
# :::{admonition} Theorem 3.8 of Hardt et al.
# :class: theorem
#
# Let $f$ be $L$-Lipschitz and $\beta$-smooth, with values in $[0, 1]$, and let $\eta_t \le a/(\beta t)$ never rise. Then the
# uniform stability is at most
#
# $$
# \frac{1 + 1/a}{n - 1}\Big(\frac{2aL^2T^a}{\beta}\Big)^{1/(1+a)}.
# $$
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
#
# A touch at step $t$ adds at most $2L\eta_t$ to the distance between the twins, and has probability $1/n$. For a
# convex loss no other step increases that distance, which gives Theorem 3.7.
#
# Otherwise step $k$ multiplies it by at most $1 + a/k$, and the steps after $t$ by at most $(T/t)^a$ in all. So
# a touch at $t$ accounts for at most $A/t^{1+a}$ of the difference in loss, where $A = 2aL^2T^a/\beta$. The whole
# difference is at most 1. Its mean is therefore at most
#
# $$
# \frac1n\int_0^\infty \min\{1, A/t^{1+a}\}\,dt,
# $$
#
# which is $(1 + 1/a)A^{1/(1+a)}/n$.
# :::
#
# ```{include} _symbols.md
# ```
#
# In every experiment here, the first point is $1$ in one sample and $-1$ in the other, and the rest are zeros.
# We take the loss at $z = 1$. Any one such choice gives a lower bound on the uniform stability.


# %%
def change(loss, n, updates):
    sample, schedule = np.eye(n, 1), pl.schedules.polynomial(step_size)
    runs = dict(at=[[1]], repetitions=repetitions, seed=seed)
    return pl.uniform_stability(loss, sample, -sample, schedule, updates, **runs)[:, :, 0]


def convex_bound(n, T, lipschitz, smoothness):
    total = step_size * np.cumsum(1 / np.arange(1, np.max(T) + 1))[np.subtract(T, 1)]
    cap = {"η ≤ 2/β": step_size * smoothness <= 2}
    return pl.Bound.explicit(2 * lipschitz**2 * total / np.array(n), cap)


# %% [markdown]
# ## Convex losses
#
# The logistic loss $\log(1 + e^{-zw})$ has $L = 1$ and $\beta = 1/4$. The linear loss $-zw$ has $L = 1$, and is smooth for every $\beta$.
#
# :::{admonition} Proposition P1 (on Theorem 3.7 of Hardt et al.): the constant is attained
# :class: theorem
#
# For $f = -zw$ with $\lvert z\rvert \le L$, the uniform stability is exactly $(2L^2/n)\sum_{t \le T}\eta_t$.
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
#
# Let the point that differs be $\pm L$. A touch at step $t$ parts the twins by $2L\eta_t$, always in the same
# direction, and other steps move both alike. At $z = L$ their losses differ by $L$ times their distance.
# :::

# %%
short, over_n, label = max(steps // 30, 1), pl.Axis(n=ns), "difference in loss"
logistic = pl.Loss.from_formula(lambda w, z, z2: log(1 + exp(-z[0] * w[0])), 1)
linear = pl.Loss.from_formula(lambda w, z, z2: -z[0] * w[0], 1)
curved = over_n.mean([change(logistic, size, short) for size in ns], label, frozen=0)
straight = over_n.mean([change(linear, size, short) for size in ns], label, frozen=0)

bound = convex_bound(ns, short, lipschitz=1, smoothness=1 / 4)
rate = curved.judge("convex", claims.hardt_3_7, bound, slope=-1, fit=1, about="the logistic loss")
equality = pl.Claim("Theorem 3.7, as an equality", r"$2L^2\sum\eta_t/n$", algorithm="SGD")
attained = straight.predict("attained", equality, bound, band=(0.7, 1.3), about="the linear loss")

report.show(
    rate,
    attained,
    expect=["tight", "consistent"],
    headline=True,
    caption=[
        "Twice the data halve the difference.",
        "On the linear loss, the runs lie on the bound.",
    ],
)

# %% [markdown]
# ## A loss that is not convex
#
# ```{include} _crest.md
# ```
#
# :::{admonition} Proposition P2 (on Theorem 3.8 of Hardt et al.): the order is attained
# :class: theorem
#
# Let $0 < a \le 1$ and $\Lambda = T^{a/(1+a)}$. For every $n$ and $T$, the uniform stability on the crest is at least
# $0.3\,aL^2\min\{1, \Lambda/n\}$.
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
#
# By symmetry the twins are at $w$ and $-w$. Put $u = 5w$, which never falls. While $u \le 8$, a touch at step $t$ adds $a/t$
# to it, and any other step adds $(a/t)\min\{u, 1\}$. At $z = 1$ the losses differ by $2L^2\Psi(u) \ge 2L^2\min\{u, 1\}$.
#
# For $a \le 1$ we have $1 + a/k \ge (1 + 1/k)^a$. So if the first touch is at step $t$, the last $u$ is at least
#
# $$
# \min\Big\{1, \frac at\Big(\frac{T + 1}{t + 1}\Big)^a\Big\}.
# $$
#
# For $t \le \Lambda$ this is at least $a/2$. Some touch comes that early with probability at least
# $(1 - 1/e)\min\{1, \lfloor\Lambda\rfloor/n\}$, and $\lfloor\Lambda\rfloor \ge \Lambda/2$.
# :::
#
# {cite:t}`zhang2022` give lower bounds for both theorems: of the same order for the first, and of order $T^a/n^{1+a}$
# for the second. We have not found Proposition P2 elsewhere. It needs samples that are chosen for the
# purpose, and says nothing of typical data.


# %%
def crest(w, z, z2):
    u = Max(-9, Min(5 * w[0], 9))
    psi = u - Max(u - 8, 0) ** 2 / 2 + Min(u + 8, 0) ** 2 / 2
    phi = Piecewise((u**2 / 2, abs(u) < 1), (abs(psi) - 0.5, True))
    return (9 - Piecewise((phi, Eq(z[0], 0)), (z[0] * psi, True))) / 25


def bounded_bound(n, T, a=step_size, lipschitz=1 / 5):
    inner = 2 * a * lipschitz**2 * np.power(T, a, dtype=float)
    return pl.Bound.explicit((1 + 1 / a) * inner ** (1 / (1 + a)) / np.subtract(n, 1))


# %%
loss, T = pl.Loss.from_formula(crest, 1), pl.log_grid(short, steps, 5)
by_steps = pl.Axis(steps=T).mean(change(loss, n, T), label, frozen=0)
by_n = over_n.mean([change(loss, size, short // 2 + 1) for size in ns], label, frozen=0)

on_crest = dict(claim=claims.hardt_3_8, fit=1, about="the crest")
power = step_size / (1 + step_size)
report.show(
    by_steps.judge("steps", bound=bounded_bound(n, T), slope=power, **on_crest),
    by_n.judge("n", bound=bounded_bound(ns, short // 2 + 1), slope=-1, **on_crest),
    expect="tight",
    headline=True,
    caption=[
        f"The difference grows like $T^{{{power:.2g}}}$, as the bound does.",
        "It falls like $1/n$.",
    ],
)

# %% [markdown]
# ## Control: drop convexity
#
# The convex bound grows only like $\log T$. On the crest it should fail.

# %%
control = pl.Claim("Theorem 3.7 without convexity", r"$2L^2\sum\eta_t/n$", role="control")
bound = convex_bound(n, T, lipschitz=1 / 5, smoothness=1)
not_convex = by_steps.judge("not_convex", control, bound, about="the crest")

report.show(not_convex, expect="violated", caption="The same runs, beside the convex bound.")

# %% [markdown]
# ## Try it
#
# At $a = 1/2$ the power of $T$ is $1/3$. The slope comes down to it only slowly, since the steps are shorter.
#
# ```bash
# pairlib run pointwise/theorem_3_7 -p step_size 0.5 --out half
# ```
