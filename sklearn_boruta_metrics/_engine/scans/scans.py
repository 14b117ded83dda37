"""Score every column once, and its shadows in each run, against all the views of the target."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..._statistics import error_rates
from ..._statistics.chi_square import wilson_hilferty
from .. import sizing
from ..binned import BinnedTable
from ..lanes import WIDTH
from .histograms import BEST, TREND
from .scanner import Scanner, pass_seconds
from .slopes import excess_within_groups
from .views import Packer, View

_TRIAL_SHUFFLES = 32


class Scans:
    """The views that the columns have been scored against, and that each shadow has to meet.

    Attributes
    ----------
    columns : ndarray
        The positions of those that are tested.
    excess_variance : ndarray of shape (columns,)
        How many times more a column's z varies by chance than its shadows' do.
    """

    def __init__(
        self, table: BinnedTable, usable: np.ndarray, freedom: float, subjects: np.ndarray | None
    ) -> None:
        self.table, self.columns = table, np.flatnonzero(usable)
        self.excess_variance = np.ones(self.table.n_columns)
        self._scanner, self._freedom = Scanner(table, n_jobs=table.n_jobs), freedom
        self._subjects = subjects  # groups in which each column may have a trend of its own
        self._packed = np.empty((0, self.table.n_rows), np.uint8)
        self._views: list[View] = []  # without their values
        self._found = np.empty((2, len(self.columns), 0, 1), np.float32)  # the columns' scores
        self._scales = None if table.shuffler.is_free else np.empty((len(usable), 0), np.float32)

    @property
    def n_views(self) -> int:
        """The number of views that each shadow meets."""
        return len(self._views)

    def seconds(self, n_columns: int) -> float:
        """Guess how long it takes to score one shuffle of so many columns."""
        of_shuffling = (2 + self.n_views) * self.table.n_rows * 1e-9
        return of_shuffling + self.n_views * pass_seconds(self.table, n_columns) / WIDTH

    def scores(self) -> np.ndarray:
        """Return each column's best score on the views that are kept."""
        best = np.zeros(self.table.n_columns)
        best[self.columns] = _best(self._found, self._views)[:, 0]
        return best

    def add_views(self, views: list[View], packer: Packer) -> np.ndarray:
        """Score the columns against more views, and return a row for each, before its penalty."""
        self._drop({view.slot for view in views} - {None})
        packed, scales = packer.pack(views), None
        if self._scales is not None:
            of_columns = inflation = self._variance_inflation(packed)
            if self._subjects is not None:
                of_columns = inflation + excess_within_groups(self.table, self._subjects, packed)
            self._scales = np.hstack([self._scales, inflation**-0.5])
            excess = (of_columns / inflation).max(axis=1)
            self.excess_variance = np.maximum(self.excess_variance, excess)
            scales = of_columns**-0.5
        self._packed = np.vstack([self._packed, packed])
        self._views += [view._replace(values=np.empty(0), events=None) for view in views]

        found = self._scanner.scan(packed, self.columns, scales=scales)
        if packer.masses is not None:
            # A column that picks out the heavy rows varies more by chance than its shadows do.
            aware = Scanner(self.table, packer.masses, self.table.n_jobs)
            found = np.minimum(found, aware.scan(packed, self.columns, scales=scales))
        found *= self._freedom  # covariates confine columns and target to the same directions
        self._found = np.concatenate([self._found, found], axis=2)
        by_view = np.zeros((len(views), self.table.n_columns))
        by_view[:, self.columns] = found[BEST, :, :, 0].T
        return by_view

    def screen(self, packed: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return some columns' scores against views that are not added, a row per column."""
        scales = None if self._scales is None else self._scales[:, [0] * len(packed)]
        return self._scanner.scan(packed, columns, scales=scales)[BEST, :, :, 0]

    def of_shadows(self, sources: np.ndarray, seeds: np.ndarray, n_jobs: int = 1) -> np.ndarray:
        """Return the scores of these columns' shadows, a row per seed."""
        scores, scanner = np.empty((len(seeds), len(sources))), Scanner(self.table, n_jobs=n_jobs)
        for some, shuffles in self._pieces(len(sources), len(seeds), self.n_views):
            found = scanner.scan(self._packed, sources[some], seeds[shuffles], self._scales)
            scores[shuffles, some] = _best(found, self._views).T
        narrowness = min(error_rates.NARROW_COLUMNS / len(self.columns), 1)
        bonus = error_rates.SHADOW_BONUS + error_rates.NARROW_SHADOW_BONUS * narrowness
        return np.minimum(error_rates.MOST_SHADOW_GAIN * scores, scores + bonus, out=scores)

    def _drop(self, slots: set[object]) -> None:
        """Forget the views in these slots, so that no shadow has to meet them."""
        kept = [place for place, view in enumerate(self._views) if view.slot not in slots]
        self._views = [self._views[place] for place in kept]
        self._packed, self._found = self._packed[kept], self._found[:, :, kept]
        if self._scales is not None:
            self._scales = self._scales[:, kept]

    def _pieces(self, n_columns: int, n_seeds: int, n_views: int) -> Iterator[tuple[slice, slice]]:
        """Yield the columns and the seeds of scans of bounded size."""
        width, depth = sizing.scan_piece(self.table.n_rows, n_columns, n_views)
        for column, seed in product(range(0, n_columns, width), range(0, n_seeds, depth)):
            yield slice(column, column + width), slice(seed, seed + depth)

    def _variance_inflation(self, packed: np.ndarray) -> np.ndarray:
        """Return how far the rows' structure inflates each squared z, so one bar can suit all."""
        schemes = self.table.schemes[self.columns]
        inflation = np.ones((self.table.n_columns, len(packed)), np.float32)
        for scheme in np.unique(schemes):
            columns = self.columns[schemes == scheme]
            inflation[columns] = self._in_trials(packed, columns, scheme)
        return inflation

    def _in_trials(self, packed: np.ndarray, columns: np.ndarray, scheme: int) -> np.ndarray:
        """Return the mean squared z in trial shuffles: of cuts or of bands, and at least 1."""
        seeds = np.random.PCG64(0).random_raw(_TRIAL_SHUFFLES)
        totals = np.zeros((2, len(columns), len(packed)), np.float32)
        for some, shuffles in self._pieces(len(columns), len(seeds), len(packed)):
            totals[:, some] += self._scanner.trial(
                packed, columns[some], seeds[shuffles], scheme
            ).sum(-1)
        return np.maximum(totals.max(axis=0) / len(seeds), 1)


def _best(found: np.ndarray, views: list[View]) -> np.ndarray:
    """Take the best view, or the trends of all the classes of one output together."""
    penalties = np.array([view.penalty for view in views], np.float32)
    best = np.maximum((found[BEST] - penalties[:, None]).max(axis=1), 0)
    for family in {view.family for view in views} - {None}:
        members = [place for place, view in enumerate(views) if view.family == family]
        together = wilson_hilferty(found[TREND][:, members].mean(axis=1), len(members) - 1)
        penalty = penalties[members[0]] - error_rates.multiplicity_penalty(len(members))
        best = np.maximum(best, together - penalty)
    return best
