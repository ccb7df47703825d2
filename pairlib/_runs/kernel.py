"""Execute one notebook through papermill, in a fresh kernel that cannot outlive us."""

import logging
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from papermill.iorw import LocalHandler, papermill_io

# ipykernel watches for its parent's death from a thread, which a compiled loop can starve.
# On Linux, prctl(PR_SET_PDEATHSIG, SIGKILL) leaves that to the system.
_LAUNCHER = """
import ctypes, os, sys
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(1, 9)
    if os.getppid() != int(os.environ["JPY_PARENT_PID"]):
        sys.exit(1)
sys.path += [os.getcwd(), os.environ["PAIRLIB_NOTEBOOK_FOLDER"]]
from ipykernel.kernelapp import launch_new_instance
launch_new_instance()
"""
# The order of a threaded BLAS's sums, and so its last digits, depend on the number of threads.
_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
_ENVIRONMENT = dict.fromkeys([*_BLAS_THREADS, "VECLIB_MAXIMUM_THREADS"], "1") | {
    "PAIRLIB_PROGRESS": "0",
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",
}

# Papermill's shared file handler changes the whole process's folder around each read and write,
# which races with other threads. A handler of our own, for our scratch files, never does.
_SCRATCH_PREFIX = "pairlib-"
papermill_io.register(str(Path(tempfile.gettempdir(), _SCRATCH_PREFIX)), LocalHandler())


@dataclass(frozen=True)
class Execution:
    text: str  # the notebook, as far as it got
    error: str | None
    seconds: float = 0.0


def execute(
    text: str,
    values: dict[str, Any],
    *,
    cwd: Path,
    notebook_folder: Path,
    threads: int,
    cancelled: Callable[[], bool],
) -> Execution:
    """Run a notebook with the given parameters. A failure is returned, not raised."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    done = threading.Event()
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX) as scratch:
        environment = _ENVIRONMENT | {
            "IPYTHONDIR": scratch,  # so that no start-up file of the user's takes part
            "PAIRLIB_NOTEBOOK_FOLDER": str(notebook_folder),
            "PAIRLIB_THREADS": str(threads),
        }

        class OwnKernel(AsyncKernelManager):
            """Runs this very interpreter, whatever kernelspecs are installed."""

            def __init__(self, **options: Any) -> None:
                # Unix sockets cannot race for a port, but their paths must be short.
                if os.name == "posix" and len(os.fsencode(scratch)) < 90:
                    options |= {"transport": "ipc", "ip": f"{scratch}/socket"}
                super().__init__(connection_file=f"{scratch}/kernel.json", **options)
                threading.Thread(target=self._watch, daemon=True).start()

            @property
            def kernel_spec(self) -> KernelSpec:
                command = [sys.executable, "-P", "-c", _LAUNCHER, "-f", "{connection_file}"]
                return KernelSpec(argv=command, env=environment, language="python")

            async def _async_interrupt_kernel(self) -> None:
                """A shutdown starts with this, and a finished kernel may log it as an error."""

            def _watch(self) -> None:
                while not done.wait(0.2):
                    if cancelled() and (process := getattr(self.provisioner, "process", None)):
                        process.kill()

        source, result = Path(scratch, "in.ipynb"), Path(scratch, "out.ipynb")
        source.write_text(text, encoding="utf-8")
        error, start = None, time.perf_counter()
        try:
            papermill.execute_notebook(
                source,
                result,
                values,
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                kernel_manager_class=OwnKernel,
                resources={"metadata": {"path": str(cwd)}},
            )
        except papermill.PapermillExecutionError as failure:
            error = re.sub(r"\x1b\[[0-9;]*m", "", f"{failure.ename}: {failure.evalue}")
        except Exception as failure:  # the kernel died, or never started
            error = f"{type(failure).__name__}: {failure}"
        finally:
            done.set()
        executed = result.read_text(encoding="utf-8") if result.exists() else text
        return Execution(executed, error, time.perf_counter() - start)
