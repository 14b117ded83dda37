"""Find the columns that can stand in for one another."""

from typing import NamedTuple

import numpy as np

from .forest import INTERCHANGEABLE, HeldOutForest

_BLOCK = 256  # columns compared with all others at once
_LEAST_MISSES = 20  # that chance would give; a tenth of so many happen once in a million times


class Clusters(NamedTuple):
    """For each column, its cluster."""

    leaders: np.ndarray  # the place of the first column
    is_copy: np.ndarray  # whether that is another, and tells all that this one does


def find_clusters(forest: HeldOutForest) -> Clusters:
    """Use the leader algorithm (Hartigan, 1975).

    In order, each column that is in no cluster starts one, with its copies that are in none either.
    A category also takes those that it determines, and those that determine it.
    """
    ranks, levels = forest.ranks, forest.levels
    leaders, is_copy = np.full(len(ranks), -1), np.zeros(len(ranks), bool)
    for start in range(0, len(ranks), _BLOCK):
        are_alike = np.abs(ranks[start : start + _BLOCK] @ ranks.T) >= INTERCHANGEABLE
        for place, is_alike in enumerate(are_alike, start):
            if leaders[place] >= 0:
                continue
            leaders[place] = place
            is_copy |= is_alike & (leaders < 0)
            leaders[is_alike & (leaders < 0)] = place
            for other in levels if place in levels else ():
                if leaders[other] < 0:
                    is_copy[other] = _determines(levels[place], levels[other])
                    if is_copy[other] or _determines(levels[other], levels[place]):
                        leaders[other] = place
    return Clusters(leaders, is_copy)


def _determines(fine: np.ndarray, coarse: np.ndarray) -> bool:
    """Tell whether rows of one `fine` level share a `coarse` one, by Goodman and Kruskal's tau.

    Each row is compared with the others of its level, so an identifier determines nothing.
    """
    sizes, n_coarse = np.bincount(fine), int(coarse.max()) + 1
    cells, counts = np.unique(fine.astype(np.int64) * n_coarse + coarse, return_counts=True)
    level_sizes = sizes[cells // n_coarse]
    misses = counts @ ((level_sizes - counts) / np.maximum(level_sizes - 1, 1))
    compared = np.bincount(coarse[sizes[fine] > 1])
    by_chance = compared.sum() - compared @ compared / (compared.sum() or 1)
    return bool(by_chance >= _LEAST_MISSES and misses <= (1 - INTERCHANGEABLE) * by_chance)
