"""A study's files: the data, checked against its task, and the scores that a reader takes away."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.output import spreadsheet_text, write_whole
from pairlib._learn.data.dataset import Dataset
from pairlib._learn.study.comparison import FOLDS

_OVERRULING = ("header", "keep", "drop", "decimal", "encoding")


def arguments(reading: str) -> dict[str, Any]:
    """Parse arguments as the notes spell them: ``keep='year', decimal=','``."""
    with suppress(SyntaxError, ValueError, AttributeError):
        call: Any = ast.parse(f"load({reading})", mode="eval").body
        given = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        if not call.args and given.keys() <= set(_OVERRULING):
            return given
    raise ValueError(
        f"`reading` is {reading!r}, but it must set some of {', '.join(_OVERRULING)}, as in "
        "keep='year', header=2. A chapter cannot take sparse rows"
    )


def check_task(dataset: Dataset, labels: str) -> None:
    counts, name = np.unique(dataset.y, return_counts=True)[1], repr(dataset.target_name)
    checks.one_of("labels", labels, ("binary", "classes", "numbers"))
    if labels == "binary" and len(counts) > 2:
        fault = f"{name} takes {len(counts)} values: name the positive one with `positive`"
    elif labels == "numbers" and len(dataset.classes) > 2 and not dataset.is_ordered:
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
        return
    raise ValueError(f"Cannot study these data: {fault}. Is `target` the right column?")


def scores_file(scores: str, **sources: Any) -> Path:
    """Refuse a bad destination before the work is done, not after."""
    file = Path(scores).expanduser()
    for name, source in sources.items():
        is_file = isinstance(source, str | Path) and source != ""
        if is_file and file.exists() and file.samefile(Path(source).expanduser()):
            raise ValueError(f"`scores` names the {name} file, which would be lost: choose another")
    if file.is_dir() or not file.parent.is_dir():
        raise ValueError(f"`scores` must name a file in a folder that exists, not {scores!r}")
    return file


def write_scores(file: Path, dataset: Dataset, columns: Mapping[str, ArrayLike]) -> None:
    """Write a line for each row of the data file. A skipped row keeps its place, empty."""
    names = [spreadsheet_text(name) for name in dataset.classes]
    labels = "" if dataset.y is None else [names[y] if names else f"{y:.15g}" for y in dataset.y]
    table = pd.DataFrame({"label": labels, **columns}, index=dataset.rows)
    whole = table.reindex(range(dataset.rows[0], dataset.rows[-1] + 1))
    write_whole(file, whole.to_csv(index_label="row").encode())
