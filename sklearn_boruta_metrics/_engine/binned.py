"""The table as the built-in forest keeps it: a byte a cell, and codes for categories."""

import math

import numpy as np
from joblib import Parallel, cpu_count, delayed
from scipy import sparse

from .._boruta.shadows import Shuffler
from .._input.table import Block, Table
from .binning import rank_bins

_CELLS_PER_BLOCK = 2**19  # converted to floats, or shuffled, at a time


class BinnedTable:
    """X, converted once, a block of columns at a time.

    Attributes
    ----------
    bins : ndarray of shape (columns, rows)
    n_levels : ndarray of shape (columns,)
        Above 0 for a category whose levels each run has to put in order.
    codes : ndarray of shape (such categories, rows)
    """

    def __init__(self, table: Table, groups: np.ndarray | None, n_jobs: int) -> None:
        self.bins = np.empty((table.n_columns, table.n_rows), np.uint8)
        self.n_levels = np.zeros(table.n_columns, np.int64)
        self._shuffler = Shuffler(groups)
        codes_of: dict[int, np.ndarray] = {}

        def convert(start: int, block: Block) -> None:
            self.bins[start : start + len(block.values)] = rank_bins(block.values)
            for place, cells in block.categories.items():
                codes = cells.codes()
                self.bins[start + place] = codes > 0
                if codes.max() > 1:  # two levels need no ordering
                    codes_of[start + place], self.n_levels[start + place] = codes, codes.max() + 1

        n_cells = _CELLS_PER_BLOCK // 4 if sparse.issparse(table.data) else _CELLS_PER_BLOCK
        step = math.ceil(n_cells / table.n_rows)
        starts = range(0, table.n_columns, step)
        n_threads = min(n_jobs, cpu_count()) if len(starts) > 1 else 1
        Parallel(n_threads, backend="threading")(
            delayed(convert)(start, table.read(start, start + step)) for start in starts
        )
        self._place_in_codes = np.cumsum(self.n_levels > 0) - 1
        self.codes = np.empty((len(codes_of), table.n_rows), np.int32)
        while codes_of:  # one by one, so that they never exist twice
            column, codes = codes_of.popitem()
            self.codes[self._place_in_codes[column]] = codes

    def take_bins(self, columns: np.ndarray, seeds: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return some rows of some columns' bins, shuffled where the seed is not 0."""
        return self._take(self.bins, columns, seeds, rows)

    def take_codes(self, columns: np.ndarray, seeds: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Do the same for categories' codes."""
        return self._take(self.codes, self._place_in_codes[columns], seeds, rows)

    def _take(
        self, source: np.ndarray, places: np.ndarray, seeds: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        taken = np.empty((len(places), len(rows)), source.dtype)
        varies = self._shuffler.varies_within_groups(source[places])
        for seed, flag in set(zip(seeds, varies, strict=True)):
            chosen = (seeds == seed) & (varies == flag)
            donors = self._shuffler.donors(np.array([seed]), np.array([flag]), source.shape[1])[0]
            taken[chosen] = source[places[chosen]].take(donors[rows] if seed else rows, axis=1)
        return taken
