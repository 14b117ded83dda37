"""Take what the covariates explain out of the target, and out of the columns that track them."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.sparse.linalg import splu

from .._input.cells import factorize
from .._input.table import Table

_ROWS_PER_TERM = 10  # curves and products may use up a tenth of the rows' freedom
_MAX_PIECES = 24
_TRACKING = 0.2  # the share of a column that covariates must explain for it to be adjusted
_NOTHING_LEFT = 1e-7  # a smaller share of the variance is rounding


class _Terms(NamedTuple):
    """A sparse design with equally many entries in each row."""

    places: np.ndarray
    values: np.ndarray
    size: int


class CovariateFit:
    """A weighted least-squares fit on the covariates: their levels, curves and products.

    A column that only tracks them is harmless if the fit is right for either y or that column.

    Attributes
    ----------
    columns : ndarray
        The covariates' positions.
    freedom : float
        The share of the rows' degrees of freedom that the fit leaves.
    """

    def __init__(self, table: Table, columns: np.ndarray, weights: np.ndarray) -> None:
        self.columns, self._weights = columns, weights
        affordable = table.n_rows // _ROWS_PER_TERM
        n_pieces = np.clip(affordable // (2 * len(columns)) - 2, 1, _MAX_PIECES)
        read = [(cells.values, cells.levels is not None) for cells in table.read(columns).cells()]
        terms = [_terms(*column, n_pieces, degree=3) for column in read]
        n_used = 1 + sum(each.size - 1 for each in terms)
        if 2 * n_used > table.n_rows + 2:
            widest = columns[np.argmax([each.size for each in terms])]
            raise ValueError(
                f"covariates take {n_used} terms to fit, too many for {table.n_rows} rows. Leave "
                f"out {table.name(widest)}, which takes the most, or merge its levels."
            )

        pairs = list(combinations((_terms(*column, 2, degree=1) for column in read), 2))
        n_products = sum((a.size - 1) * (b.size - 1) for a, b in pairs)
        if n_used + n_products <= affordable and len(pairs) <= _MAX_PIECES:
            terms, n_used = terms + [_product(*pair) for pair in pairs], n_used + n_products
        self.freedom = 1 - n_used / table.n_rows

        self._design = sparse.hstack([_matrix(each) for each in terms], format="csr")
        self._weighted = self._design.T.multiply(weights).tocsr()
        gram = self._weighted @ self._design
        # Every set of terms holds a constant, so a touch of ridge has to break the tie.
        ridge = sparse.diags(1e-9 * gram.diagonal() + 1e-30)
        self._solver = splu((gram + ridge).tocsc())

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Return what the covariates leave of each row of `values`."""
        centred = values - values.mean(axis=1, keepdims=True)
        left = centred - (self._design @ self._solver.solve(self._weighted @ centred.T)).T
        left[left.var(axis=1) <= _NOTHING_LEFT * centred.var(axis=1)] = 0
        return left

    def adjust_columns(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Replace the columns that track the covariates with their residuals, keeping any gaps."""
        is_finite = np.isfinite(values)
        filled = np.where(is_finite, values, 0)
        filled /= np.maximum(np.abs(filled).max(axis=1, keepdims=True), 1e-300)
        mean = filled.sum(axis=1, keepdims=True) / np.maximum(
            is_finite.sum(axis=1, keepdims=True), 1
        )
        filled = np.where(is_finite, filled, mean)
        left = self.residuals(filled)
        tracks = left.var(axis=1) < (1 - _TRACKING) * self.freedom * filled.var(axis=1)
        tracks &= ~np.isin(columns, self.columns)
        return np.where(tracks[:, None] & is_finite, left, values)


def _terms(values: np.ndarray, is_category: bool, n_pieces: int, degree: int) -> _Terms:
    """Return a term per level or, for many numbers, a spline's terms and one for the gaps."""
    is_finite = np.isfinite(values)
    codes, distinct = factorize(np.where(is_finite, values, np.inf))
    if is_category or len(distinct) <= n_pieces + degree + 1:
        return _Terms(codes[:, None], np.ones((len(codes), 1)), len(distinct))
    knots = np.unique(np.quantile(values[is_finite], np.linspace(0, 1, n_pieces + 1)))
    basis = BSpline.design_matrix(values[is_finite], np.pad(knots, degree, "edge"), degree)
    places = np.full((len(values), degree + 1), basis.shape[1])
    heights = np.full(places.shape, 1 / (degree + 1))
    places[is_finite] = basis.indices.reshape(-1, degree + 1)
    heights[is_finite] = basis.data.reshape(-1, degree + 1)
    return _Terms(places, heights, places.max() + 1)


def _product(a: _Terms, b: _Terms) -> _Terms:
    places = a.places[:, :, None] * b.size + b.places[:, None, :]
    values = a.values[:, :, None] * b.values[:, None, :]
    return _Terms(places.reshape(len(places), -1), values.reshape(len(places), -1), a.size * b.size)


def _matrix(terms: _Terms) -> sparse.csr_array:
    n_rows, per_row = terms.places.shape
    starts = np.arange(n_rows + 1) * per_row
    return sparse.csr_array(
        (terms.values.ravel(), terms.places.ravel(), starts), (n_rows, terms.size)
    )
