"""Make shadows: shuffle a column in a way that its seed alone decides."""

import numpy as np

from .._support.jit import draw, kernel, read_only

_SIZE_JITTER = 0.7  # groups trade values when their sizes are within about this log ratio


class Shuffler:
    """Shuffles columns row by row or, given group numbers from 0, group by group.

    With groups, each group takes the values of another, rotated by a random step, and repeated or
    cut to fit. A value shared by a group stays shared, and neighbouring rows stay neighbours.
    Repeats would make a column that varies within groups look more like a group's own trait, so
    such a column moves only between groups of similar size.
    """

    def __init__(self, groups: np.ndarray | None) -> None:
        self.groups = groups
        if groups is not None:
            sizes = np.bincount(groups)
            self._members = np.argsort(groups, kind="stable")
            self._bounds = np.concatenate([[0], np.cumsum(sizes)])
            self._first_member = self._members[self._bounds[groups]]
            self._size_keys = np.log(sizes) / _SIZE_JITTER

    def shuffle(self, columns: np.ndarray, seeds: np.ndarray) -> None:
        """Shuffle in place each row of a C-ordered integer array whose seed is not 0."""
        if self.groups is None:
            _shuffle_rows(columns, read_only(seeds))
        else:
            chosen = np.flatnonzero(seeds)
            varies = self.varies_within_groups(columns[chosen])
            columns[chosen] = self._trade_groups(columns[chosen], seeds[chosen], varies)

    def donors(self, seeds: np.ndarray, varies: np.ndarray, n_rows: int) -> np.ndarray:
        """Return, for each seed, the row that each row takes its value from."""
        rows = np.tile(np.arange(n_rows, dtype=np.int32), (len(seeds), 1))
        if self.groups is not None:
            return self._trade_groups(rows, seeds, varies)
        self.shuffle(rows, seeds)
        return rows

    def varies_within_groups(self, columns: np.ndarray) -> np.ndarray:
        """Tell, for each row of `columns`, whether any group holds two different values."""
        if self.groups is None:
            return np.zeros(len(columns), np.bool_)
        return differ(columns, columns.take(self._first_member, axis=1))

    def _trade_groups(
        self, columns: np.ndarray, seeds: np.ndarray, varies: np.ndarray
    ) -> np.ndarray:
        uniform = np.empty((len(seeds), 3, len(self._size_keys)))
        _fill_uniform(uniform.reshape(len(seeds), 3 * len(self._size_keys)), read_only(seeds))
        queues = np.argsort(uniform[:, :2] + varies[:, None, None] * self._size_keys)
        traded = np.empty_like(columns)
        _copy_groups(
            columns, queues, uniform, read_only(self._members), read_only(self._bounds), traded
        )
        return traded


def differ(columns: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell which rows of `columns` differ anywhere from `others`, taking NaN to equal NaN."""
    return ((columns != others) & ~(np.isnan(columns) & np.isnan(others))).any(axis=1)


@kernel
def _shuffle_rows(columns: np.ndarray, seeds: np.ndarray) -> None:
    for column in range(len(columns)):
        state = seeds[column]
        if state:
            for row in range(1, columns.shape[1]):
                state, pick = draw(state, row + 1)
                i, j = np.uint64(row), np.uint64(pick)
                columns[column, i], columns[column, j] = columns[column, j], columns[column, i]


@kernel
def _fill_uniform(values: np.ndarray, seeds: np.ndarray) -> None:
    for row in range(len(values)):
        state = seeds[row]
        for i in range(values.shape[1]):
            state, pick = draw(state, 2**32)
            values[row, i] = pick / 2**32


@kernel
def _copy_groups(
    columns: np.ndarray,
    queues: np.ndarray,
    uniform: np.ndarray,
    members: np.ndarray,
    bounds: np.ndarray,
    traded: np.ndarray,
) -> None:
    for column in range(len(columns)):
        for place in range(queues.shape[2]):
            taker, giver = queues[column, 0, place], queues[column, 1, place]
            start, stop = bounds[giver], bounds[giver + 1]
            source = start + int(uniform[column, 2, giver] * (stop - start))
            for i in range(bounds[taker], bounds[taker + 1]):
                traded[column, members[i]] = columns[column, members[source]]
                source = source + 1 if source + 1 < stop else start
