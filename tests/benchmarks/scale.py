"""CPU time and peak memory at two sizes, each in a fresh process. The memory figure needs Linux."""

import os
import subprocess
import sys
from pathlib import Path

# Each is a call to time, given `scale`.
CASES = {
    "SGD, by steps": "jobs.sgd(None, scale=scale)[0]",
    "SGD, reader's loss": "jobs.sgd(None, jobs.readers_loss, scale)[0]",
    "stability": "jobs.stability(None, scale)[0]",
    "risk_large": "jobs.large_risk('logistic', 'two', 10**5 * scale)[0]",
    "risk_ranked": "jobs.large_risk('logistic', 'distinct', 10**5 * scale)[0]",
    "risk_tails": "jobs.large_risk('entropy', 'cauchy', 10**5 * scale)[0]",
    "AUC, logistic": "partial(pl.AUCMaximizer().fit, *jobs.labelled(10**5 * scale))",
    "AUC, hinge": "partial(pl.AUCMaximizer('hinge').fit, *jobs.labelled(10**5 * scale))",
    "AUC, sparse": "partial(pl.AUCMaximizer().fit, *jobs.sparse_labelled(2000 * scale))",
}
PROGRAM = """
import resource, timeit, time
from functools import partial
import jobs, pairlib as pl
scale = {scale}
seconds = min(timeit.repeat({call}, timer=time.process_time, number=1, repeat=3))
print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""
ONE_THREAD = {"PAIRLIB_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def measure(call, scale):
    printed = subprocess.check_output(
        [sys.executable, "-c", PROGRAM.format(call=call, scale=scale)],
        cwd=Path(__file__).parent,
        env=os.environ | ONE_THREAD | {"PAIRLIB_PROGRESS": "0"},
    )
    seconds, peak = map(float, printed.split())
    return f"{seconds:9.3f} s{peak:6.0f} MiB"


if __name__ == "__main__":
    print(f"{'job':20}{'base size':>21}{'ten times':>21}")
    for name in sys.argv[1:] or CASES:
        print(f"{name:20}{measure(CASES[name], 1)}{measure(CASES[name], 10)}", flush=True)
