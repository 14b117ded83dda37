"""Make shadows: shuffle the rows as their structure allows, in a way that a seed alone decides."""

from typing import Any

import numpy as np
from scipy import sparse

from .._support.jit import draw, kernel, read_only
from .row_hashes import hash_integers
from .structure import Grouping, RowStructure, cut_stretches

_SIZE_JITTER = 0.7  # groups trade values when their sizes are within about this log ratio


class Shuffler:
    """Holds the *schemes* by which columns are shuffled, numbered from 0.

    The first moves single rows, within any strata. Then each grouping has two: one for columns that
    are constant within subjects and one for those that vary, or one with long stretches of time and
    one with short ones.
    """

    def __init__(self, structure: RowStructure, n_rows: int) -> None:
        self.groupings, self.strata = structure.groupings, structure.strata
        self._grouping_of, self._is_brief = structure.grouping_of, structure.has_short_memory
        self._schemes: list[Any] = [_RowShuffle(self.strata, n_rows)]
        for each in self.groupings:
            if each.stretches is None:
                self._schemes += [_SubjectTrade(each, self.strata, flag) for flag in (False, True)]
            else:
                self._schemes += [
                    _StretchShuffle(each, cuts[-1] + 1)
                    for cuts in (each.stretches, cut_stretches(each.n_units))
                ]

    @property
    def is_free(self) -> bool:
        """Whether any row can take the place of any other."""
        return not self.groupings and self.strata is None

    def schemes(self, columns: np.ndarray, values: Any) -> np.ndarray:
        """Return the scheme of each column. `values`, dense or sparse, has a row for each."""
        chosen = np.zeros(len(columns)) if self._grouping_of is None else self._grouping_of[columns]
        schemes = np.zeros(len(columns), np.int8)
        for number, grouping in enumerate(self.groupings):
            if not (is_chosen := chosen == number).any():
                continue
            if grouping.is_time:
                variant = False if self._is_brief is None else self._is_brief[columns]
            else:
                variant = varies_within(values, grouping.units)
            schemes = np.where(is_chosen, 1 + 2 * number + variant, schemes)
        return schemes

    def donors(self, seed: np.uint64, scheme: int) -> np.ndarray:
        """Return the row that each row takes its value from."""
        return self._schemes[scheme].rows(np.array([seed], np.uint64), backwards=False)[0]

    def takers(self, seeds: np.ndarray, scheme: int) -> np.ndarray:
        """Return, for each seed, the reverse of `donors`: the same shadow, made by moving y."""
        return self._schemes[scheme].rows(seeds, backwards=True)


class _RowShuffle:
    def __init__(self, strata: np.ndarray | None, n_rows: int) -> None:
        self._members = None if strata is None else np.argsort(strata, kind="stable")
        self._bounds = np.array([0, n_rows], np.int64) if strata is None else _bounds(strata)

    def rows(self, seeds: np.ndarray, backwards: bool) -> np.ndarray:
        orders = np.empty((len(seeds), self._bounds[-1]), np.int32)
        _permute(read_only(np.ascontiguousarray(seeds)), read_only(self._bounds), orders)
        if self._members is not None:
            orders[:, self._members] = self._members.astype(np.int32)[orders]
        if not backwards:
            for order in orders:
                order[order.copy()] = np.arange(len(order), dtype=np.int32)
        return orders


class _SubjectTrade:
    """Each subject takes the values of another, rotated by a random step, repeated or cut to fit.

    A value shared by a subject stays shared, and neighbours stay neighbours. Repeats would make a
    column that varies within subjects look more like a trait, so such a column moves only between
    subjects of similar size. Subjects that lie within strata stay there.
    """

    def __init__(self, grouping: Grouping, strata: np.ndarray | None, varies: bool) -> None:
        self._members, self._bounds = grouping.members, _bounds(grouping.units)
        self._queue_keys = varies * np.log(np.diff(self._bounds)) / _SIZE_JITTER
        if strata is not None and not varies_within(strata[None], grouping.units)[0]:
            self._queue_keys += (np.ptp(self._queue_keys) + 1) * _of_groups(strata, grouping.units)

    def rows(self, seeds: np.ndarray, backwards: bool) -> np.ndarray:
        uniform = _uniform(seeds, 3 * len(self._queue_keys)).reshape(len(seeds), 3, -1)
        queues = np.argsort(uniform[:, :2] + self._queue_keys)
        takers, givers, turns = queues[:, 0], queues[:, 1], uniform[:, 2]
        return _trade(takers, givers, turns, backwards, self._members, self._bounds)


class _StretchShuffle:
    """Cut a series at random into about equal stretches, and join them in another order.

    The cuts move from shuffle to shuffle, so that a cycle such as the weekday falls out of step.
    Each period takes the rows of its donor, rotated so that no subject meets its own values again.
    """

    def __init__(self, grouping: Grouping, n_stretches: int) -> None:
        self._members, self._bounds = grouping.members, _bounds(grouping.units)
        self._n_stretches = n_stretches

    def rows(self, seeds: np.ndarray, backwards: bool) -> np.ndarray:
        n_units, count = len(self._bounds) - 1, self._n_stretches
        has_turns = n_units < len(self._members)
        uniform = _uniform(seeds, 2 * count + has_turns * n_units)
        cuts, places, turns = np.split(uniform, [count, 2 * count], axis=1)
        starts = ((np.arange(count) + cuts) * n_units / count).astype(np.int64)
        lengths = np.diff(starts, append=starts[:, :1] + n_units)
        order = np.arange(len(seeds))[:, None], np.argsort(places)
        starts, lengths = starts[order], lengths[order]
        # Where each stretch comes from and where it lands. The last one wraps round the end.
        landings = np.cumsum(lengths, axis=1) - lengths
        if has_turns:
            takers = np.broadcast_to(np.arange(n_units), turns.shape)
            givers = takers + np.repeat(starts - landings, lengths.ravel()).reshape(turns.shape)
            return _trade(takers, givers % n_units, turns, backwards, self._members, self._bounds)
        rows = np.empty((len(seeds), n_units), np.int32)
        ends = (starts, landings) if backwards else (landings, starts)
        _copy_stretches(*ends, lengths, read_only(np.tile(self._members, 2)), rows)
        return rows


def differ(columns: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell which rows of `columns` differ anywhere from `others`, taking NaN to equal NaN."""
    return ((columns != others) & ~(np.isnan(columns) & np.isnan(others))).any(axis=1)


def varies_within(columns: Any, groups: np.ndarray) -> np.ndarray:
    """Tell, for each row of `columns`, whether any group holds two different values."""
    if not sparse.issparse(columns):
        return differ(columns, columns.take(_of_groups(np.arange(len(groups)), groups)[groups], 1))
    # A value other than 0 has to fill its group.
    stored, sizes = sparse.coo_array(columns), np.bincount(groups)
    owners, rows, values = (
        part[stored.data != 0] for part in (stored.row, stored.col, stored.data)
    )
    cells, inverse, counts = np.unique(
        owners.astype(np.int64) * len(sizes) + groups[rows], return_inverse=True, return_counts=True
    )
    is_mixed = counts < sizes[cells % len(sizes)]
    is_mixed[inverse[differ(values[:, None], _of_groups(values, inverse)[inverse, None])]] = True
    return np.isin(np.arange(columns.shape[0]), cells[is_mixed] // len(sizes))


def _uniform(seeds: np.ndarray, count: int) -> np.ndarray:
    """Return a row of random numbers from 0 to 1 for each seed."""
    return (hash_integers(seeds[:, None] + hash_integers(np.arange(count))) >> 11) / 2.0**53


def _of_groups(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the value of one row of each group."""
    picked = np.empty(groups.max(initial=0) + 1, values.dtype)
    picked[groups] = values
    return picked


def _bounds(codes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.bincount(codes))])


def _trade(
    takers: np.ndarray,
    givers: np.ndarray,
    turns: np.ndarray,
    backwards: bool,
    members: np.ndarray,
    bounds: np.ndarray,
) -> np.ndarray:
    """Pair each taker's members with its giver's, from a random place in each, and going round.

    Both directions make the same pairs as far as the sizes allow. So a shadow that was lucky when
    y moved is lucky when the column does.
    """
    sides = [(takers, turns * 2**20 % 1), (givers, turns)]
    (takers, own_turns), (givers, turns) = (
        [read_only(np.ascontiguousarray(each)) for each in side]
        for side in (sides[::-1] if backwards else sides)
    )
    rows = np.empty((len(takers), len(members)), np.int32)
    _copy_groups(takers, givers, own_turns, turns, read_only(members), read_only(bounds), rows)
    return rows


@kernel
def _permute(seeds: np.ndarray, bounds: np.ndarray, orders: np.ndarray) -> None:
    """Shuffle the numbers between each two bounds, by Fisher and Yates's method."""
    for order in range(len(orders)):
        state = seeds[order]
        for stratum in range(len(bounds) - 1):
            start = bounds[stratum]
            for row in range(start, bounds[stratum + 1]):
                state, pick = draw(state, row - start + 1)
                orders[order, np.uint64(row)] = orders[order, np.uint64(start + pick)]
                orders[order, np.uint64(start + pick)] = row


@kernel
def _copy_stretches(
    to: np.ndarray, since: np.ndarray, lengths: np.ndarray, members: np.ndarray, rows: np.ndarray
) -> None:
    for shuffle in range(len(lengths)):
        for stretch in range(lengths.shape[1]):
            taker, giver = np.uint64(to[shuffle, stretch]), np.uint64(since[shuffle, stretch])
            for i in range(np.uint64(lengths[shuffle, stretch])):
                rows[shuffle, np.uint64(members[taker + i])] = members[giver + i]


@kernel
def _copy_groups(
    takers: np.ndarray,
    givers: np.ndarray,
    own_turns: np.ndarray,
    turns: np.ndarray,
    members: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
) -> None:
    for shuffle in range(len(takers)):
        for trade in range(takers.shape[1]):
            taker, giver = takers[shuffle, trade], givers[shuffle, trade]
            first, last, start, stop = (
                bounds[taker],
                bounds[taker + 1],
                bounds[giver],
                bounds[giver + 1],
            )
            place = first + int(own_turns[shuffle, trade] * (last - first))
            source = start + int(turns[shuffle, trade] * (stop - start))
            for _ in range(last - first):
                rows[shuffle, members[place]] = members[source]
                place = place + 1 if place + 1 < last else first
                source = source + 1 if source + 1 < stop else start
