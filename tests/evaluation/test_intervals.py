"""How often the intervals on one test set are right."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

from sklearn_boruta_metrics import regression_report


def series(rng, *shape):
    return signal.lfilter([1], [1, -0.9], rng.normal(size=shape))


def report(truth, errors, rng, **options):
    predictions = dict(enumerate(np.asarray(truth) + errors))
    options |= {"interval": 0.95, "n_resamples": 400, "random_state": rng}
    return regression_report(truth, predictions, metrics="mse", **options)


def alarm_rate(reports):
    return np.mean([any(row.low > 0 for row in each.compare().values()) for each in reports])


@pytest.mark.parametrize("n_groups", [2, 3, 4])
def test_few_groups_seldom_tell_equal_models_apart(rng, n_groups):
    groups = np.arange(36) % n_groups
    errors = rng.normal(size=(400, 2, 36))
    assert 0.005 < alarm_rate(report(np.zeros(36), e, rng, groups=groups) for e in errors) < 0.09


@pytest.mark.parametrize("layout", ["in order", "shuffled, with dates", "panel"])
def test_errors_in_time_order_seldom_tell_equal_models_apart(rng, layout):
    truth, order = pd.Series(rng.normal(size=600)), np.arange(600)
    if layout == "shuffled, with dates":
        order = rng.permutation(600)
        truth.index = pd.date_range("2020", periods=600)[order]
    errors = series(rng, 150, 2, 600)[..., order]
    if layout == "panel":  # three shops, sorted by date
        truth.index = pd.date_range("2020", periods=200).repeat(3)
        errors = series(rng, 150, 2, 3, 200).swapaxes(2, 3).reshape(150, 2, 600)
    reports = [report(truth, each, rng) for each in errors]
    assert alarm_rate(reports) < 0.12  # resampling single rows gives 0.5
    assert "stretches" in repr(reports[0])


def test_a_real_difference_shows_through_errors_in_time_order(rng):
    errors = series(rng, 20, 2, 2000) * [[1], [1.5]]
    assert alarm_rate(report(np.zeros(2000), each, rng) for each in errors) > 0.7


@pytest.mark.parametrize("is_sorted", [False, True])
def test_independent_rows_are_resampled_singly(rng, is_sorted):
    truths = rng.normal(size=(40, 300))
    truths = np.sort(truths) if is_sorted else truths
    reports = [report(y, rng.standard_t(3, (2, 300)) / 4 - y / 2, rng) for y in truths]
    assert sum("stretches" in repr(each) for each in reports) <= 3


def test_squared_errors_with_heavy_tails_are_covered(rng):
    errors = rng.standard_t(3, (500, 300))
    intervals = [
        regression_report(
            0 * e, e, metrics="mse", interval=0.95, n_resamples=500, random_state=rng
        ).intervals["mse"]
        for e in errors
    ]
    low, high = np.transpose(intervals)
    students = np.mean(stats.ttest_1samp(errors**2, 3, axis=1).pvalue > 0.05)  # about 0.76
    assert np.mean((low <= 3) & (high >= 3)) > max(students + 0.07, 0.83)
    assert low.min() >= 0
    assert np.median(high) < 7
