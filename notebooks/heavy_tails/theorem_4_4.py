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
# # Theorem 4.4: stability without a Lipschitz loss
#
# Theorem 4.4 holds, constant included, and it needs only a finite variance. The explicit form of
# Corollary 4.5 is false at $n = 2$, while its printed order holds if the noise has an envelope.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 8000  # Coupled runs behind each point
n: int = 50  # Sample size on the curves against T and the tail
steps: int = 3000  # Largest T; the other curves use a hundredth of it
step_size: float = 0.5  # First step; the theorem allows up to 0.5 here
tail: float = 1.0  # Sub-Weibull tail of the data, at unit variance
ns: list[int] = [25, 50, 100, 200, 400, 800, 1600]  # Sample sizes on the curves against n
tails: list[float] = [0.5, 0.75, 1.0, 1.5, 2.0]  # Tails on the curves against the tail

# %% tags=["hide-input"]
from dataclasses import replace
from functools import partial

import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, heavy_tails, repairs

pl.check_parameters(globals(), tails=(0.5, 20), step_size=(None, 4))

# %% [markdown]
# ## The statement
#
# :::{admonition} Theorem 4.4 and Corollary 4.5
# :class: theorem
#
# Let $f \ge 0$ be $\beta$-smooth, and the gradient noise be sub-Weibull with tail $\theta$ and scale
# $K$. Run SGD with $\eta_t = \eta_1/t$ and $\beta\eta_1 \le 1/2$. With $\ell = \log(e(T-1))$ and
# $\Gamma = \Gamma(2\theta + 1)$,
#
# $$
# \epsilon \le 2p\,\eta_1\ell\,e^{\beta\eta_1\ell}\sqrt{2\beta F(0) + \Gamma K^2(\ell + 1)},
# $$
#
# which is $O(\sqrt{\Gamma T}\log^{3/2}T/(\beta n))$. The mean generalisation gap is at most
# $(4\theta)^\theta K$ times this, plus $2\,\mathbb{E}F_S(w_T)$.
# :::
#
# This is [Theorem 4.2](theorem_4_2.ipynb) with the square root in the place of $L$. A smooth loss that
# is never negative has $\|\nabla f\|^2 \le 2\beta f$, so gradients stay moderate while the training
# risk does. The paper prints the orders, and leaves $f \ge 0$ unsaid; the explicit forms are where its
# proofs arrive.
#
# ## A double well with heavy tails
#
# The **well** is $f = \phi(w) - suw + s(1 + u^2) + s^2u^2/2$, where $u = (z + z')/2$ and $z$ is centred
# and sub-Weibull. The function $\phi$ is $1 - w^2/2$ up to $\lvert w\rvert = 1$, and
# $(\lvert w\rvert - 2)^2/2$ beyond. So $\beta = 1$, and there is no $L$. The last two terms keep
# $f \ge 0$. The gradient noise is $s$ times that of the location problem, so it is sub-Weibull on
# average over the sample. We make $s$ so small that the runs stay on the crest between the wells.


# %%
def value(w, z, z2, params):
    s, u, x = params[0], (z[0] + z2[0]) / 2, abs(w[0])
    phi = 1 - x * x / 2 if x <= 1 else (x - 2) ** 2 / 2
    return phi - s * u * w[0] + s * (1 + u * u) + (s * u) ** 2 / 2


def gradient(w, z, z2, params, out):
    slope = -w[0] if abs(w[0]) <= 1 else w[0] - 2 * np.sign(w[0])
    out[0] = slope - params[0] * (z[0] + z2[0]) / 2


# %%
def well(noise, s):
    def risk(w):
        phi = np.where(abs(w) <= 1, 2 - w * w, (abs(w) - 2) ** 2)[..., 0] / 2
        return phi + 1.5 * s + s * s / 4

    unit = pl.problems.location(noise).constants
    known = pl.Constants(noise_variance=s * s / 2, tail=unit.tail, tail_scale=s * unit.tail_scale)
    return pl.Problem(
        "the well",
        pl.Loss(value, gradient, 1, params=[s], smoothness=1, symmetric=True),
        lambda rng, shape: noise.draw(rng, (*shape, 1)),
        risk=risk,
        gradient=lambda w: np.where(abs(w) <= 1, -w, w - 2 * np.sign(w)),
        constants=known,
    )


s = 0.001 / steps**step_size
usual = well(pl.noise.sub_weibull(tail), s)
report.constants(usual, "smoothness", "initial_risk", "tail", "tail_scale", "noise_variance")

# %% [markdown]
# ## Stability against T, n and the tail
#
# Each axis is judged twice: against the explicit form, and against the printed order. Changing the
# tail leaves the variance of $z$ at 1.


# %%
def twins(problem, n, steps, step_size, repetitions):
    schedule = pl.schedules.polynomial(step_size)
    return pl.stability(
        problem, n, schedule, steps - 1, growth=step_size, repetitions=repetitions, seed=seed
    )


T, short = pl.log_grid(3, steps), max(steps // 100, 2)
tailed = [well(pl.noise.sub_weibull(theta), s) for theta in tails]
fixed = dict(step_size=step_size, power=0.5, repetitions=repetitions)
# The gap multiplies two heavy-tailed numbers, so the heavier tails need many more runs.
more = fixed | dict(repetitions=8 * repetitions)
axes = {
    "steps": pl.Axis.at_once(steps=T, n=n, problem=usual, **fixed).having(run=twins),
    "n": pl.Axis(n=ns, steps=short, problem=usual, **fixed).having(run=twins),
    "tail": pl.Axis(tail=tails, problem=tailed, n=n, steps=short, **more).having(run=twins),
}
fits = {"steps": dict(slope=step_size, fit=0.4), "n": dict(slope=-1), "tail": dict(fit=1)}

# %%
cap = {"η₁ ≤ 1/(2β)": step_size <= 0.5}
epsilon, explicit, printed = {}, [], []
for name, axis in axes.items():
    epsilon[name] = abs(axis.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0))
    judge = partial(epsilon[name].judge, claim=claims.theorem_4_4, **fits[name])
    explicit.append(judge(name, bound=heavy_tails.theorem_4_4, about="explicit form"))
    order = axis.bound(heavy_tails.stability_order).requiring(cap)
    printed.append(judge(f"{name}_order", bound=order, about="printed order"))

report.check(
    *explicit,
    expect=["tight", "tight", "consistent"],
    headline=True,
    caption="Compare the slopes, not the heights: the bound pays for gradients of size "
    r"$\sqrt{2\beta F(0)}$, and on the crest they are far smaller.",
)
for finding in printed:
    report.show(finding, expect="within")

# %% [markdown]
# The twins part like $T^{\beta\eta_1}$ only while they stay on the crest, so $s$ has to shrink as the
# horizon grows. No single well keeps up this rate for ever.
#
# ## Corollary 4.5
#
# The same runs give the gap. The explicit form is dominated by the training risk, which stays near 1
# here. We judge the printed order without that term, which is a harder test.


# %%
def training_risk(problem, run):
    # The population risk depends on the distance from the start alone.
    return np.maximum(problem.risk(run.travelled[..., None]).mean(0) - run.gap.mean(0), 0)


gap_form = claims.corollary_4_5_explicit, heavy_tails.corollary_4_5
explicit, printed = [], []
for name, axis in axes.items():
    axis = axis.having(training_risk=training_risk)
    gap = abs(axis.mean(lambda run: run.gap, "generalisation gap", frozen=0))
    explicit.append(gap.judge(f"gap_{name}", *gap_form, about="the well"))
    order = axis.bound(heavy_tails.gap_order).requiring(cap)
    fit = fits[name] | ({"fit": 1} if name == "n" else {})
    printed.append(gap.judge(f"gap_{name}_order", claims.corollary_4_5, order, **fit))

report.check(*printed, expect="within", caption="The gap beside the printed order.")
for finding in explicit:
    report.show(finding, expect="consistent")

# %% [markdown]
# The explicit form inherits the [two-point counterexample](theorem_4_1.ipynb) of Theorem 4.1(b): the
# location problem with $z = \pm1$, $n = 2$, $\eta_1 = 1/2$, $\theta = 1$ and $K = 1/100$. After one step
# the gap is $0.25$ and the bound is below $0.172$.

# %%
far, quiet = pl.log_grid(2, 100), replace(pl.problems.location().constants, tail=1, tail_scale=0.01)
left = np.cumprod(1 - 0.5 / np.arange(1, far[-1]))[far - 2]
two = pl.Axis.at_once(steps=far, n=2, step_size=0.5, constants=quiet, training_risk=left**2 / 4)
counterexample = two.exact(lambda: (1 - left) / 2, "generalisation gap", frozen=0).judge(
    "counterexample", *gap_form, about="two points, exactly"
)

report.check(
    counterexample,
    expect="violated",
    caption="Exact values. The bound fails wherever it is below the curve.",
)

# %% [markdown]
# This does not refute the printed order, which hides $K$. The [repair of Theorem 4.1](theorem_4_1.ipynb)
# proves that order when the noise has a sub-Weibull envelope, as it does on the well. Without an
# envelope we do not know whether it holds.
#
# ## The gap in the proof, and the repair
#
# The proof needs the size of a gradient *given* that its pair touches a replaced point, and bounds
# its size at a random pair. The two agree, by an argument that the paper omits. It also takes
# $\sum_t t^{-2} \le 1$. Mending both removes the logarithms, and shows that the tail enters only through
# the variance.
#
# ```{include} _repairs/risk_stability.md
# ```
#
# So we also try Student's law with 3 degrees of freedom. It has a variance, but it is not sub-Weibull
# for any $\theta$.

# %%
student = well(pl.noise.Noise(lambda rng, shape: rng.standard_t(3, shape) / 3**0.5), s)
beyond = axes["steps"].having(problem=student, run=twins)
on_student = beyond.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0)

repair = claims.risk_stability, repairs.risk_stability
repaired = epsilon["steps"].judge("repaired", *repair, about="sub-Weibull data", **fits["steps"])
polynomial = on_student.judge("student", *repair, about="Student's law", **fits["steps"])

report.check(
    repaired,
    polynomial,
    expect="tight",
    caption="Sub-Weibull data, then Student's law: little changes.",
)

# %% [markdown]
# ## Control: a stronger rate
#
# Dropping the sub-Weibull assumption broke nothing, so the control is a rate that the paper does not
# claim. On a convex loss the twins would part no faster than $\sum_t \eta_t$, which is of order $\log T$.

# %%
stronger = epsilon["steps"].judge(
    "stronger_rate",
    pl.Claim("A stronger rate", r"stability $\log T$", role="control"),
    pl.Bound.order(np.log(T)),
    fit=0.4,
    about="the well",
)

report.check(stronger, expect="violated", caption="The curve climbs away from the convex rate.")

# %% [markdown]
# ## Try it
#
# The slope against $T$ follows the step and ignores the tail.
#
# ```bash
# pairlib sweep heavy_tails/theorem_4_4 --grid tail=0.5,2 --grid step_size=0.25,0.5 --out tails
# ```
