import numpy as np
import pytest
from scipy.stats import chisquare

from sklearn_boruta_metrics._rows.shuffles import Shuffler
from sklearn_boruta_metrics._rows.structure import RowStructure


def shuffled(column, groups, rng, n=200):
    column, shuffler = np.asarray(column), Shuffler(RowStructure(groups=groups))
    varies = shuffler.varies_within_groups(column[None]).repeat(n)
    return column[shuffler.donors(rng.bit_generator.random_raw(n), varies, len(column))]


def test_every_permutation_is_equally_likely(rng):
    orders, counts = np.unique(shuffled(range(4), None, rng, 12_000), axis=0, return_counts=True)
    assert len(orders) == 24
    assert (np.sort(orders) == range(4)).all()
    assert chisquare(counts).pvalue > 1e-5


@pytest.mark.parametrize("groups", [None, np.arange(60) // 6])
def test_the_seed_alone_decides_a_shuffle_and_takers_undo_it(groups):
    arguments = np.array([7, 9, 7], np.uint64), np.ones(3, bool), 60
    donors, takers = (
        Shuffler(RowStructure(groups=groups)).donors(*arguments),
        Shuffler(RowStructure(groups=groups)).takers(*arguments),
    )
    assert (donors[0] == donors[2]).all()
    assert (donors[0] != donors[1]).any()
    assert (np.take_along_axis(donors, takers, axis=1) == range(60)).all()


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
