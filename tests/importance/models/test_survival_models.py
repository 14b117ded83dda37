"""scikit-survival's models as the estimator."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from test_losses import censored, rows_with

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


@pytest.mark.parametrize("name", MODELS)
def test_what_drives_the_event_is_confirmed_and_what_drives_the_censoring_is_not(rng, name):
    make, n_tables = MODELS[name]
    fits = [fit(*censored(rng), estimator=make(), maxRuns=20) for _ in range(n_tables)]
    assert {selector.task_ for selector in fits} == {"survival"}
    assert all(selector.support_[0] for selector in fits)
    assert sum(selector.support_[1] for selector in fits) <= 1 + n_tables // 10


@pytest.mark.parametrize("wrap", [clone, lambda model: make_pipeline(StandardScaler(), model)])
@pytest.mark.parametrize("model", [linear_model.IPCRidge(), svm.NaiveSurvivalSVM()])
def test_a_model_with_the_tags_of_another_task_works(rng, model, wrap):
    selector = fit(*censored(rng, 200), estimator=wrap(model), maxRuns=12)
    assert selector.task_ == "survival"
    assert selector.ranking_[0] == selector.ranking_.min()


def test_a_lone_event_is_no_error(rng):
    X, y = censored(rng, 60)
    y["event"] = np.arange(60) == np.argmin(y["time"])
    assert not fit(X, y, estimator=tree.SurvivalTree(), maxRuns=12).hits_.any()


def test_weights_reach_a_survival_tree(rng):
    X, y = censored(rng)
    weights, received = rng.uniform(1, 2, len(y)), []

    class Recording(tree.SurvivalTree):
        def fit(self, X, y, sample_weight=None):
            received.append((y["time"], sample_weight))
            return super().fit(X, y, sample_weight)

    model = Recording(max_depth=2, low_memory=True)
    assert fit(X, y, weights, np.arange(len(y)) // 8, estimator=model, maxRuns=20).support_[0]
    assert received
    for times, given in received:
        expected = weights[rows_with(times, y)]
        assert given / given.sum() == pytest.approx(expected / expected.sum())
