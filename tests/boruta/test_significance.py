"""p-values, q-values and the false discovery rate."""

import numpy as np
import pytest
from scipy.stats import chi2, false_discovery_control

from helpers import assert_same_fit, chosen, correlation, fit
from sklearn_boruta_metrics._boruta.significance import extrapolated_p_values, p_values


def test_a_p_value_counts_the_shadows_that_do_as_well():
    found = p_values(np.array([9, 3, 2.5, 0, -np.inf]), np.array([3.0, -1, 2, 4]))
    np.testing.assert_allclose(found, [1 / 5, 3 / 5, 3 / 5, 1, 1])


@pytest.mark.parametrize("scale", [1, 2])
def test_the_tail_past_the_shadows_is_a_little_heavier_than_the_true_one(rng, scale):
    levels = 10.0 ** -np.arange(2, 6)
    scores = np.sqrt(scale * chi2.isf(levels, 1))
    shadows = np.sqrt(scale * rng.chisquare(1, (200, 2000)))
    ratios = np.median([extrapolated_p_values(scores, some) for some in shadows], axis=0) / levels
    assert (ratios > 0.4 if scale > 1 else ratios > 1).all()
    assert (ratios < 3).all()


def test_far_stronger_columns_do_not_tie(rng):
    X = rng.normal(size=(1000, 19))
    found = fit(X, X[:, :3] @ [1, 0.5, 0.25] + rng.normal(size=1000)).pvalues_
    assert 0 < found[0] < found[1] < found[2] < 1e-4


@pytest.mark.parametrize("importance", ["auto", "impurity", correlation])
def test_every_fit_has_them(graded, importance):
    X, y = graded
    selector = fit(np.c_[X, np.ones(len(X))], y, importance=importance, maxRuns=20)
    assert selector.pvalues_[-1] == selector.qvalues_[-1] == 1
    smallest, by_shadows = selector.pvalues_[13:16].min(), 1 / (1 + 12 * 24)
    assert smallest < by_shadows / 100 if importance == "auto" else smallest == by_shadows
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


@pytest.mark.parametrize("fdr", [0.1, 0.001, 1e-320])
def test_the_engine_needs_no_more_runs_and_no_refit_for_a_rate(rng, fdr):
    X = rng.normal(size=(3000, 6))
    y = X[:, 0] + 0.1 * rng.normal(size=3000)
    fresh, changed = fit(X, y, fdr=fdr, min_features=1), fit(X, y).set_params(fdr=fdr)
    assert_same_fit(fresh, changed)
    np.testing.assert_array_equal(fresh.qvalues_, changed.qvalues_)
    assert changed.qvalues_[0] < 1e-100


def test_a_model_takes_the_runs_that_its_rate_needs(rng):
    X = rng.normal(size=(100, 200))
    selector = fit(X, X[:, 0], fdr=0.02, importance=quick_correlation, early_stopping=True)
    assert 0 in chosen(selector)
    assert selector.n_iter_ >= 50


def test_a_rate_that_a_models_shadows_cannot_show_asks_for_a_refit(table):
    selector = fit(table[0], table[0][:, 0], importance=quick_correlation)
    assert selector.set_params(fdr=0.2).support_[0]
    with pytest.raises(ValueError, match=r"fdr=0\.01 .* 100 runs.* Call fit again"):
        selector.set_params(fdr=0.01).transform(table[0])


def test_too_few_runs_are_announced_and_can_be_added(table):
    X, options = table[0], {"fdr": 0.005, "importance": quick_correlation}
    with (
        pytest.warns(UserWarning, match=r"fdr=0\.005.* at least 200 runs"),
        pytest.warns(UserWarning, match=r"lowest q-value is 0\.02"),
    ):
        selector = fit(X, X[:, 0], maxRuns=50, warm_start=True, **options)
    selector.set_params(maxRuns=200).fit(X, X[:, 0])
    whole = fit(X, X[:, 0], maxRuns=200, **options)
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
