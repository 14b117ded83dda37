"""scikit-survival's models as the estimator."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import fit

pytest.importorskip("sksurv")
from sksurv import ensemble, linear_model, svm, tree

MODELS = {
    "cox": (lambda: linear_model.CoxnetSurvivalAnalysis(alphas=[0.005]), 12),
    "pipeline": (lambda: make_pipeline(StandardScaler(), linear_model.CoxPHSurvivalAnalysis()), 1),
    "tree": (lambda: tree.SurvivalTree(min_samples_leaf=20, low_memory=True), 6),
    "forest": (
        lambda: ensemble.RandomSurvivalForest(5, max_depth=3, max_features=0.7, low_memory=True),
        2,
    ),
    "times": (lambda: svm.FastSurvivalSVM(rank_ratio=0.0, fit_intercept=True), 2),
}


def censored(rng, n_rows=400):
    """Column 0 drives the event, and column 1 only the censoring."""
    X = rng.normal(size=(n_rows, 6))
    failure, leaving = rng.exponential(np.exp(-1.5 * X[:, 0])), rng.exponential(np.exp(2 * X[:, 1]))
    return X, np.rec.fromarrays([failure < leaving, np.minimum(failure, leaving)])


@pytest.mark.parametrize("name", MODELS)
def test_what_drives_the_event_is_confirmed_and_what_drives_the_censoring_is_not(rng, name):
    make, n_tables = MODELS[name]
    fits = [fit(*censored(rng), estimator=make(), maxRuns=20) for _ in range(n_tables)]
    assert {selector.task_ for selector in fits} == {"survival"}
    assert all(selector.support_[0] for selector in fits)
    assert sum(selector.support_[1] for selector in fits) <= 1 + n_tables // 10


def test_weights_and_groups_count(rng):
    X, y = censored(rng, 900)
    is_heavy = np.arange(900) % 3 == 0
    X[~is_heavy, 0] *= -1
    weights, groups = np.where(is_heavy, 1, 1e-4), np.arange(900) // 9
    model = tree.SurvivalTree(max_depth=2, low_memory=True)
    assert fit(X, y, weights, groups, estimator=model, maxRuns=12).support_[0]


@pytest.mark.parametrize("importance", ["impurity", "shap"])
def test_importances_that_would_count_the_censoring_are_refused(rng, importance):
    model = ensemble.GradientBoostingSurvivalAnalysis()
    with pytest.raises(ValueError, match=r'drives the censoring. Use importance="permutation"'):
        fit(*censored(rng), estimator=model, importance=importance)
