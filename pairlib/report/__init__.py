"""Findings, tables and figures as notebook outputs, in the book's one style."""

from pairlib.report._figures import check, draw, figure, plot
from pairlib.report._markdown import constants, number, say, show, table, text

__all__ = ["check", "constants", "draw", "figure", "number", "plot", "say", "show", "table", "text"]
