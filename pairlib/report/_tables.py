"""A table of a page as CSV and as LaTeX, with its formulas."""

import re
import unicodedata
from functools import lru_cache

from bs4 import BeautifulSoup, Tag
from pylatexenc.latexencode import unicode_to_latex

from pairlib.report._downloads import csv_of_lines, download_links

_POWER = "[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+"
_NUMBER = rf"(−?)(\d{{1,3}}(?:,\d{{3}})+|\d+(?:\.\d+)?)??(?:×?10({_POWER}))?"
_COMMANDS = {"strong": "textbf", "b": "textbf", "em": "emph", "code": "texttt"}
_WIDEST_UNWRAPPED = 24  # In letters.
_MOST_ROOMY_COLUMNS = 4  # More overrun the line of an article, unless they are set smaller.


def with_downloads(page: str, title: str) -> str:
    """Return HTML with links under each of its tables. The title names the files."""

    def linked(match: re.Match[str]) -> str:
        table = match[0]
        links = download_links(f"{title} table", csv=table_csv(table), tex=table_latex(table))
        return table + links

    return re.sub(r"<table\b.*?</table>", linked, page, flags=re.DOTALL)


def table_csv(table: str) -> bytes:
    """Formulas become TeX between dollar signs, and a number one that a spreadsheet reads."""
    return csv_of_lines([_machine_number(_words(cell)) for cell in row] for row in _cells(table))


def table_latex(table: str) -> bytes:
    """Return a booktabs table. Columns of long text wrap, and share the width of the line."""
    cells = _cells(table)
    columns = zip(*cells, strict=True)
    wraps = [max(map(_length, column)) > _WIDEST_UNWRAPPED for column in columns]
    layout = "".join(r">{\raggedright\arraybackslash}X" if wrap else "l" for wrap in wraps)
    kind, width = ("tabularx", r"{\linewidth}") if any(wraps) else ("tabular", "")
    # The braces keep a row that opens with a bracket from being read as an option of the last.
    head, *body = ["{}" + " & ".join(_tidy(_latex(cell)) for cell in row) + r" \\" for row in cells]
    lines = [
        r"% Needs \usepackage{amsmath, amssymb, booktabs, tabularx}",
        rf"\begin{{{kind}}}{width}{{{layout}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
        rf"\end{{{kind}}}",
    ]
    if len(wraps) > _MOST_ROOMY_COLUMNS:
        lines.insert(1, r"{\footnotesize\setlength{\tabcolsep}{3pt}%")
        lines[-1] += "}"
    return "".join(re.sub(r"^\{\}(?![\[*])", "", line) + "\n" for line in lines).encode()


@lru_cache(maxsize=1)  # A table is written in both forms, and parsing is most of the work.
def _cells(table: str) -> list[list[Tag]]:
    parsed = BeautifulSoup(table, "html.parser")
    for mark in parsed.select("sup.note"):  # Its note stands outside the table.
        mark.decompose()
    return [list(row.select("th, td")) for row in parsed.select("tr")]


def _formula(node: Tag) -> str | None:
    if "math" not in node.get_attribute_list("class"):
        return None
    return "$" + re.sub(r"^\\[(\[]|\\[)\]]$", "", node.text.strip()).strip() + "$"


def _length(cell: Tag) -> int:
    """A formula cannot wrap, so only the prose around it counts."""
    return len(re.sub(r"\$.*?\$", "", _words(cell)))


def _words(cell: Tag) -> str:
    def text(node: object) -> str:
        if not isinstance(node, Tag):
            return str(node)
        return _formula(node) or (" " if node.name == "br" else "".join(map(text, node.children)))

    return _tidy(text(cell))


def _latex(node: object) -> str:
    if not isinstance(node, Tag):
        parts = re.split(f"({_POWER})", str(node))
        parts[::2] = [unicode_to_latex(part, unknown_char_warning=False) for part in parts[::2]]
        parts[1::2] = [f"$^{{{_exponent(part)}}}$" for part in parts[1::2]]
        return "".join(parts)
    inside = _formula(node) or (" " if node.name == "br" else "".join(map(_latex, node.children)))
    return rf"\{_COMMANDS[node.name]}{{{inside}}}" if node.name in _COMMANDS else inside


def _machine_number(words: str) -> str:
    if not (match := re.fullmatch(_NUMBER, words)) or not (match[2] or match[3]):
        return words
    sign, digits, power = match.groups()
    mantissa = ("-" if sign else "") + (digits or "1").replace(",", "")
    return f"{mantissa}e{_exponent(power)}" if power else mantissa


def _exponent(superscripts: str) -> str:
    return unicodedata.normalize("NFKC", superscripts).replace("−", "-")


def _tidy(words: str) -> str:
    return " ".join(words.split())
