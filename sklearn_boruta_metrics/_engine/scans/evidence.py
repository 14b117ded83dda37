"""Gather the exact evidence: scan the target and its residuals, and search for interactions."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..._input.dataset import Dataset
from ..._input.target import Kind
from ..._rows.residuals import Residualiser
from ..._rows.structure import RowStructure
from ..._statistics import error_rates
from ..._statistics.error_rates import multiplicity_penalty
from .. import sizing
from ..binned import BinnedTable
from ..lanes import WIDTH
from .cycles import cycle_scores
from .interactions import InteractionSearch
from .linear_fit import linear_scores
from .residuals import Residual
from .scans import Scans
from .views import Packer, View, local_views, period_views, views_of

_RESIDUAL_ROUNDS = 4
_PRODUCT_COLUMNS = 3
_FEWEST_TESTS = 5  # as there are at least so many shadows


class Evidence(NamedTuple):
    """What the scans and the search say of each column. No run changes it."""

    scans: Scans
    scores: np.ndarray  # each column's best squared z, less its penalties
    threshold: float  # a higher score is significant, whatever the shadows do
    is_correlated: np.ndarray  # whether a column that is not significant resembles one that is


def gather_evidence(
    table: BinnedTable,
    usable: np.ndarray,
    data: Dataset,
    structure: RowStructure,
    residualiser: Residualiser,
) -> Evidence:
    """Score the usable columns in every way that suits the target."""
    scans = Scans(table, usable, residualiser.freedom, structure.subjects)
    tests = _Tests(scans, data, structure, residualiser)
    is_correlated = np.zeros(table.n_columns, np.bool_)
    if usable.any():
        tests.run()
        is_correlated = tests.find_correlated()
    return Evidence(scans, tests.scores, tests.threshold, is_correlated)


class _Tests:
    """A sequence of tests, in which the columns found so far decide what is tried next."""

    def __init__(
        self, scans: Scans, data: Dataset, structure: RowStructure, residualiser: Residualiser
    ) -> None:
        self._data, self._structure, self._residualiser = data, structure, residualiser
        self._scans, self._table, self._views = scans, scans.table, views_of(data)
        self._packer = Packer(data, self._views, residualiser)
        self.scores = np.zeros(self._table.n_columns)
        self.threshold = error_rates.significant_score(max(len(scans.columns), _FEWEST_TESTS))
        self._latest: dict[Residual, np.ndarray] = {}  # the scores against each, when last scanned
        self._scanned: list[tuple[list[View], Packer]] = []  # kept only if there are dates

    def run(self) -> None:
        views, kind = self._views, self._data.target.kind
        by_view = self._scan(views + local_views(views, self._residualiser, kind))
        main = [place for place, view in enumerate(views) if view.is_main]
        main.sort(key=lambda place: -by_view[place].max())
        for place in main[: sizing.EXPLAINED_VIEWS]:
            self._latest[Residual(self._table, self._packer, views[place], place)] = by_view[place]
        residuals = list(self._latest)
        if kind is Kind.SURVIVAL:
            for view in period_views(self._data):
                self._scan([view], Packer(self._data, [view], self._residualiser))
            # A real effect is larger among rows that are followed for longer, so whatever drives
            # the censoring would seem to bear on a significant column's residual or interactions.
            self._search(residuals[0], undecided_pairs_only=True)
        else:
            self._scan_residuals(with_spread=kind is Kind.AMOUNTS)
            for residual in residuals:
                self._search(residual)
            n_searched = sizing.searched_views(self._table.n_rows, self._table.n_columns)
            for place in main[len(residuals) : n_searched]:
                self._search(Residual(self._table, self._packer, views[place], place))
            self._scan_residuals(with_spread=kind is Kind.AMOUNTS)
            self._scan_for_modifiers(residuals)
        self._scan_cycles()
        self._fit_jointly()

    def find_correlated(self) -> np.ndarray:
        """Mark the columns that resemble a significant one, if the forest has to choose."""
        is_correlated = np.zeros(self._table.n_columns, np.bool_)
        leading, sought = self._leading()[:WIDTH], self._undecided()
        if len(leading) and len(sought) and len(self._scans.columns) > sizing.FOREST_COLUMNS:
            bins = self._table.store.take(leading, np.arange(self._table.n_rows))
            scores = self._scans.screen(bins, sought).max(axis=1)
            is_correlated[sought] = scores - multiplicity_penalty(len(leading)) > self.threshold
        return is_correlated

    def _scan(self, views: list[View], packer: Packer | None = None) -> np.ndarray:
        packer = packer or self._packer
        by_view = self._scans.add_views(views, packer)
        # Only a significant score outlives its view, since no shadow will meet that.
        self.scores = np.maximum(self.scores * (self.scores > self.threshold), self._scans.scores())
        if self._table.is_date.any():
            self._scanned.append((views, packer))
        return by_view

    def _scan_cycles(self) -> None:
        """Give each undecided column of dates the score of a significant cycle, if it has one."""
        sought = self._undecided()
        if len(dates := sought[self._table.is_date[sought]]):
            found = cycle_scores(dates, self._data, self._structure, self._scanned)
            self.scores[dates] = np.where(found > self.threshold, found, self.scores[dates])

    def _fit_jointly(self) -> None:
        significant = self._best_first(np.flatnonzero(self.scores > self.threshold))
        given = self._table, self._data, self._structure, self._views
        found = linear_scores(*given, significant, self._undecided(), self.threshold)
        self.scores = np.maximum(self.scores, found)

    def _scan_residuals(self, with_spread: bool) -> None:
        """Scan what the significant columns leave unexplained, while that finds more of them."""
        residuals = list(self._latest)
        for _ in range(_RESIDUAL_ROUNDS):
            if not len(self._undecided()):
                return
            factors = self._leading()[:_PRODUCT_COLUMNS]
            residuals = [
                each
                for each in residuals
                if each.take_out(self._latest[each], self.threshold, factors)
            ]
            if not residuals:
                return
            views = [residual.view() for residual in residuals]
            if with_spread:
                views += [residual.view_of_spread() for residual in residuals]
            self._latest.update(zip(residuals, self._scan(views), strict=False))

    def _scan_for_modifiers(self, residuals: list[Residual]) -> None:
        """Scan for columns that change a significant one's slope; keep any views that show one."""
        leading, sought = self._leading()[: WIDTH // len(residuals)], self._undecided()
        if not (len(leading) and len(sought)):
            return
        pairings = list(product(leading, residuals))
        penalty, rows = multiplicity_penalty(len(pairings)), np.arange(self._table.n_rows)

        def view(column: int, residual: Residual) -> View:
            factor = self._table.take_normal_scores(np.array([column]), rows)[0]
            return View(factor * residual.values, penalty)

        packed = np.vstack([self._packer.pack([view(*pairing)]) for pairing in pairings])
        scores = self._scans.screen(packed, sought) - penalty
        if useful := set(scores.argmax(axis=1)[scores.max(axis=1) > self.threshold]):
            self._scan([view(*pairings[place]) for place in sorted(useful)])

    def _search(self, residual: Residual, undecided_pairs_only: bool = False) -> None:
        """Give each undecided column the score of a significant interaction, if it has one."""
        table, tested, sought = self._table, self._scans.columns, self._undecided()
        if not table.is_filled[sought].any():
            return
        columns = self._best_first(sought if undecided_pairs_only else tested)
        if not undecided_pairs_only:
            columns = np.concatenate([self._data.covariates, columns])
        columns = columns[table.is_filled[columns]]
        search = InteractionSearch(table, residual.values, self._packer.weights, columns)
        found = search.scores(sought, self.threshold + residual.penalty, undecided_pairs_only)
        self.scores[tested] = np.maximum(self.scores, found - residual.penalty)[tested]

    def _undecided(self) -> np.ndarray:
        """Return the columns that are not significant, which more evidence could still help."""
        return self._scans.columns[self.scores[self._scans.columns] <= self.threshold]

    def _leading(self) -> np.ndarray:
        """Return the significant columns that are worth multiplying by, best first."""
        is_chosen = (self.scores > self.threshold) & self._table.is_filled
        return self._best_first(np.flatnonzero(is_chosen & ~self._table.is_category))

    def _best_first(self, columns: np.ndarray) -> np.ndarray:
        return columns[np.argsort(-self.scores[columns], kind="stable")]
