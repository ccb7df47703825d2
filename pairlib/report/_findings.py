"""A finding in words: its account, its line, or its row of a table."""

import math
from collections.abc import Sequence
from urllib.parse import quote

from pairlib._base.output import signed
from pairlib._measure.verdicts.bending import SLOPE_MARGIN
from pairlib._measure.verdicts.finding import Finding
from pairlib.report._markdown import inline, number, slope_text, value_text


def check_findings(findings: Sequence[Finding], least: int = 1) -> None:
    if len(findings) < least or not all(isinstance(finding, Finding) for finding in findings):
        raise TypeError(
            "give one or more findings from judge, predict or record; unpack a list as *findings"
        )


def anchor(finding: Finding) -> str:
    """Return the fragment of a link to the finding."""
    return f"finding-{quote(finding.id, safe='')}"


def badges(finding: Finding) -> str:
    """Return the finding's outcome, and its mark if doing nothing would pass as well."""
    mark = ' <span class="mark vacuous">vacuous</span>' if finding.vacuous else ""
    outcome = finding.outcome or "measured"
    return f'<span class="outcome {outcome}">{outcome.replace("_", " ")}</span>{mark}'


def title(finding: Finding) -> str:
    role = {"repair": " (ours)", "control": " (control)"}.get(finding.claim.role, "")
    about = f": {finding.about}" if finding.about else ""
    return inline(f"**{finding.claim.statement}**{role}{about}")


def account(finding: Finding) -> dict[str, str]:
    """Return what is claimed, what was measured, what would refute it, and what happened."""
    if finding.outcome is None:
        return {"Result": measured_text(finding)}
    measured = _quantity(finding)
    if (curve := finding.curve) and len(curve.x) > 1:
        measured += f", at {len(curve.x)} points {_span(curve.x[0], curve.x[-1])}"
    sentences = {
        "Claim": _sentence(finding.claim.rate),
        "Measured": _sentence(measured.removeprefix(", ")),
        "What would refute it": _refutation(finding),
        "What happened": f"{_sentence(_figures(finding))} {why(finding)}".strip(),
    }
    return {label: words for label, words in sentences.items() if words}


def measured_text(finding: Finding) -> str:
    """Return a sentence with the quantity, its axis, and the figures found."""
    return _sentence(": ".join(filter(None, [_quantity(finding), _figures(finding)])))


def why(finding: Finding) -> str:
    """Return the reason as a sentence. A finding that an earlier version stored has none."""
    if finding.outcome is None:  # A measurement's badge says all that there is to say.
        return ""
    needs = f"it needs {'; '.join(finding.broken)}" if finding.broken else ""
    return _sentence(finding.reason or needs)


def _refutation(finding: Finding) -> str:
    if (curve := finding.curve) is None or finding.bound is None:
        return ""
    if finding.outcome == "out_of_scope":
        return "Nothing in this run, which breaks a hypothesis."
    subject = "An exact value" if (curve.low == curve.high).all() else "A whole 99% interval"
    if finding.claim.role == "prediction":
        band = " to ".join(number(end, 4) for end in finding.band or ())
        words = f"{subject} outside {band + ' times' if band else 'the band round'} the prediction"
    elif finding.other is not None:
        other = finding.other.quantity or "curve"
        words = f"A value above the second measurement ({other}), beyond the uncertainty of both"
    elif finding.bound.is_explicit:
        words = f"{subject} above the bound"
    else:
        words = f"A settled slope more than {SLOPE_MARGIN} above the bound's. The bound has an "
        words += "unknown constant, so its height is not judged"
    where = ", at any point" if len(curve.x) > 1 and finding.bound.is_explicit else ""
    control = ". This control is meant to be refuted" if finding.claim.role == "control" else ""
    return _sentence(words + where + control)


def _quantity(finding: Finding) -> str:
    if (curve := finding.curve) is None or not curve.quantity:
        return ""
    return curve.quantity + (f" against {curve.axis}" if curve.axis and len(curve.x) > 1 else "")


def _figures(finding: Finding) -> str:
    """Return the finding's value, slope and ratio, where it has them."""
    value, slope, power, ratio = _numbers(finding).values()
    if slope and finding.fit_range:
        slope = f"slope {slope} {_span(*finding.fit_range)}"
        slope += power and f", where the claimed power is {power}"
    if ratio and finding.claim.role == "prediction":
        ratio += " times the prediction at the worst point"
    elif ratio:
        ratio = f"it reaches {ratio} times the {'second measurement' if finding.other else 'bound'}"
    return "; ".join(filter(None, [value, slope, ratio]))


def _span(*ends: float) -> str:
    return "from " + " to ".join(number(x, 5 if x % 1 == 0 and x < 1e5 else 3) for x in ends)


def slope_is_telling(finding: Finding) -> bool:
    """An exact curve beside an explicit bound is judged by its height, unless it claims a power."""
    low, high = finding.slope_interval or (-math.inf, math.inf)
    by_height = finding.ratio is not None and finding.claimed_slope is None and high - low <= 1e-9
    return finding.slope is not None and not by_height


def _numbers(finding: Finding) -> dict[str, str]:
    value, slope, power, ratio = finding.value, finding.slope, finding.claimed_slope, finding.ratio
    if not slope_is_telling(finding):
        slope = None
    # Near 1, two digits would hide which side of the bound it is on.
    digits = 3 if finding.claim.role == "prediction" or abs((ratio or 0) - 1) < 0.1 else 2
    return {
        "Value": "" if value is None else value_text(value, finding.interval),
        "Slope": "" if slope is None else slope_text(slope, finding.slope_interval),
        "Claimed power": "" if power is None else signed(power),
        "Ratio": "" if ratio is None else number(ratio, digits),
    }


def rows(findings: Sequence[Finding]) -> list[dict[str, str]]:
    """Return a row of Markdown cells for each finding, less the columns that are empty."""
    table = [
        {"Statement": title(f), "Measured": _quantity(f), **_numbers(f), "Outcome": badges(f)}
        for f in findings
    ]
    filled = [heading for heading in table[0] if any(row[heading] for row in table)]
    return [{heading: row[heading] for heading in filled} for row in table]


def cells(name: str, finding: Finding | None) -> dict[str, str]:
    """Return the first cells of a row for ``table``: name, outcome, slope and claimed power.

    The name is marked if the finding's claim is false as stated. None is a row that was not run.
    """
    if finding is None:
        return {"Row": name, "Outcome": "not run", "Measured slope": "", "Claimed power": ""}
    slope = "" if finding.slope is None else slope_text(finding.slope, finding.slope_interval)
    return {
        "Row": name
        + (" **(false as stated)**" if finding.claim.status == "false as stated" else ""),
        "Outcome": badges(finding),
        "Measured slope": slope,
        "Claimed power": _numbers(finding)["Claimed power"],
    }


def _sentence(words: str) -> str:
    first, _, _ = words.partition(" ")
    # A symbol keeps its case: n is not N.
    is_word = len(first) > 1 and first.isascii() or first == "a"
    opening = words[:1].upper() if is_word else words[:1]
    return words and inline(f"{opening}{words[1:].removesuffix('.')}.")
