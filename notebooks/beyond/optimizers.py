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
# # Other optimisers
#
# Li and Liu's Theorem 3 does cover momentum, SVRG and L-BFGS, but it says nothing of their cost. To
# come within twice the ERM's excess risk, methods that sample pairs need about $n$ gradients, and any
# method that sums over all pairs needs about $n^2$.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 320  # Samples behind each point, in groups of 20
ns: list[int] = [50, 100, 200, 400]  # Sample sizes
condition: float = 30.0  # Condition number of the ill-conditioned problem
delta: float = 0.05  # Theorem 3 may fail with this probability

# %% tags=["hide-input"]
from dataclasses import replace
from functools import cache
from itertools import islice

import numba
import numpy as np
from scipy.optimize import minimize
from sklearn.datasets import load_breast_cancer

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, learning_rates

pl.check_parameters(globals(), ns=(10, 5000), condition=(1, 1000))

# %% [markdown]
# ## Six methods
#
# {cite:t}`liliu` remark that their uniform convergence of gradients should serve for methods with
# momentum or variance reduction too. We compare six, all from $w = 0$, and count **pair gradients**. A
# full gradient counts $n(n-1)/2$, even where the library has a short cut for it.
#
# Below, $H$ is the Hessian of $F$ at its minimiser and $\mu$ its least eigenvalue. The stochastic
# methods draw one pair a step and begin with $\eta_0 = \gamma/\operatorname{tr}H$.
#
# | Method | Rule | $\gamma$ |
# | --- | --- | --- |
# | SGD | $1/\eta_t = 1/\eta_0 + \mu t/1.5$ | 0.1, 0.4 |
# | averaged SGD | $\eta_t = \eta_0(1 + \eta_0\mu t)^{-0.6}$; the mean of the last half | 0.1, 0.4 |
# | momentum | SGD along $m \leftarrow 0.9m + 0.1g$ | 0.1, 0.4 |
# | SVRG {cite:p}`johnson2013` | a full gradient, then $8n$ corrected steps of $\eta_0$ | 0.02, 0.1 |
# | GD | steps of $\gamma/\lVert H\rVert$ | 1, 1.6 |
# | L-BFGS | SciPy's, with every evaluation counted | |
#
# Each method yields its cost so far and its iterates, for a whole group of samples. One compiled loop
# serves momentum and SVRG.


# %%
@numba.njit
def advance(gradient, params, samples, pairs, steps, w, velocity, keep, anchor, full):
    """Step along a running mean of pair gradients; with an anchor, correct each as SVRG does."""
    here, there = np.zeros(w.shape[1]), np.zeros(w.shape[1])
    for run in range(len(w)):
        for t in range(len(steps)):
            z, z2 = samples[run, pairs[run, t, 0]], samples[run, pairs[run, t, 1]]
            gradient(w[run], z, z2, params, here)
            if len(anchor):
                gradient(anchor[run], z, z2, params, there)
            for k in range(len(here)):
                g = here[k] - there[k] + full[run, k]
                velocity[run, k] = keep * velocity[run, k] + (1 - keep) * g
                w[run, k] -= steps[t] * velocity[run, k]
                here[k] = there[k] = 0.0


# %%
def momentum(problem, samples, gamma, role):
    n, done = samples.shape[1], 0
    w, velocity, zero = np.zeros((3, len(samples), problem.dim))
    for stop in checkpoints(n):
        pairs = pl.drawn_pairs(n, stop - done, repetitions=len(w), seed=(role, done))
        steps = falling(problem, gamma)(np.arange(done, stop) + 1.0)
        advance(*compiled(problem), samples, pairs, steps, w, velocity, 0.9, zero[:0], zero)
        yield (done := stop), w


def svrg(problem, samples, gamma, role):
    n, risk = samples.shape[1], pl.EmpiricalRisk(problem.loss, samples)
    w, velocity = np.zeros((2, len(samples), problem.dim))
    steps = np.full(8 * n, gamma / curvatures(problem).sum())
    for epoch in range(1, 101):
        pairs = pl.drawn_pairs(n, len(steps), repetitions=len(w), seed=(role, epoch))
        anchor, full = w.copy(), risk.gradient(w)
        advance(*compiled(problem), samples, pairs, steps, w, velocity, 0.0, anchor, full)
        yield epoch * (n * (n - 1) // 2 + 2 * len(steps)), w


# %%
@cache
def compiled(problem):
    return pointer(problem.loss.gradient), problem.loss.params


pointer = cache(numba.cfunc(numba.void(*[numba.float64[::1]] * 5)))


@cache
def curvatures(problem):
    return np.linalg.eigvalsh(problem.hessian(problem.minimiser))


def checkpoints(n, doublings=13):
    """Three to each doubling, up to 1,000n; so each one's half is a checkpoint too."""
    first = np.ceil(n / 8 * 2 ** (np.arange(3) / 3)).astype(int)
    return np.unique(np.outer(2 ** np.arange(doublings), first))


def falling(problem, gamma):
    h = curvatures(problem)
    return lambda t: 1 / (h.sum() / gamma + h[0] * t / 1.5)


# %%
def library_sgd(problem, samples, schedule, role):
    """Yield ever longer runs. They share their pairs, so each repeats the last and goes on."""
    for doublings in (7, 10, 13):
        stops = checkpoints(samples.shape[1], doublings)
        yield pl.sgd(problem.loss, samples, schedule, stops, seed=role)


def sgd(problem, samples, gamma, role):
    for run in library_sgd(problem, samples, falling(problem, gamma), role):
        yield from zip(run.updates, run.iterates.swapaxes(0, 1), strict=True)


def averaged_sgd(problem, samples, gamma, role):
    first, mu = gamma / curvatures(problem).sum(), curvatures(problem)[0]
    for run in library_sgd(problem, samples, lambda t: first / (1 + first * mu * t) ** 0.6, role):
        means = dict(zip(run.updates, run.averages.swapaxes(0, 1), strict=True))
        yield from ((t, 2 * w - means[t / 2]) for t, w in means.items() if t / 2 in means)


# %%
def gd(problem, samples, gamma, role):
    n, risk = samples.shape[1], pl.EmpiricalRisk(problem.loss, samples)
    w = np.zeros((len(samples), problem.dim))
    for step in range(1, 1001):
        w = w - gamma / curvatures(problem)[-1] * risk.gradient(w)
        yield step * n * (n - 1) // 2, w


# %%
def lbfgs(problem, samples):
    """Return the cost and the best point after each evaluation. The last point is the ERM."""
    paths, n = [], samples.shape[1]
    for sample in samples:
        risk, path = pl.EmpiricalRisk(problem.loss, sample), [(np.inf, None)]

        def evaluate(w, risk=risk, path=path):
            value, slope = risk.value_and_gradient(w)
            path.append((value, w.copy()) if value < path[-1][0] else path[-1])
            return value, slope

        minimize(
            evaluate, np.zeros(problem.dim), jac=True, method="L-BFGS-B", options={"gtol": 1e-4}
        )
        paths.append(path)
    return [
        (k * n * (n - 1) // 2, np.array([path[min(k, len(path) - 1)][1] for path in paths]))
        for k in range(1, max(map(len, paths)))
    ]


# %%
METHODS = {
    "SGD": (sgd, (0.1, 0.4)),
    "averaged SGD": (averaged_sgd, (0.1, 0.4)),
    "momentum": (momentum, (0.1, 0.4)),
    "SVRG": (svrg, (0.02, 0.1)),
    "GD": (gd, (1.0, 1.6)),
}

# %% [markdown]
# ## Theorem 3 covers them all
#
# [Theorem 3](../learning_rates/theorem_03.ipynb) says that $\|\nabla F(w)\| \le 2\|\nabla F_S(w)\| + \rho$
# at every $w$ at once, with $\rho$ of order $1/\sqrt n$. It does not ask where $w$ came from. We check it
# on the non-convex warped mean, taking for each sample the worst of the first 18 checkpoints of
# all six methods.


# %%
def worst_gap(problem, n):
    samples = problem.sample(n, max(repetitions, 200), seed)
    paths = [method(problem, samples, gammas[1], seed) for method, gammas in METHODS.values()]
    paths.append(lbfgs(problem, samples))
    w = np.stack([w.copy() for path in paths for _, w in islice(path, 18)], axis=1)
    slopes = problem.gradient(w), pl.EmpiricalRisk(problem.loss, samples).gradient(w)
    true, seen = np.linalg.norm(slopes, axis=-1)
    return (true - 2 * seen).max(axis=1)


at_n = pl.Axis(n=ns[:1], problem=pl.problems.warped_mean(3, centre=1.0), delta=delta)
covered = at_n.quantile(worst_gap, 1 - delta, "gradient gap").judge(
    "theorem_3", claims.theorem_3, learning_rates.theorem_3, about="the paths of six optimisers"
)
report.show(covered, expect="consistent", headline=True)

# %% [markdown]
# ## What each one costs
#
# The first problem is the [error-entropy regression](excess_risk_law.ipynb) of the law's chapter, whose
# Hessian is a multiple of the identity. The second shrinks its features to make it ill-conditioned. The
# third is AUC maximisation with a squared loss on three columns of the breast cancer data.
#
# For each group of 20 samples we note the cost at which a method's mean excess risk first falls to twice
# that of ERM on the same samples. Each method gets the better of its two values of $\gamma$.

# %%
features, benign = load_breast_cancer(return_X_y=True)
features = features[:, [0, 1, 4]]
rows = np.column_stack([(features - features.mean(axis=0)) / features.std(axis=0), benign])
auc = pl.problems.discrete(
    pl.losses.ranking("squared", alpha=0.01), rows, name="the breast cancer data"
)
origin = np.zeros(auc.dim)
bowl = auc.hessian(origin)  # This risk is a quadratic, so its Hessian gives it exactly.
best = -np.linalg.solve(bowl, auc.gradient(origin))
auc = replace(auc, minimiser=best, risk=lambda w: ((w - best) @ bowl * (w - best)).sum(-1) / 2)
skewed = pl.problems.contaminated_regression(condition=condition)
problems = {
    "round": pl.problems.contaminated_regression(),
    "skewed": replace(skewed, name="the ill-conditioned regression"),
    "real": auc,
}


# %%
def cost(problem, path, target):
    """Return the cost at which a path first meets the target, or infinity if it never does."""
    try:
        for spent, w in path:
            if not abs(w).max() < 1e6:
                break
            if problem.excess(w).mean() <= target:
                return spent
    except pl.DivergenceError:
        pass
    return np.inf


# %%
def costs(problem, n):
    """Return each method's cost in every group, at its better γ."""
    groups = []
    for group in range(max(repetitions // 20, 2)):
        samples = problem.sample(n, 20, (seed, group))
        path = lbfgs(problem, samples)
        target = 2 * problem.excess(path[-1][1]).mean()
        groups.append((samples, target, (seed, group), cost(problem, path, target)))
    found = {}
    for name, (method, gammas) in METHODS.items():
        tried = [
            [
                cost(problem, method(problem, samples, gamma, role), target)
                for samples, target, role, _ in groups
            ]
            for gamma in gammas
        ]
        found[name] = min(tried, key=np.mean)
    return found | {"L-BFGS": [group[-1] for group in groups]}


# %%
curves = {}
for key, problem in problems.items():
    over_n = pl.Axis(n=ns, problem=problem).having(costs=costs)
    curves[key] = {
        name: over_n.mean(lambda costs, name=name: costs[name], "pair gradients").curve
        for name in over_n["costs"]
        if np.isfinite(over_n.each(lambda costs, name=name: costs[name])).all()
    }

caption = "Pair gradients needed to come within twice the ERM's excess risk. The sampling methods lie lowest."
with report.figure(caption, 3) as axes:
    for ax, (key, problem) in zip(axes, problems.items(), strict=True):
        for name, curve in curves[key].items():
            report.draw(ax, curve, name)
        ax.set_title(
            f"{problem.name}, condition number {curvatures(problem)[-1] / curvatures(problem)[0]:.2g}"
        )

# %% tags=["hide-input"]
report.say(f"At $n$ = {ns[-1]}, in multiples of $n$, with the margin of each curve's 99% band:")
names = [*METHODS, "L-BFGS"]


def cell(curve):
    if curve is None:
        return "did not always arrive"
    mean, high = curve.values[-1] / ns[-1], curve.high[-1] / ns[-1]
    return f"{report.number(mean, 2)} ± {report.number(high - mean, 1)}"


report.table(
    {"Method": name} | {p.name: cell(curves[key].get(name)) for key, p in problems.items()}
    for name in names
)

for key, problem in problems.items():
    for id, name in [("averaged", "averaged SGD"), ("lbfgs", "L-BFGS")]:
        if curve := curves[key].get(name):
            about = problem.name
            finding = pl.record(f"{id}_{key}", f"The cost of {name}", curve, fit=1, about=about)
            report.show(finding, headline=key == "real" and id == "averaged")

# %% [markdown]
# Read these counts as rough, and as kind to every method: the steps use the true Hessian, and a noisy
# curve crosses a line early. In the default run they show three things.
#
# - Sampling pairs is what matters. SVRG, GD and L-BFGS each pay for at least one full gradient, which
#   already costs more than SGD's whole run.
# - Momentum changes little. The limit is the noise in the pairs, which it does not remove.
# - Ill-conditioning costs GD most. Among the sampling methods averaging copes best, and its penalty
#   fades as $n$ grows, since the [law](excess_risk_law.ipynb) charges only the burn-in for it.
#
# ## Control: full gradients do not cost $n$
#
# L-BFGS needs few passes, and their number hardly grows. But each one touches every pair.

# %%
linear = pl.Claim("A full gradient at linear cost", "$n$ pair gradients", role="control")
curve, about = curves["round"]["L-BFGS"], "L-BFGS on error-entropy regression"
quadratic = pl.judge(
    "full_gradient", linear, curve, pl.Bound.order(ns), slope=1, fit=1, about=about
)
report.show(quadratic, expect="violated")

# %% [markdown]
# Two things can undo the advantage of sampling. Some losses have a short cut: the squared loss here has
# a full gradient in time $O(n)$, and then L-BFGS is hard to beat. And degenerate noise makes the
# [pair budget](excess_risk_law.ipynb) $B^*$ of order $n^2$, so the $T \asymp n^2$ steps of
# [Theorem 10](../learning_rates/theorem_10.ipynb) are then the price of the problem, and not of SGD.
#
# ## Try it
#
# Which methods pay for a larger condition number, and how much?
#
# ```bash
# pairlib sweep beyond/optimizers --grid condition=3,10,100 --out conditioning
# ```
