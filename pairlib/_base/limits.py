"""What the machine offers this process, and a quick refusal of what it could never finish."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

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


def check_memory(n_bytes: float, what: str) -> None:
    limit = setting("PAIRLIB_MAX_MEMORY", usable_memory() / 2**30)
    if n_bytes / 2**30 > limit:
        raise LimitError(
            f"{what} would need about {n_bytes / 2**30:.3g} GiB of memory, and the limit is "
            f"{limit:.3g} GiB. Ask for less, or set the environment variable PAIRLIB_MAX_MEMORY "
            "to a larger number of GiB."
        )


@cache
def core_count() -> int:
    """The cores that this process may use: joblib sees affinity and a container's quota."""
    import joblib  # here, since a notebook's kernel is told its threads and need not load it

    cores = joblib.cpu_count()
    return min(cores, int(setting("SLURM_CPUS_ON_NODE", cores)))


@cache
def usable_memory() -> int:
    """The machine's memory in bytes, or less if a container or a SLURM job is given less."""
    per_node, per_core, cores = (
        int(os.environ.get(f"SLURM_{name}") or 0)
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    of_job = 2**20 * (per_node or per_core * cores)  # Zero stands for all of the node's memory.
    limits = [psutil.virtual_memory().total, of_job, *_control_group_limits(Path("/"))]
    return int(min(limit for limit in limits if limit))


def _control_group_limits(root: Path) -> Iterator[int]:
    """Linux's memory limits on this process's control group and on those above it."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controller, group = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                file = root / "sys/fs/cgroup" / controller / folder / name
                if os.access(file, os.R_OK) and (text := file.read_text().strip()).isdecimal():
                    yield int(text)
