"""The word for a column's effect, and the thresholds that decide it."""

import numpy as np
import pandas as pd
import pytest
from samples import sample_of
from scipy import stats
from sklearn.isotonic import isotonic_regression

from sklearn_boruta_metrics._effects.adjustment import AdditiveModel
from sklearn_boruta_metrics._effects.profile import Profile
from sklearn_boruta_metrics._effects.shapes import (
    NO_SHAPE,
    _isotonic,
    _trend,
    changes_spread,
    shape_of,
    shift_of,
)
from sklearn_boruta_metrics._effects.slices import Column
from sklearn_boruta_metrics._input.cells import Cells


def shapes(X, y):
    sample, places = sample_of(X, y), np.arange(X.shape[1])
    model = AdditiveModel(sample, places, places)
    profiles = (Profile(model, *each) for each in enumerate(sample.read(places)))
    return [shape_of(each.shift(0), each.is_spread(), lambda: True) for each in profiles]


def shape(x, y, interacts=True):
    slices, groups = Column(Cells(x.astype(float))).cut(np.ones(len(x)), 14), np.arange(len(x))
    shift = shift_of(slices, *slices.averages(y, groups))
    return shape_of(shift, changes_spread(slices, y, groups, shift), lambda: interacts)


def two_samples(n_rows, shift_chi_square, spread_chi_square=0):
    """Return a 0/1 column, and a y on which it has these chi-squares, within 1%."""
    x = np.arange(n_rows) // (n_rows // 2)
    sides = 2 * x - 1
    distances = 4 + np.resize([1, 1, -1, -1], n_rows) + sides * np.sqrt(spread_chi_square / n_rows)
    errors = np.resize([1, -1], n_rows) * distances
    return x, errors + sides * errors.std() * np.sqrt(shift_chi_square / n_rows)


@pytest.mark.parametrize("as_classes", [False, True])
def test_each_shape_is_named(as_classes, rng):
    names = ["rising", "falling", "peak", "valley", "when missing", "a", "b"]
    right = []
    for _ in range(6):
        X = pd.DataFrame(rng.normal(size=(2000, 7)), columns=names)
        X["by category"] = rng.choice(list("pqr"), 2000)
        X.loc[rng.random(2000) < 0.3, "when missing"] = np.nan
        y = 2 * (X["rising"] > 0.5) - X["falling"] - abs(X["peak"]) * 2 + X["valley"] ** 2
        y += 2 * X["when missing"].isna() + 2 * (X["by category"] == "q") + 2 * X["a"] * X["b"]
        found = np.array(shapes(X, y > y.median() if as_classes else y))
        right.append(found == [*names[:5], NO_SHAPE, NO_SHAPE, "by category"])
    assert np.mean(right) >= 0.9
    assert np.sum(right, axis=0).min() >= 4


@pytest.mark.parametrize(("interacts", "level"), [(True, 0.001), (False, 0.02)])
def test_a_shift_is_named_at_its_level(interacts, level):
    for p_value, expected in [(0.7 * level, "rising"), (1.4 * level, NO_SHAPE)]:
        assert shape(*two_samples(4000, stats.chi2.isf(p_value, 1)), interacts) == expected


def test_a_spread_must_be_significant_and_outweigh_the_shift():
    for shift, spread, expected in [
        (0, 12, "spread"),
        (0, 10, NO_SHAPE),
        (20, 80, "spread"),
        (20, 40, "rising"),
    ]:
        assert shape(*two_samples(4000, shift, spread), interacts=False) == expected


def test_a_significant_gap_beats_a_larger_chi_square_that_is_not():
    x, y = two_samples(2800, 12)
    values = np.arange(2800) // 100
    y += np.where(x, 0, (-1) ** values * y.std() * np.sqrt(29 / 1400))  # on 13 degrees of freedom
    assert shape(np.where(x, np.nan, values), y) == "when missing"


@pytest.mark.parametrize(
    ("turn", "whole", "expected"),
    [
        *[(6, 30, "rising"), (11, 30, "peak")],  # the chi-square decides
        *[(70, 1000, "rising"), (140, 1000, "peak")],  # a strong effect: 10% of it
        *[(1.5, 5, "rising"), (3, 5, "peak")],  # a faint one: 40% of it
    ],
)
def test_a_turn_must_fit_better_than_a_monotone_curve(turn, whole, expected):
    # Two orthonormal contrasts: the drop after the second slice, and the rise before it.
    drop, rise = np.array([0, 1, -1]) / np.sqrt(2), np.array([-2, 1, 1]) / np.sqrt(6)
    means = np.sqrt(turn) * drop + np.sqrt(whole - turn) * rise
    assert _trend(means, np.ones(3)) == expected
    assert _trend(-means, np.ones(3)) == {"rising": "falling", "peak": "valley"}[expected]


def test_isotonic_regression_matches_scikit_learn(rng):
    for size in range(2, 21):
        values, weights = rng.normal(size=size) + np.arange(size) / 5, rng.exponential(size=size)
        expected = isotonic_regression(values, sample_weight=weights)
        np.testing.assert_allclose(_isotonic(values, weights), expected)
