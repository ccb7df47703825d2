"""The parts of the book that the build generates from the findings."""

from pathlib import Path
from typing import Any

from pairlib._site.ledger import ledger
from pairlib._site.proof_map import proof_map
from pairlib.report._figures import panels_html, styled_axes

_CAPTION = (
    "With the steps that Theorem 4.8 allows, SGD on a quadratic crosses the theorem's bound; "
    "longer steps give the claimed 1/T. ERM on a non-convex problem attains both rates of "
    "Theorem 5. The 99% bands are hardly wider than the lines."
)
_PANELS = {
    ("heavy_tails/theorem_4_8", "Theorem 4.8 is false as stated"): {
        "optimization": "the paper's steps",
        "fast_location": "longer steps",
    },
    ("learning_rates/theorem_05", "Theorem 5's rates are attained"): {
        "fixed_noise": "fixed noise: 1/n",
        "low_noise": "shrinking noise: 1/n²",
    },
}


def write_generated(findings: list[dict[str, Any]], book_folder: Path) -> None:
    """Write what the prose pages include into the staged copy of ``book/``."""
    folder = book_folder / "_generated"
    folder.mkdir(parents=True, exist_ok=True)
    for name, write in (("ledger", ledger), ("proof_map", proof_map), ("figure", _front_figure)):
        (folder / f"{name}.md").write_text(write(findings) + "\n", encoding="utf-8")


def _front_figure(findings: list[dict[str, Any]]) -> str:
    named = {(finding["notebook"], finding["id"]): finding for finding in findings}
    if any((notebook, id) not in named for (notebook, _), ids in _PANELS.items() for id in ids):
        return ""  # A reader's copy of the book may lack those chapters.
    with styled_axes(len(_PANELS)) as axes:
        for ax, ((notebook, title), labels) in zip(axes, _PANELS.items(), strict=True):
            for (id, label), marker in zip(labels.items(), "os", strict=True):
                finding = named[notebook, id]
                x, value, low, high, bound = (
                    [float("nan") if entry is None else entry for entry in finding["points"][key]]
                    for key in ("x", "value", "low", "high", "bound")
                )
                ax.loglog(x, value, marker=marker, label=label)
                ax.fill_between(x, low, high, alpha=0.25, linewidth=0)
                if id == "optimization":
                    ax.loglog(x, bound, "--", color="0.2", label="the paper's bound")
            ax.set(title=title, xlabel=finding["axis"], ylabel=finding["quantity"])
        images = panels_html(axes, _CAPTION)
    return f'{images}\n\n<span class="figure-note"></span>{_CAPTION}'
