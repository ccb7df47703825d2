import json
import random
import shlex
import sys
from pathlib import Path

import nbformat
import pytest

SHOW = "display('', metadata={'pairlib': {'finding': %s}})\n"


def test_run_writes_results_headline_and_a_command_that_reproduces_it(desk):
    label = "007 \"'); raise SystemExit(1) # ```\n$HOME {n} é"
    desk.pairlib("run", "tiny.py", "-p", "n", "1e1", "-p", "label", label, "--out", "out")
    results = desk.results("out")
    (finding,), (run,) = results["findings"], results["notebooks"]
    draws = random.Random(0)
    assert finding["value"] == sum(draws.random() for _ in range(100)) / 10
    assert (results["format"], finding["notebook"], finding["ratio"]) == (1, "tiny", None)
    assert finding["about"] == run["parameters"]["label"] == label
    assert (run["seed"], run["parameters"]["repetitions"], run["error"]) == (0, 100, None)
    assert {"python", "numpy", "numba"} <= run["versions"].keys()
    document = nbformat.read("out/tiny.ipynb", as_version=4)
    nbformat.validate(document)
    assert document.cells[1].source == f"**Found** {finding['value']:.3f}"
    assert f"````bash\n{run['command']}\n````" in document.cells[-1].source
    desk.pairlib(*shlex.split(run["command"])[1:])
    assert desk.results("rerun")["findings"] == [finding]


def test_an_executed_notebook_can_be_run_again_without_its_old_additions(desk):
    desk.pairlib("run", "tiny.py", "-p", "n", "20", "--out", "first")
    desk.pairlib("run", "first/tiny.ipynb", "--out", "second")
    assert desk.results("second")["findings"][0]["slope"] == -0.1
    assert Path("second/tiny.ipynb").read_text().count("About this run") == 1


def test_a_run_never_changes_the_folder_that_other_threads_work_in(desk, monkeypatch):
    visited = []
    with monkeypatch.context() as patch:
        patch.setattr("os.chdir", visited.append)
        desk.pairlib("run", "tiny.py", "--out", "out")
    assert visited == []


def test_the_kernel_is_ours_whatever_the_home_folder_holds(desk, monkeypatch):
    stale = {"argv": ["/absent/python", "{connection_file}"], "language": "python"}
    desk.write("stale/kernels/python3/kernel.json", json.dumps(stale | {"display_name": ""}))
    (desk.path / "home").mkdir()
    monkeypatch.setenv("JUPYTER_PATH", str(desk.path / "stale"))
    monkeypatch.setenv("HOME", str(desk.path / "home"))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "4")
    report = "dict(id='where', python=sys.executable, cwd=os.getcwd(), env=env)"
    env = "env = [os.environ['OPENBLAS_NUM_THREADS'], os.environ['PAIRLIB_PROGRESS']]"
    desk.write("elsewhere/where.py", f"# %%\nimport os, sys\n{env}\n{SHOW % report}")
    desk.pairlib("run", "elsewhere/where.py", "--out", "out")
    (found,) = desk.results("out")["findings"]
    assert (found["python"], found["cwd"]) == (sys.executable, str(desk.path))
    assert found["env"] == ["1", "0"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import os; os._exit(3)", "Kernel died"),
        (2 * (SHOW % {"id": "same"}), "Two findings have the id 'same'"),
    ],
)
def test_a_failure_is_named_and_recorded(desk, code, message):
    desk.write("bad.py", f"# %%\n{code}\n")
    assert message in desk.pairlib("run", "bad.py", "--out", "out", status=1)
    results = desk.results("out")
    assert results["findings"] == []
    assert message in results["notebooks"][0]["error"]
    assert Path("out/bad.ipynb").exists()


def test_results_are_strict_json_and_untyped_parameters_are_read(desk):
    shown = SHOW % "dict(id='x', value=float('inf'), got=[rate, sizes, name])"
    desk.write(
        "own.py", f'# %% tags=["parameters"]\nrate = 1\nsizes = []\nname = "a"\n# %%\n{shown}'
    )
    desk.pairlib(*shlex.split("run own.py -p rate 1e-3 -p sizes [1,2] -p name 007 --out out"))
    (found,) = desk.results("out")["findings"]
    assert (found["value"], found["got"]) == (None, [0.001, [1, 2], "007"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tiny.py -p sed 1", "Did you mean 'seed'"),
        ("tiny.py -p n 10.5", "n must be a whole number"),
        ("part/tiyn", "Did you mean 'part/tiny'"),
        ("broken.ipynb", "Cannot read broken.ipynb"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_written(desk, arguments, message):
    desk.make_project()
    desk.write("broken.ipynb", "{")
    assert message in desk.pairlib("run", *arguments.split(), "--out", "out", status=1)
    assert not Path("out").exists()


@pytest.mark.parametrize("name", ["tiny.ipynb", "results.json"])
def test_a_file_of_the_readers_is_not_overwritten(desk, name):
    desk.write(name, "mine")
    assert "did not write it" in desk.pairlib("run", "tiny.py", "--out", ".", status=1)
    assert Path(name).read_text() == "mine"


def test_list_shows_type_default_and_description(desk):
    desk.make_project()
    lines = [" ".join(line.split()) for line in desk.pairlib("list").splitlines()]
    assert lines[0] == "part/tiny"
    assert "n: int = 10 Sample size" in lines
    assert len(lines) == 8


def test_copy_gives_a_project_and_never_overwrites_one(desk):
    desk.pairlib("copy", "mine")
    assert {p.name for p in Path("mine").iterdir()} == {
        "_config.yml",
        "_toc.yml",
        "book",
        "notebooks",
    }
    desk.write("mine/_toc.yml", "edited")
    assert "nothing was copied" in desk.pairlib("copy", "mine", status=1)
    assert Path("mine/_toc.yml").read_text() == "edited"
