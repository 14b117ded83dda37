"""Take what the covariates explain out of the target, and out of the columns that track them."""

from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.interpolate import BSpline

from .._input.cells import Cells, factorize
from .._input.dataset import Dataset
from .._statistics.least_squares import LeastSquares, Terms

_ROWS_PER_TERM = 10  # curves and products may use up a tenth of the rows' degrees of freedom
_MOST_TERMS = 1 / 2 + 1 / _ROWS_PER_TERM  # per row: matched pairs, and curves on top of them
_MAX_PIECES = 24
_MAX_CURVE_TERMS = 1000  # of all the covariates together: the fit's time grows as their square
_NEGLIGIBLE = 1e-290  # of the largest value: any larger ones differ by a normal float
_TRACKING = 0.2  # the share of a column that covariates must explain for it to be adjusted


class CovariateFit:
    """A weighted least-squares fit on the covariates: their levels, curves and products.

    It removes a mean, so that a real effect stands out. What else a column tells of the covariates,
    as through its spread, its shadows tell too.

    Attributes
    ----------
    columns : ndarray
        The covariates' positions.
    cells : list of Cells
    terms : list of Terms
        A set for each covariate, then any products.
    n_terms : int
    """

    def __init__(self, data: Dataset) -> None:
        self.columns, n_rows = data.covariates, data.table.n_rows
        self.cells = list(data.table.read(self.columns).cells())
        affordable = n_rows // _ROWS_PER_TERM
        per_curve = min(affordable, _MAX_CURVE_TERMS) // (2 * len(self.cells))
        n_pieces = np.clip(per_curve - 2, 1, _MAX_PIECES)
        self.terms = [_terms(cells, n_pieces, degree=3) for cells in self.cells]
        self.n_terms = 1 + sum(each.size - 1 for each in self.terms)
        if 0 < len(self.cells) * (len(self.cells) - 1) // 2 <= _MAX_PIECES:
            pairs = list(combinations((_terms(cells, 2, degree=1) for cells in self.cells), 2))
            n_products = sum((a.size - 1) * (b.size - 1) for a, b in pairs)
            if self.n_terms + n_products <= affordable:
                self.terms += [a.times(b) for a, b in pairs]
                self.n_terms += n_products
        self._weights = data.relative_weights

    @cached_property
    def _fit(self) -> LeastSquares:
        return LeastSquares(self.terms, self._weights)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Return what the covariates leave of each row of `values`."""
        return self._fit.residuals(values)

    def check_size(self, data: Dataset) -> None:
        """Refuse covariates that leave too few rows to compare."""
        if self.n_terms - 1 > _MOST_TERMS * data.table.n_rows:
            widest = self.columns[np.argmax([each.size for each in self.terms])]
            raise ValueError(
                f"covariates take {self.n_terms} terms to fit, too many for {data.table.n_rows} "
                f"rows. Leave out {data.table.name(widest)}, which takes the most, or merge its "
                "levels."
            )

    def adjust_columns(self, values: np.ndarray) -> np.ndarray:
        """Replace the columns that track the covariates with their residuals, keeping any gaps."""
        filled = with_gaps_filled(values)
        left, by_chance = self.residuals(filled), 1 - self.n_terms / values.shape[1]
        tracks = left.var(axis=1) < (1 - _TRACKING) * by_chance * filled.var(axis=1)
        return np.where(tracks[:, None] & np.isfinite(values), left, values)


def with_gaps_filled(values: np.ndarray) -> np.ndarray:
    """Scale each row to at most 1 in size, and put its mean in place of NaN and infinity."""
    is_finite = np.isfinite(values)
    filled = np.where(is_finite, values, 0)
    filled /= np.maximum(np.abs(filled).max(axis=1, keepdims=True), 1e-300)
    means = filled.sum(axis=1, keepdims=True) / np.maximum(is_finite.sum(axis=1, keepdims=True), 1)
    return np.where(is_finite, filled, means)


def _terms(cells: Cells, n_pieces: int, degree: int) -> Terms:
    """Return a term per level or, for many numbers, a spline's terms and one for the gaps."""
    is_finite = np.isfinite(cells.values)
    # A spline divides by the distances between its knots, which must not be subnormal.
    _, exponent = np.frexp(np.abs(cells.values[is_finite]).max(initial=0))
    values = np.ldexp(cells.values, -exponent)
    values[np.abs(values) < _NEGLIGIBLE] = 0
    levels = np.where(is_finite, values, np.inf)
    if cells.levels is not None or len(np.unique(levels)) <= n_pieces + degree + 1:
        return Terms.of_levels(factorize(levels)[0])
    knots = np.unique(np.quantile(values[is_finite], np.linspace(0, 1, n_pieces + 1)))
    basis = BSpline.design_matrix(values[is_finite], np.pad(knots, degree, "edge"), degree)
    places = np.full((len(values), degree + 1), basis.shape[1])
    heights = np.full(places.shape, 1 / (degree + 1))
    places[is_finite] = basis.indices.reshape(-1, degree + 1)
    heights[is_finite] = basis.data.reshape(-1, degree + 1)
    return Terms(places, heights, places.max() + 1)
