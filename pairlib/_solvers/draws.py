"""The pairs that SGD draws: a function of the stream's key and the number of the draw alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pairlib._base.checks import Indices
from pairlib._base.compiling import inlined, kernel

_U = np.uint64
FREE = -1  # As a first hit: no draw is conditioned.


def draw_pairs(
    keys: Indices, first_hits: Indices, n: int, split: int, done: int, count: int
) -> NDArray[np.uint32]:
    """Return the ``count`` pairs after the first ``done`` of each stream: (runs, count, 2)."""
    pairs = np.empty((len(keys), count, 2), np.uint32)
    _fill(keys, first_hits, n, split, done, pairs)
    return pairs


@kernel
def _fill(keys: Indices, first_hits: Indices, n: int, split: int, done: int, pairs: Any) -> None:
    for run in range(len(keys)):
        key, hit, mine = keys[run], first_hits[run], pairs[run]
        conditioned = min(max(hit + 1 - done, 0), len(mine))
        for t in range(conditioned):
            mine[t, 0], mine[t, 1] = _conditioned_pair(_bits(key, done + t), n, done + t == hit)
        rest = mine[conditioned:].reshape(-1)
        for t in range(len(rest) // 2):
            rest[2 * t], rest[2 * t + 1] = _free_pair(_bits(key, done + conditioned + t), n, split)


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
