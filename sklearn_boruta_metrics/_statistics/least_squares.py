"""Weighted least squares on sparse sets of terms, for many responses at once."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

_RIDGE = 1e-9  # every set of terms holds a constant, so something has to break the tie
_NOTHING_LEFT = 1e-12  # a smaller share of the variance is rounding
_MANY_TERMS = 500  # factorising two crossed sets of more than this fills in a dense matrix
_TOLERANCE, _MAX_ITERATIONS = 1e-14, 200
_CELLS_PER_PRODUCT = 2**20
_DENSE_SHARE = 1 / 8  # of the design's cells; from here on, dense products are the faster


class Terms(NamedTuple):
    """Columns of a design matrix, of which equally many are non-zero in each row."""

    places: np.ndarray  # (rows, entries)
    values: np.ndarray  # likewise
    size: int

    @classmethod
    def of_levels(cls, codes: np.ndarray) -> Self:
        """Return an indicator for each level."""
        return cls(codes[:, None], np.ones((len(codes), 1)), int(codes.max()) + 1)

    def times(self, other: Terms) -> Terms:
        """Return the products of each of these terms with each of the others."""
        n_rows = len(self.places)
        places = self.places[:, :, None] * other.size + other.places[:, None, :]
        values = self.values[:, :, None] * other.values[:, None, :]
        return Terms(places.reshape(n_rows, -1), values.reshape(n_rows, -1), self.size * other.size)

    def matrix(self) -> sparse.csr_array:
        """Return them as a matrix."""
        n_rows, per_row = self.places.shape
        starts = np.arange(n_rows + 1, dtype=np.int64) * per_row
        return sparse.csr_array(
            (self.values.ravel(), self.places.ravel(), starts), (n_rows, self.size)
        )


class LeastSquares:
    """A fit on some sets of terms.

    The normal equations are factorised without the links of all but one large set to the others.
    Conjugate gradients then make up for those links, so with at most one there is a single step.
    """

    def __init__(self, terms: list[Terms], weights: np.ndarray) -> None:
        self._design, self._weights = sparse.hstack([t.matrix() for t in terms], "csr"), weights
        gram = _gram(self._design, weights)
        self._gram = (gram + sparse.diags(_RIDGE * gram.diagonal() + 1e-30)).tocsr()
        is_large = np.array([each.size > _MANY_TERMS for each in terms])
        n_large_before = np.maximum(np.cumsum(is_large) - 1, 0)
        part = np.repeat(n_large_before * is_large, [each.size for each in terms])
        within = self._gram.tocoo(copy=True)
        within.data[part[within.row] != part[within.col]] = 0
        within.eliminate_zeros()
        self._factors = splu(within.tocsc(), "COLAMD", diag_pivot_thresh=0)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Return what the terms leave of each row of `values`."""
        centred = values - values.mean(axis=1, keepdims=True, dtype=np.float64)
        coefficients = self._solve(self._design.T @ (centred * self._weights).T)
        left = centred - (self._design @ coefficients).T
        left[left.var(axis=1) <= _NOTHING_LEFT * centred.var(axis=1)] = 0
        return left

    def _solve(self, error: np.ndarray) -> np.ndarray:
        """Run preconditioned conjugate gradients on all the right-hand sides together."""
        solution, direction = np.zeros_like(error), self._factors.solve(error)
        first_size = size = (error * direction).sum(axis=0)
        for _ in range(_MAX_ITERATIONS):
            is_open = size > _TOLERANCE * first_size
            if not is_open.any():
                break
            change = self._gram @ direction
            step = is_open * size / np.where(is_open, (direction * change).sum(axis=0), 1)
            solution, error = solution + step * direction, error - step * change
            corrected = self._factors.solve(error)
            size, last_size = (error * corrected).sum(axis=0), np.where(is_open, size, np.inf)
            direction = corrected + size / last_size * direction
        return solution


def _gram(design: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    n_rows, n_terms = design.shape
    scaled = sparse.diags(np.sqrt(weights)) @ design
    if design.nnz < _DENSE_SHARE * n_rows * n_terms:
        return scaled.T @ scaled
    step = max(_CELLS_PER_PRODUCT // n_terms, n_terms)
    pieces = (scaled[start : start + step].toarray() for start in range(0, n_rows, step))
    return sparse.csr_array(sum(piece.T @ piece for piece in pieces))
