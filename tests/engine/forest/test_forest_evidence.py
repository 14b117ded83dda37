"""The forests beside the scans: they stop early on noise, and go on where they help."""

import numpy as np

from helpers import fit
from sklearn_boruta_metrics._engine import sizing
from sklearn_boruta_metrics._engine.forest.evidence import _is_promising
from sklearn_boruta_metrics._engine.forest.runner import ForestRunner


def count_forests(monkeypatch):
    calls, importances = [], ForestRunner.importances

    def record(runner, run, is_pilot=False):
        calls.append(is_pilot)
        return importances(runner, run, is_pilot)

    monkeypatch.setattr(ForestRunner, "importances", record)
    return calls


def test_noise_seldom_gets_far_past_the_pilot(rng, monkeypatch):
    calls = count_forests(monkeypatch)
    for _ in range(40):
        fit(rng.normal(size=(200, 20)), rng.normal(size=200), maxRuns=12, min_features=1)
    assert sum(calls) == 40 * sizing.FORESTS_A_ROUND
    assert len(calls) < 2 * sum(calls)


def test_no_forest_is_grown_if_every_column_is_significant(rng, monkeypatch):
    calls, X = count_forests(monkeypatch), rng.normal(size=(300, 3))
    assert fit(X, X.sum(axis=1)).support_.all()
    assert not calls


def test_they_find_most_of_the_columns_that_make_a_ball(rng):
    """The scans and the search alone find half."""
    found = []
    for _ in range(12):
        X = rng.normal(size=(400, 30))
        found.append(fit(X, np.square(X[:, :8]).sum(axis=1) > 7.3).support_[:8])
    assert np.mean(found) > 0.72


def test_they_go_on_for_a_column_that_they_would_carry_over_the_bar():
    """The scans give it 60% of the bar, and the forests 110%."""
    assert _is_promising(np.full((4, 1), 11.0), np.full(4, 10.0), np.array([6.0]))
