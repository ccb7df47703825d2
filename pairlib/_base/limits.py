"""Refuse at once what the machine could never finish."""

import os

import psutil


class LimitError(ValueError):
    """A request needs more work or memory than the limits allow."""


def setting(variable: str, default: float) -> float:
    text = os.environ.get(variable) or default
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise ValueError(f"{variable} must be a positive number, not {text!r}")


def check_work(operations: float, what: str) -> None:
    limit = setting("PAIRLIB_MAX_WORK", 1e12)
    if operations > limit:
        raise LimitError(
            f"{what} would take about {operations:.2g} operations ({operations / 3.6e12:.2g} hours "
            f"at 1e9 a second), and the limit is {limit:.2g}. Ask for less, or set the "
            "environment variable PAIRLIB_MAX_WORK to a larger number."
        )


_MACHINE_GIB = psutil.virtual_memory().total / 2**30


def check_memory(n_bytes: float, what: str) -> None:
    limit = setting("PAIRLIB_MAX_MEMORY", _MACHINE_GIB)
    if n_bytes / 2**30 > limit:
        raise LimitError(
            f"{what} would need about {n_bytes / 2**30:.3g} GiB of memory, and the limit is "
            f"{limit:.3g} GiB. Ask for less, or set the environment variable PAIRLIB_MAX_MEMORY "
            "to a larger number of GiB."
        )
