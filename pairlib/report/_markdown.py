"""Markdown outputs. They read alike in JupyterLab and in the book."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from IPython.display import Markdown, display

from pairlib._verdicts.finding import OUTCOMES, Finding
from pairlib.bounds._constants import SYMBOLS
from pairlib.problems._problem import Problem

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def say(markdown: str, **metadata: Any) -> None:
    """Display Markdown. Pass any words that came from a reader through ``text`` first."""
    display(Markdown(markdown), metadata={"pairlib": metadata} if metadata else None)  # type: ignore[no-untyped-call]


def text(words: object) -> str:
    """Escape a file name, label or column name, so that Markdown shows it as it is."""
    line = " ".join(str(words).split())
    # The span hides dollar signs and brackets from MathJax, which reads the finished page.
    escaped = re.sub(r"[^\w ]|_", lambda match: f"&#{ord(match[0])};", line)
    return f'<span class="tex2jax_ignore mathjax_ignore">{escaped}</span>'


def number(value: float, digits: int = 3) -> str:
    """Format a number to so many significant digits: 0.0123, 4,560 or 7.89×10⁻⁵."""
    if not math.isfinite(value):
        return "unknown" if math.isnan(value) else "∞" if value > 0 else "−∞"
    rounded = float(f"{value:.{digits}g}")
    if value == 0 or 1e-3 <= abs(rounded) < 1e5:
        return f"{value if isinstance(value, Integral) else rounded:,.12g}".replace("-", "−")
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}".replace("-", "−")


def signed(value: float, places: int = 2) -> str:
    return f"{round(value, places) + 0:.{places}f}".replace("-", "−")


def slope_is_telling(
    interval: Sequence[float] | None, claimed: float | None, ratio: float | None
) -> bool:
    """An exact curve beside an explicit bound is judged by its height, unless it claims a power."""
    if not interval:
        return False
    return ratio is None or claimed is not None or interval[1] - interval[0] > 1e-9


def slope_text(slope: float, interval: Sequence[float]) -> str:
    low, high = interval
    if high - low < 1e-9:
        return f"{signed(slope)} (exact)"
    places = 3 if high - low < 0.02 else 2
    return f"{signed(slope, places)} [{signed(low, places)}, {signed(high, places)}]"


def value_text(value: float, interval: Sequence[float | None] | None) -> str:
    low, high = interval or (value, value)
    if low is None or high is None or low == high:
        return number(value)
    if not 1e-4 <= (margin := (high - low) / 2) < 1e4:
        return f"{number(value)} [{number(low)}, {number(high)}]"
    decimals = max(0, 1 - math.floor(math.log10(margin)))  # Two digits of the margin.
    return f"{value:z,.{decimals}f} [{low:z,.{decimals}f}, {high:z,.{decimals}f}]".replace("-", "−")


def badge(outcome: str | None) -> str:
    label = (outcome or "measured").replace("_", " ")
    return f'<span class="outcome {outcome or "measured"}">{label}</span>'


def table(rows: Iterable[Mapping[str, Any]]) -> None:
    """Display a table, from a mapping of heading to cell for each row. Text is Markdown."""
    listed = list(rows)
    headings = list(dict.fromkeys(heading for row in listed for heading in row))
    cells = [headings, ["---"] * len(headings)]
    cells += [[_cell(row.get(heading)) for heading in headings] for row in listed]
    say("\n".join("| " + " | ".join(line) + " |" for line in cells))


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return number(value)  # type: ignore[arg-type]
    return "" if value is None else str(value)


def constants(problem: Problem, *names: str) -> None:
    """Say what the named constants of a problem are, and which are proved or estimated."""
    groups: dict[str, list[str]] = {"Proved": [], "Estimated numerically": [], "Not known": []}
    for name in names:
        value, symbol = getattr(problem.constants, name), f"${SYMBOLS[name]}$"
        if math.isnan(value):
            groups["Not known"].append(symbol)
        else:
            group = "Estimated numerically" if name in problem.constants.estimated else "Proved"
            groups[group].append(f"{symbol} = {number(value)}")
    sentences = [f"{group}: {', '.join(parts)}." for group, parts in groups.items() if parts]
    say(f"**Constants of {problem.name}.** {' '.join(sentences)}")


def show(finding: Finding, *, expect: str | None = None, headline: bool = False) -> None:
    """Display a finding's line, and so enter it in ``results.json`` and the ledger.

    Parameters
    ----------
    finding
        From ``judge``, ``predict`` or ``record``.
    expect
        The outcome that the surrounding prose describes, or "within" for tight or consistent. It
        never changes the outcome: the line says when they differ, and the default build fails.
    headline
        Repeat the line at the top of the page.
    """
    if expect not in (*OUTCOMES, "within", None):
        raise ValueError(f"expect must be one of {', '.join(OUTCOMES)} or within, not {expect!r}")
    role = f" ({finding.claim.role})" if finding.claim.role in ("repair", "control") else ""
    about = f": {finding.about}" if finding.about else ""
    line = f"> {badge(finding.outcome)} **{finding.claim.statement}**{role}{about}. "
    line += " ".join(_details(finding))
    described = ("tight", "consistent") if expect == "within" else (expect,)
    if expect and finding.outcome not in described:
        usual = " or ".join(map(str, described)).replace("_", " ")
        line += f" *The text describes the default run, where this is {usual}.*"
    say(line, finding=finding.to_dict() | {"expected": expect, "headline": headline})


def _details(finding: Finding) -> Iterable[str]:
    if finding.broken:
        yield f"It needs {'; '.join(finding.broken)}."
    if finding.value is not None:
        yield f"Value {value_text(finding.value, finding.interval)}."
    telling = slope_is_telling(finding.slope_interval, finding.claimed_slope, finding.ratio)
    if telling and finding.slope is not None and finding.slope_interval and finding.fit_range:
        slope = slope_text(finding.slope, finding.slope_interval)
        first, last = (
            number(end, 5 if end % 1 == 0 and end < 1e5 else 3) for end in finding.fit_range
        )
        power = finding.claimed_slope
        claimed = "" if power is None else f", against a claimed {signed(power)}"
        yield f"Slope {slope} from {first} to {last}{claimed}."
    if finding.ratio is not None:
        if finding.claim.role == "prediction":
            yield f"Measured over predicted is {number(finding.ratio)} at the worst point."
        else:
            yield f"It reaches {number(finding.ratio, 2)} times the bound."
