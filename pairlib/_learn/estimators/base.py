"""What the estimators share: validation, the rows to fit to, and the call to a solver."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from pairlib import schedules
from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.limits import LimitError, check_memory, setting
from pairlib._base.seeds import generator
from pairlib._learn.estimators.scaling import Scaling
from pairlib._solve.erm import erm
from pairlib._solve.gd import gd
from pairlib._solve.risk.empirical import objective
from pairlib._solve.run import StationaryStartWarning
from pairlib._solve.sgd import sgd
from pairlib.losses._loss import Loss

_MOST_WORK_TO_CHECK = 2e9  # Of one pass over the pairs.


class PairwiseEstimator(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Releases 9e7860e and 33adcbc had no ``standardize``, and kept a mean and a scale."""
        state = {"standardize": True} | state
        if "_mean" in state:
            state["_columns"] = tuple(Scaling(state.pop("_mean"), state.pop("_scale")))
        super().__setstate__(state)

    def as_sample(self, X: ArrayLike, y: ArrayLike) -> Array:
        """Return the rows z = (x, y) in the form that ``loss_`` takes, scaled as in ``fit``."""
        if issparse(X):
            raise TypeError("a sample cannot be sparse: give X.toarray(), if that fits in memory")
        x, labels = self._features(X), self._labels(y)
        return np.column_stack([self._rows(x, labels), labels])

    def _rows(self, x: Array, labels: Array) -> Any:
        return self._scaling.apply(x)

    @property
    def _scaling(self) -> Scaling:
        return Scaling(*self._columns)

    def _keep(self, scaling: Scaling) -> None:
        """Keep the scaling that ``w_`` refers to. A plain tuple pickles with no private name."""
        self._columns = tuple(scaling if self.standardize else Scaling())

    def _labels(self, y: ArrayLike) -> Array:
        return checks.finite("y", y)

    def _class_numbers(self, y: ArrayLike) -> Array:
        """Each label's position in ``classes_``; labels not seen in ``fit`` come after."""
        labels, codes = np.unique(np.asarray(y), return_inverse=True)
        known = {label: k for k, label in enumerate(self.classes_)}
        return np.array([known.setdefault(label, len(known)) for label in labels], float)[codes]

    def _features(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        sparse = "csr" if self.__sklearn_tags__().input_tags.sparse else False
        return validate_data(self, X, dtype=np.float64, accept_sparse=sparse, reset=False)

    def _validated(self, X: ArrayLike, y: ArrayLike, *, numeric: bool) -> tuple[Any, Any]:
        if not isinstance(self.standardize, bool | np.bool_):
            raise ValueError(f"standardize must be True or False, not {self.standardize!r}")
        if issparse(X) and not self.__sklearn_tags__().input_tags.sparse:
            raise TypeError(
                f"{self!r} cannot take sparse rows. Only AUCMaximizer and a linear PairwiseRanker "
                "can, with solver='erm' or 'gd' and a named or margin loss. Else give X.toarray()"
            )
        options = {"dtype": np.float64, "accept_sparse": "csr", "ensure_min_samples": 2}
        x, y = validate_data(self, X, y, y_numeric=numeric, **options)
        if issparse(x):
            x = csr_array(x, copy=True)
            x.sum_duplicates()  # A cell may be stored as several entries.
        return x, y

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _plan(self, rows: int, auto: str) -> None:
        """Settle the solver, which is ``auto`` unless one is named, and its most iterations."""
        checks.one_of("solver", self.solver, ("auto", "erm", "gd", "sgd"))
        self.solver_ = auto if self.solver == "auto" else self.solver
        usual = int(np.clip(20 * rows, 2e5, 5e6)) if self.solver_ == "sgd" else 1000
        most = usual if self.max_iter is None else self.max_iter
        self.n_iter_ = checks.integer("max_iter", most, 1)

    def _solve(
        self,
        loss: Loss,
        sample: Array,
        start: Array,
        curvature: Callable[[], float],
        draw: Callable[[np.random.Generator, int], Any] | None = None,
    ) -> Array:
        """Minimise the risk. A step of GD or SGD is one over ``curvature``.

        ``draw`` gives SGD its pairs, if they are not uniform. Then ``loss`` is that of such a pair.
        """
        step = None if self.step_size is None else checks.positive("step_size", self.step_size)
        try:
            if self.solver_ == "erm":
                w = self._erm(loss, sample, start)
            else:
                with warnings.catch_warnings(action="ignore", category=StationaryStartWarning):
                    w = self._descend(loss, sample, start, step or 1 / (curvature() or 1.0), draw)
        except LimitError as error:
            way_out = "" if self.solver_ == "sgd" else " With solver='sgd', there is less work."
            raise LimitError(f"{error}{way_out}") from None
        if not loss.convex and np.allclose(w, start, rtol=1e-12, atol=0):
            self._stayed_at_start()
        return w

    def _erm(self, loss: Loss, sample: Array, start: Array) -> Array:
        found = erm(loss, sample, start=start, starts=1, max_iterations=self.n_iter_)
        # At a kink, which a reader's loss may have too, the gradient's norm need not vanish.
        settled = found.evaluations < self.n_iter_ or found.gradient_norm < 1e-4
        given = getattr(self, "loss", None)
        if not (found.converged or settled and (given == "hinge" or isinstance(given, Loss))):
            _warn(
                f"ERM stopped with a gradient norm of {found.gradient_norm:.2g}, short of the "
                "minimum: raise max_iter or alpha"
            )
        self.n_iter_ = int(found.evaluations)
        return found.w

    def _descend(self, loss: Loss, sample: Array, start: Array, step: float, draw: Any) -> Array:
        updates = self.n_iter_
        if self.solver_ == "gd":
            return np.array(
                gd(loss, sample, schedules.constant(step), updates, start=start).last[0]
            )
        check_memory(32.0 * updates * bool(draw), "Drawing the pairs")
        seed = self._seed()
        run = sgd(
            loss,
            sample,
            lambda t: step * (1 - (t - 1) / updates) ** 3,
            updates,
            seed=seed,
            start=start,
            burn_in=updates // 2,
            pairs=draw(generator(seed, "pairs"), updates) if draw else "uniform",
        )
        return np.array(run.averages[0, -1]) if run.travelled.any() else start

    def _stayed_at_start(self) -> None:
        raise ValueError(
            "the gradient is zero at the start, so the fit never moved: choose another start, "
            "and check that the features vary"
        )

    def _check_descent(self, loss: Loss, sample: Array, w: Array) -> None:
        """A small step proves nothing when an outlier sets it, so see what L-BFGS still finds."""
        if self.solver_ == "erm":
            return
        risk, work = objective(loss, sample[None])
        if work > min(_MOST_WORK_TO_CHECK, setting("PAIRLIB_MAX_WORK", np.inf) / 10):
            return
        (untrained, reached), _ = risk(np.array([np.zeros_like(w), w]))
        lower = erm(loss, sample, start=w, starts=1, max_iterations=4).risk
        if reached - lower > 0.02 * abs(untrained):
            _warn(
                f"{self.solver_.upper()} stopped at a risk of {reached:.3g}, where {lower:.3g} is "
                "within reach: use solver='erm' or standardize=True, or raise max_iter"
            )


def _warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
