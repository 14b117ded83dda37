from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare

from sklearn_boruta_metrics._rows.shuffles import Shuffler
from sklearn_boruta_metrics._rows.structure import RowStructure, by_subject, in_time


def shuffled(column, groups, rng, n=200, structure=None):
    column = np.asarray(column)
    shuffler = Shuffler(structure or RowStructure.of_groups(groups), len(column))
    (scheme,) = shuffler.schemes(np.arange(1), column[None])
    return column[[shuffler.donors(seed, scheme) for seed in rng.bit_generator.random_raw(n)]]


def in_stretches(periods):
    return RowStructure((in_time(by_subject("time", periods)),))


def test_every_permutation_is_equally_likely(rng):
    orders, counts = np.unique(shuffled(range(4), None, rng, 12_000), axis=0, return_counts=True)
    assert len(orders) == 24
    assert (np.sort(orders) == range(4)).all()
    assert chisquare(counts).pvalue > 1e-5


@pytest.mark.parametrize(
    "structure",
    [
        RowStructure(),
        RowStructure(strata=np.arange(60) % 7),
        RowStructure.of_groups(np.arange(60) // 6),
        in_stretches(np.arange(60)[::-1]),
        in_stretches(np.arange(60) % 20),
    ],
)
def test_the_seed_alone_decides_a_shuffle_and_takers_undo_it(structure):
    shuffler, seeds = Shuffler(structure, 60), np.array([7, 9, 7], np.uint64)
    (scheme,) = shuffler.schemes(np.arange(1), np.arange(60)[None])
    donors = np.array([shuffler.donors(seed, scheme) for seed in seeds])
    assert (donors[0] == donors[2]).all()
    assert (donors[0] != donors[1]).any()
    assert (np.take_along_axis(donors, shuffler.takers(seeds, scheme), axis=1) == range(60)).all()


def test_rows_move_freely_within_their_stratum_and_never_leave_it(rng):
    strata = np.array([0, 1, 0, 1, 0, 2])
    shadows = shuffled(range(6), None, rng, 2400, RowStructure(strata=strata))
    assert (strata[shadows] == strata).all()
    _, counts = np.unique(shadows, axis=0, return_counts=True)
    assert len(counts) == 6 * 2
    assert chisquare(counts).pvalue > 1e-5


def test_subjects_stay_within_their_stratum(rng):
    groups, strata = np.arange(120) // 4, np.arange(120) // 4 % 3
    structure = replace(RowStructure.of_groups(groups), strata=strata)
    shadows = shuffled(range(120), None, rng, structure=structure)
    assert (strata[shadows] == strata).all()
    assert np.mean(groups[shadows] == groups) < 0.15


def test_a_series_is_cut_in_few_places_and_its_cycles_fall_out_of_step(rng):
    shadows = shuffled(range(490), None, rng, structure=in_stretches(np.arange(490)))
    assert (np.sort(shadows) == range(490)).all()
    assert (np.diff(shadows) % 490 != 1).sum(axis=1).max() < 22
    assert np.mean(shadows % 7 == np.arange(490) % 7) == pytest.approx(1 / 7, abs=0.03)


def test_a_period_stays_whole_but_its_subjects_trade_places(rng):
    period, subject = np.divmod(np.arange(400), 8)
    shadows = shuffled(range(400), None, rng, structure=in_stretches(period))
    assert (np.ptp(period[shadows].reshape(-1, 8), axis=1) == 0).all()
    assert np.mean(subject[shadows] == subject) == pytest.approx(1 / 8, abs=0.03)


def test_a_column_that_varies_moves_between_groups_of_like_size(rng):
    groups = np.repeat(np.arange(20), [2, 30] * 10)
    sizes = np.bincount(groups)[groups]
    assert (sizes[shuffled(range(len(groups)), groups, rng)] == sizes).all()


def test_a_group_trait_stays_one_whatever_the_sizes(rng):
    groups = rng.permutation(np.repeat(np.arange(20), np.arange(20) + 1))
    shadows = shuffled(groups, groups, rng)
    first = np.unique(groups, return_index=True)[1]
    assert (shadows == shadows[:, first][:, groups]).all()
    assert (np.sort(shadows[:, first]) == range(20)).all()
    assert abs(np.corrcoef(shadows.ravel(), np.tile(groups, 200))[0, 1]) < 0.1


def test_rows_keep_their_neighbours_but_not_their_place_in_the_group(rng):
    shadows = shuffled(range(100), np.arange(100) // 10, rng).reshape(-1, 10)
    assert (np.diff(shadows) % 10 == 1).all()
    assert (np.ptp(shadows // 10, axis=1) == 0).all()
    assert len(set(shadows[:, 0] % 10)) == 10


def test_moving_y_and_moving_a_column_pair_the_same_rows_in_groups_of_any_size(rng):
    """The forest meets the shadows that were luckiest in the scans, which move y."""
    groups = np.unique(rng.integers(40, size=1000), return_inverse=True)[1]
    shuffler = Shuffler(RowStructure.of_groups(groups), 1000)
    seeds = rng.bit_generator.random_raw(5)
    for seed, takers in zip(seeds, shuffler.takers(seeds, 2), strict=True):
        assert np.mean(shuffler.donors(seed, 2)[takers] == np.arange(1000)) > 0.8
