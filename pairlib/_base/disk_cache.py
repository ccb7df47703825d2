"""Numba's disk cache, made safe to rely on.

Numba itself refuses to import a cached function that has nowhere to be stored, fails on a damaged
file, and watches only a kernel's own source, not that of the kernels which it calls.
"""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from numba.core import caching

_FunctionCache: Any = caching.FunctionCache  # It has no type annotations.


def keep_on_disk(dispatcher: Any) -> None:
    """Cache what a jitted function compiles, if there is a writable place for it."""
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(dispatcher.py_func)


class _Cache(_FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        others = [_checksum(name) for name in sorted(_called_modules(function.__module__))]
        self._cache_file._source_stamp = (self._cache_file._source_stamp, others)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Damaged bytes can make unpickling raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk only means compiling again next time.
            super().save_overload(sig, data)


def _called_modules(module: str) -> set[str]:
    """Return our other modules whose compiled code this one imports, directly or through them."""
    compiled = [v for v in vars(sys.modules[module]).values() if "numba" in type(v).__module__]
    homes = {str(getattr(value, "__module__", "")) for value in compiled} - {module}
    ours = {home for home in homes if home.startswith("pairlib.")}
    return ours.union(*map(_called_modules, ours))


@cache
def _checksum(module: str) -> int:
    return crc32(Path(str(sys.modules[module].__file__)).read_bytes())
