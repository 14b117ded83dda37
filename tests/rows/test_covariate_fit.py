"""The fit on the covariates."""

import numpy as np
import pytest

from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows.covariate_fit import CovariateFit
from sklearn_boruta_metrics._rows.inference import find_structure
from sklearn_boruta_metrics._rows.residuals import Residualiser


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


def test_what_the_curves_miss_is_centred_within_strata(rng):
    z = rng.uniform(size=2000)
    y = np.sign(np.sin(150 * z))
    data, structure = find_structure(read_dataset(read_table(np.c_[z, y]), y, covariates=0), "auto")
    assert structure.covariate_fit.residuals(y[None]).var() > 0.8
    assert Residualiser(data, structure).centred(y).var() < 0.3
