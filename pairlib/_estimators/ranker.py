"""Ranking by real or tied labels, with a linear or a neural score."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import kendalltau

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.seeds import generator
from pairlib._estimators.base import (
    PairwiseEstimator,
    differing_share,
    surrogate_curvatures,
)
from pairlib.losses import ranking, scores


class PairwiseRanker(PairwiseEstimator):
    """Learn a score that orders rows as their labels do. Pairs with tied labels are left out.

    Parameters
    ----------
    loss, max_iter, step_size, random_state
        As for :class:`AUCMaximizer`.
    hidden : int
        The number of tanh units in the scorer, or 0 for a linear one.
    solver : {"auto", "erm", "gd", "sgd"}
        "auto" is ERM for a linear scorer on up to 5,000 rows, and otherwise SGD.
    alpha : float
        The weight of the penalty (alpha/2)‖w‖², on standardised features.
    start : array, optional
        The first ``w_``. By default 0 for a linear scorer, and random for a network.

    Attributes
    ----------
    coef_ : ndarray of shape (d,) or None
        A linear scorer's weights, in the features' own units.
    loss_, w_
        The loss and the point found: ``w_`` minimises the risk of ``loss_`` on ``as_sample(X, y)``.
    """

    def __init__(
        self,
        loss: str = "logistic",
        *,
        hidden: int = 0,
        solver: str = "auto",
        alpha: float = 3e-3,
        start: ArrayLike | None = None,
        max_iter: int | None = None,
        step_size: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.loss, self.hidden, self.solver, self.alpha = loss, hidden, solver, alpha
        self.start, self.max_iter, self.step_size = start, max_iter, step_size
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the score to rows ``X`` with numeric labels ``y``."""
        x, labels = self._standardised(X, y, numeric=True)
        labels, d = self._labels(labels), x.shape[1]
        weight = 1 / differing_share(labels)
        self.loss_ = ranking(self.loss, alpha=self.alpha, hidden=self.hidden, weight=weight)
        _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        whole, pair = surrogate_curvatures(self.loss, x, len(x) - counts[codes])
        start = np.zeros(d)
        if self.hidden:
            sizes = np.append(np.full(d + 1, d**-0.5), self.hidden**-0.5)
            start = (generator(self._seed()).normal(size=(self.hidden, d + 2)) * sizes).ravel()
            # The curvature grows with the output weights, and each unit adds two directions.
            whole, pair = (4 * (value + self.hidden) for value in (whole, pair))
        self.w_ = self._solve(
            self.loss_,
            np.column_stack([x, labels]),
            start if self.start is None else self.start,
            (whole + self.alpha, weight * pair + self.alpha),
            linear=not self.hidden,
        )
        self._refuse_stationary_start()
        self.coef_ = None if self.hidden else self.w_ / self._scale
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return each row's score. Only their order has a meaning."""
        x = (self._features(X) - self._mean) / self._scale
        return scores(self.w_, x, self.hidden)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the share of pairs with different labels that are in order; a tie counts half."""
        predicted, labels = self.predict(X), checks.finite("y", y).ravel()
        untied = differing_share(labels)
        if np.ptp(predicted) == 0:
            return 0.5
        tau = kendalltau(predicted, labels).statistic  # tau-b, which discounts ties on both sides
        return float(1 + tau * np.sqrt(differing_share(predicted) / untied)) / 2
