"""The numbers behind a panel, read back from what is drawn on it."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PathCollection, QuadMesh
from matplotlib.container import BarContainer
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pairlib.report._drawing import CURVES

Points: TypeAlias = Iterator[dict[str, Any]]


def drawn_rows(ax: Axes) -> list[dict[str, Any]]:
    """Return a row for each point: its series, x and y, and its interval or colour if it has one.

    The columns of x and y are named by the axes' labels.
    """
    bars = [bars for bars in ax.containers if isinstance(bars, BarContainer)]
    in_bars = {bar for group in bars for bar in group}
    series = [(_name(line), _line(ax, line)) for line in ax.lines]
    series += [(_name(group) or _name(group[0]), _bars(ax, group)) for group in bars if group]
    series += [(_name(c), _collection(c)) for c in ax.collections if c.get_gid() != "band"]
    series += [(_name(span), _span(ax, span)) for span in ax.patches if span not in in_bars]
    names = {"x": ax.get_xlabel() or "x", "y": ax.get_ylabel() or "y"}
    if len({*names.values(), "series", "low", "high", "colour"}) < 6:
        names = {}
    return [
        {"series": name or f"series {k}"} | {names.get(key, key): v for key, v in point.items()}
        for k, (name, points) in enumerate(series, 1)
        for point in points
    ]


def _name(drawn: Artist | BarContainer) -> str:
    name = str((drawn.get_gid() if isinstance(drawn, Artist) else None) or drawn.get_label() or "")
    return "" if name.startswith("_") else name


def _line(ax: Axes, line: Line2D) -> Points:
    xs, ys = np.asarray(line.get_xdata()), np.asarray(line.get_ydata())
    if (curve := CURVES.get(line)) is not None:
        for x, y, low, high in zip(xs, ys, curve.low, curve.high, strict=True):
            yield {"x": x, "y": y, "low": low, "high": high}
    elif line.get_transform() is ax.get_yaxis_transform():  # A rule across the panel.
        yield {"x": None, "y": ys[0]}
    elif line.get_transform() is ax.get_xaxis_transform():
        yield {"x": xs[0], "y": None}
    else:
        yield from ({"x": x, "y": y} for x, y in zip(xs, ys, strict=True))


def _bars(ax: Axes, bars: BarContainer) -> Points:
    """A bar stands at its centre, or at the name that it has there."""
    upright = bars.orientation == "vertical"
    scale = ax.xaxis if upright else ax.yaxis
    for bar in bars:
        place = bar.get_center()[0 if upright else 1]
        if scale.have_units():
            place = scale.get_major_formatter()(place)
        yield {"x": place, "y": bar.get_height()} if upright else {"x": bar.get_width(), "y": place}


def _collection(shapes: Collection) -> Points:
    if isinstance(shapes, QuadMesh):
        corners = np.asarray(shapes.get_coordinates())
        centres = ((corners[1:, 1:] + corners[:-1, :-1]) / 2).reshape(-1, 2)
        values: Any = np.ma.array(shapes.get_array(), dtype=float).filled(np.nan).ravel()
        for (x, y), value in zip(centres, values, strict=True):
            yield {"x": x, "y": y, "colour": value}
    elif isinstance(shapes, PathCollection):
        yield from ({"x": x, "y": y} for x, y in np.asarray(shapes.get_offsets()))
    else:  # A band or an error bar, as its lowest and highest point at each x.
        for path in shapes.get_paths():
            xs, ys = np.asarray(path.vertices).T
            for x in np.unique(xs):
                yield {"x": x, "y": None, "low": ys[xs == x].min(), "high": ys[xs == x].max()}


def _span(ax: Axes, span: Patch) -> Points:
    """A shaded range, as its two ends."""
    box = span.get_path().get_extents(span.get_patch_transform())
    if span.get_data_transform() is ax.get_xaxis_transform():
        yield from ({"x": x, "y": None} for x in box.intervalx)
    elif span.get_data_transform() is ax.get_yaxis_transform():
        yield from ({"x": None, "y": y} for y in box.intervaly)
