"""Tiny notebooks and a tiny book, so that these tests pay for little more than the kernels."""

import csv
import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from pairlib.__main__ import main

# It notes each start in `log`, and then waits for as long as a file hold-<n> exists.
TINY = """\
# %% [markdown]
# # Tiny
#
# The opening cell.

# %% tags=["parameters"]
seed: int = 0  # Random seed
repetitions: int = 100  # Draws
n: int = 10  # Sample size
label: str = "plain"  # Any text
data: str = ""  # A file that holds a number
scores: str = ""  # A file to write
log: str = ""  # A file that gets a line for each start

# %%
import os, random, sys, time
from pathlib import Path
from IPython.display import Markdown, display

if log:
    with open(log, "a") as file:
        print(n, os.getpid(), file=file)
    while Path(log).with_name(f"hold-{n}").exists():
        time.sleep(0.05)
if n == 13:
    raise RuntimeError(f"unlucky <b>{label}</b>")
draws = random.Random(seed)
value = sum(draws.random() for _ in range(repetitions)) / n
value += float(Path(data).read_text()) if data else 0
if scores:
    Path(scores).write_text(str(value))
finding = dict(
    id="mean", role="claim", outcome="tight" if seed != 5 else "violated", expected="within",
    slope=-1 / n, slope_interval=[-1.5 / n, -0.5 / n], claimed_slope=-0.1, value=value,
    headline=True, about=label,
)
display(Markdown(f"**Found** {value:.3f}"), metadata={"pairlib": {"finding": finding}})
"""
CONFIG = """\
title: Tiny
only_build_toc_files: true
execute: {execute_notebooks: "off"}
sphinx: {config: {nb_render_markdown_format: myst}}
"""
TOC = "format: jb-book\nroot: book/index\nchapters: [{glob: book/part/*}]\n"


class Desk:
    """A reader's working folder, which is the current one, with tiny.py in it."""

    def __init__(self, path):
        self.path = path
        self.log = str(path / "log")
        self.processes = []
        self.write("tiny.py", TINY)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def make_project(self):
        self.write("_config.yml", CONFIG)
        self.write("_toc.yml", TOC)
        self.write("book/index.md", "# Front\n\nSome prose.\n")
        self.write("notebooks/part/tiny.py", TINY.replace('log: str = ""', 'log: str = "log"'))

    def pairlib(self, *arguments, status=0):
        result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def start(self, module, *arguments, **options):
        process = subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], **options)
        self.processes.append(process)
        return process

    def starts(self):
        """The value of n and the kernel's process id, for each run that has started."""
        lines = Path(self.log).read_text().splitlines() if Path(self.log).exists() else []
        return [tuple(map(int, line.split())) for line in lines]

    def wait_until(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.05)

    def kernels_left(self):
        left = []
        for _, pid in self.starts():
            with suppress(psutil.NoSuchProcess):
                if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                    left.append(pid)
        return left

    def results(self, out):
        return json.loads(Path(out, "results.json").read_text(), parse_constant=pytest.fail)

    def rows(self, out, table="results"):
        with Path(out, f"{table}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def desk(tmp_path, monkeypatch):
    path = tmp_path / "a reader's {desk}"
    path.mkdir()
    monkeypatch.chdir(path)
    desk = Desk(path)
    yield desk
    for process in desk.processes:
        process.kill()
        process.wait()
