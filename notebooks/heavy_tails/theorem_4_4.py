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
# Theorem 4.4 holds, and it needs only a finite variance; its $T^{1/2}$ can be lowered to $T^{1/3}$.
# Corollary 4.5 holds too, by a new proof, although the constant that its own proof reaches fails at $n = 2$.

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
# Let $f \ge 0$ be $\beta$-smooth, and the noise be [sub-Weibull](sub_weibull.ipynb) with tail $\theta$ and
# scale $K$. Run SGD with $\beta\eta_1 \le 1/2$, and put $\Gamma = \Gamma(2\theta + 1)$. Then
#
# $$
# \epsilon = O\Big(\frac{\sqrt{\Gamma T}\log^{3/2}T}{\beta n}\Big).
# $$
#
# The mean gap is of the order of $(4\theta)^\theta$ times this, plus $\mathbb{E}F_S(w_T)$.
# :::
#
# ```{include} _symbols.md
# ```
#
# Here the explicit form is $\epsilon \le 2p\,\eta_1\ell\,e^{\beta\eta_1\ell}\sqrt R$, with $\ell = \log(e(T-1))$ and
# $R = 2\beta F(0) + \Gamma K^2(\ell + 1)$. That is [Theorem 4.2](theorem_4_2.ipynb) with $\sqrt R$ in the place of
# $L$. A smooth loss that is never negative has $\|\nabla f\|^2 \le 2\beta f$, so gradients stay moderate while
# the training risk does. The paper leaves $f \ge 0$ unsaid.
#
# ## A double well with heavy tails
#
# The **well** is $f = \phi(w) - suw + s(1 + u^2) + s^2u^2/2$, where $u = (z + z')/2$ and $z$ is centred
# and sub-Weibull, with variance 1. The function $\phi$ is $1 - w^2/2$ up to $\lvert w\rvert = 1$, and
# $(\lvert w\rvert - 2)^2/2$ beyond. So $\beta = 1$, and there is no $L$. The last two terms keep
# $f \ge 0$. The noise is $s$ times that of $u$, so it is sub-Weibull on average over the sample. The runs
# start on the crest, and slide towards the wells at $\pm2$.


# %%
def value(w, z, z2, params):
    s, u, x = params[0], (z[0] + z2[0]) / 2, abs(w[0])
    phi = 1 - x * x / 2 if x <= 1 else (x - 2) ** 2 / 2
    return phi - s * u * w[0] + s * (1 + u * u) + (s * u) ** 2 / 2


def gradient(w, z, z2, params, out):
    slope = -w[0] if abs(w[0]) <= 1 else w[0] - 2 * np.sign(w[0])
    out[0] = slope - params[0] * (z[0] + z2[0]) / 2


# %%
def well(noise, s=0.5):
    def risk(w):
        phi = np.where(abs(w) <= 1, 2 - w * w, (abs(w) - 2) ** 2)[..., 0] / 2
        return phi + 1.5 * s + s * s / 4

    unit = pl.problems.location(noise).constants
    tails = dict(tail=unit.tail, tail_scale=s * unit.tail_scale)
    return pl.Problem(
        "the well",
        pl.Loss(value, gradient, 1, params=[s], smoothness=1, symmetric=True),
        lambda rng, shape: noise.draw(rng, (*shape, 1)),
        risk=risk,
        gradient=lambda w: np.where(abs(w) <= 1, -w, w - 2 * np.sign(w)),
        constants=pl.Constants(noise_variance=s * s / 2, envelope_mean=s / 2**0.5, **tails),
    )


usual = well(pl.noise.sub_weibull(tail))
report.constants(usual, "smoothness", "initial_risk", "tail", "tail_scale", "noise_variance")

# %% [markdown]
# ## Stability against n, T and the tail
#
# Each axis is judged twice: against the explicit form, and against the printed order with a constant
# that we prove below. Changing the tail leaves the variance of $z$ at 1.


# %%
def twins(problem, n, steps, step_size):
    schedule = pl.schedules.polynomial(step_size)
    return pl.stability(
        problem, n, schedule, steps - 1, growth=step_size, repetitions=repetitions, seed=seed
    )


def epsilon(axis):
    return axis.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0)


def gap(axis):
    return abs(axis.mean(lambda run: run.gap, "generalisation gap", frozen=0))


def rate(axis, slope):
    """A claimed slope, and how far the runs went towards a well."""
    return dict(slope=slope, travelled=axis["run"].travelled[:, -1].mean() / 2)


# %%
T, short = pl.log_grid(3, steps), max(steps // 100, 2)
tailed = [well(pl.noise.sub_weibull(theta)) for theta in tails]
fixed = dict(step_size=step_size, power=1 / 2)
axes = {
    "n": pl.Axis(n=ns, steps=short, problem=usual, **fixed).having(run=twins),
    "steps": pl.Axis.at_once(steps=T, n=n, problem=usual, **fixed).having(run=twins),
    "tail": pl.Axis(tail=tails, problem=tailed, n=n, steps=short, **fixed).having(run=twins),
}
fits = {"n": rate(axes["n"], -1), "steps": {}, "tail": dict(fit=1)}

forms = {
    "": dict(bound=heavy_tails.theorem_4_4, about="explicit form"),
    "_order": dict(bound=repairs.printed_stability, about="printed order"),
}
found = [
    epsilon(axis).judge(name + suffix, claims.theorem_4_4, **form, **fits[name])
    for suffix, form in forms.items()
    for name, axis in axes.items()
]

report.plot(*found[:3], caption="The well beside the explicit form, against $n$, $T$ and the tail.")
report.show(*found, expect=["tight", "consistent", "consistent"] * 2, headline=True)

# %% [markdown]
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
# for any $\theta$. The [lower power of T](theorem_4_2.ipynb) carries over as well, with $\sqrt{\tau_*}$ for $L$.

# %%
student = well(pl.noise.Noise(lambda rng, shape: rng.standard_t(3, shape) / 3**0.5))
beyond = axes["n"].having(problem=student, run=twins)

repair = claims.risk_stability, repairs.risk_stability
burn_in = claims.risk_burn_in, repairs.risk_burn_in
report.check(
    epsilon(axes["n"]).judge("repaired", *repair, about="sub-Weibull data", **fits["n"]),
    epsilon(beyond).judge("student", *repair, about="Student's law", **rate(beyond, -1)),
    epsilon(axes["steps"]).judge("burn_in", *burn_in, about="sub-Weibull data"),
    expect=["tight", "tight", "consistent"],
    caption="The repair on sub-Weibull data and on Student's law, and the lower power of $T$.",
)

# %% [markdown]
# ## Corollary 4.5
#
# The paper's proof cites [Theorem 4.1(b)](theorem_4_1.ipynb), which fails. The corollary itself holds, and
# has no need of its training-risk term.
#
# ```{include} _repairs/risk_gap.md
# ```
#
# ```{include} _repairs/printed_orders.md
# ```
#
# The same runs give the gap. We judge the printed order without the training risk, which is the
# harder test. The proof's own explicit form is $2\,\mathbb{E}F_S(w_T)$ plus $(4\theta)^\theta K$ times that of the theorem.


# %%
def training_risk(problem, run):
    # The population risk depends on the distance from the start alone.
    return np.maximum(problem.risk(run.travelled[..., None]).mean(0) - run.gap.mean(0), 0)


gaps = {name: gap(axis.having(training_risk=training_risk)) for name, axis in axes.items()}
order = claims.corollary_4_5, repairs.printed_gap
constant = claims.corollary_4_5_explicit, heavy_tails.corollary_4_5
fits["n"] |= dict(fit=1)

printed = [gaps[k].judge(f"gap_{k}_order", *order, about="printed order", **fits[k]) for k in axes]
ours = gaps["n"].judge("risk_gap", claims.risk_gap, repairs.risk_gap, **fits["n"])
explicit = [gaps[k].judge(f"gap_{k}", *constant) for k in axes]

report.plot(printed[0], ours, caption=r"The gap beside the printed order, and beside $11pW\tau_*$.")
report.show(ours, *printed, *explicit, expect=["tight"] * 2 + ["consistent"] * 5)

# %% [markdown]
# That explicit form, which no statement prints, inherits the
# [two-point counterexample](theorem_4_1.ipynb) of Theorem 4.1(b). Take $f = \tfrac12(w - u)^2$ with $z = \pm1$,
# $n = 2$, $\eta_1 = 1/2$, $\theta = 1$ and $K = 1/100$. After one step the gap is $0.25$, and the explicit form
# is below $0.172$.

# %%
far = pl.log_grid(2, 100)
left = np.cumprod(1 - 0.5 / np.arange(1, far[-1]))[far - 2]
quiet = replace(pl.problems.location().constants, tail=1, tail_scale=0.01)
two = pl.Axis.at_once(steps=far, n=2, step_size=0.5, constants=quiet, training_risk=left**2 / 4)
exact_gap = two.exact(lambda: (1 - left) / 2, "generalisation gap", frozen=0)
counterexample = exact_gap.judge("counterexample", *constant, about="two points, exactly")

report.check(
    counterexample,
    expect="violated",
    caption="Exact values at $n = 2$. The form fails over the first few steps.",
)

# %% [markdown]
# ## Which repairs are sharp
#
# The bounds from $L$ and from $F(0)$ are not sharp in $T$, since a lower power holds. Those from the
# noise are: $2pW\,\mathbb{E}G$ for [stability](theorem_4_2.ipynb), $2pW\,\mathbb{E}G^2$ for
# [the gap](theorem_4_1.ipynb), and [$4pW\sigma$](theorem_4_6.ipynb). Here $G$ is an *envelope*, a bound on
# $\|\nabla f - \nabla F\|$ for each pair that holds at every $w$.
#
# ```{include} _repairs/lower_bounds.md
# ```
#
# The well is such a loss, if $z$ is a sign and $s = 1/W$. Its runs stay on the crest up to the last step.


# %%
def growth(steps):
    return repairs.amplification(usual.constants, steps=steps, step_size=step_size)


s = 1 / float(growth(steps))
crest = axes["steps"].having(problem=well(pl.noise.signs(), s), run=twins)

exact_claim = pl.Claim("The gap on the crest", "gap $s^2W/n$", algorithm="SGD")
least_gap = gap(crest).predict("least_gap", exact_claim, s * s * growth(T) / n, band=(0.8, 1.2))
envelope = claims.envelope_stability, repairs.envelope_stability
sharp = epsilon(crest).judge(
    "crest", *envelope, fit=0.4, about="the crest", **rate(crest, step_size)
)

report.check(
    least_gap,
    sharp,
    expect=["consistent", "tight"],
    caption=r"On the crest: the gap beside $s^2W/n$, and the stability beside $2pW\,\mathbb{E}G$.",
)

# %% [markdown]
# ## Control: a stronger rate
#
# Dropping the sub-Weibull assumption broke nothing, so the control is a rate that the paper does not
# claim. On a convex loss no step stretches the twins, and $W$ could be replaced by $\sum_t \eta_t \le \eta_1\ell$.


# %%
def unstretched(constants, n, steps):
    total = step_size * (1 + np.log(steps - 1))
    return pl.Bound.explicit(2 * heavy_tails.hit_chance(n) * constants.envelope_mean * total)


control = pl.Claim("A stronger rate", r"stability $\mathbb{E}G\log T/n$", role="control")
stronger = epsilon(crest).judge("stronger_rate", control, unstretched, about="the crest")

report.check(
    stronger, expect="violated", caption="The same runs beside the bound for a convex loss."
)

# %% [markdown]
# ## Try it
#
# The slope on the crest follows the step, and the $1/n$ ignores the tail.
#
# ```bash
# pairlib sweep heavy_tails/theorem_4_4 --grid tail=0.5,2 --grid step_size=0.25,0.5 --out tails
# ```
