"""On-average model stability, from twin runs that share their randomness."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.checks import Array, Indices
from pairlib._base.limits import check_memory, check_work
from pairlib._base.seeds import Seed, generator
from pairlib._solve.draws import Rows, Scheme, Streams, stream_keys
from pairlib._solve.loop import checked_rule
from pairlib._solve.run import Recorder, StationaryStartWarning, checkpoints, step_sizes
from pairlib._solve.sgd import drive
from pairlib.bounds.heavy_tails import hit_chance
from pairlib.problems._problem import Problem
from pairlib.schedules import Schedule

Algorithm: TypeAlias = Callable[[Array, int], ArrayLike]

_NUMBERS_AT_ONCE = 2**22
_PLAIN_RUNS = 50


@dataclass(frozen=True, eq=False)
class Stability:
    """Samples with shape (repetitions, checkpoints). Their means estimate the quantities named.

    With importance sampling the samples carry weights, so only their means have a meaning.

    Attributes
    ----------
    distance
        ε = E‖w - w'‖, where w' is trained with ``replaced`` points of the sample drawn afresh.
    gap
        The generalisation gap E[F(w) - F_S(w)].
    travelled
        E‖w - w_1‖; for SGD, from at most 50 plain runs. A run that barely moves is trivially
        stable.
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
    momentum: float = 0.0,
    radius: float | None = None,
    pairs: Scheme = "uniform",
    output: Literal["last", "average"] = "last",
    importance: bool = True,
    growth: float = 0.0,
    replaced: int = 2,
) -> Stability:
    """Measure the on-average model stability of SGD (Definition 3.5), and its generalisation gap.

    Each repetition draws a fresh sample and replaces two of its points. The runs differ only once
    a pair touches one of those, which at large n may never happen. So that event is
    importance-sampled, and the precision does not decay with n.

    Parameters
    ----------
    problem, n
        The law and the loss, and the sample size.
    schedule, updates, repetitions, seed, batch_size, clip, momentum, radius, pairs
        As in ``sgd``.
    start
        One w_1 for all runs.
    output
        What is measured: the "last" iterate, or the "average" of those that the updates produced.
    importance
        False gives plain coupled runs, whose samples are the distances themselves.
    growth
        With uniform pairs, the first touch is sampled in proportion to η_t / t^growth. Any value
        is unbiased; the best is the power of t by which the runs drift apart.
    replaced
        How many points are replaced: 2, or 1 for a pointwise loss, which ignores ``z2``.

    Returns
    -------
    Stability
        Samples of the distance between the twins, of the gap, and of the distance travelled.
    """
    n, count = checks.integer("n", n, 2), checks.integer("repetitions", repetitions, 1)
    rule, stops = checked_rule(batch_size, clip, momentum, radius), checkpoints(updates)
    checks.one_of("output", output, ("last", "average"))
    if not isinstance(pairs, str):
        raise ValueError("pairs must name a scheme. For given pairs, use stability_of")
    last = int(stops[-1])
    each_run = (float(last) * rule.batch + n) * (problem.width + problem.dim + 10)
    check_work(2 * count * each_run, "This stability measurement")
    check_memory(16.0 * (count * len(stops) + n * problem.width), "This stability measurement")
    keys, rng = stream_keys(seed, n, None, count), generator(seed, "neighbours", n)

    # SGD treats all rows alike, so it is enough to replace the first two.
    places, weights, hits = np.tile([0, 1], (count, 1)), np.ones(count), None
    weighted = importance and last > 0 and n > 3  # With fewer points, every pair touches one.
    if weighted and pairs == "uniform":
        chances, proposal = _first_hit_laws(n, schedule, last, rule.batch, growth)
        hits = rng.choice(len(chances), count, p=proposal)
        weights = chances[hits] / proposal[hits]

    def train(samples: Array, runs: slice, first_hits: Indices | None) -> Array:
        state = Recorder(samples, problem.dim, stops, start=start)
        draws = Streams(keys[runs], n, pairs, first_hits=first_hits)
        drive(problem.loss, samples, schedule, rule=rule, draws=draws, state=state)
        return state.run.averages if output == "average" else state.run.iterates

    distance, gap = np.empty((2, count, len(stops)))
    for runs, samples in _stacks(problem, rng, n, count, len(stops)):
        if runs.start == 0:
            plain = train(samples[:_PLAIN_RUNS], slice(_PLAIN_RUNS), None)
        if weighted and pairs != "uniform" and last * rule.batch < n:
            drawn = Streams(keys[runs], n, pairs).draw(0, last * rule.batch)
            places[runs], weights[runs] = _touched_pairs(rng, drawn, n)
        coupled = partial(train, runs=runs, first_hits=None if hits is None else hits[runs])
        _, distance[runs], gap[runs] = _twins(
            problem, coupled, rng, samples, places[runs], replaced
        )
    travelled = _travelled(problem, plain, start) if last else np.zeros(plain.shape[:2])
    return Stability(distance * weights[:, None], gap * weights[:, None], travelled)


def stability_of(
    algorithm: Algorithm,
    problem: Problem,
    n: int,
    *,
    repetitions: int = 1000,
    seed: Seed = 0,
    start: ArrayLike | None = None,
    replaced: int = 2,
) -> Stability:
    """Return the ``Stability`` of any algorithm, with its generalisation gap, as for SGD.

    The replaced points are at random places, so the algorithm may depend on the order of the rows.

    Parameters
    ----------
    algorithm
        ``algorithm(samples, seed)`` gets a stack (count, n, width), of any count, and an integer.
        It returns a w for each sample, (count, dim), or several, (count, checkpoints, dim). All
        its randomness must come from that integer, which a sample and its twin share.
    problem, n
        The law, the loss whose gap is measured, and the sample size.
    repetitions, seed
        The number of twins, and the seed of their samples and of the algorithm's seeds.
    start
        The point that ``travelled`` is measured from. By default 0.
    replaced
        As in ``stability``.
    """
    n, count = checks.integer("n", n, 2), checks.integer("repetitions", repetitions, 1)
    check_work(2.0 * count * n * problem.width, "This stability measurement")
    check_memory(24.0 * (count + n * problem.width), "This stability measurement")
    rng, found = generator(seed, "twins", n), []

    def train(samples: Array, shared: int) -> Array:
        w = checks.finite("the algorithm's result", algorithm(samples.copy(), shared))
        if w.ndim not in (2, 3) or (len(w), w.shape[-1]) != (len(samples), problem.dim):
            raise ValueError(
                f"the algorithm must return a w for each sample, with shape ({len(samples)}, "
                f"{problem.dim}), not {w.shape}"
            )
        return w.reshape(len(w), -1, problem.dim).copy()  # It may use its array again.

    for runs, samples in _stacks(problem, rng, n, count, 1):
        shared = int(rng.integers(2**31))
        if runs.start == 0:
            _check_repeatable(train(samples[:8], shared), train(samples[:8], shared))
        first = rng.integers(n, size=len(samples))
        second = (first + rng.integers(1, n, size=len(samples))) % n
        coupled, places = partial(train, shared=shared), np.column_stack([first, second])
        found.append(_twins(problem, coupled, rng, samples, places, replaced))
    w, distance, gap = map(np.concatenate, zip(*found, strict=True))
    return Stability(distance, gap, _travelled(problem, w, start))


def _travelled(problem: Problem, w: Array, start: ArrayLike | None) -> Array:
    origin = checks.rows("start", np.zeros(problem.dim) if start is None else start, 1, problem.dim)
    if (w == origin).all():
        message = "no run moved: the algorithm returned its start, so it only looks stable."
        warnings.warn(message, StationaryStartWarning, stacklevel=3)
    return np.asarray(np.linalg.norm(w - origin, axis=-1))


def _check_repeatable(w: Array, again: Array) -> None:
    if abs(w - again).max() > 1e-9 * abs(w).max():
        raise ValueError(
            "the algorithm gave two answers for the same samples and seed, and that noise would "
            "pass for instability. Take its randomness from np.random.default_rng(seed)"
        )


def _stacks(
    problem: Problem, rng: np.random.Generator, n: int, count: int, stops: int
) -> Iterator[tuple[slice, Array]]:
    """Yield the repetitions a few at a time, with a fresh sample for each."""
    size = max(1, _NUMBERS_AT_ONCE // (n * problem.width + stops * problem.dim))
    for first in range(0, count, size):
        runs = slice(first, min(first + size, count))
        yield runs, checks.samples(problem.draw(rng, (runs.stop - first, n)))


def _twins(
    problem: Problem,
    train: Callable[[Array], Array],
    rng: np.random.Generator,
    samples: Array,
    places: Indices,
    replaced: int,
) -> tuple[Array, Array, Array]:
    """Return w, its distance from its twin, and the gap. Two rows of each sample are redrawn.

    The gap is how much worse a pair fares under the run that did not see it. Taking both ways
    round cancels the part of the loss that has nothing to do with the pair.
    """
    checks.one_of("replaced", replaced, (1, 2))

    def rise(seen: Array, unseen: Array, pair: Array) -> Array:
        values = problem.loss.values(np.stack([unseen, seen]), pair[:, :1], pair[:, 1:])
        return np.asarray(values[0] - values[1])

    w, runs = train(samples), np.arange(len(samples))[:, None]
    old, new = samples[runs, places], problem.draw(rng, (len(samples), 2))
    samples[runs, places[:, :replaced]] = new[:, :replaced]
    twin = both = train(samples)
    if replaced == 1:  # The gap needs two fresh points, unless the loss ignores one.
        samples[runs, places] = new
        both = train(samples)
    return w, np.linalg.norm(w - twin, axis=-1), (rise(w, both, old) + rise(both, w, new)) / 2


def _first_hit_laws(
    n: int, schedule: Schedule, updates: int, batch: int, growth: float
) -> tuple[Array, Array]:
    """Return the chance that each draw is the first to touch row 0 or 1, and a law to sample."""
    p = float(hit_chance(n))
    draws = np.arange(min(updates * batch, int(50 / p)))  # Later ones have a chance below e^-50.
    t = draws // batch
    chances = p * (1 - p) ** draws
    effect = step_sizes(schedule, 0, t[-1] + 1)[t] / (t + 1.0) ** checks.number("growth", growth)
    # The floor keeps every draw possible, even one whose own step is zero.
    proposal = chances * np.maximum(effect, 1e-6 * effect.max() or 1)
    return chances, proposal / proposal.sum()


def _touched_pairs(rng: np.random.Generator, drawn: Rows, n: int) -> tuple[Indices, Array]:
    """Pick two rows for each run, evenly among the pairs that hold a row which it draws.

    Replacing any other pair changes nothing. So return too the share of pairs that are of this
    kind, as the weight.
    """
    runs = np.arange(len(drawn))[:, None]
    untouched = np.ones((len(drawn), n), bool)
    untouched[runs, drawn.reshape(len(drawn), -1)] = False
    touched = n - untouched.sum(axis=1)
    # Number the touched rows first. A pair begins with one of them, or else ends with one.
    beginning, ending = touched * (n - 1), (n - touched) * touched
    pick = rng.integers(beginning + ending)
    i, other = np.divmod(pick, n - 1)
    late, j = np.divmod(pick - beginning, touched)
    places = np.where(pick < beginning, [i, other + (other >= i)], [touched + late, j]).T
    rows = untouched.argsort(axis=1, kind="stable")[runs, places]
    return rows, (beginning + ending) / (n * (n - 1.0))
