"""What a notebook displays."""

import json

import numpy as np
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

import pairlib as pl
from pairlib import report
from pairlib.report import _figures, _markdown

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
