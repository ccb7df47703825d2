"""Run one chapter in this process. That saves the start of a kernel on each of hundreds of runs."""

import runpy
import time
import traceback
import warnings
from pathlib import Path
from types import SimpleNamespace

import jupytext
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import pairlib as pl
import pairlib.report  # noqa: F401  Imported once, before the workers are forked.

KNOCKOUTS = runpy.run_path(str(Path(__file__).with_name("knockouts.py")))


def code_cells(path):
    """The parameters cell, the cell that checks them, and the rest."""
    return [cell.source for cell in jupytext.read(path).cells if cell.cell_type == "code"]


def rerun(path, candidates, knockout=None):
    """Run at the first parameters that are accepted. A knock-out goes on past a failed cell."""
    started, shell = time.process_time(), InteractiveShell.instance()
    warnings.simplefilter("ignore")
    declared, checked, *cells = code_cells(path)
    if knockout:
        KNOCKOUTS[knockout]()
    with capture_output() as captured:
        for values in candidates:
            shell.run_cell(declared, store_history=True)
            shell.user_ns.update(values)
            error = shell.run_cell(checked, store_history=True).error_in_exec
            if error is None:
                break
        refused = isinstance(error, ValueError) and "check_parameters" in _functions(error)
        for cell in [] if error else cells:
            error = shell.run_cell(cell, store_history=True).error_in_exec or error
            if error and not knockout:
                break
    notes = [(output.metadata or {}).get("pairlib", {}) for output in captured.outputs]
    return SimpleNamespace(
        values=values,
        findings={note["finding"]["id"]: note["finding"] for note in notes if "finding" in note},
        refused=refused or isinstance(error, pl.LimitError),
        error=error and f"{type(error).__name__} in {_functions(error)[-1]}: {error}"[:300],
        seconds=time.process_time() - started,
    )


def _functions(error):
    return [frame.name for frame in traceback.extract_tb(error.__traceback__)]
