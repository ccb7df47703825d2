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
# Theorem 4.9 holds, but its step cap all but freezes SGD at small batches, and it is the cap that makes
# large batches look less stable. The explicit form of Corollary 4.10 is false at $n = 2$, while its
# printed order holds if the noise has an envelope.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 4000  # Coupled runs behind each point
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
from functools import partial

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
# Keep the assumptions of [Theorem 4.6](theorem_4_6.ipynb), and its $\ell$, $\Gamma$ and $a_1$. Let each
# step average $b$ pairs, drawn with replacement, and let
#
# $$
# \beta\eta_1 \le b' = \frac{b}{2(n(n-1) + b - 1)}.
# $$
#
# Then $\epsilon \le (8/n)\,\eta_1\ell\,e^{\beta\eta_1\ell}\sqrt{2\beta R}$, where
#
# $$
# R = (1 - a_1)F(0) + a_1\,\mathbb{E}\min F_S + \Gamma K^2\eta_1\ell.
# $$
#
# The printed order is that of Theorem 4.6, with $T^{b'}$ for $T^{1/4}$. The mean generalisation gap is
# at most $(4\theta)^\theta K$ times the bound, plus $2\,\mathbb{E}F_S(w_T)$.
# :::
#
# The batch size enters through the cap alone. At $b = 1$ the cap is $1/(2n(n-1))$, at $b = n(n-1)$ it is
# about $1/4$, and it never reaches $1/2$. As for Corollary 4.7, the corollary's explicit form joins the
# two results that its proof cites.
#
# ## The experiment
#
# We use the [warped mean](theorem_4_6.ipynb), which is smooth, non-convex and PL, with noise that is
# sub-Weibull on average over the sample. Along each axis the step is fixed, at the longest that the cap
# allows at every point. Changing the tail leaves the variance alone.

# %%
warped = pl.problems.warped_mean(heavy=pl.noise.sub_weibull(tail))
beta = warped.constants.smoothness
report.constants(warped, "smoothness", "empirical_pl", "initial_risk", "tail", "tail_scale")


# %%
def twins(problem, n, steps, step_size, batch_size):
    schedule = pl.schedules.polynomial(step_size)
    return pl.stability(
        problem, n, schedule, steps - 1, batch_size=batch_size, repetitions=repetitions, seed=seed
    )


def least_risk(problem, n):
    return problem.risk(problem.minimiser) - problem.dim / (2 * n)


def at_one_step(axis):
    axis = axis.having(power=heavy_tails.minibatch_cap, least_risk=least_risk)
    c = step_size or np.min(axis.each(heavy_tails.minibatch_cap))
    return axis.having(step_size=float(c) / beta, run=twins)


# %%
T, short = pl.log_grid(3, steps), max(steps // 50, 2)
tailed = [pl.problems.warped_mean(heavy=pl.noise.sub_weibull(theta)) for theta in tails]
axes = {
    "steps": pl.Axis.at_once(steps=T, n=n, batch_size=batch_size, problem=warped),
    "n": pl.Axis(n=ns, steps=short, batch_size=batch_size, problem=warped),
    "batch": pl.Axis(batch_size=batch_sizes, n=n, steps=short, problem=warped),
    "tail": pl.Axis(tail=tails, problem=tailed, n=n, steps=short, batch_size=batch_size),
}
axes = {name: at_one_step(axis) for name, axis in axes.items()}
fits = {"steps": {}, "n": dict(slope=-1, fit=1), "batch": dict(fit=1), "tail": dict(fit=1)}


# %%
def epsilon(axis):
    return abs(axis.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0))


orders, explicit, printed = {}, [], []
for name, axis in axes.items():
    judge = partial(epsilon(axis).judge, claim=claims.theorem_4_9, **fits[name])
    explicit.append(judge(name, bound=heavy_tails.theorem_4_9, about="explicit form"))
    orders[name] = replace(axis.bound(heavy_tails.pl_stability_order), broken=explicit[-1].broken)
    printed.append(judge(f"{name}_order", bound=orders[name], about="printed order"))

report.check(
    *explicit,
    expect="within",
    headline=True,
    caption="At a fixed step, a larger batch does not push the twins apart.",
)
for finding in printed:
    report.show(finding, expect="within")

# %% [markdown]
# ## The cap freezes the algorithm
#
# Now give each batch size its own cap, as the paper does when it compares them. Stability then worsens
# with $b$, but only because the runs travel farther.

# %%
capped = axes["batch"].having(step_size=lambda power: float(power) / beta, run=twins)
own_cap = epsilon(capped).judge(
    "own_cap",
    claims.theorem_4_9,
    heavy_tails.theorem_4_9,
    fit=1,
    about="each batch size at its own cap",
)
travelled = capped.mean(lambda run: run.travelled, "distance")

with report.figure("The two curves rise together: the steps grow with the batch size.") as (ax,):
    report.draw(ax, own_cap.curve, "between the twins")
    report.draw(ax, travelled, "from the start")
report.show(own_cap, expect="consistent")
report.say(
    f"At $b = {batch_sizes[0]}$ a run travels {report.number(travelled.curve.values[0], 2)} of the "
    f"{report.number(np.linalg.norm(warped.minimiser), 2)} to $w^*$."
)

# %% [markdown]
# At small batches, running for longer does not help. On the noiseless quadratic $\tfrac12(w - 1)^2$, the share of the
# initial error that is left is exactly $\prod_{t<T}(1 - b'/t)^2$. Here it is at $n = 100$, after a million
# steps at the cap.

# %%
t = np.arange(1, 1_000_001)
frozen = {b: float(heavy_tails.minibatch_cap(100, b)) for b in (1, 32, 256, 9900)}
shares = {b: np.prod(1 - cap / t) ** 2 for b, cap in frozen.items()}
report.table(
    {"Batch size": b, "Cap $b'$": frozen[b], "Error left": f"{share:.2%}"}
    for b, share in shares.items()
)
about = "share of the error left at $b = 1$"
report.show(pl.record("frozen", "The step cap", shares[1], algorithm="minibatch SGD", about=about))

# %% [markdown]
# ## Corollary 4.10
#
# The first experiment's runs also give the gap. The explicit form is dominated by the training risk, so
# we judge the printed order without that term, which is a harder test.


# %%
def training_risk(problem, n, steps, step_size, batch_size):
    samples, schedule = problem.sample(n, 50, seed), pl.schedules.polynomial(step_size)
    run = pl.sgd(problem.loss, samples, schedule, steps - 1, batch_size=batch_size, seed=seed)
    return pl.EmpiricalRisk(problem.loss, samples)(run.iterates).mean(axis=0)


gap_form = claims.corollary_4_10_explicit, heavy_tails.corollary_4_10
explicit, printed = [], []
for name, axis in axes.items():
    axis = axis.having(training_risk=training_risk)
    gap = abs(axis.mean(lambda run: run.gap, "generalisation gap", frozen=0))
    explicit.append(gap.judge(f"gap_{name}", *gap_form, about=warped.name))
    order = orders[name] * np.ravel(
        axis.each(lambda constants: (4 * constants.tail) ** constants.tail)
    )
    printed.append(gap.judge(f"gap_{name}_order", claims.corollary_4_10, order, **fits[name]))

report.check(*printed, expect="within", caption="The gap beside the printed order.")
for finding in explicit:
    report.show(finding, expect="consistent")

# %% [markdown]
# At $n = 2$ and $b = 1$ the cap is $1/4$, so the [counterexample to Corollary 4.7](theorem_4_6.ipynb)
# applies again, with $K = 1/1000$ to offset a larger constant. As there, it refutes the explicit form and not the printed order.

# %%
far, quiet = (
    pl.log_grid(2, 100),
    replace(pl.problems.location().constants, tail=1, tail_scale=0.001),
)
left = np.cumprod(1 - 0.25 / np.arange(1, far[-1]))[far - 2]
two = pl.Axis.at_once(
    steps=far,
    n=2,
    step_size=0.25,
    constants=quiet,
    training_risk=left**2 / 4,
    least_risk=0,
    batch_size=1,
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
repaired = free.judge(
    "uncapped", claims.batch_stability, repairs.risk_stability, fit=1, about=r"$\beta\eta_1 = 1$"
)

report.check(repaired, expect="consistent", caption="Without the cap, the batch hardly matters.")

# %% [markdown]
# ## Control: a stronger rate
#
# Dropping the cap broke nothing, so the control is a rate that the paper does not claim. Averaging might
# seem to shrink the distance like $1/\sqrt b$. But a batch that gives a replaced point $1/b$ of the weight
# also meets it $b$ times as often.

# %%
stronger = free.judge(
    "stronger_rate",
    pl.Claim("A stronger rate", r"stability $1/\sqrt{b}$", role="control"),
    pl.Bound.order(np.array(batch_sizes) ** -0.5),
    slope=-0.5,
    fit=1,
    about=warped.name,
)

report.check(stronger, expect="violated", caption=r"The same runs do not follow $1/\sqrt{b}$.")

# %% [markdown]
# ## Try it
#
# The cap falls like $1/n^2$. Watch the distance travelled as the sample grows.
#
# ```bash
# papermill notebooks/heavy_tails/theorem_4_9.ipynb out.ipynb -p n 100
# ```
