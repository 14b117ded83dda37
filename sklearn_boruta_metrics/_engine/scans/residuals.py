"""Take out of a view what some columns explain, so that weaker columns show.

The model is additive, and fitted by backfitting (Hastie and Tibshirani, 1986).
"""

from itertools import combinations

import numpy as np

from ..._statistics.broken_line import BrokenLine
from ..._statistics.error_rates import RESIDUAL_VIEW, SIDE_VIEW
from .. import sizing
from ..binned import BinnedTable
from ..binning import rank_bins
from .views import Packer, View, spread_of

_SWEEPS = 3
_PRIOR_ROWS = 0.5  # pull the mean of a rare level towards 0
_WORTH_A_SCAN = 0.9  # a residual must keep less than this share of the variance
_ROWS_PER_TERM = 10  # a fit with more terms would eat the weak effects too
_MAX_PIECES = 32
_SCORE_PER_PIECE = 10  # a stronger column hides more, so it gets a finer curve


class Residual:
    """What is left of one view, as more and more columns are taken out of it.

    Attributes
    ----------
    values : ndarray of shape (rows,)
    """

    def __init__(self, table: BinnedTable, packer: Packer, view: View, number: int) -> None:
        self._number = number
        self._table, self._packer, self.penalty = table, packer, view.penalty
        self.values = self._whole = self._unexplained = packer.centred(view.values)
        self._strengths = np.zeros(table.n_columns)
        self._tried_pairs: set[frozenset[int]] = set()

    def view(self) -> View:
        """Return what is left, as a view that replaces any earlier one."""
        return View(self.values, self.penalty + RESIDUAL_VIEW, slot=(self._number, "mean"))

    def view_of_spread(self) -> View:
        """Return the same for its spread."""
        penalty = self.penalty + RESIDUAL_VIEW + SIDE_VIEW
        return View(spread_of(self.values), penalty, slot=(self._number, "spread"))

    def take_out(self, scores: np.ndarray, threshold: float, leading: np.ndarray) -> bool:
        """Fit the columns that score above `threshold`, and products of `leading` ones.

        Tell whether that explains enough for another scan to show anything new.
        """
        is_new = (scores > threshold) & (self._strengths == 0)
        products, product_scores = self._products(leading)
        if not (products or is_new.any()):
            return False
        new = _strongest(scores * is_new)
        columns = np.concatenate([_strongest(self._strengths), new])
        self._strengths[new], n_columns = scores[new], len(columns)

        table, weights = self._table, self._packer.weights
        bins = np.vstack([table.store.take(columns, np.arange(table.n_rows)), *products])
        wanted = np.sqrt(np.append(self._strengths[columns], product_scores) / _SCORE_PER_PIECE)
        n_pieces = np.clip(wanted.astype(np.int64), 1, _affordable_pieces(table.n_rows, len(bins)))
        n_pieces[:n_columns][table.is_category[columns]] = 0
        has_gaps = np.append(table.has_gaps[columns], np.zeros(len(products), np.bool_))
        curves = [
            BrokenLine.in_normal_scores(row, weights, count, gaps)
            if count
            else BrokenLine.of_levels(row, weights, _PRIOR_ROWS)
            for row, count, gaps in zip(bins, n_pieces, has_gaps, strict=True)
        ]
        for curve in curves * _SWEEPS:
            self._unexplained = self._unexplained - curve.fit(self._unexplained)

        before = _dot(self.values, self.values, weights)
        self.values = self._packer.centred(self._straightened())
        return _dot(self.values, self.values, weights) < _WORTH_A_SCAN * before

    def _straightened(self) -> np.ndarray:
        """Take out a curve in the fit itself, as effects seldom add up on the view's own scale."""
        bins = rank_bins((self._whole - self._unexplained)[None])[0]
        n_pieces = _affordable_pieces(self._table.n_rows, n_curves=4)  # it comes on top of others
        bend = BrokenLine.in_normal_scores(bins, self._packer.weights, n_pieces)
        return self._unexplained - bend.fit(self._unexplained)

    def _products(self, leading: np.ndarray) -> tuple[list[np.ndarray], list[float]]:
        """Return the bins and the scores of the untried products that would explain much."""
        pairs = set(map(frozenset, combinations(leading.tolist(), 2))) - self._tried_pairs
        self._tried_pairs |= pairs
        if not pairs:
            return [], []
        n_rows, weights = self._table.n_rows, self._packer.weights
        factors = dict(
            zip(
                leading.tolist(),
                self._table.take_normal_scores(leading, np.arange(n_rows)),
                strict=True,
            )
        )
        products, scores = [], []
        variance = _dot(self.values, self.values, weights)
        for a, b in sorted(map(sorted, pairs)):
            product = factors[a] * factors[b]
            spread = _dot(product, product, weights) or 1
            explained = _dot(product, self.values, weights) ** 2 / spread
            if explained > (1 - _WORTH_A_SCAN) * variance:
                products.append(rank_bins(product[None]))
                scores.append(n_rows * explained / variance)
        return products, scores


def _strongest(scores: np.ndarray) -> np.ndarray:
    columns = np.flatnonzero(scores)
    return columns[np.argsort(-scores[columns], kind="stable")[: sizing.FITTED_COLUMNS]]


def _dot(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> float:
    return np.einsum("i,i,i", a, b, weights)  # BLAS would start threads


def _affordable_pieces(n_rows: int, n_curves: int) -> int:
    return min(max(n_rows // (2 * _ROWS_PER_TERM * n_curves), 1), _MAX_PIECES)
