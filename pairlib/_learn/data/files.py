"""From a file to UTF-8 text. Formats are told by content, as names are unreliable."""

import csv
import io
import re
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from turbohtml.detect import Detection, detect
from xopen import xopen

from pairlib._base.limits import check_memory
from pairlib._learn.data.column import UNSAVED_FORMULA
from pairlib._learn.data.reading import Reading, listed

# A table has few words. With more candidates, a few accents are often taken for another script.
_USUAL = "utf-8 utf-8-sig utf-16le utf-16be windows-1252 windows-1251 shift_jis gbk"
_DETECTION = Detection(allowed=frozenset(_USUAL.split()), tld="uk")  # Or µg would be Chinese.


def read_text(path: Path, reading: Reading) -> bytes:
    chunks, packed = [], path.read_bytes()
    try:
        with xopen(io.BytesIO(packed), "rb", threads=0) as stream:
            while chunk := stream.read(max(len(packed), 2**24)):
                chunks.append(chunk)
                check_memory(4 * sum(map(len, chunks)), "reading this file")
        text = _text(b"".join(chunks), reading)
    except (ValueError, MemoryError):
        raise
    except Exception as error:  # Each library for compression, zip or XML has errors of its own.
        raise ValueError(f"it is cut short, or not a readable xlsx or archive ({error})") from error
    if re.search(b"[\x01-\x08]", text[:2000]):
        raise ValueError("it is not text or a workbook: save it as CSV or xlsx, or give encoding=")
    for padding in "\0\x1a\ufeff":  # Left by fixed-width exports, by DOS, and by joining files.
        if padding.encode()[:1] in text:  # One byte is found many times faster than three.
            text = text.replace(padding.encode(), b"")
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _text(raw: bytes, reading: Reading) -> bytes:
    if raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or password-protected workbook: save it as xlsx or CSV")
    if raw.startswith(b"PK\x03\x04"):
        archive = ZipFile(io.BytesIO(raw))
        check_memory(4 * sum(item.file_size for item in archive.infolist()), "reading this file")
        if "xl/workbook.xml" in archive.namelist():
            return _workbook_text(raw, archive.read("xl/workbook.xml"), reading).encode()
        if len(names := [n for n in archive.namelist() if re.search(r"(^|/)[^./][^/]*$", n)]) != 1:
            raise ValueError(f"it is a zip of {len(names)} files, {listed(names)}: save one as CSV")
        return _text(archive.read(names[0]), reading)
    codec = reading.encoding or detect(raw, _DETECTION).codec
    if not reading.encoding and (raw.isascii() or codec == "whatwg-utf-8"):
        return raw  # It is UTF-8 already, and a large file is slow to copy.
    if codec is None:
        raise ValueError("it is not text in a known encoding: give encoding=, or save it as UTF-8")
    name = codec.removeprefix("whatwg-")
    try:
        text = raw.decode(codec)
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"encoding={name!r} does not fit it ({error})") from None
    if "\ufffd" in text or not (reading.encoding or name.startswith("utf")):
        reading.notes.append(f"It was read as {name}. If its words look wrong, give encoding=.")
    return text.encode()


def _workbook_text(raw: bytes, settings: bytes, reading: Reading) -> str:
    """The fullest visible sheet as tab-separated text, so that one reader finds the table."""
    sheets = _sheets(raw, data_only=False)
    name = max(sheets, key=lambda s: sum(c.value is not None for row in sheets[s] for c in row))
    if len(sheets) > 1:
        reading.notes.append(f"Only the fullest sheet, {name!r}, was read.")
    formulas = [(c.row - 1, c.column - 1) for r in sheets[name] for c in r if c.data_type == "f"]
    saved = _sheets(raw, data_only=True) if formulas else sheets
    rows = [[_cell_text(cell.value) for cell in row] for row in saved[name]]
    # A program that cannot calculate saves nothing, or saves 0 and asks the next one to do it.
    if re.search(rb"fullCalcOnLoad=.[1t]", settings) or not any(rows[i][j] for i, j in formulas):
        calculated = {j for i, j in formulas if rows[i][j] not in ("", "0")}
        for i, j in formulas:
            rows[i][j] = rows[i][j] if j in calculated else UNSAVED_FORMULA
    width, text = max(map(len, rows), default=0), io.StringIO()
    check_memory(10 * width * len(rows), "reading the sheet")
    csv.writer(text, delimiter="\t").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _sheets(raw: bytes, *, data_only: bool) -> dict[str, list[Any]]:
    import openpyxl  # Slow to import, and most files do not need it.

    book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=data_only)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        sheet.reset_dimensions()  # Some exporters record the wrong size.
    return {sheet.title: list(sheet.rows) for sheet in visible}


def _cell_text(value: Any) -> str:
    if isinstance(value, float):  # A fourth decimal keeps 1.234 from being taken for 1234.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(value).removesuffix(".0"))
    return "" if value is None else " ".join(str(value).splitlines())
