"""Argument checks. Every error names the argument."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Choice = TypeVar("Choice")


def integer(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)


def number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    if not least <= float(value) <= most:
        limits = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise ValueError(f"{name} must be {limits}, not {value!r}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if number(name, value) <= 0:
        raise ValueError(f"{name} must be positive, not {value!r}")
    return float(value)


def one_of(name: str, value: Choice, choices: Collection[Any]) -> Choice:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
    return value


def finite(name: str, values: ArrayLike) -> Array:
    """Return float64 values that the kernels accept: contiguous, writable and finite."""
    if hasattr(values, "toarray"):
        raise ValueError(
            f"{name} cannot be sparse: give its .toarray(). Only AUCMaximizer and PairwiseRanker "
            "take sparse rows"
        )
    try:
        array: Array = np.require(values, np.float64, ["C", "W", "E"])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(f"{name} holds NaN or infinity, first at index {where}")
    return array


def samples(sample: ArrayLike) -> Array:
    """Return one sample, or a stack of them, with shape (samples, n, width)."""
    array = finite("sample", sample)
    if array.ndim not in (2, 3) or 0 in (array.shape[-1], len(array)):
        raise ValueError(
            f"sample must have shape (n, width) or (repetitions, n, width), not {array.shape}"
        )
    if array.shape[-2] < 2:
        raise ValueError(f"sample has n = {array.shape[-2]}, but a pair needs two points")
    return array.reshape(-1, *array.shape[-2:])


def rows(name: str, values: ArrayLike, count: int, length: int) -> Array:
    """Return a fresh (count, length) array from one row, or from a row per repetition."""
    array = finite(name, values)
    if array.shape not in ((length,), (1, length), (count, length)):
        raise ValueError(
            f"{name} must have shape ({length},) or ({count}, {length}), not {array.shape}"
        )
    return np.array(np.broadcast_to(array, (count, length)), order="C")
