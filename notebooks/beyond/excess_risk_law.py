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
# With many more points than weights, two variances predict the mean excess risk of ERM and of
# averaged SGD, constant included. When a weak penalty meets many weights or few positives, the truth
# can be several times the prediction, and this chapter maps where.
#
# The law also predicts how many sampled pairs are enough, after a burn-in. In our three test problems
# $n$ to $2n$ of them give twice the excess risk of ERM, and coming within 10% takes ten times as many.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 1500  # Scales the number of runs; a larger n needs fewer, and gets fewer
ns: list[int] = [100, 200, 400]  # Sample sizes at which the law is tested
budget: float = 4.0  # Pairs that SGD averages over, in units of B*
burn_in: int = 200  # Updates before the averaging begins
map_effort: int = 4  # Multiplies the number of fits in each setting of the map

# %% tags=["hide-input"]
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy.special import bdtr
from sklearn import datasets

import pairlib as pl
from pairlib import report
from pairlib.bounds import heavy_tails, learning_rates

pl.check_parameters(
    globals(), ns=(4, 4000), budget=(0.01, 100), burn_in=(0, 100_000), map_effort=(1, 100)
)
ERM_BAND, SGD_BAND = (0.85, 1.15), (0.8, 1.3)

# %% [markdown]
# ## The law
#
# The *excess risk* of $w$ is $F(w) - F(w^*)$, where $F$ is the mean loss of a fresh pair and $w^*$
# minimises it. ERM minimises $F_S$, the mean loss over the pairs of a sample of $n$ points.
#
# Let $H$ be the Hessian of $F$ at $w^*$. Let $g(z, z')$ be a pair's gradient there,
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
# So $B^*$ pairs give twice the ERM's excess risk, and $10B^*$ give 10% more than it. For a symmetric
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
# are the population, so the risk is an exact sum. Three of the 30 columns is a kind case, and
# [the map](#a-map-on-real-data) has harder ones. Nothing in the predictions is fitted to a run.


# %%
def newton(risk, w, steps=6):
    """Take Newton steps from each row of w, and say which rows have converged."""
    offsets = 1e-6 * np.eye(w.shape[1] + 1, w.shape[1], -1)
    for _ in range(steps):
        slopes = risk.gradient(w[:, None] + offsets)
        hessians = (slopes[:, 1:] - slopes[:, :1]) / 1e-6
        w = w - np.linalg.solve(hessians, slopes[:, 0, :, None])[..., 0]
    return w, np.linalg.norm(risk.gradient(w), axis=1) < 1e-6


def ranking_problem(rows, name, alpha, weight=1.0):
    """Return the problem whose population is these rows, with its minimiser."""
    loss = pl.losses.ranking(alpha=alpha, weight=weight)
    distinct = pl.EmpiricalRisk(loss, rows)

    def risk(w):  # A row paired with itself costs only the penalty, so F follows from the fast F_S.
        return distinct(w) * (1 - 1 / len(rows)) + alpha / 2 * (w * w).sum(-1) / len(rows)

    problem = replace(pl.problems.discrete(loss, rows, name=name), risk=risk)
    return replace(problem, minimiser=newton(problem, pl.erm(loss, rows).w[None], 1)[0][0])


# %%
features, benign = datasets.load_breast_cancer(return_X_y=True)
features = features[:, [0, 1, 4]]
rows = np.column_stack([(features - features.mean(axis=0)) / features.std(axis=0), benign])
auc = ranking_problem(rows, "breast cancer, 3 columns", alpha=0.01)
warped, entropy = pl.problems.warped_mean(product=1), pl.problems.contaminated_regression()


# %%
def squared(problem, gradients):
    inverse = np.linalg.inv(hessian(problem))
    return np.einsum("...k,...k", gradients @ inverse, gradients)


@cache
def hessian(problem):
    return problem.hessian(problem.minimiser)


def summed_traces(problem, rows):
    """Return s₁ and s, for a problem whose population is these rows."""
    g = problem.loss.gradients(problem.minimiser, rows[:, None], rows)
    return squared(problem, g.mean(axis=1)).mean(), squared(problem, g).mean()


# %%
# Error entropy has g = -(x - x') r exp(-r²/2), with r the difference of two noises. Its moments
# are Gaussian integrals, mixed over the variances a, b and c of up to three noises.
chance, (a, b, c) = np.array([0.9, 0.1]), np.ix_(*[np.array([0.25, 25])] * 3)
alone = a / ((1 + b) * (1 + c) + a * (2 + b + c)) ** 1.5 @ chance @ chance @ chance
paired = 2 * (b + c)[0] / (1 + 2 * (b + c)[0]) ** 1.5 @ chance @ chance
traces = {  # s₁ and s
    warped: (0.25, 1.5),
    entropy: np.trace(np.linalg.inv(hessian(entropy))) * np.array([alone, paired]),
    auc: summed_traces(auc, rows),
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
    for done in range(0, runs, 100):
        role = (seed, problem.name, pairs, done)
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
    return np.diff(bdtr(plus, n, 0.5), prepend=0) @ problem.excess(
        problem.empirical_minimiser(samples)
    )


# %%
def sgd_risks(problem, n, pairs, skipped=burn_in, effort=1.2):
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


def compare(id, problem, measured, law_values, about, pairs=False):
    """Set a mean excess risk beside the law: that for SGD if it averaged over pairs."""
    claim, band = (sgd_law, SGD_BAND) if pairs else (erm_law, ERM_BAND)
    at_start = problem.excess(np.zeros(problem.dim))
    return measured.predict(id, claim, law_values, band=band, about=about, frozen=at_start)


def draw_ratios(ax, findings, band, title):
    ax.axhspan(*band, color="0.5", alpha=0.12, linewidth=0)
    for label, finding in findings.items():
        report.draw(
            ax, finding.curve.scaled(1 / finding.bound.values, "measured / predicted"), label
        )
    ax.set_title(title)


# %%
over_n, sizes, LABEL, by_erm, by_sgd = pl.Axis(n=ns), np.array(ns), "mean excess risk", {}, {}
for name, problem in {"real": auc, "entropy": entropy, "warped": warped}.items():
    if problem is warped:
        risks = over_n.exact([over_signs(problem, n) for n in ns], LABEL)
    else:  # The runs on real data vary most.
        risks = over_n.mean([erm_risks(problem, n, 4 if problem is auc else 1) for n in ns], LABEL)
    about, pairs = problem.name, np.array([pairs_for(problem, n) for n in ns])
    by_erm[about] = compare(f"law_erm_{name}", problem, risks, predicted(problem, sizes), about)
    risks = over_n.mean(
        [sgd_risks(problem, n, int(B)) for n, B in zip(ns, pairs, strict=True)], LABEL
    )
    law_values = predicted(problem, sizes, pairs)
    by_sgd[about] = compare(f"law_sgd_{name}", problem, risks, law_values, about, pairs=True)

# %%
over_formula = pl.Curve.mean([1], [linear_ratios])
linearised = pl.predict(
    "control_variate",
    pl.Claim("The linearised excess risk", "mean $v/2$, or $(1 + B^*/B)v/2$"),
    over_formula,
    1,
    band=(0.95, 1.05),
    frozen=over_formula,  # It checks our formula, and no algorithm enters it.
    about="the control variate over its formula, in all the runs above",
)

caption = "Measured over predicted. A band wholly outside the grey strip would refute the law."
for title, found, band in [
    ("ERM", by_erm, ERM_BAND),
    (f"Averaged SGD, $B = {budget:g}B^*$", by_sgd, SGD_BAND),
]:
    shown = dict(findings=list(found.values()), expect="consistent", headline=found is by_erm)
    with report.figure(caption, **shown) as (ax,):
        draw_ratios(ax, found, band, title)
report.show(linearised, expect="consistent")

# %% [markdown]
# ## Beside the papers' bounds
#
# The warped mean meets the hypotheses of both papers. Li and Liu's
# [Theorem 5](../learning_rates/theorem_05.ipynb) is drawn at $\delta = 1/2$, as a bound on the median.
# The heavy-tails paper's [Theorem 4.8](../heavy_tails/theorem_4_8.ipynb) is about its own short
# steps, at $T = n$. We draw the sum that its proof reaches, with the least possible training risk.
# That term does not shrink with $n$. The theorem itself is [false as stated](../heavy_tails/errata.md),
# which this figure does not test.
#
# These compare a prediction with worst-case guarantees, so the distance is no fault of the bounds.
# The second panel turns $\lambda$ down. One formula follows the risk from $1/n$ to $1/n^2$.

# %%
known, measured = warped.constants, by_erm[warped.name]
start = float(warped.excess(np.zeros(1)))
least = warped.risk(warped.minimiser) - measured.bound.values
paper = dict(steps=sizes, step_size=0.25 / known.smoothness)
stability_bound = heavy_tails.corollary_4_7(
    known, n=sizes, least_risk=least, training_risk=least, **paper
) + heavy_tails.theorem_4_8(known, initial_gap=start + measured.bound.values[0], **paper)
uniform_bound = learning_rates.theorem_5(known, n=sizes, delta=0.5)

# %%
regimes, many = {}, pl.log_grid(4, 1024)
for name, weight in {"1": 1, "0_2": 0.2, "0": 0}.items():
    problem = pl.problems.warped_mean(linear=weight, product=1)
    risks = pl.Axis(n=many).exact([over_signs(problem, n) for n in many], LABEL)
    law_values = law(weight**2 / 4, weight**2 / 2 + 1, many)[0]
    about = rf"the warped mean with $\lambda = {weight}$"
    regimes[weight] = compare(f"law_regime_{name}", problem, risks, law_values, about)
above = [bound.values[-1] / measured.curve.values[-1] for bound in (uniform_bound, stability_bound)]

with report.figure(
    "Markers are measurements, and the lines through them are the law. The two bounds lie far above.",
    2,
    findings=[regimes[0.2], regimes[0]],
    expect="consistent",
) as (first, second):
    for ax, label, finding in [
        (first, "ERM", measured),
        (first, "averaged SGD", by_sgd[warped.name]),
        *[(second, rf"$\lambda = {weight}$", finding) for weight, finding in regimes.items()],
    ]:
        (line,) = ax.loglog(finding.curve.x, finding.bound.values, label=label)
        ax.plot(
            finding.curve.x,
            finding.curve.values,
            "o",
            color=line.get_color(),
            gid=f"{label}, measured",
        )
        ax.set(xlabel=finding.curve.axis, ylabel=finding.curve.quantity)
    first.plot(ns, uniform_bound.values, "--", label="Theorem 5")
    first.plot(ns, stability_bound.values, "-.", label="Theorem 4.8")
    first.set_title("The law and the bounds")
    second.set_title("ERM in both regimes")
report.say(
    f"At $n$ = {ns[-1]} the two bounds are {report.number(above[0], 2)} and "
    f"{report.number(above[1], 2)} times the ERM's excess risk."
)

# %% [markdown]
# ## Where it fails
#
# With few points the ERM is too far from $w^*$ for a quadratic to describe the risk. And the law knows
# nothing of the way to $w^*$: an average that includes that journey forgets it only like $1/B^2$.

# %%
few = [6, 16, 48]
risks = pl.Axis(n=few).mean([erm_risks(entropy, n, effort=0.15) for n in few], LABEL)
law_values = predicted(entropy, np.array(few))
small = compare("small_sample", entropy, risks, law_values, f"{entropy.name}, few points")

with report.figure(
    "On few points the truth is above the law.", findings=[small], expect="violated"
) as (ax,):
    draw_ratios(ax, {entropy.name: small}, ERM_BAND, "ERM on few points")

# %%
pairs, starts = sorted({pairs_for(auc, ns[0], multiple) for multiple in (1, 2.5, 6, 16)}), {}
over_pairs = pl.Axis("pairs averaged $B$", pairs=pairs)
law_values = predicted(auc, ns[0], np.array(pairs))
for id, words, skipped, effort in [("law_pairs", "a", burn_in, 1), ("no_burn_in", "no", 0, 0.2)]:
    risks = over_pairs.mean([sgd_risks(auc, ns[0], B, skipped, effort) for B in pairs], LABEL)
    about = f"{auc.name}, with {words} burn-in"
    starts[f"{words} burn-in"] = compare(id, auc, risks, law_values, about, pairs=True)

shown = dict(findings=list(starts.values()), expect=["consistent", "violated"])
with report.figure("Without a burn-in, the runs leave the grey strip.", **shown) as (ax,):
    draw_ratios(ax, starts, SGD_BAND, f"Averaged SGD at $n$ = {ns[0]}")

# %% [markdown]
# ## From one sample
#
# In practice $F$ is unknown. `pl.pair_budget` *estimates* $v/2$ and $B^*$ from a loss and one sample,
# and each [application](../applications/auc.ipynb) reports them for your data. It compares the
# gradients of pairs that share both points, one point or none, which estimates $V$ without bias at a
# fixed $w$. On large data it uses a pilot of pairs in which every row takes part.
#
# But the fitted $w$ leans towards its own rows, and so hides part of their noise. Much of that error
# cancels in the ratio $B^*$.


# %%
def estimated_pairs(n, w=None):
    samples = auc.sample(n, 4 + repetitions // 40, seed)
    pairs = [pl.pair_budget(auc.loss, sample, w, pilot=20_000).pairs for sample in samples]
    return np.minimum(pairs, n * (n - 1) / 2)


unfitted = [estimated_pairs(n, np.zeros(auc.dim)).mean() for n in ns]
estimates = over_n.mean([estimated_pairs(n) for n in ns], "the estimate of $B^*$", frozen=unfitted)
claim = pl.Claim("The pair budget from one sample", "$B^* = s/v$")
truth = law(*traces[auc], sizes)[1]
estimated = estimates.predict("plug_in", claim, truth, band=ERM_BAND, about=auc.name)

report.show(estimated, expect="consistent", caption="The mean estimate beside the true $B^*$.")

# %% [markdown]
# For the excess risk it does not cancel, so the estimate carries a *correction*. Suppose that a row's
# pairs have the mean gradient $r$. Its part of $v$ is proportional to $r^\top H^{-1}r$, and leaving it
# out moves the fit along $H^{-1}r$. It also takes away a share $h$ of the curvature in that direction,
# its *leverage*. So the fit moves $1/(1-h)$ times as far, and we multiply the row's part by $1/(1-h)^2$.
# This is one Newton step towards the jackknife. We cap $h$ at 0.9.
#
# - **The interval** adds, on the log scale and in squares, the sampling error of the rows' mean part
#   and the whole correction. It aims at 90%, and is a rule of thumb.
# - **The warning** looks for classes that nearly separate. The risk then flattens along $w$, so that
#   another sample would throw the fit far out, while this one shows little noise. Let $k$ be $H$'s
#   curvature along $w$ over the risk's own, one estimated error away. Let $u$ be the excess risk that
#   one more row would add, if it pulled as the rows do at $w/2$, over the estimate. The warning comes
#   when $(k - 1)\,u^{1/4} > 0.28$, or when the correction is more than 10.
#
# We chose the warning's power and limit to make misses as rare as false alarms on other data: Statlog
# heart, German credit, Pima diabetes, sonar, a9a, digits, iris and six simulated sets, with the loss
# below. This chapter scores it on three more.
#
# ## A map on real data
#
# We take three of scikit-learn's data sets as populations: breast cancer, diabetes progression above
# its median, and the second cultivar of wine. Each has its first three columns or all of them, and its
# own share of positives or a tenth. The loss is that of the [AUC chapter](../applications/auc.ipynb):
# logistic, averaged over the pairs with different labels, with the penalty $\alpha\|w\|^2/2$.

# %%
cancer = datasets.load_breast_cancer()
diabetes = datasets.load_diabetes()
wine = datasets.load_wine()
sources = {
    "cancer": (cancer.data, cancer.target == 0),
    "diabetes": (diabetes.data, diabetes.target > np.median(diabetes.target)),
    "wine": (wine.data, wine.target == 1),
}


def population(source, columns, is_rare, alpha):
    x, y = sources[source]
    rows = np.column_stack([((x - x.mean(axis=0)) / x.std(axis=0))[:, :columns], y])
    if is_rare:
        rows = np.vstack([rows[~y], rows[y][: (~y).sum() // 9]])
    share = rows[:, -1].mean()
    name = f"{source}, $d$ = {rows.shape[1] - 1}, {share:.0%}"
    problem = ranking_problem(rows, name, alpha, weight=1 / (2 * share * (1 - share)))
    traces[problem] = summed_traces(problem, rows)
    return problem


# %%
def fitted(problem, n, runs, budgets):
    """Return the excess risk of ERM on fresh samples, and what pair_budget says of the first few."""
    samples = problem.sample(n, runs, (seed, problem.name))
    ws = pl.erm(problem.loss, samples, start=problem.minimiser, tolerance=1e-5).w
    said = [pl.pair_budget(problem.loss, samples[k], ws[k]) for k in range(budgets)]
    return problem.excess(ws), said


def survey(problem, n):
    runs, budgets = 8 + repetitions // 50, 4 + repetitions // 400
    risks, said = fitted(problem, n, map_effort * runs, map_effort * budgets)
    truth = risks.mean()
    return {
        "Truth over the law": truth / predicted(problem, n),
        "Truth over the estimate": truth / np.mean([one.excess_risk for one in said]),
        "Share of fits with a warning": np.mean([bool(one.caveats) for one in said]),
        "covered": np.mean([one.interval[0] <= truth <= one.interval[1] for one in said]),
    }


# %%
penalties, few_and_more, names, cells = (0.1, 0.001), (50, 200), [], []
for setting in product(sources, (3, None), (False, True)):
    problems = [population(*setting, alpha) for alpha in penalties]
    names.append(problems[0].name)
    cells.append([survey(problem, n) for problem, n in product(problems, few_and_more)])
grid = {key: np.array([[cell[key] for cell in row] for row in cells]) for key in cells[0][0]}

with report.figure(
    "A row is a data set, its number of columns $d$, and its share of positives. Lighter is larger. "
    "A few fits dominate the mean in the lighter cells, so those ratios are rough.",
    3,
) as axes:
    for ax, (title, values) in zip(axes, grid.items(), strict=False):
        columns = [f"{a}, {n}" for a, n in product(penalties, few_and_more)]
        rounded = [[float(f"{value:.2g}") for value in row] for row in values]
        report.heat_map(ax, columns, names, rounded, title)
        ax.tick_params(axis="x", labelrotation=90)
        ax.set(title=title, xlabel=r"penalty $\alpha$, and $n$", ylabel="data")

# %% [markdown]
# The law fails mostly on one side: the truth is the larger. It does best with few columns, a strong
# penalty and many points of the rarer class, and so does the corrected estimate.
#
# To score the warning, call a setting *far off* if the truth and the mean estimate differ by more
# than a factor of two, and *close* if the estimate is within 25% of the truth. Any caveat counts
# as a warning. With few fits, a setting near either line may land on its wrong side, which blurs
# the scores. A larger `map_effort` sharpens them.

# %%
share_of_truth, warned = 1 / grid["Truth over the estimate"], grid["Share of fits with a warning"]
scores = [
    ("warned_far", "Share of fits warned", warned[abs(np.log2(share_of_truth)) > 1], "far off"),
    ("warned_close", "Share of fits warned", warned[abs(share_of_truth - 1) < 0.25], "close"),
    ("covered", "Share of intervals that cover", grid["covered"].ravel(), "on the map"),
]
for id, statement, shares, which in scores:
    if shares.size:
        about = f"in the {shares.size} settings that are {which}"
        report.show(pl.record(id, statement, shares.mean(), algorithm="ERM", about=about))

# %% [markdown]
# With `-p map_effort 20` and the other defaults, the warning comes in 99% of the far-off fits and 5%
# of the close ones. Those scores are for the logistic ranking loss alone. They may flatter it a
# little, since we tried four simpler rules on this map, and each missed a target of 90% and 10%.
#
# Near a factor of two, about half of the fits may go unwarned, so read the estimate with its interval.
# One hard setting deserves a closer look, since it is the AUC chapter's own: all 30 columns of the breast
# cancer data, at a penalty of 0.001.

# %%
hard = population("cancer", None, False, 0.001)
runs, budgets = 8 + repetitions // 15, 2 + repetitions // 300
fits = [fitted(hard, n, runs, budgets) for n in ns]
risks = over_n.mean([found for found, _ in fits], LABEL)
wide = compare("law_erm_wide", hard, risks, predicted(hard, sizes), "breast cancer, all 30 columns")


def summary(n, risks, said):
    return {
        "$n$": n,
        "Measured": risks.mean(),
        "The law": predicted(hard, n),
        "Estimate": np.mean([one.excess_risk for one in said]),
        "Uncorrected": np.mean([one.excess_risk / one.correction for one in said]),
        "Warned": f"{sum(bool(one.caveats) for one in said)} of {len(said)}",
    }


report.table(summary(n, *found) for n, found in zip(ns, fits, strict=True))
report.show(wide, expect="violated", headline=True, caption="The truth stays above the law.")

# %% [markdown]
# ## Try it
#
# How short may the burn-in be? The chapter on [optimisers](optimizers.ipynb) counts it as part of the cost.
#
# ```bash
# pairlib sweep beyond/excess_risk_law --grid burn_in=0,20,200 --out burn_in
# ```
