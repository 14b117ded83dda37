"""What the constants in `error_rates.py` do: each keeps luck rare, and lets real effects through.

Luck grows too common if a penalty is halved, and a planted effect too faint if it is doubled.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, chi2, norm, rankdata

from sklearn_boruta_metrics._boruta.decision import CONFIRMED, Rules
from sklearn_boruta_metrics._engine.scans.histograms import BEST, TREND
from sklearn_boruta_metrics._engine.scans.interactions import InteractionSearch
from sklearn_boruta_metrics._engine.scans.scanner import Scanner
from sklearn_boruta_metrics._importance.builtin import built_in_importance
from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows.structure import RowStructure
from sklearn_boruta_metrics._statistics.error_rates import significant_score


def engine(X, y, n_trees=None):
    data = read_dataset(read_table(X), y, task="regression")
    return built_in_importance(
        data, RowStructure(), measure="auto", entropy=False, n_trees=n_trees, n_jobs=1
    )


def binned(X):
    return engine(X, np.arange(len(X)) % 2).scans.table


def standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def normal_scores(y):
    return norm.ppf((rankdata(y) - 0.5) / len(y))


def with_z(z, direction, noise):
    """Return columns whose correlation with `direction` is exactly z standard errors."""
    direction, r = standardised(direction * 1.0), z / np.sqrt(len(direction))
    rest = standardised(
        noise - np.outer(direction, np.einsum("i,ij", direction, noise) / len(noise))
    )
    return r * direction[:, None] + np.sqrt(1 - r**2) * rest


@pytest.mark.parametrize("n_tests", [5, 100, 10_000])
def test_chance_is_significant_in_at_most_one_table_of_640(n_tests):
    assert 1 / 1280 < n_tests * chi2.sf(significant_score(n_tests), 1) <= 1 / 640


# The shapes of a column's effect.


def column_of(kind, n_rows=1024):
    ranks = np.arange(n_rows, dtype=float)
    return {
        "numbers": ranks,
        "gaps": np.where(ranks < n_rows / 2, np.nan, ranks % 2),
        "levels": pd.Categorical(ranks.astype(int) % 32),
    }[kind]


def scan(columns, targets, seeds=None):
    views = np.uint8(np.clip(128 + 30 * targets.T, 0, 255))
    table = binned(pd.DataFrame(dict(enumerate(columns))))
    return Scanner(table).scan(views, np.arange(len(columns)), seeds)


def scan_noise(kind, rng, n_shuffles):
    columns = [column_of(kind)[rng.permutation(1024)] for _ in range(32)]
    targets = rng.permuted(np.tile(normal_scores(np.arange(1024)), (32, 1)), axis=1).T
    return scan(columns, targets, rng.bit_generator.random_raw(n_shuffles))


def test_cuts_and_bands_seldom_beat_the_trend_by_luck(rng):
    scores = scan_noise("numbers", rng, 400)
    assert np.mean(scores[BEST] > scores[TREND]) < 0.007


@pytest.mark.parametrize(("kind", "most_times"), [("gaps", 1.44), ("levels", 1.32)])
def test_gaps_and_single_levels_add_little_luck(rng, kind, most_times):
    assert np.mean(scan_noise(kind, rng, 2000)[BEST] > chi2.isf(0.01, 1)) / 0.01 < most_times


SHAPES = {
    "threshold": ("numbers", lambda ranks: ranks < 96, 6, 0.73),
    "band": ("numbers", lambda ranks: ranks // 64 == 7, 6, 0.6),
    "waves": ("numbers", lambda ranks: ranks // 64 % 2, 7, 0.5),
    "gaps": ("gaps", lambda ranks: ranks < 512, 3, 0.83),
    "one level": ("levels", lambda ranks: ranks % 32 == 7, 5, 0.72),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_keeps_most_of_its_evidence(rng, shape):
    kind, effect, z, least_share = SHAPES[shape]
    targets = with_z(z, effect(np.arange(1024)), rng.normal(size=(1024, 256)))
    assert np.sqrt(scan([column_of(kind)], targets)[BEST]).mean() / z > least_share


# The views of the target. Each maker returns y, the part of it that only the view shows, and any
# columns that the view needs. The columns tested are flags, which have no shape but a trend.


def spread(rng):
    y = rng.normal(size=500)
    return y, normal_scores(y) ** 2, []


def tail(rng):
    y = rng.normal(size=2500)
    return y, np.maximum(normal_scores(y) - norm.isf(0.01), 0), []


def codes(rng):
    y = rng.permutation(500) % 5
    return y, y == 2, []


def residual(rng):
    strong, rest = rng.normal(size=(2, 500))
    return 10 * strong + rest, rest, [strong]


@pytest.mark.parametrize(
    ("view", "n_tables", "most"),
    [(spread, 5, 0.045), (tail, 4, 0.05), (codes, 20, 0.07), (residual, 10, 0.09)],
)
def test_further_views_seldom_beat_the_plain_one_by_luck(rng, view, n_tables, most):
    wins = []
    for _ in range(n_tables):
        y, _, needed = view(rng)
        flags = rng.random((len(y), 500)) < 0.5
        scores = engine(np.column_stack([flags, *needed]), y).scans.scores()[:500]
        plain = np.einsum("i,ij", standardised(normal_scores(y)), standardised(flags)) ** 2 / len(y)
        wins.append(scores > plain + 0.5)
    assert np.mean(wins) < most


@pytest.mark.parametrize(
    ("view", "least_share"), [(spread, 0.75), (tail, 0.65), (codes, 0.72), (residual, 0.73)]
)
def test_each_view_keeps_most_of_its_evidence(rng, view, least_share):
    shares = []
    for _ in range(3):
        y, part, needed = view(rng)
        flags = with_z(5, part, rng.normal(size=(len(y), 1000))) > 0
        z = np.einsum("i,ij", standardised(part), standardised(flags)) / np.sqrt(len(y))
        nearest = np.argsort(abs(z - 3.5))[:30]
        scores = engine(np.column_stack([flags[:, nearest], *needed]), y).scans.scores()[:30]
        shares.append(np.sqrt(scores) / z[nearest])
    assert np.mean(shares) > least_share


# The search for interactions.


@pytest.mark.parametrize(("pairs_only", "n_sizes"), [(True, 1), (False, 3)])
def test_a_search_is_no_luckier_than_one_test_for_each_size_of_set(rng, pairs_only, n_sizes):
    table, columns = binned(rng.normal(size=(500, 30))), np.arange(30)
    found = []
    for y in standardised(rng.normal(size=(500, 20))).T:
        search = InteractionSearch(table, y, np.ones(500), columns)
        found.append(search.scores(columns, chi2.isf(0.05, 1), pairs_only) > 0)
    assert np.mean(found) < 0.05 * n_sizes


def test_a_pair_of_seven_standard_errors_is_significant(rng):
    found = []
    for _ in range(20):
        X = rng.normal(size=(500, 30))
        y = with_z(7, X[:, 0] * X[:, 1] > 0, rng.normal(size=(500, 1)))[:, 0]
        found.append(engine(X, y, n_trees=2).scores[:2] > significant_score(30))
    assert np.mean(found) > 0.7


# The shadows' bonus.


@pytest.mark.parametrize(("n_columns", "times"), [(20, 1.8), (40, 1.6), (1000, 1.4)])
def test_shadows_are_as_lucky_as_if_there_were_more_of_them(rng, n_columns, times):
    y, columns = np.arange(200) % 2, np.arange(n_columns)
    scans = engine(rng.normal(size=(200, n_columns)), y).scans
    seeds = rng.bit_generator.random_raw(600_000 // n_columns)
    plain = Scanner(scans.table).scan(np.uint8([255 * y]), columns, seeds)[BEST]
    level = chi2.isf(0.01, 1)
    ratio = np.sum(scans.of_shadows(columns, seeds) > level) / np.sum(plain > level)
    assert 1 < ratio / times < 1.17


def test_the_bonus_leaves_weak_shadows_weak(rng):
    """Five plain shadows all stay below 1.4 standard errors in 41% of the runs."""
    scans = engine(rng.normal(size=(200, 5)), np.arange(200) % 2).scans
    best = scans.of_shadows(np.arange(5), rng.bit_generator.random_raw(5000)).max(axis=1)
    assert 0.25 < np.mean(best < 1.4**2) < 0.41


# Early stopping.


def test_early_stopping_gives_up_below_a_chance_of_one_in_fifty():
    """The chance is that of being confirmed at run 100, if all hit rates start equally likely."""
    rules, rates = Rules(0.001), (np.arange(500) + 0.5) / 500
    needed = np.argmax(rules.decide(np.arange(101), 100) == CONFIRMED)
    for n_runs in range(10, 100, 10):
        hits = np.arange(n_runs + 1)
        likelihood = binom.pmf(hits[:, None], n_runs, rates)
        succeeds = binom.sf(needed - 1 - hits[:, None], 100 - n_runs, rates)
        chances = np.average(succeeds, axis=1, weights=likelihood)
        gives_up = [rules.is_hopeless(count, n_runs, 100) for count in hits]
        np.testing.assert_array_equal(gives_up, chances < 1 / 50)
