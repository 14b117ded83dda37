"""Score every column once, and its shadows in each run, against all the views of the target."""

import math

import numpy as np

from ..._input.target import Kind, Target
from .. import sizing
from ..binned import BinnedTable
from ..covariates import Covariates
from .histograms import BEST, TREND, TYPICAL
from .interactions import Search
from .residuals import bend, peel
from .scanner import Scanner
from .views import RESIDUAL_PRICE, SIDE_PRICE, Packer, View, spread_of, views_of

_CLEAR_MARGIN = 9.5  # over twice the log of the columns: luck reaches it in about one table in 500
_PEELS = 4
_WORTH_A_LOOK = 0.9  # a residual must keep less than this share of the variance
_TRIAL_SHUFFLES = 32
# Shadows score as if there were 1.4 times as many. That pays for the looks which only the columns
# get: the search for interactions, and the forest's attention in the runs that they survive.
_HANDICAP = 0.7


class Scans:
    """The exact evidence. Scores are squared z's, less the price of the looks taken.

    Attributes
    ----------
    scores : ndarray of shape (columns,)
    n_views : int
    """

    def __init__(
        self,
        table: BinnedTable,
        usable: np.ndarray,
        target: Target,
        weights: np.ndarray,
        covariates: Covariates | None,
    ) -> None:
        views = views_of(target)
        packer = Packer(target, views, weights, covariates)
        self._scanner, self._columns = Scanner(table, packer.scale), np.flatnonzero(usable)
        self._freedom = 1.0 if covariates is None else covariates.freedom
        self._clear = 2 * math.log(max(len(self._columns), 5)) + _CLEAR_MARGIN
        self._views = np.empty((0, table.n_rows), np.uint8)
        self._prices = np.empty(0, np.float32)
        self._families = [
            np.flatnonzero([view.family == family for view in views])
            for family in {view.family for view in views} - {-1}
        ]
        self._shrinks = (
            None if target.groups is None else np.empty((table.n_columns, 0), np.float32)
        )
        self.scores = np.zeros(table.n_columns)
        if not len(self._columns):
            return

        by_view = self._add(views, packer)
        self.scores[self._columns] = self._best(by_view)[:, 0] * self._freedom
        main = [place for place, view in enumerate(views) if view.is_main]
        main.sort(key=lambda place: -by_view[BEST, :, place].max())
        chosen = main[: sizing.EXPLAINED_VIEWS]
        residuals = self._peel(
            [views[place] for place in chosen], by_view[BEST][:, chosen, 0], packer, target
        )
        for view, left in zip(chosen, residuals, strict=True):
            self._search(left, views[view].price, packer, target)

    @property
    def n_views(self) -> int:
        """The number of views that each shadow meets."""
        return len(self._views)

    def seconds(self, n_columns: int) -> float:
        """Guess how long it takes to score one shuffle of so many columns."""
        table = self._scanner.table
        n_cells = len(table.store.bins) / table.n_columns
        per_column = n_cells + 8 * min(n_cells, 256)
        return (
            4 * table.n_rows + self.n_views * (table.n_rows + n_columns * per_column / 32)
        ) * 1e-9

    def of_shadows(self, sources: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """Return the scores of these columns' shadows, a row per seed."""
        step = sizing.shuffles_at_once(self._views.shape[1], len(sources), self.n_views)
        scores = np.hstack(
            [
                self._best(self._scanner.scan(self._views, sources, some, self._shrinks))
                for some in np.split(seeds, range(step, len(seeds), step))
            ]
        ).T.astype(np.float64, order="C")
        return scores + np.minimum(0.2 * scores, _HANDICAP)

    def _add(self, views: list[View], packer: Packer) -> np.ndarray:
        """Take on more views, and return the columns' scores against them."""
        packed, shrinks = packer.pack(views), None
        if self._shrinks is not None:
            shrinks = self._shrinks_for(packed)
            self._shrinks = np.hstack([self._shrinks, shrinks])
        self._views = np.vstack([self._views, packed])
        self._prices = np.append(self._prices, np.float32([view.price for view in views]))
        return self._scanner.scan(packed, self._columns, shrinks=shrinks)

    def _shrinks_for(self, packed: np.ndarray) -> np.ndarray:
        """Measure how much the groups inflate each column's z, so that one bar suits them all."""
        seeds = np.random.PCG64(0).random_raw(_TRIAL_SHUFFLES)
        step = sizing.shuffles_at_once(packed.shape[1], len(self._columns), len(packed))
        total = sum(
            self._scanner.scan(packed, self._columns, some)[TYPICAL].sum(axis=-1)
            for some in np.split(seeds, range(step, len(seeds), step))
        )
        shrinks = np.ones((len(self.scores), len(packed)), np.float32)
        shrinks[self._columns] = np.maximum(total / len(seeds), 1) ** -0.5
        return shrinks

    def _best(self, by_view: np.ndarray) -> np.ndarray:
        """Take the best view, or the evidence of an output's classes together."""
        best = (by_view[BEST] - self._prices[: by_view.shape[2], None]).max(axis=1)
        for family in self._families:
            # Wilson and Hilferty's cube root makes a chi-square nearly normal.
            variance = 2 / (9 * (len(family) - 1))
            root = np.cbrt(by_view[TREND][:, family].mean(axis=1))
            squared = np.maximum(root - 1 + variance, 0) ** 2 / variance
            price = self._prices[family[0]] - 2 * math.log(len(family)) - 1
            best = np.maximum(best, squared - price)
        return np.maximum(best, 0)

    def _peel(
        self, views: list[View], scores: np.ndarray, packer: Packer, target: Target
    ) -> list[np.ndarray]:
        """Look behind the clear columns, again and again, and return what is left of each view."""
        table, weights = self._scanner.table, packer.weights
        whole = [packer.centred(view.values) for view in views]
        additive, left = list(whole), list(whole)
        strength = np.zeros(scores.shape)
        active = np.arange(len(views))
        for _ in range(_PEELS):
            if (self.scores[self._columns] > self._clear).all():
                break
            is_new = (scores > self._clear) & (strength[:, active] == 0)
            strength[:, active] += np.where(scores > self._clear, scores, 0)
            improved = []
            for place in active[is_new.any(axis=0)]:
                order = np.argsort(-strength[:, place], kind="stable")[: sizing.PEELED_COLUMNS]
                order = order[strength[order, place] > 0]
                additive[place] = peel(
                    table, additive[place], weights, self._columns[order], strength[order, place]
                )
                bent = packer.centred(bend(whole[place], whole[place] - additive[place], weights))
                if _variance(bent, weights) < _WORTH_A_LOOK * _variance(left[place], weights):
                    improved.append(place)
                left[place] = bent
            if not improved:
                break
            active = np.array(improved)
            more = [View(left[place], views[place].price + RESIDUAL_PRICE) for place in active]
            if target.kind is Kind.AMOUNTS:
                more += [View(spread_of(view.values), view.price + SIDE_PRICE) for view in more]
            by_view = self._add(more, packer)[BEST, :, :, 0] * self._freedom
            best = (by_view - self._prices[-len(more) :]).max(axis=1)
            self.scores[self._columns] = np.maximum(self.scores[self._columns], best)
            scores = by_view[:, : len(active)]
        return left

    def _search(self, values: np.ndarray, price: float, packer: Packer, target: Target) -> None:
        """Give each column that is not yet clear the score of a clear interaction, if it has one."""
        table = self._scanner.table
        is_sought = np.zeros(table.n_columns, np.bool_)
        is_sought[self._columns] = self.scores[self._columns] <= self._clear
        if not (is_sought & table.is_filled).any():
            return
        columns = self._columns[np.argsort(-self.scores[self._columns], kind="stable")]
        if target.kind is Kind.SURVIVAL:
            # A real effect is larger among rows that are followed for longer, so whatever drives
            # the censoring would seem to interact with it.
            columns = columns[is_sought[columns]]
        elif packer.covariates is not None:
            columns = np.concatenate([packer.covariates.columns, columns])
        search = Search(table, values, packer.weights, columns[table.is_filled[columns]])
        found = search.scores(is_sought, self._clear + price, target.kind is not Kind.SURVIVAL)
        self.scores = np.maximum(self.scores, found - price)


def _variance(values: np.ndarray, weights: np.ndarray) -> float:
    return np.einsum("i,i,i", values, values, weights)
