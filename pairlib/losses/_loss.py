"""The pairwise loss: a value, a gradient, and what is known about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from numbers import Real
from operator import methodcaller
from typing import Any, TypeAlias

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.compiling import kernel, naming_failures, pointer
from pairlib._base.snapshot import snapshot
from pairlib.losses import _penalty
from pairlib.losses._formula import Formula

Objective: TypeAlias = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True, eq=False)
class Generated:
    """A value or gradient that we write from a formula. Unlike the code itself, this pickles.

    ``write(width)`` returns both functions by their roles, for rows of that length.
    """

    write: Callable[[int], Mapping[str, Callable[..., Any]]]
    role: str

    def compiled(self, width: int) -> Any:
        return pointer(self.write(width)[self.role], self.role)

    def __call__(self, w: Array, z: Array, z2: Array, *rest: Array) -> Any:
        return self.compiled(len(z))(w, z, z2, *rest)


@dataclass(frozen=True, eq=False)
class Loss:
    """A pairwise loss f(w; z, z'), where z and z' are rows of a sample.

    Its functions see global variables as they are when it is made. A solver first tries its
    gradient, and its promises of symmetry and convexity, on the sample.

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

    Notes
    -----
    If ``dataclasses.replace`` changes a function or ``params``, the old L and β are dropped: state
    them again if they hold. Another function drops ``closed_form`` too.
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
    # dataclasses.replace hands this on, which shows the copy what it has inherited.
    _original: "Loss | None" = field(default=None, repr=False)
    # These are not arguments, so that dataclasses.replace drops them with what they describe.
    _structure: Any = field(default=None, init=False, repr=False)  # What fast paths may assume.
    _recipe: Any = field(default=None, init=False, repr=False)  # The public call that made it.
    _unpenalised: Any = field(default=None, init=False, repr=False)
    _functions: dict[str, Any] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        functions: dict[str, Any] = {"value": self.value, "gradient": self.gradient}
        for name, function in functions.items():
            if not callable(function):
                raise TypeError(f"{name} must be a function, not {function!r}")
        self._with(
            params=checks.finite("params", self.params).flatten(),
            _functions={name: snapshot(function) for name, function in functions.items()},
        )
        self._drop_what_is_stale()

    def _drop_what_is_stale(self) -> None:
        old, stale = self._original or self, []
        if (self.value, self.gradient) != (old.value, old.gradient):
            stale = ["lipschitz", "smoothness", "closed_form"]
        elif not np.array_equal(self.params, old.params):
            stale = ["lipschitz", "smoothness"]
        self._with(**{name: None for name in stale if getattr(self, name) is getattr(old, name)})
        # Each is a new object, so that an equal number which is stated again is not taken for it.
        known = {name: getattr(self, name) for name in ("lipschitz", "smoothness")}
        self._with(_original=self, **{k: v + 0.0 for k, v in known.items() if isinstance(v, Real)})

    def _with(self, **attributes: Any) -> "Loss":
        vars(self).update(attributes)
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Store the call that made the loss, so that a pickle names nothing private."""
        if self._recipe:
            return {"recipe": cloudpickle.dumps(self._recipe)}
        return {k: v for k, v in vars(self).items() if k not in ("_functions", "_original")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._with(**(vars(cloudpickle.loads(state["recipe"])()) if "recipe" in state else state))
        self.__post_init__()

    def __deepcopy__(self, memo: Any) -> "Loss":
        return self  # So scikit-learn's clones share one derivation.

    @classmethod
    def from_formula(
        cls, f: Callable[[Any, Any, Any], Any], dim: int | Callable[[int], int], **known: Any
    ) -> "Loss":
        """Return the loss with this formula. SymPy derives the gradient, and Numba compiles both.

        That happens at first use, when the length of a row is known.

        Parameters
        ----------
        f
            ``f(w, z, z2)`` gets three NumPy arrays of SymPy symbols, and returns the loss. It may
            use arithmetic, ``@``, slices, loops and SymPy's functions. For a kink or a case, use
            ``Max``, ``Min``, ``Abs`` or ``Piecewise``.
        dim
            The length of w, at most 500, or a function that gives it from the length of a row.
        **known
            Any of ``lipschitz``, ``smoothness``, ``symmetric`` and ``convex``.
        """
        formula = Formula(f, dim)
        value, gradient = (Generated(formula.write, role) for role in ("value", "gradient"))
        loss = cls(value, gradient, formula.dimension if callable(dim) else dim, **known)
        # By its name, since cloudpickle would store the method's own code.
        call = methodcaller("from_formula", *formula.arguments, **known)
        return loss._with(_recipe=partial(call, cls))

    def penalised(self, ridge: ArrayLike) -> "Loss":
        """Return this loss plus ridge[k]·w[k]²/2 for each weight."""
        penalties = checks.finite("ridge", ridge).flatten()
        write = partial(_penalty._written, self)
        loss = Loss(
            Generated(write, "value"),
            Generated(write, "gradient"),
            partial(_penalty.dimension, self.dim, len(penalties)),
            params=np.append(penalties, self.params),
            symmetric=self.symmetric,
            convex=self.convex and bool((penalties >= 0).all()),
        )
        recipe = partial(methodcaller("penalised", penalties), self)
        return loss._with(_recipe=recipe, _unpenalised=self)

    def values(self, w: ArrayLike, z: ArrayLike, z2: ArrayLike) -> Array:
        """Return f(w; z, z2). The three broadcast over all axes but their last."""
        shape, arrays = self._aligned(w, z, z2)
        out = np.empty(len(arrays[0]))
        value = self._pointer("value", arrays[1].shape[1])
        with naming_failures():
            _values(value, *arrays, self._params, out)
        return out.reshape(shape)

    def gradients(self, w: ArrayLike, z: ArrayLike, z2: ArrayLike) -> Array:
        """Return the gradient of f(w; z, z2) in w, broadcast as in ``values``."""
        shape, arrays = self._aligned(w, z, z2)
        out = np.zeros_like(arrays[0])
        gradient = self._pointer("gradient", arrays[1].shape[1])
        with naming_failures():
            _gradients(gradient, *arrays, self._params, out)
        return out.reshape(*shape, out.shape[-1])

    @property
    def _params(self) -> Array:
        return np.require(self.params, np.float64, ["W"])

    def _pointer(self, role: str, width: int) -> Any:
        """Return the compiled "value" or "gradient", for rows of this length."""
        function = self._functions[role]
        if isinstance(function, Generated):
            return function.compiled(width)
        return pointer(function, role)

    def _dimension(self, rows: Array) -> int:
        """Return the length of w for these rows, after trying the loss on two of them."""
        width = rows.shape[-1]
        dim = checks.integer("dim", self.dim(width) if callable(self.dim) else self.dim, 1)
        pair = rows.reshape(-1, width)[[0, -1]] if rows.size else np.zeros((2, width))
        _try(self._functions["value"], dim, pair, self._params)
        if _try(self._functions["gradient"], dim, pair, self._params, np.zeros(dim)) is not None:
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


def _try(function: Callable[..., Any], dim: int, pair: Array, *rest: Array) -> Any:
    """Call a value or gradient in Python, whose errors say more than those of compiled code."""
    if isinstance(function, Generated):
        return None
    w, rows = np.zeros(dim), pair.copy()
    try:
        with np.errstate(all="ignore"):
            returned = function(w, *rows, *rest)
    except ArithmeticError:  # Compiled code raises it again, or gives an inf that gets reported.
        return None
    except Exception as error:
        raise ValueError(
            f"the loss fails on w of length {dim} and sample rows of length {len(pair[0])}: "
            f"{type(error).__name__}: {error}"
        ) from error
    if w.any() or (rows != pair).any():
        raise ValueError("the loss changes w, z or z2. Write v = z - z2, and not z -= z2")
    return returned


@kernel
def _values(value: Any, w: Array, z: Array, z2: Array, params: Array, out: Array) -> None:
    for row in range(len(w)):
        out[row] = value(w[row], z[row], z2[row], params)


@kernel
def _gradients(gradient: Any, w: Array, z: Array, z2: Array, params: Array, out: Array) -> None:
    for row in range(len(w)):
        gradient(w[row], z[row], z2[row], params, out[row])
