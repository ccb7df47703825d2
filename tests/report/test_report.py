"""What a notebook displays."""

import base64
import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

import pairlib as pl
from pairlib import report
from pairlib.report import _figures, _markdown
from pairlib.report._html import to_html

X = np.array([1.0, 10, 100])
FINDING = pl.judge(
    "id",
    pl.Claim("Lemma 1"),
    pl.Curve.exact(X, X**-0.5, "n", "risk"),
    pl.Bound.explicit(1 / X),
    slope=-1,
)


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    for module in (_markdown, _figures):
        monkeypatch.setattr(
            module, "display", lambda what, metadata=None: outputs.append((what.data, metadata))
        )
    return outputs


def test_a_finding_line_carries_its_record_and_owns_up_to_a_surprise(shown):
    report.show(FINDING, expect="violated")
    report.show(FINDING, expect="within")
    (agreed, _), (surprised, metadata) = shown
    assert (
        "Risk against n: slope −0.50 (exact) from 10 to 100, where the claimed power is −1.00"
        in agreed
    )
    assert "10 times the bound" in agreed
    assert "default run" not in agreed
    assert "default run, where this is tight or consistent" in surprised
    record = json.loads(json.dumps(metadata, allow_nan=False))["pairlib"]["finding"]
    assert (record["outcome"], record["expected"]) == ("violated", "within")


@pytest.mark.parametrize(
    "words", ["<b>x</b>", "a|b", "$1 or $2", "*x* _y_", "[a](b)", "{doc}`x`", "\\(x\\) &amp; é"]
)
def test_a_readers_words_stay_text_in_a_table(shown, words):
    report.table([{"Column": report.text(words), "Rows": 1200}])
    parser = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin)
    cells = BeautifulSoup(parser.render(shown[0][0]), "html.parser").select("td")
    assert [cell.text for cell in cells] == [words, "1,200"]
    assert [tag.name for tag in cells[0].find_all()] == ["span"]


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (0, "0"),
        (0.012345, "0.0123"),
        (12345, "12,345"),
        (-7.891e-5, "−7.89×10⁻⁵"),
        (9.9999e5, "10⁶"),
    ],
)
def test_numbers(value, written):
    assert report.number(value) == written


def test_a_figure_has_an_image_for_each_panel_with_alt_text_and_a_caption(shown):
    report.plot(FINDING, FINDING, caption='See the "gap".')
    images = BeautifulSoup(shown[0][0], "html.parser").select("img")
    assert [image["alt"] for image in images] == [
        'Lemma 1: violated risk against n. See the "gap".'
    ] * 2
    assert shown[1][0].endswith('See the "gap".')


def test_an_order_is_drawn_as_a_shape_and_an_explicit_bound_as_it_is(shown):
    order = pl.judge("id", FINDING.claim, FINDING.curve, pl.Bound.order(7 / X))
    with report.figure("", 2) as (left, right):
        report.draw(left, FINDING)
        report.draw(right, order)
    assert left.lines[1].get_ydata() == pytest.approx(1 / X)
    assert right.lines[1].get_ydata() == pytest.approx(10**0.5 / X)


def test_constants_say_how_they_are_known(shown):
    report.constants(pl.problems.warped_mean(), "pl", "smoothness", "lipschitz")
    assert (
        r"Proved: $\mu$ = 1. Estimated numerically: $\beta$ = 16.2. Not known: $L$." in shown[0][0]
    )


def test_a_value_has_the_decimals_of_its_margin():
    assert _markdown.value_text(-0.000992, (-0.00504, 0.00306)) == "−0.0010 [−0.0050, 0.0031]"
    assert _markdown.value_text(1206.4, (1001.2, 1410.3)) == "1,206 [1,001, 1,410]"
    assert _markdown.value_text(2.0, (1.0, np.inf)) == "2 [1, ∞]"


def test_a_line_gives_its_reason_its_mark_and_its_anchor(shown):
    finding = replace(FINDING, outcome="consistent", reason="it stays below", vacuous=True)
    report.show(finding, headline=True)
    ((line, metadata),) = shown
    page = BeautifulSoup(to_html(line), "html.parser")
    assert page.text.strip().startswith("consistent vacuous Lemma 1.")
    assert page.text.strip().endswith("times the bound. It stays below.")
    headline = BeautifulSoup(to_html(metadata["pairlib"]["headline"]), "html.parser")
    assert headline.a["href"] == "#" + page.select_one("[id]")["id"] == "#finding-id"
    assert not headline.select("[id]")


@pytest.mark.parametrize(("count", "rows"), [(5, 0), (6, 6)])
def test_six_findings_become_one_table_and_each_keeps_its_record(shown, count, rows):
    findings = [replace(FINDING, id=f"f{k}", about=f"$|x| = {k}$") for k in range(count)]
    report.show(*findings, expect=["tight"] + ["violated"] * (count - 1), headline=True)
    page = BeautifulSoup(to_html("\n\n".join(text for text, _ in shown)), "html.parser")
    assert (len(page.select("tbody tr")), len(page.select(".outcome"))) == (rows, count)
    assert [tag["id"] for tag in page.select("[id]")] == [f"finding-f{k}" for k in range(count)]
    assert page.text.count("default run, where this is tight") == 1
    assert r"\(|x| = 3\)" in page.text
    assert [cell.text for cell in page.select("th")[1:2]] == (["Risk against"] if rows else [])
    assert page.text.count(FINDING.reason) == (2 if rows else count)
    records = [metadata["pairlib"]["finding"] for _, metadata in shown if metadata]
    assert [(r["id"], r["headline"]) for r in records] == [(f"f{k}", not k) for k in range(count)]
    with pytest.raises(ValueError, match=f"1 outcomes for {count} findings"):
        report.show(*findings, expect=["tight"])


def numbers_under(panel):
    link = BeautifulSoup(panel, "html.parser").select_one("a[download$='.csv']")
    return list(csv.reader(io.StringIO(base64.b64decode(link["href"].split(",")[1]).decode())))


def test_a_panels_numbers_keep_an_interval_that_the_picture_cuts_off(shown):
    curve = pl.Curve.quantile([1, 2], np.arange(1.0, 21).reshape(10, 2), 0.99, "n", "risk")
    with report.figure("") as (ax,):
        report.draw(ax, curve, "=mine")
    heading, *points = numbers_under(shown[0][0])
    assert heading == ["series", "n", "risk", "low", "high"]
    assert [(p[0], float(p[2]), p[4]) for p in points] == [
        ("'=mine", v, "inf") for v in curve.values
    ]


@pytest.mark.parametrize(
    ("draw", "rows"),
    [
        (lambda ax: ax.plot([1, 2], [3, 4], label="a"), ["a,1,3", "a,2,4"]),
        (lambda ax: ax.axhline(2, label="a"), ["a,,2"]),
        (lambda ax: ax.axvline(2, label="a"), ["a,2,"]),
        (lambda ax: ax.axhspan(1, 2, label="a"), ["a,,1.0", "a,,2.0"]),
        (lambda ax: ax.scatter([1], [2], label="a"), ["a,1.0,2.0"]),
        (lambda ax: ax.barh(["p", "q"], [1.0, 2.0], label="a"), ["a,1.0,p", "a,2.0,q"]),
        (lambda ax: ax.hist([0, 1, 1], [0, 1, 2], label="a"), ["a,0.5,1.0", "a,1.5,2.0"]),
        (lambda ax: ax.pcolormesh([0, 2], [0, 4], [[7]]), ["series 1,1.0,2.0,7.0"]),
        (lambda ax: ax.fill_between([1, 2], 3, 5, label="a"), ["a,1.0,,3.0,5.0", "a,2.0,,3.0,5.0"]),
    ],
)
def test_whatever_is_drawn_is_in_the_numbers(tmp_path, draw, rows):
    with report.figure_file(tmp_path / "drawn.csv") as (ax,):
        draw(ax)
    assert (tmp_path / "drawn.csv").read_text().splitlines()[1:] == [f"1,{row}" for row in rows]


def test_a_long_label_is_broken_outside_its_formula_and_stays_whole_in_the_numbers(shown):
    label = r"90% quantile of the optimisation error $F_S(w) - \min F_S$"
    with report.figure("", 2) as (ax, _):
        report.draw(ax, pl.Curve.exact(X, 1 / X, "n", label))
    assert ax.get_ylabel().split("\n") == [
        "90% quantile of the optimisation",
        r"error $F_S(w) - \min F_S$",
    ]
    assert numbers_under(shown[0][0])[0][2] == label
