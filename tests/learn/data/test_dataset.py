"""Files as people save them give the clean file's result, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import os
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from pairlib._base.limits import LimitError
from pairlib._learn.data.dataset import load_dataset

DATA = os.environ.get("PAIRLIB_DATA")
CLEAN = """\
id,age,income,city,score,label
17,34,1200.5,Zürich,0.25,ok
4,51,35000.75,São Paulo,,fraud
23,28,980.0,Oslo,0.5,ok
8,45,1500.25,Zürich,-0.75,ok
42,39,22000.5,Oslo,0.125,fraud
15,61,3100.0,Oslo,1.5,ok
"""
X = [
    [34, 1200.5, 0, 0, 1, 0.25],
    [51, 35000.75, 0, 1, 0, np.nan],
    [28, 980, 1, 0, 0, 0.5],
    [45, 1500.25, 0, 0, 1, -0.75],
    [39, 22000.5, 1, 0, 0, 0.125],
    [61, 3100, 1, 0, 0, 1.5],
]
Y = [1, 0, 1, 1, 0, 1]
HEADER, BODY = CLEAN.split("\n", 1)
BINARY = CLEAN.replace("fraud", "1").replace("ok", "0")
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def zipped(**files):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return out.getvalue()


def workbook(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def typed(cell):
    try:
        return float(cell)
    except ValueError:
        return cell or None


CELLS = [[typed(cell) for cell in line.split(",")] for line in CLEAN.splitlines()]
SAME = {
    "clean": CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows encoding": CLEAN.encode("cp1252"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "separate accent": CLEAN.replace("ü", "u\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(**{"table.csv": CLEAN, "__MACOSX/._table.csv": "junk"}),
    "subtotal": CLEAN.replace("\n8,", "\nSubtotal,113,37181.25,,0.75,\n8,"),
    "single quotes": CLEAN.replace("ok", "'ok'").replace(",51,", ",'51',"),
    "stray control characters": CLEAN + "\0\0\x1a",
    "joined files": "\ufeff" + CLEAN.replace("\n8,", f"\n\ufeff{HEADER}\n8,"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": "\n".join('"' + line.replace(",", '" ,"') + '"' for line in CLEAN.splitlines()),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("35000", "35.000").replace("3100,0", "3.100"),
    "thousands spaces": GERMAN.replace("35000", "35\u202f000"),
    "thousands commas": CLEAN.replace("3100.0", '"3,100"'),
    "currency": CLEAN.replace("35000.75", '"$35,000.75"'),
    "per cent": CLEAN.replace(",0.25", ",25%"),
    "accountant's minus": CLEAN.replace("-0.75", "(0.75)"),
    "typographic minus": CLEAN.replace("-0.75", "−0.75"),
    "marked blank": CLEAN.replace(",,", ",#N/A,"),
    "infinity": CLEAN.replace(",,", ",inf,"),
    "label in capitals": CLEAN.replace("0.5,ok", "0.5, OK."),
    "separator line": "sep=;\n" + GERMAN,
    "title": "Payments, 2024\n\n" + CLEAN,
    "padded details": "Payments,,,,,\nRows,6,,,,\n,,,,,\n" + CLEAN,
    "group names": ",person,person,,,\n" + CLEAN,
    "units": f"{HEADER}\n,years,EUR,,,\n{BODY}",
    "empty rows": CLEAN.replace("\n23", "\n\n  \n23") + ",,,,,\n",
    "totals and source": CLEAN + "Total,258,63782.0,,1.625,\nSource: our books\n",
    "unlabelled totals": CLEAN + ",258,63782.0,,1.625,\n",
    "identifier with a letter": CLEAN.replace("\n23,", "\nC23,"),
    "identifier named #": CLEAN.replace("id,", "#,"),
    "repeated header": CLEAN.replace("\n8,", f"\n{HEADER}\n8,"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "xlsx": workbook(CELLS),
    "xlsx, offset on a later sheet": workbook([["Notes"]], [[], *([None, *r] for r in CELLS)]),
    "xlsx, numbers as text": workbook([line.split(";") for line in GERMAN.splitlines()]),
}


@pytest.mark.parametrize("name", SAME)
def test_saved_forms_give_the_clean_result(load, name):
    data = load(SAME[name], positive="ok")
    assert_array_equal(data.X, X)
    assert_array_equal(data.y, Y)
    assert data.feature_names[1:4] == ("income", "city=Oslo", "city=São Paulo")
    assert (data.target_name, data.classes) == ("label", ("fraud", "ok"))


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("clean", "'id' was dropped"),
        ("clean", "'city' was encoded"),
        ("clean", "NaN (1 in all) in 'score'"),
        ("clean", "positive class is 'ok' (4 rows), against 'fraud' (2 rows)"),
        ("title", "Row 1 was skipped"),
        ("units", "Row 2 was skipped"),
        ("totals and source", "Row 8 was skipped"),
        ("unlabelled totals", "Rows of totals were skipped: 8"),
        ("Windows encoding", "windows-1252"),
        ("decimal commas", "decimal mark was read as ','"),
        ("per cent", "'25%' was read as 0.25"),
        ("infinity", "'inf' meant a blank"),
        ("label in capitals", "'OK.' counted as 'ok'"),
        ("xlsx, offset on a later sheet", "Only the fullest sheet"),
    ],
)
def test_every_decision_is_reported(load, name, said):
    assert said in " ".join(load(SAME[name], positive="ok").notes)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (BINARY.replace("980.0", "about 980"), r"row 4, column 3 \('income'\): 'about 980'"),
        ("x,y\n1.5,about 2\n2.5,3\n4,7\n1,9\n", "row 2, column 2"),
        ("1,2,oops,0\n3,4,5,1\n6,2,8,0\n5,7,3,1\n", "row 1, column 3"),
        ("x\ty\n1,234\ta\n2,500\tb\n", r"row 2, column 1 \('x'\): '1,234' could be 1234 or 1.234"),
        ("x;y\n980;a\n1.234;b\n", "row 3, column 1 .* could be"),
        (CLEAN.replace("980.0", "980,0"), "row 4 has 7 cells where the table has 6"),
        (CLEAN.replace("980.0,", ""), "row 4 has 5 cells"),
        (CLEAN.replace(",fraud", ',"fraud', 1), "row 3 has a quotation mark"),
        (CLEAN.replace("fraud", "ok"), "only one class.*'ok' has 6 rows"),
        (CLEAN.replace("fraud", "").replace("ok", ""), "'label' is empty"),
        (BINARY.replace("980.0", "1e999"), "row 4, column 3 .* too large"),
        ("x,name\n1.5,Ann\n2.5,Bob\n0.5,Cy\n", "differs in every row"),
        ("1\n2\n3\n", "two columns"),
        (HEADER, "two rows"),
        (" \n", "empty"),
        ("+1 1:2\n-1 1:3 2:x\n+1 2:1\n", "row 2, column 3: '2:x'"),
        ("3 1:2\n1,2 1:3\n", "row 2, column 1: '1,2' is not a single label"),
        ("+1 1:2\n-1 1:3 1:4\n", "row 2, column 3"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (workbook(CELLS)[:900], "not a readable xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "save it as xlsx"),
        (bytes(range(256)), "not text"),
        (zipped(a=CLEAN, b=CLEAN), "zip of 2 files"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_unclear_files_get_a_message(load, contents, message):
    with pytest.raises(ValueError, match=message):
        load(contents)


def test_a_table_too_large_to_hold_densely_is_refused(load):
    with pytest.raises(LimitError, match="2 by 4000000000000 table"):
        load("+1 1:1\n-1 4000000000000:1\n")
    with pytest.raises(LimitError, match="Without sparse=True, a 100000 by 1000000 dense"):
        load("+1 1:1\n-1 1000000:1\n" * 50_000)


@pytest.mark.parametrize(
    "labels", [("0", "1"), ("-1", "+1"), ("1", "2"), ("9", "10.0"), ("+", "-"), ("FALSE", "TRUE")]
)
def test_the_label_that_sorts_last_is_positive(load, labels):
    text = "".join(f"{x},{labels[k]}\n" for x, k in [(0.5, 1), (0.1, 0), (0.7, 0), (0.2, 1)])
    assert_array_equal(load(text).y, [1, 0, 0, 1])
    assert_array_equal(load(text, positive=labels[0]).y, [0, 1, 1, 0])


def test_the_positive_class_can_be_named(load):
    data = load(CLEAN, positive="Fraud")
    assert (data.positive, data.y.tolist()) == ("fraud", [0, 1, 0, 0, 1, 0])
    assert load("0.5,0\n0.2,1\n", positive=0).y.tolist() == [1, 0]
    assert load(CLEAN, target="city", positive="Oslo").y.tolist() == [0, 0, 1, 0, 1, 1]
    with pytest.raises(ValueError, match="no label is 'yes'.*'fraud' has 2 rows"):
        load(CLEAN, positive="yes")


def test_other_targets(load):
    cities = load(CLEAN, target="CITY")
    assert [cities.classes[k] for k in cities.y] == [row[3] for row in CELLS[1:]]
    assert cities.positive is None
    scores = load(CLEAN, target=4)
    assert_array_equal(scores.y, [0.25, 0.5, -0.75, 0.125, 1.5])
    assert_array_equal(scores.X[:, 0], [34, 28, 45, 39, 61])
    assert_array_equal(scores.rows, [2, 4, 5, 6, 7])
    assert "Rows with no target were dropped (1): 3." in scores.notes
    with pytest.raises(ValueError, match="Did you mean 'income'"):
        load(CLEAN, target="incom")


@pytest.mark.parametrize(
    "header", ["", "A title\n", "a,b,c,d\n", "# a,b,c,d\n", "0,1,2,3\n", "400,410,420,kind\n"]
)
@pytest.mark.parametrize("labels", ["01", "MR"])
def test_no_row_of_data_is_taken_for_a_header(load, header, labels):
    values = [[1, 2, 3], [7, 5, 6], [2, 2, 9], [4, 8, 1], [3, 1, 3], [9, 9, 2]]
    body = "".join(f"{a},{b},{c},{labels[i % 2]}\n" for i, (a, b, c) in enumerate(values))
    assert_array_equal(load(header + body).X, values)


@pytest.mark.parametrize(
    "text", ["5.125\t0\n2.250\t1\n", "5.125;0\n2.250;1\n", "5,125;0\n2,250;1\n"]
)
def test_three_decimals_throughout_are_not_thousands(load, text):
    assert_array_equal(load(text).X, [[5.125], [2.25]])


def test_times_of_day_are_not_libsvm(load):
    text = "".join(f"2024-01-0{k} 12:30,{k * k}.5,{k % 2}\n" for k in (1, 2, 3))
    assert_array_equal(load(text).X, [[1.5], [4.5], [9.5]])


def test_totals_are_told_by_their_sums(load):
    assert load("x,y\n2,1\n7,0\n4,1\n9,0\n22,2\n").y.tolist() == [1, 0, 1, 0]


def test_a_last_row_that_is_mostly_blank_is_still_data(load):
    rows = [f"C{i},{i * i},{i % 3},{i / 2},{i % 4},{'ab'[i % 2]}\n" for i in range(8)]
    assert len(load("".join(rows) + "C9,5,,,,a\n").y) == 9


def test_a_large_file_with_rare_fraud_an_id_and_blanks_loses_no_row(load):
    rng = np.random.default_rng(0)
    values, fraud = rng.normal(size=(20_000, 4)).round(4), np.arange(20_000) % 100 == 7
    values[rng.random(values.shape) < 0.02] = np.nan
    lines = [
        f"T{i},{','.join(map(str, row)).replace('nan', '')},{'fraud' if bad else 'ok'}"
        for i, (row, bad) in enumerate(zip(values.tolist(), fraud, strict=True))
    ]
    data = load("\n".join(["transaction,a,b,c,d,label", *lines]), positive="fraud")
    assert_array_equal(data.X, values)
    assert_array_equal(data.y, fraud)


def test_row_names_as_r_writes_them(load):
    rows = [f'"{i}" {x}  {i % 2}' for i, x in enumerate([0.5, 0.2, 0.9, 0.1, 0.4], 1)]
    data = load('"x" "y"\n' + "\n".join(rows))
    assert data.feature_names == ("x",)
    assert_array_equal(data.X[:, 0], [0.5, 0.2, 0.9, 0.1, 0.4])


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "gbk"])
def test_other_windows_encodings(load, encoding):
    words = {"cp1251": "здоров болен", "shift_jis": "ひょうじ けんこう", "gbk": "正常 欺诈"}
    yes, no = words[encoding].split()
    text = "".join(f"{i / 8};{yes if i % 3 else no}\n" for i in range(30))
    guessed = load(text.encode(encoding), positive=yes)
    told = load(text.encode(encoding), positive=yes, encoding=encoding)
    assert guessed.classes == told.classes == (no, yes)
    assert "give encoding=" in guessed.notes[0]
    with pytest.raises(ValueError, match="encoding='utf-8' does not fit"):
        load(text.encode(encoding), encoding="utf-8")


@pytest.mark.parametrize("names", [("t °C", "dose µg"), ("µm", "µs"), ("Größe", "année")])
def test_western_units_are_not_taken_for_another_script(load, names):
    text = f"{','.join(names)},y\n0.5,1.5,0\n0.2,2.5,1\n0.7,0.5,0\n"
    assert load(text.encode("cp1252")).feature_names == names


def test_an_encoding_that_the_file_belies_is_named(load):
    marked = load(b"\xef\xbb\xbf" + "x,y\n0.5,café\n0.2,thé\n".encode("cp1252"))
    assert "encoding=" in marked.notes[0]
    page = "x,y\n0.5,<meta charset=koi8-r>\n0.2,thé\n".encode()
    with pytest.raises(ValueError, match="known encoding: give encoding="):
        load(page)
    assert load(page, encoding="utf-8").positive == "thé"


@pytest.mark.parametrize("sign", "£¥€")
def test_prices_in_western_text_are_numbers_or_ask_for_the_encoding(load, sign):
    text = "cost,y\n" + "".join(f"{sign}{i * i % 97},{i % 2}\n" for i in range(500))
    try:
        data = load(text.encode("cp1252"))
    except ValueError as error:
        assert "encoding='cp1252'" in str(error)
        data = load(text.encode("cp1252"), encoding="cp1252")
    assert_array_equal(data.X[:, 0], np.arange(500) ** 2 % 97)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file_is_seen(load, encoding):
    text = "x,y\n" + "0.25,tea\n0.5,tea\n" * 20_000 + "0.75,café\n"
    assert load(text.encode(encoding), positive="café").classes == ("tea", "café")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_short_western_text_is_taken_for_nothing_else(load, encoding):
    data = load("BMI,cost,y\n21.5,£5,café\n30.1,£6,té\n".encode(encoding))
    assert (data.X.tolist(), data.classes) == ([[21.5, 5], [30.1, 6]], ("café", "té"))


def test_a_formula_gives_its_saved_value_or_the_true_cause(load):
    unsaved = workbook([["a", "b", "y"], *([k * k, f"=A{k}*2", k % 2] for k in range(2, 6))])
    with pytest.raises(ValueError, match="row 2, column 2 .* formula has no saved value"):
        load(unsaved)
    assert load(unsaved, drop="b").feature_names == ("a",)
    with zipfile.ZipFile(io.BytesIO(unsaved)) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    saved = {name: re.sub(rb"<v ?/>|<v></v>", b"<v>7</v>", part) for name, part in parts.items()}
    assert_array_equal(load(zipped(**saved)).X[:, 1], [7] * 4)


def test_libsvm_with_comments_queries_and_empty_rows(load):
    data = load("# made today\nspam qid:1 3:0.5 1:2 # first\n\nham\nham qid:2 2:-1\n")
    assert_array_equal(data.X, [[2, 0, 0.5], [0, 0, 0], [0, -1, 0]])
    assert (data.y.tolist(), data.rows.tolist()) == ([1, 0, 0], [2, 4, 5])


tables = arrays(
    float,
    st.tuples(st.integers(4, 12), st.integers(1, 5)),
    elements=st.floats(-1e6, 1e6) | st.just(0.0),
)


@seeded
@given(
    values=tables,
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    header=st.booleans(),
    title=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    labels=st.sampled_from([("0", "1"), ("-1", "1"), ("no", "sí"), ("a, b", 'c "d"; e')]),
)
def test_any_table_survives_any_way_of_saving(
    load, values, separator, mark, header, title, quoting, ending, encoding, labels
):
    out, y = io.StringIO(), np.arange(len(values)) % 2
    writer = csv.writer(out, delimiter=separator, quoting=quoting, lineterminator=ending)
    if title:
        writer.writerows([["Résumé of the study"], []])
    if header:
        writer.writerow([*(f"x{j}" for j in range(values.shape[1])), "outcome"])
    for row, k in zip(values, y, strict=True):
        writer.writerow([*(f"{value:.4f}".replace(".", mark) for value in row), labels[k]])
    data = load(out.getvalue().encode(encoding), target=-1)
    assert_allclose(data.X, values, atol=6e-5)
    assert_array_equal(data.y, y)


@seeded
@given(values=tables, zero_based=st.booleans())
def test_libsvm_written_by_scikit_learn(load, values, zero_based):
    values[0, 0] = values[-1, -1] = 1.5  # so that the file shows its first and last columns
    out, y = io.BytesIO(), np.arange(len(values)) % 2
    dump_svmlight_file(values, 2 * y - 1, out, zero_based=zero_based)
    data = load(out.getvalue())
    assert_allclose(data.X, values, rtol=1e-14)
    assert_array_equal(data.y, y)


@settings(seeded, max_examples=300)
@given(st.text('0123,;.:" \n\t-ae#', max_size=60) | st.binary(max_size=30))
def test_any_file_gives_data_or_our_own_message(load, contents):
    try:
        data = load(contents)
    except ValueError as error:
        assert any(word in str(error) for word in ("row", "it ", "target", "feature", "positive"))
    else:
        assert data.X.shape == (len(data.y), len(data.feature_names))
        assert not np.isinf(data.X).any()


@pytest.mark.skipif(not DATA, reason="PAIRLIB_DATA names no folder of public data sets")
@pytest.mark.parametrize("name", ["diabetes", "german.numer", "heart_scale"])
def test_public_libsvm_files_match_scikit_learn(name):
    features, labels = load_svmlight_file(Path(DATA, name))
    data = load_dataset(Path(DATA, name))
    assert_array_equal(data.X, features.toarray())
    assert_array_equal(data.y, labels > 0)
