"""scikit-survival's models as the estimator."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import fit
from sklearn_boruta_metrics._importance.models.losses import Rows, survival_loss
from sklearn_boruta_metrics._importance.models.measures import permutation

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
    return X, np.rec.fromarrays(
        [failure < leaving, np.minimum(failure, leaving)], names="event,time"
    )


@pytest.mark.parametrize("name", MODELS)
def test_what_drives_the_event_is_confirmed_and_what_drives_the_censoring_is_not(rng, name):
    make, n_tables = MODELS[name]
    fits = [fit(*censored(rng), estimator=make(), maxRuns=20) for _ in range(n_tables)]
    assert {selector.task_ for selector in fits} == {"survival"}
    assert all(selector.support_[0] for selector in fits)
    assert sum(selector.support_[1] for selector in fits) <= 1 + n_tables // 10


def importances(predict, X, y, weights, rng):
    rows = Rows(X, y, weights, None)
    return permutation(survival_loss(SimpleNamespace(predict=predict), rows, rows, rng))


def test_a_model_that_leans_on_the_censoring_gives_it_no_importance(rng):
    def risk(X):  # right only where follow-up is long, as a survival tree's tends to be
        return np.where(X[:, 1] > 0, X[:, 0], -X[:, 0] * 0.1)

    cause, censoring, *_ = np.mean(
        [importances(risk, *censored(rng, 2000), None, rng) for _ in range(20)], axis=0
    )
    assert cause > 0.2
    assert abs(censoring) < 0.015


def test_light_rows_hardly_count(rng):
    (X, y), is_heavy = censored(rng, 3000), np.arange(3000) % 3 == 0
    X[~is_heavy, 0] *= -1
    weighted = importances(lambda X: X[:, 0], X, y, np.where(is_heavy, 1, 1e-4), rng)
    heavy_only = importances(lambda X: X[:, 0], X[is_heavy], y[is_heavy], None, rng)
    assert weighted[0] == pytest.approx(heavy_only[0], abs=0.15)


def test_a_lone_event_is_no_error(rng):
    X, y = censored(rng, 60)
    y["event"] = np.arange(60) == np.argmin(y["time"])
    assert not fit(X, y, estimator=tree.SurvivalTree(), maxRuns=12).hits_.any()


def test_weights_and_groups_reach_the_model(rng):
    weights, groups = rng.uniform(1, 2, 400), np.arange(400) // 8
    model = tree.SurvivalTree(max_depth=2, low_memory=True)
    assert fit(*censored(rng), weights, groups, estimator=model, maxRuns=20).support_[0]


@pytest.mark.parametrize("importance", ["impurity", "shap"])
def test_importances_that_would_count_the_censoring_are_refused(rng, importance):
    model = ensemble.GradientBoostingSurvivalAnalysis()
    with pytest.raises(ValueError, match=r'drives the censoring. Use importance="permutation"'):
        fit(*censored(rng), estimator=model, importance=importance)
