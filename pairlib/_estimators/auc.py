"""AUC maximisation with a linear score."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from pairlib._base.checks import Array
from pairlib._estimators.base import (
    PairwiseEstimator,
    differing_share,
    surrogate_curvatures,
)
from pairlib._loss import Loss, Objective
from pairlib._risk.empirical import objective
from pairlib.losses import ranking
from pairlib.losses._ranking import ridge_gradient, ridge_value


class AUCMaximizer(ClassifierMixin, PairwiseEstimator):  # type: ignore[misc]
    """Minimise the mean loss over positive-negative pairs, plus (alpha/2)‖w‖².

    The loss is a function of u = ⟨w, x⁺ - x⁻⟩, and the label that sorts last is positive.

    Parameters
    ----------
    loss : {"logistic", "squared", "hinge", "sigmoid"}
        log(1 + exp(-u)), (1 - u)², max(0, 1 - u) or the non-convex 1 / (1 + exp(u)).
    solver : {"erm", "gd", "sgd", "auto"}
        SGD draws positive-negative pairs only. "auto" is ERM up to 5,000 rows, and then SGD.
    alpha : float
        The weight of the penalty on ``coef_``, in the features' own units.
    max_iter : int, optional
        The most iterations of ERM, or the number of updates of GD or SGD.
    step_size : float, optional
        The first step of GD or SGD, on standardised features. By default it is set from the data.
    random_state : int, RandomState or None
        Seeds the pairs of SGD.

    Attributes
    ----------
    coef_ : ndarray of shape (d,)
        The weights w.
    intercept_ : float
        Puts the threshold of ``predict`` where balanced accuracy is best on the training rows.
    loss_, w_
        The loss and the point found: ``w_`` minimises the risk of ``loss_`` on ``as_sample(X, y)``.
    """

    def __init__(
        self,
        loss: str = "logistic",
        *,
        solver: str = "erm",
        alpha: float = 1e-3,
        max_iter: int | None = None,
        step_size: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.loss, self.solver, self.alpha = loss, solver, alpha
        self.max_iter, self.step_size, self.random_state = max_iter, step_size, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the weights to rows ``X`` with two labels ``y``."""
        x, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(labels)
        share = differing_share(labels)
        self.classes_, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        if len(counts) > 2:
            raise ValueError(f"Only binary classification is supported, not {len(counts)} classes")
        self.loss_ = ranking(self.loss, alpha=self.alpha, weight=1 / share)
        self._mean, self._scale = 0.0, 1.0

        # The solver works on v = scale * w. That leaves the minimum where it is, and makes the
        # problem as well conditioned as it would be on standardised features.
        order = np.argsort(codes, kind="stable")
        sample, balance = np.column_stack([x, codes])[order], 0.5 / counts[codes[order]]
        scaled = sample[:, :-1]
        scaled -= balance @ scaled
        scale = np.sqrt(np.einsum("i,ij,ij->j", balance, scaled, scaled) + 4 * self.alpha)
        scale[np.ptp(scaled, axis=0) == 0] = np.inf  # A constant feature keeps the weight 0.
        scaled /= scale
        ridge = self.alpha / scale**2
        whole, pair = surrogate_curvatures(self.loss, scaled, balance)
        v = self._solve(
            _with_ridge(self.loss, 1 / share, ridge),
            sample,
            np.zeros(len(scale)),
            (whole + ridge.max(), pair + ridge.max()),
            split=int(counts[0]),
        )
        self._refuse_stationary_start()
        self.coef_ = self.w_ = v / scale

        scores = x @ self.coef_
        false_rate, true_rate, cuts = roc_curve(codes, scores, drop_intermediate=False)
        best = 1 + int(np.argmax((true_rate - false_rate)[1:]))
        self.intercept_ = -float(cuts[best : best + 2].mean())
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return each row's score, which is larger for the positive class."""
        return np.asarray(self._features(X) @ self.coef_ + self.intercept_)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the positive label where the score is above 0, and the other elsewhere."""
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the AUC, where other classifiers return the accuracy."""
        return float(roc_auc_score(y, self.decision_function(X), sample_weight=sample_weight))

    _labels = PairwiseEstimator._class_numbers


def _with_ridge(surrogate: str, weight: float, ridge: Array) -> Loss:
    """The loss of one positive-negative pair, with its own penalty for each weight."""

    def mean_over_such_pairs(samples: Array, params: Array) -> Objective:
        misfit = objective(ranking(surrogate, weight=weight), samples)[0]

        def risk(w: Array) -> tuple[Array, Array]:
            value, gradient = misfit(w)
            return value + w**2 @ ridge / 2, gradient + ridge * w

        return risk

    pair = ranking(surrogate)
    params = np.append(pair.params[0], ridge)
    return replace(
        pair,
        value=ridge_value,
        gradient=ridge_gradient,
        params=params,
        closed_form=mean_over_such_pairs,
    )
