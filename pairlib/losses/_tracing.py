"""Call a reader's formula on symbols, and refuse it if it branches on one."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np
import sympy
from sympy.logic.boolalg import Boolean

ADVICE = """It is called on SymPy symbols, so write
  sympy.Piecewise((a, u > 0), (b, True)) for `a if u > 0 else b`,
  sympy.Eq(y, y2) and sympy.Ne(y, y2) for the conditions `y == y2` and `y != y2`,
  sympy.Max, sympy.Min, sympy.sign, sympy.exp and so on for those of Python, math and NumPy,
  np.vectorize(sympy.tanh)(v) for np.tanh of an array."""

_TESTS = ("__eq__", "__ne__", "__hash__", "__bool__", "equals")
_ONE_AT_A_TIME = threading.RLock()


def trace(f: Callable[..., Any], arguments: list[Any]) -> Any:
    """Return the SymPy expression that f gives."""
    expression, again = (_called(f, [np.copy(given)[()] for given in arguments]) for _ in range(2))
    if expression != again:
        raise ValueError("the formula differs from call to call. Does it draw random numbers?")
    return expression


def _called(f: Callable[..., Any], arguments: list[Any]) -> Any:
    names = set(map(str, np.hstack(arguments)))
    try:
        with _ONE_AT_A_TIME, _tests_refused(sympy.Expr, names), _tests_refused(Boolean, names):
            returned = f(*arguments)
    except (TypeError, AttributeError) as error:
        raise TypeError(f"the formula cannot be used: {error}.\n{ADVICE}") from error
    except (IndexError, ValueError) as error:
        shapes = ", ".join(str(np.shape(argument)) for argument in arguments)
        raise ValueError(f"the formula fails on arguments of shapes {shapes}: {error}") from error
    if isinstance(returned, np.ndarray) and returned.size == 1:
        returned = returned.item()
    if not isinstance(returned, sympy.Expr | int | float):
        kind = type(returned).__name__
        raise TypeError(f"the formula must return one number, not a {kind}.\n{ADVICE}")
    return sympy.sympify(returned)


@contextmanager
def _tests_refused(kind: type, names: set[str]) -> Iterator[None]:
    """Make `y == 1`, `y in {0, 1}`, `if y` and `y.is_positive` raise, as `if y > 0` does.

    On our symbols, which are real and have these names, they would just go one way. SymPy itself
    needs them, and so may other threads, or a reader's own symbols in ``subs({x: u})``.
    ``kind`` is the class of SymPy's quantities, or that of its conditions.
    """

    def refuse(value: Any, fault: str) -> None:
        symbols = value.free_symbols if _is_the_formula(sys._getframe(2)) else ()
        if any(symbol.assumptions0.get("real") and str(symbol) in names for symbol in symbols):
            raise TypeError(fault)

    def guarded(test: Callable[..., Any]) -> Callable[..., Any]:
        def method(value: Any, *other: Any, **options: Any) -> Any:
            refuse(value, "it tests a symbol for equality, for membership or for truth")
            return test(value, *other, **options)

        return method

    def attribute(value: Any, name: str) -> Any:
        answer = object.__getattribute__(value, name)
        if answer is None and name.startswith("is_"):  # That is SymPy's "it depends".
            refuse(value, f"it asks a symbol for {name}, which depends on its value")
        return answer

    guards = {name: guarded(getattr(kind, name, lambda _: True)) for name in _TESTS}
    guards["__getattribute__"] = attribute
    own = {name: vars(kind)[name] for name in guards if name in vars(kind)}
    for name, guard in guards.items():
        setattr(kind, name, guard)
    try:
        yield
    finally:
        for name in guards:
            delattr(kind, name)
        for name, method in own.items():
            setattr(kind, name, method)


def _is_the_formula(frame: FrameType | None) -> bool:
    """Whether this code runs for the formula, and not within a call to SymPy."""
    while frame and not frame.f_globals.get("__name__", "").startswith("sympy."):
        if frame.f_code is _called.__code__:
            return True
        frame = frame.f_back
    return False
