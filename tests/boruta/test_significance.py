"""p-values, q-values and the false discovery rate."""

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from helpers import assert_same_fit, chosen, correlation, fit
from sklearn_boruta_metrics._boruta.significance import p_values


def test_a_p_value_counts_the_shadows_that_do_as_well():
    found = p_values(np.array([9, 3, 2.5, 0, -np.inf]), np.array([3.0, -1, 2, 4]))
    np.testing.assert_allclose(found, [1 / 5, 3 / 5, 3 / 5, 1, 1])


@pytest.mark.parametrize("importance", ["auto", "impurity", correlation])
def test_every_fit_has_them(graded, importance):
    X, y = graded
    selector = fit(np.c_[X, np.ones(len(X))], y, importance=importance, maxRuns=20)
    assert selector.pvalues_[-1] == selector.qvalues_[-1] == 1
    assert selector.pvalues_[13:16].min() == 1 / (1 + 12 * 24)
    assert selector.pvalues_[16:24].mean() > 0.15
    expected = false_discovery_control(selector.pvalues_[:-1])
    np.testing.assert_allclose(selector.qvalues_[:-1], expected)
    summary = selector.summary().loc[[f"x{i}" for i in range(25)]]
    np.testing.assert_array_equal(summary["q_value"], selector.qvalues_)
    np.testing.assert_array_equal(summary["p_value"], selector.pvalues_)


def quick_correlation(X, y):
    centred = X - X.mean(axis=0)
    return np.abs(np.einsum("ij,i", centred, y - y.mean())) / centred.std(axis=0)


@pytest.mark.parametrize("importance", ["auto", quick_correlation])
def test_the_rate_is_kept_and_finds_more_than_the_decisions(rng, importance):
    false_shares, gains = [], []
    for _ in range(25):
        X, y = rng.normal(size=(100, 200)), np.arange(100) % 2
        X[:, :20] += 0.7 * y[:, None]
        selector = fit(X, y, fdr=0.2, importance=importance, maxRuns=20)
        np.testing.assert_array_equal(selector.support_, selector.qvalues_ <= 0.2)
        false_shares.append(selector.support_[20:].sum() / selector.support_.sum())
        gains.append(selector.support_[:20].sum() - np.sum(selector.decision_[:20] == "Confirmed"))
    assert 0.04 < np.mean(false_shares) < 0.25
    assert np.mean(gains) > 2


@pytest.mark.parametrize("fdr", [0.1, 0.05, 0.01])
def test_one_strong_column_among_thousands_is_enough(rng, fdr):
    X = rng.normal(size=(100, 5000))
    selector = fit(X, X[:, 0] + 0.3 * rng.normal(size=100), fdr=fdr, early_stopping=True)
    assert 0 in chosen(selector)
    assert selector.n_iter_ >= 1 / fdr


def test_too_few_runs_are_announced_and_can_be_added(table):
    with (
        pytest.warns(UserWarning, match=r"fdr=0\.005.* at least 200 runs"),
        pytest.warns(UserWarning, match=r"lowest q-value is 0\.02"),
    ):
        selector = fit(table[0], table[0][:, 0], fdr=0.005, maxRuns=50, warm_start=True)
    selector.set_params(maxRuns=200).fit(table[0], table[0][:, 0])
    whole = fit(table[0], table[0][:, 0], fdr=0.005, maxRuns=200)
    assert_same_fit(selector, whole)
    np.testing.assert_array_equal(selector.qvalues_, whole.qvalues_)
    assert selector.support_[0]


def test_scores_that_rise_as_rivals_leave_do_not_shrink_p_values(rng):
    def shares(X, y):
        """Like a forest's impurities, these add up to 1."""
        scores = quick_correlation(X, y)
        return scores / scores.sum()

    smallest = []
    for _ in range(40):
        X, y = rng.normal(size=(100, 30)), rng.normal(size=100)
        smallest.append(fit(X, y, importance=shares, maxRuns=40, rows="independent").qvalues_.min())
    assert np.mean(np.array(smallest) <= 0.1) < 0.3
