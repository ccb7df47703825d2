"""How an executed notebook becomes a page of the book, and that page's download."""

import ast
import copy
import re
from itertools import takewhile
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from pairlib._book.myst import plain_markdown
from pairlib._book.runs.executed import annotate, tags_of
from pairlib._book.runs.notebooks import KERNELSPEC
from pairlib._book.runs.parameters import assignments

_MOST_LINES = 25  # A longer cell is folded, so that it does not bury the argument.


def as_book_page(executed: NotebookNode) -> NotebookNode:
    """Return what Sphinx renders: the experiment is in view, and the rest of the code folded."""
    page = _tidied(executed)
    for cell in page.cells:
        if cell.cell_type != "code":
            continue
        # An empty output only carries the record of a finding that a table shows.
        cell.outputs = [o for o in cell.outputs if o.get("data", {}).get("text/markdown") != ""]
        if "check_parameters(" in cell.source and "parameters" not in tags_of(cell):
            cell.metadata.tags = sorted({*tags_of(cell), "hide-input"})
            cell.metadata.mystnb = {
                "code_prompt_show": "Show the set-up",
                "code_prompt_hide": "Hide the set-up",
            }
    page.cells = [part for cell in page.cells for part in _without_reporting(cell)]
    for cell in page.cells:
        if (
            cell.cell_type == "code"
            and not tags_of(cell)
            and cell.source.count("\n") >= _MOST_LINES
        ):
            cell.metadata.tags = ["hide-input"]
    return page


def as_download(executed: NotebookNode, folder: Path) -> NotebookNode:
    """Return a notebook that reads whole in Jupyter. ``folder`` is its page's, in the book.

    What the run added becomes an output of a code cell, so that running it again leaves no trace.
    """
    download = _tidied(executed)
    download.metadata.pairlib = {"notebook": executed.metadata.pairlib.notebook}  # For `compare`.
    code = [cell for cell in download.cells if cell.cell_type == "code"]
    for cell in download.cells:
        if _is_added(cell) and code:
            holder = code[-1] if cell is download.cells[-1] else code[0]
            output = nbformat.v4.new_output("display_data", {"text/markdown": cell.source})
            holder.outputs.append(output)
        elif cell.cell_type == "markdown":
            cell.source = plain_markdown(cell.source, folder)
    download.cells = [cell for cell in download.cells if not _is_added(cell)]
    return download


def _tidied(executed: NotebookNode) -> NotebookNode:
    """A copy without the traces of this machine, whose defaults are the values that it ran with."""
    document = copy.deepcopy(executed)
    annotate(document)
    parameters = document.metadata.pairlib.parameters
    document.metadata = nbformat.from_dict(
        {"kernelspec": KERNELSPEC, "language_info": document.metadata.language_info}
    )
    document.cells = [cell for cell in document.cells if "injected-parameters" not in tags_of(cell)]
    for cell in document.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            if "parameters" in tags_of(cell):
                cell.source = _with_defaults(cell.source, parameters)
    return document


def _is_added(cell: NotebookNode) -> bool:
    """The headline findings, or the note on the run."""
    return any(tag.startswith("pairlib-") for tag in tags_of(cell))


def _without_reporting(cell: NotebookNode) -> list[Any]:
    """Move a cell's closing calls to ``report`` into a cell that the page shows only the output of.

    They would repeat each caption as code.
    """
    if cell.cell_type != "code" or tags_of(cell) not in ([], ["hide-input"]):
        return [cell]
    try:
        statements = ast.parse(cell.source).body
    except SyntaxError:  # An IPython magic.
        return [cell]
    closing = list(takewhile(_only_reports, reversed(statements)))
    if not closing:
        return [cell]
    lines, first = cell.source.split("\n"), closing[-1].lineno - 1
    if closing[-1].col_offset:  # It shares its line with another statement.
        return [cell]
    reporting = nbformat.from_dict(dict(cell))
    reporting.source, reporting.metadata = "\n".join(lines[first:]), {"tags": ["remove-input"]}
    cell.source, cell.outputs = "\n".join(lines[:first]).rstrip(), []
    cell.id = f"{cell.id[:59]}-work"
    return [cell, reporting] if cell.source else [reporting]


def _only_reports(statement: ast.stmt) -> bool:
    match statement:
        case ast.For(body=body):
            return all(map(_only_reports, body))
        case ast.Assign(value=value):
            return _is_words(value)
        case ast.Expr(call) | ast.With(items=[ast.withitem(call)]):
            # A judgement or a run inside the call is part of the experiment.
            measures = re.search(r"\bpl\.|\.(judge|predict)\(", ast.unparse(statement))
            return ast.unparse(call).startswith("report.") and not measures
    return False


def _is_words(value: ast.expr) -> bool:
    match value:
        case ast.List(parts) | ast.Tuple(parts):
            return bool(parts) and all(map(_is_words, parts))
        case ast.JoinedStr() | ast.Constant(str()):
            return True
    return False


def _with_defaults(code: str, values: dict[str, Any]) -> str:
    """The parameters cell, with the seed and the repetitions that the build injected."""
    lines = code.encode().split(b"\n")
    for name, statement in reversed(assignments(ast.parse(code).body).items()):
        default = statement.value
        if name in ("seed", "repetitions") and isinstance(default, ast.Constant):
            line = lines[default.lineno - 1]
            before, after = line[: default.col_offset], line[default.end_col_offset :]
            lines[default.lineno - 1] = before + repr(values[name]).encode() + after
    return b"\n".join(lines).decode()
