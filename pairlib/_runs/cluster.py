"""Run tasks on Dask workers. Files travel with the tasks, so no shared file system is needed."""

import os
import sys
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

from pairlib._runs.kernel import Execution, execute
from pairlib._runs.tasks import Task, digest, library_digest, versions

try:
    import distributed
except ImportError:
    raise ValueError(
        "--scheduler needs Dask: run 'python -m pip install distributed', or install pairlib "
        "with its 'dask' extra."
    ) from None


def on_cluster(tasks: list[Task], address: str) -> Generator[tuple[Task, Execution]]:
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            print("The scheduler has no workers yet. Waiting for one.", file=sys.stderr)
        sent: dict[Path, Any] = {}

        def send(path: Path) -> Any:
            # As a task, not scattered: the scheduler can then restore it when a worker dies.
            if path not in sent:
                sent[path] = client.submit(bytes, path.read_bytes())
            return sent[path]

        waiting, running = {}, distributed.as_completed(loop=client.loop)
        for task in tasks:
            files = {name: send(Path(name)) for name in task.files}
            files |= {name: send(path) for name, path in task.modules.items()}
            values = (task.notebook.text, task.values, task.parameters, task.output)
            future = client.submit(_work, *values, files, _software(), pure=False)
            waiting[future.key] = task
            running.add(future)
        for future in running:
            task = waiting.pop(future.key)
            try:
                execution, output = future.result()
            except Exception as error:  # the point kept killing workers, or the cluster is gone
                execution = Execution(task.notebook.text, f"{type(error).__name__}: {error}")
                output = None
            if task.output and output is not None:
                Path(task.output).write_bytes(output)
            future.release()
            yield task, execution


def _software() -> dict[str, str]:
    return versions() | {"pairlib source": library_digest()[:12]}


def _work(
    text: str,
    values: dict[str, Any],
    parameters: dict[str, Any],
    output: str | None,
    files: dict[str, bytes],
    software: dict[str, str],
) -> tuple[Execution, bytes | None]:
    """On a worker: rebuild the task's files in an empty folder, and run it there."""
    for name, version in software.items():
        if (here := _software().get(name)) != version:
            return Execution(text, f"The worker has {name} {here}, and not {version}."), None
    worker = distributed.get_worker()
    key = worker.get_current_task()

    def cancelled() -> bool:
        return getattr(worker.state.tasks.get(key), "state", "cancelled") == "cancelled"

    with tempfile.TemporaryDirectory(prefix="pairlib-") as scratch:
        cwd = Path(scratch)
        moved = {name: _place(name, content, cwd) for name, content in files.items()}
        if output:
            moved[output] = Path(output).name
        values = dict(values)
        for name, value in parameters.items():
            if (local := _renamed(value, moved)) != value:
                values[name] = local
        threads = int(os.environ.get("PAIRLIB_THREADS") or 1)
        execution = execute(
            text, values, cwd=cwd, notebook_folder=cwd, threads=threads, cancelled=cancelled
        )
        written = cwd / moved[output] if output else None
        return execution, written.read_bytes() if written and written.is_file() else None


def _place(name: str, content: bytes, cwd: Path) -> str:
    """Put a file where the notebook will find it, never outside `cwd`, and return its name."""
    path = Path(name)
    if path.is_absolute() and path.is_file() and path.read_bytes() == content:
        return name
    if path.is_absolute() or ".." in path.parts:
        name = f"{digest(name)[:8]}/{path.name}"
    (cwd / name).parent.mkdir(parents=True, exist_ok=True)
    (cwd / name).write_bytes(content)
    return name


def _renamed(value: Any, moved: dict[str, str]) -> Any:
    if isinstance(value, list):
        return [_renamed(element, moved) for element in value]
    return moved.get(value, value) if isinstance(value, str) else value
