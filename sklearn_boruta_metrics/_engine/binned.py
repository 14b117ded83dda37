"""The table as the engine keeps it: a byte a cell, and a few facts about each column."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
from joblib import cpu_count
from scipy import sparse

from .._input.table import Block, Table, split_columns
from .._rows.residuals import Residualiser
from .._rows.shuffles import Shuffler
from .._rows.structure import RowStructure
from .._statistics.ranks import normal_scores
from .._support.threads import in_threads, threads_for
from . import sizing
from .binning import rank_bins
from .store import N_BINS, Store

_CELLS_PER_BLOCK = 2**18  # converted to floats at a time
_MAX_LEVELS = 2**16


class BinnedTable:
    """X, converted once, a block of columns at a time.

    Attributes
    ----------
    store : Store
        An unordered category's bins are its levels, or pools of them if there are too many.
    codes : ndarray of shape (such categories, rows)
        The levels of the categories whose bins are pools.
    place_in_codes : ndarray of shape (columns,)
        Or -1.
    n_bins : ndarray of shape (columns,)
        For a category, the number of its levels.
    is_category, has_gaps : ndarray of shape (columns,)
        Two levels need no order, and do not make a category. Gaps are a category's own level.
    n_jobs : int
        The threads that may share the work which comes before the runs.
    is_date : ndarray of shape (columns,)
    is_filled : ndarray of shape (columns,)
        Whether enough rows differ from the usual value to show an interaction.
    schemes : ndarray of shape (columns,)
        How the `shuffler` moves each column's shadows.
    """

    def __init__(
        self, table: Table, structure: RowStructure, residualiser: Residualiser, n_jobs: int
    ) -> None:
        self.n_rows, self.n_columns = table.n_rows, table.n_columns
        self.n_jobs = min(n_jobs, cpu_count()) if n_jobs > 1 else 1
        self.shuffler = Shuffler(structure, self.n_rows)
        self._pooled: dict[int, np.ndarray] = {}
        self.n_bins = np.zeros(self.n_columns, np.int64)
        self._cuts = np.zeros((self.n_columns, 5), np.uint8)
        flags = np.zeros((4, self.n_columns), np.bool_)
        self.is_category, self.has_gaps, self.is_filled, self.is_date = flags
        self.schemes = np.zeros(self.n_columns, np.int8)

        is_sparse = sparse.issparse(table.data)
        jobs = self._sparse_jobs(table) if is_sparse else self._dense_jobs(table, residualiser)
        n_cells = table.data.nnz if is_sparse else self.n_rows * self.n_columns
        in_threads(operator.call, list(jobs), threads_for(1e-8 * n_cells, self.n_jobs))

        self.codes = np.empty((len(self._pooled), self.n_rows), np.int32)
        self.place_in_codes = np.full(self.n_columns, -1)
        for place, column in enumerate(sorted(self._pooled)):
            # One by one, so that they never exist twice.
            self.codes[place], self.place_in_codes[column] = self._pooled.pop(column), place

    @property
    def usable(self) -> np.ndarray:
        """The mask of the columns that vary."""
        return self.n_bins > 1

    def take_levels(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return some rows of some categories' levels."""
        levels = self.store.take(columns, rows).astype(np.int32)
        for place in np.flatnonzero(self.n_bins[columns] > N_BINS):
            levels[place] = self.codes[self.place_in_codes[columns[place]], rows]
        return levels

    def take_normal_scores(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return some rows of some columns, as the normal scores of their bins among those rows."""
        scores = np.empty((len(columns), len(rows)))
        for row, bins in zip(scores, self.store.take(columns, rows), strict=True):
            normal_scores(np.bincount(bins)).take(bins, out=row, mode="clip")
        return scores

    def flag_ranges(self, columns: np.ndarray) -> np.ndarray:
        """Return four (first, last) ranges of bins for each column.

        They are its upper half, its middle half, its top eighth and its bottom eighth.
        """
        lowest, low, middle, high, highest = self._cuts[columns].T
        start, end = self.has_gaps[columns], np.full(len(columns), N_BINS - 1)
        ranges = [[middle + 1, end], [low + 1, high], [highest + 1, end], [start, lowest]]
        return np.array(ranges, np.uint8).transpose(2, 0, 1)

    def _allocate(self, lengths: np.ndarray, is_sparse: bool) -> None:
        starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        self.store = Store(
            self.n_rows,
            starts,
            bins=np.empty(starts[-1], np.uint8),
            rows=np.zeros(starts[-1] if is_sparse else 0, np.uint32),
            usual=np.full(self.n_columns, -1, np.int16),
        )

    def _dense_jobs(self, table: Table, residualiser: Residualiser) -> Iterator[Callable[[], None]]:
        self._allocate(np.full(self.n_columns, self.n_rows), is_sparse=False)
        # Rows lie together in memory, so even a tall table is read a few columns at a time.
        n_cells = min(max(8 * self.n_rows, _CELLS_PER_BLOCK), 4 * _CELLS_PER_BLOCK)
        n_cells = min(n_cells, -(-self.n_rows * self.n_columns // self.n_jobs))
        lock = Lock()

        def add(columns: np.ndarray) -> None:
            with lock:  # pandas is not safe for threads
                block = table.read(columns)
            self._add_block(block, residualiser)

        for columns in split_columns(np.arange(self.n_columns), self.n_rows, n_cells):
            yield partial(add, columns)

    def _add_block(self, block: Block, residualiser: Residualiser) -> None:
        columns, start = block.columns, block.columns[0]
        bins = self.store.bins.reshape(self.n_columns, -1)[start : start + len(columns)]
        is_ordered = np.ones(len(columns), np.bool_)
        is_ordered[list(block.categories)] = False
        values = block.values[is_ordered] if block.categories else block.values
        values = residualiser.adjusted(
            np.ascontiguousarray(values, np.float64), columns[is_ordered]
        )
        bins[is_ordered] = rank_bins(values)
        self.has_gaps[columns[is_ordered]] = np.isnan(values).sum(axis=1) > 1
        for place, cells in block.times.items():
            self.is_date[start + place] = cells.is_date
        for place, cells in block.categories.items():
            codes = cells.codes()
            if len(cells.levels or ()) >= N_BINS:
                codes = _pool_rare_levels(codes)
                if codes.max() >= N_BINS:
                    self._pooled[start + place] = codes
                    self.n_bins[start + place] = codes.max() + 1
            bins[place] = codes  # wraps round
        self._describe(columns)
        self.is_category[columns] = ~is_ordered & (self.n_bins[columns] > 2)
        self.schemes[columns] = self.shuffler.schemes(columns, bins)

    def _sparse_jobs(self, table: Table) -> Iterator[Callable[[], None]]:
        """Bin columns of like length together, each with zeros that stand for those not stored."""
        matrix = table.data if isinstance(table.rows, slice) else table.data[table.rows]
        if not matrix.has_sorted_indices:
            matrix = matrix.sorted_indices()
        n_stored = np.diff(matrix.indptr).astype(np.int64)
        is_whole = 2 * n_stored >= self.n_rows
        self._allocate(np.where(is_whole, self.n_rows, n_stored), is_sparse=True)
        widths = np.minimum(_power_above(n_stored), self.n_rows - 1)
        widths[is_whole] = self.n_rows
        for width in np.unique(widths):
            add: Callable[..., None] = self._add_whole if width == self.n_rows else self._add_stored
            for columns in split_columns(np.flatnonzero(widths == width), width):
                yield partial(add, columns, matrix)

    def _add_whole(self, columns: np.ndarray, matrix: Any) -> None:
        values = matrix[:, columns].toarray().T
        bins = rank_bins(values)
        self.store.bins[self.store.starts[columns, None] + np.arange(self.n_rows)] = bins
        self.has_gaps[columns] = np.isnan(values).sum(axis=1) > 1
        self._describe(columns)
        self.schemes[columns] = self.shuffler.schemes(columns, bins)

    def _add_stored(self, columns: np.ndarray, matrix: Any) -> None:
        part = matrix[:, columns]
        n_stored = np.diff(part.indptr)
        offsets = np.arange(n_stored.max() + 1)
        is_stored = offsets < n_stored[:, None]
        values = np.zeros(is_stored.shape)
        values[is_stored] = part.data
        bins = rank_bins(values, np.full(len(columns), self.n_rows - len(offsets)))
        cells = (self.store.starts[columns, None] + offsets)[is_stored]
        self.store.bins[cells], self.store.rows[cells] = bins[is_stored], part.indices
        self.store.usual[columns] = bins[:, -1]
        self.has_gaps[columns] = np.isnan(values).sum(axis=1) > 1
        self._describe(columns)
        if self.shuffler.groupings:
            offsets_from_usual = (bins.astype(np.int16) - bins[:, -1:])[is_stored]
            shifted = sparse.csc_array((offsets_from_usual, part.indices, part.indptr), part.shape)
            self.schemes[columns] = self.shuffler.schemes(columns, shifted.T)

    def _describe(self, columns: np.ndarray) -> None:
        facts = self.store.describe(columns, self.has_gaps[columns])
        n_bins, commonest, n_commonest = facts[:, :3].T
        n_bins = np.where(self.n_rows - n_commonest > 1, n_bins, 1)  # one row is no evidence
        self.n_bins[columns] = np.maximum(self.n_bins[columns], n_bins)
        self.store.usual[columns] = np.where(2 * n_commonest > self.n_rows, commonest, -1)
        self.is_filled[columns] = self.n_rows - n_commonest >= sizing.MIN_FILL * self.n_rows
        self._cuts[columns] = facts[:, 3:]


def _power_above(numbers: np.ndarray) -> np.ndarray:
    return 2 ** np.frexp(numbers)[1].astype(np.int64)


def _pool_rare_levels(codes: np.ndarray) -> np.ndarray:
    """Renumber levels by frequency. Those with one row, which can show nothing, share the last."""
    counts = np.bincount(codes)
    places = np.argsort(np.argsort(-counts, kind="stable"))
    n_kept = min(int(np.count_nonzero(counts > 1)), _MAX_LEVELS)
    return np.minimum(places, n_kept).astype(np.int32)[codes]
