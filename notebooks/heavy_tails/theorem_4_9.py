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
# # Theorem 4.9: stability of minibatch SGD
#
# Theorem 4.9 holds, and so does Corollary 4.10, by a new proof. Both extend to $\beta\eta_1 \le 1/2$, with
# that product as the power of $T$. The paper's step cap all but freezes SGD at small batches, and is what
# makes large batches look less stable.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 4000  # Coupled runs behind a point at full batch; other points use a quarter
n: int = 10  # Sample size on the curves against T, the batch size and the tail
steps: int = 1000  # Largest T; the other curves use a fiftieth of it
step_size: float = None  # First step, in units of 1/β; by default the cap b'
batch_size: int = 4  # Batch size on the curves against T, n and the tail
tail: float = 1.0  # Sub-Weibull tail of the data, at unit variance
ns: list[int] = [50, 100, 200, 400, 800, 1600]  # Sample sizes on the curves against n
batch_sizes: list[int] = [1, 3, 10, 30, 90]  # Batch sizes on the curves against b
tails: list[float] = [0.5, 1.0, 1.5, 2.0]  # Tails on the curves against the tail

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, heavy_tails, repairs

pl.check_parameters(globals(), tails=(0.5, 20), batch_sizes=(1, 100_000), step_size=(None, 4))

# %% [markdown]
# ## The statement
#
# :::{admonition} Theorem 4.9 and Corollary 4.10
# :class: theorem
#
# Let $f \ge 0$ be $\beta$-smooth, the noise be [sub-Weibull](sub_weibull.ipynb) with tail $\theta$ and scale $K$,
# and every $F_S$ be [$\mu$-PL](theorem_4_6.ipynb). Let each step average $b$ pairs, drawn with replacement, and let
#
# $$
# \beta\eta_1 \le b' = \frac{b}{2(n(n-1) + b - 1)}.
# $$
#
# Then $\epsilon$ and the mean gap have the orders of [Theorem 4.6](theorem_4_6.ipynb) and Corollary 4.7, with
# $T^{b'}$ for $T^{1/4}$. In brief, that is $T^{b'}\log^{3/2}T/n$.
# :::
#
# ```{include} _symbols.md
# ```
#
# Here the explicit form is $\epsilon \le (8/n)\,\eta_1\ell\,e^{\beta\eta_1\ell}\sqrt{2\beta R}$, with
#
# $$
# \begin{aligned}
# R = {} & (1 - a_1)F(0) + a_1\,\mathbb{E}\min F_S \\
# & + \Gamma(2\theta + 1)K^2\eta_1\ell,
# \end{aligned}
# $$
#
# where $\ell = \log(e(T-1))$ and $a_1 = 1 - \prod_{t<T}(1 - \mu\eta_t/2)$. The batch size enters through the cap
# alone. At $b = 1$ the cap is $1/(2n(n-1))$, at $b = n(n-1)$ it is about $1/4$, and it never reaches $1/2$.
#
# ## Batches large enough to move
#
# We use the [warped mean](theorem_4_6.ipynb), which is smooth, non-convex and PL, with noise that is
# sub-Weibull on average over the sample. Along each axis the step is fixed, at the longest that the cap
# allows at every point.

# %%
warped = pl.problems.warped_mean(heavy=pl.noise.sub_weibull(tail))
beta, way = warped.constants.smoothness, np.linalg.norm(warped.minimiser)
report.constants(warped, "smoothness", "empirical_pl", "initial_risk", "tail", "tail_scale")


# %%
def twins(problem, n, steps, step_size, batch_size, count=repetitions // 4 + 2):
    schedule = pl.schedules.polynomial(step_size)
    return pl.stability(
        problem, n, schedule, steps - 1, batch_size=batch_size, repetitions=count, seed=seed
    )


def least_risk(problem, n):
    return problem.risk(problem.minimiser) - problem.dim / (2 * n)


def at_the_cap(axis):
    c = step_size or np.min(axis.each(heavy_tails.minibatch_cap))
    axis = axis.having(power=heavy_tails.minibatch_cap, least_risk=least_risk)
    return axis.having(step_size=float(c) / beta, run=twins)


def epsilon(axis):
    return axis.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0)


def gap(axis):
    return abs(axis.mean(lambda run: run.gap, "generalisation gap", frozen=0))


# %% [markdown]
# The cap lets SGD move only if the batch grows like $n^2$. So we first take $b = n(n-1)$, for two steps. The
# corollary's printed order comes with [a constant that we prove](theorem_4_4.ipynb), and without its
# training-risk term.

# %%
sizes = np.array([5, 10, 20, 40])
full = pl.Axis(n=sizes, batch_size=sizes * (sizes - 1), steps=3, problem=warped, count=repetitions)
full = at_the_cap(full)
moved = full["run"].travelled.mean() / way
rate = dict(slope=-1, fit=1, travelled=moved, about="$b = n(n-1)$")

theorem = claims.theorem_4_9, heavy_tails.theorem_4_9
order = claims.corollary_4_10, repairs.printed_gap
report.check(
    epsilon(full).judge("full_batch", *theorem, **rate),
    gap(full).judge("gap_full_batch", *order, **rate),
    expect="tight",
    headline=True,
    caption=f"Stability and the gap at full batches. A run covers {moved:.1%} of the way to $w^*$.",
)

# %% [markdown]
# ## Small batches, where the cap freezes the algorithm
#
# At a fixed batch size the cap falls like $1/n^2$. The bounds are then met by runs that hardly leave
# their start, which shows little. We judge each axis against the explicit form and the printed order all
# the same.

# %%
T, short = pl.log_grid(3, steps), max(steps // 50, 2)
tailed = [pl.problems.warped_mean(heavy=pl.noise.sub_weibull(theta)) for theta in tails]
axes = {
    "n": pl.Axis(n=ns, steps=short, batch_size=batch_size, problem=warped),
    "steps": pl.Axis.at_once(steps=T, n=n, batch_size=batch_size, problem=warped),
    "batch": pl.Axis(batch_size=batch_sizes, n=n, steps=short, problem=warped),
    "tail": pl.Axis(tail=tails, problem=tailed, n=n, steps=short, batch_size=batch_size),
}
axes = {name: at_the_cap(axis) for name, axis in axes.items()}

forms = {
    "": dict(bound=heavy_tails.theorem_4_9, about="explicit form"),
    "_order": dict(bound=repairs.printed_stability, about="printed order"),
}
found = [
    epsilon(axis).judge(name + suffix, claims.theorem_4_9, **form)
    for suffix, form in forms.items()
    for name, axis in axes.items()
]

report.show(*found, expect="consistent")
report.say(
    f"Along the axis of $n$, a run covers a share "
    f"{report.number(axes['n']['run'].travelled.mean() / way, 2)} of the way to $w^*$."
)

# %% [markdown]
# Now give each batch size its own cap, as the paper does when it compares them. Stability then worsens
# with $b$, but only because the runs travel farther.

# %%
capped = axes["batch"].having(step_size=lambda power: float(power) / beta, run=twins)
own_cap = epsilon(capped).judge("own_cap", *theorem, fit=1, about="each batch size at its own cap")
travelled = capped.mean(lambda run: run.travelled, "distance")

with report.figure("The two curves rise together: the steps grow with the batch size.") as (ax,):
    report.draw(ax, own_cap.curve, "between the twins")
    report.draw(ax, travelled, "from the start")
report.show(own_cap, expect="consistent")

# %% [markdown]
# At small batches, running for longer does not help. On the noiseless quadratic $\tfrac12(w - 1)^2$, the
# share of the initial error that is left is exactly $\prod_{t<T}(1 - b'/t)^2$. Here it is at $n = 100$, after a
# million steps at the cap.

# %%
t = np.arange(1, 1_000_001)
caps = {b: float(heavy_tails.minibatch_cap(100, b)) for b in (1, 32, 256, 9900)}
shares = {b: np.prod(1 - cap / t) ** 2 for b, cap in caps.items()}
about = "share of the error left at $b = 1$"
frozen = pl.record("frozen", "The step cap", shares[1], algorithm="minibatch SGD", about=about)

report.table({"Batch size": b, "Cap $b'$": caps[b], "Error left": f"{shares[b]:.2%}"} for b in caps)
report.show(frozen)

# %% [markdown]
# ## Corollary 4.10
#
# The paper's proof cites [Theorem 4.1(b)](theorem_4_1.ipynb), which fails. The corollary holds by the
# [proof of Corollary 4.5](theorem_4_4.ipynb), which covers every batch size up to $\beta\eta_1 = 1/2$. Joining the
# two results that the paper cites would give an explicit form, $2\,\mathbb{E}F_S(w_T)$ plus $(4\theta)^\theta K$ times
# that of the theorem. Here are both, on the runs with small batches.


# %%
def training_risk(problem, n, steps, step_size, batch_size):
    samples, schedule = problem.sample(n, 50, seed), pl.schedules.polynomial(step_size)
    run = pl.sgd(problem.loss, samples, schedule, steps - 1, batch_size=batch_size, seed=seed)
    return pl.EmpiricalRisk(problem.loss, samples)(run.iterates).mean(axis=0)


gaps = {name: gap(axis.having(training_risk=training_risk)) for name, axis in axes.items()}
constant = claims.corollary_4_10_explicit, heavy_tails.corollary_4_10
printed = [gaps[k].judge(f"gap_{k}_order", *order, about="printed order") for k in axes]
explicit = [gaps[k].judge(f"gap_{k}", *constant) for k in axes]

report.show(*printed, *explicit, expect="consistent")

# %% [markdown]
# That explicit form is ours, and it fails at $n = 2$. With $b = 1$ the cap is $1/4$, so the
# [two points](theorem_4_1.ipynb) that refute Theorem 4.1(b) apply. We take $\theta = 1$ and $K = 1/1000$.

# %%
quiet = replace(pl.problems.location().constants, tail=1, tail_scale=0.001)
left = (1 - 1 / 4) * (1 - 1 / 8) * (1 - 1 / 12)  # The product of 1 - η over three steps.
two = pl.Axis(steps=[4], n=2, step_size=0.25, batch_size=1, constants=quiet, least_risk=0)
exact_gap = two.having(training_risk=left**2 / 4).exact(
    lambda: (1 - left) / 2, "generalisation gap"
)

report.show(exact_gap.judge("counterexample", *constant, about="two points"), expect="violated")

# %% [markdown]
# ## The gap in the proof, and the repair
#
# Let $\alpha_k$ count how often a batch draws pair $k$, whose gradient is $g_k$. The proof uses
#
# $$
# \mathbb{E}\Big\|\sum_k \alpha_k g_k\Big\|^2 \le \mathbb{E}[\alpha_1^2]\,\Big\|\sum_k g_k\Big\|^2.
# $$
#
# At a minimum of $F_S$ the right side is zero, while any noise makes the left side positive. The cap $b'$
# comes from this step alone. The [repair of Theorem 4.6](theorem_4_6.ipynb) proves the same bound for any
# $\beta\eta_1 \le 1/2$, and [stability from the initial risk](theorem_4_4.ipynb) holds for every batch size
# up to $\beta\eta_1 = 2$. We test the latter at $\beta\eta_1 = 1$, which is above the cap for every $b$.

# %%
free = epsilon(axes["batch"].having(step_size=1 / beta, run=twins))
repair = claims.batch_stability, repairs.risk_stability
repaired = free.judge("uncapped", *repair, fit=1, about=r"$\beta\eta_1 = 1$")

report.check(repaired, expect="consistent", caption="At one step size, the batch hardly matters.")

# %% [markdown]
# ## Control: a stronger rate
#
# Dropping the cap broke nothing, so the control is a rate that the paper does not claim. Averaging might
# seem to shrink the distance like $1/\sqrt b$. But a batch that gives a replaced point $1/b$ of the weight
# also meets it $b$ times as often.

# %%
control = pl.Claim("A stronger rate", r"stability $1/\sqrt{b}$", role="control")
shape = pl.Bound.order(np.array(batch_sizes) ** -0.5)
stronger = free.judge("stronger_rate", control, shape, slope=-0.5, fit=1, about=warped.name)

report.check(stronger, expect="violated", caption=r"The same runs do not follow $1/\sqrt{b}$.")

# %% [markdown]
# ## Try it
#
# The cap falls like $1/n^2$. Watch the distance travelled as the sample grows.
#
# ```bash
# papermill notebooks/heavy_tails/theorem_4_9.ipynb out.ipynb -p n 100
# ```
