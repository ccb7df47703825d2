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
# # Your own loss
#
# A new non-convex loss takes about twenty lines, and runs through the same compiled solvers as the
# book's. Here one is written, its gradient checked, its stability measured, and a rate of your
# choosing judged.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
data: str = ""  # A CSV, TSV, xlsx or LIBSVM file; by default the diabetes data
target: str = ""  # The column to predict; by default the last
power: float = 1.0  # Your claim: stability falls like n to the minus this
repetitions: int = 2000  # Coupled runs behind each point
ns: list[int] = [100, 200, 400, 800, 1600, 3200]  # Sample sizes
steps: int = 30  # Iterate T at which stability is measured
step_size: float = 0.05  # First step; step t is this over the square root of t

# %% tags=["hide-input"]
import dataclasses
import math
import warnings

from sklearn.datasets import load_diabetes

import pairlib as pl
from pairlib import report

pl.check_parameters(globals(), power=(0, 10))

default = not (data or target)

# %% [markdown]
# ## The data
#
# The default is the diabetes data of Efron, Hastie, Johnstone and Tibshirani, as scikit-learn ships
# it. Each row becomes $z = (x, y)$, with the target last and every column standardised.

# %%
study = pl.Study(data or load_diabetes(as_frame=True).frame, target, labels="numbers", seed=seed)
rows = study.population.copy()
rows[:, -1] = (rows[:, -1] - rows[:, -1].mean()) / rows[:, -1].std()

# %% [markdown]
# ## The loss
#
# We try to predict the *difference* of two targets, and charge the Cauchy loss for the miss $r$:
#
# $$
# f = \log\big(1 + r^2/s^2\big), \qquad r = y - y' - \langle w, x - x'\rangle.
# $$
#
# It bends downwards once $\lvert r\rvert > s$, so it is not convex, and an outlier pulls on it only
# weakly. Write it with plain loops and `math`, which Numba compiles. The scale $s$ travels in
# `params`, so that it can change without another compilation.


# %%
def value(w, z, z2, params):
    r = z[-1] - z2[-1]
    for k in range(len(w)):
        r -= w[k] * (z[k] - z2[k])
    return math.log1p((r / params[0]) ** 2)


def gradient(w, z, z2, params, out):
    r = z[-1] - z2[-1]
    for k in range(len(w)):
        r -= w[k] * (z[k] - z2[k])
    pull = -2 * r / (params[0] ** 2 + r**2)
    for k in range(len(w)):
        out[k] = pull * (z[k] - z2[k])


loss = pl.Loss(value, gradient, dim=lambda width: width - 1, params=[1.0], symmetric=True)

# %% [markdown]
# ## Check the gradient
#
# A wrong gradient still gives smooth curves and confident slopes, so check it first.

# %%
error = pl.check_gradient(loss, rows, seed=seed)
report.say(f"It agrees with finite differences to a relative error of {report.number(error, 1)}.")

# %% [markdown]
# Here it is again, in array form, which is shorter but slower, and with a common slip: a lost
# factor of 2.


# %%
def careless(w, z, z2, params, out):
    v = z[:-1] - z2[:-1]
    r = z[-1] - z2[-1] - (w * v).sum()
    out[:] = -r / (params[0] ** 2 + r**2) * v


try:
    pl.check_gradient(dataclasses.replace(loss, gradient=careless), rows, seed=seed)
except ValueError as refusal:
    report.say(f"**Caught:** {report.text(refusal)}.")

# %% [markdown]
# ## Measure its stability
#
# A rate is about a population, so let the rows be one: samples are drawn from them with
# replacement, and the risk $F$ is an exact sum. Then train on pairs of samples that differ in two
# rows, and see how far apart the runs end.

# %%
problem = pl.problems.discrete(loss, rows, name="your rows")
schedule = pl.schedules.polynomial(step_size, decay=0.5)


def twins(n):
    return pl.stability(problem, n, schedule, steps - 1, repetitions=repetitions, seed=seed)


over_n = pl.Axis(n=ns).having(run=twins)
by_n = over_n.mean(lambda run: run.distance, r"stability $\epsilon$", frozen=0)

report.say(
    f"At $n$ = {ns[-1]:,} a run travels {report.number(over_n['run'].travelled.mean(), 2)}, and ends "
    f"{report.number(by_n.curve.values[-1], 2)} from its twin on average."
)

# %% [markdown]
# ## Judge a rate
#
# A `Claim` names the statement, and `Bound.order` gives its shape. The judge fits slopes at the far
# end of the axis and returns the outcome. As a control it also gets a rate that is too good to be
# true: until the twins draw a replaced row they are equal, and the chance of that draw falls only
# like $1/n$.

# %%
mine = pl.Claim(
    "Your rate",
    f"stability $n^{{-{power:g}}}$",
    assumes="the Cauchy loss",
    algorithm="SGD",
    status="undecided",
)
too_fast = pl.Claim("Too fast a rate", "stability $n^{-1.5}$", role="control")
n, about = over_n.x, "the Cauchy loss"

yours = by_n.judge("stability", mine, pl.Bound.order(n**-power), slope=-power, about=about)
control = by_n.judge("too_fast", too_fast, pl.Bound.order(n**-1.5), slope=-1.5, about=about)

report.check(
    yours,
    control,
    expect=["tight", "violated"] if default else None,
    headline=True,
    caption="The same measurement twice. A claim fails when the curve climbs away from its shape.",
)

# %% [markdown]
# ## A run that never moves
#
# Both papers start at $w = 0$. For a factorised metric or a network every gradient vanishes there,
# so the twins stay together and look perfectly stable. The solvers notice, and warn.

# %%
network = pl.problems.discrete(pl.losses.ranking(hidden=2), rows[:50])
with warnings.catch_warnings(action="error", category=pl.StationaryStartWarning):
    try:
        pl.stability(network, 50, schedule, steps - 1, repetitions=10, seed=seed)
    except pl.StationaryStartWarning as warning:
        report.say(f"**Caught:** {report.text(warning)}")

# %% [markdown]
# Pass `start=` to mend it, as the [metric chapter](metric_learning.ipynb) does.
#
# ## Try it
#
# Claim a slower rate. It is `consistent`, since it holds, but no longer `tight`.
#
# ```bash
# pairlib run applications/your_loss -p power 0.5 --out slower
# ```
#
# Then download this notebook, put your own loss in `value` and `gradient`, and run your copy with
# `pairlib run your_loss.ipynb --out mine`. The [manual](../manual/your_loss.md) lists the rules.
