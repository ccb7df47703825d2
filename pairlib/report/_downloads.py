"""Files that travel inside a page, so that their links work offline and from file://."""

import base64
import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pairlib._base.output import spreadsheet_text

_KINDS = {
    "svg": ("SVG", "image/svg+xml"),
    "csv": ("CSV", "text/csv;charset=utf-8"),
    "tex": ("LaTeX", "application/x-tex"),
}


def data_address(content: bytes, kind: str) -> str:
    return f"data:{_KINDS[kind][1]};base64,{base64.b64encode(content).decode()}"


def download_links(title: str, **files: bytes) -> str:
    """Return HTML with a link to each file. The keywords are suffixes, and the title names them."""
    stem = "-".join(re.findall(r"[a-z0-9]+", title.lower())[:12]) or "download"
    links = [
        f'<a download="{stem}.{kind}" href="{data_address(content, kind)}">{_KINDS[kind][0]}</a>'
        for kind, content in files.items()
    ]
    return f'<div class="downloads">Download {" · ".join(links)}</div>'


def csv_bytes(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """Return a CSV file, from a mapping of heading to cell for each row."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    return csv_of_lines([headings, *([row.get(name) for name in headings] for row in rows)])


def csv_of_lines(lines: Iterable[Iterable[Any]]) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in line]
        for line in lines
    )
    return file.getvalue().encode()
