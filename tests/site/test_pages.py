"""The ledger and the proof map say what the findings say."""

import nbformat
import numpy as np
from bs4 import BeautifulSoup

import pairlib as pl
from pairlib._site.chapter import as_book_page
from pairlib._site.ledger import ledger
from pairlib._site.proof_map import proof_map

X = np.array([1.0, 10, 100])


def finding(notebook, statement, status, power, rate="$1/n$"):
    claim = pl.Claim(statement, rate, assumes="smooth", status=status)
    judged = pl.judge("id", claim, pl.Curve.exact(X, X**power), pl.Bound.explicit(1 / X), slope=-1)
    return judged.to_dict() | {"notebook": f"heavy_tails/{notebook}"}


FINDINGS = [
    finding("theorem_4_11", "Theorem 4.11", "false as stated", -1),
    finding("theorem_4_11", "Theorem 4.11", "false as stated", -0.5),
    finding("theorem_4_4", "Corollary 4.5", "false as stated", 0),
    finding("theorem_4_4", "Corollary 4.5", "undecided", -2, rate="an order"),
    finding("theorem_4_2", "Theorem 4.2", "holds", -1),
]


def test_the_ledger_has_a_row_per_claim_in_reading_order_and_hides_no_violation():
    rows = [line.split(" | ") for line in ledger(FINDINGS).splitlines()[3:-1]]
    assert [row[0].split("]")[0][3:] for row in rows] == [
        "Theorem 4.2", "Corollary 4.5", "Corollary 4.5", "Theorem 4.11",
    ]  # fmt: skip
    outcomes = [BeautifulSoup(row[4], "html.parser").text for row in rows]
    assert outcomes == ["tight", "violated", "consistent", "violated"]
    assert rows[-1][3].startswith("slope −0.50 (exact), ratio 10")


def test_the_proof_map_takes_its_statuses_and_links_from_the_findings():
    links = BeautifulSoup(proof_map(FINDINGS), "html.parser").select("a")
    assert {link["href"]: link.get_text(": ") for link in links} == {
        "theorem_4_2.html": "Theorem 4.2: holds",
        "theorem_4_4.html": "Corollary 4.5: false in one form",
        "theorem_4_11.html": "Theorem 4.11: false as stated",
    }


def test_a_page_shows_the_experiment_and_only_the_output_of_its_reporting():
    work = "x = 1\nreport.show(pl.record('x', 'X', x))"
    reporting = "for k in range(2):\n    report.say(k)\nreport.say('''a\nb''')"
    long = "\n".join(["y = 1"] * 30)
    sources = [f"{work}\n\n{reporting}", "%time 1", "z = 1; report.say(z)", long]
    output = nbformat.v4.new_output("display_data", {"text/markdown": "said"})
    document = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source, outputs=[output]) for source in sources]
    )
    record = {"parameters": {}, "seed": 0, "versions": {}, "seconds": 1, "command": "c"}
    document.metadata = {"pairlib": record, "language_info": {"name": "python"}}
    as_book_page(document)
    nbformat.validate(document)
    assert [(c.source, c.metadata.get("tags"), len(c.outputs)) for c in document.cells[:-1]] == [
        (work, None, 0),
        (reporting, ["remove-input"], 1),
        ("%time 1", None, 1),
        ("z = 1; report.say(z)", None, 1),
        (long, ["hide-input"], 1),
    ]
