"""A sweep's report: one page, with each finding plotted against each swept parameter."""

import base64
import io
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2

from pairlib._runs.runner import Result
from pairlib._runs.tasks import as_text

# Each measure, with the field that holds its interval.
_MEASURES = {"slope": "slope_interval", "ratio": "", "value": "interval"}
_MOST_LEGEND_LINES = 10


def sweep_report(
    notebook: str, fixed: dict[str, Any], runs: list[tuple[dict[str, Any], Result]]
) -> str:
    by_id = defaultdict(list)
    for _, result in runs:
        for finding in result.findings:
            by_id[finding["id"]].append(finding)
    names = list(runs[0][0])
    varied = [name for name in names if len({as_text(point[name]) for point, _ in runs}) > 1]
    plots = {
        id_: {name: plot for name in varied or names if (plot := _plot(findings, name, varied))}
        for id_, findings in by_id.items()
    }
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["text"] = as_text
    environment.filters["number"] = lambda x: f"{x:.4g}" if isinstance(x, int | float) else ""
    template = Path(__file__).with_name("sweep_report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        notebook=notebook, fixed=fixed, names=names, runs=runs, findings=by_id, plots=plots
    )


def _plot(findings: list[dict[str, Any]], name: str, varied: list[str]) -> str | None:
    """A PNG in base64: a panel for each measure, a line for each setting of the other names."""
    import matplotlib  # here, so that a sweep starts without waiting for it
    from matplotlib.figure import Figure

    measures = [m for m in _MEASURES if any(isinstance(f.get(m), int | float) for f in findings)]
    if not measures:
        return None
    xs = [finding["parameters"][name] for finding in findings]
    numeric = all(type(x) in (int, float) for x in xs)
    lines = defaultdict(list)
    for x, finding in zip(xs, findings, strict=True):
        others = [f"{k} = {as_text(finding['parameters'][k])[:30]}" for k in varied if k != name]
        lines[", ".join(others)].append((x if numeric else as_text(x), finding))
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a glyph missing from the font is no reason for noise
        figure = Figure(figsize=(4.2 * len(measures), 3.2), layout="constrained")
        panels = figure.subplots(1, len(measures), squeeze=False)[0]
        for axes, measure in zip(panels, measures, strict=True):
            for label, line in lines.items():
                _draw(axes, sorted(line, key=lambda p: p[0]) if numeric else line, measure, label)
            axes.set(xlabel=name, ylabel=measure)
            axes.grid(alpha=0.3)
            if numeric:
                _log_if_wide(axes.set_xscale, axes.xaxis, xs)
            if measure != "slope":
                _log_if_wide(axes.set_yscale, axes.yaxis, [f.get(measure) for f in findings])
        if 1 < len(lines) <= _MOST_LEGEND_LINES:
            panels[0].legend(fontsize="small")
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=110)
    return base64.b64encode(image.getvalue()).decode()


def _draw(axes: Any, line: list[tuple[Any, dict[str, Any]]], measure: str, label: str) -> None:
    xs, findings = zip(*line, strict=True)
    (curve,) = axes.plot(xs, [f.get(measure) for f in findings], "o-", label=label)
    for x, finding in line:
        interval = finding.get(_MEASURES[measure])
        if interval and None not in interval:
            axes.plot([x, x], interval, "_-", color=curve.get_color())
    if measure == "slope":
        claimed = [finding["claimed_slope"] for finding in findings]
        axes.plot(xs, claimed, "_--", color=curve.get_color(), alpha=0.6)


def _log_if_wide(set_scale: Any, axis: Any, values: list[Any]) -> None:
    numbers = [value for value in values if isinstance(value, int | float)]
    if min(numbers) > 0 and max(numbers) > 20 * min(numbers):
        set_scale("log")
        axis.set_major_formatter("{x:g}")  # the default labels are maths, which is turned off
        axis.set_minor_formatter("")
