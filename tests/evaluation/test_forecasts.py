"""Cross-validation on rows in time order."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score

from sklearn_boruta_metrics import cross_validated_report, get_scorer, mase, rmsse

pytestmark = pytest.mark.filterwarnings("error")
MONTHS = pd.date_range("2000", periods=120, freq="MS")


@pytest.fixture
def monthly(rng):
    X = pd.DataFrame(rng.normal(size=(120, 2)), MONTHS)
    return X, 50 + 20 * np.sin(np.arange(120) * np.pi / 6) + X[0] + rng.normal(size=120).cumsum()


@pytest.fixture
def panel(rng):
    """Three shops of very different size, one after another."""
    index = pd.MultiIndex.from_product([list("abc"), MONTHS])
    y = np.repeat([10, 100, 1000], 120) * (20 + rng.normal(size=(3, 120)).cumsum(axis=1).ravel())
    return pd.DataFrame({"x": y * rng.normal(1, 0.1, 360)}, index), pd.Series(y, index)


@pytest.mark.parametrize(
    "index", [MONTHS, MONTHS.to_period(), MONTHS.astype(str), MONTHS.tz_localize("UTC")]
)
def test_a_number_of_folds_follows_a_time_index(monthly, rng, index):
    (X, y), order = monthly, rng.permutation(120)
    expected = -cross_val_score(Ridge(), X, y, cv=TimeSeriesSplit(), scoring=get_scorer("mae"))
    report = cross_validated_report(Ridge(), X.set_axis(index).iloc[order], y.to_numpy()[order])
    assert report.fold_scores["mae"].tolist() == pytest.approx(expected)
    assert "later period" in repr(report)
    in_order = cross_validated_report(Ridge(), X.to_numpy(), y.to_numpy(), cv=TimeSeriesSplit())
    pd.testing.assert_frame_equal(report.to_frame(), in_order.to_frame())


def test_too_few_times_are_refused(monthly):
    X, y = monthly
    with pytest.raises(ValueError, match="6 different times, but there are 3"):
        cross_validated_report(Ridge(), X.set_axis(MONTHS[:3].repeat(40)), y)


def test_scaled_errors_are_a_default_only_in_time_order(monthly):
    X, y = monthly

    def metrics(*data, **options):
        return set(cross_validated_report(Ridge(), *data, **options).fold_scores)

    assert not {"mase", "rmsse"} & metrics(X.to_numpy(), y.to_numpy())
    assert {"mase", "rmsse"} < metrics(X, y, cv=KFold())
    assert {"mase", "rmsse"} < metrics(X.to_numpy(), y.to_numpy(), season=12)


@pytest.mark.parametrize(("metric", "season"), [("mase", 12), (partial(mase, season=12), 1)])
def test_lags_do_not_slip_over_the_test_rows(monthly, metric, season):
    X, y = (data.to_numpy() for data in monthly)
    cv = KFold(shuffle=True, random_state=0)
    report = cross_validated_report(Ridge(), X, y, cv=cv, season=season, metrics=["mae", metric])
    for (train, _), (error, scaled) in zip(cv.split(X), report.fold_scores.to_numpy(), strict=True):
        steps = [abs(y[row] - y[row - 12]) for row in train if row - 12 in train]
        assert scaled == pytest.approx(error / np.mean(steps))


@pytest.mark.parametrize("labelled_by", ["index", "groups"])
def test_a_panel_is_scored_within_each_shop(panel, labelled_by):
    X, y = panel
    shop, month = np.repeat(list("abc"), 120), np.tile(np.arange(120), 3)
    splits = [(month < end, (month >= end) & (month < end + 40)) for end in (40, 80)]
    if labelled_by == "index":
        report = cross_validated_report({"m": Ridge()}, X, y, cv=2)
    else:  # sorted by shop and split on time, which is no leak
        report = cross_validated_report(
            {"m": Ridge()}, X.to_numpy(), y.to_numpy(), cv=splits, groups=shop
        )
    for fold, (train, test) in enumerate(splits):
        pred = pd.Series(Ridge().fit(X[train], y[train]).predict(X[test]), y[test].index)
        for metric in (mase, rmsse):
            alone = [metric(y[test][s], pred[s], y_train=y[train][s]) for s in "abc"]
            assert report.fold_scores.loc[("m", fold), metric.__name__] == pytest.approx(
                np.mean(alone)
            )
    values = y.to_numpy().reshape(3, 3, 40)
    assert report.to_frame().loc[("baseline (last value)", "mae"), "pooled"] == pytest.approx(
        np.abs(values[:, 1:] - values[:, :-1, -1:]).mean()
    )


def test_groups_come_before_a_time_index(panel):
    X, y = (data.droplevel(0) for data in panel)
    report = cross_validated_report(Ridge(), X, y, cv=3, groups=np.arange(360) // 120)
    assert "keep groups whole" in repr(report)
    assert "last value" not in repr(report)
    for fold, rows in report.predictions["Ridge"].groupby("fold"):
        own = mase(rows["y_true"], rows["y_pred"], y_train=rows["y_true"])
        assert report.fold_scores.loc[("Ridge", fold), "mase"] == pytest.approx(own)


def test_unlabelled_series_have_no_lags(panel):
    X, y = (data.droplevel(0) for data in panel)
    report = cross_validated_report(Ridge(), X, y)
    assert "mase" not in report.fold_scores
    assert (report.predictions["Ridge"].groupby(level=0)["fold"].nunique() == 1).all()
    with pytest.raises(ValueError, match="each row's series"):
        cross_validated_report(Ridge(), X, y, metrics="mase")


def test_the_naive_baseline_repeats_the_last_season(monthly):
    X, y = monthly
    report = cross_validated_report(Ridge(), X, y, season=12)
    values = y.to_numpy()
    errors = [
        np.resize(values[train[-12:]], 20) - values[test]
        for train, test in TimeSeriesSplit().split(X)
    ]
    naive = report.compare("mae", baseline=True)["baseline (last season)"]
    assert naive.score == pytest.approx(np.abs(errors).mean())
    assert "last" not in repr(cross_validated_report(Ridge(), X, y, cv=KFold()))


def test_one_step_forecasts_pool_rmsse_as_a_root(monthly):
    report = cross_validated_report(Ridge(), *monthly, cv=TimeSeriesSplit(12, test_size=1))
    root = np.sqrt((report.fold_scores["rmsse"] ** 2).mean())
    assert report.compare("rmsse")["Ridge"].score == pytest.approx(root)
