"""The pairs that SGD draws. Each run has a stream, which depends on its key alone."""

from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pairlib._base import checks
from pairlib._base.checks import Indices
from pairlib._base.compiling import inlined, kernel
from pairlib._base.limits import check_memory
from pairlib._base.seeds import Seed, generator

Scheme: TypeAlias = Literal["uniform", "previous", "shuffle"]
Rows: TypeAlias = NDArray[np.uint32]

_U = np.uint64


def stream_keys(seed: Seed, n: int, streams: ArrayLike | None, count: int) -> Indices:
    numbers = np.arange(count) if streams is None else np.asarray(streams)
    if numbers.shape != (count,) or numbers.dtype.kind not in "iu" or numbers.min() < 0:
        raise ValueError(f"streams must be {count} non-negative integers, one for each run")
    check_memory(8.0 * numbers.max(), "These streams")
    return np.asarray(generator(seed, "pairs", n).integers(2**63, size=numbers.max() + 1)[numbers])


class Streams:
    """The pairs of many runs. ``scheme`` and ``split`` are ``pairs`` and ``split`` of ``sgd``.

    ``first_hits`` conditions uniform pairs: it is the number of each run's first draw to touch row
    0 or 1.
    """

    def __init__(
        self,
        keys: Indices,
        n: int,
        scheme: Scheme | Indices,
        *,
        split: int | None = None,
        first_hits: Indices | None = None,
    ) -> None:
        self._given = None
        if not isinstance(scheme, str):
            self._given, scheme = _checked_pairs(scheme, n, split), "uniform"
        checks.one_of("pairs", scheme, get_args(Scheme))
        if split is not None and checks.integer("split", split, 1) >= n:
            raise ValueError(f"split must leave rows on both sides, but it is {split} and n is {n}")
        if split is not None and scheme != "uniform":
            raise ValueError(f"split needs pairs='uniform', not {scheme!r}")
        self._keys, self._n, self._scheme, self._split = keys, n, scheme, int(split or 0)
        self._first_hits = np.full(len(keys), -1) if first_hits is None else first_hits
        # What a run remembers of its earlier draws: its latest row, or the order of its pass.
        remembered = n if scheme == "shuffle" else 1
        check_memory(4.0 * len(keys) * remembered, "Shuffling these runs")
        self._memory = np.tile(np.arange(remembered, dtype=np.uint32), (len(keys), 1))

    def draw(self, done: int, count: int, runs: slice = slice(None)) -> Rows:
        """Return the next ``count`` pairs of runs that have drawn ``done``: (runs, count, 2)."""
        keys = self._keys[runs]
        if self._given is not None:
            if done + count > len(self._given):
                raise ValueError(f"pairs has {len(self._given)} rows, too few for these updates")
            return np.tile(self._given[done : done + count], (len(keys), 1, 1))
        pairs = np.empty((len(keys), count, 2), np.uint32)
        if self._scheme == "uniform":
            _uniform(keys, self._first_hits[runs], self._n, self._split, done, pairs)
        elif self._scheme == "previous":
            _previous(keys, self._memory[runs], self._n, done, pairs)
        else:
            _shuffle(keys, self._memory[runs], done, pairs)
        return pairs


def _checked_pairs(given: Indices, n: int, split: int | None) -> Rows:
    pairs = np.asarray(given)
    if split or pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu" or (pairs // n).any():
        raise ValueError(f"pairs must hold two row numbers below {n} for each draw, with no split")
    return pairs.astype(np.uint32)


@kernel
def _uniform(
    keys: Indices, first_hits: Indices, n: int, split: int, done: int, pairs: Rows
) -> None:
    for run in range(len(keys)):
        key, hit, mine = keys[run], first_hits[run], pairs[run]
        conditioned = min(max(hit + 1 - done, 0), len(mine))
        for t in range(conditioned):
            mine[t, 0], mine[t, 1] = _conditioned_pair(_bits(key, done + t), n, done + t == hit)
        rest = mine[conditioned:].reshape(-1)  # Flat, so that the loop can use SIMD.
        for t in range(len(rest) // 2):
            rest[2 * t], rest[2 * t + 1] = _free_pair(_bits(key, done + conditioned + t), n, split)


@kernel
def _previous(keys: Indices, latest: Rows, n: int, done: int, pairs: Rows) -> None:
    for run in range(len(keys)):
        for t in range(pairs.shape[1]):
            opening, other = _two_indices(_bits(keys[run], done + t), n, n - 1)
            before = opening if done + t == 0 else latest[run, 0]
            latest[run, 0] = other + (other >= before)
            pairs[run, t, 0], pairs[run, t, 1] = latest[run, 0], before


@kernel
def _shuffle(keys: Indices, orders: Rows, done: int, pairs: Rows) -> None:
    """Take two steps of a Fisher-Yates shuffle for each pair."""
    n = orders.shape[1]
    for run in range(len(keys)):
        order = orders[run]
        for t in range(pairs.shape[1]):
            used = 2 * ((done + t) % (n // 2))
            picks = _two_indices(_bits(keys[run], done + t), n - used, n - used - 1)
            for side in range(2):
                here, there = used + side, used + side + picks[side]
                order[here], order[there] = order[there], order[here]
                pairs[run, t, side] = order[here]


@inlined
def _bits(key: int, draw: int) -> Any:
    """SplitMix64. No state is carried, so no thread or checkpoint can change a draw."""
    bits = _U(key) + _U(draw + 1) * _U(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> _U(30))) * _U(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> _U(27))) * _U(0x94D049BB133111EB)
    return bits ^ (bits >> _U(31))


@inlined
def _free_pair(bits: Any, n: int, split: int) -> tuple[int, int]:
    i, j = _two_indices(bits, split if split else n, n - max(split, 1))
    return i, j + (split if split else j >= i)


@inlined
def _conditioned_pair(bits: Any, n: int, touching: bool) -> tuple[int, int]:
    """Return a pair that touches point 0 or 1, or else one that avoids both."""
    if not touching:
        i, j = _free_pair(bits, n - 2, 0)
        return i + 2, j + 2
    # 2(n - 1) pairs have i among the two points; 2(n - 2) more have only j there.
    point, other = _two_indices(bits, 2, 2 * n - 3)
    if other < n - 1:
        return point, other + (other >= point)
    return other - (n - 1) + 2, point


@inlined
def _two_indices(bits: Any, first_size: int, second_size: int) -> tuple[int, int]:
    return _scale(bits, first_size), _scale(bits * _U(first_size), second_size)


@inlined
def _scale(fraction: Any, size: int) -> Any:
    """Return the whole part of size * fraction / 2**64, for size < 2**32."""
    factor = _U(np.uint32(size))
    carry = ((fraction & _U(0xFFFFFFFF)) * factor) >> _U(32)
    return np.int64(((fraction >> _U(32)) * factor + carry) >> _U(32))
