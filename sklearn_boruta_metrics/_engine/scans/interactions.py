"""Search pairs and triples of columns for effects that none of them has alone.

A count of bits picks each column's most promising partners, and a test on all the rows judges them.
Shadows are not searched. Instead a finding counts only if it is *clear*: so strong that, allowing
for every pair or triple tried, luck would give one in about 500 tables.
"""

import math

import numpy as np

from .. import sizing
from ..binned import BinnedTable
from ..layout import row_masks
from .agreement import Halves, best_contexts

_CELLS_PER_BLOCK = 2**21
_SCREEN_SLACK = 10.0  # the screen sees only some rows, so it may fall this short of the bar
_MAX_ROWS_A_SIDE = 2**18
_MAX_TESTS = 256


class Search:
    """The search of one view.

    Parameters
    ----------
    values, weights : ndarray of shape (rows,)
        A centred view, and the rows' weights.
    columns : ndarray
        Those that take part, most promising first.
    """

    def __init__(
        self, table: BinnedTable, values: np.ndarray, weights: np.ndarray, columns: np.ndarray
    ) -> None:
        self._table, self._weights, self._weighted = table, weights, values * weights
        self._columns = columns
        sides = [_extreme_rows(self._weighted), _extreme_rows(-self._weighted)]
        self._ranges = np.empty((2, len(columns), 2), np.uint8)
        n_words = sum(math.ceil(len(rows) / 32) for rows in sides)
        words = np.zeros((2 * len(columns) + 1, n_words), np.uint32)
        step = sizing.block_columns(_CELLS_PER_BLOCK, table.n_rows)
        for start in range(0, len(columns), step):
            part = slice(start, start + step)
            self._ranges[:, part] = table.halving_ranges(columns[part])
            bins = [table.store.take(columns[part], rows) for rows in sides]
            for kind, ranges in enumerate(self._ranges[:, part]):
                masks = [row_masks(_within(side, ranges)) for side in bins]
                words[kind:-1:2][part] = np.hstack(masks)
        owners = np.append(np.arange(len(columns)).repeat(2), -1).astype(np.float32)
        self._halves = Halves(words, owners, *map(len, sides))

    def scores(self, is_sought: np.ndarray, clear: float, with_triples: bool) -> np.ndarray:
        """Return, for each column of the table, the score of its best clear finding, or 0."""
        scores = np.zeros(self._table.n_columns)
        tested = np.flatnonzero(is_sought[self._columns].repeat(2))
        if not (len(tested) and self._halves.n_high and self._halves.n_low):
            return scores
        partners = np.arange(2 * sizing.n_partners(len(self._columns)))
        searches = [np.column_stack([partners, np.full(len(partners), -1)])]
        if with_triples and len(self._columns) > 2:
            n_leading = min(len(self._columns), sizing.TRIPLE_COLUMNS)
            searches.append(2 * np.transpose(np.triu_indices(n_leading, 1)).copy())

        for contexts in searches:
            price = 2 * math.log(2 * len(contexts))
            screened, best = best_contexts(self._halves, tested, contexts)
            promising = np.flatnonzero(screened - price > clear - _SCREEN_SLACK)
            for place in promising[np.argsort(-screened[promising], kind="stable")][:_MAX_TESTS]:
                if scores[self._columns[tested[place] // 2]]:
                    continue
                halves = np.array([half for half in (tested[place], *best[place]) if half >= 0])
                members = self._columns[halves // 2]
                bins = self._table.store.take(members, np.arange(self._table.n_rows))
                bits = _within(bins, self._ranges[halves % 2, halves // 2])
                groups = self._table.shuffler.groups
                score = joint_effect(bits, self._weighted, self._weights, groups) - price
                if score > clear:
                    scores[members] = np.maximum(scores[members], score)
        return scores


def joint_effect(
    bits: np.ndarray, weighted: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
) -> float:
    """Return the squared z of the contrast between cells that no fewer of the bits can explain.

    It has to hold both against the variance that independence gives and against that observed.
    """
    cells, signs = np.zeros(bits.shape[1], np.uint8), np.ones(1)
    for bit in bits:
        cells, signs = 2 * cells + bit, np.kron(signs, [1, -1])
    cell_weights = np.bincount(cells, weights, len(signs))
    if not cell_weights.all():
        return 0.0
    contrast = (signs / cell_weights)[cells]
    terms, sizes = contrast * weighted, np.ones(len(cells))
    if groups is not None:
        sizes = np.bincount(groups)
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
    """Mark the bins above each row's first bound and at most its second."""
    return (bins > ranges[:, :1]) & (bins <= ranges[:, 1:])
