"""The book's MyST as plain Markdown, for a notebook that is read outside the book."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from pybtex.database import parse_file
from pybtex.richtext import Text

_INCLUDE = re.compile(r"^(`{3,}|:{3,})\{include\} *(\S+) *\n\1 *$", re.MULTILINE)
_BOX = re.compile(
    r"^(?P<fence>`{3,}|:{3,})\{(?P<kind>admonition|dropdown|note|tip|warning|important)\} *"
    r"(?P<title>[^\n]*)\n(?::\w+:[^\n]*\n)*(?P<body>.*?)^(?P=fence) *$",
    re.MULTILINE | re.DOTALL,
)


def plain_markdown(text: str, folder: Path) -> str:
    """Fill in included files and citations, and turn each box into a titled passage.

    ``folder`` is where the page stands in the book, such as ``book/heavy_tails``.
    """

    def included(match: re.Match[str]) -> str:
        path = (folder / match[2]).resolve()  # A part with only notebooks has no such folder.
        return plain_markdown(path.read_text("utf-8"), folder) if path.is_file() else match[0]

    def passage(box: re.Match[str]) -> str:
        title = box["title"] or box["kind"].capitalize()
        return f"**{title}**\n\n{plain_markdown(box['body'], folder).strip()}\n\n---"

    def citation(match: re.Match[str]) -> str:
        works = [_work(key.strip(), folder.parent / "refs.bib") for key in match[2].split(",")]
        if match[1] == "t":
            return ", ".join(f"{authors} ({year})" if year else authors for authors, year in works)
        return f"({'; '.join(' '.join(work).strip() for work in works)})"

    text = _BOX.sub(passage, _INCLUDE.sub(included, text))
    text = re.sub(r"\{term\}`([^`<]+?)(?: *<[^`]+>)?`", r"\1", text)
    return re.sub(r"\{cite:([pt])\}`([^`]+)`", citation, text)


def _work(key: str, bibliography: Path) -> tuple[str, str]:
    """Return a work's authors and year, or only its key if it is not in the bibliography."""
    if not bibliography.is_file() or key not in (entries := _entries(bibliography)):
        return key, ""
    people = entries[key].persons.get("author", [])
    names = [str(Text.from_latex(" ".join(p.prelast_names + p.last_names))) for p in people]
    authors = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
    return authors or key, entries[key].fields.get("year", "")


@cache
def _entries(bibliography: Path) -> Any:
    return parse_file(bibliography).entries
