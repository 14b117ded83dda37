"""Cut the rows into strata that are alike in the covariates."""

import numpy as np

from .._input.cells import Cells
from .._statistics.ranks import mid_ranks

_STRATUM_SIZE = 8  # rows, and groups; centring costs each stratum one degree of freedom


def make_strata(covariates: list[Cells], groups: np.ndarray | None) -> np.ndarray:
    """Keep each category's levels apart, then halve on the widest number while that is affordable.

    The category of most levels is always kept apart, so that matched pairs are strata.
    """
    strata = np.zeros(len(covariates[0].values), np.int64)
    categories = [cells.codes() for cells in covariates if cells.levels is not None]
    for codes in sorted(categories, key=np.max, reverse=True):
        crossed = _renumbered(strata * (codes.max() + 1) + codes)
        if not strata.any() or _STRATUM_SIZE * (crossed.max() + 1) <= len(strata):
            strata = crossed

    ranks = np.array([_ranks(cells.values) for cells in covariates if cells.levels is None])
    for _ in range(2 * len(strata).bit_length() if len(ranks) else 0):
        halved = _halved(strata, ranks, groups)
        if halved.max() == strata.max():
            break
        strata = halved
    return strata


def _halved(strata: np.ndarray, ranks: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Split each stratum that is large enough, at the mean of the covariate that varies most."""
    sizes = np.bincount(strata)
    means = np.array([np.bincount(strata, row) for row in ranks]) / sizes
    squares = np.array([np.bincount(strata, row * row) for row in ranks]) / sizes
    widest = (squares - means**2).argmax(axis=0)[strata]
    is_upper = ranks[widest, np.arange(len(strata))] > means[widest, strata] + 1e-9
    is_split = sizes >= 2 * _STRATUM_SIZE
    if groups is not None:
        # Strata of few groups would centre away what differs between groups.
        n_groups = int(groups.max()) + 1
        halves = np.unique((2 * strata + is_upper) * n_groups + groups) // n_groups
        groups_in_halves = np.bincount(halves, minlength=2 * len(sizes)).reshape(-1, 2)
        is_split &= groups_in_halves.min(axis=1) >= min(_STRATUM_SIZE, n_groups / 2)
    return _renumbered(2 * strata + (is_upper & is_split[strata]))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Return mid-ranks from 0 to 1, with gaps last."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return mid_ranks(counts)[codes] / len(values)


def _renumbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]
