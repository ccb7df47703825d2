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
# # A law for the excess risk
#
# Two variances predict the excess risk of ERM and of averaged SGD, constant included, in both the
# $1/n$ and the $1/n^2$ regime. They also say how many sampled pairs are enough: usually a small
# multiple of $n$, out of $n(n-1)/2$.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 1500  # Scales the number of runs; a larger n needs fewer, and gets fewer
ns: list[int] = [100, 200, 400]  # Sample sizes at which the law is tested
budget: float = 4.0  # Pairs that SGD averages over, in units of B*
burn_in: int = 200  # Updates before the averaging begins

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
from scipy.stats import binom
from sklearn.datasets import load_breast_cancer

import pairlib as pl
from pairlib import report
from pairlib.bounds import heavy_tails, learning_rates

pl.check_parameters(globals(), ns=(4, 4000), budget=(0.01, 100), burn_in=(0, 100_000))
ERM_BAND, SGD_BAND = (0.85, 1.15), (0.8, 1.3)

# %% [markdown]
# ## The law
#
# Let $H$ be the Hessian of $F$ at its minimiser $w^*$. Let $g(z, z')$ be a pair's gradient there,
# averaged over the pair's two orders. Split it into what each point explains alone,
# $g_1(z) = \mathbb{E}[g \mid z]$, and the rest, $g_2 = g - g_1(z) - g_1(z')$. Measure noise against
# curvature: write $s_1$, $s_2$ and $s$ for the trace of $H^{-1}$ times the covariance of $g_1$, of
# $g_2$ and of $\nabla f$. A symmetric loss has $s = 2s_1 + s_2$.
#
# :::{admonition} The excess-risk law
# :class: theorem
#
# Put
#
# $$
# v = \frac{4s_1}{n} + \frac{2s_2}{n(n-1)}, \qquad B^* = \frac{s}{v}.
# $$
#
# The mean excess risk of ERM is about $v/2$. That of SGD, averaged over $B$ sampled pairs, is about
#
# $$
# \frac v2 + \frac{s - v}{2B} \approx \frac v2\Big(1 + \frac{B^*}{B}\Big).
# $$
# :::
#
# So $B^*$ pairs double the ERM's excess risk, and $10B^*$ come within a tenth of it. For a symmetric
# loss $B^*$ lies between $n/2$ and $n(n-1)/2$, and it nears the top only when $s_1$ is almost zero.
#
# This is a limit for large $n$ and $B$ at a fixed dimension, and not a bound. It needs independent
# data, a loss that is twice differentiable near $w^*$, $H \succ 0$, a finite $s$, and a method that
# finds that minimiser. SGD's steps must fall like $t^{-a}$ with $1/2 < a < 1$. It needs neither
# convexity nor PL. None of it is new: the split is that of {cite:t}`hoeffding1948`, sampled pairs
# are the incomplete U-statistics of {cite:t}`blom1976`, the averaging is that of
# {cite:t}`polyak1992`, and {cite:t}`papa2015` study SGD on such samples.
#
# :::{admonition} Derivation
# :class: proof dropdown
#
# At $w^*$ the empirical gradient is twice the mean of $g_1$ over the points, plus the mean of $g_2$
# over the pairs. All these terms are centred and uncorrelated, so its covariance is exactly
#
# $$
# V = \frac4n\operatorname{Cov} g_1 + \frac{2}{n(n-1)}\operatorname{Cov} g_2,
# $$
#
# and $v = \operatorname{tr} H^{-1}V$. Near $w^*$ the excess risk is $\frac12(w - w^*)^\top H(w - w^*)$,
# and ERM has $\hat w - w^* \approx -H^{-1}\nabla F_S(w^*)$. Together these give the *linearised*
# excess risk $\frac12\nabla F_S^\top H^{-1}\nabla F_S$, whose mean is exactly $v/2$.
#
# The average of SGD's iterates obeys the same relation, with the mean gradient of its $B$ pairs in
# place of $\nabla F_S$. Given the sample, that mean is centred on $\nabla F_S$, and its covariance
# averages to $(\operatorname{Cov}\nabla f - V)/B$. This adds $(s - v)/(2B)$.
# :::
#
# ## Three problems
#
# The **warped mean** of [Theorem 5](../learning_rates/theorem_05.ipynb) has noise
# $\lambda(z + z')/2 + \kappa zz'$, so $s_1 = \lambda^2/4$ and $s_2 = \kappa^2$. We take both weights
# as 1. **Error-entropy regression** has three Gaussian features, and one label in ten is an outlier.
# Both are non-convex. For **real data** we maximise AUC with a penalised logistic loss, on the mean
# radius, texture and smoothness of the 569 tumours in scikit-learn's breast cancer data. Its rows
# are the population, so the risk is an exact sum. Nothing in the predictions is fitted to a run.


# %%
def newton(risk, w):
    """Take six Newton steps from each row of w, and say which rows have converged."""
    offsets = 1e-6 * np.eye(w.shape[1] + 1, w.shape[1], -1)
    for _ in range(6):
        slopes = risk.gradient(w[:, None] + offsets)
        hessians = (slopes[:, 1:] - slopes[:, :1]) / 1e-6
        w = w - np.linalg.solve(hessians, slopes[:, 0, :, None])[..., 0]
    return w, np.linalg.norm(risk.gradient(w), axis=1) < 1e-6


features, benign = load_breast_cancer(return_X_y=True)
features = features[:, [0, 1, 4]]
rows = np.column_stack([(features - features.mean(axis=0)) / features.std(axis=0), benign])
auc = pl.problems.discrete(pl.losses.ranking(alpha=0.01), rows, name="three columns of real data")
distinct = pl.EmpiricalRisk(auc.loss, rows)
# A row paired with itself costs only the penalty, which gives F from the fast sum behind F_S.
auc = replace(auc, risk=lambda w: distinct(w) + (0.005 * (w * w).sum(-1) - distinct(w)) / len(rows))
auc = replace(auc, minimiser=newton(auc, pl.erm(auc.loss, rows).w[None])[0][0])
warped, entropy = pl.problems.warped_mean(product=1), pl.problems.contaminated_regression()

# %%
inverse = {p: np.linalg.inv(p.hessian(p.minimiser)) for p in (warped, entropy, auc)}


def squared(problem, gradients):
    return ((gradients @ inverse[problem]) * gradients).sum(axis=-1)


# Error entropy has g = -(x - x') r exp(-r²/2), with r the difference of two noises. Its moments
# are Gaussian integrals, mixed over the variances a, b and c of up to three noises.
chance, (a, b, c) = np.array([0.9, 0.1]), np.ix_(*[np.array([0.25, 25])] * 3)
alone = a / ((1 + b) * (1 + c) + a * (2 + b + c)) ** 1.5 @ chance @ chance @ chance
paired = 2 * (b + c)[0] / (1 + 2 * (b + c)[0]) ** 1.5 @ chance @ chance
g = auc.loss.gradients(auc.minimiser, rows[:, None], rows)
traces = {  # s₁ and s
    warped: (0.25, 1.5),
    entropy: np.trace(inverse[entropy]) * np.array([alone, paired]),
    auc: (squared(auc, g.mean(axis=1)).mean(), squared(auc, g).mean()),
}


# %%
def law(s1, s, n, pairs=np.inf):
    """Return the predicted excess risk after so many pairs, and B*."""
    v = 4 * s1 / n + 2 * (s - 2 * s1) / (n * (n - 1))
    return v / 2 + (s - v) / (2 * pairs), s / v


def predicted(problem, n, pairs=np.inf):
    return law(*traces[problem], n, pairs)[0]


def pairs_for(problem, n, multiple=budget):
    return int(np.ceil(multiple * law(*traces[problem], n)[1]))


report.table(
    {"Problem": p.name, "$s_1$": s1, "$s_2$": s - 2 * s1, "$B^*/n$": law(s1, s, ns[0])[1] / ns[0]}
    for p, (s1, s) in traces.items()
)

# %% [markdown]
# ## The test
#
# Both methods start at 0. SGD takes one pair a step, with $\eta_t = \eta_0(1 + t/20)^{-0.6}$ and
# $\eta_0$ = 0.05, 0.3 and 2. Its burn-in is not counted in $B$.
#
# A single excess risk varies about as much as its own mean. So we use the linearised excess risk of
# the same sample and pairs as a *control variate*: subtract it from each run, and add back its exact
# mean. That leaves the mean as it is and removes most of the noise. It also leans on our formula for
# that exact mean, so the formula gets a check of its own below. ERM on the warped mean needs no
# simulation, since we can sum over the number of plus signs; there the law is exact at every $n$.

# %%
linear_ratios = []


def controlled(problem, n, fit, effort, pairs=np.inf):
    """Return excess risks less their control variate. `fit` gives w and its mean gradient at w*."""
    runs, found = max(int(effort * repetitions * min(100 / n, 1) ** 1.5), 8), []
    exact = predicted(problem, n, pairs)
    stream = "the breast cancer data" if problem is auc else problem.name
    for done in range(0, runs, 100):
        role = (seed, stream, pairs, done)
        w, gradient = fit(problem.sample(n, min(100, runs - done), role), role)
        linear = squared(problem, gradient) / 2
        linear_ratios.extend(linear / exact)
        found.extend(problem.excess(w) - linear + exact)
    return found


# %%
def erm_risks(problem, n, effort=1):
    def fit(samples, role):
        risk = pl.EmpiricalRisk(problem.loss, samples)
        w, done = np.zeros((len(samples), problem.dim)), np.zeros(len(samples), bool)
        if problem.loss.convex:  # Any method finds the same minimiser, and this one is faster.
            w, done = newton(risk, w + problem.minimiser / 2)
        if not done.all():
            w[~done] = pl.erm(problem.loss, samples[~done], starts=1, tolerance=1e-4).w
        return w, risk.gradient(problem.minimiser)

    return controlled(problem, n, fit, effort)


def over_signs(problem, n):
    """Return the exact mean excess risk of ERM on a warped mean in one dimension."""
    plus = np.arange(n + 1)
    samples = np.where(np.arange(n) < plus[:, None], 1.0, -1.0)[..., None]
    return binom.pmf(plus, n, 0.5) @ problem.excess(problem.empirical_minimiser(samples))


# %%
def sgd_risks(problem, n, pairs, skipped=burn_in, effort=1.8):
    def schedule(t):
        return {warped: 0.05, entropy: 0.3, auc: 2.0}[problem] * (1 + t / 20) ** -0.6

    def fit(samples, role):
        run = pl.sgd(problem.loss, samples, schedule, skipped + pairs, burn_in=skipped, seed=role)
        drawn = pl.drawn_pairs(n, skipped + pairs, repetitions=len(samples), seed=role)[:, skipped:]
        z = samples.reshape(-1, problem.width).take(drawn.T + n * np.arange(len(samples)), axis=0)
        return run.averages[:, 0], problem.loss.gradients(problem.minimiser, *z).mean(axis=0)

    return controlled(problem, n, fit, effort, pairs)


# %%
erm_law = pl.Claim("The law for ERM", "excess risk $v/2$", algorithm="ERM")
sgd_law = pl.Claim("The law for averaged SGD", "excess risk $(1 + B^*/B)v/2$", algorithm="SGD")


def compare(id, axis, risks, about, law_value=predicted):
    """Set the mean of the risks beside the law: that for SGD if they come from SGD."""
    problem, measure = axis["problem"], axis.exact if risks is over_signs else axis.mean
    claim, band = (sgd_law, SGD_BAND) if risks is sgd_risks else (erm_law, ERM_BAND)
    measured = measure(risks, "mean excess risk", frozen=problem.excess(np.zeros(problem.dim)))
    return measured.predict(id, claim, law_value, band=band, about=about)


def draw_ratios(ax, findings, band, title):
    ax.axhspan(*band, color="0.5", alpha=0.12, linewidth=0)
    for label, finding in findings.items():
        report.draw(
            ax, finding.curve.scaled(1 / finding.bound.values, "measured / predicted"), label
        )
    ax.set_title(title)


# %%
by_erm, by_sgd = {}, {}
for name, problem in {"warped": warped, "entropy": entropy, "real": auc}.items():
    over_n, about = pl.Axis(n=ns, problem=problem), problem.name
    risks = over_signs if problem is warped else erm_risks
    effort = 7 if problem is auc else 1  # Its runs vary most.
    by_erm[about] = compare(f"law_erm_{name}", over_n.having(effort=effort), risks, about)
    by_sgd[about] = compare(f"law_sgd_{name}", over_n.having(pairs=pairs_for), sgd_risks, about)

linearised = pl.predict(
    "control_variate",
    pl.Claim("The linearised excess risk", "mean $v/2$, or $(1 + B^*/B)v/2$"),
    pl.Curve.mean([1], [linear_ratios]),
    1,
    band=(0.95, 1.05),
    about="the control variate over its formula, in all the runs above",
)

with report.figure("Measured over predicted. The grey band is what we allow.", 2) as axes:
    draw_ratios(axes[0], by_erm, ERM_BAND, "ERM")
    draw_ratios(axes[1], by_sgd, SGD_BAND, f"Averaged SGD, $B = {budget:g}B^*$")
for finding in [*by_erm.values(), *by_sgd.values(), linearised]:
    report.show(finding, expect="consistent", headline=finding.id.endswith("real"))

# %% [markdown]
# ## Beside the papers' bounds
#
# The warped mean meets the hypotheses of both papers. Li and Liu's
# [Theorem 5](../learning_rates/theorem_05.ipynb) is drawn at $\delta = 1/2$, as a bound on the median.
# The heavy-tails paper's [Theorem 4.8](../heavy_tails/theorem_4_8.ipynb) is about its own short
# steps, at $T = n$. We draw the sum that its proof reaches, with the least possible training risk.
# That term does not shrink with $n$, and the theorem is [false as stated](../heavy_tails/errata.md).
#
# The second panel turns $\lambda$ down. One formula follows the risk from $1/n$ to $1/n^2$.

# %%
known, measured, sizes = warped.constants, by_erm[warped.name], np.array(ns)
start = float(warped.excess(np.zeros(1)))
least = warped.risk(warped.minimiser) - measured.bound.values
paper = dict(steps=sizes, step_size=0.25 / known.smoothness)
stability_bound = heavy_tails.corollary_4_7(
    known, n=sizes, least_risk=least, training_risk=least, **paper
) + heavy_tails.theorem_4_8(known, initial_gap=start + measured.bound.values[0], **paper)
uniform_bound = learning_rates.theorem_5(known, n=sizes, delta=0.5)


# %%
def regime_law(n, weight):
    return law(weight**2 / 4, weight**2 / 2 + 1, n)[0]


regimes = {}
for name, weight in {"1": 1, "0_2": 0.2, "0": 0}.items():
    problem = pl.problems.warped_mean(linear=weight, product=1)
    axis = pl.Axis(n=pl.log_grid(4, 1024), problem=problem, weight=weight)
    about = rf"the warped mean with $\lambda = {weight}$"
    regimes[weight] = compare(f"law_regime_{name}", axis, over_signs, about, regime_law)
above = [bound.values[-1] / measured.curve.values[-1] for bound in (uniform_bound, stability_bound)]

with report.figure(
    "Markers are measurements, and the lines through them are the law. The two bounds lie far above.",
    2,
) as (first, second):
    for ax, label, finding in [
        (first, "ERM", measured),
        (first, "averaged SGD", by_sgd[warped.name]),
        *[(second, rf"$\lambda = {weight}$", finding) for weight, finding in regimes.items()],
    ]:
        (line,) = ax.loglog(finding.curve.x, finding.bound.values, label=label)
        ax.plot(finding.curve.x, finding.curve.values, "o", color=line.get_color())
        ax.set(xlabel=finding.curve.axis, ylabel=finding.curve.quantity)
    first.plot(ns, uniform_bound.values, "--", label="Theorem 5")
    first.plot(ns, stability_bound.values, "-.", label="Theorem 4.8")
    first.set_title("The law and the bounds")
    second.set_title("ERM in both regimes")
report.say(
    f"At $n$ = {ns[-1]} the two bounds are {report.number(above[0], 2)} and "
    f"{report.number(above[1], 2)} times the ERM's excess risk."
)
for weight in (0.2, 0):
    report.show(regimes[weight], expect="consistent")

# %% [markdown]
# ## Where it fails
#
# With few points the ERM is too far from $w^*$ for a quadratic to describe the risk. And the law knows
# nothing of the way to $w^*$: an average that includes that journey forgets it only like $1/B^2$.

# %%
few = pl.Axis(n=[6, 16, 48], problem=entropy, effort=0.25)
small = compare("small_sample", few, erm_risks, f"{entropy.name}, few points")

pairs = sorted({pairs_for(auc, ns[0], multiple) for multiple in (1, 2.5, 6, 16)})
over_pairs = pl.Axis("pairs averaged $B$", pairs=pairs, problem=auc, n=ns[0], effort=1)
at_once = over_pairs.having(skipped=0, effort=0.2)
starts = {
    "with burn-in": compare("law_pairs", over_pairs, sgd_risks, f"{auc.name}, with a burn-in"),
    "without burn-in": compare("no_burn_in", at_once, sgd_risks, f"{auc.name}, with no burn-in"),
}

with report.figure("The law leaves its band at small $n$, and without a burn-in.", 2) as axes:
    draw_ratios(axes[0], {entropy.name: small}, ERM_BAND, "ERM on few points")
    draw_ratios(axes[1], starts, SGD_BAND, f"Averaged SGD at $n$ = {ns[0]}")
report.show(small, expect="violated")
report.show(starts["with burn-in"], expect="consistent")
report.show(starts["without burn-in"], expect="violated")

# %% [markdown]
# ## From one sample
#
# In practice $F$ is unknown. `pl.pair_budget` estimates $v/2$ and $B^*$ from a loss and one sample,
# and each [application](../applications/auc.ipynb) reports them for your data. It compares the
# gradients of pairs that share both points, one point or none, which estimates $V$ without bias. On
# large data it uses a pilot of pairs in which every row takes part.
#
# Putting the fitted $w$ in place of $w^*$ makes the estimated risk too small when $n$ is small. Much
# of that error cancels in the ratio $B^*$. For a singular $H$, or a hinge, the result carries a caveat.

# %%
found = [
    [pl.pair_budget(auc.loss, sample) for sample in auc.sample(n, 4 + repetitions // 40, seed)]
    for n in ns
]
risks, budgets = law(*traces[auc], sizes)
report.table(
    {
        "$n$": n,
        "$v/2$": risk,
        "Mean estimate of $v/2$": np.mean([one.excess_risk for one in estimates]),
        "$B^*$": pairs,
        "Mean estimate of $B^*$": np.mean([one.pairs for one in estimates]),
    }
    for n, risk, pairs, estimates in zip(ns, risks, budgets, found, strict=True)
)
curve = pl.Curve.mean(ns, [[one.pairs for one in row] for row in found], "sample size $n$", "$B^*$")
estimated = pl.predict(
    "plug_in",
    pl.Claim("The pair budget from one sample", "$B^* = s/v$"),
    curve,
    budgets,
    band=ERM_BAND,
    about=auc.name,
)
report.show(estimated, expect="consistent")

# %% [markdown]
# ## Try it
#
# How short may the burn-in be? The chapter on [optimisers](optimizers.ipynb) counts it as part of the cost.
#
# ```bash
# pairlib sweep beyond/excess_risk_law --grid burn_in=0,20,200 --out burn_in
# ```
