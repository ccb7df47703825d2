"""The generated parts of the book say what the papers' files, the findings and Coq say."""

import base64
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from bs4 import BeautifulSoup

import pairlib as pl
from pairlib._book.proofs import checked_theorems
from pairlib._book.site import front_figure, pages
from pairlib._book.site.book import Book, by_chapter
from pairlib.bounds.claims import papers
from pairlib.report._latex import PARSER

ROOT = Path(__file__).parents[3]
X = np.array([1.0, 10, 100])
PAPER = r"""
title: A paper
citation: one
letter: A
claims:
  lemma: {statement: Lemma C.2, status: holds, chapter: a/lemmas, summary: Sums.}
  stable:
    {statement: Theorem 4.2, rate: $\|x\|\le 1/n$, status: holds, chapter: a/stable,
     summary: Stable., uses: [Lemma C.2]}
  argued:
    {like: stable, statement: Corollary 4.3, status: holds after a fix, summary: Argued.,
     uses: [stable]}
  wrong:
    {statement: Theorem 4.11(b), status: false as stated, chapter: a/wrong, summary: Wrong.,
     uses: [Corollary 4.3], printed: Section 4, formal: [FIRST, SECOND]}
  mended: {statement: Longer steps, role: repair, status: holds, chapter: a/wrong, formal: FIRST}
"""
RESTATED = """
title: Another
restated: true
claims:
  other: {statement: Theorem 1, status: holds, summary: Ours., citation: two, chapter: b/gone}
"""
BIB = "@misc{one, author={Ada One}, title={T}, year={2020}}\n@misc{two, title={U}}"
FORMAL = sorted(checked_theorems(ROOT))[:2]


def box(title, body, kind="theorem"):
    return f":::{{admonition}} {title}\n:class: {kind}\n\n{body}\n:::\n\n"


def include(name):
    return f"```{{include}} {name}.md\n```\n\n"


def finding(id, claim, power, vacuous=None):
    curve = pl.Curve.exact(X, X**power, "n", "risk")
    judged = pl.judge(id, claim, curve, pl.Bound.explicit(1 / X), slope=-1)
    return replace(judged, vacuous=vacuous).to_dict() | {"notebook": claim.chapter}


def latex(link):
    return base64.b64decode(link["href"].partition(",")[2]).decode()


@pytest.fixture
def site(desk):
    """Finishes a small book, with any pages replaced, and returns them as HTML."""
    paper = PAPER.replace("FIRST", FORMAL[0]).replace("SECOND", FORMAL[1])
    desk.write("notebooks/a/paper.yml", paper)
    desk.write("notebooks/b/paper.yml", RESTATED)
    desk.write("book/refs.bib", BIB)
    title = "Proposition A10 (counterexample to Theorem 4.11(b) and Lemma C.2): a spike"
    desk.write("book/a/_spike.md", box(title, "It *fails*.") + box("Proof", "See $x$.", "proof"))
    shutil.copytree(ROOT / "book" / "proofs", "book/proofs")
    claims = papers(desk.path)["a"].claims
    findings = [
        finding("sums", claims["lemma"], -2, vacuous=True),
        finding("gentle", claims["wrong"], -1),
        finding("quadratic", claims["wrong"], -0.5),
        finding("idle", claims["stable"], -1, vacuous=True),
        finding("moving", claims["stable"], -2),
    ]
    written = {
        "index": include("_generated/scorecards") + "Read [the lemmas](a/lemmas.ipynb).",
        "ledger": include("_generated/ledger"),
        "a/errata": "# Errata\n\nBy {cite:t}`one`.\n\n"
        + include("../_generated/statuses_a")
        + include("_spike"),
        "a/stable": "# Stable\n\n$$\nx\n$$\n\nSee Propositions A2 and A10, $y$ and Proposition Z1.",
        "a/wrong": "# Wrong\n\nIt fails.\n\n## More\n\n" + include("_spike"),
        "a/lemmas": box("Proposition A2: sums", "Small."),
        "machine_checked": "",
        "cite": include("_generated/bibtex") + include("_generated/propositions"),
    }

    def finish(changed=(), without=""):
        prose = {page: [text] for page, text in (written | dict(changed)).items()}
        chapters = [{"file": f"book/{page}"} for page in written if page not in ("index", without)]
        contents = {"format": "jb-book", "root": "book/index", "chapters": chapters}
        desk.write("_toc.yml", yaml.dump(contents))
        done = pages.finish(Book(desk.path, prose, findings), prose, desk.path / "book", {*prose})
        finish.text = {page: cells[0] for page, cells in done.items()}
        return {
            p: BeautifulSoup(PARSER.render(text), "html.parser") for p, text in finish.text.items()
        }

    return finish


def links(node):
    return {link.text: link["href"] for link in node.select("a:not([download])")}


def test_the_scorecard_opens_on_the_theorems_and_links_to_no_vacuous_finding(site):
    book = site()
    rows = book["index"].select(".scorecard")[0].select("tbody tr")
    assert [[cell.text.strip() for cell in row.select("td")] for row in rows] == [
        ["Theorem 4.2", "holds", "Stable. Experiment"],
        ["Corollary 4.3", "holds after a fix", "Argued."],
        [
            "Theorem 4.11(b)",
            "false as stated machine-checked",
            "Wrong. Counterexample · Experiment",
        ],
        ["Lemma C.2", "holds", "Sums. Counterexample"],
    ]
    assert links(rows[0])["Experiment"] == "a/stable.html#finding-moving"
    assert links(rows[2])["Experiment"] == "a/wrong.html#finding-quadratic"
    assert links(rows[2])["Counterexample"] == "a/wrong.html#proposition-a10"
    assert links(book["a/errata"])["Theorem 4.2"] == "stable.html"


def test_each_paper_has_its_tally_and_restatements_are_counted_apart(site):
    paragraphs = [" ".join(p.text.split()) for p in site()["index"].select("p")]
    assert [text for text in paragraphs if "by proof status" in text] == [
        "The results, by proof status: holds 2, holds after a fix 1, false as stated 1. "
        "Machine-checked: 1 of 4. False as stated: Theorem 4.11(b)",
        "Our restatements of the results, by proof status: holds 1. Machine-checked: 0 of 1.",
    ]


def test_the_mark_needs_every_formal_theorem_and_goes_when_a_source_is_edited(site):
    def marks():
        return {page: len(found) for page, s in site().items() if (found := s.select(".checked"))}

    assert marks() == {"index": 2, "ledger": 2, "a/errata": 2, "a/wrong": 2}
    target = f"../machine_checked.html#formal-{FORMAL[0].replace('_', '-')}"
    assert links(site()["a/wrong"])["machine-checked"] == target
    paper = Path("notebooks/a/paper.yml")
    paper.write_text(paper.read_text().replace(FORMAL[1], "unproved"))
    assert marks() == {"index": 1, "ledger": 1, "a/errata": 1, "a/wrong": 1}
    with next(Path("book/proofs").rglob("*.v")).open("a") as source:
        source.write("(* edited *)")
    assert marks() == {}


def test_a_title_may_name_its_original_in_lower_case(site):
    page = site({"a/lemmas": box("Proposition A2 (on theorem 4.11(b)): sums", "Small.")})
    assert "Theorem 4.11(b) is printed in Section 4" in page["a/lemmas"].text


def test_no_page_types_the_mark():
    sources = [*ROOT.glob("book/**/*.md"), *ROOT.glob("notebooks/*/*.[py][ym]*")]
    typed = [path.name for path in sources if "mark checked" in path.read_text("utf-8")]
    assert set(typed) <= {"primer.md"}  # It explains the mark.


def test_the_ledger_hides_no_violation_and_prefers_a_finding_that_is_not_vacuous(site):
    rows = [row.select("td") for row in site()["ledger"].select("tbody tr")]
    assert [(row[0].a["href"], row[3].text) for row in rows] == [
        ("a/stable.html#finding-moving", "consistent"),
        ("a/stable.html", "not run"),
        ("a/wrong.html#finding-quadratic", "violated"),
        ("a/wrong.html", "not run"),
        ("a/lemmas.html#finding-sums", "consistent vacuous"),
    ]
    assert rows[2][4].a["href"].endswith("#finding-gentle")
    assert r"\Vert x\Vert \le 1/n" in rows[0][1].text


def test_the_proof_map_puts_each_result_after_those_that_it_uses(site):
    drawn = site()["index"].select_one(".proof-map")
    boxes = sorted(drawn.select("g"), key=lambda g: int(re.findall(r"\d+", g["transform"])[0]))
    assert [(box.a["href"], box.get_text(": ")) for box in boxes] == [
        ("a/lemmas.html", "Lemma C.2: holds"),
        ("a/stable.html", "Theorem 4.2: holds"),
        ("a/stable.html", "Corollary 4.3: holds after a fix"),
        ("a/wrong.html", "Theorem 4.11(b): false as stated"),
    ]
    assert len({box["transform"] for box in boxes}) == 4
    assert len(drawn.select("path")) == 3


def test_a_chapter_that_leaves_the_contents_is_named_and_nothing_links_to_it(site, capsys):
    book = site(without="a/lemmas")
    assert [page for page in book if book[page].select("[href*=lemmas]")] == []
    assert "Read the lemmas." in book["index"].text
    assert "a/lemmas, b/gone" in capsys.readouterr().err


def test_a_proposition_has_an_anchor_its_originals_place_and_a_link_from_each_mention(site):
    book = site()
    original = book["a/wrong"].select_one("#proposition-a10 .original")
    assert original.text.startswith("Theorem 4.11(b) is printed in Section 4 of One (2020).")
    assert links(book["a/stable"].select("p")[-1]) == {
        "Propositions A2": "lemmas.html#proposition-a2",
        "A10": "errata.html#proposition-a10",
    }
    assert [item.text.split()[1] for item in book["cite"].select("li")] == ["A2:", "A10"]
    assert re.findall(r"@misc\{(\w+)", book["cite"].text) == ["one", "two"]


def test_a_results_latex_has_its_own_proofs(site):
    page = box("Lemmas 1 to 3", "First.") + box("Theorem 5", "Second.")
    page += box("Proof of Lemma 2", "Third.", "proof") + box("Proof", "Fourth.", "proof")
    first, second = map(latex, site({"a/stable": page})["a/stable"].select("[download]"))
    said = "First|Second|Third|Fourth"
    assert re.findall(said, first) + re.findall(said, second) == said.split("|")[::2] + [
        "Second",
        "Fourth",
    ]
    assert "{index} ! Lemma 2\n" in site.text["a/stable"]


def test_the_errata_are_one_note_with_their_proofs_and_references(site):
    note = latex(site()["a/errata"].select_one("[download='note.tex']"))
    for part in (r"\documentclass", r"It \emph{fails}.", "See $x$.", "Section 4", "Ada One. T."):
        assert part in note
    assert not re.search("include|:::|Experiment|Download", note)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (box("Proposition A2: sums", "Other."), "a/stable and a/lemmas differ"),
        (box("Proposition A3 (repair of Theorem 9): x", ""), "has the statement 'Theorem 9'"),
        (box("Proposition A3 (mends Theorem 4.2)", ""), "must have the form"),
        ("By Proposition A7.", "a/stable mentions Proposition A7, which no page states"),
    ],
)
def test_a_slip_in_a_proposition_is_named(site, text, cause):
    with pytest.raises(ValueError, match=cause):
        site({"a/stable": text})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("citation: one", "citation: none", "refs.bib lacks"), ("[Lemma C.2]", "[L]", "uses 'L'")],
)
def test_a_reference_to_nothing_in_a_papers_file_is_named(site, old, new, cause):
    paper = Path("notebooks/a/paper.yml")
    paper.write_text(paper.read_text().replace(old, new))
    with pytest.raises(ValueError, match=cause):
        site()


def test_the_front_figure_is_left_out_of_a_copy_that_lacks_its_chapters():
    design = yaml.safe_load((ROOT / "book" / "_front_figure.yml").read_bytes())
    entries = [
        finding(curve["id"], pl.Claim("A claim", chapter=panel["notebook"]), -1)
        for panel in design["panels"]
        for curve in panel["curves"]
    ]
    whole = front_figure.front_figure(by_chapter(entries), ROOT / "book")
    assert whole.count("<img") == len(design["panels"])
    assert front_figure.front_figure(by_chapter(entries[1:]), ROOT / "book") == ""


def test_no_publishing_code_names_a_paper():
    code = "".join(path.read_text("utf-8") for path in ROOT.glob("pairlib/_book/site/*.py"))
    cited = [folder for folder, paper in papers(ROOT).items() if paper.citation]
    assert cited
    assert [folder for folder in cited if folder in code] == []
