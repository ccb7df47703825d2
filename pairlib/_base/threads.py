"""Run kernel calls on threads, in pieces short enough for Ctrl-C and a progress bar."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tqdm import tqdm

from pairlib._base.limits import core_count, setting

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# About a twentieth of a second. Pieces depend on the problem alone, never on the thread count,
# so that sums are rounded the same way on every machine.
PIECE_WORK = 2e7
PATIENCE = 2.0  # Seconds before a progress bar appears.


def thread_count() -> int:
    if not os.environ.get("PAIRLIB_THREADS"):
        return core_count()
    return max(1, int(setting("PAIRLIB_THREADS", 1)))


def pieces(count: int, work_each: float, multiple: int = 1) -> list[slice]:
    """Split ``range(count)`` into slices of about ``PIECE_WORK`` operations."""
    size = multiple * max(1, int(PIECE_WORK / max(work_each * multiple, 1)))
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def each(
    function: Callable[[Piece], Result],
    items: Sequence[Piece],
    label: str | None = None,
    threaded: bool = True,
) -> Iterator[Result]:
    """Yield ``function(item)`` in order, under a progress bar if there is a label.

    Only kernels that release the GIL gain from the threads.
    """
    if len(items) == 1:
        yield function(items[0])
        return
    threads = thread_count() if threaded else 1
    pool = ThreadPoolExecutor(threads)  # It starts no thread until it is given work.
    try:
        with progress(len(items), label) as bar:
            for result in (pool.map if threads > 1 else map)(function, items):
                bar.update()
                yield result
    finally:
        pool.shutdown(cancel_futures=True)


def progress(total: float, label: str | None) -> "tqdm[Any]":
    """Return a progress bar that appears only once the work has taken a while."""
    hidden = label is None or os.environ.get("PAIRLIB_PROGRESS") == "0"
    large = bool(total > 9999)
    return tqdm(
        total=total, desc=label, delay=PATIENCE, leave=False, unit_scale=large, disable=hidden
    )
