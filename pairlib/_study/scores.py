"""The file of scores that a reader takes away."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from pairlib._base.output import spreadsheet_text, write_whole
from pairlib._data.dataset import Dataset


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
