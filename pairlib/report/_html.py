"""Markdown as HTML, for what is written without Sphinx."""

from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin


def _for_mathjax(tex: str, options: dict[str, bool]) -> str:
    escaped = tex.replace("&", "&amp;").replace("<", "&lt;")
    return rf"\[{escaped}\]" if options["display_mode"] else rf"\({escaped}\)"


def to_html(markdown: str) -> str:
    """Tables are understood, and a formula is left for MathJax in an element of class "math"."""
    parser = MarkdownIt("commonmark").enable("table").use(amsmath_plugin)
    parser.use(dollarmath_plugin, renderer=_for_mathjax)
    return str(parser.render(markdown))
