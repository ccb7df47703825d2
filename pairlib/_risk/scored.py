"""The empirical risk in three steps: score each row, sum over pairs of scores, chain back to w."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pairlib._base import threads
from pairlib._base.checks import Array, Indices
from pairlib._base.compiling import kernel
from pairlib._risk import sums
from pairlib.losses import ranking
from pairlib.losses._structure import ScoreDifference

_SMOOTH = {"logistic": sums.LOGISTIC, "sigmoid": sums.SIGMOID, "entropy": sums.ENTROPY}
# Subtracting two scores loses digits that subtracting two rows keeps. Past this factor the loss
# of digits could reach 1e-12.
_MOST_CANCELLATION = 2000
_MOST_ON_KINK = 2**16


class ScoredRisk:
    """F_S and its gradient, for one sample or for a sample for each w.

    ``general(runs, w)`` takes over for the runs whose answer would be in doubt.
    """

    def __init__(
        self, structure: ScoreDifference, samples: Array,
        general: Callable[[Indices, Array], tuple[Array, Array]],
    ) -> None:  # fmt: skip
        count, n, width = samples.shape
        self.structure, self.samples, self.general = structure, samples, general
        self.entropy = structure.kind == "entropy"
        # A median of a few rows: centring on it removes any offset, and outliers cannot move it.
        few = np.sort(samples[:, :: 1 + n // 16], axis=1)
        self.centres = few[:, few.shape[1] // 2].copy()
        # The entropy loss counts every pair, as if all labels differed.
        labels = np.tile(np.arange(n), (count, 1)) if self.entropy else samples[:, :, -1]
        self.order = np.argsort(labels, axis=1, kind="stable")
        ordered = np.take_along_axis(labels, self.order, axis=1)
        rises = np.zeros((count, n), np.int64)
        rises[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
        self.ranks = rises.cumsum(axis=1)
        self.pairs = np.maximum.accumulate(rises * np.arange(n), axis=1).sum(axis=1)
        visits = 2.0 * self.pairs.mean() if structure.kind in _SMOOTH else 0.0
        each_row = 2 * (width + 10) * (1 + structure.hidden) + 100 * (structure.kind == "hinge")
        self.work = float(visits + n * each_row)
        # A block of rows has overheads in proportion to n, which a hundred rows repay.
        self.blocks = threads.pieces(n, min(visits / n, threads.PIECE_WORK / 100))

    def __call__(self, w: Array) -> tuple[Array, Array]:
        risks, gradients, sure = np.empty(len(w)), np.empty(w.shape), np.empty(len(w), bool)
        groups = threads.pieces(len(w), self.work)
        found = threads.each(partial(self._some, w), groups, "risk", len(self.blocks) == 1)
        for runs, answer in zip(groups, found, strict=True):
            risks[runs], gradients[runs], sure[runs] = answer
        if not sure.all():
            risks[~sure], gradients[~sure] = self.general(np.flatnonzero(~sure), w[~sure])
        return risks, gradients

    @np.errstate(all="ignore")  # Whatever overflows goes to the general path.
    def _some(self, ws: Array, runs: slice) -> tuple[Array, Array, Array]:
        w, mine = ws[runs], runs if len(self.samples) > 1 else slice(None)
        rows, order, form = self.samples[mine], self.order[mine], self.structure
        scores, sizes, chain = (self._neural if form.hidden else self._linear)(w, mine)
        totals, pulls, on_kink = self._sum(scores, sizes, self.ranks[mine])
        gradients = chain(pulls)
        if len(on_kink):  # Rounding decides these pairs, so they go through the loss itself.
            run, unit = on_kink[:, 0], ranking("hinge", hidden=form.hidden)
            z, z2 = (rows[run % len(rows), order[run % len(rows), k]] for k in on_kink.T[1:])
            np.add.at(totals, run, unit.values(w[run], z, z2))
            np.add.at(gradients, run, unit.gradients(w[run], z, z2))
        share = 2 * form.weight / (rows.shape[1] * (rows.shape[1] - 1.0))
        risks = share * totals + form.alpha * np.einsum("rk,rk->r", w, w) / 2
        gradients = share * gradients + form.alpha * w
        exposure = np.einsum("ri,ri->r", np.abs(pulls), sizes)
        sure = exposure <= _MOST_CANCELLATION * np.maximum(totals, self.pairs[mine])
        return risks, gradients, sure & np.isfinite(risks + gradients.sum(axis=1))

    def _sum(self, scores: Array, sizes: Array, ranks: Indices) -> tuple[Array, Array, Indices]:
        kind, on_kink = self.structure.kind, np.empty((0, 3), np.int64)
        found = np.zeros((2, *scores.shape))

        def visit(block: slice) -> Array:
            part = np.zeros(found.shape)
            sums.smooth(_SMOOTH[kind], scores, ranks, block.start, block.stop, part[0], part[1])
            return part

        values, pulls = found
        if kind == "squared":
            sums.squared(scores, ranks, values, pulls)
        elif kind == "hinge":
            doubt = 1e-15 * (self.samples.shape[2] + self.structure.hidden) * sizes.max(axis=1)
            descending, on_kink = np.argsort(-scores), np.empty((_MOST_ON_KINK, 3), np.int64)
            listed = -1
            if doubt.max() < 0.1:
                listed = sums.hinge(scores, ranks, descending, doubt, values, pulls, on_kink)
            if listed < 0:
                values[:] = np.nan
            on_kink = on_kink[: max(listed, 0)]
        else:
            for part in threads.each(visit, self.blocks, "pairs"):
                found += part
        return values.sum(axis=1), pulls, on_kink

    def _linear(self, w: Array, mine: slice) -> tuple[Array, Array, Callable[[Array], Array]]:
        """Return the scores, the size of the terms in each, and the map from pulls to gradients."""
        data, h = (
            (self.samples[mine], self.centres[mine], self.order[mine]),
            self.structure.bandwidth,
        )
        scores, sizes = np.empty((2, len(w), self.samples.shape[1]))
        weights = np.empty((len(w), w.shape[1] + 1))
        weights[:, :-1], weights[:, -1] = w / h, -1 / h if self.entropy else 0.0
        _score(*data, weights, scores, sizes)
        return scores, sizes, lambda pulls: _chain(*data, pulls, np.zeros(w.shape)) / h

    def _neural(self, w: Array, mine: slice) -> tuple[Array, Array, Callable[[Array], Array]]:
        x = np.take_along_axis(self.samples[mine], self.order[mine][:, :, None], axis=1)
        x[:, :, -1] = 1.0  # The label's place serves the bias.
        x = np.ascontiguousarray(x.swapaxes(1, 2))
        units = w.reshape(len(w), self.structure.hidden, -1)
        inner, outer = units[:, :, :-1], units[:, :, -1]
        outputs = np.tanh(np.einsum("...hk,...ki->...hi", inner, x))
        slopes = 1 - outputs**2
        spans = np.einsum("...hk,...ki->...hi", np.abs(inner), np.abs(x)) * slopes + 1

        def chain(pulls: Array) -> Array:
            out = np.empty(units.shape)
            out[:, :, :-1] = np.einsum("...hi,...ki->...hk", slopes * pulls[:, None], x)
            out[:, :, :-1] *= outer[:, :, None]
            out[:, :, -1] = np.einsum("rhi,ri->rh", outputs, pulls)
            return out.reshape(w.shape)

        scores = np.einsum("rh,rhi->ri", outer, outputs, order="C")
        return scores, np.einsum("rh,rhi->ri", np.abs(outer), spans), chain


@kernel
def _score(
    samples: Array, centres: Array, order: Indices, weights: Array, scores: Array, sizes: Array
) -> None:
    for run in range(len(weights)):
        s = run % len(samples)
        for place in range(order.shape[1]):
            i, score, size = order[s, place], 0.0, 0.0
            for k in range(weights.shape[1]):
                term = weights[run, k] * (samples[s, i, k] - centres[s, k])
                score, size = score + term, size + abs(term)
            scores[run, place], sizes[run, place] = score, size


@kernel
def _chain(samples: Array, centres: Array, order: Indices, pulls: Array, out: Array) -> Array:
    part, n = np.zeros(out.shape[1]), order.shape[1]
    for run in range(len(pulls)):
        s = run % len(samples)
        for place in range(n):
            i, pull = order[s, place], pulls[run, place]
            for k in range(len(part)):
                part[k] += pull * (samples[s, i, k] - centres[s, k])
            if place % 1024 == 1023 or place == n - 1:  # One long sum would lose digits.
                for k in range(len(part)):
                    out[run, k], part[k] = out[run, k] + part[k], 0.0
    return out
