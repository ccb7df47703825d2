"""The ledger: a row for each claim, with what this build found about it."""

import html
from collections import defaultdict
from typing import Any

from pairlib.report._markdown import badge, number, slope_is_telling, slope_text, value_text

_PARTS = {
    "heavy_tails": "Heavy tails",
    "learning_rates": "Learning rates",
    "applications": "Applications",
    "beyond": "Beyond",
}
# Of a claim's findings, the row shows the one whose outcome comes first here.
_TELLING = ("violated", "inconclusive", "tight", "consistent", "out_of_scope", None)
_HEADINGS = ("Result", "Assumes", "Claims", "Measured", "Outcome", "Proof status")


def ledger(findings: list[dict[str, Any]]) -> str:
    """Return the ledger in MyST. Its filters are built in the browser, from the rows' data."""
    claims = defaultdict(list)
    for finding in sorted(findings, key=_reading_order):
        keys = ("notebook", "statement", "role", "rate", "status")
        claims[tuple(finding.get(key) for key in keys)].append(finding)
    rows = [list(_HEADINGS), ["---"] * len(_HEADINGS), *map(_row, claims.values())]
    table = "\n".join("| " + " | ".join(row) + " |" for row in rows)
    return f":::{{div}} ledger\n{table}\n:::"


def _reading_order(finding: dict[str, Any]) -> tuple[int, bool, str]:
    part, _, name = finding["notebook"].partition("/")
    padded = "_".join(word.zfill(2) for word in name.split("_"))
    return [*_PARTS, part].index(part), name.startswith(("table", "explorer")), padded


def _row(group: list[dict[str, Any]]) -> list[str]:
    shown = min(group, key=lambda f: (_TELLING.index(f["outcome"]), not f.get("headline")))
    shown = defaultdict(lambda: None, shown)
    part, _, name = shown["notebook"].partition("/")
    facets = {
        "paper": _PARTS.get(part, part),
        "algorithm": shown["algorithm"] or "any",
        "outcome": (shown["outcome"] or "measured").replace("_", " "),
        "role": shown["role"],
    }
    data = " ".join(f'data-{key}="{html.escape(value)}"' for key, value in facets.items())
    where = f"{part}/<wbr>{name}" + ("" if shown["role"] == "claim" else f" · {shown['role']}")
    others = f" (1 of {len(group)} findings)" if len(group) > 1 else ""
    link = f"[{shown['statement'] or shown['id']}]({shown['notebook']}.ipynb)"
    cells = [
        f"{link} <small {data}>{where}</small>",
        shown["assumes"],
        shown["rate"],
        f"{_measured(shown)} <small>{shown['about'] or ''}{others}</small>",
        badge(shown["outcome"]),
        shown["status"],
    ]
    return [" ".join((cell or "").split()).replace("|", r"\|") for cell in cells]


def _measured(finding: dict[str, Any]) -> str:
    parts = []
    if slope_is_telling(finding["slope_interval"], finding["claimed_slope"], finding["ratio"]):
        parts.append("slope " + slope_text(finding["slope"], finding["slope_interval"]))
    if finding["value"] is not None:
        parts.append(value_text(finding["value"], finding["interval"]))
    if finding["ratio"] is not None:
        parts.append(
            f"ratio {number(finding['ratio'], 3 if finding['role'] == 'prediction' else 2)}"
        )
    return ", ".join(parts).replace("[", r"\[")
