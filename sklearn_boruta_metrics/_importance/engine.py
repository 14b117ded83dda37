"""Importances from the built-in forest."""

import math
import zlib

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

from .._boruta import Run
from .._forest.binning import rank_bins
from .._forest.forest import Forest, enough_trees
from .._forest.levels import order_levels
from .._shuffle import Shuffler
from .._table import Block, Table
from .._target import Target

_CELLS_PER_BLOCK = 2**20  # converted to floats, or shuffled, at a time
_CELLS_PER_TILE = 2**25
_COLUMNS_PER_TILE = 4096
_MAX_TARGETS = 16  # per run
_STRATA = 8  # of a regression target, when rows are sampled


class EngineImportance:
    """Holds the binned table, and grows a forest on it for each run."""

    has_gaps = releases_gil = True

    def __init__(
        self,
        table: Table,
        target: Target,
        *,
        n_trees: int | None,
        permute: bool,
        entropy: bool,
        n_jobs: int,
    ) -> None:
        self.n_trees, self.forest = n_trees, Forest(table.n_columns, permute, entropy)
        self._bin(table, n_jobs)
        self.shuffler = Shuffler(target.groups)
        self.weights = (
            np.ones(table.n_rows)
            if target.weights is None
            else target.weights / target.weights.max()
        )
        self.weights = (self.weights / self.weights.mean()).astype(np.float32)

        self.is_regression = target.task == "regression"
        outputs = target.quantiles.astype(np.float32) if self.is_regression else target.values
        self.outputs = outputs[np.ptp(outputs, axis=1) > 0]
        self.n_classes = 2 if self.is_regression else int(self.outputs.max()) + 1
        self.n_targets = len(self.outputs) * (self.n_classes - 1)

        # Past 10,000 rows a run sees a sample, which grows with the root of the table.
        self.n_sampled = min(table.n_rows, int(100 * math.sqrt(table.n_rows)))
        if self.n_sampled < table.n_rows:
            strata = (
                (self.outputs * _STRATA).astype(np.int32) if self.is_regression else self.outputs
            )
            self.stratum_sizes = np.min([np.bincount(row)[row] for row in strata], axis=0).astype(
                np.float32
            )

        arrays = self.bins, self.codes, self.outputs, self.weights, target.groups
        self.fingerprint = [(a.shape, zlib.crc32(a.ravel())) for a in arrays if a is not None]

    def _bin(self, table: Table, n_jobs: int) -> None:
        self.bins = np.empty((table.n_columns, table.n_rows), np.uint8)
        self.n_levels = np.zeros(table.n_columns, np.int64)  # 0 for a column that has an order
        codes_of: dict[int, np.ndarray] = {}

        def convert(start: int, block: Block) -> None:
            self.bins[start : start + len(block.values)] = rank_bins(block.values)
            for place, cells in block.categories.items():
                codes = cells.codes()
                self.bins[start + place] = codes > 0
                if codes.max() > 1:  # two levels need no ordering
                    codes_of[start + place], self.n_levels[start + place] = codes, codes.max() + 1

        cells_per_block = _CELLS_PER_BLOCK // 8 if sparse.issparse(table.data) else _CELLS_PER_BLOCK
        step = math.ceil(cells_per_block / table.n_rows)
        starts = range(0, table.n_columns, step)
        Parallel(n_jobs if len(starts) > 1 else 1, backend="threading")(
            delayed(convert)(start, table.read(start, start + step)) for start in starts
        )
        self.usable = self.bins.any(axis=1)
        self.place_in_codes = np.cumsum(self.n_levels > 0) - 1
        self.codes = np.empty((len(codes_of), table.n_rows), np.int32)
        while codes_of:
            column, codes = codes_of.popitem()
            self.codes[self.place_in_codes[column]] = codes

    def seconds(self, n_columns: int) -> float:
        """Guess how long a run takes."""
        n_trees = self.n_trees or enough_trees(self.n_sampled, 2 * n_columns, self.n_targets)
        return n_trees * (self.n_sampled + 100) * 6e-9

    def __call__(self, run: Run) -> np.ndarray:
        """Grow one forest. A big table is cut into tiles of columns, which share the trees."""
        rng = np.random.default_rng(run.seed)
        sources = np.concatenate([run.columns, run.shadows.sources])
        seeds = np.concatenate([np.zeros(len(run.columns), np.uint64), run.shadows.seeds])
        rows = self._draw_rows(rng)
        targets = self._draw_targets(rows, rng)
        weights = self.weights[rows]
        groups = self.shuffler.groups
        if groups is not None:
            groups = np.unique(groups[rows], return_inverse=True)[1]

        importances = np.empty(len(sources))
        n_tiles = math.ceil(len(sources) / min(_COLUMNS_PER_TILE, _CELLS_PER_TILE // len(rows)))
        order = rng.permutation(len(sources))
        for tile in (order[start::n_tiles] for start in range(n_tiles)):
            is_category = self.n_levels[sources[tile]] > 0
            ordered, categories = tile[~is_category], tile[is_category]
            bins = self._gather(self.bins, sources[ordered], seeds[ordered], rows)
            if len(categories):
                codes = self._gather(
                    self.codes, self.place_in_codes[sources[categories]], seeds[categories], rows
                )
                n_levels = self.n_levels[sources[categories]]
                bins = np.vstack(
                    [bins, order_levels(codes, n_levels, targets, weights, groups, rng)]
                )
            n_trees = (
                max(self.n_trees // n_tiles, 2)
                if self.n_trees
                else enough_trees(len(rows), len(tile), self.n_targets)
            )
            scores = self.forest.importances(bins, targets, weights, groups, n_trees, rng)
            importances[np.concatenate([ordered, categories])] = scores
        return importances

    def _draw_rows(self, rng: np.random.Generator) -> np.ndarray:
        """Pick the run's rows, in random order. A sample takes rare targets first."""
        n_rows = len(self.weights)
        if self.n_sampled == n_rows:
            return rng.permutation(n_rows)
        keys = rng.random(n_rows, np.float32) * self.stratum_sizes
        return rng.permutation(
            np.flatnonzero(keys <= np.partition(keys, self.n_sampled)[self.n_sampled])
        )

    def _draw_targets(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Make targets between 0 and 1: an output's quantiles, or its classes put in two camps."""
        outputs = self.outputs[rng.permutation(len(self.outputs))[:_MAX_TARGETS]].take(rows, axis=1)
        if self.n_classes == 2:
            return outputs.astype(np.float32)
        targets = np.empty((_MAX_TARGETS, len(rows)), np.float32)
        for i, target in enumerate(targets):
            classes = outputs[i % len(outputs)]
            target[:] = (rng.permutation(classes.max() + 1) % 2)[classes]
        return targets

    def _gather(
        self, table: np.ndarray, sources: np.ndarray, seeds: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        """Shuffle whole columns, so that a held shadow is the same whichever rows are then taken."""
        gathered = np.empty((len(sources), len(rows)), table.dtype)
        step = math.ceil(_CELLS_PER_BLOCK / table.shape[1])
        for start in range(0, len(sources), step):
            part = slice(start, start + step)
            columns = table[sources[part]]
            self.shuffler.shuffle(columns, seeds[part])
            columns.take(rows, axis=1, out=gathered[part], mode="clip")
        return gathered
