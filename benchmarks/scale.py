"""Time and memory on big tables."""

import multiprocessing
import pickle
import re
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure

from sklearn_boruta_metrics import BorutaSelector
from sklearn_boruta_metrics._boruta.dispatch import Dispatcher

TALL = [(n_rows, 100) for n_rows in (100, 1000, 10_000, 100_000, 1_000_000)]
WIDE = [(200, n_columns) for n_columns in (100, 1000, 10_000, 100_000)]
PLANTED = 10


def _megabytes(field):
    """Ask Linux; getrusage would report the parent process's peak."""
    return (
        int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
    )


def _measure(shape):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal(shape, np.float32), rng.integers(2, size=shape[0])
    X[:, :PLANTED] += y[:, None] * (1.2 if shape[0] <= 200 else 0.5)
    before = _megabytes("VmRSS")
    BorutaSelector().fit(X[:100, :5], y[:100])
    start = time.perf_counter()
    selector = BorutaSelector(n_jobs=2, random_state=0).fit(X, y)
    seconds = time.perf_counter() - start
    peak = _megabytes("VmHWM")

    # What a cluster would be sent: the table once, then each run.
    sizes = []

    class Measured(Exception):
        pass

    def measure_first_run(dispatcher, runs, *_):
        run = next(iter(runs))
        began = time.perf_counter()
        answer = dispatcher._importance(run)
        sizes.append(time.perf_counter() - began)
        sizes.extend(len(pickle.dumps(part)) for part in (dispatcher._importance, (run, answer)))
        raise Measured

    with patch.object(Dispatcher, "__call__", measure_first_run), suppress(Measured):
        BorutaSelector(n_jobs=2).fit(X, y)
    return {
        "table": f"{shape[0]:,} x {shape[1]:,}",
        "seconds": seconds,
        "runs": selector.n_iter_,
        f"found of {PLANTED}": selector.support_[:PLANTED].sum(),
        "false": selector.support_[PLANTED:].sum(),
        "extra MB": round(peak - before),
        "input MB": round(X.nbytes / 1e6),
        "first run, s": sizes[0],
        "sent once, MB": sizes[1] / 1e6,
        "per run, kB": round(sizes[2] / 1e3),
    }


def scale():
    """One float32 table with ten planted columns per process; "extra" is peak memory above it."""
    shapes = [*TALL, *WIDE, (120_000, 450)]
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        rows = dict(zip(shapes, pool.map(_measure, shapes), strict=True))
    figure = Figure(figsize=(6.5, 3.8), layout="constrained")
    ax = figure.subplots()
    for series, label, style in (
        (TALL, "100 columns, more rows", "o-"),
        (WIDE, "200 rows, more columns", "s-"),
    ):
        ax.loglog(
            np.prod(series, axis=1),
            [rows[shape]["seconds"] for shape in series],
            style,
            label=label,
        )
    ax.set(xlabel="Cells in the table", ylabel="Seconds per fit, two jobs")
    ax.grid(alpha=0.3)
    ax.legend()
    figure.savefig(Path(__file__).parents[1] / "docs" / "images" / "scale.png", dpi=100)
    return rows.values()
