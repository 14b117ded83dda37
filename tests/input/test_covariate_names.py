"""Which columns `covariates` stands for."""

import numpy as np
import pandas as pd
import pytest

from sklearn_boruta_metrics._input.covariates import read_covariates
from sklearn_boruta_metrics._input.table import read_table

NAMES = ["age", "site", "gene"]


def positions(covariates, labels):
    X = np.eye(3) if labels is None else pd.DataFrame(np.eye(3), columns=labels)
    found = read_covariates(covariates, read_table(X))
    assert found.dtype == np.intp
    return found.tolist()


@pytest.mark.parametrize(
    ("covariates", "labels", "expected"),
    [
        (None, NAMES, []),
        ([], None, []),
        ("site", NAMES, [1]),
        (("site", "age", 1), NAMES, [0, 1]),
        (pd.Index(["gene"]), NAMES, [2]),
        (np.int64(0), None, [0]),
        (np.array([-1, 0]), None, [0, 2]),
        (1, [0, 1, 2], [1]),
        (2024, [2023, 2024, 2025], [1]),
        (("a", 2), [("a", 1), ("a", 2), ("b", 1)], [1]),
    ],
)
def test_names_and_positions(covariates, labels, expected):
    assert positions(covariates, labels) == expected


@pytest.mark.parametrize(
    ("covariates", "labels", "message"),
    [
        ("Age", NAMES, "'Age', which is no column of X. Did you mean 'age'"),
        ([[0]], NAMES, "no column of X. Pass names or positions"),
        ("age", None, "X has no column names"),
        (0.5, None, "whole-number positions"),
        (3, NAMES, "from 0 to 2"),
        (-4, None, "from 0 to 2"),
        (np.array([True, False, False]), NAMES, "For a mask"),
        (1, [1, 2, 3], "position of one column of X and the name of another"),
        (NAMES, NAMES, "every column"),
    ],
)
def test_anything_else_is_refused(covariates, labels, message):
    with pytest.raises(ValueError, match=message):
        positions(covariates, labels)
