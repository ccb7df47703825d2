"""An executed notebook as a page, and as a download."""

import nbformat

from pairlib._site.chapter import as_book_page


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
