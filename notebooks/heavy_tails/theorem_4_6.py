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
# Theorem 4.6 holds, but its better power $T^{1/4}$ needs only the shorter steps and not the PL condition;
# it can be lowered to $T^{1/5}$. Corollary 4.7 holds too, by a new proof.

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
# Let $f \ge 0$ be $\beta$-smooth, and the noise be [sub-Weibull](sub_weibull.ipynb) with tail $\theta$ and
# scale $K$. Let every $F_S$ be $\mu$-PL, which means $\|\nabla F_S\|^2 \ge 2\mu(F_S - \min F_S)$. Run SGD with
# $\beta\eta_1 \le 1/4$. Then
#
# $$
# \epsilon = O\Big(\frac{T^{1/4}\log T}{n\sqrt\beta}\sqrt V\Big),
# $$
#
# where $V = a_1\,\mathbb{E}\min F_S + \Gamma\log T/\beta$, with $\Gamma = \Gamma(2\theta + 1)$ and
# $a_1 = 1 - \prod_{t<T}(1 - \mu\eta_t/2)$. The mean gap is of the order of $(4\theta)^\theta$ times this, plus
# $\mathbb{E}F_S(w_T)$.
# :::
#
# ```{include} _symbols.md
# ```
#
# Here the explicit form is $\epsilon \le 2p\,\eta_1\ell\,e^{\beta\eta_1\ell}\sqrt{2\beta R}$, with $\ell = \log(e(T-1))$ and
#
# $$
# \begin{aligned}
# R = {} & (1 - a_1)F(0) + a_1\,\mathbb{E}\min F_S \\
# & + \Gamma K^2\eta_1(\ell + 4\beta\eta_1).
# \end{aligned}
# $$
#
# Under PL the training risk moves from $F(0)$ towards its minimum, and $a_1$ says how far it has come.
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
# ## Stability against n, T and the tail
#
# Each axis is judged twice: against the explicit form, and against the printed order with
# [a constant that we prove](theorem_4_4.ipynb). We leave $\min F_S$ out of that order, which is the harder test.


# %%
def twins(problem, n, steps, step_size, growth=0):
    schedule = pl.schedules.polynomial(step_size)
    return pl.stability(
        problem, n, schedule, steps - 1, growth=growth, repetitions=repetitions, seed=seed
    )


def epsilon(axis):
    return axis.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0)


def least_risk(problem, n):
    return problem.risk(problem.minimiser) - problem.dim / (2 * n)


# %%
T, short = pl.log_grid(3, steps), max(steps // 100, 2)
tailed = [pl.problems.warped_mean(heavy=pl.noise.sub_weibull(theta)) for theta in tails]
fixed = dict(step_size=step_size / warped.constants.smoothness, power=1 / 4)
axes = {
    "n": pl.Axis(n=ns, steps=short, problem=warped, **fixed),
    "steps": pl.Axis.at_once(steps=T, n=n, problem=warped, **fixed),
    "tail": pl.Axis(tail=tails, problem=tailed, n=n, steps=short, **fixed),
}
axes = {name: axis.having(run=twins, least_risk=least_risk) for name, axis in axes.items()}
moved = axes["n"]["run"].travelled.mean() / np.linalg.norm(warped.minimiser)
fits = {"n": dict(slope=-1, fit=1, travelled=moved), "steps": {}, "tail": dict(fit=1)}

forms = {
    "": dict(bound=heavy_tails.theorem_4_6, about="explicit form"),
    "_order": dict(bound=repairs.printed_stability, about="printed order"),
}
found = [
    epsilon(axis).judge(name + suffix, claims.theorem_4_6, **form, **fits[name])
    for suffix, form in forms.items()
    for name, axis in axes.items()
]

report.plot(*found[:3], caption="The warped mean beside the explicit form, along each axis.")
report.show(*found, expect=["tight", "consistent", "consistent"] * 2, headline=True)
report.say(
    f"On the curve against $n$, a run covers {moved:.1%} of the way to $w^*$. Short steps are "
    "stable partly because they do not go far."
)

# %% [markdown]
# ## Corollary 4.7
#
# The paper's proof cites [Theorem 4.1(b)](theorem_4_1.ipynb), which fails. The corollary holds by the
# [proof of Corollary 4.5](theorem_4_4.ipynb), which needs neither PL nor the training risk. So we judge the
# printed order without that term.
#
# Joining the two results that the paper cites would give the explicit form $2\,\mathbb{E}F_S(w_T)$ plus
# $(4\theta)^\theta K$ times that of the theorem. That form is ours: the paper does not write it out.


# %%
def training_risk(problem, n, steps, step_size):
    samples = problem.sample(n, max(repetitions // 20, 2), seed)
    run = pl.sgd(problem.loss, samples, pl.schedules.polynomial(step_size), steps - 1, seed=seed)
    return pl.EmpiricalRisk(problem.loss, samples)(run.iterates).mean(axis=0)


def gap(axis):
    axis = axis.having(training_risk=training_risk)
    return abs(axis.mean(lambda run: run.gap, "generalisation gap", frozen=0))


gaps = {name: gap(axis) for name, axis in axes.items()}
order = claims.corollary_4_7, repairs.printed_gap
constant = claims.corollary_4_7_explicit, heavy_tails.corollary_4_7
printed = [gaps[k].judge(f"gap_{k}_order", *order, about="printed order", **fits[k]) for k in axes]
explicit = [gaps[k].judge(f"gap_{k}", *constant) for k in axes]

report.plot(printed[0], caption="The gap on the warped mean, beside the printed order.")
report.show(*printed, *explicit, expect=["tight"] + ["consistent"] * 5)

# %% [markdown]
# The explicit form fails on the [two points](theorem_4_1.ipynb) that refute Theorem 4.1(b), which are PL.
# We take $\eta_1 = 1/4$, $\theta = 1$ and $K = 1/100$.

# %%
far = pl.log_grid(2, 100)
left = np.cumprod(1 - 0.25 / np.arange(1, far[-1]))[far - 2]
quiet = replace(pl.problems.location().constants, tail=1, tail_scale=0.01)
two = pl.Axis.at_once(steps=far, n=2, step_size=0.25, constants=quiet, least_risk=0)
exact_gap = two.having(training_risk=left**2 / 4).exact(
    lambda: (1 - left) / 2, "generalisation gap"
)

report.show(exact_gap.judge("counterexample", *constant, about="two points"), expect="violated")

# %% [markdown]
# ## Where the power comes from
#
# The paper credits its $T^{1/4}$ to the tighter cap together with PL. The
# [repair of Theorem 4.4](theorem_4_4.ipynb) proves it from the cap alone, and the
# [lower power](theorem_4_2.ipynb) $T^{1/5}$ needs no PL either. To see what PL does, we need a PL problem on
# which twins part quickly.
#
# The **slide** has gradient $h(w) - a$, where $a = s(5 + u)/4$ and $u$ is the midpoint of two signs. Here
# $h(w) = -\lvert w\rvert$ up to $w = 1$, and $w - 2$ beyond. So the slide is concave from 0 to 1, yet always
# downhill, and it is PL with $\mu = s^2/(2 + 4s + s^2)$. We keep $s = 1/20$ at every horizon. Beside it we run the
# [ridge](theorem_4_2.ipynb) with the same noise. That is not PL, since its crest is flat.


# %%
def value(w, z, z2, params):
    a, x = params[0] * (5 + (z[0] + z2[0]) / 2) / 4, w[0]
    height = 1 - x * abs(x) / 2 if x <= 1 else (x - 2) ** 2 / 2
    return height + a * (2 - x) + a * a / 2


def gradient(w, z, z2, params, out):
    out[0] = (-abs(w[0]) if w[0] <= 1 else w[0] - 2) - params[0] * (5 + (z[0] + z2[0]) / 2) / 4


s = 1 / 20
noise = dict(noise_variance=s * s / 32, envelope_mean=s / 8, tail=1, tail_scale=0.75 * s)
known = pl.Constants(empirical_pl=s * s / (2 + 4 * s + s * s), **noise)
loss = pl.Loss(value, gradient, 1, params=[s], smoothness=1, symmetric=True)
slide = pl.problems.discrete(loss, [[-1], [1]], name="the slide", constants=known)
ridge = pl.problems.ridge(s / 4)
report.constants(slide, "smoothness", "empirical_pl")

# %% [markdown]
# We stop each run before it can leave the concave stretch of the slide.


# %%
def parting(problem, c):
    growth = repairs.amplification(slide.constants, steps=np.arange(2, steps + 1), step_size=c)
    last = 1 + np.sum(1.5 * s * growth <= 1)
    axis = pl.Axis.at_once(steps=pl.log_grid(3, max(last, 2)), n=n, step_size=c, growth=c)
    return epsilon(axis.having(problem=problem, least_risk=0, run=twins))


on_slide = {c: parting(slide, c) for c in (step_size, 0.5)}
on_ridge = {c: parting(ridge, c) for c in (step_size, 0.5)}
cases = {
    "pl_long_steps": (on_slide[0.5], r"with PL, at $\beta\eta_1 = 0.5$"),
    "no_pl_long_steps": (on_ridge[0.5], r"without PL, at $\beta\eta_1 = 0.5$"),
    "no_pl_short_steps": (on_ridge[step_size], rf"without PL, at $\beta\eta_1 = {step_size:g}$"),
}
powers = [
    measured.record(id, "Power of T", fit=0.3, algorithm="SGD", about=about)
    for id, (measured, about) in cases.items()
]
theorem = claims.theorem_4_6, heavy_tails.theorem_4_6
within = on_slide[step_size].judge("slide", *theorem, fit=0.3, about=slide.name)

with report.figure(
    "The slide, then the ridge. The slope follows the step, with PL or not.", 2
) as panels:
    titles = ("The slide, with PL", "The ridge, without PL")
    for ax, title, curves in zip(panels, titles, (on_slide, on_ridge), strict=True):
        ax.set_title(title)
        for c, curve in curves.items():
            report.draw(ax, curve, rf"$\beta\eta_1 = {c:g}$")
report.show(within, expect="consistent")
report.show(*powers)

# %% [markdown]
# The slopes lie a little above $\beta\eta_1$ because the distance grows like $T^{\beta\eta_1}$ less a constant.
# The two panels look alike, since both problems have curvature $-\beta$ here, and the same noise.
# So PL does not slow the parting. What it limits is how long the parting lasts on the slide: a larger $\mu$
# means a steeper start, and the runs reach the convex bowl sooner.
#
# ## Control: drop the step cap
#
# If PL were behind the $T^{1/4}$, that growth should survive longer steps. We take the bound
# $2pW\,\mathbb{E}G$ [from the noise](theorem_4_2.ipynb) at the cap, and multiply it by 4 to allow for steps four
# times as long. The slide should break it, at the same fixed $\mu$.


# %%
def capped_growth(constants, n, steps):
    return repairs.envelope_stability(constants, n=n, steps=steps, step_size=1 / 4) * 4


steep = pl.Axis.at_once(steps=pl.log_grid(3, 200, 16), n=n, step_size=1, problem=slide)
control = pl.Claim("Four times the step cap", r"stability $\mathbb{E}G\,T^{1/4}/n$", role="control")
uncapped = epsilon(steep.having(run=twins)).judge(
    "uncapped", control, capped_growth, about=r"the slide at $\beta\eta_1 = 1$"
)

report.check(
    uncapped,
    expect="violated",
    caption="The twins part like $T$ on the concave stretch. Then they enter the bowl, and close up.",
)

# %% [markdown]
# ## The gap in the proof, and the repair
#
# The proof shares the gaps of [Theorem 4.4](theorem_4_4.ipynb). It also bounds $R$ at each step by its value
# at the last one, although the part $(1 - a_1)F(0)$ falls with time. The explicit form has enough slack
# to survive, as a second bound on stability shows.
#
# ```{include} _repairs/noise_stability.md
# ```
#
# ```{include} _repairs/printed_constants.md
# ```

# %%
repair, sliding = (claims.noise_stability, repairs.noise_stability), on_slide[step_size]
slid = sliding.axis["run"].travelled[:, -1].mean() / 2  # The minimum lies near 2.

report.check(
    sliding.judge(
        "noise_slide", *repair, slope=step_size, fit=0.3, travelled=slid, about=slide.name
    ),
    epsilon(axes["n"]).judge("noise_warped", *repair, about=warped.name, **fits["n"]),
    expect="tight",
    caption=r"The bound $4pW\sigma$ on the slide and on the warped mean.",
)

# %% [markdown]
# ## Try it
#
# Past the cap the theorem is out of scope, while the repair goes on tracking the slide.
#
# ```bash
# papermill notebooks/heavy_tails/theorem_4_6.ipynb out.ipynb -p step_size 0.5
# ```
