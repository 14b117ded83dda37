"""Score every column once, and its shadows in each run, against all the views of the target."""

import math
from collections.abc import Iterator

import numpy as np

from .. import sizing
from ..binned import BinnedTable
from .histograms import BEST, TREND, TYPICAL
from .scanner import Scanner
from .slopes import excess_within_groups
from .views import Packer, View

_CLEAR_MARGIN = 10.0
_TRIAL_SHUFFLES = 32
# Shadows score as if there were 1.4 times as many. That pays for the looks which only the columns
# get: the search for interactions, and the forest's attention in the runs that they survive.
# With few columns the test on hits is laxer, so the handicap grows, up to 1.8 times as many.
_HANDICAP, _NARROW_HANDICAP, _NARROW = 0.7, 0.5, 20


class Scans:
    """The views that have been looked at. A score is a squared z, less the price of the looks.

    Attributes
    ----------
    scores : ndarray of shape (columns,)
        Each column's best so far.
    extra_luck : ndarray of shape (columns,)
        How many times more a column's squared z varies by luck than its shadows' do.
    is_kin : ndarray of shape (columns,)
        Whether a column that is not clear resembles one that is.
    clear : float
        The score that luck gives any of the columns in about one table in 700.
    """

    def __init__(
        self, table: BinnedTable, usable: np.ndarray, freedom: float, subjects: np.ndarray | None
    ) -> None:
        self.table, self.columns = table, np.flatnonzero(usable)
        self.scores = np.zeros(self.table.n_columns)
        self.extra_luck = np.ones(self.table.n_columns)
        self.is_kin = np.zeros(self.table.n_columns, np.bool_)
        self.clear = 2 * math.log(max(len(self.columns), 5)) + _CLEAR_MARGIN
        self._scanner, self._freedom = Scanner(table), freedom
        self._subjects = subjects  # groups in which each column may have a trend of its own
        self._packed = np.empty((0, self.table.n_rows), np.uint8)
        self._views: list[View] = []  # without their values
        is_grouped = self.table.shuffler.groups is not None
        self._shrinks = np.empty((len(usable), 0), np.float32) if is_grouped else None

    @property
    def n_views(self) -> int:
        """The number of views that each shadow meets."""
        return len(self._views)

    def unclear(self) -> np.ndarray:
        """Return the columns that more evidence could still help."""
        return self.columns[self.scores[self.columns] <= self.clear]

    def seconds(self, n_columns: int) -> float:
        """Guess how long it takes to score one shuffle of so many columns."""
        n_rows, n_cells = self.table.n_rows, len(self.table.store.bins) / self.table.n_columns
        a_lane = n_rows + n_columns * (n_cells + 12 * min(n_cells, 256)) / 32
        return (2 * n_rows + self.n_views * a_lane) * 1e-9

    def look_at(self, views: list[View], packer: Packer) -> np.ndarray:
        """Take on more views, and return each column's score against each, before its price."""
        packed, shrinks = packer.pack(views), None
        if self._shrinks is not None:
            of_columns = inflation = self._inflation(packed)
            if self._subjects is not None:
                of_columns = inflation + excess_within_groups(self.table, self._subjects, packed)
            self._shrinks = np.hstack([self._shrinks, inflation**-0.5])
            self.extra_luck = np.maximum(self.extra_luck, (of_columns / inflation).max(axis=1))
            shrinks = of_columns**-0.5
        self._packed = np.vstack([self._packed, packed])
        self._views += [view._replace(values=np.empty(0)) for view in views]

        found = self._scanner.scan(packed, self.columns, shrinks=shrinks)
        if packer.masses is not None:
            # A column that picks out the heavy rows has more luck than its shadows.
            aware = Scanner(self.table, packer.masses)
            found = np.minimum(found, aware.scan(packed, self.columns, shrinks=shrinks))
        found *= self._freedom  # covariates confine columns and target to the same directions
        best = _best(found, views)[:, 0]
        self.scores[self.columns] = np.maximum(self.scores[self.columns], best)
        by_view = np.zeros((len(views), len(self.scores)))
        by_view[:, self.columns] = found[BEST, :, :, 0].T
        return by_view

    def peek(self, packed: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return some columns' scores against views that do not count, a row per column."""
        shrinks = None if self._shrinks is None else self._shrinks[:, [0] * len(packed)]
        return self._scanner.scan(packed, columns, shrinks=shrinks)[BEST, :, :, 0]

    def of_shadows(self, sources: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """Return the scores of these columns' shadows, a row per seed."""
        scores = np.empty((len(seeds), len(sources)))
        for columns, shuffles, found in self._shuffled(self._packed, sources, seeds, self._shrinks):
            scores[shuffles, columns] = _best(found, self._views).T
        handicap = _HANDICAP + _NARROW_HANDICAP * min(_NARROW / len(self.columns), 1)
        return np.minimum(1.25 * scores, scores + handicap, out=scores)

    def _shuffled(
        self, packed: np.ndarray, columns: np.ndarray, seeds: np.ndarray, shrinks: np.ndarray | None
    ) -> Iterator[tuple[slice, slice, np.ndarray]]:
        """Scan in pieces of bounded size, and yield which columns and seeds each is for."""
        n_columns, n_seeds = sizing.scan_piece(self.table.n_rows, len(columns), len(packed))
        for column in range(0, len(columns), n_columns):
            for seed in range(0, len(seeds), n_seeds):
                some, shuffles = slice(column, column + n_columns), slice(seed, seed + n_seeds)
                found = self._scanner.scan(packed, columns[some], seeds[shuffles], shrinks)
                yield some, shuffles, found

    def _inflation(self, packed: np.ndarray) -> np.ndarray:
        """Measure how much the groups inflate each column's squared z, so one bar can suit all."""
        seeds = np.random.PCG64(0).random_raw(_TRIAL_SHUFFLES)
        inflation = np.zeros((len(self.scores), len(packed)), np.float32)
        for some, _, found in self._shuffled(packed, self.columns, seeds, None):
            inflation[self.columns[some]] += found[TYPICAL].sum(axis=-1) / len(seeds)
        return np.maximum(inflation, 1)


def _best(found: np.ndarray, views: list[View]) -> np.ndarray:
    """Take the best view, or the trends of all the classes of one output together."""
    prices = np.array([view.price for view in views], np.float32)
    best = np.maximum((found[BEST] - prices[:, None]).max(axis=1), 0)
    for family in {view.family for view in views} - {None}:
        members = [place for place, view in enumerate(views) if view.family == family]
        # Wilson and Hilferty's cube root makes a chi-square nearly normal.
        variance = 2 / (9 * (len(members) - 1))
        root = np.cbrt(found[TREND][:, members].mean(axis=1))
        squared = np.maximum(root - 1 + variance, 0) ** 2 / variance
        best = np.maximum(best, squared - (prices[members[0]] - 2 * math.log(len(members))))
    return best
