"""Turn Python functions into what the cached kernels call.

Losses reach the kernels as function pointers. A jitted function passed as an argument would
defeat numba's disk cache, and one called as a global would go stale when its file is edited.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

import numba
from numba.core.errors import NumbaError

Function = TypeVar("Function", bound=Callable[..., Any])

_VECTOR = numba.float64[::1]
_SIGNATURES = {
    "value": numba.float64(*[_VECTOR] * 4),
    "gradient": numba.void(*[_VECTOR] * 5),
    "track": numba.float64(*[_VECTOR] * 2),
}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. A kernel may call kernels of its own file only."""
    return _jit(function)


def vectorised(function: Function) -> Function:
    """A kernel whose sums may be reordered, which SIMD needs. NaN and infinity keep their rules."""
    return _jit(function, fastmath={"reassoc", "contract"})


def inlined(function: Function) -> Function:
    """A helper that becomes part of its caller's loop, but keeps its own order of operations."""
    return _jit(function, fastmath={"contract"}, forceinline=True)


def allocation_free(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to each row it slices."""
    return _jit(function, _nrt=False)


def _jit(function: Function, **options: Any) -> Function:
    jitted = numba.njit(function, cache=True, nogil=True, error_model="numpy", **options)
    return cast(Function, jitted)


def plain(function: Function) -> Function:
    """Return the Python function behind a jitted one."""
    return cast(Function, getattr(function, "py_func", function))


@lru_cache(maxsize=256)
def pointer(function: Callable[..., Any], role: str) -> Any:
    """Compile a loss's value or gradient, or a tracked quantity, to a function pointer."""
    function = plain(function)
    # A reader's function is never cached on disk: it may read globals that have changed since.
    ours = str(function.__module__).startswith("pairlib.")
    try:
        return numba.cfunc(_SIGNATURES[role], cache=ours, error_model="numpy")(function)
    except (NumbaError, TypeError) as error:
        raise TypeError(
            f"numba cannot compile the {role} function {function.__name__!r}. It may use loops, "
            f"math, most of NumPy, and helpers decorated with numba.njit.\n{error}"
        ) from None
