"""Adjust a column for a model or a callable, which has to get the column's own values.

They are dealt out again among the rows, in the order of the column's residuals. So the column keeps
its dtype and its distribution, and nothing is assumed about y or the model.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from .._input.containers import take
from .._input.dataset import Dataset
from .._input.target import Kind
from .covariate_fit import CovariateFit
from .residuals import Residualiser
from .structure import RowStructure


def in_order_of(values: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Return the row that each row takes its value from. Gaps stay where they are."""
    donors, known = np.arange(len(values)), np.flatnonzero(np.isfinite(values))
    donors[known[np.argsort(residuals[known])]] = known[np.argsort(values[known])]
    return donors


def with_y_detrended(data: Dataset, structure: RowStructure) -> tuple[Dataset, RowStructure]:
    """Take the trend out of y too, for an importance that sees only one version of it.

    Its trend would drown the effect of a column that has none left. So it goes, and with it that of
    the columns which move with y, unless those are as many as the ones that wander.
    """
    wandering, follows = structure.wandering_columns, structure.moves_with_y
    if structure.trend_of is None or follows is None or data.target.kind is not Kind.AMOUNTS:
        return data, structure
    if len(wandering) <= follows.sum():
        return data, structure
    target, number = data.target, structure.trend_of[wandering[0]]
    left = Residualiser(data, structure).stationary(target.values, number)
    donors = np.array(list(map(in_order_of, target.values, left, strict=True)))
    given = take(target.given, rows=donors[0]) if len(donors) == 1 else target.given
    target = replace(target, given=given, values=np.take_along_axis(target.values, donors, axis=1))
    trend_of = np.where(follows, number, structure.trend_of)
    return replace(data, target=target), replace(structure, trend_of=trend_of)


class Adjustment:
    """Deals out a column's values so that rows with any covariates get the same spread of them.

    Shadows within strata are fair without this. But to a measure that ignores the covariates, those
    of a column that tracks them would set a bar that hides the real effects.
    """

    def __init__(self, fit: CovariateFit, n_rows: int) -> None:
        self._fit, self._rng = fit, np.random.default_rng(0)
        self._n_windows = round(n_rows ** (1 / 3))

    def donors(self, values: np.ndarray) -> np.ndarray:
        """Return the row that each row takes its value from."""
        by_value = self._sorting(values)  # gaps come last
        scores = np.empty(len(values))
        scores[by_value] = ndtri((np.arange(len(values)) + 0.5) / len(values))
        expected = self._fitted(scores)
        # Subtracting removes a shift. Ranking among like rows removes a change of shape, as in a
        # yes/no column, and doing so again by the expected size removes a change of spread.
        quantiles = self._quantiles(scores - expected, expected)
        quantiles = self._quantiles(quantiles, self._fitted(abs(quantiles - 0.5)))
        return by_value[np.argsort(self._sorting(quantiles))]

    def _fitted(self, values: np.ndarray) -> np.ndarray:
        # Rounding makes rows with equal covariates tie.
        return np.round(values - self._fit.residuals(values[None])[0], 9)

    def _sorting(self, values: np.ndarray) -> np.ndarray:
        """Sort with ties in random order, since the order of the rows may follow y."""
        rows = self._rng.permutation(len(values))
        return rows[np.argsort(values[rows], kind="stable")]

    def _quantiles(self, values: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Return each value's quantile in its window of like keys. Equal keys share a window."""
        windows = (rankdata(keys) * self._n_windows / (len(keys) + 1)).astype(np.intp)
        rows = self._sorting(values)
        rows = rows[np.argsort(windows[rows], kind="stable")]
        places = np.empty(len(rows))
        places[rows] = np.arange(len(rows)) - np.searchsorted(windows[rows], windows[rows])
        return (places + self._rng.random(len(rows))) / np.bincount(windows)[windows]
