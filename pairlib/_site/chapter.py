"""How an executed notebook becomes a page of the book."""

import ast
import re
from itertools import takewhile
from typing import Any

import nbformat
from nbformat import NotebookNode

from pairlib._runs.executed import annotate
from pairlib._runs.notebooks import KERNELSPEC
from pairlib._runs.parameters import assignments

_MOST_LINES = 25  # A longer cell is folded, so that it does not bury the argument.


def as_book_page(document: NotebookNode) -> None:
    """Tidy an executed notebook into a page of the book, which is also its download."""
    annotate(document)
    parameters = document.metadata.pairlib.parameters
    document.metadata = nbformat.from_dict(
        {"kernelspec": KERNELSPEC, "language_info": document.metadata.language_info}
    )
    document.cells = [cell for cell in document.cells if "injected-parameters" not in _tags(cell)]
    for index, cell in enumerate(document.cells):
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if any(tag.startswith("pairlib-") for tag in _tags(cell)):
            document.cells[index] = _cleared_by_rerun(cell)
        elif cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            if "parameters" in _tags(cell):
                cell.source = _with_defaults(cell.source, parameters)
            elif "check_parameters(" in cell.source:
                cell.metadata.tags = sorted({*_tags(cell), "hide-input"})
                cell.metadata.mystnb = {
                    "code_prompt_show": "Show the set-up",
                    "code_prompt_hide": "Hide the set-up",
                }
    document.cells = [part for cell in document.cells for part in _without_reporting(cell)]
    for cell in document.cells:
        if cell.cell_type == "code" and not _tags(cell) and cell.source.count("\n") >= _MOST_LINES:
            cell.metadata.tags = ["hide-input"]


def _without_reporting(cell: NotebookNode) -> list[Any]:
    """Move a cell's closing calls to ``report`` into a cell that the page shows only the output of.

    They would repeat each caption as code. The download still has them.
    """
    if cell.cell_type != "code" or _tags(cell) not in ([], ["hide-input"]):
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
    cell.source, cell.outputs, cell.id = (
        "\n".join(lines[:first]).rstrip(),
        [],
        f"{cell.id[:59]}-work",
    )
    return [cell, reporting] if cell.source else [reporting]


def _only_reports(statement: ast.stmt) -> bool:
    match statement:
        case ast.For(body=body):
            return all(map(_only_reports, body))
        case ast.Expr(call) | ast.With(items=[ast.withitem(call)]):
            # A judgement or a run inside the call is part of the experiment.
            code = ast.unparse(statement)
            return ast.unparse(call).startswith("report.") and not re.search(r"\bpl\.", code)
    return False


def _cleared_by_rerun(cell: NotebookNode) -> Any:
    """The text as an output, so that a download run with other parameters does not keep it."""
    return nbformat.v4.new_code_cell(
        "# From the published run. Running the notebook again clears this.",
        id=cell.id,
        metadata={"tags": [*_tags(cell), "remove-input"]},
        outputs=[nbformat.v4.new_output("display_data", {"text/markdown": cell.source})],
    )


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


def _tags(cell: NotebookNode) -> list[str]:
    return list(cell.metadata.get("tags", []))
