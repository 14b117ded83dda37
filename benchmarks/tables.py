"""The benchmark tables: the standard workloads, public data, and harder kinds of signal."""

import importlib
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

# A directory with workloads.py and data/. Peers' processes inherit the variable.
SHARED = Path(os.environ.get("BORUTA_BENCHMARK_DATA", Path(__file__).parents[2] / "shared"))
MADELON = [28, 48, 64, 105, 128, 153, 241, 281, 318, 336]
MADELON += [338, 378, 433, 442, 451, 453, 455, 472, 475, 493]


def workloads():
    sys.path.append(str(SHARED))
    return importlib.import_module("workloads")


def read(name, complete=False):
    frame = pd.read_csv(SHARED / "data" / f"{name}.csv.gz", keep_default_na=False, na_values=[""])
    frame = frame.dropna(subset=None if complete else "target")
    return frame.drop(columns="target"), frame["target"]


def make(name, seed):
    """Return X, y and the mask of the relevant columns. An integer y means classes."""
    if name == "madelon":
        X, y = read(name)
        return X[:2000].to_numpy(float).copy(), y[:2000].to_numpy(), np.isin(range(500), MADELON)
    if name not in SIGNALS:
        return workloads().make(name, seed)
    rng = np.random.default_rng(seed)
    X, y, n_relevant = SIGNALS[name](rng)
    order = rng.permutation(X.shape[1])
    return np.ascontiguousarray(X[:, order]), y, order < n_relevant


def _classes(rng, log_odds):
    return (log_odds + rng.logistic(size=len(log_odds)) > 0).astype(int)


def rare_effects(rng):
    X = rng.normal(size=(5000, 70))
    X[:, :4] = rng.random((5000, 4)) < 0.01
    return X, _classes(rng, 3 * X[:, :4].sum(axis=1) + X[:, 4] - 1), 5


def thresholds(rng):
    X = rng.exponential(size=(2500, 90))
    return X, _classes(rng, 2.5 * (X[:, :5] > 3.2).sum(axis=1) - 1), 5


def three_way(rng):
    X = rng.uniform(-1, 1, size=(3000, 16))
    return X, _classes(rng, 3 * np.sign(X[:, :3].prod(axis=1))), 3


def many_classes(rng):
    X, y = rng.normal(size=(2400, 80)), rng.integers(40, size=2400)
    X[:, :12] += 1.5 * (y[:, None] == 3 * np.arange(12))
    return X, y, 12


def correlated_blocks(rng):
    factors = rng.normal(size=(250, 40))
    X = np.repeat(factors, 8, axis=1) + 0.5 * rng.normal(size=(250, 320))
    return X, _classes(rng, 1.5 * factors[:, :3].sum(axis=1)), 24


def redundant_copies(rng):
    X = rng.normal(size=(700, 120))
    X[:, :30], X[:, 30:36] = X[:, [0]], X[:, [30]]
    return X, _classes(rng, 2 * X[:, 0] + X[:, 30] + X[:, 36]), 37


SIGNALS = {
    signal.__name__: signal
    for signal in (
        rare_effects,
        thresholds,
        three_way,
        many_classes,
        correlated_blocks,
        redundant_copies,
    )
}
