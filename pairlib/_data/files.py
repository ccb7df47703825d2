"""From a file's bytes to rows of cells: compression, encodings, separators and workbooks."""

import bz2
import csv
import gzip
import io
import lzma
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import charset_normalizer

from pairlib._base.limits import check_memory

Rows = dict[int, list[str]]  # keyed by the row number that an editor or a spreadsheet shows

BYTES_PER_CELL = 100  # a short Python string, the references to it and its number
OPENERS = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00\x1a\u200b\u200e\u200f\ufeff]")


def read_bytes(path: Path) -> bytes:
    """The file's contents, unpacked. Formats are told by content, as names are unreliable."""
    with path.open("rb") as file:
        start = file.peek(8)
        module = next((m for magic, m in OPENERS.items() if start.startswith(magic)), None)
        stream, chunks = module.open(file) if module else file, []
        try:
            while chunk := stream.read(2**24):
                chunks.append(chunk)
                check_memory(4 * sum(map(len, chunks)), f"reading {path.name}")
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(f"it is damaged or cut short ({error})") from error
    return b"".join(chunks)


def decode(raw: bytes, notes: list[str]) -> str:
    """Text with plain line ends, composed accents and no invisible characters."""
    if raw.startswith((b"\xff\xfe\0\0", b"\0\0\xfe\xff")):
        text = raw.decode("utf-32", "replace")
    elif raw.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = raw.decode("utf-16", "replace")
    elif raw[:400].count(0) > len(raw[:400]) / 3:
        big_endian = raw[:400:2].count(0) > raw[1:400:2].count(0)
        text = raw.decode("utf-16-be" if big_endian else "utf-16-le", "replace")
    else:
        try:
            text = raw.decode("utf-8")
        except UnicodeDecodeError:
            # Detectors often mistake Western text, whose accented letters come singly.
            other_script = re.search(rb"[\x80-\xff]{3}|([\x81-\x9f].){3}", raw)
            guess = charset_normalizer.from_bytes(raw).best() if other_script else None
            encoding = guess.encoding if guess else "cp1252"
            notes.append(f"The file is not UTF-8, and was read as {encoding}.")
            text = raw.decode(encoding, "replace")
    text = INVISIBLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    if re.search("[\x01-\x08]", text[:2000]):
        raise ValueError("it is not text or a workbook: save it as CSV, TSV, xlsx or LIBSVM")
    return unicodedata.normalize("NFC", text)


def find_separator(text: str) -> str:
    """The separator that gives most rows the same number of cells."""
    lines = [line for line in islice(io.StringIO(text), 200) if line.strip()]

    def agreeing_rows(separator: str) -> int:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    # Commas come last in a tie, since they may be decimal commas.
    best = max("\t;|,", key=agreeing_rows)
    spaced_numbers = re.fullmatch(r" *-?\d+(,\d+)?( +-?\d+(,\d+)?){2,}\s*", lines[-1])
    poor = 2 * agreeing_rows(best) < min(len(lines), agreeing_rows(" "))
    return " " if spaced_numbers or poor else best


def split_text(text: str, separator: str) -> Rows:
    """The cells of delimited text."""
    check_memory(BYTES_PER_CELL * text.count(separator), "reading the table")
    if separator == " ":
        text = "\n".join(line.strip() for line in text.replace("\t", " ").split("\n"))
    elif '" ' in text:
        text = re.sub(f'" +(?=[{separator}\n]|$)', '"', text)
    # Strict, or one unclosed quotation mark would swallow the rows after it.
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = {}, 1
    try:
        for cells in reader:
            rows[line], line = [cell.strip() for cell in cells], reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"row {line} has a quotation mark out of place ({error})") from error
    return rows


def read_workbook(raw: bytes, notes: list[str]) -> Rows:
    """The cells of the fullest visible sheet."""
    import openpyxl  # slow to import, and most files do not need it

    try:
        book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
        sheets = {}
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some exporters record the wrong size
                sheets[sheet.title] = _sheet_rows(sheet.values)
    except (MemoryError, ValueError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise ValueError(f"it is not a readable xlsx workbook ({error}): save it as one") from error
    name = max(sheets, key=lambda s: sum(bool(c) for row in sheets[s].values() for c in row))
    if len(book.worksheets) > 1:
        notes.append(f"Only the fullest sheet, {name!r}, was read.")
    width = max(map(len, sheets[name].values()), default=0)
    check_memory(BYTES_PER_CELL * width * len(sheets[name]), "reading the sheet")
    return {number: row + [""] * (width - len(row)) for number, row in sheets[name].items()}


def _sheet_rows(values: Iterable[Iterable[object]]) -> Rows:
    rows, cells = {}, 0
    for number, row in enumerate(values, 1):
        texts = [_cell_text(value) for value in row]
        rows[number], cells = texts, cells + len(texts)
        if number % 10_000 == 0:
            check_memory(BYTES_PER_CELL * cells, "reading the sheet")
    return rows


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        # A fourth decimal keeps a stored 1.234 from being taken for 1234.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(value).removesuffix(".0"))
    text = "" if value is None else INVISIBLE.sub("", str(value))
    return unicodedata.normalize("NFC", text.strip())
