"""Take out of y, and out of the columns, what the rows' structure explains."""

import math
from functools import cache

import numpy as np

from .._input.dataset import Dataset
from .._statistics.least_squares import LeastSquares
from .covariate_fit import with_gaps_filled
from .structure import ROW_BY_ROW, RowStructure

_LEAST_SCALE = 1e-3  # of a series' typical one: a flat piece holds only rounding
# y's trend has this share of the columns' knots. On the same knots, what is left of any two walks
# peaks in the same places, so they agree by chance more than shuffled stretches do.
_DENSITY_FOR_Y = 0.7


class Residualiser:
    """Removes means, covariates' effects and local trends. Each method takes a series to a row.

    Attributes
    ----------
    freedom : float
        The share of the degrees of freedom that the covariates leave, strata aside. Shuffles
        within strata lose those of the strata by themselves.
    """

    def __init__(self, data: Dataset, structure: RowStructure) -> None:
        self._structure, self._weights = structure, data.relative_weights
        self._covariates, self._fit = data.covariates, structure.covariate_fit
        self._local_fit = cache(self._make_local_fit)
        self.n_groupings, self.freedom = len(structure.groupings), 1.0
        if self._fit is not None and structure.strata is not None:
            n_strata = structure.strata.max() + 1
            n_left = len(self._weights) - self._fit.n_terms
            self.freedom = min(n_left / max(len(self._weights) - n_strata, 1), 1)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Return one series less its weighted mean, or less all that the covariates explain."""
        strata = self._structure.strata
        if self._fit is None or strata is None:
            return values - np.einsum("i,i", values, self._weights) / len(values)
        # Without this last step, a real column's shadows would keep part of its effect.
        left = self._fit.residuals(values[None])[0]
        means = np.bincount(strata, left * self._weights) / np.bincount(strata, self._weights)
        return left - means[strata]

    def local(self, values: np.ndarray, number: int, is_y: bool = True) -> np.ndarray:
        """Return how series depart from their subject's level or their trend, in one grouping."""
        return self._local_fit(number, is_y).residuals(values)

    def stationary(self, values: np.ndarray, number: int, is_y: bool = True) -> np.ndarray:
        """Return the same, but along time scaled piece by piece: what grows also varies more."""
        grouping = self._structure.groupings[number]
        if not grouping.is_time:
            return self.local(values, number, is_y)
        left = self.local(_interpolated(values, grouping.members), number, is_y)
        pieces = grouping.units.astype(np.int64) * math.isqrt(grouping.n_units) // grouping.n_units
        for row in left:
            scales = np.sqrt(np.bincount(pieces, row * row) / np.bincount(pieces))
            row /= np.maximum(scales, _LEAST_SCALE * scales.mean() + 1e-300)[pieces]
        return np.where(np.isfinite(values), left, values)

    def trends_of(self, columns: np.ndarray) -> np.ndarray:
        """Return the grouping along which each of these columns wanders, or `ROW_BY_ROW`."""
        trend_of = self._structure.trend_of
        return np.full(len(columns), ROW_BY_ROW) if trend_of is None else trend_of[columns]

    def detrended(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Replace the columns that wander with their local residuals, keeping any gaps."""
        trends = self.trends_of(columns)
        for number in np.unique(trends[trends != ROW_BY_ROW]):
            values, places = values.copy(), trends == number
            values[places] = self.stationary(values[places], number, is_y=False)
        return values

    def adjusted(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Replace the columns that wander, or that track the covariates, with their residuals."""
        values = self.detrended(values, columns)
        may_track = (self.trends_of(columns) == ROW_BY_ROW) & ~np.isin(columns, self._covariates)
        if self._fit is not None and may_track.any():
            values = values.copy()
            values[may_track] = self._fit.adjust_columns(values[may_track])
        return values

    def _make_local_fit(self, number: int, is_y: bool) -> LeastSquares:
        trend = self._structure.groupings[number].local_terms(_DENSITY_FOR_Y if is_y else 1)
        return LeastSquares([trend, *(self._fit.terms if self._fit else [])], self._weights)


def _interpolated(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Bridge each gap with a line, since the mean would be a jump in a series that wanders."""
    filled = with_gaps_filled(values)
    for row, is_known in zip(filled, np.isfinite(values)[:, order], strict=True):
        known, gaps = np.flatnonzero(is_known), np.flatnonzero(~is_known)
        if len(known) and len(gaps):
            row[order[gaps]] = np.interp(gaps, known, row[order[known]])
    return filled
