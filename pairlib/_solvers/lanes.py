"""SGD on a linear score, with runs side by side so that each operation is one SIMD loop.

The arithmetic is that of the losses' own gradients, in the same order. So the iterates equal the
general loop's to the last bit, and fall on the same side of the hinge's kink.
"""

from typing import Any

import numpy as np

from pairlib._base.checks import Array, Indices
from pairlib._base.compiling import kernel
from pairlib._base.exp import exp
from pairlib.losses._structure import ScoreDifference

_U = np.uint64  # An unsigned index needs no test for wrapping round.
LANES = 32
_FEWEST_RUNS = 12  # With fewer, too many lanes are idle.
_HUGE = 1e50  # Far below divergence, so that an iterate that went there and back shows in the sum.
_KINDS = ("squared", "logistic", "hinge", "sigmoid", "entropy")
_SQUARED, _LOGISTIC, _HINGE, _SIGMOID, _ENTROPY = range(5)


def serves(form: ScoreDifference | None, runs: int) -> bool:
    return form is not None and not form.hidden and runs >= _FEWEST_RUNS


def advance(
    form: ScoreDifference, samples: Array, pairs: Any, steps: Array, w: Array, total: Array
) -> bool:
    """Update run r with the rows pairs[r, t] at each step t, and add the iterates to ``total``.

    If the iterates or their sum become huge, change nothing and return False.
    """
    constants = _KINDS.index(form.kind), form.alpha, form.weight, form.bandwidth
    state = np.stack([w, total])
    size = 3 * samples.shape[2] * LANES
    spare = np.zeros(size + 8)  # SIMD is slower on numbers that straddle two cache lines.
    work = spare[-spare.ctypes.data % 64 // 8 :][:size].reshape(3, -1, LANES)
    for first in range(0, len(w), LANES):
        runs = np.arange(first, first + LANES).clip(max=len(w) - 1)  # Spare lanes repeat a run.
        work[:2, :-1] = state[:, runs].swapaxes(1, 2)
        _advance(*constants, samples, pairs, runs, steps, *work.reshape(3, -1))
        state[:, runs] = work[:2, :-1].swapaxes(1, 2)
    if bounded := bool((abs(state) < _HUGE).all()):
        w[:], total[:] = state
    return bounded


@kernel
def _advance(
    kind: int, alpha: float, weight: float, bandwidth: float, samples: Array, pairs: Any,
    runs: Indices, steps: Array, w: Array, total: Array, x: Array,
) -> None:  # fmt: skip
    """Coordinate k of lane r is at k * LANES + r, in w, in total and in the difference x."""
    count, n, width = samples.shape
    dim, numbers, offsets = width - 1, samples.reshape(-1), (runs % count * n).astype(_U)
    pulls, places = np.empty(LANES), np.empty((2, LANES), _U)
    for t in range(len(steps)):
        step = steps[t]
        for r in range(LANES):
            for side in range(2):
                places[side, r] = (offsets[r] + pairs[_U(runs[r]), t, side]) * _U(width)
        for k in range(width):
            for r in range(LANES):
                x[_U(k * LANES + r)] = numbers[places[0, r] + _U(k)] - numbers[places[1, r] + _U(k)]
        labels = x[dim * LANES :]
        for r in range(len(runs)):  # With a constant length, LLVM would unroll and not use SIMD.
            pulls[r] = -labels[r] if kind == _ENTROPY else 0.0
        for k in range(dim):
            for r in range(len(runs)):
                pulls[r] += w[_U(k * LANES + r)] * x[_U(k * LANES + r)]
        _slopes(kind, pulls, labels, weight, bandwidth)
        for k in range(dim):
            for r in range(LANES):
                at = _U(k * LANES + r)
                w[at] -= step * (pulls[r] * x[at] + alpha * w[at])
                total[at] += w[at]


@kernel
def _slopes(kind: int, gaps: Array, labels: Array, weight: float, bandwidth: float) -> None:
    """Replace each difference of two scores with the derivative of the loss in it."""
    if kind == _ENTROPY:
        for r in range(len(gaps)):
            gap = gaps[r] / bandwidth
            gaps[r] = gap * exp(-0.5 * gap * gap)[0] / bandwidth
        return
    for r in range(len(gaps)):
        sign = 1.0 * (labels[r] > 0) - 1.0 * (labels[r] < 0)
        u = sign * gaps[r]
        small = exp(-abs(u))[0]
        if kind == _SQUARED:
            slope = 2 * (u - 1)
        elif kind == _HINGE:
            slope = -1.0 if u < 1 else 0.0
        elif kind == _LOGISTIC:
            slope = -(small if u > 0 else 1.0) / (1 + small)
        else:
            slope = -small / (1 + small) ** 2
        gaps[r] = weight * sign * slope
