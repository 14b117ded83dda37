"""MASE and RMSSE on several series."""

import numpy as np
import pytest

from sklearn_boruta_metrics import mase, regression_report, rmsse


def test_rmsse_by_hand():
    assert rmsse([0, 0], [1, 7], y_train=[0, 1, 8]) == pytest.approx(1)
    assert rmsse([0], [6], y_train=[0, 9, 2, 11], season=2) == pytest.approx(3)


@pytest.mark.parametrize("metric", [mase, rmsse])
@pytest.mark.parametrize("unit", [1, 1e-170, 1e170])
def test_each_series_has_its_own_lags_and_scale(rng, metric, unit):
    labels = np.array(["a", "b", "c", "only in training"])
    series, past = rng.integers(3, size=60), rng.integers(4, size=200)
    true, pred = unit * 10.0 ** series[:, None] * rng.normal(size=(2, 60, 2))
    history = unit * 10.0 ** past[:, None] * rng.normal(size=(200, 2))
    weights = rng.random(60) * (np.arange(60) % 5 > 0)
    true[1, 0] = history[7, 1] = np.nan
    options = {"season": 3, "nan_policy": "omit", "multioutput": "raw_values"}
    alone = [
        metric(
            true[own],
            pred[own],
            y_train=history[past == each],
            sample_weight=weights[own],
            **options,
        )
        for each, own in enumerate(series == np.arange(3)[:, None])
    ]
    shares = [weights[series == each] @ ~np.isnan(true[series == each]) for each in range(3)]
    together = metric(
        true,
        pred,
        y_train=history,
        groups=labels[series],
        train_groups=list(labels[past]),
        sample_weight=weights,
        **options,
    )
    assert together == pytest.approx(np.average(alone, axis=0, weights=shares))


def test_a_series_with_no_scale():
    options = {"y_train": [0, 2, 5, 5], "groups": list("abc"), "train_groups": list("aabb")}
    with pytest.raises(ValueError, match="2 of 3 series"):
        mase([0, 0, 0], [1, 9, 9], **options)
    assert mase([0, 0, 0], [1, 9, 9], undefined="omit", **options) == 0.5


def test_labels_on_one_side_give_no_score():
    with pytest.raises(ValueError, match="pass groups and train_groups"):
        mase([1, 2], [2, 3], y_train=[1, 2, 4], train_groups=[0, 0, 1])
    report = regression_report([1, 2], [2, 3], y_train=[1, 2, 4], groups=[0, 1])
    assert np.isnan(report["mase"])
    assert "train_groups" in report.reasons["rmsse"]


@pytest.mark.parametrize("metric", ["mase", "rmsse"])
def test_the_interval_resamples_whole_series(rng, metric):
    scores, scales, series = rng.uniform(1, 2, 40), rng.lognormal(size=40), np.arange(40)
    options = {"groups": series, "interval": 0.9, "random_state": 0}
    history = {"y_train": np.r_[0 * scales, scales], "train_groups": np.tile(series, 2)}
    report = regression_report(0 * scores, scores * scales, **history, **options)
    plain = regression_report(0 * scores, scores, **options)
    assert report.intervals[metric] == pytest.approx(plain.intervals["mae"])
