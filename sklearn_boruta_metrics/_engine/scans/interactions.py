"""Search pairs, triples and fours of columns for effects that none of them has alone.

A count of bits picks each column's likeliest partners, and a test on all the rows judges them.
Shadows are not searched. Instead a finding counts only if it is significant after a penalty for
every set tried.
"""

import math
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from ..._input.table import split_columns
from ..._statistics.error_rates import multiplicity_penalty
from .. import sizing
from ..binned import BinnedTable
from ..lanes import WIDTH
from ..layout import row_masks
from .agreement import Flags, best_contexts

_CELLS_PER_BLOCK = 2**21
_SCREEN_SLACK = 10.0  # the screen sees only some rows, so it may fall this short of the bar
_MAX_ROWS_A_SIDE = 2**18
_MAX_TESTS = 256


class InteractionSearch:
    """The search of one view.

    Parameters
    ----------
    values, weights : ndarray of shape (rows,)
        A centred view, and the rows' weights.
    columns : ndarray
        Those that take part, highest score first.
    """

    def __init__(
        self, table: BinnedTable, values: np.ndarray, weights: np.ndarray, columns: np.ndarray
    ) -> None:
        self._table, self._weights, self._weighted = table, weights, values * weights
        self._columns, self._n_flags = columns, sizing.n_flags(len(columns))
        self._ranges = table.flag_ranges(columns)[:, : self._n_flags]
        sides = [_extreme_rows(self._weighted), _extreme_rows(-self._weighted)]
        n_words = sum(math.ceil(len(rows) / WIDTH) for rows in sides)
        words = np.zeros((self._n_flags * len(columns) + 1, n_words), np.uint32)
        by_column = words[:-1].reshape(len(columns), self._n_flags, n_words)
        for part in split_columns(np.arange(len(columns)), table.n_rows, _CELLS_PER_BLOCK):
            bins = [table.store.take(columns[part], rows) for rows in sides]
            for flag in range(self._n_flags):
                masks = [row_masks(_within(side, self._ranges[part, flag])) for side in bins]
                by_column[part, flag] = np.hstack(masks)
        owners = np.arange(len(words), dtype=np.float32) // self._n_flags
        self._flags = Flags(words, owners, *map(len, sides))

    def scores(self, sought: np.ndarray, threshold: float, pairs_only: bool) -> np.ndarray:
        """Return, for each column of the table, the score of its best significant finding, or 0."""
        scores = np.zeros(self._table.n_columns)
        if not (self._flags.n_high and self._flags.n_low):
            return scores
        flags = np.flatnonzero(np.isin(self._columns, sought).repeat(self._n_flags))
        partners = np.arange(self._n_flags * sizing.n_partners(len(self._columns)))
        self._try(flags, partners[:, None], threshold, scores)
        # Larger sets are tried on the upper halves alone.
        for size, n_leading in () if pairs_only else sizing.LEADING_COLUMNS.items():
            if len(self._columns) > size:
                sets = _sets(min(len(self._columns), n_leading), size)
                self._try(flags[:: self._n_flags], self._n_flags * sets, threshold, scores)
        return scores

    def _try(
        self, tested: np.ndarray, contexts: np.ndarray, threshold: float, scores: np.ndarray
    ) -> None:
        """Raise the `scores` of the columns in each significant finding."""
        tries_a_column = len(contexts) * (self._n_flags if contexts.shape[1] == 1 else 1)
        penalty = multiplicity_penalty(tries_a_column)
        screened, best = best_contexts(self._flags, tested, contexts, self._table.n_jobs)
        passed = np.flatnonzero(screened - penalty > threshold - _SCREEN_SLACK)
        for place in passed[np.argsort(-screened[passed], kind="stable")][:_MAX_TESTS]:
            owners, kinds = np.divmod([tested[place], *best[place]], self._n_flags)
            members = self._columns[owners]
            if scores[members[0]]:
                continue
            bins = self._table.store.take(members, np.arange(self._table.n_rows))
            bits = _within(bins, self._ranges[owners, kinds])
            score = self._joint_effect(bits) - penalty
            if score > threshold:
                own = np.minimum(self._within_strata(bits) - penalty, score)
                scores[members] = np.maximum(scores[members], own * (own > threshold))

    def _within_strata(self, bits: np.ndarray) -> np.ndarray:
        """Return the squared z of each member's part, less what it only tells of the covariates."""
        strata = self._table.shuffler.strata
        if strata is None:
            return np.full(len(bits), np.inf)
        centred, squares = bits - bits.mean(axis=1, keepdims=True), []
        sizes = np.bincount(strata)
        # Each stratum has lost a degree of freedom: a matched pair's two terms are one, twice over.
        bessel = (sizes / np.maximum(sizes - 1, 1))[strata]
        for place, bit in enumerate(bits):
            own = bit - (np.bincount(strata, bit) / sizes)[strata]
            terms = own * np.delete(centred, place, axis=0).prod(axis=0) * self._weighted
            squares.append(terms.sum() ** 2 / ((bessel * np.square(terms)).sum() + 1e-300))
        return np.array(squares)

    def _joint_effect(self, bits: np.ndarray) -> float:
        """Return the least score that any way of grouping the rows allows."""
        groupings: list[Any] = [each.groups for each in self._table.shuffler.groupings] or [None]
        return min(joint_effect(bits, self._weighted, self._weights, each) for each in groupings)


@cache
def _sets(n_columns: int, size: int) -> np.ndarray:
    return np.array(list(combinations(range(n_columns), size)))


def joint_effect(
    bits: np.ndarray, weighted: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
) -> float:
    """Return the squared z of the contrast between cells that no fewer of the bits can explain.

    It has to hold both against the variance that independence gives and against that observed.
    """
    cells, signs = np.zeros(bits.shape[1], np.uint8), np.ones(1)
    for bit in bits:
        cells, signs = 2 * cells + bit, np.outer(signs, [1, -1]).ravel()
    cell_weights = np.bincount(cells, weights, len(signs))
    if not cell_weights.all():
        return 0.0
    contrast = (signs / cell_weights)[cells]
    terms = contrast * weighted
    sizes = np.ones(len(cells)) if groups is None else np.bincount(groups)
    if groups is not None:
        contrast = (np.bincount(groups, contrast) / sizes)[groups]
        terms, weighted = np.bincount(groups, terms), np.bincount(groups, weighted)

    total = terms.sum()
    expected = np.square(contrast).mean() * np.square(weighted).sum()
    observed = np.square(terms - total * sizes / len(cells)).sum()
    n_units = len(cells) ** 2 / np.square(sizes).sum()
    floor = 1e-12 * total**2 + 1e-300
    by_observed = (n_units - 1) * math.log1p(total**2 / (observed + floor) / n_units)
    return min(total**2 / (expected + floor), by_observed)


def _extreme_rows(values: np.ndarray) -> np.ndarray:
    """Return the rows well above 0: as bits, those near it would add more noise than signal."""
    positive = values[values > 0]
    rows = np.flatnonzero(values > 0.6 * positive.sum() / max(len(positive), 1))
    return rows[:: math.ceil(len(rows) / _MAX_ROWS_A_SIDE) or 1]


def _within(bins: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """Mark the bins from each row's first bound to its second."""
    return (bins >= ranges[:, :1]) & (bins <= ranges[:, 1:])
