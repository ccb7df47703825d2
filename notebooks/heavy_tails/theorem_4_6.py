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
# # Theorem 4.6: stability under PL
#
# Theorem 4.6 holds, but its better power $T^{1/4}$ comes from the shorter steps and not from the PL
# condition. The explicit form of Corollary 4.7 is false at $n = 2$, while its printed order holds if
# the noise has an envelope.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 6000  # Coupled runs behind each point
n: int = 50  # Sample size on the curves against T and the tail
steps: int = 2000  # Largest T; the other curves use a hundredth of it
step_size: float = 0.25  # First step, in units of 1/β; the theorem allows up to 0.25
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
# :::{admonition} Theorem 4.6 and Corollary 4.7
# :class: theorem
#
# Add to [Theorem 4.4](theorem_4_4.ipynb) that every $F_S$ is $\mu$-PL, and tighten the cap to
# $\beta\eta_1 \le 1/4$. Put $\ell = \log(e(T-1))$, $\Gamma = \Gamma(2\theta + 1)$, and
# $a_1 = 1 - \prod_{t<T}(1 - \mu\eta_t/2)$. Then $\epsilon \le 2p\,\eta_1\ell\,e^{\beta\eta_1\ell}\sqrt{2\beta R}$, where
#
# $$
# \begin{aligned}
# R = {} & (1 - a_1)F(0) + a_1\,\mathbb{E}\min F_S \\
# & + \Gamma K^2\eta_1(\ell + 4\beta\eta_1).
# \end{aligned}
# $$
#
# The printed order is
#
# $$
# \frac{T^{1/4}\log T}{n\sqrt\beta}\sqrt{a_1\,\mathbb{E}\min F_S + \Gamma\log T/\beta}.
# $$
#
# The mean generalisation gap is at most $(4\theta)^\theta K$ times the bound, plus $2\,\mathbb{E}F_S(w_T)$.
# :::
#
# Under PL the training risk moves from $F(0)$ towards its minimum, and $a_1$ says how far it has come.
# The paper writes out the corollary's order only. Its explicit form here joins the two results that
# its proof cites.
#
# ## A problem that meets every hypothesis
#
# The **warped mean** is $f = \tfrac12\|\phi(w - w^*) - (z + z')/2\|^2$, with $w^* = (3, 3)$. In its first
# coordinate $\phi(u) = u + 3\tanh u$ and $z$ is a sign, which makes it non-convex. In the second
# $\phi(u) = u$ and $z$ is sub-Weibull. As $\phi' \ge 1$, every $F_S$ is PL with $\mu = 1$. The noise is
# sub-Weibull on average over the sample, and changing its tail leaves its variance alone.

# %%
warped = pl.problems.warped_mean(heavy=pl.noise.sub_weibull(tail))
report.constants(warped, "smoothness", "empirical_pl", "initial_risk", "tail", "tail_scale")

# %% [markdown]
# ## Stability against T, n and the tail


# %%
def twins(problem, n, steps, step_size, growth=0):
    schedule = pl.schedules.polynomial(step_size)
    return pl.stability(
        problem, n, schedule, steps - 1, growth=growth, repetitions=repetitions, seed=seed
    )


def least_risk(problem, n):
    return problem.risk(problem.minimiser) - problem.dim / (2 * n)


T, short = pl.log_grid(3, steps), max(steps // 100, 2)
tailed = [pl.problems.warped_mean(heavy=pl.noise.sub_weibull(theta)) for theta in tails]
fixed = dict(step_size=step_size / warped.constants.smoothness, power=0.25)
axes = {
    "steps": pl.Axis.at_once(steps=T, n=n, problem=warped, **fixed),
    "n": pl.Axis(n=ns, steps=short, problem=warped, **fixed),
    "tail": pl.Axis(tail=tails, problem=tailed, n=n, steps=short, **fixed),
}
axes = {name: axis.having(run=twins, least_risk=least_risk) for name, axis in axes.items()}
fits = {"steps": {}, "n": dict(slope=-1, fit=1), "tail": dict(fit=1)}

# %%
cap = {"η₁ ≤ 1/(4β)": step_size <= 0.25}
epsilon, orders, explicit, printed = {}, {}, [], []
for name, axis in axes.items():
    epsilon[name] = abs(axis.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0))
    judge = partial(epsilon[name].judge, claim=claims.theorem_4_6, **fits[name])
    explicit.append(judge(name, bound=heavy_tails.theorem_4_6, about="explicit form"))
    orders[name] = axis.bound(heavy_tails.pl_stability_order).requiring(cap)
    printed.append(judge(f"{name}_order", bound=orders[name], about="printed order"))

report.check(*explicit, expect="within", caption="The warped mean stays below the bound.")
for finding in printed:
    report.show(finding, expect="within")

# %% [markdown]
# ## Corollary 4.7
#
# The same runs give the gap. The explicit form is dominated by the training risk, so we judge the
# printed order without that term, which is a harder test.


# %%
def training_risk(problem, n, steps, step_size):
    samples = problem.sample(n, max(repetitions // 20, 2), seed)
    run = pl.sgd(problem.loss, samples, pl.schedules.polynomial(step_size), steps - 1, seed=seed)
    return pl.EmpiricalRisk(problem.loss, samples)(run.iterates).mean(axis=0)


gap_form = claims.corollary_4_7_explicit, heavy_tails.corollary_4_7
explicit, printed = [], []
for name, axis in axes.items():
    axis = axis.having(training_risk=training_risk)
    gap = abs(axis.mean(lambda run: run.gap, "generalisation gap", frozen=0))
    explicit.append(gap.judge(f"gap_{name}", *gap_form, about=warped.name))
    order = orders[name] * np.ravel(
        axis.each(lambda constants: (4 * constants.tail) ** constants.tail)
    )
    printed.append(gap.judge(f"gap_{name}_order", claims.corollary_4_7, order, **fits[name]))

report.check(*printed, expect="within", caption="The gap beside the printed order.")
for finding in explicit:
    report.show(finding, expect="consistent")

# %% [markdown]
# The explicit form inherits the [two-point counterexample](theorem_4_1.ipynb) of Theorem 4.1(b), which
# is PL. Take $\eta_1 = 1/4$, $\theta = 1$ and $K = 1/100$. This does not refute the printed order. The
# repair of Theorem 4.1 proves that order when the noise has a sub-Weibull envelope, as it does on the
# warped mean. Without an envelope we do not know whether it holds.

# %%
far, quiet = pl.log_grid(2, 100), replace(pl.problems.location().constants, tail=1, tail_scale=0.01)
left = np.cumprod(1 - 0.25 / np.arange(1, far[-1]))[far - 2]
two = pl.Axis.at_once(
    steps=far, n=2, step_size=0.25, constants=quiet, training_risk=left**2 / 4, least_risk=0
)
counterexample = two.exact(lambda: (1 - left) / 2, "generalisation gap", frozen=0).judge(
    "counterexample", *gap_form, about="two points, exactly"
)

report.check(
    counterexample,
    expect="violated",
    caption="Exact values. The bound fails wherever it is below the curve.",
)

# %% [markdown]
# ## Where the power comes from
#
# The paper credits its $T^{1/4}$ to the tighter cap together with PL. To tell them apart we need a PL
# problem on which twins part quickly. The **slide** has gradient $h(w) - a$, where $a = s(2 + u)$ and
# $u$ is the midpoint of two signs. Here $h(w) = -\lvert w\rvert$ up to $w = 1$, and $w - 2$ beyond. So the
# slide is concave from 0 to 1, yet always downhill, and it is PL with $\mu = s^2/(2 + 4s + s^2)$.


# %%
def value(w, z, z2, params):
    a, x = params[0] * (2 + (z[0] + z2[0]) / 2), w[0]
    height = 1 - x * abs(x) / 2 if x <= 1 else (x - 2) ** 2 / 2
    return height + a * (2 - x) + a * a / 2


def gradient(w, z, z2, params, out):
    out[0] = (-abs(w[0]) if w[0] <= 1 else w[0] - 2) - params[0] * (2 + (z[0] + z2[0]) / 2)


s = 0.01 / steps ** max(step_size, 1)
known = pl.Constants(
    empirical_pl=s * s / (2 + 4 * s + s * s), noise_variance=s * s / 2, tail=1, tail_scale=3 * s
)
loss = pl.Loss(value, gradient, 1, params=[s], smoothness=1, symmetric=True)
slide = pl.problems.discrete(loss, [[-1], [1]], name="the slide", constants=known)


# %%
def parting(problem, c):
    axis = axes["steps"].having(problem=problem, step_size=c, growth=c, least_risk=0, run=twins)
    return axis.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0)


on_slide = {c: parting(slide, c) for c in (step_size, 0.5, 1.0)}
on_ridge = {c: parting(pl.problems.ridge(s), c) for c in (step_size, 0.5)}

# %%
attained = on_slide[step_size].judge(
    "slide", claims.theorem_4_6, heavy_tails.theorem_4_6, slope=step_size, fit=0.3, about=slide.name
)
cases = {
    "pl_long_steps": (on_slide[0.5], r"with PL, at $\beta\eta_1 = 0.5$"),
    "no_pl_short_steps": (on_ridge[step_size], rf"without PL, at $\beta\eta_1 = {step_size:g}$"),
    "no_pl_long_steps": (on_ridge[0.5], r"without PL, at $\beta\eta_1 = 0.5$"),
}
powers = [
    measured.record(id, "Power of T", fit=0.3, algorithm="SGD", about=about)
    for id, (measured, about) in cases.items()
]

with report.figure("The slope follows the step, with PL and without.", 2) as panels:
    for ax, name, curves in zip(panels, ("slide", "ridge"), (on_slide, on_ridge), strict=True):
        ax.set_title(f"The {name}")
        for c in dict.fromkeys((step_size, 0.5)):
            report.draw(ax, curves[c], rf"$\beta\eta_1 = {c:g}$")
report.show(attained, expect="tight", headline=True)
for finding in powers:
    report.show(finding)

# %% [markdown]
# The [ridge](theorem_4_2.ipynb) is not PL, since it has a flat crest. The slopes lie a little above
# $\beta\eta_1$ because the distance grows like $T^{\beta\eta_1}$ less a constant. As on the ridge, $s$
# shrinks as the horizon grows, and the slide's $\mu$ shrinks with it. The theorem allows any $\mu > 0$.
#
# ## Control: drop the step cap
#
# If PL were behind the $T^{1/4}$, it should survive longer steps. At $\beta\eta_1 = 1$ it does not.

# %%
control = pl.Claim("Four times the step cap", claims.theorem_4_6.rate, role="control")
uncapped = on_slide[1.0].judge(
    "uncapped", control, heavy_tails.stability_order, slope=0.25, about=slide.name
)

report.check(uncapped, expect="violated", caption="A PL problem climbs away from the order.")

# %% [markdown]
# ## The gap in the proof, and the repair
#
# The proof shares the gaps of Theorem 4.4. It also bounds $R$ at each step by its value at the last
# one, although the part $(1 - a_1)F(0)$ falls with time. The stated bound has enough slack to survive,
# as a second bound on stability shows.
#
# ```{include} _repairs/noise_stability.md
# ```
#
# ```{include} _repairs/printed_constants.md
# ```

# %%
repair = claims.noise_stability, repairs.noise_stability
sharp = on_slide[step_size].judge(
    "noise_slide", *repair, slope=step_size, fit=0.3, about=slide.name
)
in_n = epsilon["n"].judge("noise_warped", *repair, about=warped.name, **fits["n"])

report.check(
    sharp,
    in_n,
    expect="tight",
    caption=r"The bound $4pW\sigma$ on the slide and on the warped mean.",
)

# %% [markdown]
# ## Try it
#
# Past the cap the theorem is out of scope, while the repair goes on tracking the slide.
#
# ```bash
# papermill notebooks/heavy_tails/theorem_4_6.ipynb out.ipynb -p step_size 0.75
# ```
