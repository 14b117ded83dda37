"""Each kernel of the exact scans against a slow, obvious version."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import xlog1py

from sklearn_boruta_metrics._engine.binned import BinnedTable
from sklearn_boruta_metrics._engine.layout import row_masks
from sklearn_boruta_metrics._engine.scans import histograms
from sklearn_boruta_metrics._engine.scans.agreement import Flags, best_contexts
from sklearn_boruta_metrics._engine.scans.interactions import joint_effect
from sklearn_boruta_metrics._engine.scans.scanner import Scanner
from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows.residuals import Residualiser
from sklearn_boruta_metrics._rows.structure import RowStructure
from sklearn_boruta_metrics._statistics.broken_line import BrokenLine
from sklearn_boruta_metrics._statistics.error_rates import SHAPES
from sklearn_boruta_metrics._statistics.ranks import normal_scores


def binned(X, groups=None):
    table, structure = read_table(X), RowStructure.of_groups(groups)
    data = read_dataset(table, np.arange(table.n_rows) % 2)
    return BinnedTable(table, structure, Residualiser(data, structure), 1)


def whole(table):
    return table.store.take(np.arange(table.n_columns), np.arange(table.n_rows))


def discounted(squared, skew):
    if skew <= 0.25:
        return squared / (1 + skew / 3)
    return squared * 2 * (xlog1py(1 + skew, skew) - skew) / skew**2


class SlowScan:
    """One column against one target, a shape at a time, on the rows themselves."""

    def __init__(self, target, masses):
        self.mass, centred = masses / masses.sum(), target - target.mean()
        self.values = centred / np.linalg.norm(centred)
        fourth = [np.sum(self.values[side * self.values > 0] ** 4) for side in (1, -1)]
        self.tails = np.sqrt(np.maximum(np.subtract(fourth, 1.5 / len(target)), 0))

    def squared_and_skew(self, heights, rows):
        mass = self.mass[rows]
        centred = heights[rows] - np.average(heights[rows], weights=mass)
        variance, total = mass @ centred**2 + 1e-9, centred @ self.values[rows]
        signed = total * (mass @ centred**3) / variance**2
        return total**2 / variance, max(signed * self.tails[0], -signed * self.tails[1])

    def best_of(self, candidates, rows):
        statistics = [self.squared_and_skew(heights.astype(float), rows) for heights in candidates]
        return discounted(*max(statistics, key=lambda pair: pair[0] / (3 + pair[1])))

    def in_bands(self, bands, rows, one_penalty, all_penalty):
        members = [(bands == band) & rows for band in np.unique(bands[rows])]
        masses = np.array([self.mass[band].sum() for band in members])
        sums = np.array([self.values[band].sum() for band in members])
        degrees = len(members) - 1
        chi_square = np.sum((sums - masses * sums.sum() / masses.sum()) ** 2 / masses)
        ratio = max(chi_square / degrees, 1)
        variance = 2 * degrees + self.tails @ self.tails * np.sum(1 / masses)
        excess = (ratio - 1 - np.log(ratio)) * 2 * degrees**2 / variance
        above = (ratio - 1) * degrees
        jump = self.tails @ self.tails * np.sum(masses**-2) / np.sum(1 / masses)
        excess = min(excess, discounted(above**2 / variance, above * jump / variance))
        one = self.best_of(members, rows) - 2 * np.log(len(members)) - one_penalty
        return max(one, excess + min(excess, 2) - all_penalty)

    def middles(self, bins, rows):
        masses = np.bincount(bins, self.mass * rows)
        return ((np.cumsum(masses) - masses / 2) / (masses.sum() + 1e-9))[bins]

    def score(self, bins, has_gaps, is_category):
        rows = bins >= has_gaps
        if is_category:
            return max(self.in_bands(bins, rows, SHAPES.level, 0), 0)
        heights = histograms.NORMAL_SCORES[(4096 * self.middles(bins, rows)).astype(int)]
        present = np.unique(bins[rows])
        penalty = SHAPES.cut + 2 * SHAPES.cuts_exponent * np.log(len(present))
        scores = [0, self.best_of([heights], rows)]
        scores.append(self.best_of([bins <= cut for cut in present], rows) - penalty)
        if has_gaps:
            scores.append(self.best_of([rows], rows | True) - SHAPES.gap)
        for resolution in (256, 64, 16, 4):
            if resolution * histograms.ROWS_PER_BAND <= len(bins) and len(set(bins[rows])) > 2:
                if resolution < 256:
                    bins = (self.middles(bins, rows) * resolution).astype(int)
                penalties = SHAPES.band, SHAPES.all_bands
                scores.append(self.in_bands(bins, rows, *penalties))
        return max(scores)


@pytest.mark.parametrize("n_rows", [90, 1300])
def test_a_scan_is_the_best_of_every_shape(rng, n_rows):
    x, level = rng.uniform(size=(4, n_rows)), rng.integers(n_rows // 3, size=n_rows)
    frame = pd.DataFrame(
        {
            "plain": x[0],
            "gappy": np.where(x[2] < 0.3, np.nan, x[1]),
            "mostly zero": np.where(x[3] < 0.8, 0, x[3]),
            "flag": x[0] > 0.9,
            "few levels": pd.Categorical(level % 5),
            "many levels": pd.Categorical(list(map("level {}".format, level))),
        }
    )
    effects = [x[0], x[1] > 0.95, np.sin(40 * x[0]), abs(x[1] - 0.5) < 0.03, x[2] < 0.3, x[3] > 0.9]
    effects += [level % 5 == 1, level % 2]
    noisy = [
        effect / np.std(effect) + rng.normal(size=n_rows) for effect in effects if np.std(effect)
    ]
    views = np.clip(128 + 15 * np.array([*noisy, 8 * (noisy[0] > np.sort(noisy[0])[-6])]), 0, 255)
    views, masses, table = views.astype(np.uint8), rng.uniform(0.5, 1.5, n_rows), binned(frame)
    columns, seeds = np.arange(6), rng.bit_generator.random_raw(4)
    scanner = Scanner(table, masses)
    fast = np.concatenate([scanner.scan(views, columns), scanner.scan(views, columns, seeds)], -1)

    orders = [np.arange(n_rows), *table.shuffler.takers(seeds, 0)]
    levels = table.take_levels(columns, np.arange(n_rows))
    for view, shuffle in [*((view, 0) for view in range(len(views))), (0, 1), (len(views) - 1, 4)]:
        slow = SlowScan(views[view, orders[shuffle]].astype(float), masses)
        expected = list(map(slow.score, levels, table.has_gaps, table.is_category, strict=True))
        np.testing.assert_allclose(fast[0, :, view, shuffle], expected, rtol=0.002, atol=0.02)
    assert fast[0, :, :, 0].max(axis=1).min() > 5


def test_no_shape_makes_luck_common(rng):
    """A score is meant to be about as rare as a squared z, for rare flags and classes too."""
    X = np.c_[rng.normal(size=(2000, 40)), rng.random((2000, 40)) < 0.004]
    views = np.uint8([rng.integers(256, size=2000), 255 * (rng.random(2000) < 0.01)])
    seeds = rng.bit_generator.random_raw(300)
    scores = Scanner(binned(X)).scan(views, np.arange(80), seeds)[histograms.BEST]
    rates = (scores > 6.63).reshape(2, 40, 2, 300).mean(axis=(1, 3))  # 1% for a squared z
    assert rates[0, 0] > 0.005
    assert rates.max() < 0.02


def test_rounding_in_a_long_slow_target_is_no_evidence(rng):
    walks = rng.normal(size=(32, 300_000)).cumsum(axis=1)
    views = np.uint8(255 * (walks - walks.min(axis=1)[:, None]) / np.ptp(walks, axis=1)[:, None])
    scores = Scanner(binned(rng.normal(size=(300_000, 1)))).scan(views, np.arange(1))
    assert scores[histograms.BEST].max() < 16


def test_one_extreme_row_in_a_tiny_band_proves_little(rng):
    x = np.where(np.arange(20_000) < 200, np.arange(20_000) + 1.0, 0)
    views = np.uint8([255 * (np.arange(20_000) == 199)])
    score = Scanner(binned(x[:, None])).scan(views, np.arange(1))[histograms.BEST]
    assert score.item() < 2 * np.log(20_000)


@pytest.mark.parametrize("has_groups", [False, True])
def test_a_sparse_matrix_is_binned_as_its_array_is(rng, has_groups):
    X = rng.normal(size=(700, 40)).round(2) * (rng.random((700, 40)) < np.linspace(0, 1, 40) ** 2)
    X[rng.random(X.shape) < 0.002] = np.nan
    groups = np.arange(700) // 7 if has_groups else None
    X[:, 1] = (np.arange(700) // 7 % 9 == 0) * 3
    dense, stored = binned(X, groups), binned(sparse.csr_array(X), groups)
    np.testing.assert_array_equal(whole(dense), whole(stored))
    assert len(stored.store.bins) < 0.6 * X.size
    for fact in ("n_bins", "has_gaps", "is_filled", "schemes"):
        np.testing.assert_array_equal(getattr(dense, fact), getattr(stored, fact))
    np.testing.assert_array_equal(dense.store.usual, stored.store.usual)
    np.testing.assert_array_equal(dense.n_bins, whole(dense).max(axis=1).astype(int) + 1)


def test_flags_take_their_shares_of_the_values_present(rng):
    X = np.c_[rng.normal(size=4000), np.where(rng.random(4000) < 0.3, np.nan, rng.random(4000))]
    table = binned(np.c_[X, rng.random(4000) < 0.1])
    ranges, bins = table.flag_ranges(np.arange(3)), whole(table)[:, None]
    flags = (bins >= ranges[:, :, :1]) & (bins <= ranges[:, :, 1:])
    shares = flags[:2].sum(axis=2) / np.isfinite(X).sum(axis=0)[:, None]
    np.testing.assert_allclose(shares, [[1 / 2, 1 / 2, 1 / 8, 1 / 8]] * 2, atol=0.01)
    np.testing.assert_array_equal(flags[2, 0], bins[2, 0])


@pytest.mark.parametrize("size", [1, 2, 3])
def test_the_search_finds_the_greatest_difference_in_covariance(rng, size):
    n_flags, n_high = (70, 45) if size == 1 else (9, 64)
    bits = rng.random((n_flags, 150)) < rng.uniform(0.2, 0.8, (n_flags, 1))
    sides = bits[:, :n_high], bits[:, n_high:]
    words = np.hstack([row_masks(np.vstack([side, np.zeros_like(side[0])])) for side in sides])
    flags = Flags(words, np.arange(n_flags + 1, dtype=np.float32), n_high, 150 - n_high)
    contexts = np.array(list(itertools.combinations(range(n_flags), size)))

    def squared(flag, context):
        pair = np.array([bits[flag], np.logical_xor.reduce(bits[context])], float)
        high, low = (np.cov(side, ddof=0)[0, 1] for side in np.hsplit(pair, [n_high]))
        return (high - low) ** 2 / np.prod(pair.var(axis=1) + 1e-3) / (1 / n_high + 1 / flags.n_low)

    tested = np.arange(0, n_flags, 2)
    for flag, score, context in zip(tested, *best_contexts(flags, tested, contexts), strict=True):
        best = max(squared(flag, other) for other in contexts if flag not in other)
        assert score == pytest.approx(best, rel=1e-3)
        assert squared(flag, context) == pytest.approx(best, rel=1e-3)


def test_a_joint_effect_is_blind_to_smaller_sets_and_to_groups(rng):
    def effect(bits, y, groups=None):
        return joint_effect(np.array(bits), y - y.mean(), np.ones(len(y)), groups)

    a, b, noise = rng.random(4000) < 0.3, rng.random(4000) < 0.6, rng.normal(size=4000)
    like_a, groups = a ^ (rng.random(4000) < 0.1), np.arange(4000) // 50
    assert effect([a, b], (a ^ b) + noise) > 300
    assert effect([a, b], (a ^ b) + noise, groups) > 100
    assert effect([a, b], 3 * a + 3 * b + noise) < 16
    assert effect([a, like_a, b], 3 * (a ^ b) + noise) < 16
    traits = [(rng.random((2, 80)) < 0.5, rng.normal(size=80)) for _ in range(30)]
    assert np.mean([effect(bits[:, groups], y[groups], groups) for bits, y in traits]) < 2.5
    assert np.mean([effect(bits[:, groups], y[groups]) for bits, y in traits]) > 10


def test_a_curve_is_least_squares_on_its_pieces(rng):
    bins, weights, y = np.arange(600) % 13, rng.uniform(0.5, 2, 600), rng.normal(size=600)
    masses = np.bincount(bins, weights) * (np.arange(13) > 0)
    piece = np.r_[-1, (3 * (masses.cumsum() - masses) // masses.sum())[1:]][bins]
    is_in = piece[:, None] == [-1, 0, 1, 2]
    design = np.c_[is_in, is_in[:, 1:] * normal_scores(masses)[bins, None]]
    root = np.sqrt(weights)
    expected = design @ np.linalg.lstsq(design * root[:, None], y * root, rcond=None)[0]
    np.testing.assert_allclose(
        BrokenLine.in_normal_scores(bins, weights, 3, True).fit(y), expected, atol=1e-5
    )
