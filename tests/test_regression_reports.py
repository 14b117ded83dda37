import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import sklearn_boruta_metrics as package
from sklearn_boruta_metrics import (
    BorutaSelector,
    cross_validated_report,
    get_scorer,
    mae,
    r2,
    regression_report,
    selection_stability,
)


@pytest.fixture
def linear(rng):
    X = rng.normal(size=(150, 5))
    return X, 50 + 3 * X[:, 0] + rng.normal(size=150)


def test_the_report_equals_the_separate_calls(rng):
    true, pred, weights = rng.random((3, 40))
    report = regression_report(true, pred, sample_weight=weights, n_features=3)
    assert len(report) == 10
    for name, score in report.items():
        options = {"n_features": 3} if name == "adjusted_r2" else {}
        assert score == getattr(package, name)(true, pred, sample_weight=weights, **options)


def test_an_undefined_metric_is_missing_with_its_reason():
    comparison = regression_report([0, 4, 6], {"good": [1, 4, 6], "bad\x1b[2J": [1, -3, 6]})
    missing = comparison.to_frame().isna()
    assert list(missing.index[missing["good"]]) == ["mape"]
    assert list(missing.index[missing["bad\x1b[2J"]]) == ["mape", "msle", "rmsle"]
    *table, shared, own = repr(comparison).splitlines()
    assert table[2].split() == ["mae", "0.33333", "2.6667"]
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
    assert "of 5 columns on average, 1 of them in every fold" in repr(report)


def test_leave_one_out_has_a_pooled_r2(linear):
    X, y = linear[0][:30], linear[1][:30]
    with pytest.warns(UndefinedMetricWarning, match="r2 is undefined.*pooled"):
        scores = cross_validated_report(Ridge(), X, y, cv=LeaveOneOut()).scores.loc["Ridge"]
    assert np.isnan(scores.loc["r2", "mean"])
    assert scores.loc["r2", "pooled"] == pytest.approx(
        r2(y, cross_val_predict(Ridge(), X, y, cv=LeaveOneOut()))
    )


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
    assert stability.loc["onehotencoder__town_rare"].tolist() == [0, 4, 0]
    with pytest.raises(ValueError, match="return_estimator=True"):
        selection_stability(cross_validate(Ridge(), *linear))
