import doctest
import inspect
import pickle
import re
import subprocess
import sys
from fractions import Fraction
from functools import partial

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
    bias,
    get_scorer,
    get_scorers,
    mae,
    mape,
    mase,
    mse,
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
ALL = [getattr(ours, name) for name in (*THEIRS, "wape", "smape", "bias")]
ALL += [partial(metric, y_train=[1, 5, 2]) for metric in (mase, ours.rmsse)]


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
        ({"sample_weight": np.array([1, 1j])}, "sample_weight.*Complex data not supported"),
        ({"y_pred": [1, np.nan], "nan_policy": "omit"}, "y_pred is NaN"),
        ({"y_true": [1, np.inf], "nan_policy": "omit"}, "y_true is NaN or infinite"),
        ({"y_true": [np.nan, np.nan], "nan_policy": "omit"}, "only gaps in output 0"),
        ({"nan_policy": "drop"}, "nan_policy"),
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


@pytest.mark.parametrize("value", [5, 0.1, 1e-200])
@pytest.mark.parametrize("metric", [r2, partial(adjusted_r2, n_features=0)])
def test_r2_on_a_constant_truth_warns(metric, value):
    true, wrong = [value] * 3, [2 * value] * 3
    for arguments, options, expected in [
        ((true, true), {}, 1),
        ((true, wrong), {}, 0),
        ((true, true), {"force_finite": False}, np.nan),
        ((true, wrong), {"force_finite": False}, -np.inf),
        (([9, *true], [0.2] * 4), {"sample_weight": [0, 0.1, 0.7, 0.3]}, 0),
    ]:
        with pytest.warns(UndefinedMetricWarning, match="y_true is constant"):
            np.testing.assert_equal(metric(*arguments, **options), expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("multioutput", ["variance_weighted", "raw_values", None])
@pytest.mark.parametrize("force_finite", [True, False])
@pytest.mark.parametrize("constant_prediction", [1, 2])
def test_r2_with_one_constant_output(multioutput, force_finite, constant_prediction):
    true, pred = np.c_[[1, 2, 4], [1, 1, 1]], np.c_[[1, 3, 4], [constant_prediction] * 3]
    options = {"multioutput": multioutput, "force_finite": force_finite}
    np.testing.assert_allclose(r2(true, pred, **options), metrics.r2_score(true, pred, **options))


@pytest.mark.filterwarnings("ignore:R2 is undefined")
def test_a_constant_output_leaves_the_others_alone():
    true, pred = np.c_[[1, 2, 3], [5, 5, 5]], np.c_[[1, 2, 4], [5, 5, 6]]
    assert r2(true, pred, multioutput=[1, 0], force_finite=False) == 0.5
    assert adjusted_r2(true, pred, n_features=1, multioutput="raw_values") == pytest.approx([0, -1])


def test_gaps_are_not_counted_among_the_undefined_rows():
    with pytest.raises(ValueError, match="y_true is 0: 1 of 3 rows"):
        mape([0, np.nan, 2], [1, 1, 1], nan_policy="omit")


def test_r2_keeps_its_digits_when_the_first_row_is_far_from_the_mean(rng):
    true = np.r_[0, 1e9 + rng.normal(size=50)]
    pred, weights = true + rng.normal(size=51), np.r_[1e-19, np.ones(50)]
    t, p, w = (np.array(list(map(Fraction, values))) for values in (true, pred, weights))
    exact = 1 - w @ (t - p) ** 2 / (w @ (t - w @ t / w.sum()) ** 2)
    assert r2(true, pred, sample_weight=weights) == pytest.approx(float(exact), abs=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-300, 1e-162, 1e-120, 1e160, 4e307])
@pytest.mark.parametrize(
    ("metric", "degree"),
    [(r2, 0), (mape, 0), (wape, 0), (smape, 0), (mae, 1), (rmse, 1), (bias, 1)],
)
def test_no_scale_is_too_large_or_too_small(metric, degree, scale):
    true, pred = np.tile([1.0, 2, 3], 4000), np.tile([1.0, 2, 4], 4000)
    expected = metric(true, pred) * scale**degree
    assert metric(true * scale, pred * scale) == pytest.approx(expected, rel=1e-12, abs=0)
    both = metric(np.c_[true, true * scale], np.c_[pred, pred * scale], multioutput="raw_values")
    np.testing.assert_allclose(both, [metric(true, pred), expected], rtol=1e-12)


@pytest.mark.filterwarnings("error")
def test_other_extremes():
    assert rmse([1, 0], [1, 2e-170]) == pytest.approx(2**0.5 * 1e-170, abs=0)
    assert rmsle([0], [1e-170]) == pytest.approx(1e-170, abs=0)
    assert mae([[0, 0]], [[1.5e308, 1.5e308]]) == 1.5e308
    assert mae([[0, 0]], [[1, 3]], multioutput=[1e308, 1e308]) == 2
    true, pred = np.array([[1, 2], [2, 4], [3, 9]]), np.array([[1, 2], [2, 5], [4, 9]])
    pooled = partial(r2, multioutput="variance_weighted")
    assert pooled(true * 1e200, pred * 1e200) == pytest.approx(pooled(true, pred))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", ALL)
@pytest.mark.parametrize("weight", [1e307, 5e-324])
def test_only_the_proportions_of_the_weights_matter(metric, weight, rng):
    true, pred = rng.lognormal(size=(2, 200))
    weighted = metric(true, pred, sample_weight=np.full(200, weight))
    assert weighted == pytest.approx(metric(true, pred))


def test_a_score_beyond_the_floats_says_so():
    with pytest.warns(UndefinedMetricWarning, match="mse overflows"):
        assert mse([0, 1], [1e200, 1]) == np.inf
    with pytest.warns(UndefinedMetricWarning, match="r2 overflows"):
        assert r2([0, 1], [1e200, 1]) == -np.inf


def test_bias_and_mase():
    assert bias([1, 2], [4, 1], sample_weight=[1, 3]) == 0
    assert bias([1, 2], [4, 1]) == 1
    series = [1, 10, 3, 14]
    assert mase([5, 5], [2, 8], y_train=series) == pytest.approx(3 / 9)
    assert mase([5, 5], [2, 8], y_train=series, season=2) == 1
    both = mase([[0, 0]], [[1, 1]], y_train=[[0, 0], [2, 4]], multioutput="raw_values")
    assert both.tolist() == [0.5, 0.25]
    assert mase([0], [1], y_train=[0, 2, np.nan, 50, 56], nan_policy="omit") == 0.25


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_train": [3, 3, 3]}, "are undefined"),
        ({"y_train": [1, 2, 1, 2], "season": 2}, "are undefined"),
        ({"y_train": [1, 2], "season": 2}, "are undefined"),
        ({"y_train": [1, 2], "season": 0}, "season must be"),
        ({"y_train": [1, 2, np.nan]}, "y_train has NaN"),
        ({"y_train": [[1, 2], [3, 4]]}, "y_train has 2 outputs"),
    ],
)
def test_mase_refuses_a_series_with_no_scale(options, message):
    with pytest.raises(ValueError, match=message):
        mase([1, 2], [2, 3], **options)


@pytest.mark.parametrize(
    "convert", [list, np.ma.masked_invalid, partial(pd.DataFrame, dtype="Float64"), pl.DataFrame]
)
def test_gaps_are_skipped_on_request(convert):
    true = convert(np.array([[1, 10], [2, np.nan], [np.nan, 30], [4, 40]]))
    pred = [[2, 10], [2, 25], [3, 33], [6, 46]]
    assert mae(true, pred, nan_policy="omit", multioutput="raw_values").tolist() == [1, 3]
    with pytest.raises(ValueError, match=r'2 of 4 rows.*nan_policy="omit"'):
        mae(true, pred)


@pytest.mark.parametrize(
    "metric",
    [
        *ALL[:-2],
        partial(adjusted_r2, n_features=4),
        partial(mape, undefined="omit"),
        partial(msle, clip_predictions=True),
    ],
)
def test_an_output_with_gaps_scores_as_its_other_rows(metric, rng):
    true, pred = rng.lognormal(size=(2, 6000, 2))
    if "undefined" in getattr(metric, "keywords", {}):
        true[:50] = 0
    weights, gaps = rng.random(6000), rng.random((6000, 2)) < [0.2, 0.6]
    true[gaps], pred[gaps] = np.nan, -np.inf
    scores = metric(true, pred, sample_weight=weights, nan_policy="omit", multioutput="raw_values")
    for output, kept in enumerate(~gaps.T):
        pair = true[:, output], pred[:, output]
        expected = metric(*(values[kept] for values in pair), sample_weight=weights[kept])
        assert scores[output] == pytest.approx(expected)
        assert metric(*pair, sample_weight=weights, nan_policy="omit") == pytest.approx(expected)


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
        DummyRegressor(strategy="constant"), {"constant": [1, 10.5, 50]}, scoring=scorer
    ).fit(X, y)
    assert search.best_params_ == {"constant": 10.5}
    score = getattr(ours, key.removeprefix("neg_"))(y, np.full(20, 10.5))
    assert search.best_score_ == pytest.approx(-score if key.startswith("neg_") else score)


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


def test_the_scorer_of_bias_lets_no_outputs_cancel():
    X, y = np.zeros((2, 1)), np.array([[1, -3], [1, -3]])
    model = DummyRegressor(strategy="constant", constant=[0, 0]).fit(X, y)
    assert get_scorer("bias")(model, X, y) == -2
    assert get_scorer("bias", multioutput=[3, 1])(model, X, y) == -1.5
    assert get_scorer("bias")(model, X, [[1, 1], [5, 5]], sample_weight=[3, 1]) == -2
    assert get_scorer("mase", y_train=[[0, 0], [2, 2]])(model, X, y) == -1


def test_the_scorer_of_adjusted_r2_is_not_negated():
    X, y = np.zeros((50, 1)), np.arange(50)
    scorer = get_scorer("adjusted_r2", n_features=7)
    assert scorer(DummyRegressor().fit(X, y), X, y) == pytest.approx(1 - 49 / 42)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("rsme", {}, "Choose from r2, "),
        ("adjusted_r2", {}, r"get_scorer\('adjusted_r2', n_features="),
        ("adjusted_r2", {"n_features": 2.5}, "n_features must be an integer"),
        ("mase", {}, "needs y_train"),
        ("mape", {"undefined": "omitt"}, "undefined must be 'raise' or 'omit'"),
        ("mape", {"undefind": "omit"}, "no option 'undefind'"),
        ("msle", {"clip_predictions": "no"}, "must be True or False"),
        ("bias", {"multioutput": "variance_weighted"}, "multioutput must be"),
    ],
)
def test_a_wrong_scorer_is_refused_at_once(name, options, message):
    with pytest.raises(ValueError, match=message):
        get_scorer(name, **options)


FUNCTIONS = [
    function
    for name in ours.__all__
    if inspect.isfunction(function := getattr(ours, name))
    and function.__module__.split(".")[1] in ("_metrics", "_evaluation")
]


@pytest.mark.parametrize(
    "function", [*FUNCTIONS, ours.ModelComparison.compare, ours.CrossValidatedReport.compare]
)
def test_help_explains_every_parameter_and_has_an_example(function):
    for parameter in inspect.signature(function).parameters.keys() - {"self"}:
        assert re.search(rf"^ *\**{parameter}\b.*\n +\S", function.__doc__, re.MULTILINE)
    assert doctest.DocTestParser().get_examples(function.__doc__)


def test_metrics_and_reports_leave_numba_unimported():
    program = (
        "import sys, sklearn_boruta_metrics as m;"
        "m.regression_report([1, 2, 4], [1, 3, 4], interval=0.9, groups=list('aab'));"
        "m.regression_report(range(99), range(0, 198, 2), interval=0.9);"
        "m.get_scorers(); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
