"""The loop and the test, on scripted importances."""

import numpy as np
import pytest
from scipy.stats import binom

from sklearn_boruta_metrics._boruta.decision import CONFIRMED, REJECTED, TENTATIVE, Rules
from sklearn_boruta_metrics._boruta.loop import Boruta
from sklearn_boruta_metrics._importance.relative import RelativeSchedule


def start(n_columns, level, hold_bar):
    rules = Rules(level, hold_bar)
    return Boruta(np.ones(n_columns, bool), rules, RelativeSchedule(rules, n_columns), 0)


def luck(shadows):
    return (shadows.seeds * (shadows.sources + 1).astype(np.uint64)) / 2.0**70


def run_script(importances, level=0.001, hold_bar=True, max_runs=100, early_stopping=False):
    """Give run r the importances in row r, and each shadow a score near 1 that its recipe sets."""
    boruta, runs = start(importances.shape[1], level, hold_bar), []

    def evaluate(batch, *_):
        for run in batch:
            runs.append(run)
            yield np.r_[importances[len(runs) - 1, run.columns], 1 + luck(run.shadows)]

    return boruta, runs, boruta.advance(evaluate, max_runs, early_stopping, lambda hits: None)


def test_decisions_follow_the_binomial_test_run_by_run(rng):
    is_hit = rng.random((100, 60)) < np.linspace(0, 1, 60)
    boruta, _, reason = run_script(2.0 * is_hit)
    hits, runs = is_hit.cumsum(axis=0), np.arange(1, 101)[:, None]
    verdict = 1 * (binom.sf(hits - 1, runs, 0.5) < 0.001) - (binom.cdf(hits, runs, 0.5) < 0.001)
    first = np.argmax(verdict != 0, axis=0)
    np.testing.assert_array_equal(boruta.decision, verdict[first, np.arange(60)])
    np.testing.assert_array_equal(boruta.decided_in, np.where(verdict.any(axis=0), first + 1, 0))
    assert set(boruta.decision) == {CONFIRMED, TENTATIVE, REJECTED}
    assert reason == "max_runs"


def test_a_hit_must_beat_zero_too():
    boruta = start(1, 0.01, True)
    boruta.advance(
        lambda runs, *_: (np.r_[0.0, [-1] * 5] for _ in runs), 100, False, lambda hits: None
    )
    assert boruta.decision.tolist() == [REJECTED]


@pytest.mark.parametrize("hold_bar", [True, False])
def test_early_winners_return_in_rotation_only_when_the_bar_is_held(hold_bar):
    script = np.zeros((100, 30))
    script[::2, 0] = 2
    _, runs, _ = run_script(script, hold_bar=hold_bar)
    assert runs[10].columns.tolist() == [0]
    for number in range(10, 100):
        winner = luck(runs[number % 10].shadows).max()
        assert (winner in luck(runs[number].shadows)) == hold_bar
        assert len(set(luck(runs[number].shadows))) >= 5


@pytest.mark.parametrize(("hit_rate", "reason"), [(0.4, "early_stopping"), (0.8, "all_decided")])
def test_early_stopping_gives_up_only_on_hopeless_columns(hit_rate, reason):
    script = 2.0 * (np.arange(100) % 5 < 5 * hit_rate)[:, None]
    boruta, _, found = run_script(script, early_stopping=True)
    assert found == reason
    assert boruta.n_runs < 40


def test_the_rough_fix_compares_medians():
    script = np.where(np.arange(20)[:, None] % 5 < [3, 2], 2.0, 0.0)
    boruta, _, _ = run_script(script, max_runs=20)
    assert boruta.decision.tolist() == [TENTATIVE, TENTATIVE]
    assert boruta.passes_rough_fix().tolist() == [True, False]
