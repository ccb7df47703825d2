"""What worked with a release, or was stored with it, still works. pin.py makes the fixtures."""

import importlib
import json
import pickle
import runpy
import shutil
from functools import reduce
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

from pairlib.__main__ import main

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
pin = SimpleNamespace(**runpy.run_path(str(HERE / "pin.py")))


@pytest.fixture(params=sorted(path.parent.name for path in HERE.glob("*/names.json")))
def release(request):
    return HERE / request.param


def pinned(release, part):
    return json.loads((release / f"{part}.json").read_bytes())


def positional(arguments):
    return [name for name, kind, _ in arguments if kind.startswith("POSITIONAL")]


def test_every_call_that_worked_still_binds(release):
    for label, old in pinned(release, "names").items():
        module, _, path = label.partition(":")
        *owners, name = path.split(".")
        owner = reduce(getattr, owners, importlib.import_module(module))
        if old is None:
            assert hasattr(owner, name) or name in owner.__dataclass_fields__, label
            continue
        new = pin.arguments(getattr(owner, name))
        assert positional(new)[: len(positional(old))] == positional(old), label
        defaults = {argument: default for argument, _, default in new}
        for argument, _, default in old:
            assert argument in defaults, (label, argument)
            assert default in ("required", defaults.pop(argument)), (label, argument)
        added = {argument for argument, kind, _ in new if not kind.startswith("VAR_")}
        assert "required" not in [defaults[name] for name in added & defaults.keys()], label


def test_commands_keep_their_flags(release):
    for name, old in pinned(release, "commands").items():
        new = pin.commands()[name]
        assert old.keys() <= new.keys(), name
        assert all(old.get(flag) for flag, required in new.items() if required), name


def test_notebooks_keep_their_parameters(release):
    for name, old in pinned(release, "notebooks").items():
        new = pin.notebook_parameters(ROOT / "notebooks" / f"{name}.ipynb")
        assert old["parameters"].items() <= new.items(), name


@pytest.mark.slow
def test_the_built_book_keeps_its_finding_ids(release):
    findings = json.loads((ROOT / "_build" / "results.json").read_bytes())["findings"]
    built = {(finding["notebook"], finding["id"]) for finding in findings}
    notebooks = pinned(release, "notebooks")
    assert {(name, id) for name, old in notebooks.items() for id in old["ids"]} - built == set()


def test_seeds_give_the_same_results(release):
    results = pin.seeded_results()
    for name, old in pinned(release, "seeded").items():
        np.testing.assert_allclose(results[name], old, rtol=1e-9, atol=1e-15, err_msg=name)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", pin.ESTIMATORS)
def test_a_pickled_estimator_answers_and_refits(release, name):
    estimators, (X, y) = pickle.loads((release / f"{name}.pickle").read_bytes()), pin.example()
    for estimator, old in zip(estimators, pinned(release, "answers")[name], strict=True):
        np.testing.assert_allclose(pin.answer(estimator), old, rtol=1e-12)
        rows, (i, j) = estimator.as_sample(X, y), np.nonzero(~np.eye(len(y), dtype=bool))
        by_pairs = estimator.loss_.values(estimator.w_, rows[i], rows[j]).mean()
        assert pin.pl.EmpiricalRisk(estimator.loss_, rows)(estimator.w_) == pytest.approx(by_pairs)
    assert np.shape(pin.answer(estimator.fit(X, y))) == np.shape(old)


def test_a_sweep_goes_on_in_a_stored_folder(release, tmp_path, monkeypatch):
    def rows(folder):
        findings = json.loads((folder / "results.json").read_bytes())["findings"]
        return {(finding["id"], finding["parameters"]["step_size"]) for finding in findings}

    out = shutil.copytree(release / "sweep", tmp_path / "sweep")
    shutil.copy(pin.NOTEBOOK, tmp_path)
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(main, pin.SWEEP)
    assert done.exit_code == 0, done.output
    assert rows(release / "sweep") <= rows(out)
