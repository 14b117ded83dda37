"""Every benchmark table by name: those that are generated, and public data sets."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from signals import SIGNALS
from workloads import HARDER, QUALITY, SPEED

# Peers' processes inherit the variable.
DATA = Path(os.environ.get("BORUTA_BENCHMARK_DATA", Path(__file__).parents[2] / "shared")) / "data"
MAKERS = SPEED | QUALITY | HARDER | SIGNALS
BUNDLED = ("digits", "breast_cancer")  # with scikit-learn
SOURCES = {
    "adult": "Becker and Kohavi 1996, UCI repository",
    "ames": "De Cock 2011, as in the R package modeldata",
    "california_housing": "Pace and Barry 1997, as in A. Géron's handson-ml2",
    "colon": "Alon et al. 1999, as in scikit-feature",
    "house_votes": "Schlimmer 1987, as in the R package mlbench",
    "leukemia": "Golub et al. 1999, as in scikit-feature",
    "madelon": "Guyon 2003, as in scikit-feature",
    "ozone": "Breiman and Friedman 1985, as in the R package mlbench",
    "shuttle": "NASA and J. Catlett, as in the R package mlbench",
    "sonar": "Gorman and Sejnowski 1988, as in the R package mlbench",
    "srx": "M. B. Kursa, in the R package Boruta",
    "titanic": "Kaggle's training part, as in A. Géron's handson-ml2",
}
REGRESSIONS = ("ames", "california_housing", "ozone")
MADELON = [28, 48, 64, 105, 128, 153, 241, 281, 318, 336]
MADELON += [338, 378, 433, 442, 451, 453, 455, 472, 475, 493]


def available(names):
    """Yield the names of the tables that can be had, and say where to get the others."""
    for name in names:
        if name in SOURCES and not (DATA / f"{name}.csv.gz").exists():
            print(
                f"Skipped {name} ({SOURCES[name]}): save it as data/{name}.csv.gz, with a column "
                "named target, in the directory that BORUTA_BENCHMARK_DATA names."
            )
        else:
            yield name


def read(name, complete=False):
    frame = pd.read_csv(DATA / f"{name}.csv.gz", keep_default_na=False, na_values=[""])
    frame = frame.dropna(subset=None if complete else "target")
    return frame.drop(columns="target"), frame["target"]


def as_numbers(X):
    """Encode a frame for tools that take only numbers: text by its codes, gaps by the median."""
    text = X.select_dtypes(exclude=["number", "bool"])
    X = X.assign(**{name: text[name].astype("category").cat.codes for name in text}).astype(float)
    return X.fillna(X.median()).to_numpy(copy=True)


def make(name, seed):
    """Return X, y and the mask of the relevant columns, if known. An integer y means classes."""
    if name in MAKERS:
        rng = np.random.default_rng(seed)
        X, y, n_relevant = MAKERS[name](rng)
        order = rng.permutation(X.shape[1])
        return np.ascontiguousarray(X[:, order]), y, order < n_relevant
    if name in BUNDLED:
        from sklearn import datasets  # not sooner: a first fit's time includes its imports

        return *getattr(datasets, f"load_{name}")(return_X_y=True), None
    X, y = read(name)
    X, y = as_numbers(X), y.to_numpy(float) if name in REGRESSIONS else y.factorize()[0]
    if name == "madelon":
        return X[:2000].copy(), y[:2000], np.isin(range(500), MADELON)
    return X, y, None


def is_regression(name):
    return make(name, 0)[1].dtype.kind == "f"
