"""Figures and tables as files, from a script."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pairlib as pl
from pairlib import report
from pairlib.report._html import to_html
from pairlib.report._markdown import table_markdown
from pairlib.report._tables import table_csv, table_latex

X = np.array([1.0, 10, 100])
CURVE = pl.Curve.exact(X, X**-0.5 / 3, "$n$", r"risk $\|w\|$")
FINDING = pl.judge("id", pl.Claim("=Lemma 1"), CURVE, pl.Bound.explicit(1 / X), about="5% & up")


def test_a_pdf_has_the_width_asked_for_and_no_type_3_font(tmp_path):
    report.save_figure(tmp_path / "figure.pdf", FINDING, FINDING, width=3.5)
    content = (tmp_path / "figure.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 (\S+)", content)[1]) == 3.5 * 72
    assert b"/FontFile2" in content
    assert b"/Type3" not in content


def test_an_svg_has_its_legend_and_is_the_same_each_time(tmp_path):
    for name in ("a.svg", "b.svg"):
        report.save_figure(tmp_path / name, FINDING)
    assert "<!-- bound -->" in (tmp_path / "a.svg").read_text("utf-8")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


@pytest.mark.parametrize(("columns", "is_small"), [(4, False), (5, True)])
def test_a_table_of_many_columns_is_set_smaller_within_a_group(columns, is_small):
    latex = table_latex(f"<table><tr>{'<th>a</th>' * columns}</tr></table>").decode()
    assert (r"{\footnotesize" in latex) == is_small
    assert latex.count("{") == latex.count("}")


def test_findings_as_latex_and_as_csv(tmp_path):
    for name in ("table.tex", "table.csv"):
        report.save_table(tmp_path / name, FINDING)
    row = r"\textbf{=Lemma 1}: 5\% \& up & risk $\Vert w\Vert$ against $n$ & 3.3 & violated \\"
    assert row in (tmp_path / "table.tex").read_text("ascii")
    (stored,) = csv.DictReader((tmp_path / "table.csv").read_text("utf-8").splitlines())
    assert (stored["statement"], float(stored["ratio"])) == ("'=Lemma 1", FINDING.ratio)
    assert float(stored["slope_low"]) == pytest.approx(-0.5)


@pytest.mark.parametrize(
    ("cell", "as_csv", "as_latex"),
    [
        (-7.891e-5, "-7.89e-5", r"\ensuremath{-}7.89{\texttimes}10$^{-5}$"),
        (1e6, "1e6", "10$^{6}$"),
        (12345, "12345", "12,345"),
        (110, "110", "110"),
        (r"$T^{1/2} < \log n$", r"$T^{1/2} < \log n$", r"$T^{1/2} < \log n$"),
        ("[a_b](x.md)", "a_b", r"a\_b"),
        ("\\[1]", "[1]", "{}[1]"),
        (report.text("=1+$x"), "'=1+$x", r"=1+\$x"),
    ],
)
def test_a_cell_keeps_its_meaning(cell, as_csv, as_latex):
    table = to_html(table_markdown([{"Heading": cell}]))
    assert table_csv(table).decode().splitlines() == ["Heading", as_csv]
    assert table_latex(table).decode().splitlines()[5] == as_latex + r" \\"


@pytest.mark.parametrize(
    ("name", "findings", "message"),
    [
        ("a.docx", [FINDING], "must end in one of .pdf, .svg"),
        ("missing/a.pdf", [FINDING], "its folder does not exist"),
        ("a.pdf", [[FINDING]], r"unpack a list as \*findings"),
        ("a.pdf", [pl.record("auc", "AUC", 0.9)], "no curve to draw"),
    ],
)
def test_what_cannot_be_saved_is_refused_and_writes_nothing(tmp_path, name, findings, message):
    with pytest.raises((ValueError, TypeError, OSError), match=message):
        report.save_figure(tmp_path / name, *findings)
    assert list(tmp_path.iterdir()) == []


def test_the_manuals_example_runs_as_a_script_on_a_windows_console(tmp_path):
    page = Path(__file__).parents[2] / "book" / "manual" / "downloads.md"
    (code,) = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    code += "report.check(finding, caption='Falls like 10⁻¹.')\n"
    code += "import sys; assert 'seaborn' not in sys.modules"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert b"A rate of 1/n. Excess risk against sample size $n$: slope -" in printed
    assert b"<" not in printed
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["findings.tex", "mine.svg", "rate.csv", "rate.pdf"]
