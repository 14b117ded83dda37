"""Settings of other libraries that Boruta must override, serve or refuse."""

import inspect
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor, VotingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder

from boosters import catboost, lightgbm, xgboost
from helpers import fit
from sklearn_boruta_metrics._importance.models.setup import prepare_model, seeded_clone

QUICK = {"maxRuns": 9, "mcAdj": False, "pValue": 0.02}
WRAPPERS = {
    "bare": lambda model: model,
    "pipeline": lambda model: make_pipeline(FunctionTransformer(), model),
    "search": lambda model: GridSearchCV(model, {}, cv=2, error_score="raise"),
    "voting": lambda model: VotingRegressor([("only", model)]),
}


@pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression()])
@pytest.mark.parametrize("origin", [np.datetime64("2020", "ns"), np.timedelta64(0, "ns")])
def test_a_time_does_not_swamp_a_linear_model(rng, model, origin):
    X = pd.DataFrame({"real": rng.normal(size=500), "at": origin + rng.integers(10**18, size=500)})
    assert fit(X, X["real"] + rng.normal(size=500) > 0, estimator=model, **QUICK).support_[0]


def test_lightgbm_is_asked_for_gain(rng):
    X = np.c_[rng.random((500, 3)) < 0.5, rng.normal(size=(500, 5))]
    y, model = 3 * X[:, :3].sum(axis=1) + rng.normal(size=500), lightgbm(n_estimators=100)
    assert fit(X, y, estimator=model, importance="impurity", **QUICK).support_[:3].all()


@pytest.mark.filterwarnings("ignore:.*gblinear")
def test_a_negative_coefficient_is_important(table):
    X, _ = table
    settings = {"estimator": xgboost(booster="gblinear", max_depth=None), "importance": "impurity"}
    assert fit(X, 2 * X[:, 0] - X[:, 1], **settings, **QUICK).support_[:2].all()


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    ("make", "setting", "value"),
    [
        (xgboost, "monotone_constraints", (1, -1)),
        (xgboost, "monotone_constraints", "(1,-1)"),
        (xgboost, "monotone_constraints", {"x0": 1}),
        (xgboost, "interaction_constraints", "[[0, 1]]"),
        (xgboost, "feature_weights", np.ones(8)),
        (catboost, "monotone_constraints", "0:1"),
        (catboost, "ignored_features", [0]),
        (lightgbm, "categorical_column", 0),
        (lightgbm, "categorical_feature", "0,1"),
        (lightgbm, "mc", [1, 0]),
        (lightgbm, "feature_contri", [1, 0]),
        (RandomForestRegressor, "monotonic_cst", [1, 0]),
        (HistGradientBoostingRegressor, "categorical_features", [0]),
    ],
)
def test_settings_by_position_are_refused(table, wrapper, make, setting, value):
    with pytest.raises(ValueError, match=rf"by name or position \({setting}="):
        fit(*table, estimator=WRAPPERS[wrapper](make(**{setting: value})))


def test_a_search_may_not_try_a_setting_by_position(table):
    search = GridSearchCV(make_pipeline(lightgbm()), {"lgbmregressor__mc": [None, [1, 0]]})
    with pytest.raises(ValueError, match=r"by name or position \(mc="):
        fit(*table, estimator=search)


def prepared(model, table, seed=0):
    model = prepare_model(model, 30, single_thread=True)
    return seeded_clone(model, np.random.default_rng(seed)).fit(*table)


@pytest.mark.parametrize("trees", ["num_iterations", "num_boost_round", "max_iter"])
@pytest.mark.parametrize("threads", ["num_threads", "nthread"])
def test_ours_beat_lightgbms_aliases(table, trees, threads):
    booster = prepared(lightgbm(**{trees: 7, threads: 2}), table).booster_
    assert (booster.num_trees(), booster.params["num_threads"]) == (30, 1)


def test_ours_beat_xgboosts_aliases(table):
    settings = json.loads(prepared(xgboost(nthread=2), table).get_booster().save_config())
    assert settings["learner"]["generic_param"]["nthread"] == "1"


def test_ours_beat_catboosts_aliases(table):
    assert prepared(catboost(iterations=7), table).tree_count_ == 30


@pytest.mark.parametrize("seed", ["seed", "random_state", "random_seed"])
@pytest.mark.parametrize("make", [lightgbm, xgboost, catboost])
def test_each_run_has_its_own_seed(table, make, seed):
    if (make, seed) in [(catboost, "seed"), (xgboost, "random_seed")]:
        seed = "random_state"  # the library has no such name
    model = make(**{seed: 1, "rsm" if make is catboost else "colsample_bytree": 0.3})
    first, second = (prepared(model, table, run).predict(table[0]) for run in range(2))
    assert not np.allclose(first, second)


@pytest.mark.parametrize(
    ("labels", "settings"),
    [
        ([0, 1], {"class_weights": {0: 1, 1: 2}}),
        ([False, True], {"class_weights": [1, 2]}),
        (["no", "yes"], {"class_weights": {"yes": 2, "no": 1}}),
        (["no", "yes"], {"class_weights": [2, 1], "class_names": ["yes", "no"]}),
    ],
)
def test_catboost_takes_class_weights(table, labels, settings):
    X, y = table
    model = WRAPPERS["search"](catboost("Classifier", **settings))
    assert fit(X, np.array(labels)[y], estimator=model, **QUICK).support_[:2].all()


@pytest.mark.parametrize("step", [FunctionTransformer(), SimpleImputer(strategy="most_frequent")])
def test_catboost_takes_text_inside_a_pipeline(rng, step):
    X = pd.DataFrame({"colour": rng.choice(list("rgby"), 300), "noise": rng.normal(size=300)})
    y = X["colour"].isin(["r", "b"]) + 0.2 * rng.normal(size=300)
    X, model = X.mask(rng.random(X.shape) < 0.05), make_pipeline(step, catboost())
    assert fit(X, y, estimator=model, **QUICK).support_[0]


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("make", [lightgbm, xgboost])
def test_early_stopping_watches_rows_that_are_neither_fitted_nor_scored(
    rng, monkeypatch, make, wrapper
):
    model, seen = make(early_stopping_rounds=5), []
    groups = np.arange(300) // 10
    X, y = np.c_[groups, rng.random(300)], groups + 0.5
    fit_model = type(model).fit

    def spy(self, X, y, sample_weight, **arguments):
        watched = arguments["eval_y"] if "eval_y" in arguments else arguments["eval_set"][0][1]
        [weights] = arguments.get("eval_sample_weight") or arguments["sample_weight_eval_set"]
        np.testing.assert_allclose(np.r_[sample_weight, weights], np.r_[y, watched])
        seen.append((set(y), set(watched)))
        return fit_model(self, X, y, sample_weight=sample_weight, **arguments)

    spy.__signature__ = inspect.signature(fit_model)
    monkeypatch.setattr(type(model), "fit", spy)
    assert fit(X, y, y, groups, estimator=WRAPPERS[wrapper](model), **QUICK).support_[0]
    assert seen
    for fitted, watched in seen:
        assert fitted.isdisjoint(watched)
        assert len(fitted | watched) <= 20  # a third of the groups is held out


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize("final", [LinearRegression(), LogisticRegression()])
def test_a_target_encoder_gets_each_runs_seed_with_no_warning(rng, final):
    X, y = rng.choice(list("abcdefgh"), (100, 1)), rng.integers(2, size=100)
    model = make_pipeline(TargetEncoder(), final)
    clones = (seeded_clone(model, np.random.default_rng(seed)) for seed in (0, 0, 1))
    first, again, other = (clone.fit(X, y)[-1].coef_.item() for clone in clones)
    assert first == again != other
