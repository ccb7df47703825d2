"""The risk of a linear score on a matrix X, dense or sparse, through X·w and Xᵀ·pulls alone."""

from dataclasses import replace
from typing import Any

import numpy as np

from pairlib._base.checks import Array
from pairlib._solve.risk.paired import PairedScores
from pairlib.losses._loss import Loss
from pairlib.losses._structure import ScoreDifference


def over_matrix(loss: Loss, X: Any, y: Array, ridge: Array | float = 0.0) -> tuple[Loss, Array]:
    """Restate a ranking or margin loss on the rows of X, and return it with its sample.

    A row of the sample is a row's number and its label. The result serves ERM and GD, but not SGD,
    whose compiled loop cannot reach X. ``ridge`` is added to the loss's alpha, for each weight.

    X is neither copied nor centred, and the scores are taken as they are rounded. So a column
    whose offset dwarfs its spread should be centred first.
    """
    form = loss._structure
    if form is None or form.hidden or form.kind == "entropy":
        raise ValueError("only a ranking or margin loss with a linear score can work on a matrix")

    def in_full(z: Array) -> Array:
        features = X[[int(z[0])]]
        return np.append(features if isinstance(X, np.ndarray) else features.toarray(), z[1])

    def value(w: Array, z: Array, z2: Array, params: Array) -> float:
        return loss.value(w, in_full(z), in_full(z2), params) + float((ridge * w) @ w) / 2

    def gradient(w: Array, z: Array, z2: Array, params: Array, out: Array) -> None:
        loss.gradient(w, in_full(z), in_full(z2), params, out)
        out += ridge * w

    X = X if isinstance(X, np.ndarray) else X.tocsr()
    risk = MatrixRisk(form, X, np.asarray(y, float), form.alpha + ridge)
    restated = replace(
        loss,
        value=value,
        gradient=gradient,
        dim=X.shape[1],
        closed_form=lambda samples, params: risk,
    )
    return restated, np.column_stack([np.arange(len(y), dtype=float), y])


class MatrixRisk:
    """The map from w (repetitions, dim) to F_S and its gradient, and its cost ``work`` per w."""

    def __init__(self, form: ScoreDifference, X: Any, y: Array, alpha: Array | float) -> None:
        self.X, self.alpha = X, alpha
        self.paired = PairedScores(form, y[None])
        # The size of a sparse matrix is the number of its entries.
        self.work = self.paired.work + 2.0 * (X.size + sum(X.shape))

    @np.errstate(all="ignore")  # The solvers report what overflows.
    def __call__(self, ws: Array) -> tuple[Array, Array]:
        risks, gradients = np.empty(len(ws)), np.empty(ws.shape)
        order, slots, share = self.paired.order[0], self.paired.slots[0], self.paired.share
        for run, w in enumerate(ws):
            scores = (self.X @ w).take(order)
            scores -= np.median(scores[:: 1 + len(scores) // 16])
            totals, pulls = self.paired.sum(scores[None], slice(None), np.zeros(1))
            risks[run] = share * totals[0] + (self.alpha * w) @ w / 2
            gradients[run] = share * (self.X.T @ pulls.take(slots)) + self.alpha * w
        return risks, gradients
