"""Bins as the kernels read them: whole columns, or only the cells that a sparse matrix stores."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel, read_only, subroutine

N_BINS = 256
_EIGHTHS = (1, 2, 4, 6, 7)


class Store(NamedTuple):
    """Column c is ``bins[starts[c] : starts[c + 1]]``.

    If that is shorter than the table, `rows` says where those cells are, and the others have the
    column's usual bin.
    """

    n_rows: int
    starts: np.ndarray
    bins: np.ndarray
    rows: np.ndarray
    usual: np.ndarray  # per column: the bin of more than half of the rows, or -1

    def for_kernels(self) -> Store:
        """Return read-only views, as a worker's memory maps are."""
        return Store(self.n_rows, *map(read_only, self[1:]))

    def take(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return some rows of some columns, a column to a row."""
        taken = np.empty((len(columns), len(rows)), np.uint8)
        columns, rows = np.array(columns, np.int64), np.array(rows, np.uint32)
        _take(self.for_kernels(), columns, rows, np.empty(self.n_rows, np.uint8), taken)
        return taken

    def describe(self, columns: np.ndarray, has_gaps: np.ndarray) -> np.ndarray:
        """Return a row per column: its number of bins, the commonest and its rows, and five cuts.

        The cuts are the bins that end nearest to 1, 2, 4, 6 and 7 eighths of the values present.
        """
        facts, counts = (
            np.zeros((len(columns), 3 + len(_EIGHTHS)), np.int64),
            np.empty(N_BINS, np.int64),
        )
        _describe(self.for_kernels(), np.array(columns, np.int64), has_gaps, counts, facts)
        return facts


@subroutine
def span(store: Store, column: int) -> tuple[np.uint64, np.uint64, bool]:
    """Return where a column starts and stops, and whether that is all its rows."""
    start, stop = store.starts[column], store.starts[column + 1]
    return np.uint64(start), np.uint64(stop), stop - start == store.n_rows


@kernel
def _take(
    store: Store, columns: np.ndarray, rows: np.ndarray, whole: np.ndarray, taken: np.ndarray
) -> None:
    for place in range(len(columns)):
        start, stop, is_whole = span(store, columns[place])
        if is_whole:
            for i in range(len(rows)):
                taken[place, i] = store.bins[start + np.uint64(rows[i])]
            continue
        usual = store.usual[columns[place]]
        for row in range(len(whole)):
            whole[row] = usual
        for cell in range(start, stop):
            whole[store.rows[cell]] = store.bins[cell]
        for i in range(len(rows)):
            taken[place, i] = whole[rows[i]]


@kernel
def _describe(
    store: Store, columns: np.ndarray, has_gaps: np.ndarray, counts: np.ndarray, facts: np.ndarray
) -> None:
    for place in range(len(columns)):
        start, stop, is_whole = span(store, columns[place])
        for b in range(N_BINS):
            counts[b] = 0
        for cell in range(start, stop):
            counts[store.bins[cell]] += 1
        if not is_whole:
            counts[store.usual[columns[place]]] += store.n_rows - np.int64(stop - start)

        n_bins = commonest = 0
        while n_bins < N_BINS and counts[n_bins]:
            commonest = n_bins if counts[n_bins] > counts[commonest] else commonest
            n_bins += 1
        facts[place, 0], facts[place, 1], facts[place, 2] = n_bins, commonest, counts[commonest]

        first = np.int64(has_gaps[place] and n_bins > 2)
        n_present = store.n_rows - first * counts[0]
        cut, n_below = first, counts[first]
        for i, eighths in enumerate(_EIGHTHS):
            while cut + 2 < n_bins and 8 * n_below + 4 * counts[cut + 1] < eighths * n_present:
                cut += 1
                n_below += counts[cut]
            facts[place, 3 + i] = cut
