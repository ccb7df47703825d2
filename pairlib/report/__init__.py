"""Findings, tables and figures in the book's one style: as notebook outputs, or as files."""

from pairlib.report._cells import cells
from pairlib.report._drawing import draw
from pairlib.report._figures import check, figure, plot
from pairlib.report._files import figure_file, save_figure, save_table
from pairlib.report._findings import show
from pairlib.report._markdown import constants, number, say, table, text

__all__ = [
    "cells",
    "check",
    "constants",
    "draw",
    "figure",
    "figure_file",
    "number",
    "plot",
    "save_figure",
    "save_table",
    "say",
    "show",
    "table",
    "text",
]
