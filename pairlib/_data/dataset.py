"""A data file as features and a target, with an account of every decision."""

import csv
import os
import re
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pairlib._base.limits import LimitError, check_memory
from pairlib._data import files
from pairlib._data.cells import Column, listed, spelling_key, to_number
from pairlib._data.libsvm import is_libsvm, read_libsvm
from pairlib._data.table import find_columns

MAX_CATEGORIES = 100
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|index|row|row.?n(o|um|umber)|n[or]\.?|#|unnamed: 0)"
    r"|.*[a-z](I[dD]|No)"
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and a target, as returned by :func:`load_dataset`.

    Attributes
    ----------
    X : ndarray of shape (n, d)
        The features, unscaled, with NaN for blanks.
    y : ndarray of shape (n,)
        With two classes, 1 for the positive and 0 for the other. With more text labels, each
        label's position in `classes`. With more than two numbers, the numbers themselves.
    feature_names : tuple of str
        A name for each column of `X`. The indicator of a category is named ``column=category``.
    target_name : str
        The name of the target column.
    classes : tuple of str
        The label that each value of `y` stands for; empty when `y` holds the file's numbers.
    positive : str or None
        The positive label, when there are two classes.
    rows : ndarray of shape (n,)
        Each row's number in the file, as an editor or a spreadsheet shows it.
    notes : tuple of str
        Sentences that say what was skipped, dropped, encoded or re-typed.
    """

    X: NDArray[np.float64]
    y: NDArray[Any]
    feature_names: tuple[str, ...]
    target_name: str
    classes: tuple[str, ...]
    positive: str | None
    rows: NDArray[np.int64]
    notes: tuple[str, ...]


def load_dataset(
    path: str | os.PathLike[str],
    target: str | int | None = None,
    positive: str | float | None = None,
) -> Dataset:
    """Read a CSV, TSV, xlsx or LIBSVM file, which may be compressed with gzip, bzip2 or xz.

    Parameters
    ----------
    path : str or path
        The file. Its format is told from its contents, not from its name.
    target : str or int, optional
        The target column's name, or its position counted from 0. By default the last column.
    positive : str or number, optional
        The positive label. By default the label that sorts last. With more than two labels,
        it is set against all the others.

    Returns
    -------
    Dataset
        Nothing in it is scaled or imputed, since both must be fitted on training rows only.

    Raises
    ------
    ValueError
        If the file is ambiguous or has only one class. The message names the cause.
    """
    file = Path(path).expanduser()
    try:
        return _load(file, "" if target is None else target, "" if positive is None else positive)
    except LimitError:
        raise
    except (ValueError, csv.Error) as error:
        raise ValueError(f"Cannot read {file.name}: {error}") from None


def _load(file: Path, target: str | int, positive: str | float) -> Dataset:
    notes: list[str] = []
    raw = files.read_bytes(file)
    if raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or password-protected workbook: save it as xlsx or CSV")
    text = None if raw.startswith(b"PK\x03\x04") else files.decode(raw, notes)
    if text is not None and not text.strip():
        raise ValueError("it is empty")
    if text and is_libsvm(text):
        if target not in ("", "label", 0, "0"):
            raise ValueError(f"a LIBSVM row starts with its label, so leave out target={target!r}")
        X, names, labels = read_libsvm(text, notes)
        y, classes, kept = _code_target(labels, positive)
    else:
        separator = files.find_separator(text) if text else None
        rows = files.split_text(text, separator) if text and separator else None
        rows = rows or files.read_workbook(raw, notes)
        columns = find_columns(rows, separator, str(target), notes)
        labels = columns.pop(_target_position(columns, target))
        notes.append(f"The target is {labels.name!r}.")
        y, classes, kept = _code_target(labels, positive)
        X, names = _code_features(columns)
    X = X if kept.all() else X[kept]
    if (blanks := np.isnan(X).sum(axis=0)).any():
        where = listed(name for name, count in zip(names, blanks, strict=True) if count)
        notes.append(f"Blanks were left as NaN ({blanks.sum()} in all) in {where}.")
    chosen = classes[1] if len(classes) == 2 else None
    numbers = np.array(labels.rows)[kept]
    return Dataset(X, y, tuple(names), labels.name, classes, chosen, numbers, tuple(notes))


def _target_position(columns: list[Column], target: str | int) -> int:
    names = [column.name for column in columns]
    if target == "":
        return len(names) - 1
    exact = [j for j, name in enumerate(names) if name == target]
    loose = [j for j, name in enumerate(names) if spelling_key(name) == spelling_key(str(target))]
    matches = (exact or loose) if isinstance(target, str) else []
    if len(matches) > 1:
        raise ValueError(f"several columns are named {target!r}: give a position, one of {matches}")
    if matches:
        return matches[0]
    if re.fullmatch(r"-?\d+", str(target)) and -len(names) <= int(target) < len(names):
        return int(target)
    near = "".join(f" Did you mean {n!r}?" for n in get_close_matches(str(target), names, 1))
    raise ValueError(f"no column is {target!r}. The columns are {listed(names)}.{near}")


def _code_target(
    column: Column, positive: str | float
) -> tuple[NDArray[Any], tuple[str, ...], NDArray[np.bool_]]:
    """The coded target, the label for each code, and which rows have a target."""
    numbers, notes = column.numbers(), column.notes
    cells = np.array(column.labels(), dtype=object) if numbers is None else numbers
    kept = np.array([cell is not None and cell == cell for cell in cells])
    if not kept.any():
        raise ValueError(f"the target {column.name!r} is empty: name another with `target`")
    if not kept.all():
        dropped = np.array(column.rows)[~kept].tolist()
        notes.append(f"Rows with no target were dropped ({len(dropped)}): {listed(dropped)}.")
    levels, codes, sizes = np.unique(cells[kept], return_inverse=True, return_counts=True)
    classes = [level if numbers is None else f"{level + 0:.15g}" for level in levels]
    counts = listed(zip(classes, sizes.tolist(), strict=True))
    if len(classes) == 1:
        raise ValueError(
            f"the target {column.name!r} has only one class, and pairs need two. "
            f"Class counts: {classes[0]!r} has {sizes[0]} rows"
        )
    if positive == "" and len(classes) > 2:
        if numbers is not None:
            notes.append(f"The target takes {len(classes)} values, which were kept as numbers.")
            return numbers[kept], (), kept
        if len(classes) == len(codes):
            raise ValueError(f"{column.name!r} differs in every row: name the target with `target`")
        notes.append(f"The classes were coded from 0 in this order, with their counts: {counts}.")
        return codes, tuple(classes), kept
    wanted = classes[-1] if positive == "" else str(positive)
    if numbers is not None and (value := to_number(wanted, ".")) is not None:
        wanted = f"{value:.15g}"
    found = [j for j, c in enumerate(classes) if spelling_key(c) == spelling_key(wanted)]
    if not found:
        raise ValueError(f"no label is {positive!r}. The labels and their counts are {counts}")
    j = classes.index(wanted) if wanted in classes else found[0]
    other = classes[1 - j] if len(classes) == 2 else f"not {classes[j]}"
    notes.append(
        f"The positive class is {classes[j]!r} ({sizes[j]} rows), against {other!r} "
        f"({len(codes) - sizes[j]} rows){', since it sorts last' if positive == '' else ''}."
    )
    return (codes == j).astype(np.int64), (other, classes[j]), kept


def _code_features(columns: list[Column]) -> tuple[NDArray[np.float64], list[str]]:
    blocks, names = [], []
    for column in columns:
        n, notes = len(column.cells), column.notes
        if _is_named_identifier(column):
            notes.append(f"{column.name!r} was dropped: it identifies the rows.")
            continue
        if (numbers := column.numbers()) is not None:
            if np.isnan(numbers).all():
                notes.append(f"{column.name!r} was dropped: it is empty.")
            elif len(columns) > 1 and n >= 5 and (np.diff(numbers) == 1).all():
                notes.append(f"{column.name!r} was dropped: it counts up by one.")
            else:
                blocks.append(numbers[:, None])
                names.append(column.name)
            continue
        labels = column.labels()
        counts = Counter(label for label in labels if label is not None)
        if len(counts) == 1 and counts.total() == n:
            notes.append(f"{column.name!r} was dropped: it is the same text in every row.")
        elif len(counts) > min(MAX_CATEGORIES, max(10, n / 2)) or len(counts) == n > 2:
            notes.append(
                f"{column.name!r} was dropped: with {len(counts)} different texts in {n} rows, "
                "it holds identifiers, dates or free text rather than categories."
            )
        else:
            levels = sorted(counts)[1:] if len(counts) == 2 else sorted(counts)
            check_memory(16 * n * (len(names) + len(levels)), "the table with its categories")
            block = np.equal.outer(np.array(labels, dtype=object), levels).astype(float)
            # A column with one mark, such as a tick, is blank where the answer is no.
            block[[label is None for label in labels]] = np.nan if len(counts) > 1 else 0
            blocks.append(block)
            names += [f"{column.name}={level}" for level in levels]
            notes.append(f"{column.name!r} was encoded as 0/1 indicators of {listed(levels)}.")
    if not blocks:
        raise ValueError(" ".join(["no feature is left.", *(columns[0].notes if columns else [])]))
    return np.hstack(blocks), names


def _is_named_identifier(column: Column) -> bool:
    if not ID_NAME.fullmatch(column.name) or 2 * len(set(column.cells)) <= len(column.cells):
        return False
    return not any(re.fullmatch(r"-?\d*[.,]\d*[1-9]0*", cell) for cell in column.cells)
