"""The heavy-tails paper's proof map, with each result's status taken from the findings."""

import html
from typing import Any

from pairlib.bounds._claim import STATUSES

# Each result's column and row, and the results that its proof uses.
_NODES = {
    "Lemma C.1": (0, 1, ()),
    "Lemma C.2": (0, 2, ()),
    "Lemma C.3": (0, 3, ()),
    "Lemma C.4": (0, 6, ()),
    "Theorem 4.2": (1, 0, ("Lemma C.2",)),
    "Theorem 4.4": (1, 1, ("Lemma C.1", "Lemma C.2", "Lemma C.3")),
    "Theorem 4.6": (1, 2, ("Lemma C.1", "Lemma C.2", "Lemma C.3")),
    "Theorem 4.9": (1, 3, ("Lemma C.1", "Lemma C.2", "Lemma C.3")),
    "Theorem 4.1(b)": (1, 4, ("Lemma C.3",)),
    "Theorem 4.1(a)": (1, -1, ()),
    "Theorem C.5": (1, 5, ("Lemma C.3",)),
    "Theorem C.6": (1, 6, ("Lemma C.4",)),
    "Corollary 4.3": (2, -0.5, ("Theorem 4.1(a)", "Theorem 4.2")),
    "Corollary 4.5": (2, 1, ("Theorem 4.1(b)", "Theorem 4.4")),
    "Corollary 4.7": (2, 2, ("Theorem 4.1(b)", "Theorem 4.6")),
    "Corollary 4.10": (2, 3, ("Theorem 4.1(b)", "Theorem 4.9")),
    "Corollary C.7": (2, 5.5, ("Theorem C.5", "Theorem C.6")),
    "Theorem 4.8": (3, 2, ("Corollary 4.7",)),
    "Theorem 4.11": (3, 3, ("Corollary 4.10",)),
}
_WIDTH, _HEIGHT, _ACROSS, _DOWN = 150, 50, 200, 64


def proof_map(findings: list[dict[str, Any]]) -> str:
    """Return the map as inline SVG, in which each result links to its chapter."""
    corner = {name: (x * _ACROSS, (y + 1) * _DOWN) for name, (x, y, _) in _NODES.items()}
    shapes = []
    for name, (_, _, sources) in _NODES.items():
        for source in sources:
            (x0, y0), (x1, y1) = corner[source], corner[name]
            ends = f"M{x0 + _WIDTH} {y0 + _HEIGHT / 2} L{x1} {y1 + _HEIGHT / 2}"
            shapes.append(f'<path d="{ends}"/>')
    for name, (x, y) in corner.items():
        own = [
            finding
            for finding in findings
            if finding.get("statement") == name and finding.get("status")
            if finding["notebook"].startswith("heavy_tails/") and "table" not in finding["notebook"]
        ]
        shapes.append(f'<g transform="translate({x} {y})">{_node(name, own)}</g>')
    size = f"{3 * _ACROSS + _WIDTH} {7 * _DOWN + _HEIGHT}"
    return (
        f'<div class="proof-map"><svg viewBox="0 0 {size}" role="group" '
        f'aria-label="Which result each proof uses">{"".join(shapes)}</svg></div>'
    )


def _node(name: str, findings: list[dict[str, Any]]) -> str:
    statuses = {finding["status"] for finding in findings}
    status = max(statuses, key=STATUSES.index, default="not in this build")
    if "false as stated" in statuses:
        status = "false as stated" if len(statuses) == 1 else "false in one form"
    box = (
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="6" class="{status.split()[0]}"/>'
        f'<text x="{_WIDTH / 2}" y="21" class="name">{name}</text>'
        f'<text x="{_WIDTH / 2}" y="39">{status}</text>'
    )
    if not findings:
        return box
    return f'<a href="{html.escape(findings[0]["notebook"].split("/")[-1])}.html">{box}</a>'
