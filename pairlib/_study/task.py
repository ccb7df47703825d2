"""Whether a data set suits a task."""

from typing import Any

import numpy as np

from pairlib._data.dataset import Dataset, load_dataset
from pairlib._study.folds import FOLDS


def read(data: Any, target: str, positive: str, labels: str) -> Dataset:
    """Load a file or a data frame, and refuse a target that does not suit the task."""
    if labels not in ("binary", "classes", "numbers"):
        raise ValueError(f"labels must be binary, classes or numbers, not {labels!r}")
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
