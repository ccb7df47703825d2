"""The pairwise loss: a value, a gradient, and what is known about them."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.compiling import kernel, plain, pointer

Objective: TypeAlias = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True, eq=False)
class Loss:
    """A pairwise loss f(w; z, z'), where z and z' are rows of a sample.

    Parameters
    ----------
    value
        ``value(w, z, z2, params)`` returns f. All four are vectors. Numba compiles it.
    gradient
        ``gradient(w, z, z2, params, out)`` writes the gradient in w to ``out``, which arrives
        filled with zeros. Numba compiles it.
    dim
        The length of w, or a function that gives it from the length of a row.
    params
        Numbers handed to both functions. Changing them needs no new compilation.
    lipschitz, smoothness
        L and β, where they are known to hold for every pair.
    symmetric
        Whether f(w; z, z') = f(w; z', z). If so, a sum over pairs does half the work.
    convex
        Whether f is convex in w. If so, ERM needs one start only.
    closed_form
        A short cut for the empirical risk. Given samples (repetitions, n, width) and ``params``,
        it returns a function from w (repetitions, dim) to the risks and their gradients.
    """

    value: Callable[[Array, Array, Array, Array], float]
    gradient: Callable[[Array, Array, Array, Array, Array], None]
    dim: int | Callable[[int], int]
    _: KW_ONLY
    params: Sequence[float] | Array = ()
    lipschitz: float | None = None
    smoothness: float | None = None
    symmetric: bool = False
    convex: bool = False
    closed_form: Callable[[Array, Array], Objective] | None = None
    # What the fast paths may assume of a built-in loss. Not an argument, so that
    # dataclasses.replace drops it along with the functions that it describes.
    _structure: Any = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("value", "gradient"):
            if not callable(getattr(self, name)):
                raise TypeError(f"{name} must be a function, not {getattr(self, name)!r}")
        object.__setattr__(self, "params", checks.finite("params", self.params).flatten())

    def values(self, w: ArrayLike, z: ArrayLike, z2: ArrayLike) -> Array:
        """Return f(w; z, z2). The three broadcast over all axes but their last."""
        shape, arrays = self._aligned(w, z, z2)
        out = np.empty(len(arrays[0]))
        _values(pointer(self.value, "value"), *arrays, self._params, out)
        return out.reshape(shape)

    def gradients(self, w: ArrayLike, z: ArrayLike, z2: ArrayLike) -> Array:
        """Return the gradient of f(w; z, z2) in w, broadcast as in ``values``."""
        shape, arrays = self._aligned(w, z, z2)
        out = np.zeros_like(arrays[0])
        _gradients(pointer(self.gradient, "gradient"), *arrays, self._params, out)
        return out.reshape(*shape, out.shape[-1])

    @property
    def _params(self) -> Array:
        return np.require(self.params, np.float64, ["W"])

    def _dimension(self, rows: Array) -> int:
        """Return the length of w for these rows, after trying the loss on two of them.

        Compiled code neither checks indices nor passes on exceptions, so the trial is in Python.
        """
        width = rows.shape[-1]
        dim = checks.integer("dim", self.dim(width) if callable(self.dim) else self.dim, 1)
        z, z2 = rows.reshape(-1, width)[[0, -1]] if rows.size else np.zeros((2, width))
        try:
            with np.errstate(all="ignore"):
                plain(self.value)(np.zeros(dim), z, z2, self._params)
                returned = plain(self.gradient)(np.zeros(dim), z, z2, self._params, np.zeros(dim))
        except ArithmeticError:  # Compiled code gives inf or NaN here, which the solvers report.
            return dim
        except (IndexError, TypeError, ValueError) as error:
            raise ValueError(
                f"the loss fails on w of length {dim} and sample rows of length {width}: {error}"
            ) from error
        if returned is not None:
            raise ValueError("gradient must write its result to `out`, and return nothing")
        return dim

    def _aligned(
        self, w: ArrayLike, z: ArrayLike, z2: ArrayLike
    ) -> tuple[tuple[int, ...], tuple[Array, Array, Array]]:
        given = [np.atleast_1d(checks.finite(*named)) for named in (("w", w), ("z", z), ("z2", z2))]
        wanted = (self._dimension(given[1]), given[1].shape[-1])
        if (given[0].shape[-1], given[2].shape[-1]) != wanted:
            raise ValueError(f"w and z2 must have lengths {wanted[0]} and {wanted[1]}")
        shape = np.broadcast_shapes(*(array.shape[:-1] for array in given))
        flat = [
            np.array(np.broadcast_to(a, (*shape, a.shape[-1])), order="C").reshape(-1, a.shape[-1])
            for a in given
        ]
        return shape, (flat[0], flat[1], flat[2])


@kernel
def _values(value: Any, w: Array, z: Array, z2: Array, params: Array, out: Array) -> None:
    for row in range(len(w)):
        out[row] = value(w[row], z[row], z2[row], params)


@kernel
def _gradients(gradient: Any, w: Array, z: Array, z2: Array, params: Array, out: Array) -> None:
    for row in range(len(w)):
        gradient(w[row], z[row], z2[row], params, out[row])
