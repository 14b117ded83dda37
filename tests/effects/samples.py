import numpy as np
import pandas as pd

from helpers import fit
from sklearn_boruta_metrics._effects.sample import Sample
from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows.structure import RowStructure


def sample_of(X, y, size=4096, seed=0, **metadata):
    data = read_dataset(read_table(X), y, **metadata)
    return Sample.draw(data, RowStructure.of_groups(data.groups), size, seed)


def explain(X, y, covariates=None, **arguments):
    """Explain every column, whatever the test on it would say."""
    selector = fit(X, y, maxRuns=1, min_features=X.shape[1], covariates=covariates)
    return selector.explain(X, y, **arguments)


def normal_columns(rng, n_rows, names="abc"):
    return pd.DataFrame(rng.normal(size=(n_rows, len(names))), columns=list(names))


def censored(log_hazards, rng):
    failure, censoring = rng.exponential(np.exp([-log_hazards, np.zeros(len(log_hazards))]))
    return np.rec.fromarrays([failure < censoring, np.minimum(failure, censoring)])
