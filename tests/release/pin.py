"""Record what a release promises, for the tests beside this file.

Run it with the release's own Python, after `make book` in the release's checkout:

    CHECKOUT/.venv/bin/python tests/release/pin.py CHECKOUT tests/release/COMMIT
"""

import inspect
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import papermill

import pairlib as pl
from pairlib import report
from pairlib.__main__ import main

MODULES = {
    "pairlib": pl,
    "pairlib.report": report,
    **{
        f"pairlib.{name}": getattr(pl, name)
        for name in ("losses", "noise", "problems", "schedules")
    },
    **{f"pairlib.bounds.{name}": getattr(pl.bounds, name) for name in pl.bounds.__all__},
}
# A pickle names its loss's functions, so each estimator is stored once for each of its losses.
SURROGATES = ("logistic", "sigmoid", "hinge", "squared")
ESTIMATORS = {
    "AUCMaximizer": [{"loss": name} for name in SURROGATES],
    "PairwiseRanker": [{"loss": name, "hidden": units} for name in SURROGATES for units in (0, 2)],
    "MetricLearner": [{}],
    "ErrorEntropyRegressor": [{}],
}
# Between them, these have every role and every kind of curve.
STORED_CHAPTERS = ("heavy_tails/theorem_4_8", "learning_rates/theorem_06", "applications/auc")
NOTEBOOK = Path(__file__).resolve().with_name("readers_notebook.py")
SWEEP = ["sweep", NOTEBOOK.name, "--grid", "step_size=0.25,0.5", "--jobs", "1", "--out", "sweep"]


def arguments(function):
    """Each argument's name, kind and default. A default that is not a plain value is `...`."""
    described = []
    for parameter in inspect.signature(function).parameters.values():
        default = parameter.default
        if default is parameter.empty:
            default = "required"
        elif isinstance(default, int | float | str | tuple | None):
            default = repr(default)
        else:
            default = "..."
        if not parameter.name.startswith("_"):
            described.append([parameter.name, parameter.kind.name, default])
    return described


def is_ours(value):
    return str(getattr(value, "__module__", "")).startswith("pairlib")


def public_names():
    """Map each public name to its arguments, or to None if it is not called."""
    names = {}
    for prefix, module in MODULES.items():
        listed = module is pl or hasattr(module, "__all__")
        for name in dir(module) if module is pl else getattr(module, "__all__", dir(module)):
            value = getattr(module, name)
            if name.startswith("_") or not is_ours(value):
                continue
            if not listed and value.__module__ != prefix:
                continue
            is_error = inspect.isclass(value) and issubclass(value, Exception)
            names[f"{prefix}:{name}"] = None if is_error else arguments(value)
            if inspect.isclass(value):
                names |= {f"{prefix}:{name}.{key}": found for key, found in members(value).items()}
    return names


def members(cls):
    found = dict.fromkeys(getattr(cls, "__dataclass_fields__", ()))
    for name, member in inspect.getmembers(cls):
        if inspect.isroutine(member) and is_ours(member):
            found[name] = arguments(member)
        elif isinstance(member, property) and is_ours(member.fget):
            found[name] = None
    return {name: value for name, value in found.items() if not name.startswith("_")}


def commands():
    return {
        name: {
            option: parameter.required for parameter in command.params for option in parameter.opts
        }
        for name, command in main.commands.items()
    }


def notebook_parameters(path):
    declared = papermill.inspect_notebook(path)
    return {name: entry["inferred_type_name"] for name, entry in declared.items()}


def seeded_results():
    warped, ridge = pl.problems.warped_mean(3), pl.problems.ridge(scale=0.01)
    samples, schedule = warped.sample(20, 2, seed=1), pl.schedules.polynomial(0.02, 0.5)
    X, y = example()
    rows, logistic = np.column_stack([X, y]), pl.losses.ranking("logistic")
    stability = pl.stability(
        ridge, 10, pl.schedules.polynomial(0.5), [5, 50], repetitions=4, seed=1
    )
    results = {
        "generator": pl.generator(1, "a role").random(3),
        "sample": samples[0, :2],
        "sgd": pl.sgd(warped.loss, samples, schedule, 200, seed=1).last,
        "minibatch": pl.sgd(warped.loss, samples, schedule, 50, seed=1, batch_size=4).last,
        "ranking_sgd": pl.sgd(logistic, rows, schedule, 200, seed=1).last,
        "gd": pl.gd(warped.loss, samples, schedule, 30).last,
        "risk": pl.EmpiricalRisk(logistic, rows)(np.ones(3)),
        "distance": stability.distance,
        "gap": stability.gap,
    }
    return {name: np.asarray(values).tolist() for name, values in results.items()}


def example():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 3))
    return X, (X @ [1, -1, 0.5] + rng.normal(size=40) > 0).astype(int)


def answer(estimator):
    methods = ("decision_function", "transform", "predict")
    method = next(getattr(estimator, name) for name in methods if hasattr(estimator, name))
    return method(example()[0][:5]).tolist()


def write(checkout, folder):
    built = json.loads((checkout / "_build" / "results.json").read_bytes())
    findings, notebooks = built["findings"], {}
    for key in ("findings", "notebooks"):
        built[key] = [entry for entry in built[key] if entry["notebook"] in STORED_CHAPTERS]
    (folder / "results.json").write_text(json.dumps(built) + "\n", encoding="utf-8")
    for path in sorted(checkout.glob("notebooks/*/*.ipynb")):
        name = f"{path.parent.name}/{path.stem}"
        ids = [finding["id"] for finding in findings if finding["notebook"] == name]
        notebooks[name] = {"parameters": notebook_parameters(path), "ids": ids}
    answers = {}
    for name, variants in ESTIMATORS.items():
        make = getattr(pl, name)
        fitted = [make(random_state=0, **variant).fit(*example()) for variant in variants]
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(fitted))
        answers[name] = [answer(estimator) for estimator in fitted]
    parts = {
        "names": public_names(),
        "commands": commands(),
        "notebooks": notebooks,
        "seeded": seeded_results(),
        "answers": answers,
    }
    for part, entries in parts.items():
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
        (folder / f"{part}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    copy = Path(shutil.copy(NOTEBOOK, folder))  # So that the stored command names no folder.
    subprocess.run([sys.executable, "-m", "pairlib", *SWEEP], cwd=folder, check=True)
    copy.unlink()
    (folder / "sweep" / ".pairlib" / "lock").unlink(missing_ok=True)


if __name__ == "__main__":
    write(Path(sys.argv[1]), Path(sys.argv[2]))
