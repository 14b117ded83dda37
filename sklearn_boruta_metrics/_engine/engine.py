"""Score a run's columns and shadows on the binned table."""

import numpy as np

from .._boruta.run import Run
from .._input.target import Target
from . import sizing
from .binned import BinnedTable
from .forest.forest import Forest
from .levels import order_levels
from .sampling import Sampler


class Engine:
    """Holds the binned table, and grows a forest on it for each run."""

    def __init__(
        self, table: BinnedTable, target: Target, permute: bool, entropy: bool, n_trees: int | None
    ) -> None:
        self.table, self.sampler, self.n_trees = table, Sampler(target), n_trees
        n_columns, n_rows = table.bins.shape
        self.forest = Forest(n_columns, permute, entropy, self.sampler.n_classes)
        self.groups, self.weights = target.groups, np.ones(n_rows, np.float32)
        if target.weights is not None:
            self.weights[:] = target.weights / target.weights.mean()

    def seconds(self, n_columns: int) -> float:
        """Guess how long a run takes."""
        return self._trees(2 * n_columns, 1) * (self.sampler.n_sampled + 100) * 6e-9

    def importances(self, run: Run) -> np.ndarray:
        """Grow one forest. A big table is cut into tiles of columns, which bounds the memory."""
        rng = np.random.default_rng(run.seed)
        sources = np.concatenate([run.columns, run.shadows.sources])
        seeds = np.concatenate([np.zeros(len(run.columns), np.uint64), run.shadows.seeds])
        rows = self.sampler.rows(rng)
        targets, weights = self.sampler.targets(rows, rng), self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]

        importances = np.empty(len(sources))
        n_tiles = sizing.n_tiles(len(rows), len(sources))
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
        return sizing.enough_trees(
            self.sampler.n_sampled, n_columns, n_outputs, self.forest.n_classes
        )
