import numpy as np
import pytest

from sklearn_boruta_metrics import BorutaSelector


def fit(X, y, sample_weight=None, groups=None, **parameters):
    selector = BorutaSelector(**{"random_state": 0, **parameters})
    return selector.fit(X, y, sample_weight=sample_weight, groups=groups)


def chosen(selector):
    return set(selector.get_support(indices=True).tolist())


def assert_same_fit(a, b):
    np.testing.assert_array_equal(a.ImpHistory_, b.ImpHistory_)
    np.testing.assert_array_equal(a.decision_, b.decision_)
    np.testing.assert_array_equal(a.ranking_, b.ranking_)


def correlation(X, y):
    return np.abs(np.corrcoef(np.asarray(X, float).T, y)[-1, :-1])


def thorough(*cases):
    return [pytest.param(case, marks=pytest.mark.thorough) for case in cases]
