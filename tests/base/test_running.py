"""Threads, the disk cache, memory, progress and Ctrl-C."""

import os
import signal
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pairlib as pl
from pairlib._base import threads
from pairlib.losses import error_entropy, metric, ranking
from pairlib.schedules import polynomial

SAMPLE = np.random.default_rng(0).normal(size=(300, 4))


def results():
    """Pass through every built-in kernel of the solvers."""
    steps, found = polynomial(0.01), []
    losses = [ranking(name) for name in ("squared", "logistic", "hinge")]
    for loss in [*losses, replace(ranking()), ranking(hidden=1), error_entropy(), metric(1)]:
        start = np.linspace(0.1, 1, 3 * loss.dim(4)).reshape(3, -1)
        found += pl.EmpiricalRisk(loss, SAMPLE).value_and_gradient(start)
        found.append(pl.sgd(loss, SAMPLE, steps, 60, repetitions=70, start=start[0]).averages)
    found.append(pl.gd(ranking(), SAMPLE, steps, 3).last)
    found.append(pl.erm(ranking(), SAMPLE).w)
    found.append(pl.stability(pl.problems.ridge(0.5), 20, steps, 30, repetitions=99).distance)
    return found


def test_results_are_identical_for_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(threads, "PIECE_WORK", 1e4)  # Small jobs then come in many pieces.
    monkeypatch.setenv("PAIRLIB_THREADS", "1")
    alone = results()
    for count in "23":
        monkeypatch.setenv("PAIRLIB_THREADS", count)
        np.testing.assert_equal(results(), alone)


def python(code, **options):
    paths = os.pathsep.join(map(str, [Path(pl.__file__).parents[1], Path(__file__).parent]))
    environment = os.environ | {"PYTHONPATH": paths, "PAIRLIB_PROGRESS": "1"}
    return subprocess.Popen([sys.executable, "-c", code], env=environment, text=True, **options)


def test_a_second_process_compiles_nothing():
    results()
    code = """
import numba
from numba.core.event import install_recorder
with install_recorder("numba:run_pass") as recorder:
    from test_running import results
    results()
    print(len(recorder.buffer))
    numba.njit(lambda: 0)()
    print(len(recorder.buffer))
"""
    ours, with_another = python(code, stdout=subprocess.PIPE).communicate()[0].split()
    assert int(ours) == 0 < int(with_another)


def test_the_memory_of_sgd_does_not_grow_with_the_steps():
    def peak(updates):
        tracemalloc.start()
        pl.sgd(ranking("squared"), SAMPLE, polynomial(0.01), updates, repetitions=8)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(700_000) < 1.1 * peak(70_000)


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
@pytest.mark.parametrize(
    ("call", "label"),
    [
        ("pl.sgd(loss, z, steps, 10**9, repetitions=32)", "SGD"),
        ("pl.gd(loss, z[:300], steps, 10**6)", "GD"),
        ("pl.EmpiricalRisk(dataclasses.replace(loss), z[:150_000])([1.0])", "pairs"),
    ],
)
def test_a_long_call_shows_progress_and_stops_on_ctrl_c(call, label):
    code = f"""
import dataclasses, signal, numpy as np, pairlib as pl
signal.signal(signal.SIGINT, signal.default_int_handler)
pl._base.threads.PATIENCE = 0.2
z = np.random.default_rng(0).normal(size=(700_000, 2))
loss, steps = pl.losses.ranking(), pl.schedules.polynomial(0.01)
{call}
"""
    with python(code, stderr=subprocess.PIPE) as process:
        try:
            shown = ""
            while "%" not in shown and (letter := process.stderr.read(1)):
                shown += letter
            assert f"{label}:" in shown
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
