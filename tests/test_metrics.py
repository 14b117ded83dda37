import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context, metrics
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.model_selection import GridSearchCV, cross_validate

import sklearn_boruta_metrics as ours
from sklearn_boruta_metrics import (
    adjusted_r2,
    get_scorer,
    get_scorers,
    mape,
    msle,
    r2,
    rmse,
    rmsle,
    smape,
    wape,
)

THEIRS = {
    "r2": metrics.r2_score,
    "mae": metrics.mean_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
    "mse": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "msle": metrics.mean_squared_log_error,
    "rmsle": metrics.root_mean_squared_log_error,
}
ALL = [getattr(ours, name) for name in (*THEIRS, "wape", "smape")]


@pytest.mark.parametrize("name", THEIRS)
@given(
    seed=st.integers(0, 2**32 - 1),
    shape=st.sampled_from([(3,), (50,), (50, 1), (20, 3), (9000,), (5000, 2)]),
    scale=st.sampled_from([1e-9, 1.0, 1e12]),
    weighted=st.booleans(),
    multioutput=st.sampled_from(["uniform_average", "raw_values", "weights", "variance_weighted"]),
)
def test_metrics_equal_scikit_learns(name, seed, shape, scale, weighted, multioutput):
    rng = np.random.default_rng(seed)
    true, pred = scale * rng.lognormal(size=(2, *shape)) - min(scale, 0.99)
    weights = rng.random(len(true)) * (np.arange(len(true)) % 5 != 4) if weighted else None
    if multioutput == "weights" or (multioutput == "variance_weighted" and name != "r2"):
        multioutput = rng.random(shape[1]) if true[0].size > 1 else "raw_values"
    options = {"sample_weight": weights, "multioutput": multioutput}
    np.testing.assert_allclose(
        getattr(ours, name)(true, pred, **options), THEIRS[name](true, pred, **options), rtol=1e-9
    )


def test_worked_examples():
    assert mape([10], [20]) == 1
    assert msle([4], [9]) == msle([9], [4]) == pytest.approx(0.480453, abs=1e-6)
    assert wape([0, 10], [2, 8], sample_weight=[3, 1]) == pytest.approx(0.8)
    assert smape([0, 0, -1], [0, 2, 1]) == pytest.approx(4 / 3)
    assert rmse(np.zeros((2, 2)), [[1, 7], [1, 7]], multioutput="raw_values").tolist() == [1, 7]
    true = np.tile([1.0, -1.0], 25)
    assert adjusted_r2(true, true + 0.2**0.5, n_features=5) == pytest.approx(0.777, abs=1e-3)


@pytest.mark.parametrize("metric", ALL)
@pytest.mark.parametrize(
    "convert",
    [
        np.uint8,
        np.float32,
        pl.Series,
        pd.DataFrame,
        lambda v: np.c_[v],
        lambda v: pd.Series(v, [2, 1, 0], "Int64"),
    ],
)
def test_containers_and_dtypes_change_nothing(metric, convert):
    true, pred = [1, 200, 30], [2, 100, 250]
    assert metric(convert(true), convert(pred)) == metric(true, convert(pred)) == metric(true, pred)
    assert type(metric(true, pred)) is float


@pytest.mark.parametrize("metric", ALL)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y_true": [1, np.nan]}, "y_true is NaN or infinite in 1 of 2"),
        ({"y_true": [1, np.inf]}, "y_true is NaN or infinite"),
        ({"y_pred": [-np.inf, 1]}, "y_pred is NaN or infinite"),
        ({"y_pred": [1, 2, 3]}, "shape"),
        ({"y_true": [], "y_pred": []}, "at least one row"),
        ({"y_true": ["a", "b"]}, "y_true must hold real numbers"),
        ({"sample_weight": [1, -1]}, "sample_weight"),
        ({"sample_weight": [0, 0]}, "zero"),
        ({"multioutput": "sum"}, "multioutput"),
    ],
)
def test_bad_input_is_named(metric, arguments, message):
    with pytest.raises(ValueError, match=message):
        metric(**{"y_true": [1, 2], "y_pred": [2, 3], **arguments})


@pytest.mark.parametrize("pred", [[2, 8], [0, 8]])
def test_a_zero_truth_is_refused_or_omitted(pred):
    with pytest.raises(ValueError, match=r'y_true is 0: 1 of 2 rows\. Pass undefined="omit"'):
        mape([0, 10], pred)
    assert mape([0, 10], pred, undefined="omit") == mape([0, 10], pred, sample_weight=[0, 1]) == 0.2
    for metric in (wape, lambda *pair: mape(*pair, undefined="omit")):
        with pytest.raises(ValueError, match="all 2 rows"):
            metric([0, 0], pred)


def test_rows_are_omitted_output_by_output():
    scores = mape(
        [[0, 10], [10, 10]], [[5, 20], [11, 10]], undefined="omit", multioutput="raw_values"
    )
    assert scores.tolist() == [0.1, 0.5]


@pytest.mark.parametrize("metric", [msle, rmsle])
@pytest.mark.parametrize("bad", [-1, -3, -1e30])
def test_logs_never_drop_a_bad_prediction(metric, bad):
    for undefined in ("raise", "omit"):
        with pytest.raises(ValueError, match=r"y_pred.*1 of 3 rows.*clip_predictions"):
            metric([2, 4, 6], [2, bad, 6], undefined=undefined)
    assert metric([2, 4, 6], [2, bad, 6], clip_predictions=True) == metric([2, 4, 6], [2, 0, 6])
    for pred in ([2, 3], [bad, 3]):
        with pytest.raises(ValueError, match=r"y_true.*1 of 2 rows"):
            metric([bad, 4], pred)
        assert metric([bad, 4], pred, undefined="omit") == metric([4], [3])
    with pytest.raises(ValueError, match="infinite"):
        metric([1], [-np.inf], clip_predictions=True)


@pytest.mark.parametrize("value", [5, 0.1])
def test_r2_on_a_constant_truth(value):
    true = [value] * 3
    assert (r2(true, true), r2(true, [0.2] * 3)) == (1, 0)
    assert np.isnan(r2(true, true, force_finite=False))
    assert r2(true, [0.2] * 3, force_finite=False) == -np.inf
    assert r2([9, *true], [0.2] * 4, sample_weight=[0, 0.1, 0.7, 0.3]) == 0


def test_r2_on_too_few_rows():
    with pytest.warns(UndefinedMetricWarning, match="single row"):
        assert np.isnan(r2([1], [2]))
    with pytest.raises(ValueError, match="at least 4 rows"):
        adjusted_r2([1, 2, 3], [1, 2, 3], n_features=2)


@pytest.mark.parametrize("key", get_scorers())
def test_a_search_picks_the_best_with_a_pickled_scorer(key):
    X, y = np.zeros((20, 1)), np.tile([9.0, 11.0], 10)
    scorer = pickle.loads(pickle.dumps(get_scorer(key.removeprefix("neg_"))))
    search = GridSearchCV(
        DummyRegressor(strategy="constant"), {"constant": [1, 10, 50]}, scoring=scorer
    ).fit(X, y)
    assert search.best_params_ == {"constant": 10}
    assert (search.best_score_ < 0) == key.startswith("neg_")


def test_weights_reach_a_scorer_made_before_routing_was_on():
    X, y, weights = np.zeros((4, 1)), np.array([1, 3, 1, 3]), np.array([3, 1, 3, 1])
    scorer, model = get_scorer("mae"), DummyRegressor(strategy="constant", constant=0)
    assert scorer(model.fit(X, y), X, y, sample_weight=weights) == -1.5
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(model.set_fit_request(sample_weight=True), {}, scoring=scorer, cv=2)
        assert search.fit(X, y, sample_weight=weights).best_score_ == -1.5


def test_one_undefined_metric_leaves_the_others_scoring():
    model = DummyRegressor(strategy="constant", constant=-3)
    scoring = get_scorers() | {"clipped": get_scorer("msle", clip_predictions=True)}
    with pytest.warns(UserWarning, match="y_pred is -1 or less"):
        scores = cross_validate(model, np.zeros((10, 1)), np.arange(10) + 1, scoring=scoring)
    assert {key for key, value in scores.items() if np.isnan(value).any()} == {
        "test_neg_msle",
        "test_neg_rmsle",
    }


def test_a_wrong_scorer_is_refused_at_once():
    with pytest.raises(ValueError, match="Choose from r2, mae"):
        get_scorer("rsme")
    with pytest.raises(TypeError, match="n_features"):
        get_scorer("adjusted_r2")
