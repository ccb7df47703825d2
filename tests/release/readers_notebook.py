# %% [markdown]
# # A reader's own notebook

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
step_size: float = 0.5  # First step

# %%
import pairlib as pl
from pairlib import report

pl.check_parameters(globals())

ridge, ns = pl.problems.ridge(scale=0.01), [25, 50, 100, 200]
schedule = pl.schedules.polynomial(step_size)
distances = [pl.stability(ridge, n, schedule, 19, seed=seed).distance[:, 0] for n in ns]
curve = pl.Curve.mean(ns, distances, "sample size $n$", "stability")
bound = pl.bounds.heavy_tails.theorem_4_2(ridge.constants, n=ns, steps=20, step_size=step_size)
report.show(pl.judge("n", pl.Claim("Theorem 4.2", "stability $1/n$"), curve, bound, slope=-1))
report.show(pl.record("last", "Stability", curve.values[-1]))
