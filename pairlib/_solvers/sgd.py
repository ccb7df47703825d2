"""Pairwise SGD and minibatch SGD: one compiled loop for every loss."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from pairlib._base import checks, threads
from pairlib._base.checks import Array, Indices
from pairlib._base.compiling import allocation_free, inlined, pointer
from pairlib._base.limits import check_memory
from pairlib._base.seeds import Seed, generator
from pairlib._loss import Loss
from pairlib._solvers import lanes
from pairlib._solvers.draws import FREE, draw_pairs
from pairlib._solvers.run import DIVERGED, DivergenceError, Recorder, Run, Track
from pairlib.schedules import Schedule

_U = np.uint64
_TURNS = 16


def sgd(
    loss: Loss,
    sample: ArrayLike,
    schedule: Schedule,
    updates: ArrayLike,
    *,
    batch_size: int = 1,
    repetitions: int | None = None,
    seed: Seed = 0,
    start: ArrayLike | None = None,
    clip: float | None = None,
    burn_in: int = 0,
    split: int | None = None,
    streams: ArrayLike | None = None,
    track: Track | None = None,
    track_params: ArrayLike = (),
) -> Run:
    """Run w ← w - η_t · (mean gradient of ``batch_size`` pairs), many times over.

    The pairs are ordered, uniform over i ≠ j, and drawn with replacement.

    Parameters
    ----------
    loss
        The pairwise loss.
    sample
        One sample (n, width) for all repetitions, or one for each (repetitions, n, width).
    schedule
        The step sizes, from ``pairlib.schedules``.
    updates
        How many updates to make, or an increasing list of checkpoints. The heavy-tails paper's
        w_T follows T - 1 updates; the learning-rates paper's w_(T+1) follows T.
    batch_size
        Pairs per update.
    repetitions
        The number of runs; by default, one for each sample or start.
    seed
        Runs with the same seed, n and stream draw the same pairs.
    start
        w_1, for all runs or for each. By default 0.
    clip
        Shorten each pair's gradient to at most this norm, before the batch is averaged.
    burn_in
        Updates to leave out of the averaged iterate.
    split
        Draw only pairs with one row before this index and one from it on, such as a positive and
        a negative.
    streams
        The number of each run's stream of pairs; by default 0, 1, 2, ...
    track, track_params
        ``track(w, params)`` is compiled, evaluated before every update and averaged with weights
        η_t. Its params are one vector, or one for each run.

    Raises
    ------
    DivergenceError
        If an iterate becomes NaN or huge.
    """
    samples = checks.samples(sample)
    dim = loss._dimension(samples)
    state = Recorder(samples, dim, repetitions, start, updates, burn_in, track, track_params)
    keys = stream_keys(seed, samples.shape[1], streams, state.count)
    drive(loss, samples, schedule, state, keys, batch_size, clip, split)
    return state.finish()


def drawn_pairs(
    n: int, draws: int, *, repetitions: int = 1, seed: Seed = 0, split: int | None = None
) -> Indices:
    """Return the pairs that ``sgd`` draws with this seed, with shape (repetitions, draws, 2).

    With batch size b, update t uses draws (t - 1)b to tb - 1.
    """
    n, draws = checks.integer("n", n, 2), checks.integer("draws", draws, 0)
    check_memory(24.0 * checks.integer("repetitions", repetitions, 1) * draws, "These pairs")
    keys, hits = stream_keys(seed, n, None, repetitions), np.full(repetitions, FREE)
    return draw_pairs(keys, hits, n, _checked_split(split, n), 0, draws).astype(np.int64)


def stream_keys(seed: Seed, n: int, streams: ArrayLike | None, count: int) -> Indices:
    numbers = np.arange(count) if streams is None else np.asarray(streams)
    if numbers.shape != (count,) or numbers.dtype.kind not in "iu" or numbers.min() < 0:
        raise ValueError(f"streams must be {count} non-negative integers, one for each run")
    check_memory(8.0 * numbers.max(), "These streams")
    return np.asarray(generator(seed, "pairs", n).integers(2**63, size=numbers.max() + 1)[numbers])


def _checked_split(split: int | None, n: int) -> int:
    if split is not None and checks.integer("split", split, 1) >= n:
        raise ValueError(f"split must leave rows on both sides, but it is {split} and n is {n}")
    return int(split or 0)


def drive(
    loss: Loss, samples: Array, schedule: Schedule, state: Recorder, keys: Indices,
    batch_size: int, clip: float | None, split: int | None, first_hits: Indices | None = None,
) -> None:  # fmt: skip
    """Take ``state`` through all its checkpoints."""
    batch = checks.integer("batch_size", batch_size, 1)
    limit = math.inf if clip is None else checks.positive("clip", clip)
    n = samples.shape[1]
    boundary = _checked_split(split, n)
    hits = np.full(state.count, FREE) if first_hits is None else first_hits
    gradient = pointer(loss.gradient, "gradient")
    work = batch * (samples.shape[2] + state.w.shape[1] + 10.0)
    plain = batch == 1 and clip is None and not state.tracking
    fast = plain and lanes.serves(loss._structure, state.count)
    check_memory(8.0 * batch, "One batch of pairs")

    def advance(done: int, steps: Array, runs: slice) -> tuple[int, int]:
        rows = samples[runs] if len(samples) > 1 else samples
        w, total = state.w[runs], state.total[runs]
        pairs = draw_pairs(keys[runs], hits[runs], n, boundary, done * batch, len(steps) * batch)
        # If a run diverges on the fast path, the general loop finds which and when.
        if fast and lanes.advance(loss._structure, rows, pairs, steps, w, total):
            return 0, 0
        update, run = _advance(
            gradient, loss._params, rows, pairs, limit, steps, w, total,
            state.tracking, state.track, state.track_params[runs], state.tracked[runs],
            np.zeros((_TURNS + 1, w.shape[1])),
        )  # fmt: skip
        return update and done + update, runs.start + run

    together = lanes.LANES if fast else _TURNS
    for done, steps in state.stretches(schedule, work, "SGD", together):
        groups = threads.pieces(state.count, work * len(steps), together)
        outcomes = threads.each(partial(advance, done, steps), groups)
        if failures := [outcome for outcome in outcomes if outcome[0]]:
            raise DivergenceError(*min(failures))


@allocation_free
def _advance(
    gradient: Any, params: Array, samples: Array, pairs: Any, clip: float,
    steps: Array, ws: Array, totals: Array,
    tracking: bool, track: Any, track_params: Array, tracked: Array, scratch: Array,
) -> tuple[int, int]:  # fmt: skip
    """Make an update for each step. Return the first divergence (update, run), or (0, 0)."""
    draws, failure = pairs.shape[1], (0, 0)
    batch, directions, out = draws // len(steps), scratch[:-1], scratch[-1]
    # A few runs take turns, so that the processor can overlap one's arithmetic with another's,
    # and then move together in one SIMD loop.
    for first in range(0, len(ws), _TURNS):
        stop = min(first + _TURNS, len(ws))
        for t in range(len(steps)):
            for run in range(first, stop if tracking else first):
                tracked[run] += steps[t] * track(ws[run], track_params[run])
            for draw in range(t * batch, (t + 1) * batch):
                now, soon = _U(draw), _U(min(draw + 1, draws - 1))
                for run in range(first, stop):
                    r = _U(run)  # An unsigned index needs no test for wrapping round.
                    rows, mine = samples[r if len(samples) > 1 else _U(0)], pairs[r]
                    _prefetch(rows[mine[soon, 0]])
                    _prefetch(rows[mine[soon, 1]])
                    z, z2 = rows[mine[now, 0]], rows[mine[now, 1]]
                    direction = directions[_U(run - first)]
                    if batch == 1 and clip == math.inf:
                        gradient(ws[r], z, z2, params, direction)
                    else:
                        gradient(ws[r], z, z2, params, out)
                        _move_clipped(out, clip, direction)
            lost = _move(ws[first:stop], totals[first:stop], directions, steps[t] / batch)
            if lost < stop - first:
                if failure[0] == 0 or t + 1 < failure[0]:
                    failure = (t + 1, first + lost)
                break
    return failure


@allocation_free
def _move(ws: Array, totals: Array, directions: Array, step: float) -> int:
    """Update some runs, and clear their directions. Return how many precede any that diverged."""
    w, total, direction, bounded = ws.flat, totals.flat, directions.flat, True
    for k in range(ws.size):
        moved = w[k] - step * direction[k]
        w[k], direction[k] = moved, 0.0
        total[k] += moved
        bounded &= bool(abs(moved) < DIVERGED)
    for k in range(0 if bounded else ws.size):
        if not abs(w[k]) < DIVERGED:
            return k // int(ws.shape[1])
    return len(ws)


@cast(Callable[[Any], Callable[[Array], None]], intrinsic)
def _prefetch(typing: Any, row: Any) -> Any:
    """Start loading a row from memory. Without it, large samples spend half their time waiting."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(row)(context, builder, arguments[0]).data
        word, address = ir.IntType(32), builder.bitcast(data, ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, word(0), word(3), word(1)])

    return numba.void(row), generate


@inlined
def _move_clipped(out: Array, clip: float, direction: Array) -> None:
    square, shrink = 0.0, 1.0
    for k in range(len(out) if clip < math.inf else 0):
        square += out[k] * out[k]
    if not square < clip * clip:
        norm = 0.0
        for k in range(len(out)):
            norm = math.hypot(norm, out[k])  # Slower than the sum of squares, but never overflows.
        shrink = clip / max(norm, clip)
    for k in range(len(out)):
        direction[k] += shrink * out[k]
        out[k] = 0.0
