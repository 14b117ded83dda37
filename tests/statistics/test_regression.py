import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

from sklearn_boruta_metrics._statistics.regression import Regression


def regress(X, y):
    X, y = X - X.mean(axis=0), y - y.mean()
    return Regression(X.T, y[None], len(y) - 1), X, y


def least_squares(X, y):
    return np.linalg.lstsq(X, y, rcond=None)[0]


def test_the_classical_score_is_that_of_students_t(rng):
    X = rng.normal(size=(80, 5)) @ rng.normal(size=(5, 5)) * 10.0 ** np.arange(5)
    regression, X, y = regress(X, X[:, 0] + rng.normal(size=80))
    slopes, degrees = least_squares(X, y), 80 - 6
    variances = np.diag(np.linalg.inv(X.T @ X)) * np.square(y - X @ slopes).sum() / degrees
    expected = degrees * np.log1p(slopes**2 / variances / degrees)
    assert_allclose(regression.classical_scores()[:, 0], expected, rtol=1e-5)


def test_the_jackknife_is_as_if_each_group_were_left_out(rng):
    X, groups = rng.normal(size=(120, 4)), np.arange(120) % 12
    regression, X, y = regress(X, X[:, 0] + rng.normal(size=120))
    slopes, partialled = least_squares(X, y), X @ np.linalg.inv(X.T @ X)
    changes = [least_squares(X[groups != g], y[groups != g]) - slopes for g in range(12)]
    shares = np.array([np.square(partialled[groups == g]).sum(axis=0) for g in range(12)])
    degrees = shares.sum(axis=0) ** 2 / np.square(shares).sum(axis=0) - 1
    hat = X @ partialled.T
    degrees *= 1 - np.mean([hat[groups == g][:, groups == g].sum() / 10 for g in range(12)])
    variances = np.square(changes).sum(axis=0) * 120 / 119
    expected = degrees * np.log1p(slopes**2 / variances / degrees)
    assert_allclose(regression.jackknife_scores(np.arange(4), groups)[:, 0], expected, rtol=1e-5)


def test_copies_score_as_one_column_does(rng):
    X = rng.normal(size=(100, 3))
    y = X[:, 0] + rng.normal(size=100)
    rounded = np.float32(1.8 * X[:, 0] + 3)
    copied = regress(np.c_[X, X[:, 0], rounded], y)[0].classical_scores()
    assert_allclose(copied, regress(X, y)[0].classical_scores()[[0, 1, 2, 0, 0]], atol=1e-3)


def test_rounding_in_a_perfect_fit_is_no_evidence(rng):
    X = rng.normal(size=(5000, 20))
    scores = regress(X, X[:, :3].sum(axis=1))[0].classical_scores()
    assert scores[3:].max() < 1 < scores[:3].min()


def uneven_spread(rng):
    X = rng.normal(size=(300, 10))
    return X, np.exp(X.sum(axis=1) / 3) * X[:, 0] ** 2 * rng.normal(size=300), np.arange(300)


def as_many_traits_as_subjects(rng):
    groups = np.arange(300) // 20
    X = rng.normal(size=(15, 14))[groups] + 0.05 * rng.normal(size=(300, 14))
    return X, rng.normal(size=15)[groups] + 0.2 * rng.normal(size=300), groups


@pytest.mark.parametrize("make", [uneven_spread, as_many_traits_as_subjects])
def test_the_jackknife_keeps_its_level_where_students_t_does_not(rng, make):
    rejections = []
    for _ in range(60):
        X, y, groups = make(rng)
        regression = regress(X, y)[0]
        scores = regression.classical_scores()[0], regression.jackknife_scores([0], groups)[0]
        rejections.append(np.ravel(scores) > chi2.isf(0.05, 1))
    classical, jackknife = np.mean(rejections, axis=0)
    assert jackknife < 0.12 < classical
