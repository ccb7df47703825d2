"""Gradients over a share of the pairs in which every row takes part equally often."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pairlib._base import threads
from pairlib._base.checks import Array, Indices
from pairlib._base.compiling import allocation_free, kernel, naming_failures
from pairlib._loss import Loss


class Pilot:
    """Each row is paired with the ``reach`` rows after it, the last rows with the first.

    A reach of n // 2 gives every pair. The rows must be in random order.
    """

    def __init__(self, loss: Loss, rows: Array, reach: int) -> None:
        self._loss, self._rows, self._reach = loss, rows, reach
        self._gradient = loss._pointer("gradient", rows.shape[1])
        self._forth = np.arange(1, reach + 1)
        self._both_ways = np.union1d(self._forth, len(rows) - self._forth)

    def gradient(self, w: Array) -> Array:
        """Return the mean gradient of the pairs, in both orders. It needs reach < n/2."""
        gaps = self._forth if self._loss.symmetric else self._both_ways
        return np.asarray(self._means(w[None], gaps, either_order=False).mean(axis=0))

    def row_gradients(self, ws: Array) -> Array:
        """Return the mean gradient of each row's pairs. ``ws`` has one w, or one for each row."""
        return self._means(ws, self._both_ways, either_order=not self._loss.symmetric)

    def covariances(self, w: Array) -> tuple[Array, Array, Array]:
        """Estimate, without bias, the covariances of g₁, of the symmetrised gradient and of ∇f.

        Each is a mean product of two pairs' gradients, less that of pairs with no row in common.
        """
        n, count = len(self._rows), 0
        row_sums, (same, ordered) = np.zeros((n, len(w))), np.zeros((2, len(w), len(w)))
        for partners, g, odd in self._by_gap(w):
            row_sums[: len(g)] += g
            row_sums[partners] += g
            same += g.T @ g
            ordered += 0 if odd is None else odd.T @ odd
            count += len(g)
        total, touching = row_sums.sum(axis=0) / 2, row_sums.T @ row_sums - 2 * same
        touches = 2 * count * (2 * count / n - 1)
        apart = (np.outer(total, total) - touching - same) / (count * (count - 1) - touches)
        return touching / touches - apart, same / count - apart, (same + ordered) / count - apart

    def _by_gap(self, w: Array) -> Iterator[tuple[Indices, Array, Array | None]]:
        """For each gap, yield the rows' partners, and the gradients' even and odd parts."""
        rows, call = self._rows, (self._gradient, self._loss._params, w)
        for gap in range(1, self._reach + 1):
            # At a gap of n/2, the second half of the rows would repeat the first half's pairs.
            first = np.arange(gap if 2 * gap == len(rows) else len(rows))
            second = (first + gap) % len(rows)
            with naming_failures():
                forth = _pair_gradients(*call, rows, first, second)
                back = None if self._loss.symmetric else _pair_gradients(*call, rows, second, first)
            if back is None:
                yield second, forth, None
            else:
                yield second, (forth + back) / 2, (forth - back) / 2

    def _means(self, ws: Array, gaps: Indices, *, either_order: bool) -> Array:
        rows, dim = self._rows, ws.shape[1]
        call, sums = (self._gradient, self._loss._params, ws), np.zeros((len(rows), dim))

        def add(block: slice) -> None:
            span = block.start, block.stop
            with naming_failures():
                _add_partners(*call, rows, span, gaps, either_order, np.zeros(dim), sums)

        list(threads.each(add, threads.pieces(len(rows), len(gaps) * (rows.shape[1] + dim + 10.0))))
        return sums / (len(gaps) * (2 if either_order else 1))


@kernel
def _pair_gradients(
    gradient: Any, params: Array, w: Array, rows: Array, first: Indices, second: Indices
) -> Array:
    out = np.zeros((len(first), len(w)))
    for pair in range(len(first)):
        gradient(w, rows[first[pair]], rows[second[pair]], params, out[pair])
    return out


@allocation_free
def _add_partners(
    gradient: Any,
    params: Array,
    ws: Array,
    rows: Array,
    span: tuple[int, int],
    gaps: Indices,
    either_order: bool,
    out: Array,
    sums: Array,
) -> None:
    for i in range(span[0], span[1]):
        w, total = ws[i % len(ws)], sums[i]
        for gap in gaps:
            j = (i + gap) % len(rows)
            gradient(w, rows[i], rows[j], params, out)
            _move(out, total)
            if either_order:
                gradient(w, rows[j], rows[i], params, out)
                _move(out, total)


@allocation_free
def _move(out: Array, total: Array) -> None:
    for k in range(len(out)):
        total[k] += out[k]
        out[k] = 0.0
