"""Call a reader's formula on symbols, check it, and write its value and gradient as functions."""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import sympy

from pairlib._base.checks import Array
from pairlib._base.compiling import pointer
from pairlib._base.seeds import generator
from pairlib.losses._code import Code
from pairlib.losses._elementary import execute

_ADVICE = """It is called on SymPy symbols, so write
  sympy.Piecewise((a, u > 0), (b, True)) for `a if u > 0 else b`,
  sympy.Eq(y, y2) and sympy.Ne(y, y2) for the conditions `y == y2` and `y != y2`,
  sympy.Max, sympy.Min, sympy.sign, sympy.exp and so on for those of Python, math and NumPy,
  np.vectorize(sympy.tanh)(v) for np.tanh of an array."""


def derive_loss(f: Callable[..., Any], dim: int, width: int) -> dict[str, Any]:
    """Return the functions ``value`` and ``gradient`` of f(w, z, z2)."""
    arrays = []
    loads: dict[Any, str] = {}
    for name, length in [("w", dim), ("z", width), ("z2", width)]:
        symbols = sympy.symbols(f"{name}_:{length}", real=True)
        arrays.append(np.array(symbols))
        loads |= {symbol: f"{symbol} = {name}[{k}]" for k, symbol in enumerate(symbols)}
    code = _code(_expression(f, arrays), symbols=list(loads), dim=dim)
    opening = [line for symbol, line in loads.items() if symbol in code.inputs]
    lines, slopes = code.gradient()
    stores = [f"out[{k}] = {slope}" for k, slope in enumerate(slopes)]
    functions = execute(
        _function("value(w, z, z2, params)", [*opening, *code.lines, f"return {code.result}"])
        + _function("gradient(w, z, z2, params, out)", [*opening, *lines, *stores])
    )
    value = pointer(functions["value"], "value")
    for point in _probes(f, dim, width):
        _compare(f, point, value(*point, np.zeros(0)))
    return functions


def derive_margin(phi: Callable[[Any], Any]) -> str:
    """Return the source of the functions ``value(u)`` and ``slope(u)``."""
    u = sympy.Symbol("u", real=True)
    expression = _expression(phi, [u])
    code = _code(expression, symbols=[u], dim=1)
    for margin in _special_numbers(phi):
        _compare(phi, [margin], expression.subs(u, margin))
    lines, (slope,) = code.gradient()
    value = _function("value(u)", [*code.lines, f"return {code.result}"])
    return value + _function("slope(u)", [*lines, f"return {slope}"])


def _function(signature: str, lines: list[str]) -> str:
    return "\n    ".join([f"def {signature}:", *lines]) + "\n"


def _expression(f: Callable[..., Any], arguments: list[Any]) -> Any:
    try:
        returned = f(*arguments)
    except (TypeError, AttributeError) as error:
        raise TypeError(f"the formula cannot be used: {error}.\n{_ADVICE}") from error
    except (IndexError, ValueError) as error:
        shapes = ", ".join(str(np.shape(argument)) for argument in arguments)
        raise ValueError(f"the formula fails on arguments of shapes {shapes}: {error}") from error
    if isinstance(returned, np.ndarray) and returned.size == 1:
        returned = returned.item()
    if not isinstance(returned, sympy.Expr | int | float):
        kind = type(returned).__name__
        raise TypeError(f"the formula must return one number, not a {kind}.\n{_ADVICE}")
    return sympy.sympify(returned)


def _code(expression: Any, symbols: list[Any], dim: int) -> Code:
    """Return the code of an expression of these symbols, whose first ``dim`` are the weights."""
    code = Code(expression, symbols[:dim])
    if strangers := code.inputs.difference(symbols):
        names = ", ".join(sorted(map(str, strangers)))
        raise ValueError(f"the formula has symbols of its own, {names}: give them numbers")
    if not code.varies:
        raise ValueError(f"the formula does not depend on its first argument.\n{_ADVICE}")
    return code


def _compare(f: Callable[..., Any], point: Sequence[Any], derived: Any) -> None:
    """Refuse a formula that takes another branch on numbers than it took on symbols.

    On symbols, `if y == y2` and `if y` raise nothing: they just go one way.
    """
    try:
        with np.errstate(all="ignore"):
            direct, derived = float(np.asarray(f(*deepcopy(point))).item()), float(derived)
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        return  # The point is outside the formula's domain, or it takes only symbols.
    if math.isfinite(direct) and not math.isclose(direct, derived, rel_tol=1e-6, abs_tol=1e-9):
        raise ValueError(
            f"the formula gives {direct:.6g} on numbers where on symbols it gives {derived:.6g}. "
            f"Does it test for equality, or draw random numbers?\n{_ADVICE}"
        )


def _special_numbers(f: Callable[..., Any]) -> list[float]:
    """Return the numbers that f is likely to compare something with."""
    written = getattr(getattr(f, "__code__", None), "co_consts", ())
    return sorted({-1.0, 0.0, 1.0, *(float(c) for c in written if isinstance(c, int | float))})


def _probes(f: Callable[..., Any], dim: int, width: int) -> Iterator[tuple[Array, Array, Array]]:
    """Yield points (w, z, z2) whose rows are tied in some columns, or hold a special number."""
    rng, columns = generator(0, "probes"), np.arange(width)
    w, (z, z2) = rng.uniform(0.1, 1, dim) / math.sqrt(dim), rng.uniform(0.1, 1, (2, width))
    some = rng.random((4, width)) < 0.5
    for tied in [columns == 0, columns == width - 1, columns >= 0, *some]:
        yield w, z, np.where(tied, z, z2)
    for number in _special_numbers(f):
        yield w, np.full(width, number), z2
        yield w, z, np.full(width, number)
