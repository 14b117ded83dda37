"""scikit-survival's models as the estimator."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import fit
from sklearn_boruta_metrics._input.hazard import martingale_residuals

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


def test_a_model_that_leans_on_the_censoring_does_not_get_it_confirmed(rng):
    class TrustsLongFollowUp(BaseEstimator):
        """Sees the true risk only where follow-up is long, as a survival tree tends to."""

        def fit(self, X, y):
            self.cause_ = np.argmax(X.T @ (martingale_residuals(y["event"], y["time"])))
            self.follow_up_ = np.argmax(X.T @ np.log(y["time"]))
            return self

        def predict(self, X):
            return X[:, self.cause_] * (X[:, self.follow_up_] > 0)

    fits = [fit(*censored(rng, 2000), estimator=TrustsLongFollowUp(), maxRuns=20) for _ in range(8)]
    n_confirmed = np.sum([selector.support_ for selector in fits], axis=0)
    assert n_confirmed[0] == 8
    assert n_confirmed[1] <= 4  # the model's only other column, so it has no shadow to beat


def test_a_lone_event_is_no_error(rng):
    X, y = censored(rng, 60)
    y["f0"] = np.arange(60) == np.argmin(y["f1"])
    assert not fit(X, y, estimator=tree.SurvivalTree(), maxRuns=12).hits_.any()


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
