"""The ledger: a row for each claim, with what this build found about it."""

import html
from collections import defaultdict
from operator import attrgetter

from pairlib._book.site.book import Book, link, most_telling, status_badge
from pairlib._measure.verdicts.finding import Finding
from pairlib.bounds._claim import Claim
from pairlib.report._findings import anchor, badges, measured_text, why
from pairlib.report._tables import table_markdown


def ledger(book: Book) -> str:
    """Return the ledger in MyST. Its filters are built in the browser, from the rows' data."""
    rows = [
        _row(chapter, claim, group, _mark(book, claim))
        for chapter, own in book.findings.items()
        for claim, group in _by_claim(book, chapter, own).items()
    ]
    table = table_markdown(rows, "claims")
    return table and f'<div class="ledger">\n\n{table}\n</div>'


def _by_claim(book: Book, chapter: str, findings: list[Finding]) -> dict[Claim, list[Finding]]:
    """A statement of the catalogue that its chapter only argues gets a row as well."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.claim].append(finding)
    judged = {finding.claim.statement for finding in findings}
    entries = (claim for claim in book.claims if claim.chapter == chapter)
    return groups | {claim: [] for claim in entries if claim.statement not in judged}


def _mark(book: Book, claim: Claim) -> str:
    """A stored finding does not keep its claim's formal theorems, so look the claim up."""
    stated = attrgetter("statement", "rate", "assumes", "status")
    return next((book.mark(entry) for entry in book.claims if stated(entry) == stated(claim)), "")


def _row(chapter: str, claim: Claim, group: list[Finding], mark: str) -> dict[str, str]:
    shown = most_telling(group) if group else None
    outcome = (shown.outcome or "measured").replace("_", " ") if shown else "not run"
    facets = {
        "paper": chapter.partition("/")[0].replace("_", " ").capitalize(),
        "status": claim.status or "none",
        "outcome": outcome,
        "algorithm": claim.algorithm,
        "role": claim.role,
    }
    data = " ".join(f'data-{key}="{html.escape(value)}"' for key, value in facets.items())
    where = html.escape(chapter).replace("/", "/<wbr>")
    where += "" if claim.role == "claim" else f" · {claim.role}"
    assumes = f" <small>Assumes: {claim.assumes}</small>" if claim.assumes else ""
    target = anchor(shown) if shown else ""
    return {
        "Result": f"{link(claim.statement, chapter, target)} <small {data}>{where}</small>",
        "Claims": claim.rate + assumes,
        "Proof status": f"{status_badge(claim.status)} {mark}",
        "Outcome": badges(shown) if shown else outcome,
        "Measured": _measured(chapter, shown, group) if shown else "",
    }


def _measured(chapter: str, shown: Finding, group: list[Finding]) -> str:
    others = [link(html.escape(f.id), chapter, anchor(f)) for f in group if f is not shown]
    about = f" <small>{shown.about}</small>" if shown.about else ""
    see_also = f" See also {', '.join(others)}." if others else ""
    return f"{measured_text(shown)}{about} <small>{why(shown)}{see_also}</small>"
