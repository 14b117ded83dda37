import numpy as np

from sklearn_boruta_metrics._input.cells import Cells
from sklearn_boruta_metrics._rows.strata import make_strata


def category(codes):
    return Cells(codes.astype(float), list(range(codes.max() + 1)))


def test_levels_stay_apart_and_numbers_are_cut_into_narrow_ranges(rng):
    site, age = rng.integers(3, size=2000), rng.uniform(size=2000)
    strata = make_strata([Cells(age), category(site)], None)
    assert 6 <= np.percentile(np.bincount(strata), 5) <= np.bincount(strata).max() < 16
    for stratum in range(strata.max() + 1):
        assert np.ptp(site[strata == stratum]) == 0
        assert np.ptp(age[strata == stratum]) < 0.06


def test_each_number_gets_its_turn(rng):
    numbers = rng.uniform(size=(2, 2000))
    strata = make_strata(list(map(Cells, numbers)), None)
    for row in numbers:
        assert np.std(row - (np.bincount(strata, row) / np.bincount(strata))[strata]) < 0.04


def test_matched_pairs_are_strata_whatever_else_is_given(rng):
    pair = np.arange(100) // 2
    others = [category(rng.integers(2, size=100)), Cells(rng.normal(size=100))]
    np.testing.assert_array_equal(make_strata([*others, category(pair)], None), pair)


def test_a_stratum_holds_many_subjects(rng):
    subject = np.arange(2000) // 20
    strata = make_strata([Cells(rng.normal(size=100)[subject])], subject)
    assert strata.max() >= 4
    assert np.bincount(strata).min() >= 8 * 20
