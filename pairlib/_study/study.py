"""The frame that the application chapters share."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict, cross_val_score

from pairlib._base.limits import LimitError
from pairlib._loss import Loss
from pairlib._measure.budget import pair_budget
from pairlib._study import folds, task
from pairlib._study.comparison import Comparison
from pairlib._study.generalisation import Experiment
from pairlib._study.noise import show_noise
from pairlib._study.scores import scores_file, write_scores
from pairlib._verdicts.judge import record
from pairlib.problems._problem import Problem
from pairlib.report import number, say, show, text

_POPULATION = 2000


class Study:
    """One data set under study in a notebook. Making it, and each method, displays a section.

    Parameters
    ----------
    data, target, positive
        As for :func:`load_dataset`, but ``data`` may also be a data frame.
    labels : {"binary", "classes", "numbers"}
        What the task needs of the target.
    scores
        A CSV file for ``fit`` to write. The data file is refused.
    seed
        Chooses the folds, the subsamples and the runs.

    Attributes
    ----------
    dataset : Dataset
        The data as read.
    population : ndarray
        About 2,000 rows (x, y) at most, with blanks filled and x standardised.
    diameter : float
        The largest distance between the features of two of those rows.
    """

    def __init__(
        self,
        data: Any,
        target: str = "",
        positive: str = "",
        *,
        labels: str,
        scores: str = "",
        seed: int = 0,
    ) -> None:
        self.dataset = dataset = task.read(data, target, positive, labels)
        self._file = scores_file(scores, data) if scores else None
        self._seed, self._y = seed, dataset.y
        if labels == "classes":
            self._y = np.unique(dataset.y, return_inverse=True)[1]
        self._stratified = labels == "classes" or dataset.positive is not None
        self._x = folds.prepared().fit_transform(dataset.X)
        kept = folds.subsample(self._y, _POPULATION, self._stratified, seed)
        self.population = np.column_stack([self._x[kept], self._y[kept]])
        self.diameter = float(pdist(self._x[kept]).max())
        name = text(Path(data).name) if isinstance(data, str | Path) else "The example"
        notes = "".join(f"\n- {text(note)}" for note in dataset.notes)
        say(f"**{name}.** Rows: {len(self._y):,}. Features: {self._x.shape[1]:,}.\n{notes}")
        if len(kept) < len(self._y):
            say(f"Noise, stability and the gap are measured on {self._describe(len(kept))}.")

    def compare(
        self,
        baselines: Mapping[str, Any],
        pairwise: Mapping[str, Any],
        scoring: Any,
        quality: str,
        *,
        id: str = "held_out",
        most_rows: int | None = None,
        headline: bool = True,
    ) -> None:
        """Cross-validate named estimators, and say whether a pairwise one beats the first baseline.

        ``scoring`` is scikit-learn's, and ``quality`` is its name in a sentence. It is at most 1,
        or it is an error whose name starts with "neg". Past ``most_rows``, a subsample is used.
        """
        kept = folds.subsample(self._y, most_rows or len(self._y), self._stratified, self._seed)
        X, y = self.dataset.X[kept], self._y[kept]
        is_error = str(scoring).startswith("neg_")
        with warnings.catch_warnings(action="ignore"):  # A rare class may miss some folds.
            splits = folds.splits(y, self._stratified, self._seed)
        say(f"The table rests on {len(splits)} folds of {self._describe(len(kept))}.")
        results = {}
        for name, model in {**baselines, **pairwise}.items():
            with _warnings_shown(name):
                found = cross_val_score(
                    folds.prepared(model), X, y, cv=splits, scoring=scoring, error_score="raise"
                )
            results[name] = -found if is_error else found
        Comparison(results, quality, is_error=is_error).show(list(pairwise), id, headline)

    def fit(self, model: Any) -> Any:
        """Fit one of our estimators to all rows, standardised, and return it.

        This reports the fit's statistical error and pair budget, and writes the scores.
        """
        y, pairs = self._y, len(self._y) * (len(self._y) - 1) // 2
        with _warnings_shown("the fit"):
            fitted = clone(model).fit(self._x, y)
            if self._file:
                self._write(self._file, fitted)
        try:
            budget = pair_budget(
                fitted.loss_, fitted.as_sample(self._x, y), fitted.w_, seed=self._seed
            )
        except LimitError as refusal:
            say(f"The pair budget is left out. {text(refusal)}")
            return fitted
        if np.isfinite(budget.pairs):
            error, about = budget.excess_risk, f"the excess risk of ERM on {len(y):,} rows"
            show(record("statistical_error", "Statistical error", error, about=about))
            about = "the sampled pairs at which averaged SGD has twice that error"
            show(record("pair_budget", "Pair budget", budget.pairs, about=about))
            say(
                f"About {number(10 * budget.pairs, 2)} uniformly drawn pairs come within 10% of "
                f"ERM's error. One exact gradient ranges over {pairs:,} pairs."
            )
        for caveat in budget.caveats:
            say(f"*{caveat}*")
        return fitted

    def noise(self, loss: Loss, points: Mapping[str, ArrayLike]) -> None:
        """Measure the tail of the gradient noise on the population, at named points w."""
        show_noise(loss, self.population, points, self._seed)

    def generalisation(
        self,
        problem: Problem,
        ns: list[int],
        steps: int,
        step_size: float,
        repetitions: int,
        *,
        start: ArrayLike | None = None,
        expect: str | None = None,
    ) -> None:
        """Measure SGD's stability and gap beside Theorem 4.2 (4.4 without L) and Corollary 4.3.

        The steps are ``step_size``/√t and, if β is known, the theorem's 1/(2βt). Curves against T
        use the middle one of ``ns``. ``expect`` is the outcome expected of those in scope.
        """
        experiment = Experiment(
            problem=problem,
            ns=sorted(set(ns)),
            steps=steps,
            repetitions=repetitions,
            start=start,
            seed=self._seed,
        )
        experiment.show(step_size, expect)

    def _describe(self, count: int) -> str:
        total = len(self._y)
        return (
            f"all {total:,} rows" if count == total else f"a random {count:,} of the {total:,} rows"
        )

    def _write(self, file: Path, fitted: Any) -> None:
        if hasattr(fitted, "transform"):
            columns = {f"score_{k}": c for k, c in enumerate(fitted.transform(self._x).T, 1)}
        else:
            method = "decision_function" if hasattr(fitted, "decision_function") else "predict"
            splits = folds.splits(self._y, self._stratified, self._seed)[: folds.FOLDS]
            unseen = cross_val_predict(
                folds.prepared(fitted), self.dataset.X, self._y, cv=splits, method=method
            )
            columns = {"score": getattr(fitted, method)(self._x), "held_out_score": unseen}
        write_scores(file, self.dataset, columns)
        say(f"The scores are in {text(file.name)}.")


@contextmanager
def _warnings_shown(name: str) -> Iterator[None]:
    """Put each warning on the page once, without the file name that Python would print."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    for message in {w.category: str(w.message) for w in caught or ()}.values():
        say(f"*A warning from {name}:* {text(message)}")
