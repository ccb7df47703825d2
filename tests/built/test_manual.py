"""The manual's commands, run as printed, on a book cut down to the one chapter that they use."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import pairlib

ROOT = Path(__file__).parents[2]
CHAPTER = Path("notebooks/heavy_tails/theorem_4_8")


def page(name):
    return (ROOT / "book" / "manual" / f"{name}.md").read_text(encoding="utf-8")


def follow(desk, text):
    desk.make_project()
    CHAPTER.parent.mkdir()
    for suffix in (".py", ".ipynb"):
        shutil.copy(ROOT / CHAPTER.with_suffix(suffix), CHAPTER.parent)
    for name, content in re.findall(r"Save\s+this as `(.+?)`:\s+```\w+\n(.*?)```", text, re.DOTALL):
        desk.write(name, content)
    with socket.create_server(("127.0.0.1", 0)) as free:
        text = text.replace("8786", str(free.getsockname()[1]))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for block in re.findall(r"```bash\n(.*?)```", text, re.DOTALL):
        shell = subprocess.Popen(
            ["bash", "-ec", block + "wait"], env=os.environ | {"PATH": path}, process_group=0
        )
        try:
            assert shell.wait(1200) == 0, block
        finally:
            with suppress(ProcessLookupError):  # the block's own background jobs, if it failed
                os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.slow
def test_the_page_on_rerunning(desk):
    shutil.copy(ROOT / "_build" / "results.json", "published.json")
    follow(desk, page("rerun"))
    found = {finding["id"]: finding for finding in desk.results("rerun")["findings"]}
    assert found["optimization"]["slope"] == pytest.approx(-2 * 0.1, abs=0.03)
    assert Path("quick/html/index.html").exists()
    assert Path("my-book", CHAPTER).with_suffix(".py").exists()
    assert desk.results("mine")["findings"][0]["value"] > 0
    for field in [*found["optimization"], *desk.results("rerun")["notebooks"][0]]:
        assert f"`{field}`" in page("formats")


@pytest.mark.slow
def test_the_page_on_sweeping(desk):
    follow(desk, page("sweep"))
    outcomes = [row["outcome"] for row in desk.rows("sweep") if row["id"] == "optimization"]
    assert outcomes == ["violated", "violated", "out_of_scope"]
    assert desk.rows("cluster") == desk.rows("sweep")
    assert {row["tail"] for row in desk.rows("tails")} == {"0.5"}
    assert Path("steps.pdf").read_bytes().startswith(b"%PDF")
    for column in [*list(desk.rows("sweep")[0])[1:], *list(desk.rows("sweep", "points")[0])[1:]]:
        assert f"`{column}`" in page("formats")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rerun", "sweep"])
def test_the_last_releases_commands_still_work(desk, name):
    text = (ROOT / "tests/release/33adcbc/examples" / f"{name}.md").read_text(encoding="utf-8")
    # Only a block that today's page no longer has needs a run of its own.
    blocks = re.findall(r"```\w+\n.*?```", text, re.DOTALL)
    assert blocks
    if not all(block in page(name) for block in blocks):
        shutil.copy(ROOT / "_build" / "results.json", "published.json")
        follow(desk, text)


def test_on_windows_make_and_the_manual_look_for_the_environment_in_scripts():
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    dry_run = ["make", "--dry-run", "--always-make", "OS=Windows_NT", *targets]
    commands = subprocess.check_output(dry_run, cwd=ROOT, text=True)
    assert ".venv/Scripts/python -m pairlib build" in commands
    assert ".venv/bin" not in commands
    assert r".venv\Scripts\pairlib build" in page("install")


def test_the_page_on_installing_lists_the_make_targets():
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert sorted(re.findall(r"\| `make ([a-z-]+)` \|", page("install"))) == sorted(targets)


@pytest.mark.parametrize(
    ("path", "low", "high"),
    [
        ("README.md", 0.005, 0.02),  # About d/(2n), the excess risk of ERM.
        ("book/manual/estimators.md", 0.98, 1),
    ],
)
def test_the_first_figure_that_a_python_example_prints(path, low, high, capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / path).read_text("utf-8"), re.DOTALL)
    exec(code, {})
    assert low < float(capsys.readouterr().out.split()[0]) < high


def test_the_api_reference_has_every_public_name():
    listed = re.findall(r":: pairlib\.([\w.]+)", page("api"))
    bounds = [f"bounds.{name}" for name in pairlib.bounds.__all__]
    assert sorted(listed) == sorted({*dir(pairlib), "report", *bounds} - {"bounds"})
