"""The benchmark jobs. Each returns our call, the baseline's, and how to compare the two."""

import math

import numpy as np

import pairlib as pl
from pairlib._solvers.sgd import stream_keys

SCHEDULE = pl.schedules.polynomial(0.5, decay=0.5)


def draw_rows(rng, shape, dim):
    """Gaussian features, and a noisy linear label."""
    rows = rng.standard_normal((*shape, dim + 1))
    rows[..., -1] += rows[..., :-1].sum(axis=-1) / math.sqrt(dim)
    return rows


def same(tolerance):
    def compare(ours, theirs):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * abs(theirs).max())
        return 1.0

    return compare


def readers_value(w, z, z2, params):
    sign, gap = (z[-1] > z2[-1]) * 1.0 - (z[-1] < z2[-1]) * 1.0, 0.0
    for k in range(len(w)):
        gap += w[k] * (z[k] - z2[k])
    return abs(sign) * math.log1p(math.exp(-sign * gap))


def readers_gradient(w, z, z2, params, out):
    sign, gap = (z[-1] > z2[-1]) * 1.0 - (z[-1] < z2[-1]) * 1.0, 0.0
    for k in range(len(w)):
        gap += w[k] * (z[k] - z2[k])
    pull = -sign / (1 + math.exp(sign * gap))
    for k in range(len(w)):
        out[k] = pull * (z[k] - z2[k])


def sgd(baseline, custom=False, scale=1):
    sample, updates, runs = draw_rows(pl.generator(0), (1000,), 10), 20_000 * scale, 256
    loss = pl.Loss(readers_value, readers_gradient, 10) if custom else pl.losses.ranking()
    steps = SCHEDULE(np.arange(1.0, updates + 1))
    keys = stream_keys(0, len(sample), None, runs).astype(np.uint64)
    return (
        lambda: pl.sgd(loss, sample, SCHEDULE, updates, repetitions=runs).last,
        lambda: baseline(sample, steps, keys),
        same(1e-10),
    )


def stability(baseline, scale=1):
    n, updates, runs, schedule = 800 * scale, 199, 8000, pl.schedules.polynomial(0.5)
    problem, steps = pl.problems.ridge(1e-4), schedule(np.arange(1.0, updates + 1))
    rng, pooled = pl.generator(0, "plain"), ([], [])

    def compare(*distances):
        """Time to a given error is time per run times the relative variance, pooled so far."""
        for pool, found in zip(pooled, distances, strict=True):
            pool.extend(found)
        ours, theirs = map(np.array, pooled)
        error = math.sqrt(ours.var() / len(ours) + theirs.var() / len(theirs))
        assert abs(ours.mean() - theirs.mean()) < 4 * error
        return theirs.var() / ours.var()

    def weighted():
        options = {"repetitions": runs, "seed": len(pooled[0]), "growth": 0.5}
        return pl.stability(problem, n, schedule, updates, **options).distance[:, 0]

    return weighted, lambda: baseline(1e-4, n, steps, runs, rng), compare


def risk(baseline, kind, scale=1):
    sample = draw_rows(pl.generator(0), (10_000 * scale,), 20)
    w = pl.generator(0, "w").normal(size=20)
    w *= 11 / np.ptp(sample[:10_000, :-1] @ w)  # The scores span 11.
    loss = pl.losses.error_entropy() if kind == "entropy" else pl.losses.ranking(kind)
    return (
        lambda: np.append(*pl.EmpiricalRisk(loss, sample).value_and_gradient(w)),
        lambda: baseline(kind, sample, w),
        same(1e-12),
    )


def labelled(n, dim=20):
    rows = draw_rows(pl.generator(0), (n,), dim)
    return rows[:, :-1].copy(), (rows[:, -1] > np.median(rows[:, -1])).astype(int)


def auc_fit(baseline, scale=1):
    x, y = labelled(2000 * scale)
    return (
        lambda: pl.AUCMaximizer(alpha=1e-3).fit(x, y).coef_,
        lambda: baseline(x, y, 1e-3),
        same(1e-4),  # The risk is flat at its minimum, so the two minima agree to about 1e-8.
    )
