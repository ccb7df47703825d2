"""The functions that derived code calls. None overflows early, and most compile to SIMD."""

import math
import sys
from typing import Any

import numpy as np

from pairlib._base.compiling import inlined
from pairlib._base.exp import exp as _exp


def execute(source: str) -> dict[str, Any]:
    """Run derived code, and return what it defines."""
    names = {"__name__": __name__, "elementary": sys.modules[__name__], "math": math, "np": np}
    exec(compile(source, "<formula>", "exec"), names)
    return names


@inlined
def exp(x: float) -> float:
    return math.inf if x > 709 else _exp(x)[0]


@inlined
def tanh(x: float) -> float:
    small, rest = _exp(-2 * abs(x))
    return math.copysign(rest / (1 + small), x)


@inlined
def softplus(x: float) -> float:
    """log(1 + exp(x))."""
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


@inlined
def expit(x: float) -> float:
    """1 / (1 + exp(-x))."""
    small = _exp(-abs(x))[0]
    return (small if x < 0 else 1.0) / (1 + small)


@inlined
def chain(outer: float, inner: float) -> float:
    """Multiply two derivatives, of which a zero beats an infinity or NaN.

    So a case that is not taken adds nothing, and a norm has the slope 0 at its kink.
    """
    return 0.0 if (outer == 0) | (inner == 0) else outer * inner
