"""Load a million rows of 20 columns, beside pandas: ``python tests/benchmarks/loading.py``.

Each load has a process of its own, so that its peak memory, imports included, is its own.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

ROWS, COLUMNS, BLOCK, ROUNDS = 1_000_000, 20, 10_000, 7
READERS = {
    "pandas": ("from pandas import read_csv as read", "table.to_numpy()[:, :-1]"),
    "pairlib": ("from pairlib import load_dataset as read", "table.X"),
}
MEASURE = """
import json, resource, sys, time, numpy
{}
began = time.process_time()
table = read(sys.argv[1])
seconds = time.process_time() - began
unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
print(json.dumps([seconds, peak / 1e9, numpy.nansum({})]))
"""


def write(path, blanks, decimals):
    """One random block of rows, repeated. With blanks, 1% of each feature's cells are NA."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(BLOCK, COLUMNS - 1)).round(decimals)
    values[rng.random(values.shape) < 0.01 * blanks] = np.nan
    block = pd.DataFrame(values).add_prefix("x").assign(y=rng.integers(2, size=BLOCK))
    header, body = block.to_csv(index=False, na_rep="NA").split("\n", 1)
    with path.open("w") as file:
        file.writelines([header + "\n", *[body] * (ROWS // BLOCK)])


def measure(reader, path):
    command = [sys.executable, "-c", MEASURE.format(*READERS[reader]), str(path)]
    return json.loads(subprocess.check_output(command))


def compare(blanks, decimals=6):
    """Return each reader's least CPU seconds and peak gigabytes."""
    with TemporaryDirectory() as folder:
        write(path := Path(folder, "table.csv"), blanks, decimals)
        rounds = [[measure(reader, path) for reader in READERS] for _ in range(ROUNDS)]
    theirs, ours = np.min(rounds, axis=0)
    np.testing.assert_allclose(ours[2], theirs[2], rtol=1e-9)
    return {"pandas": theirs[:2], "pairlib": ours[:2]}


if __name__ == "__main__":
    for blanks in (False, True):
        found = compare(blanks, *map(int, sys.argv[1:]))
        figures = [f"{name} {s:.2f} s, {gb:.2f} GB" for name, (s, gb) in found.items()]
        time, memory = found["pairlib"] / found["pandas"]
        print(f"blanks={blanks}: {'; '.join(figures)}; time {time:.2f}x, memory {memory:.2f}x")
