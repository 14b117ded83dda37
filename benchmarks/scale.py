"""Time and memory on big tables. Run as a script, it measures one table."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse

import images
import peers
from sklearn_boruta_metrics import BorutaSelector

TALL = [(n_rows, 100) for n_rows in (100, 1000, 10_000, 100_000, 1_000_000)]
WIDE = [(200, n_columns) for n_columns in (100, 1000, 10_000, 100_000)]
PLANTED = 10


def _megabytes(field):
    """Ask Linux; getrusage would report the parent process's peak."""
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) * 1024 / 1e6


def _table(n_rows, n_columns, fill):
    rng = np.random.default_rng(0)
    if fill < 1:
        X = sparse.random(n_rows, n_columns, fill, "csr", np.float32, rng)
        return X, 30 * X[:, :PLANTED].sum(axis=1).A1 + rng.normal(size=n_rows) > 0
    X, y = rng.standard_normal((n_rows, n_columns), np.float32), rng.integers(2, size=n_rows)
    X[:, :PLANTED] += y[:, None] * (1.2 if n_rows <= 200 else 0.5)
    return X, y


def _measure(n_jobs, n_rows, n_columns, fill=1):
    X, y = _table(n_rows, n_columns, fill)
    before = _megabytes("VmRSS")
    BorutaSelector().fit(*_table(100, 400, 1))
    start = time.perf_counter()
    selector = BorutaSelector(n_jobs=n_jobs, random_state=0).fit(X, y)
    return {
        "table": f"{n_rows:,} x {n_columns:,}" + (f", {fill:.1%} filled" if fill < 1 else ""),
        "seconds": time.perf_counter() - start,
        "extra MB": round(_megabytes("VmHWM") - before),
        "runs": selector.n_iter_,
        f"found of {PLANTED}": int(selector.support_[:PLANTED].sum()),
        "false": int(selector.support_[PLANTED:].sum()),
    }


def _in_a_new_process(shape, n_jobs=2, **variables):
    command = [sys.executable, __file__, json.dumps([n_jobs, *shape])]
    return json.loads(subprocess.check_output(command, env=os.environ | variables))


def scale():
    """One float32 table with ten planted columns per process; "extra" is peak memory above it.

    The last two columns say how many times longer one job and the last release take.
    """
    from matplotlib.figure import Figure

    shapes = [*TALL, *WIDE, (120_000, 450), (50_000, 50), (50_000, 50_000, 0.001)]
    rows = {shape: _in_a_new_process(shape) for shape in shapes}
    for shape, row in rows.items():
        one_job = _in_a_new_process(shape, n_jobs=1)
        before = _in_a_new_process(shape, PYTHONPATH=peers.previous_release())
        for label, other in (("one job", one_job), (peers.PREVIOUS, before)):
            row[label] = f"{other['seconds'] / row['seconds']:.2f}x"

    figure = Figure(figsize=(6.5, 3.8), layout="constrained")
    ax = figure.subplots()
    for series, label in ((TALL, "100 columns, more rows"), (WIDE, "200 rows, more columns")):
        seconds = [rows[shape]["seconds"] for shape in series]
        ax.loglog(np.prod(series, axis=1), seconds, "o-", label=label)
    ax.set(xlabel="Cells in the table", ylabel="Seconds per fit, two jobs")
    ax.grid(alpha=0.3)
    ax.legend()
    images.save(figure, "scale")
    return rows.values()


if __name__ == "__main__":
    print(json.dumps(_measure(*json.loads(sys.argv[1]))))
