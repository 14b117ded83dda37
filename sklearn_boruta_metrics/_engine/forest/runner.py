"""Grow a run's forest on the binned table."""

from dataclasses import dataclass

import numpy as np

from ..._boruta.run import Run
from .. import sizing
from ..binned import BinnedTable
from .forest import Forest
from .levels import order_levels
from .sampling import Sampler


@dataclass(frozen=True)
class ForestRunner:
    """Draws a run's rows, makes its shadows, and scores them with its columns."""

    table: BinnedTable
    sampler: Sampler
    forest: Forest
    weights: np.ndarray
    n_trees: int | None  # None sizes each forest to its run
    is_alone: bool  # there are no scans

    def seconds(self, n_columns: int, is_pilot: bool = False) -> float:
        """Guess how long a run with so many columns and shadows takes."""
        n_rows = self.sampler.n_sampled
        return (self._trees(n_columns, is_pilot) * (n_rows + 1500) * 10 + n_columns * n_rows) * 1e-9

    def importances(self, run: Run, is_pilot: bool = False) -> np.ndarray:
        """Grow one forest. A big table is cut into tiles of columns, which bounds the memory."""
        table, rng = self.table, np.random.default_rng(run.seed)
        sources = np.concatenate([run.columns, run.shadows.sources])
        rows = self.sampler.rows(rng)
        targets, weights = self.sampler.targets(rows, rng), self.weights[rows].astype(np.float32)
        groups = table.shuffler.groupings[0].groups[rows] if table.shuffler.groupings else None
        shuffles = self._shuffles(run, rows)

        def bins_of(places: np.ndarray, donors: np.ndarray) -> np.ndarray:
            columns = sources[places]
            bins, is_category = table.store.take(columns, donors), table.is_category[columns]
            if is_category.any():
                levels = table.take_levels(columns[is_category], donors)
                n_levels = table.n_bins[columns[is_category]]
                bins[is_category] = order_levels(levels, n_levels, targets, weights, groups, rng)
            return bins

        importances = np.empty(len(sources))
        n_tiles = sizing.n_tiles(len(rows), len(sources))
        if n_tiles > 1:
            shuffles = [(rng.permutation(places), donors) for places, donors in shuffles]
        for tile in range(n_tiles):
            dealt = [(places[tile::n_tiles], donors) for places, donors in shuffles]
            bins = np.concatenate([bins_of(*piece) for piece in dealt])
            n_trees = self._trees(len(bins), is_pilot)
            scores = self.forest.importances(bins, targets, weights, groups, n_trees, rng)
            importances[np.concatenate([places for places, _ in dealt])] = scores
        return importances

    def _shuffles(self, run: Run, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the places in the run that share an order of rows, each with those rows."""
        shuffles = [(np.arange(len(run.columns)), rows)]
        schemes, seeds = self.table.schemes[run.shadows.sources], run.shadows.seeds
        for seed, scheme in dict.fromkeys(zip(seeds, schemes, strict=True)):
            donors = self.table.shuffler.donors(seed, scheme)
            places = np.flatnonzero((seeds == seed) & (schemes == scheme))
            shuffles.append((len(run.columns) + places, donors[rows]))
        return shuffles

    def _trees(self, n_columns: int, is_pilot: bool) -> int:
        if self.n_trees is not None:
            return self.n_trees
        if self.is_alone:
            return sizing.trees_alone(n_columns, len(self.sampler.outputs))
        return sizing.trees_beside_scans(self.table.n_rows, n_columns, is_pilot)
