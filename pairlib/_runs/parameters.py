"""Convert and check a notebook's parameters, the same way however the notebook is started."""

import ast
import difflib
import math
import re
import types
import typing
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pairlib._base.limits import check_memory, check_work

_SHARED_RANGES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "seed": (lambda x: x >= 0, "at least 0"),
    "repetitions": (lambda x: x >= 2, "at least 2, since an interval needs two runs"),
    "n": (lambda x: x >= 2, "at least 2, since a pair needs two points"),
    "ns": (lambda x: x >= 2, "at least 2, since a pair needs two points"),
    "dim": (lambda x: x >= 1, "at least 1"),
    "steps": (lambda x: x >= 2, "at least 2"),
    "step_size": (lambda x: x > 0, "above 0"),
    "batch_size": (lambda x: x >= 1, "at least 1"),
    "delta": (lambda x: 0 < x < 1, "strictly between 0 and 1"),
    "tail": (lambda x: x >= 0.5, "at least 0.5"),
    "decay": (lambda x: 0 <= x <= 1, "between 0 and 1"),
}
_AXES = ("ns", "tails", "batch_sizes")  # A curve runs along each, so it must increase.
_TYPE_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
_TYPES = {kind.__name__: kind for kind in (int, float, bool, str, list)}
_TYPES_IN_SCOPE = _TYPES | {name: getattr(typing, name) for name in ("Optional", "Literal")}


class ParameterError(ValueError):
    """A parameter has an unknown name, the wrong type, or a value out of range."""


def check_parameters(namespace: dict[str, Any], /, **ranges: tuple[Any, ...]) -> None:
    """Convert a notebook's parameters to their declared types, in place, and check them.

    Call it in the cell after the one tagged ``parameters``. That cell declares each parameter
    as ``n: int = 50  # Sample size``. A parameter whose default is ``None`` may stay ``None``.

    Parameters
    ----------
    namespace : dict
        The notebook's ``globals()``.
    **ranges : tuple
        Limits on top of those of the shared names (``n``, ``steps``, ``step_size``, ...).
        Each is ``(lowest, highest)``, inclusive, with ``None`` for no limit, or a tuple of
        the allowed strings. For a list they apply to every element.

    Raises
    ------
    ValueError
        If a name is unknown, a value is of the wrong type or out of range, or the request
        is far beyond the machine.

    Examples
    --------
    >>> check_parameters(globals(), n=(4, None), solver=("erm", "gd"))  # doctest: +SKIP
    """
    kinds, injected = _declarations(namespace)
    refuse_unknown([*injected, *ranges], kinds)
    values = {name: convert(name, namespace[name], kind) for name, kind in kinds.items()}
    for name, value in values.items():
        for element in _elements(value):
            _check_range(name, element, ranges.get(name))
        if name in _AXES and isinstance(value, list):
            values[name] = sorted(set(value))
    _check_size(values)
    namespace.update(values)


def refuse_unknown(names: Iterable[str], valid: Collection[str], what: str = "parameter") -> None:
    """Raise for the first name that is not valid, and suggest the nearest one that is."""
    for name in names:
        if name in valid:
            continue
        if not valid:
            raise ParameterError(f"Unknown {what} {name!r}: no {what} is declared.")
        nearest = difflib.get_close_matches(name.lower(), valid, n=1, cutoff=0)[0]
        raise ParameterError(
            f"Unknown {what} {name!r}. Did you mean {nearest!r}? Valid: {', '.join(valid)}."
        )


def declared_type(annotation: ast.expr | None, default: ast.expr | None) -> Any:
    """The type that an assignment declares. ``Any`` if it names none that we can convert to."""
    constant = default.value if isinstance(default, ast.Constant) else ...
    if annotation is None:
        return type(constant) if isinstance(constant, str | bool) else Any
    for node in ast.walk(annotation):
        unknown_name = isinstance(node, ast.Name) and node.id not in _TYPES_IN_SCOPE
        if unknown_name or isinstance(node, ast.Call | ast.Attribute):
            return Any
    kind = eval(ast.unparse(annotation), dict(_TYPES_IN_SCOPE))
    if isinstance(kind, str):
        return declared_type(ast.parse(kind, mode="eval").body, default)
    return kind | None if constant is None else kind


def convert(name: str, value: Any, kind: Any) -> Any:
    """Give a value its declared type. Papermill passes lists, ``1e-3`` and ``false`` as text."""
    if kind is Any:
        return value
    options = typing.get_args(kind)
    if typing.get_origin(kind) in (types.UnionType, typing.Union) and type(None) in options:
        if str(value) in ("None", "null"):
            return None
        if len(options) == 2:
            return convert(name, value, next(k for k in options if k is not type(None)))
    if typing.get_origin(kind) is list:
        if isinstance(value, str):
            inside = re.sub(r"^[\[(](.*)[\])]$", r"\1", value.strip(), flags=re.DOTALL)
            value = [part.strip().strip("'\"") for part in inside.split(",") if part.strip()]
        elements = _elements(value)
        if not elements:
            raise ParameterError(f"{name} must not be empty.")
        return [convert(name, element, options[0]) for element in elements]
    if kind is str and not isinstance(value, list | tuple | dict):
        return str(value)
    try:
        result = TypeAdapter(kind).validate_python(
            _number(value) if kind in (int, float) else value
        )
    except (ValidationError, ValueError):
        wanted = _TYPE_NAMES.get(kind, f"of type {kind}")
        raise ParameterError(f"{name} must be {wanted}; got {value!r}.") from None
    if isinstance(result, float) and not math.isfinite(result):
        raise ParameterError(f"{name} must be finite; got {value!r}.")
    return result


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("True is not a number")
    if isinstance(value, str):
        value = int(value) if value.strip().lstrip("+-").isdecimal() else float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _elements(value: Any) -> list[Any]:
    if hasattr(value, "tolist"):  # a NumPy array typed into JupyterLab
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return list(value)
    return [] if value is None else [value]


def _declarations(namespace: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The declared types by name, and the names that papermill injected."""
    if "_ih" not in namespace:  # a plain script: only the parameters precede the check
        annotations = namespace.get("__annotations__", {})
        return {
            name: kind if namespace[name] is not None else kind | None
            for name, kind in annotations.items()
            if name in namespace
        }, []
    kinds: dict[str, Any] = {}
    injected: list[str] = []
    checked_before = False
    for cell in namespace["_ih"]:  # IPython's record of the cells run so far
        try:
            statements = ast.parse(cell).body
        except SyntaxError:
            continue
        found = {
            name: declared_type(getattr(statement, "annotation", None), statement.value)
            for name, statement in assignments(statements).items()
        }
        annotated = any(isinstance(statement, ast.AnnAssign) for statement in statements)
        if annotated and not checked_before:
            kinds, injected = kinds | found, []
        elif annotated and 2 * len(found.keys() & kinds.keys()) >= len(kinds):
            kinds, injected = found, []  # the parameters cell again, perhaps edited
        elif cell.startswith("# Parameters\n") and not annotated:
            injected = list(found)
        checked_before |= bool(kinds) and "check_parameters(" in cell
    known = {name: kind for name, kind in kinds.items() if name in namespace}
    return known, [name for name in injected if not name.startswith("PAPERMILL_")]


def assignments(statements: list[ast.stmt]) -> dict[str, ast.Assign | ast.AnnAssign]:
    """The statements that assign to one plain name, by that name."""
    found: dict[str, ast.Assign | ast.AnnAssign] = {}
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                found[name] = statement
    return found


def _check_range(name: str, value: Any, limits: tuple[Any, ...] | None) -> None:
    def require(holds: bool, wanted: str) -> None:
        if not holds:
            raise ParameterError(f"{name} must be {wanted}; got {value!r}.")

    if name == "data" and isinstance(value, str) and value:
        require(Path(value).is_file(), "an existing file")
    if name in _SHARED_RANGES and isinstance(value, int | float):
        allowed, wanted = _SHARED_RANGES[name]
        require(allowed(value), wanted)
    if limits and isinstance(limits[0], str):
        require(value in limits, "one of " + ", ".join(map(repr, limits)))
    elif limits:
        lowest, highest = limits
        require(lowest is None or value >= lowest, f"at least {lowest}")
        require(highest is None or value <= highest, f"at most {highest}")


def _check_size(values: dict[str, Any]) -> None:
    """Refuse on a lower estimate of the cost. The solvers, which know it better, check again."""

    def largest(*names: str) -> float:
        numbers = [x for name in names for x in _elements(values.get(name)) if isinstance(x, int)]
        return float(min(max(numbers, default=1), 10**90))

    sizes = ("n", "ns", "dim", "steps", "batch_size", "repetitions")
    what = "A run with " + ", ".join(
        f"{name} = {values[name]}" for name in sizes if values.get(name)
    )
    sample, repetitions = largest("n", "ns") * largest("dim"), largest("repetitions")
    check_work(repetitions * max(sample, largest("steps") * largest("batch_size")), what)
    check_memory(8 * max(sample, repetitions), what)
