"""Which columns wander, and which grouping each keeps."""

import numpy as np
import pandas as pd
import pytest

import designs
from helpers import correlation, fit
from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows.inference import find_structure
from sklearn_boruta_metrics._rows.residuals import Residualiser
from sklearn_boruta_metrics._rows.series import cointegration_score
from sklearn_boruta_metrics._rows.shuffles import Shuffler
from sklearn_boruta_metrics._rows.structure import ROW_BY_ROW
from structures import slow, structure_of

pytestmark = pytest.mark.filterwarnings("ignore:Neighbouring rows")


def test_walks_wander_and_short_memories_do_not(rng):
    shares = []
    for _ in range(8):
        X = np.c_[rng.normal(size=(900, 20)).cumsum(axis=0), slow(rng, 900, 20, 0.7)]
        wandering = structure_of(X, np.arange(900) + 50 * rng.normal(size=900)).wandering_columns
        shares.append(np.bincount(wandering // 20, minlength=2) / 20)
    of_walks, of_others = np.mean(shares, axis=0)
    assert of_walks > 0.95
    assert of_others < 0.03


def test_a_column_that_turns_with_y_is_judged_as_it_is_and_a_walk_is_not(rng):
    shares = []
    for _ in range(20):
        y = np.sin(np.arange(900) / 60) + 0.1 * rng.normal(size=900)
        X = np.c_[y[:, None] + rng.normal(size=(900, 30)), rng.normal(size=(900, 30)).cumsum(0)]
        shares.append((structure_of(X, y).grouping_of == ROW_BY_ROW).reshape(2, 30).mean(axis=1))
    of_followers, of_walks = np.mean(shares, axis=0)
    assert of_followers > 0.88
    assert of_walks < 0.015


def test_a_match_counts_for_less_if_its_residuals_drift(rng):
    """With no allowance for their memory, it would score about 26 ln 3, or 29."""
    y = np.sin(np.arange(30.0))
    white, drifting = rng.normal(size=(2000, 30)), slow(rng, 60, 2000, 0.8)[30:].T
    of_white, of_drifting = (
        np.median(cointegration_score(2 * y + e / e.std(axis=1, keepdims=True), y))
        for e in (white, drifting)
    )
    assert 14 < of_white < 21
    assert of_drifting < 0.85 * of_white


def test_calendars_that_y_follows_keep_their_cycles(rng):
    day, supports = np.arange(1096), []
    for _ in range(30):
        Z = slow(rng, 1096, 6, 0.9)
        X = np.c_[day % 365, day % 365 // 7, day % 365 // 31, Z[:, 1:]]
        y = 6 * np.cos(2 * np.pi * day / 365) + Z[:, 0]
        supports.append(fit(X, y, maxRuns=20).support_[:3])
    assert np.mean(supports, axis=0).min() >= 0.7


def test_a_short_cycle_is_not_held_to_the_long_stretches_of_slow_columns(rng):
    weekday, scores = np.arange(2500) % 7, []
    for _ in range(3):
        Z = slow(rng, 2500, 6, 0.95)
        scores.append(
            fit(np.c_[weekday, Z[:, 1:]], Z[:, 0] + weekday / 4, maxRuns=12).ImpHistory_[0, 0]
        )
    assert np.mean(scores) > 12


def test_a_panels_traits_keep_their_subjects_and_its_shared_series_their_periods(rng):
    X, y, _ = designs.panel(rng)
    structure = structure_of(X, y)
    assert structure.sources == ["column 'shop'", "column 'month'"]
    assert (structure.grouping_of[3:11] == 0).all()
    assert (structure.grouping_of[11:19] == 1).all()


@pytest.mark.parametrize(("memory", "is_found"), [(0.33, False), (0.47, True)])
def test_a_memory_counts_once_it_adds_three_tenths_to_the_variance(rng, memory, is_found):
    X = slow(rng, 30_000, 4, memory)
    assert bool(structure_of(X[:, 1:], X[:, 0]).groupings) == is_found


@pytest.mark.parametrize(("memory", "least", "most"), [(0.0, 0, 0.1), (0.45, 0.8, 1)])
def test_subjects_are_a_series_only_if_neighbours_are_alike(rng, memory, least, most):
    who, is_time = np.arange(400) // 5, []
    for _ in range(60):
        X = slow(rng, 80, 5, memory)[who] + 0.1 * rng.normal(size=(400, 5))
        is_time.append(structure_of(np.c_[X[:, 1:], who], X[:, 0]).groupings[0].is_time)
    assert least <= np.mean(is_time) <= most


def test_a_trend_is_taken_out_on_the_way_in_but_not_on_the_way_out(rng):
    X, y, _ = designs.growth(rng)
    y, seen = pd.Series(y, name="sales"), []
    with pytest.warns(UserWarning, match="Columns that drift, such as 'true0'"):
        selector = fit(
            X, y, maxRuns=12, importance=lambda *given: seen.append(given) or correlation(*given)
        )
    for adjusted, original in [(seen[0][0]["true0"], X["true0"]), (seen[0][1], y)]:
        pd.testing.assert_series_equal(
            adjusted.sort_values(ignore_index=True), original.sort_values(ignore_index=True)
        )
        assert abs(adjusted.corr(pd.Series(range(400)), "spearman")) < 0.2
    pd.testing.assert_series_equal(selector.transform(X)["true0"], X["true0"])


@pytest.mark.parametrize("z", [4, 6])
def test_a_link_within_subjects_keeps_nearly_all_its_evidence(rng, z):
    """Huge differences between the subjects hide it from y itself."""
    groups, scores = np.arange(4000) // 400, []
    for _ in range(4):
        x, noise = rng.normal(size=(2, 4000))
        noise -= x * (x @ noise) / (x @ x)
        y = 1000 * (groups % 2) + z / 4000**0.5 * x + noise
        scores.append(fit(x[:, None], y, groups=groups, maxRuns=7).ImpHistory_[0, 0])
    assert 0.6 * z < np.mean(scores) < z


def test_detrended_walks_agree_by_chance_hardly_more_than_their_shadows(rng):
    """With the same knots for y as for the columns, the ratio is 1.5."""
    Z = rng.normal(size=(1000, 140)).cumsum(axis=0)
    data, structure = find_structure(read_dataset(read_table(Z[:, :100]), Z[:, 100]), "auto")
    residualiser, shuffler = Residualiser(data, structure), Shuffler(structure, 1000)
    wandering = structure.wandering_columns
    columns = residualiser.detrended(Z.T[wandering], wandering)
    targets = residualiser.stationary(Z.T[100:], 0)
    shadows = np.vstack([columns[:, shuffler.donors(seed, 2)] for seed in np.uint64(range(10))])
    assert np.square(columns @ targets.T).mean() < 1.3 * np.square(shadows @ targets.T).mean()


def test_the_lag_of_a_smooth_series_moves_with_it(rng):
    """What the lag leaves is the series' slope, which has a long memory too."""
    series = slow(rng, 601, 40, memory=0.95).cumsum(axis=0).T
    scores = [cointegration_score(each[None, :-1], each[1:])[0] for each in series]
    assert np.mean(np.greater(scores, 15)) > 0.4
