"""On-average model stability, from runs that share their pairs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.checks import Array, Indices
from pairlib._base.limits import check_memory, check_work
from pairlib._base.seeds import Seed, generator
from pairlib._solvers.run import Recorder, Run, checkpoints, step_sizes
from pairlib._solvers.sgd import drive, stream_keys
from pairlib.bounds.heavy_tails import hit_chance
from pairlib.problems._problem import Problem
from pairlib.schedules import Schedule

_NUMBERS_AT_ONCE = 2**22
_PLAIN_RUNS = 50


@dataclass(frozen=True, eq=False)
class Stability:
    """Samples with shape (repetitions, checkpoints). Their means estimate the quantities named.

    With importance sampling the samples carry weights, so only their means have a meaning.

    Attributes
    ----------
    distance
        ε = E‖w - w'‖, where w' is trained with two points of the sample drawn afresh.
    gap
        The generalisation gap E[F(w) - F_S(w)].
    travelled
        E‖w - w_1‖, from at most 50 plain runs. A run that barely moves is trivially stable.
    """

    distance: Array
    gap: Array
    travelled: Array


def stability(
    problem: Problem,
    n: int,
    schedule: Schedule,
    updates: ArrayLike,
    *,
    repetitions: int = 1000,
    seed: Seed = 0,
    batch_size: int = 1,
    start: ArrayLike | None = None,
    clip: float | None = None,
    importance: bool = True,
    growth: float = 0.0,
) -> Stability:
    """Measure the on-average model stability of SGD (Definition 3.5), and its generalisation gap.

    The points are exchangeable, so each repetition draws a fresh sample and replaces its first
    two. The runs differ only once a pair touches one of those, which at large n may never happen.
    So that first draw is importance-sampled, and the precision does not decay with n.

    Parameters
    ----------
    problem, n
        The law and the loss, and the sample size.
    schedule, updates, repetitions, seed, batch_size, clip
        As in ``sgd``.
    start
        One w_1 for all runs.
    importance
        False gives plain coupled runs, whose samples are the distances themselves.
    growth
        The first draw is sampled in proportion to η_t / t^growth. Any value is unbiased; the best
        is the power of t by which the runs drift apart.
    """
    n, count = checks.integer("n", n, 2), checks.integer("repetitions", repetitions, 1)
    batch, stops = checks.integer("batch_size", batch_size, 1), checkpoints(updates)
    each_run = (float(stops[-1]) * batch + n) * (problem.width + problem.dim + 10)
    check_work(2 * count * each_run, "This stability measurement")
    check_memory(16.0 * (count * len(stops) + n * problem.width), "This stability measurement")
    keys, rng = stream_keys(seed, n, None, count), generator(seed, "neighbours", n)
    hits, weights = None, np.ones(count)
    if importance and stops[-1] and n > 3:  # With three points or fewer, every pair touches one.
        hits, weights = _first_hits(rng, n, schedule, int(stops[-1]), batch, growth, count)

    def train(samples: Array, runs: slice, first_hits: Indices | None) -> Recorder:
        state = Recorder(samples, problem.dim, None, start, stops, 0, None, ())
        drive(problem.loss, samples, schedule, state, keys[runs], batch, clip, None, first_hits)
        return state

    distance, gap = np.empty((2, count, len(stops)))
    size = max(1, _NUMBERS_AT_ONCE // (n * problem.width + len(stops) * problem.dim))
    for first in range(0, count, size):
        runs = slice(first, min(first + size, count))
        samples = checks.samples(problem.draw(rng, (runs.stop - first, n)))
        old, new = samples[:, :2].copy(), problem.draw(rng, (len(samples), 2))
        if first == 0:
            plain: Run = train(samples[:_PLAIN_RUNS], slice(_PLAIN_RUNS), None).finish()
        w = train(samples, runs, None if hits is None else hits[runs]).run.iterates
        samples[:, :2] = new
        w2 = train(samples, runs, None if hits is None else hits[runs]).run.iterates
        distance[runs] = np.linalg.norm(w - w2, axis=-1)
        # Each run is tested on the pair that only the other saw, less its own. Taking both ways
        # round cancels the part of the loss that has nothing to do with the pair.
        gap[runs] = (_rise(problem, w, w2, old) + _rise(problem, w2, w, new)) / 2
    return Stability(distance * weights[:, None], gap * weights[:, None], plain.travelled)


def _rise(problem: Problem, seen: Array, unseen: Array, pair: Array) -> Array:
    values = problem.loss.values(np.stack([unseen, seen]), pair[:, :1], pair[:, 1:])
    return np.asarray(values[0] - values[1])


def _first_hits(
    rng: np.random.Generator, n: int, schedule: Schedule, updates: int, batch: int,
    growth: float, count: int,
) -> tuple[Indices, Array]:  # fmt: skip
    """Sample the number of the first draw to touch a replaced point, with its weight."""
    p = float(hit_chance(n))
    draws = np.arange(min(updates * batch, int(50 / p)))  # Later ones have a chance below e^-50.
    t = draws // batch
    chance = p * (1 - p) ** draws
    effect = step_sizes(schedule, 0, t[-1] + 1)[t] / (t + 1.0) ** checks.number("growth", growth)
    # The floor keeps every draw possible, even one whose own step is zero.
    proposal = chance * np.maximum(effect, 1e-6 * effect.max() or 1)
    proposal /= proposal.sum()
    hits = rng.choice(draws, count, p=proposal)
    return hits, chance[hits] / proposal[hits]
