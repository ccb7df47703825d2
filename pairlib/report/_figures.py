"""Figures in one style. Each panel is an image of its own, so that panels stack on a phone."""

import base64
import html
import io
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
import seaborn as sns
from IPython.display import HTML, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from pairlib._verdicts.axis import Measurement
from pairlib._verdicts.curve import Curve
from pairlib._verdicts.finding import Finding
from pairlib.report._markdown import number, say, show, slope_is_telling

# Seaborn's colour-blind palette, with its most distinct colours first.
_COLOURS = [sns.color_palette("colorblind")[k] for k in (0, 3, 2, 4, 1, 9, 5, 7)]
_MARKERS = "os^Dv<>p"
_STYLE: Any = {
    **sns.axes_style("whitegrid"),
    **sns.plotting_context("paper", font_scale=1.1),
    "axes.prop_cycle": cycler(color=_COLOURS),
    "font.family": ["DejaVu Sans"],
    "grid.color": "0.9",
    "legend.fontsize": 8.5,
    "legend.framealpha": 0.85,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
}


@contextmanager
def figure(caption: str, panels: int = 1) -> Iterator[list[Axes]]:
    """Yield a list of axes to draw on, then display them above a Markdown caption.

    The caption should say what to see. It is also the images' alternative text.
    """
    with styled_axes(panels) as axes:
        yield axes
        images = panels_html(axes, caption)
    display(HTML(images))  # type: ignore[no-untyped-call]
    say(f'<span class="figure-note"></span>{caption}')


@contextmanager
def styled_axes(panels: int) -> Iterator[list[Axes]]:
    size = (5.2, 3.3) if panels == 1 else (3.9, 3.1)
    with mpl.rc_context(_STYLE):
        yield [Figure(size, layout="constrained").add_subplot() for _ in range(panels)]


def panels_html(axes: list[Axes], caption: str) -> str:
    return f'<div class="panels">{" ".join(_image(ax, caption) for ax in axes)}</div>'


def plot(*findings: Finding, caption: str) -> None:
    """Display a panel for each finding: the measured curve beside its bound."""
    with figure(caption, len(findings)) as axes:
        for ax, finding in zip(axes, findings, strict=True):
            draw(ax, finding)
            outcome = f": {finding.outcome.replace('_', ' ')}" if finding.outcome else ""
            ax.set_title(finding.claim.statement + outcome)


def check(
    *findings: Finding,
    expect: str | Sequence[str | None] | None = None,
    caption: str,
    headline: bool = False,
) -> None:
    """Display findings as ``plot`` does, and then their lines as ``show`` does.

    ``expect`` is one outcome for all, or a list with one for each. ``headline`` is for the first.
    """
    expected = [expect] * len(findings) if isinstance(expect, str | None) else expect
    plot(*findings, caption=caption)
    for finding, outcome in zip(findings, expected, strict=True):
        show(finding, expect=outcome, headline=headline and finding is findings[0])


def draw(ax: Axes, measured: Curve | Measurement | Finding, label: str | None = None) -> None:
    """Draw a curve with its band on log axes; for a finding, also its bound and fitted range.

    With a ``label``, the bound takes the curve's colour, so that several can share a panel.
    """
    curve = measured if isinstance(measured, Curve) else measured.curve
    if curve is None:
        raise ValueError("this finding is a single figure, with no curve to draw")
    drawn = sum(line.get_gid() == "curve" for line in ax.lines)
    marker = _MARKERS[drawn % len(_MARKERS)] if len(curve.x) <= 40 else None
    name = label or ("exact" if (curve.low == curve.high).all() else "measured")
    (line,) = ax.plot(curve.x, curve.values, marker=marker, label=name, gid="curve")
    logarithmic = (curve.values >= 0).all() and curve.values.any()
    ax.set(xscale="log", xlabel=curve.axis, ylabel=curve.quantity)
    if logarithmic:
        ax.set_yscale("log", nonpositive="mask")
    # A band that reaches zero or infinity is cut off, so that it does not flatten the curve.
    low = np.maximum(curve.low, curve.values / 30) if logarithmic else curve.low
    high = np.minimum(curve.high, 30 * abs(curve.values).max())
    ax.fill_between(curve.x, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
    if isinstance(measured, Finding):
        _draw_claim(ax, measured, curve, line.get_color() if label else "0.2", drawn == 0)


def _draw_claim(ax: Axes, finding: Finding, curve: Curve, colour: Any, first: bool) -> None:
    telling = slope_is_telling(finding.slope_interval, finding.claimed_slope, finding.ratio)
    if first and telling and finding.fit_range and finding.fit_range[0] > curve.x[0]:
        ax.axvspan(*finding.fit_range, color="0.5", alpha=0.1, linewidth=0, label="slope fitted")
    if finding.bound is None or not np.isfinite(finding.bound.values).any():
        return
    values, name = finding.bound.values, "bound"
    if not finding.bound.is_explicit:  # Its height is unknown, so it starts where the fit does.
        anchor = np.searchsorted(curve.x, finding.fit_range[0]) if finding.fit_range else 0
        values, name = values * curve.values[anchor] / values[anchor], "shape of the bound"
    name = "predicted" if finding.claim.role == "prediction" else name
    name += " (out of scope)" if finding.broken else ""
    style = {"linestyle": "--" if finding.bound.is_explicit else ":", "color": colour}
    known = name in ax.get_legend_handles_labels()[1]
    marker = "_" if len(curve.x) == 1 else None
    ax.plot(curve.x, values, label=None if known else name, marker=marker, markersize=20, **style)


def _image(ax: Axes, caption: str) -> str:
    sheet: Any = ax.figure
    wide = sheet.get_figwidth() > 4
    if "$" not in ax.get_title():
        ax.set_title(textwrap.fill(ax.get_title(), 52 if wide else 38))
    entries = len(ax.get_legend_handles_labels()[0])
    if ax.get_legend() is None and entries > 1:  # Below the axes, where it can hide no curve.
        columns = 3 if wide else 2
        sheet.legend(loc="outside lower center", ncols=columns, frameon=False)
        sheet.set_figheight(sheet.get_figheight() + 0.18 * -(-entries // columns))
    for scale in (ax.xaxis, ax.yaxis):
        if scale.get_scale() == "log" and isinstance(scale.get_major_locator(), LogLocator):
            decades = np.ptp(np.log10(scale.get_view_interval()))
            ticks = (1,) if decades > 2.2 else (1, 3) if decades > 1.3 else (1, 2, 5)
            scale.set_major_locator(LogLocator(subs=ticks, numticks=7))
            if decades < 0.7:
                scale.set_major_locator(MaxNLocator(5))
            scale.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
            scale.set_minor_locator(NullLocator())
    png = io.BytesIO()
    sheet.savefig(png, format="png", dpi=180, metadata={"Software": None})
    described = f"{ax.get_title()} {ax.get_ylabel()} against {ax.get_xlabel()}. {caption}"
    alt = html.escape(" ".join(re.sub(r"<[^>]*>|[$\\{}*]", "", html.unescape(described)).split()))
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return f'<img src="{source}" alt="{alt}" width="{500 if wide else 360}">'
