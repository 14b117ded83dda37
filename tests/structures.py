import numpy as np
from scipy.signal import lfilter

from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows.inference import find_structure


def structure_of(X, y, groups=None, covariates=None, rows="auto"):
    data = read_dataset(read_table(X), y, groups=groups, covariates=covariates)
    return find_structure(data, rows)[1]


def slow(rng, n=1000, p=20, memory=0.9):
    """Return autoregressive series of variance 1, a column each."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(n, p)), axis=0)
