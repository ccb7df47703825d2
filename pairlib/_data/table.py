"""Finding the table among a file's rows: its header, and what stands above and below it."""

import math
import re
from collections import Counter
from itertools import pairwise, zip_longest

from pairlib._data.cells import (
    Column,
    is_blank,
    is_number,
    listed,
    proven_marks,
    spelling_key,
    to_number,
)
from pairlib._data.files import Rows

SUMMARY = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totale|average|mean)\W*$", re.I)


class Shape:
    """What a typical row looks like, so that titles, headers and footers can be told from it."""

    def __init__(self, rows: list[list[str]]) -> None:
        sample = rows[:: len(rows) // 300 + 1]
        columns = list(zip_longest(*sample[len(sample) // 3 :], fillvalue=""))
        self.numeric = [
            2 * sum(map(is_number, cells)) >= max(1, sum(not is_blank(c) for c in cells))
            for cells in columns
        ]
        self.filled = sorted(sum(map(bool, row)) for row in sample)[len(sample) // 2]
        self.repeating = {
            j: Counter(row[j] for row in rows if j < len(row))
            for j, cells in enumerate(columns)
            if 0 < len(set(cells) - {""}) <= sum(map(bool, cells)) / 2
        }

    def count(self, row: list[str]) -> tuple[int, int]:
        """How many numbers and how many words the row has where numbers are expected."""
        cells = [c for c, numeric in zip(row, self.numeric, strict=False) if numeric]
        numbers = sum(map(is_number, cells))
        return numbers, sum(not is_blank(cell) for cell in cells) - numbers

    def is_novel(self, row: list[str]) -> bool:
        """Whether the row shares no category or label with another."""
        return all(
            seen[row[j]] == 1 or is_blank(row[j])
            for j, seen in self.repeating.items()
            if j < len(row)
        )

    def is_remark(self, row: list[str]) -> bool:
        """Whether the row is a title, an export detail or a footnote."""
        cells = [cell for cell in row if cell]
        if len(row) == len(self.numeric) > 2 and row[-1]:  # it reaches the table's last column
            return False
        short = len(cells) <= max(1, self.filled / 2) or len(row) < self.filled - 1
        short |= cells[0].startswith("#") and len(row) != len(self.numeric)
        worded = not is_number(cells[0]) and not is_blank(cells[0])
        return short and worded and self.count(row)[0] <= 1 and self.is_novel(row[:1])

    def is_heading(self, row: list[str]) -> bool:
        """Whether the row holds names or units."""
        numbers, words = self.count(row)
        if not numbers:
            return words > 1 or (self.is_novel(row) and (words > 0 or not any(self.numeric)))
        # Names can be numbers: years, wavelengths, or the 0, 1, 2 that pandas writes.
        values = [value for cell in row if (value := to_number(cell, ".")) is not None]
        rising = len(values) > 2 and all(a < b for a, b in pairwise(values))
        rising &= len(values) > 9 or all(value % 1 == 0 for value in values)  # not by chance
        counting = len(values) > 2 and values == list(range(len(values)))
        named = words > 0 or (bool(self.repeating) and not is_number(row[-1]))
        return words > numbers or (self.is_novel(row) and (counting or (rising and named)))


def find_columns(rows: Rows, separator: str | None, target: str, notes: list[str]) -> list[Column]:
    """The columns of the table. `separator` is None for a workbook."""
    last = max((number for number, row in rows.items() if any(row)), default=0)
    if empty := [number for number, row in rows.items() if not any(row) and number < last]:
        notes.append(f"Empty rows were skipped: {listed(empty)}.")
    rows = {number: row for number, row in rows.items() if any(row)}
    if not any(len(row) > 1 for row in rows.values()):
        raise ValueError("it needs at least two columns, a feature and a target")
    shape = Shape(list(rows.values()))
    header = _take_header(rows, shape, target, notes)
    for number in reversed(list(rows)):
        first = next(cell for cell in rows[number] if cell)
        alone = SUMMARY.match(first) and sum(first in row for row in rows.values()) == 1
        if not (alone or shape.is_remark(rows[number]) or _ends_in_totals(list(rows.values()))):
            break
        notes.append(f"Row {number}, below the table, was skipped: it starts with {first!r}.")
        del rows[number]
    if repeats := [number for number, row in rows.items() if row == header]:
        notes.append(f"Rows that repeat the header were skipped: {listed(repeats)}.")
        rows = {number: row for number, row in rows.items() if row != header}
    if len(rows) < 2:
        raise ValueError("it needs at least two rows of data")

    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    if len(header) == width - 1 and any(row[-1] for row in rows.values()):
        starts = [row[0] for row in rows.values()]
        if starts[:2] == ["1", "2"] or not any(map(is_number, starts[:20])):
            header = ["", *header]  # R writes no name above its row names
    width = len(header) or width
    # A separator at the end of some rows only is harmless.
    needed = max(j for j, cell in enumerate(header or next(iter(rows.values())), 1) if cell)
    for number, row in rows.items():
        if len(row) < needed or any(row[width:]):
            raise ValueError(
                f"row {number} has {len(row)} cells where the table has {width}, so its columns "
                "are unclear: look for a missing separator, or for one that needs quotation marks"
            )
    sample = [cell for row in list(rows.values())[:50] for cell in row[:200]]
    marks = proven_marks(sample)
    if separator == ";" and any("," in cell and is_number(cell) for cell in sample):
        marks = marks or {","}
    usual = min(marks) if len(marks) == 1 else "." if separator == "," else None
    if usual == ",":
        notes.append("The comma was read as the decimal mark.")
    columns, numbers = [], list(rows)
    for j, cells in enumerate(zip_longest(*rows.values(), fillvalue=""), 1):
        name = " ".join(header[j - 1].split()) if j <= len(header) else ""
        if name or any(cells):
            columns.append(Column(name or f"column {j}", j, cells, numbers, usual, notes))
    return columns


def _ends_in_totals(rows: list[list[str]]) -> bool:
    """Whether each number in the last row is the sum of its column."""

    def adds_up(j: int, mark: str) -> bool:
        *parts, total = (to_number("".join(row[j : j + 1]), mark) or 0.0 for row in rows)
        return sum(map(bool, parts)) > 1 and math.isclose(sum(parts), total, rel_tol=1e-4)

    numeric = [j for j, cell in enumerate(rows[-1]) if is_number(cell)]
    return (
        len(rows) > 4
        and len(numeric) > 1
        and all(adds_up(j, ".") or adds_up(j, ",") for j in numeric)
    )


def _take_header(rows: Rows, shape: Shape, target: str, notes: list[str]) -> list[str]:
    """Remove the rows above the data, and return the one that names the columns."""
    above = {}
    for number, row in rows.items():
        named = target in row and not is_blank(target) and not is_number(target)
        if not (named or shape.is_remark(row) or shape.is_heading(row)):
            break
        above[number] = row

    def merit(number: int) -> tuple[bool, int]:
        names = {spelling_key(c) for c in above[number] if c and not re.match(r"[-(\[]", c)}
        return spelling_key(target) in names, len(names)

    best = max((n for n in above if not shape.is_remark(above[n])), key=merit, default=None)
    for number, row in above.items():
        del rows[number]
        if number != best:
            start = next(cell for cell in row if cell)[:60]
            notes.append(f"Row {number}, above the data, was skipped: it starts with {start!r}.")
    if best is None:
        notes.append("No header was found, so the columns are numbered from 1.")
        return []
    notes.append(f"Row {best} is the header.")
    return [above[best][0].removeprefix("# "), *above[best][1:]]
