"""What the cells of a column mean: blanks, numbers in either convention, or categories."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BLANK = re.compile(r"|\?|n/?a|n\.a\.|<na>|nan|null|\\N|#(n/a|name\?|[\w/]+!)", re.I)
# These stand for a blank among numbers, but are fair names for a category.
BLANK_NUMBER = re.compile(r"[-–—.]+|none|missing|unknown|[-+]?(inf|infinity|∞)", re.I)
TYPOGRAPHY = str.maketrans("−–－＋，．’\xa0\u202f\u2009", "---+,.'   ")
UNITS = re.compile(r" ?[$€£¥₹%] ?")
NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)([1-9]\d?\d?((,\d\d)*[{group} ']\d{{3}})+|\d*)"
        rf"([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def is_blank(cell: str) -> bool:
    return bool(BLANK.fullmatch(cell) or BLANK_NUMBER.fullmatch(cell))


def to_number(cell: str, mark: str) -> float | None:
    """The value of a cell whose decimal mark is `mark`, or None."""
    text = UNITS.sub("", cell.translate(TYPOGRAPHY))
    if text.endswith("-") or (text.startswith("(") and text.endswith(")")):
        text = "-" + text[:-1].removeprefix("(")
    if not NUMBER[mark].fullmatch(text):
        return None
    value = float(re.sub(f"[^-+\\deE{mark}]", "", text).replace(",", "."))
    return value / 100 if "%" in cell else value


def is_number(cell: str) -> bool:
    return any(to_number(cell, mark) is not None for mark in ".,")


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell needs: 1,5 proves the comma, but 1,500 proves nothing."""
    fits = ([mark for mark in ".," if to_number(cell, mark) is not None] for cell in cells)
    return {marks[0] for marks in fits if len(marks) == 1}


def spelling_key(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".")


def listed(items: Iterable[object]) -> str:
    """The first few items, for a sentence."""
    texts = [repr(item) for item in items]
    return ", ".join(texts[:8]) + (f" and {len(texts) - 8} more" if len(texts) > 8 else "")


@dataclass
class Column:
    """One column of a table. Its methods add what they decide to `notes`."""

    name: str
    position: int
    cells: Sequence[str]
    rows: Sequence[int]
    usual_mark: str | None  # the decimal mark of the rest of the file, where that is known
    notes: list[str]

    def numbers(self) -> NDArray[np.float64] | None:
        """The values, with NaN for blanks, or None for a column of text."""
        mark = self._mark(proven_marks(self.cells[:200]))
        if mark and not re.search("[_,]" if mark == "." else "[_.]", "".join(self.cells)):
            with suppress(ValueError):  # the plain case, at NumPy's speed
                values = np.array([c.replace(",", ".") or "nan" for c in self.cells], dtype=float)
                if not np.isinf(values).any():
                    if mark != self.usual_mark and mark == ",":
                        self.notes.append(f"In {self.name!r}, the comma is the decimal mark.")
                    return values
        counts = Counter(cell for cell in self.cells if not is_blank(cell))
        words = [cell for cell in counts if not is_number(cell)]
        n_words, distinct_numbers = sum(counts[w] for w in words), len(counts) - len(words)
        if words:
            rare = n_words <= max(1, counts.total() / 20) and 2 * n_words < counts.total()
            if rare or (len(words) <= 3 and distinct_numbers > 12):
                raise self.fault(words[0], "is not a number like the rest: mend or empty the cell")
            return None
        if not counts and any(not BLANK.fullmatch(cell) for cell in self.cells):
            return None
        mark = self._mark(marks := proven_marks(counts))
        if mark is None and not marks and counts and all("." in cell for cell in counts):
            mark = "."  # at worst the whole column is 1,000 times too small
            self.notes.append(f"In {self.name!r}, the point was taken as a decimal point.")
        value = {cell: self._value(cell, mark) for cell in counts}
        if odd := [c for c in counts if not re.fullmatch(f"[-+eE0-9{mark or '.'}]+", c)]:
            cell = max(odd, key=len)
            self.notes.append(
                f"In {self.name!r}, {cell!r} was read as {value[cell]:.15g}, and so on."
            )
        self._note_blanks(set(self.cells) - set(counts))
        return np.array([value.get(cell, np.nan) for cell in self.cells])

    def labels(self) -> list[str | None]:
        """The cells as categories, with None for blanks and one spelling for each category."""
        counts = Counter(cell for cell in self.cells if not BLANK.fullmatch(cell))
        usual: dict[str, str] = {}
        label = {c: usual.setdefault(spelling_key(c), c) for c, _ in counts.most_common()}
        if len(usual) == 1 and all(len(cell) == 1 for cell in counts):  # just "a" and "A"
            label = {cell: cell for cell in counts}
        if merged := [cell for cell in label if label[cell] != cell]:
            self.notes.append(
                f"In {self.name!r}, {listed(merged)} counted as {listed(map(label.get, merged))}."
            )
        self._note_blanks(set(self.cells) - set(counts))
        return [label.get(cell) for cell in self.cells]

    def fault(self, cell: str, problem: str) -> ValueError:
        row = self.rows[self.cells.index(cell)]
        return ValueError(f"row {row}, column {self.position} ({self.name!r}): {cell!r} {problem}")

    def _mark(self, proven: set[str]) -> str | None:
        return self.usual_mark if not proven else min(proven) if len(proven) == 1 else None

    def _value(self, cell: str, mark: str | None) -> float:
        readings = {m: value for m in ".," if (value := to_number(cell, m)) is not None}
        if len(set(readings.values())) > 1 and mark is None:
            choices = " or ".join(f"{value:g}" for value in readings.values())
            raise self.fault(cell, f"could be {choices}: add a decimal place or drop the separator")
        value = readings.get(mark or ".", next(iter(readings.values())))
        if math.isinf(value):
            raise self.fault(cell, "is too large for a floating-point number")
        return value

    def _note_blanks(self, markers: set[str]) -> None:
        if markers - {""}:
            self.notes.append(f"In {self.name!r}, {listed(sorted(markers - {''}))} meant a blank.")
