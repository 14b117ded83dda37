"""Weights and groups reach every part of a model, and the caller sets no requests."""

import pickle

import numpy as np
import pytest
from sklearn import config_context, ensemble, linear_model
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_selection import RFE, RFECV, SelectFromModel
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from helpers import fit
from sklearn_boruta_metrics import cross_validated_report, get_scorer
from sklearn_boruta_metrics._support.metadata import check_takes_weights, routed


def catboost():
    model = pytest.importorskip("catboost").CatBoostRegressor
    return model(iterations=10, depth=2, learning_rate=0.5, verbose=0, allow_writing_files=False)


def scaled(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


def search(model, grid=None, **settings):
    return GridSearchCV(model, grid or {}, cv=GroupKFold(2), error_score="raise", **settings)


MODELS = {
    "plain": Ridge,
    "pipeline": lambda: scaled(scaled(Ridge())),
    "voting": lambda: ensemble.VotingRegressor([("a", Ridge()), ("b", scaled(Ridge()))]),
    "stacking": lambda: ensemble.StackingRegressor([("a", scaled(Ridge()))], cv=2),
    "stacked classes": lambda: ensemble.StackingClassifier([("a", LogisticRegression())], cv=2),
    "target": TransformedTargetRegressor,
    "rfe": lambda: RFE(Ridge()),
    "rfecv": lambda: RFECV(Ridge(), cv=GroupKFold(2)),
    "selection": lambda: make_pipeline(SelectFromModel(Ridge()), Ridge()),
    "one against the rest": lambda: OneVsRestClassifier(LogisticRegression()),
    "calibrated": lambda: CalibratedClassifierCV(scaled(LogisticRegression()), cv=2),
    "bagging": lambda: scaled(ensemble.BaggingRegressor(DecisionTreeRegressor(max_depth=1))),
    "bagged pipeline": lambda: ensemble.BaggingRegressor(scaled(Ridge()), 3),
    "lasso path": lambda: linear_model.LassoCV(cv=GroupKFold(2)),
    "ridge path": lambda: scaled(linear_model.RidgeCV()),
    "search": lambda: search(scaled(Ridge())),
    "named score": lambda: search(Ridge(), scoring="neg_mean_squared_error"),
    "unweighted score": lambda: search(Ridge(), scoring=["r2", "neg_max_error"], refit="r2"),
    "our score": lambda: search(Ridge(), scoring=get_scorer("mae")),
    "candidates": lambda: search(scaled(Ridge()), {"model": [linear_model.Lasso(0.01)]}),
    "adaboost": lambda: ensemble.AdaBoostRegressor(n_estimators=3),
    "adaboost inside": lambda: search(
        scaled(ensemble.AdaBoostRegressor()), {"model__n_estimators": [3]}
    ),
    "catboost": catboost,
    "catboost inside": lambda: search(scaled(catboost()), {"model__depth": [1]}),
}


@pytest.fixture
def contested(rng):
    """Most rows say that y follows the first column; the heavy ones say the opposite."""
    X, is_heavy = rng.normal(size=(300, 2)), np.arange(300) % 3 == 0
    y = ((X[:, 0] > 0) != is_heavy).astype(int)
    return X, y, np.where(is_heavy, 1, 1e-4), np.arange(300) // 30


@pytest.mark.parametrize("name", MODELS)
def test_weights_and_groups_are_delivered(contested, name):
    X, y, weights, groups = contested
    model = MODELS[name]()
    before = pickle.dumps(model)
    check_takes_weights(model)
    with routed(model, weights, groups) as (fitted, metadata):
        fitted.fit(X, y, **metadata)
    assert np.mean((fitted.predict(X) > 0.5) == (X[:, 0] < 0)) > 0.8
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("is_on", [False, True])
@pytest.mark.parametrize("name", ["voting", "rfecv", "adaboost"])
def test_the_selector_routes_whatever_the_global_setting(contested, name, is_on):
    with config_context(enable_metadata_routing=is_on):
        selector = fit(*contested, estimator=MODELS[name](), maxRuns=10)
    assert selector.decision_[0] == "Confirmed"


class Witness(BaseEstimator):
    """Passes X on, if it is told its rows' weights and groups, which X holds."""

    def fit(self, X, y, sample_weight=None, groups=None):
        np.testing.assert_array_equal(np.c_[sample_weight, groups], X)
        return self

    def fit_transform(self, X, y, **metadata):
        return self.fit(X, y, **metadata).transform(X)

    def transform(self, X):
        return X


WRAPPERS = {
    "columns": lambda step: make_pipeline(make_column_transformer((step, [0, 1])), Ridge()),
    "union": lambda step: make_pipeline(make_union(step, StandardScaler()), Ridge()),
    "target": lambda step: TransformedTargetRegressor(make_pipeline(step, Ridge())),
    "search": lambda step: GridSearchCV(make_pipeline(step, Ridge()), {}, error_score="raise"),
    "stacking": lambda step: ensemble.StackingRegressor([("a", make_pipeline(step, Ridge()))]),
    "adaboost": lambda step: make_pipeline(step, ensemble.AdaBoostRegressor(n_estimators=2)),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_report_reaches_a_step_inside_any_wrapper(rng, name):
    weights, groups = rng.uniform(1, 2, 60), np.arange(60) // 6
    model, X, y = WRAPPERS[name](Witness()), np.c_[weights, groups], rng.uniform(50, 60, 60)
    cross_validated_report(model, X, y, cv=2, sample_weight=weights, groups=groups)
    with pytest.raises(AssertionError):
        clone(model).fit(X, y)


def test_a_part_that_declines_goes_without(contested):
    X, y, weights, groups = contested
    with config_context(enable_metadata_routing=True):
        model = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), Ridge())
    with routed(model, weights, groups) as (fitted, metadata):
        fitted.fit(X, y, **metadata)
    assert fitted[0].mean_ == pytest.approx(X.mean(axis=0))
    assert fitted[1].coef_[0] < 0


DECLINERS = {
    "plain": Ridge,
    "logistic": LogisticRegression,
    "lasso path": lambda: linear_model.LassoCV(cv=GroupKFold(2)),
    "ridge path": lambda: linear_model.RidgeCV(scoring="r2"),
    "bagging": lambda: ensemble.BaggingRegressor(DecisionTreeRegressor(max_depth=1)),
    "calibrated": lambda: CalibratedClassifierCV(LogisticRegression(), cv=2),
    "adaboost": lambda: ensemble.AdaBoostRegressor(n_estimators=3),
}


@pytest.mark.parametrize("wrap", [clone, scaled])
@pytest.mark.parametrize("name", DECLINERS)
def test_a_predictor_that_declines_goes_without(contested, name, wrap):
    X, y, weights, groups = contested
    with config_context(enable_metadata_routing=True):
        model = wrap(DECLINERS[name]().set_fit_request(sample_weight=False))
    with routed(model, weights, groups) as (fitted, metadata):
        fitted.fit(X, y, **metadata)
    assert np.mean((fitted.predict(X) > 0.5) == (X[:, 0] > 0)) > 0.6


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("name", ["scorer", "plain", "ridge path", "adaboost"])
def test_a_score_is_weighted_unless_it_declines(contested, name, is_weighted):
    X, y, weights, groups = contested
    request = {"sample_weight": is_weighted}
    with config_context(enable_metadata_routing=True):
        if name == "scorer":
            model = search(Ridge(), scoring=make_scorer(r2_score).set_score_request(**request))
        else:
            model = search(DECLINERS[name]())
            model.estimator.set_score_request(**request)
    with routed(model, weights, groups) as (fitted, metadata):
        fitted.fit(X, y, **metadata)
    # The fit follows the heavy rows, so it is worse than a constant on most of the rest.
    assert (fitted.best_score_ > 0) == is_weighted


@pytest.mark.parametrize(
    "wrap",
    [
        scaled,
        search,
        TransformedTargetRegressor,
        lambda model: ensemble.VotingRegressor([("a", Ridge()), ("b", model)]),
        lambda model: ensemble.StackingRegressor([("a", Ridge())], model),
    ],
)
def test_weights_that_a_predictor_cannot_take_are_refused(contested, wrap):
    X, y, weights, groups = contested
    with pytest.raises(ValueError, match=r"KNeighborsRegressor\.fit does not take it"):
        cross_validated_report(
            wrap(KNeighborsRegressor()), X, y, sample_weight=weights, groups=groups
        )
