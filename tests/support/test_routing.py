"""Weights and groups reach every part of a model, and the caller sets no requests."""

import pickle
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, ensemble, linear_model
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_selection import RFE, RFECV, SelectFromModel, SequentialFeatureSelector
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeRegressor

import boosters
from helpers import fit, thorough
from sklearn_boruta_metrics import cross_validated_report, get_scorer
from sklearn_boruta_metrics._support.metadata import Relay, check_takes_weights


def catboost(**settings):
    return boosters.catboost(allow_writing_files=False, **settings)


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
    "ridge folds": lambda: linear_model.RidgeCV(cv=GroupKFold(2)),
    "logistic path": lambda: linear_model.LogisticRegressionCV(Cs=[1e3], cv=GroupKFold(2)),
    "stacked by groups": lambda: ensemble.StackingRegressor([("a", Ridge())], cv=GroupKFold(2)),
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


@pytest.mark.filterwarnings("ignore::FutureWarning")  # of LogisticRegressionCV's defaults
@pytest.mark.parametrize("name", MODELS)
def test_weights_and_groups_are_delivered(contested, name):
    X, y, weights, groups = contested
    model = MODELS[name]()
    before = pickle.dumps(model)
    check_takes_weights(model)
    fitted = Relay(clone(model)).fit(X, y, weights, groups)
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


class Asking(Witness):
    """Names nothing in its signature, and says so by a request."""

    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}

    def fit(self, X, y, **metadata):
        return super().fit(X, y, **metadata)


WRAPPERS = {
    "columns": lambda step: make_pipeline(make_column_transformer((step, [0, 1])), Ridge()),
    "union": lambda step: make_pipeline(make_union(step, StandardScaler()), Ridge()),
    "target": lambda step: TransformedTargetRegressor(make_pipeline(step, Ridge())),
    "search": lambda step: GridSearchCV(make_pipeline(step, Ridge()), {}, error_score="raise"),
    "stacking": lambda step: ensemble.StackingRegressor([("a", make_pipeline(step, Ridge()))]),
    "adaboost": lambda step: make_pipeline(step, ensemble.AdaBoostRegressor(n_estimators=2)),
}


@pytest.mark.parametrize("step", [Witness, Asking])
@pytest.mark.parametrize("name", WRAPPERS)
def test_a_report_reaches_a_step_inside_any_wrapper(rng, name, step):
    weights, groups = rng.uniform(1, 2, 60), np.arange(60) // 6
    model, X, y = WRAPPERS[name](step()), np.c_[weights, groups], rng.uniform(50, 60, 60)
    cross_validated_report(model, X, y, cv=2, sample_weight=weights, groups=groups)
    with pytest.raises(AssertionError):
        clone(model).fit(X, y)


SELECTORS = {
    "from model": lambda: SelectFromModel(Ridge(), threshold=-np.inf, max_features=1),
    "rfe": lambda: RFE(Ridge(), n_features_to_select=1),
    "rfecv": lambda: RFECV(Ridge(), cv=GroupKFold(3)),
    "sequential": lambda: SequentialFeatureSelector(Ridge(), cv=GroupKFold(3)),
}
PLACES = {
    "step": lambda step: make_pipeline(step, Ridge()),
    "nested": lambda step: make_pipeline(make_pipeline(StandardScaler(), step), Ridge()),
    "columns": lambda step: make_pipeline(make_column_transformer((step, [0, 1])), Ridge()),
    "search": lambda step: search(make_pipeline(step, Ridge())),
}


@pytest.fixture
def divided(rng):
    """The first column is y on the heavy rows, and the second on the many light ones."""
    X, is_heavy = rng.normal(size=(300, 2)), np.arange(300) % 5 == 0
    y = np.where(is_heavy, X[:, 0], 3 * X[:, 1])
    return X, y, np.where(is_heavy, 10, 1e-4), np.arange(300) // 10


def pooled_r2(model, X, y, weights, groups):
    settings = {"cv": 2, "sample_weight": weights, "groups": groups, "metrics": ["r2"]}
    return cross_validated_report({"m": model}, X, y, **settings).scores.loc[("m", "r2"), "pooled"]


@pytest.mark.parametrize("place", ["step", *thorough("nested", "columns", "search")])
@pytest.mark.parametrize("name", SELECTORS)
def test_a_selecting_step_gets_weights_and_groups(divided, name, place):
    assert pooled_r2(PLACES[place](SELECTORS[name]()), *divided) > 0.95


@pytest.mark.parametrize("output", ["default", *thorough("pandas")])
@pytest.mark.parametrize("place", PLACES)
def test_a_weighted_report_names_the_columns_kept(divided, place, output):
    X, y, weights, groups = divided
    with config_context(transform_output=output):
        report = cross_validated_report(
            {"m": PLACES[place](SELECTORS["rfe"]())},
            pd.DataFrame(X, columns=["heavy", "light"]),
            y,
            cv=2,
            sample_weight=weights,
            groups=groups,
        )
    assert report.columns_kept["m"]["selected"].to_dict() == {"heavy": 2, "light": 0}


def weighted_r2(model, X, y, sample_weight=None):
    return r2_score(y, model.predict(X), sample_weight=sample_weight)


ALPHAS = [0.01, 1e6]
TUNERS = {
    "search": lambda scoring: search(Ridge(), {"alpha": ALPHAS}, scoring=scoring),
    "step": lambda scoring: scaled(search(Ridge(), {"alpha": ALPHAS}, scoring=scoring)),
    "nested": lambda scoring: search(
        search(Ridge()), {"estimator__alpha": ALPHAS}, scoring=scoring
    ),
    "ridge path": lambda scoring: linear_model.RidgeCV(ALPHAS, scoring=scoring),
}


@pytest.mark.parametrize("scoring", ["r2", weighted_r2, *thorough(None, make_scorer(r2_score))])
@pytest.mark.parametrize("name", TUNERS)
def test_a_report_tunes_by_weighted_scores(contested, name, scoring):
    X, _, weights, groups = contested
    y = np.where(weights == 1, X[:, 0], -X[:, 0])  # unweighted scores would favour a constant
    assert pooled_r2(TUNERS[name](scoring), X, y, weights, groups) > 0.95


def test_a_step_works_as_it_would_without_weights(rng):
    """SelectFromModel goes by the name of its model's class, and keeps all that a Lasso uses."""
    X = rng.normal(size=(200, 3))
    model = make_pipeline(SelectFromModel(linear_model.Lasso(0.01)), Ridge())
    fitted = Relay(model).fit(X, X @ [5, 0.2, 0], np.ones(200))
    assert fitted[0].get_support().tolist() == [True, True, False]


@pytest.mark.parametrize("is_on", [False, True])
def test_a_target_encoder_takes_weights_and_copied_rows(rng, is_on):
    X = pd.DataFrame({name: rng.choice(list("abcdefgh"), 120) for name in "pqr"})
    y, copies = X["p"].isin(list("abcd")) + 0.1 * rng.normal(size=120), np.arange(360) // 3
    model = make_pipeline(TargetEncoder(), Ridge())
    with config_context(enable_metadata_routing=is_on):
        assert pooled_r2(model, X, y, rng.uniform(1, 2, 120), None) > 0.8
        assert fit(X.iloc[copies], y.iloc[copies], estimator=model, maxRuns=10).support_[0]


def test_a_target_encoder_splits_by_groups():
    groups = np.arange(60) // 6
    encoder = Relay(TargetEncoder(cv=GroupKFold(2), target_type="continuous"))
    # No level is ever seen in training, so each fold's rows get one mean.
    assert len(np.unique(encoder.fit_transform(groups[:, None], groups**2, groups=groups))) == 2


@pytest.mark.parametrize(
    "wrap", [clone, make_pipeline, search, lambda m: ensemble.VotingRegressor([("a", m)])]
)
@pytest.mark.parametrize(
    "model", [Ridge(), scaled(Ridge()), GridSearchCV(KNeighborsRegressor(algorithm="brute"), {})]
)
def test_a_frozen_model_is_scored_and_left_alone(divided, model, wrap):
    X, _, weights, groups = divided
    frozen = FrozenEstimator(clone(model).fit(X, X[:, 0]))
    before = pickle.dumps(frozen)
    assert pooled_r2(wrap(frozen), X, X[:, 0], weights, groups) > 0.9
    assert pickle.dumps(frozen) == before


def test_a_frozen_step_is_left_alone(divided):
    step = FrozenEstimator(StandardScaler().fit(divided[0]))
    before = pickle.dumps(step)
    assert pooled_r2(make_pipeline(step, Ridge()), *divided) > 0.95
    with pytest.raises(ValueError, match="holds a FrozenEstimator"):
        fit(*divided, estimator=make_pipeline(step, Ridge()))
    assert pickle.dumps(step) == before


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline, search])
@pytest.mark.parametrize(
    "settings", [{"cat_features": ["colour"]}, {"cat_features": [1], "od_wait": 9}, {}]
)
def test_a_report_takes_catboost_with_categories(rng, settings, wrap):
    X = pd.DataFrame({"noise": rng.normal(size=200), "colour": rng.choice(list("rgby"), 200)})
    y, model = X["colour"].isin(["r", "b"]) * 1.0, wrap(catboost(**settings))
    assert pooled_r2(model, X, y, None, np.arange(200) // 10) > 0.9
    assert pooled_r2(model, X, y, rng.uniform(1, 2, 200), np.arange(200) // 10) > 0.9


@pytest.mark.parametrize("make", [boosters.lightgbm, boosters.xgboost])
def test_a_booster_in_a_report_may_stop_early_and_decline(rng, make):
    X, is_heavy = rng.normal(size=(900, 1)), np.arange(900) % 3 == 0
    data = X, np.where(is_heavy, X[:, 0], -X[:, 0]), np.where(is_heavy, 1, 1e-4), None
    assert pooled_r2(make(early_stopping_rounds=3), *data) > 0.5
    with config_context(enable_metadata_routing=True):
        declining = make().set_fit_request(sample_weight=False)
    assert pooled_r2(declining, *data) < 0


def test_bagging_still_draws_rows_for_a_model_that_takes_no_weights(contested):
    X, y, _, groups = contested
    model = ensemble.BaggingRegressor(scaled(KNeighborsRegressor()), 3, random_state=0)
    expected = clone(model).fit(X, y).predict(X)
    fitted = Relay(search(model)).fit(X, y, groups=groups)
    np.testing.assert_array_equal(fitted.predict(X), expected)


@pytest.mark.parametrize("name", ["rfecv", "sequential"])
def test_groups_arrive_without_weights(rng, name):
    X = rng.normal(size=(90, 2))
    assert (
        pooled_r2(PLACES["nested"](SELECTORS[name]()), X, X[:, 0], None, np.arange(90) // 9) > 0.9
    )


def test_a_part_that_declines_goes_without(contested):
    X, y, weights, groups = contested
    with config_context(enable_metadata_routing=True):
        model = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), Ridge())
    fitted = Relay(clone(model)).fit(X, y, weights, groups)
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
    fitted = Relay(clone(model)).fit(X, y, weights, groups)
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
    fitted = Relay(clone(model)).fit(X, y, weights, groups)
    # The fit follows the heavy rows, so it is worse than a constant on most of the rest.
    assert (fitted.best_score_ > 0) == is_weighted


@pytest.mark.parametrize(
    "wrap",
    [
        scaled,
        search,
        TransformedTargetRegressor,
        MultiOutputRegressor,
        linear_model.RANSACRegressor,
        lambda model: search(scaled(Ridge()), {"model": [model]}),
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
