"""Make shadows: shuffle the rows in a way that a seed alone decides."""

from typing import Any

import numpy as np
from scipy import sparse

from .._support.jit import draw, kernel, read_only
from .structure import RowStructure

_SIZE_JITTER = 0.7  # groups trade values when their sizes are within about this log ratio


class Shuffler:
    """Shuffles row by row or, given group numbers from 0, group by group.

    With groups, each group takes the values of another, rotated by a random step, and repeated or
    cut to fit. A value shared by a group stays shared, and neighbouring rows stay neighbours.
    Repeats would make a column that varies within groups look more like a group's own trait, so
    such a column moves only between groups of similar size.
    """

    def __init__(self, structure: RowStructure) -> None:
        self.groups = groups = structure.groups
        if groups is not None:
            sizes = np.bincount(groups)
            self._members = np.argsort(groups, kind="stable")
            self._bounds = np.concatenate([[0], np.cumsum(sizes)])
            self._first_member = self._members[self._bounds[groups]]
            self._size_keys = np.log(sizes) / _SIZE_JITTER

    def donors(self, seeds: np.ndarray, varies: np.ndarray, n_rows: int) -> np.ndarray:
        """Return, for each seed, the row that each row takes its value from."""
        if self.groups is not None:
            return self._trade_groups(seeds, varies, backwards=False)
        donors = np.empty((len(seeds), n_rows), np.int32)
        for inverse, takers in zip(donors, self.takers(seeds, varies, n_rows), strict=True):
            inverse[takers] = np.arange(n_rows, dtype=np.int32)
        return donors

    def takers(self, seeds: np.ndarray, varies: np.ndarray, n_rows: int) -> np.ndarray:
        """Return the reverse of `donors`, which makes the same shadows by moving y instead of X."""
        if self.groups is not None:
            return self._trade_groups(seeds, varies, backwards=True)
        takers = np.empty((len(seeds), n_rows), np.int32)
        _permute(read_only(np.ascontiguousarray(seeds)), takers)
        return takers

    def varies_within_groups(self, columns: Any) -> np.ndarray:
        """Tell, for each row of `columns`, whether any group holds two different values."""
        if self.groups is None:
            return np.zeros(len(columns), np.bool_)
        if sparse.issparse(columns):
            return _varies_where_stored(sparse.coo_array(columns), self.groups)
        return differ(columns, columns.take(self._first_member, axis=1))

    def _trade_groups(self, seeds: np.ndarray, varies: np.ndarray, backwards: bool) -> np.ndarray:
        n_groups = len(self._size_keys)
        uniform = np.array([np.random.default_rng(seed).random((3, n_groups)) for seed in seeds])
        queues = np.argsort(uniform[:, :2] + varies[:, None, None] * self._size_keys)
        takers, givers = queues[:, 0], queues[:, 1]
        steps = (uniform[:, 2] * np.diff(self._bounds)[givers]).astype(np.int64)
        trades = np.stack([givers, takers, -steps] if backwards else [takers, givers, steps], -1)
        rows = np.empty((len(seeds), len(self._members)), np.int32)
        _copy_groups(trades, read_only(self._members), read_only(self._bounds), rows)
        return rows


def differ(columns: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell which rows of `columns` differ anywhere from `others`, taking NaN to equal NaN."""
    return ((columns != others) & ~(np.isnan(columns) & np.isnan(others))).any(axis=1)


def _varies_where_stored(columns: sparse.coo_array, groups: np.ndarray) -> np.ndarray:
    """Find the columns with a value, other than 0, that fills only part of a group."""
    cells = np.array([columns.row, groups[columns.col], columns.data])[:, columns.data != 0]
    (column, group, _), counts = np.unique(cells, axis=1, return_counts=True)
    return np.isin(np.arange(columns.shape[0]), column[counts < np.bincount(groups)[group]])


@kernel
def _permute(seeds: np.ndarray, orders: np.ndarray) -> None:
    for order in range(len(orders)):
        state = seeds[order]
        for row in range(orders.shape[1]):
            state, pick = draw(state, row + 1)
            orders[order, np.uint64(row)] = orders[order, np.uint64(pick)]
            orders[order, np.uint64(pick)] = row


@kernel
def _copy_groups(
    trades: np.ndarray, members: np.ndarray, bounds: np.ndarray, rows: np.ndarray
) -> None:
    for shuffle in range(len(trades)):
        for trade in range(trades.shape[1]):
            taker, giver = trades[shuffle, trade, 0], trades[shuffle, trade, 1]
            start, stop = bounds[giver], bounds[giver + 1]
            source = start + trades[shuffle, trade, 2] % (stop - start)
            for i in range(bounds[taker], bounds[taker + 1]):
                rows[shuffle, members[i]] = members[source]
                source = source + 1 if source + 1 < stop else start
