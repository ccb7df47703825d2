"""What a study of one data set computes: checked labels, folds, intervals and a file of scores."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pairlib._base.checks import Array, Indices
from pairlib._base.output import spreadsheet_text, write_whole
from pairlib._base.seeds import generator
from pairlib._data.dataset import Dataset, load_dataset

FOLDS = 5


def read(data: Any, target: str, positive: str, labels: str) -> Dataset:
    """Load a file or a data frame, and refuse a target that does not suit the task."""
    if labels not in ("binary", "classes", "numbers"):
        raise ValueError(f"labels must be binary, classes or numbers, not {labels!r}")
    if isinstance(data, pd.DataFrame):
        with TemporaryDirectory() as folder:
            data.to_csv(file := Path(folder, "the example"), index=False)
            return read(file, target, positive, labels)
    dataset = load_dataset(data, target, positive)
    counts, name = np.unique(dataset.y, return_counts=True)[1], repr(dataset.target_name)
    if labels == "binary" and len(counts) > 2:
        fault = f"{name} takes {len(counts)} values: name the positive one with `positive`"
    elif labels == "numbers" and len(dataset.classes) > 2:
        fault = f"{name} holds text, which has no order: write it as numbers"
    elif (labels == "classes" or len(counts) == 2) and np.sort(counts)[-2] < FOLDS:
        largest = " and ".join(map(str, np.sort(counts)[:-3:-1]))
        fault = f"{name} needs two classes of {FOLDS} rows or more, and its largest have {largest}"
    elif labels == "classes" and 3 * len(counts) > len(dataset.y):
        fault = f"{name} takes {len(counts)} values in {len(dataset.y)} rows, too many for classes"
    elif len(dataset.y) < 2 * FOLDS:
        fault = f"{FOLDS} folds need {2 * FOLDS} rows, and there are {len(dataset.y)}"
    elif not (np.nanmax(dataset.X, axis=0) > np.nanmin(dataset.X, axis=0)).any():
        fault = "no feature varies"
    else:
        return dataset
    raise ValueError(f"Cannot study these data: {fault}. Is `target` the right column?")


def prepared(*model: Any) -> Any:
    """Fill blanks and standardise inside the pipeline, so that both see training rows only."""
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    return make_pipeline(imputer, StandardScaler(), *model)


def splits(y: NDArray[Any], stratified: bool, seed: int) -> list[tuple[Indices, Indices]]:
    kind = RepeatedStratifiedKFold if stratified else RepeatedKFold
    state = int(generator(seed, "folds").integers(2**31))
    splitter = kind(n_splits=FOLDS, n_repeats=3 if len(y) <= 2000 else 2, random_state=state)
    return list(splitter.split(y, y))


def subsample(y: NDArray[Any], most: int, stratified: bool, seed: int) -> Indices:
    """Choose ``most`` rows at random, and any more that two classes need for the folds."""
    order = generator(seed, "subsample").permutation(len(y))
    largest = np.argsort(np.bincount(y))[-2:].tolist() if stratified else []
    needed = [order[y[order] == label][:FOLDS] for label in largest]
    return np.unique(np.concatenate([order[:most], *needed]))


def interval(values: Array, together: int = 1) -> tuple[float, float, float]:
    """Return the mean over folds, and a 99% interval that holds for ``together`` means at once.

    Folds share their training rows, so the variance has Nadeau and Bengio's extra term.
    """
    variance = values.var(ddof=1) * (1 / len(values) + 1 / (FOLDS - 1))
    mean, margin = values.mean(), stdtrit(len(values) - 1, 1 - 0.005 / together) * variance**0.5
    return float(mean), float(mean - margin), float(mean + margin)


def scores_file(scores: str, data: Any) -> Path:
    """Refuse a bad destination before the work is done, not after."""
    file = Path(scores).expanduser()
    source = None if isinstance(data, pd.DataFrame) else Path(data).expanduser()
    if source and file.exists() and file.samefile(source):
        raise ValueError("`scores` names the data file, which would be overwritten: choose another")
    if file.is_dir() or not file.parent.is_dir():
        raise ValueError(f"`scores` must name a file in a folder that exists, not {scores!r}")
    return file


def write_scores(file: Path, dataset: Dataset, columns: Mapping[str, ArrayLike]) -> None:
    """Write a line for each row of the data file. A skipped row keeps its place, empty."""
    names = [spreadsheet_text(name) for name in dataset.classes]
    labels = [names[code] for code in dataset.y] if names else [f"{y:.15g}" for y in dataset.y]
    table = pd.DataFrame({"label": labels, **columns}, index=dataset.rows)
    whole = table.reindex(range(dataset.rows[0], dataset.rows[-1] + 1))
    write_whole(file, whole.to_csv(index_label="row").encode())
