"""The fit on the covariates."""

import numpy as np
import pytest

from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows.covariate_fit import CovariateFit


def residuals(covariate, y, weights):
    data = read_dataset(read_table(np.c_[covariate, y]), y, weights, covariates=0)
    return CovariateFit(data).residuals(y[None])[0]


def test_each_level_loses_its_weighted_mean(rng):
    level, y = np.arange(300) % 4, rng.normal(size=300)
    weights = np.exp(y)
    means = np.bincount(level, weights * y) / np.bincount(level, weights)
    np.testing.assert_allclose(residuals(level, y, weights), y - means[level], atol=1e-6)


def test_light_rows_do_not_bend_the_curve(rng):
    x, is_light = rng.uniform(-1, 1, 600), np.arange(600) % 3 == 0
    y = np.where(is_light, -5 * x, x**2)
    left = residuals(x, y, np.where(is_light, 1e-6, 1))
    assert left[~is_light] == pytest.approx(0, abs=0.01)
