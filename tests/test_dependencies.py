"""pyproject.toml declares what the library and the notebooks import, and nothing else."""

import ast
import sys
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
USED_WITHOUT_AN_IMPORT = {
    "jupyter-book",  # It renders the book in a process of its own.
    "sphinx-mathjax-offline",  # The pages take their copy of MathJax from it.
}


def names(requirements):
    return {canonicalize_name(Requirement(text).name) for text in requirements}


def imported():
    modules = set()
    for path in [*(ROOT / "pairlib").rglob("*.py"), *(ROOT / "notebooks").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                modules.add(node.module)
            elif isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
    packages = {name.partition(".")[0] for name in modules} - {*sys.stdlib_module_names, "pairlib"}
    providers = metadata.packages_distributions()
    return {canonicalize_name(providers.get(package, [package])[0]) for package in packages}


def test_the_dependencies_are_what_is_imported():
    declared = names([*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["dask"]])
    assert declared == imported() | USED_WITHOUT_AN_IMPORT


def test_every_dependency_is_pinned():
    groups = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
    pinned = names((ROOT / ".ci" / "constraints.txt").read_text().splitlines())
    assert set().union(*map(names, groups)) <= pinned
