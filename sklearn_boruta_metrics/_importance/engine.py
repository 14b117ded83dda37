"""Importances from the built-in forest."""

import math
import zlib

import numpy as np

from .._boruta import Run
from .._forest.forest import Forest, enough_trees
from .._forest.levels import order_levels
from .._table import Table
from .._target import Target
from . import Importance
from .binned import BinnedTable
from .sampling import Sampler

_CELLS_PER_TILE = 2**25
_COLUMNS_PER_TILE = 4096


class EngineImportance(Importance):
    """Holds the binned table, and grows a forest on it for each run."""

    releases_gil = True

    def __init__(
        self, table: Table, target: Target, forest: Forest, n_trees: int | None, n_jobs: int
    ) -> None:
        self.forest, self.n_trees = forest, n_trees
        self.table, self.sampler = BinnedTable(table, target.groups, n_jobs), Sampler(target)
        self.groups, self.weights = target.groups, np.ones(table.n_rows, np.float32)
        if target.weights is not None:
            self.weights[:] = target.weights / target.weights.mean()
        self.usable = self.table.bins.max(axis=1) > 0
        arrays = self.table.bins, self.table.codes, self.sampler.outputs, self.weights, self.groups
        self.fingerprint = [(a.shape, zlib.crc32(a.ravel().data)) for a in arrays if a is not None]

    def seconds(self, n_columns: int) -> float:
        """Guess how long a run takes."""
        return self._trees(2 * n_columns, 1) * (self.sampler.n_sampled + 100) * 6e-9

    def __call__(self, run: Run) -> np.ndarray:
        """Grow one forest. A big table is cut into tiles of columns, which bounds the memory."""
        rng = np.random.default_rng(run.seed)
        sources = np.concatenate([run.columns, run.shadows.sources])
        seeds = np.concatenate([np.zeros(len(run.columns), np.uint64), run.shadows.seeds])
        rows = self.sampler.rows(rng)
        targets, weights = self.sampler.targets(rows, rng), self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]

        importances = np.empty(len(sources))
        n_tiles = math.ceil(len(sources) / min(_COLUMNS_PER_TILE, _CELLS_PER_TILE // len(rows)))
        order = rng.permutation(len(sources))
        for tile in (order[start::n_tiles] for start in range(n_tiles)):
            n_levels = self.table.n_levels[sources[tile]]
            ordered, unordered = tile[n_levels == 0], tile[n_levels > 0]
            bins = self.table.take_bins(sources[ordered], seeds[ordered], rows)
            if len(unordered):
                codes = self.table.take_codes(sources[unordered], seeds[unordered], rows)
                extra = order_levels(codes, n_levels[n_levels > 0], targets, weights, groups, rng)
                bins = np.vstack([bins, extra])
            n_trees = self._trees(len(tile), n_tiles)
            scores = self.forest.importances(bins, targets, weights, groups, n_trees, rng)
            importances[np.concatenate([ordered, unordered])] = scores
        return importances

    def _trees(self, n_columns: int, n_tiles: int) -> int:
        if self.n_trees is not None:
            return max(self.n_trees // n_tiles, 2)
        n_outputs = len(self.sampler.outputs)
        return enough_trees(self.sampler.n_sampled, n_columns, n_outputs, self.forest.n_classes)
