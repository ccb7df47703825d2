"""What the estimators share: validation, scaling and the call to a solver."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from pairlib import schedules
from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.limits import LimitError, check_work
from pairlib._loss import Loss
from pairlib._risk.empirical import objective
from pairlib._solvers.erm import erm
from pairlib._solvers.gd import gd
from pairlib._solvers.run import StationaryStartWarning
from pairlib._solvers.sgd import sgd

MOST_ROWS_FOR_AUTO_ERM = 5000


class PairwiseEstimator(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def as_sample(self, X: ArrayLike, y: ArrayLike) -> Array:
        """Return the rows z = (x, y) in the form that ``loss_`` takes, scaled as in ``fit``."""
        return np.column_stack([(self._features(X) - self._mean) / self._scale, self._labels(y)])

    def _labels(self, y: ArrayLike) -> Array:
        return checks.finite("y", y)

    def _class_numbers(self, y: ArrayLike) -> Array:
        """Each label's position in ``classes_``; labels not seen in ``fit`` come after."""
        labels, codes = np.unique(np.asarray(y), return_inverse=True)
        known = {label: k for k, label in enumerate(self.classes_)}
        return np.array([known.setdefault(label, len(known)) for label in labels], float)[codes]

    def _features(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    def _standardised(self, X: ArrayLike, y: ArrayLike, numeric: bool) -> tuple[Array, Any]:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=numeric, ensure_min_samples=2)
        scaler = StandardScaler().fit(X)
        self._mean, self._scale = scaler.mean_, scaler.scale_
        return (X - self._mean) / self._scale, y

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _solve(
        self,
        loss: Loss,
        sample: Array,
        start: ArrayLike,
        curvatures: tuple[float, float],
        *,
        linear: bool = True,
        split: int | None = None,
    ) -> Array:
        """Minimise the risk. The steps are one over ``curvatures``: the risk's, and a pair's."""
        if self.solver not in ("auto", "erm", "gd", "sgd"):
            raise ValueError(f"solver must be auto, erm, gd or sgd, not {self.solver!r}")
        auto = "erm" if linear and len(sample) <= MOST_ROWS_FOR_AUTO_ERM else "sgd"
        self.solver_ = auto if self.solver == "auto" else self.solver
        usual = int(np.clip(20 * len(sample), 2e5, 5e6)) if self.solver_ == "sgd" else 1000
        budget = checks.integer("max_iter", usual if self.max_iter is None else self.max_iter, 1)
        step = 1 / (curvatures[self.solver_ == "sgd"] or 1.0)
        step = step if self.step_size is None else checks.positive("step_size", self.step_size)
        try:
            if loss.closed_form and self.solver_ != "sgd":  # The solvers take that to be cheap.
                passes = budget if self.solver_ == "gd" else 10
                check_work(passes * objective(self.loss_, sample[None])[1], "This fit")
            if self.solver_ == "erm":
                return self._erm(loss, sample, start, budget)
            with warnings.catch_warnings(action="ignore", category=StationaryStartWarning):
                if self.solver_ == "gd":
                    run = gd(loss, sample, schedules.constant(step), budget, start=start)
                else:
                    run = sgd(
                        loss,
                        sample,
                        lambda t: step * (1 - (t - 1) / budget) ** 3,
                        budget,
                        seed=self._seed(),
                        start=start,
                        burn_in=budget // 2,
                        split=split,
                    )
        except LimitError as error:
            raise LimitError(
                f"{error} With solver='sgd', the work does not grow with the pairs."
            ) from None
        self.n_iter_, self._moved = budget, bool(run.travelled.any())
        return np.array(run.last[0] if self.solver_ == "gd" else run.averages[0, -1])

    def _erm(self, loss: Loss, sample: Array, start: ArrayLike, budget: int) -> Array:
        found = erm(loss, sample, start=start, starts=1, max_iterations=budget)
        self.n_iter_, self._moved = int(found.evaluations), found.evaluations > 1
        # At the hinge's minimum the gradient jumps across zero, so its norm need not vanish.
        settled = found.evaluations < budget or found.gradient_norm < 1e-4
        at_kink = settled and getattr(self, "loss", None) == "hinge"
        if not (found.converged or at_kink):
            warnings.warn(
                f"ERM stopped with a gradient norm of {found.gradient_norm:.2g}, short of the "
                "minimum: raise max_iter or alpha",
                ConvergenceWarning,
                stacklevel=4,
            )
        return found.w

    def _refuse_stationary_start(self) -> None:
        if not (self._moved or self.loss_.convex):
            raise ValueError(
                "the gradient is zero at the start, so the fit never moved: choose another start, "
                "and check that the features vary"
            )


def differing_share(y: Any) -> float:
    """The share of pairs whose labels differ."""
    labels, counts = np.unique(y, return_counts=True)
    if len(labels) < 2:
        raise ValueError(f"y has only one class: all {len(y)} rows are {labels.tolist()[0]!r}")
    return float(1 - counts @ (counts - 1.0) / (len(y) * (len(y) - 1.0)))


def spreads(X: Array, weights: Any = None) -> tuple[float, float, float]:
    """Three sizes of v = x - x', for centred rows drawn with these weights.

    They are a bound on the top eigenvalue of E vvᵀ; about E‖v‖²; and about the largest ‖v‖². The
    last limits the step of SGD when the gradient is unbounded, or one outlier undoes the run.
    """
    share = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
    squares, weighted = 2 * np.einsum("ij,ij->i", X, X), X * np.sqrt(share)[:, None]
    gram = weighted.T @ weighted if len(X) > X.shape[1] else weighted @ weighted.T
    return 4 * float(np.linalg.eigvalsh(gram)[-1]), float(share @ squares), float(squares.max())


def surrogate_curvatures(name: str, X: Array, weights: Any) -> tuple[float, float]:
    top, mean, peak = spreads(X, weights)
    if name == "squared":
        return 2 * top, peak + 2 * mean
    # The hinge has no curvature; this scale moves a pair's margin by about 1 in one step.
    return (top, mean) if name == "hinge" else (top / 4, mean / 4)
