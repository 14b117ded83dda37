"""Intervals by the bootstrap, and differences between models."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import explained_variance_score
from sklearn.model_selection import ShuffleSplit, cross_val_score

import sklearn_boruta_metrics as package
from sklearn_boruta_metrics import cross_validated_report, get_scorer, regression_report


@pytest.mark.parametrize("n_rows", [60, 6000])
@pytest.mark.parametrize("kind", ["plain", "weights and groups", "gaps", "tiny", "outlier"])
def test_resampled_means_give_what_each_resample_would(rng, n_rows, kind):
    true = rng.uniform(5, 20, (n_rows, 2))
    pred, options = true + rng.normal(size=true.shape), {"y_train": true[:9].copy()}
    if kind == "weights and groups":
        weights = rng.random(n_rows) * (rng.random(n_rows) < 0.8)
        options = {"sample_weight": weights, "groups": rng.integers(n_rows // 2, size=n_rows)}
    elif kind == "gaps":
        true[rng.random(true.shape) < 0.2], options["nan_policy"] = np.nan, "omit"
    elif kind == "tiny":
        true, pred = 1e-170 * true, 1e-170 * pred
    elif kind == "outlier":
        true[0] = pred[0] = 1e12
    report = partial(regression_report, true, pred, interval=0.9, n_resamples=20, random_state=0)
    fast = report(**options)
    # A partial is a function like any other, and is called on each resample's rows.
    slow = report(metrics=[partial(getattr(package, name)) for name in fast], **options)
    assert len(fast.intervals) == (12 if "y_train" in options else 10)
    for name, interval in fast.intervals.items():
        # Only a built-in metric is known to have bounds.
        bounds = {"r2": (None, 1), "bias": (-np.inf, None)}.get(name, (0, None))
        assert interval == pytest.approx(np.clip(slow.intervals[name], *bounds), rel=1e-6, abs=0)


@pytest.mark.parametrize(("n_rows", "group_size"), [(400, 1), (50_000, 1), (4000, 10), (30_000, 5)])
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_the_interval_of_a_mean_is_students(rng, n_rows, group_size, level):
    # Sorted errors would show any bundling that is not at random.
    errors = np.sort(rng.normal(size=n_rows // group_size))
    groups = np.arange(n_rows) // group_size
    labels = groups.astype(str)
    report = regression_report(
        np.zeros(n_rows),
        errors[groups],
        metrics="bias",
        interval=level,
        groups=labels,
        random_state=rng,
    )
    low, high = stats.ttest_1samp(errors, 0).confidence_interval(level)
    assert report.intervals["bias"] == pytest.approx((low, high), abs=0.12 * (high - low))
    assert report.to_frame().loc["bias"].tolist() == [report["bias"], *report.intervals["bias"]]


def test_few_units_widen_the_interval(rng):
    ratios = []
    for half in rng.normal(size=(30, 4)):
        errors = np.r_[half, -half]  # skewness would lengthen it further
        report = regression_report(0 * errors, errors, metrics="bias", interval=0.9, random_state=0)
        student = stats.ttest_1samp(errors, 0).confidence_interval(0.9)
        ratios.append(np.diff(report.intervals["bias"]) / np.diff(student))
    assert np.mean(ratios) == pytest.approx(1, abs=0.07)  # plain percentiles give 0.81


def test_the_seed_decides_the_resamples(rng):
    true, pred = rng.random((2, 50))

    def intervals(random_state, pred=pred):
        return regression_report(true, pred, interval=0.9, random_state=random_state).intervals

    assert intervals(1) == intervals(np.random.RandomState(1)) != intervals(2)
    assert intervals(1, {"other": true, "same": pred})["same"] == intervals(1)
    assert regression_report(true, pred).intervals == {}


def test_rows_with_no_weight_are_not_resampled(rng):
    (true, pred), kept = rng.random((2, 90)), np.arange(90) % 3 > 0
    groups, options = np.arange(90) // 9, {"interval": 0.9, "random_state": 0}
    weighted = regression_report(true, pred, sample_weight=kept, groups=groups, **options)
    dropped = regression_report(true[kept], pred[kept], groups=groups[kept], **options)
    assert weighted.intervals["mae"] == pytest.approx(dropped.intervals["mae"])


def test_memory_does_not_grow_with_the_resamples(rng):
    true, pred = rng.random((2, 100_000))
    tracemalloc.start()
    regression_report(true, pred, interval=0.95, n_resamples=10_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


@pytest.mark.filterwarnings("error")
def test_resamples_without_a_score_give_no_interval():
    true = [0, 0, 0, 0.1]
    report = regression_report(true, {"a": [1, 0, 0, 2], "b": [1, 1, 1, 1]}, interval=0.9)
    for metric in ("r2", "wape"):
        assert np.isfinite(report["a"][metric])
        assert np.isnan(report["a"].intervals[metric]).all()
        assert "Too many resamples" in report["a"].reasons[metric]
        assert np.isnan(report.compare(metric)["a"].low)
    with pytest.raises(ValueError, match=r"No model has a score.*y_true is 0"):
        report.compare("mape")


def test_a_constant_resample_has_no_r2_despite_rounding():
    true, weights = np.array([0.1, 0.1, 0.7, 0.7]), [0.3, 0.7, 0.1, 0.9]
    report = regression_report(true, true + 1, sample_weight=weights, interval=0.8, random_state=0)
    assert np.isnan(report.intervals["r2"]).all()  # one resample in eight is constant


def test_shared_resamples_see_a_small_steady_difference(rng):
    true = rng.normal(size=300)
    pred = true + rng.normal(size=300)
    predictions = {"worse": true + 1.01 * (pred - true), "best": pred, "copy": pred}
    report = regression_report(true, predictions, interval=0.95, random_state=0)
    assert report["worse"].intervals["mae"][0] < report["best"]["mae"]
    for metric, sign in [("mae", 1), ("r2", -1)]:
        differences = report.compare(metric)
        assert list(differences) == ["best", "copy", "worse"]
        score, difference, low, high = differences["worse"]
        assert (score, difference) == (report["worse"][metric], score - report["best"][metric])
        assert low < difference < high
        assert min(sign * low, sign * high) > 0
        verdicts = [line.split("  ")[-1].strip() for line in repr(differences).splitlines()[1:]]
        assert verdicts == ["best", "may be luck", "worse"]
    assert report.compare().metric == "rmse"


def test_which_way_is_better(rng):
    def overshoot(y_true, y_pred):
        return np.mean(y_pred - y_true)

    def closeness(y_true, y_pred):
        return -np.abs(y_true - y_pred).max()

    true = rng.normal(size=50)
    metrics = ["bias", explained_variance_score, closeness, overshoot, partial(package.mae)]
    predictions = {"far": -true - 9, "near": 1.1 * true + 1}
    report = regression_report(true, predictions, metrics=metrics, interval=0.9, n_resamples=20)
    for metric in ("bias", "explained_variance_score", "closeness", "mae"):
        assert report.compare(metric).best == "near"
    assert report.compare("bias")["far"].low > 0
    with pytest.raises(ValueError, match="greater_is_better"):
        report.compare("overshoot")
    assert report.compare("overshoot", greater_is_better=False).best == "far"


def test_comparing_takes_shared_resamples():
    report = partial(regression_report, [1, 2, 3])
    with pytest.raises(ValueError, match=r"interval=0\.95"):
        report({"a": [1, 2, 4]}).compare("mae")
    mixed = report({"a": [1, 2, 4]}, interval=0.9)
    with pytest.raises(ValueError, match="no metric 'rsme'"):
        mixed.compare("rsme")
    mixed["b"] = report([1, 2, 5], interval=0.9)
    with pytest.raises(ValueError, match="one call"):
        mixed.compare("mae")


@pytest.mark.parametrize("metric", ["rmse", "r2", "bias"])
def test_folds_are_compared_by_nadeau_and_bengios_interval(rng, metric):
    X = rng.normal(size=(100, 3))
    y, cv = X[:, 0] + rng.normal(size=100), ShuffleSplit(7, test_size=0.3, random_state=0)
    models = {"far": DummyRegressor(strategy="constant", constant=-5), "ridge": Ridge()}
    differences = cross_validated_report(models, X, y, cv=cv).compare(metric, interval=0.9)
    far, ridge = (
        cross_val_score(m, X, y, cv=cv, scoring=get_scorer(metric)) for m in models.values()
    )
    gaps = far - ridge if metric == "r2" else ridge - far
    error = np.sqrt((1 / 7 + 30 / 70) * gaps.var(ddof=1))
    assert list(differences) == ["ridge", "far"]
    assert differences["far"][1:] == pytest.approx(
        (gaps.mean(), *stats.t.interval(0.9, 6, gaps.mean(), error))
    )


def test_the_baseline_is_shown_on_request_and_is_never_the_best(rng):
    X, y = np.zeros((60, 1)), rng.normal(size=60)
    report = cross_validated_report({"far": DummyRegressor(strategy="constant", constant=9)}, X, y)
    assert list(report.compare()) == ["far"]
    differences = report.compare(baseline=True)
    assert differences.best == "far"
    assert differences["baseline (mean)"].high < 0
    assert repr(differences).splitlines()[1].endswith("better")


def test_one_fold_cannot_be_compared(rng):
    X, y = rng.normal(size=(2, 12, 1))
    with pytest.raises(ValueError, match="at least 2 folds"):
        cross_validated_report(Ridge(), X, y, cv=ShuffleSplit(1, test_size=4)).compare()
