"""How a survival model is fitted and scored, with stand-ins that need no survival library."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import BaseEstimator

from helpers import fit
from sklearn_boruta_metrics._importance.models.losses import Rows, survival_loss
from sklearn_boruta_metrics._importance.models.measures import permutation


def censored(rng, n_rows=400):
    """Column 0 drives the event, and column 1 only the censoring."""
    X = rng.normal(size=(n_rows, 6))
    failure, leaving = rng.exponential(np.exp(-1.5 * X[:, 0])), rng.exponential(np.exp(2 * X[:, 1]))
    return X, np.rec.fromarrays(
        [failure < leaving, np.minimum(failure, leaving)], names="event,time"
    )


def rows_with(times, y):
    """Return the rows of `y` that have these times, which must be distinct."""
    row_of = {time: row for row, time in enumerate(y["time"])}
    return [row_of[time] for time in times]


class FirstColumn(BaseEstimator):
    """Takes whichever column comes first as the risk."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.asarray(X)[:, 0]


def importances(predict, X, y, weights, rng):
    rows = Rows(X, y, weights, None)
    return permutation(survival_loss(SimpleNamespace(predict=predict), rows, rows, rng))


def test_a_model_that_leans_on_the_censoring_gives_it_no_importance(rng):
    def risk(X):  # right only where follow-up is long, as a survival tree's tends to be
        return np.where(X[:, 1] > 0, X[:, 0], -X[:, 0] * 0.1)

    cause, censoring, *_ = np.mean(
        [importances(risk, *censored(rng, 2000), None, rng) for _ in range(20)], axis=0
    )
    assert cause > 0.2
    assert abs(censoring) < 0.015


def test_light_rows_hardly_count(rng):
    (X, y), is_heavy = censored(rng, 3000), np.arange(3000) % 3 == 0
    X[~is_heavy, 0] *= -1
    weighted = importances(lambda X: X[:, 0], X, y, np.where(is_heavy, 1, 1e-4), rng)
    heavy_only = importances(lambda X: X[:, 0], X[is_heavy], y[is_heavy], None, rng)
    assert weighted[0] == pytest.approx(heavy_only[0], abs=0.15)


def pairs(events, times, rng):
    """Return the loss, and its cases and controls, on a table whose column is the row number."""
    y = np.rec.fromarrays([np.asarray(events, bool), times], names="event,time")
    rows = Rows(np.arange(len(y))[:, None], y, None, None)
    loss = survival_loss(SimpleNamespace(predict=lambda X: X[:, 0]), rows, rows, rng)
    return loss, *np.split(loss.X[:, 0], 2)


def test_each_event_is_paired_with_rows_that_outlive_it(rng):
    events, times = rng.random(200) < 0.5, rng.permutation(200) + 1.0
    _, cases, controls = pairs(events, times, rng)
    assert set(cases) == set(np.flatnonzero(events & (times < times.max())))
    assert (times[controls] > times[cases]).all()


def test_the_rows_of_a_pair_swap_the_permuted_column(rng):
    loss, cases, controls = pairs(rng.random(200) < 0.5, rng.permutation(200) + 1.0, rng)
    np.testing.assert_array_equal(loss.X[loss.donors, 0], np.r_[controls, cases])


def test_at_a_tied_time_only_censored_rows_outlive_an_event(rng):
    events = np.arange(40) % 2 == 0
    _, cases, controls = pairs(events, np.ones(40), rng)
    assert set(cases) == set(np.flatnonzero(events))
    assert not events[controls].any()


def test_weights_and_groups_reach_the_model(rng):
    X, y = censored(rng)
    weights, groups, received = rng.uniform(1, 2, len(y)), np.arange(len(y)) // 8, []

    class Recording(FirstColumn):
        def fit(self, X, y, sample_weight=None, groups=None):
            received.append((y["time"], sample_weight, groups))
            return self

    fit(X, y, weights, groups, estimator=Recording(), maxRuns=12)
    assert received
    for times, given_weights, given_groups in received:
        rows = rows_with(times, y)
        shares = weights[rows] / weights[rows].sum()
        assert given_weights / given_weights.sum() == pytest.approx(shares)
        # The labels may be recoded, but must put the same rows together.
        np.testing.assert_array_equal(
            np.equal.outer(given_groups, given_groups), np.equal.outer(groups[rows], groups[rows])
        )


@pytest.mark.parametrize("importance", ["impurity", "shap"])
def test_importances_that_would_count_the_censoring_are_refused(rng, importance):
    with pytest.raises(ValueError, match=r'drives the censoring. Use importance="permutation"'):
        fit(*censored(rng), estimator=FirstColumn(), importance=importance)
