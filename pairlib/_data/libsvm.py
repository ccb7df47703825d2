"""The LIBSVM format: a label, then index:value for each feature that is not zero."""

import re

import numpy as np
from numpy.typing import NDArray

from pairlib._base.limits import check_memory
from pairlib._data.cells import Column


def is_libsvm(text: str) -> bool:
    lines = [line for raw in text[:200_000].split("\n")[:50] if (line := raw.partition("#")[0])]
    entries = r"\s*[^\s,;:]+(\s+qid:\d+)?(\s+\d+:[^\s:;,]+)+\s*"
    matches = sum(bool(re.fullmatch(entries, line)) for line in lines)
    return 2 * matches >= max(1, sum(len(line.split()) > 1 or "," in line for line in lines))


def read_libsvm(text: str, notes: list[str]) -> tuple[NDArray[np.float64], list[str], Column]:
    """The features, their names and the labels. Unlike scikit-learn's, errors name the row."""
    check_memory(80 * text.count(":"), "reading the LIBSVM entries")
    labels: dict[int, str] = {}
    indices: list[int] = []
    values: list[float] = []
    counts = []
    for number, line in enumerate(text.replace("−", "-").split("\n"), 1):
        if not (tokens := line.partition("#")[0].split()):
            continue
        if ":" in tokens[0] or "," in tokens[0]:
            raise ValueError(f"row {number}, column 1: {tokens[0]!r} is not a single label")
        labels[number], row = tokens[0], {}
        for position, token in enumerate(tokens[1:], 2):
            index, _, value = token.partition(":")
            try:
                if index != "qid":
                    if not index.isdecimal() or int(index) in row:
                        raise ValueError
                    row[int(index)] = float(value)
            except ValueError:
                problem = "should be index:value, with an index not yet used in the row"
                raise ValueError(f"row {number}, column {position}: {token!r} {problem}") from None
        indices += row.keys()
        values += row.values()
        counts.append(len(row))
    first = min(1, min(indices))
    width = max(indices) + 1 - first
    check_memory(16 * len(labels) * width + 80 * width, f"a {len(labels)} by {width} dense table")
    X = np.zeros((len(labels), width))
    X[np.repeat(np.arange(len(labels)), counts), np.array(indices) - first] = values
    notes.append("The file was read as LIBSVM, so features that a row leaves out are 0.")
    if np.isinf(X).any():
        X[np.isinf(X)] = np.nan
        notes.append("Infinite values were taken as blanks.")
    if "qid:" in text:
        notes.append("Query numbers (qid) were ignored: pairs are formed across all rows.")
    names = [f"feature {j + first}" for j in range(width)]
    return X, names, Column("label", 1, list(labels.values()), list(labels), ".", notes)
