import pickle
import warnings
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error, mean_pinball_loss, mean_poisson_deviance
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import sklearn_boruta_metrics as package
from sklearn_boruta_metrics import (
    BorutaSelector,
    cross_validated_report,
    get_scorer,
    mae,
    mape,
    mase,
    regression_report,
    selection_stability,
)


@pytest.fixture
def linear(rng):
    X = rng.normal(size=(150, 5))
    return X, 50 + 3 * X[:, 0] + rng.normal(size=150)


def test_the_report_equals_the_separate_calls(rng):
    true, pred, weights = rng.random((3, 40))
    extras = {"adjusted_r2": {"n_features": 3}, "mase": {"y_train": rng.random(9), "season": 2}}
    extras["rmsse"] = extras["mase"]
    report = regression_report(true, pred, sample_weight=weights, n_features=3, **extras["mase"])
    assert len(report) == 13
    for name, score in report.items():
        options = extras.get(name, {})
        assert score == getattr(package, name)(true, pred, sample_weight=weights, **options)


def test_an_undefined_metric_is_missing_with_its_reason():
    comparison = regression_report([0, 4, 6], {"good": [1, 4, 6], "bad\x1b[2J": [1, -3, 6]})
    missing = comparison.to_frame().isna()
    assert list(missing.index[missing["good"]]) == ["mape"]
    assert list(missing.index[missing["bad\x1b[2J"]]) == ["mape", "msle", "rmsle"]
    *table, shared, own = repr(comparison).splitlines()
    assert table[0].split()[:5] == ["r2", "mae", "mse", "rmse", "msle"]
    assert table[2].split()[:3] == ["good", "0.9464", "0.3333"]
    assert "\nmape" not in repr(comparison["good"])
    assert "\nmape" in repr(regression_report([0, 4], [1, 4], metrics=["mae", "mape"]))
    assert shared.startswith("- MAPE is undefined where y_true is 0: 1 of 3 rows")
    assert own.startswith("- bad [2J: MSLE and RMSLE")
    with pytest.raises(ValueError, match="For 'b': y_pred is NaN"):
        regression_report([1, 2], {"a": [1, 2], "b": [1, np.nan]})


def test_cross_validation_agrees_with_scikit_learn(linear):
    models = {"all": Ridge(), "boruta": make_pipeline(BorutaSelector(random_state=0), Ridge())}
    report = cross_validated_report(models, *linear)
    for name, model in models.items():
        folds = -cross_val_score(model, *linear, scoring=get_scorer("mae"))
        pooled = mae(linear[1], cross_val_predict(model, *linear))
        assert report.scores.loc[name, "mae"].tolist() == pytest.approx(
            [folds.mean(), folds.std(ddof=1), pooled]
        )
    assert list(report.columns_kept) == ["boruta"]
    assert report.columns_kept["boruta"].loc["x0", "selected"] == 5
    always = (report.columns_kept["boruta"]["selected"] == 5).sum()
    assert f"of 5 columns on average, {always} of them in every fold" in repr(report)


@pytest.mark.filterwarnings("error")
def test_leave_one_out_shows_and_compares_pooled_scores(linear, rng):
    X, y, weights = linear[0][:30], linear[1][:30], rng.random(30)
    models = {"a": LinearRegression(), "b": Ridge(50)}
    report = cross_validated_report(models, X, y, cv=LeaveOneOut(), sample_weight=weights)
    pred = cross_val_predict(models["a"], X, y, cv=LeaveOneOut(), params={"sample_weight": weights})
    expected = regression_report(y, pred, sample_weight=weights)
    for metric in ("r2", "rmse", "mae", "bias"):
        assert report.compare(metric)["a"].score == pytest.approx(abs(expected[metric]))
    assert f"{expected['rmse']:.3f}"[:-1] in repr(report).splitlines()[2]
    assert "Pooled over 30 folds" in repr(report)
    worse = report.compare("rmse")["b"]
    assert 0 < worse.low < worse.difference < worse.high


def test_the_jackknife_of_a_mean_gives_the_folds_own_interval(linear):
    models = {"a": Ridge(), "b": Ridge(50)}
    report = cross_validated_report(models, *linear, cv=30, metrics="mae")
    gaps = (report.fold_scores.loc["b"] - report.fold_scores.loc["a"])["mae"]
    error = np.sqrt((1 / 30 + 1 / 29) * gaps.var())
    assert report.compare()["b"][2:] == pytest.approx(
        stats.t.interval(0.95, 29, gaps.mean(), error)
    )


def test_each_folds_scores_and_predictions(linear):
    X, y = pd.DataFrame(linear[0], index=np.arange(150)[::-1]), linear[1]
    cv = KFold(3, shuffle=True, random_state=0)
    report = cross_validated_report({"m": Ridge()}, X, y, cv=cv)
    assert report.fold_scores.loc["m", "r2"].tolist() == pytest.approx(
        cross_val_score(Ridge(), X, y, cv=cv)
    )
    frame = report.predictions["m"]
    assert frame.index.equals(X.index)
    assert frame["y_true"].tolist() == y.tolist()
    assert frame["y_pred"].tolist() == pytest.approx(cross_val_predict(Ridge(), X, y, cv=cv))
    assert frame.query("fold == 2")["row"].tolist() == list(cv.split(X))[2][1].tolist()
    two = cross_validated_report({"m": Ridge()}, X, np.c_[y, -y], cv=cv).predictions["m"]
    assert two["y_pred_1"].tolist() == pytest.approx((-frame["y_pred"]).tolist())


@pytest.mark.parametrize("is_timed", [True, False])
def test_weights_groups_and_time(linear, rng, is_timed):
    (X, y), weights, groups = linear, rng.random(150) ** 4, np.arange(150) % 10
    splits = list(TimeSeriesSplit(3).split(X) if is_timed else GroupKFold(3).split(X, y, groups))
    options = {"cv": TimeSeriesSplit(3)} if is_timed else {"cv": 3, "groups": groups}
    model = make_pipeline(FunctionTransformer(), LinearRegression())
    report = cross_validated_report(
        {"m": model}, pd.DataFrame(X, index=groups), y, sample_weight=weights, **options
    )
    pred = np.concatenate(
        [LinearRegression().fit(X[a], y[a], weights[a]).predict(X[b]) for a, b in splits]
    )
    rows = np.concatenate([test for _, test in splits])
    assert report.scores.loc[("m", "mae"), "pooled"] == pytest.approx(
        mae(y[rows], pred, sample_weight=weights[rows])
    )


def test_groups_reach_a_selector_inside_a_search(linear):
    def by_groups(X, y, groups):
        return np.abs(X.T @ (y - y.mean()))

    model = make_pipeline(BorutaSelector(importance=by_groups, random_state=0), Ridge())
    search = GridSearchCV(model, {}, cv=GroupKFold(2), error_score="raise")
    report = cross_validated_report({"m": search}, *linear, cv=2, groups=np.arange(150) // 5)
    assert report.columns_kept["m"].loc["x0", "frequency"] == 1


def test_stability_uses_the_names_after_earlier_steps(linear):
    X = pd.DataFrame({"size": linear[0][:, 0], "town": ["rare"] + ["a", "b"] * 74 + ["a"]})
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["town"]), remainder="passthrough"
    )
    model = make_pipeline(make_pipeline(encoder), BorutaSelector(random_state=0), Ridge())
    stability = selection_stability(cross_validate(model, X, linear[1], return_estimator=True))
    assert stability.index[0] == "remainder__size"
    assert stability.iloc[0].tolist() == [5, 5, 1]
    n_selected, n_offered, frequency = stability.loc["onehotencoder__town_rare"]
    assert (n_offered, frequency) == (4, n_selected / 5)
    with pytest.raises(ValueError, match="return_estimator=True"):
        selection_stability(cross_validate(Ridge(), *linear))


@pytest.mark.filterwarnings("error")
def test_r2_of_a_constant_truth_and_an_overflow_are_missing():
    report = regression_report([2, 2, 2], [2, 2, 1e200], n_features=1)
    assert [name for name in report if np.isnan(report[name])] == ["r2", "adjusted_r2", "mse"]
    assert "y_true is constant" in report.reasons["r2"]
    assert "overflows" in report.reasons["mse"]


def test_any_function_can_be_a_metric(rng):
    true, pred, weights = rng.random((3, 30))
    pinball = partial(mean_pinball_loss, alpha=0.9)
    report = regression_report(true, pred, sample_weight=weights, metrics=["r2", mae, pinball])
    assert list(report) == ["r2", "mae", "mean_pinball_loss"]
    assert report["mean_pinball_loss"] == pinball(true, pred, sample_weight=weights)
    labelled = {"omitting": partial(mape, undefined="omit"), "poisson": mean_poisson_deviance}
    report = regression_report([0, 10], [-1, 8], metrics=labelled)
    assert report["omitting"] == 0.2
    assert "strictly positive" in report.reasons["poisson"]


def test_a_function_cannot_change_the_data():
    def in_place(y_true, y_pred):
        y_true -= y_pred
        return y_true.max()

    true = np.array([3.0, 5.0])
    assert dict(regression_report(true, [1, 1], metrics=[in_place, "mae"])) == {
        "in_place": 4,
        "mae": 3,
    }
    assert true.tolist() == [3, 5]


def test_a_function_scores_round_gaps():
    true = [[1, 10], [2, np.nan], [np.nan, 30], [4, 40]]
    pred = [[2, 10], [2, 25], [3, 33], [6, 46]]
    options = {"metrics": ["mae", mean_absolute_error], "nan_policy": "omit"}
    assert list(regression_report(true, pred, **options).values()) == [2, 2]
    weighted = regression_report(true, pred, sample_weight=[1, 1, 1, 2], **options)
    assert list(weighted.values()) == [2.5, 2.5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["rsme"]}, "Choose from r2"),
        ({"metrics": []}, "metrics is empty"),
        ({"metrics": "mase"}, "needs y_train"),
        ({"metrics": [lambda a, b: 0, lambda a, b: 1]}, "Pass a dict"),
        ({"metrics": get_scorer("mae")}, "not a scorer"),
        ({"metrics": lambda a, b: a - b}, "must return one number"),
        ({"metrics": lambda a, b: 0, "sample_weight": [1, 2]}, "does not take it"),
        ({"metrics": lambda a, b: 0, "y_pred": [1, np.nan]}, "y_pred is NaN"),
        ({"interval": 95}, "between 0 and 1"),
        ({"interval": 0.9, "n_resamples": 0}, "n_resamples"),
        ({"interval": 0.9, "groups": [1, 1]}, "at least 2 groups"),
        ({"interval": 0.9, "groups": [1, 2, 3]}, "groups has shape"),
        ({"interval": 0.9, "groups": ["a", None]}, "groups is missing in 1 rows"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        regression_report(**{"y_true": [1, 2], "y_pred": [2, 2], **options})


@pytest.mark.parametrize("cv", [5, np.int64(5), None])
def test_any_count_of_folds_keeps_groups_whole(rng, cv):
    groups = np.arange(200) % 20
    X, y = rng.normal(size=(20, 3))[groups], rng.normal(size=20)[groups]
    model = KNeighborsRegressor(1)
    report = cross_validated_report(model, X, y, cv=cv, groups=groups, metrics="mae")
    expected = -cross_val_score(
        model, X, y, cv=GroupKFold(), groups=groups, scoring=get_scorer("mae")
    )
    assert report.scores["mean"].item() == pytest.approx(expected.mean())
    assert expected.mean() > 0


def test_only_groups_that_leak_give_a_warning(linear):
    report = partial(cross_validated_report, Ridge(), *linear)
    with warnings.catch_warnings(action="error"):
        report(cv=TimeSeriesSplit(), groups=np.arange(150) % 7)
        report(cv=KFold(), groups=np.arange(150) // 10)
    with pytest.warns(UserWarning, match="both training and test"):
        report(cv=KFold(), groups=np.arange(150) % 7)


@pytest.mark.parametrize(
    "model", [LogisticRegression(), make_pipeline(LogisticRegression()), KMeans(2)]
)
def test_only_models_of_one_kind_are_scored(linear, model):
    with pytest.raises(ValueError, match=r"'m' is a cl.*a regressor"):
        cross_validated_report({"ridge": Ridge(), "m": model}, linear[0], linear[1] > 50)


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
def test_a_precomputed_kernel(linear, wrap):
    (X, y), model = linear, wrap(KernelRidge(kernel="precomputed"))
    report = cross_validated_report(model, X @ X.T + 1, y, metrics=["r2"])
    assert report.scores["mean"].item() == pytest.approx(
        cross_val_score(model, X @ X.T + 1, y).mean()
    )


def test_the_baseline_is_the_weighted_training_mean(linear, rng):
    (X, y), weights = linear, rng.random(150) ** 4
    models = {"baseline (mean)": Ridge(), "dummy": DummyRegressor()}
    report = cross_validated_report(models, X, np.c_[y, y**2], sample_weight=weights)
    pd.testing.assert_frame_equal(report.baseline, report.scores.loc["dummy"])
    assert list(report.scores.index.unique("model")) == list(report.reasons) == list(models)
    assert len(report.to_frame().index.unique("model")) == 3


def test_each_fold_supplies_its_training_series(linear, rng):
    (X, y), weights = linear, rng.random(150)
    splits = [(rng.permutation(60), np.arange(60, 80)), (np.arange(80), np.arange(80, 150))]
    metrics = {"ours": "mase", "theirs": partial(mase, season=3)}
    report = cross_validated_report(
        {"m": Ridge()}, X, y, cv=splits, sample_weight=weights, metrics=metrics, season=3
    )
    folds = [
        mase(
            y[test],
            Ridge().fit(X[train], y[train], weights[train]).predict(X[test]),
            y_train=y[: len(train)],
            season=3,
            sample_weight=weights[test],
        )
        for train, test in splits
    ]
    pooled = np.average(folds, weights=[weights[test].sum() for _, test in splits])
    for name in metrics:
        assert report.scores.loc["m", name].tolist() == pytest.approx(
            [np.mean(folds), np.std(folds, ddof=1), pooled]
        )


def test_cross_validation_round_gaps(linear):
    class Fifty(DummyRegressor):
        def fit(self, X, y):
            return super().fit(X, np.full(y.shape, 50))

    X, y = linear[0], np.c_[linear[1], linear[1]]
    y[::3, 0] = np.nan
    report = cross_validated_report({"m": Fifty()}, X, y, nan_policy="omit")
    assert report.scores["pooled"]["m", "mae"] == pytest.approx(np.nanmean(abs(y - 50), 0).mean())
    assert report.to_frame().notna().all(axis=None)
    with pytest.raises(ValueError, match="nan_policy"):
        cross_validated_report(Fifty(), X, y)


def test_a_fold_with_no_weight_is_left_out(linear):
    weights = np.arange(150) >= 30
    report = cross_validated_report(Ridge(), *linear, sample_weight=weights)
    rest = cross_validated_report(Ridge(), linear[0][30:], linear[1][30:], cv=4, metrics="mae")
    assert report.scores.loc["Ridge", "mae"].tolist() == pytest.approx(rest.scores.iloc[0].tolist())
    assert report.compare("mae", baseline=True).to_frame().to_numpy() == pytest.approx(
        rest.compare(baseline=True).to_frame().to_numpy()
    )


def test_reports_print_a_row_per_model_with_plain_digits(linear, monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    X, y = linear[0], linear[1] * 1e4
    report = cross_validated_report({"one": Ridge(), "two": Ridge(50)}, X, y)
    names, units, *rows, _ = repr(report).splitlines()
    assert [row.split()[0] for row in rows] == ["one", "two", "baseline"]
    assert f"{report.scores['mean']['one', 'mse']:,.0f}" in rows[0]
    assert units.count("fraction") == 3
    assert units.index("fraction") + len("fraction") == names.index("mape") + len("mape")
    monkeypatch.setenv("COLUMNS", "80")
    assert max(map(len, repr(report).splitlines())) <= 80


def test_names_stay_text_in_notebooks_and_plots(linear):
    (X, y), name = linear, "<script>$\\x$ &\x1b"
    folds = cross_validated_report({name: Ridge(), "b": Ridge(500)}, X, y)
    held_out = regression_report(y, {name: y + 1, "b": -y}, interval=0.9, metrics={name: "msle"})
    for report in (folds, folds.compare(), held_out, held_out["b"], held_out.compare()):
        html = pickle.loads(pickle.dumps(report))._repr_html_()
        assert "&lt;script&gt;$\\x$ &amp; " in html
        assert "<script>" not in html
        assert "\x1b" not in html + repr(report)
        assert len(report.to_frame())
    plt.switch_backend("agg")
    held_out.plot().figure.canvas.draw()  # fails if the name is read as a formula
    ax = folds.plot("mae")
    ax.figure.canvas.draw()
    differences = folds.compare("mae", baseline=True)
    bars = [line.get_xydata().tolist() for line in ax.lines if line.get_marker() == "|"]
    assert bars == [[[row.low, i], [row.high, i]] for i, row in enumerate(differences.values())]
    assert ax.get_yticklabels()[1].get_text().startswith(list(differences)[1])
    plt.close("all")


def test_each_model_has_its_own_count_of_features():
    true, pred = [1, 2, 3, 4, 5], [1, 2, 3, 4, 6]
    comparison = regression_report(true, {"a": pred, "b": pred}, n_features={"a": 0, "b": 2})
    assert comparison.to_frame().loc["adjusted_r2"].tolist() == pytest.approx([0.9, 0.8])


def test_one_undefined_fold_leaves_no_mean(linear):
    X, y = linear
    y[:60] = 7
    report = cross_validated_report({"m": Ridge()}, X, y, cv=TimeSeriesSplit())
    assert report.scores.loc["m", "r2"].isna().tolist() == [True, True, False]
    assert repr(report).splitlines()[2].split()[2] == "pooled"
    assert report.scores.loc["m", "mase"].isna().all()
    assert "MASE and RMSSE are undefined" in report.reasons["m"]["mase"]
    assert "mase" not in repr(report)
    assert report.compare("r2")["m"].score == report.scores.loc[("m", "r2"), "pooled"]


def test_weights_that_a_model_cannot_take_are_refused(linear):
    with pytest.raises(ValueError, match="sample_weight was passed"):
        cross_validated_report(KNeighborsRegressor(), *linear, sample_weight=np.arange(150))


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (0, "0"),
        (0.99999, "1.000"),
        (2467912345.6, "2,467,912,346"),
        (3e-9, "3.000e-09"),
        (1e99, "1.000e+99"),
    ],
)
def test_digits(error, shown):
    assert repr(regression_report([0], [error], metrics="mae")).split()[-1] == shown
