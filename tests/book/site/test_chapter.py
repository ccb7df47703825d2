"""An executed notebook as a page, and as a download."""

import re

import nbformat

from pairlib._book.site.chapter import as_book_page, as_download


def test_a_page_shows_the_experiment_and_only_the_output_of_its_reporting():
    work = "x = 1\nreport.show(pl.record('x', 'X', x))\nreport.show(x.judge())"
    reporting = "said = [f'{x}']\nfor k in said:\n    report.say(k)\nreport.say('''a\nb''')"
    long = "\n".join(["y = 1"] * 30)
    sources = [f"{work}\n\n{reporting}", "%time 1", "z = 1; report.say(z)", long]
    output = nbformat.v4.new_output("display_data", {"text/markdown": "said"})
    document = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source, outputs=[output]) for source in sources]
    )
    record = {"parameters": {}, "seed": 0, "versions": {}, "seconds": 1, "command": "c"}
    document.metadata = {"pairlib": record, "language_info": {"name": "python"}}
    document = as_book_page(document)
    nbformat.validate(document)
    assert [(c.source, c.metadata.get("tags"), len(c.outputs)) for c in document.cells[:-1]] == [
        (work, None, 0),
        (reporting, ["remove-input"], 1),
        ("%time 1", None, 1),
        ("z = 1; report.say(z)", None, 1),
        (long, ["hide-input"], 1),
    ]


def test_a_download_has_its_proofs_and_citations_and_no_cell_from_the_run(tmp_path):
    (tmp_path / "part").mkdir()
    proof = ":::{admonition} Proof\n:class: proof dropdown\n\nBy {cite:t}`c`, $a < b$.\n:::\n"
    (tmp_path / "part" / "proof.md").write_text(proof)
    bibliography = r"@book{c, author = {Cl{\'e}men{\c{c}}on, S. and Lugosi, G.}, year = {2008}}"
    (tmp_path / "refs.bib").write_text(bibliography)
    about = {"finding": {"id": "a", "headline": True}, "headline": "The headline"}
    output = nbformat.v4.new_output("display_data", {"text/markdown": ""})
    output.metadata = nbformat.from_dict({"pairlib": about})
    document = nbformat.v4.new_notebook(
        cells=[
            nbformat.v4.new_markdown_cell("See {cite:p}`c`.\n\n```{include} ../part/proof.md\n```"),
            nbformat.v4.new_code_cell("x = 1"),
            nbformat.v4.new_code_cell("report.show(x)", outputs=[output]),
        ]
    )
    record = {
        "parameters": {},
        "seed": 0,
        "versions": {},
        "seconds": 1,
        "command": "c",
        "error": "",
        "notebook": "part/one",
    }
    document.metadata = {"pairlib": record, "language_info": {"name": "python"}}
    download = as_download(document, tmp_path / "only_notebooks")
    nbformat.validate(download)
    assert download.metadata.pairlib == {"notebook": "part/one"}
    prose, first, last = download.cells
    assert re.split(r"\n\n+", prose.source.strip()) == [
        "See (Clémençon and Lugosi 2008).",
        "**Proof**",
        "By Clémençon and Lugosi (2008), $a < b$.",
        "---",
    ]
    assert first.outputs[0].data["text/markdown"] == "The headline"
    assert "About this run" in last.outputs[-1].data["text/markdown"]
