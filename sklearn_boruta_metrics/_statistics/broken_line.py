"""Piecewise linear regression on one variable."""

from typing import Self

import numpy as np

from .ranks import normal_scores


class BrokenLine:
    """Weighted least squares with a separate line on each piece of a variable's range.

    Parameters
    ----------
    bins, weights : ndarray of shape (rows,)
        The variable is given as codes from 0.
    pieces, heights : ndarray of shape (bins,)
        The piece that each bin is in, and its place along the line.
    prior_weight : float
        Rows of value 0 that each piece starts with, which shrinks the means of small ones.
    """

    def __init__(
        self,
        bins: np.ndarray,
        weights: np.ndarray,
        pieces: np.ndarray,
        heights: np.ndarray,
        prior_weight: float = 1e-12,
    ) -> None:
        self._bins, self._weights, self._pieces = bins, weights, pieces
        masses = np.bincount(bins, weights)
        self._mass = self._by_piece(masses) + prior_weight
        self._offsets = heights - self._by_piece(masses * heights) / self._mass
        self._spread = self._by_piece(masses * self._offsets**2) + 1e-9 * self._mass

    @classmethod
    def of_levels(cls, bins: np.ndarray, weights: np.ndarray, prior_weight: float = 1e-12) -> Self:
        """Fit a mean for each bin."""
        n_bins = int(bins.max()) + 1
        return cls(bins, weights, np.arange(n_bins), np.zeros(n_bins), prior_weight)

    @classmethod
    def in_normal_scores(
        cls, bins: np.ndarray, weights: np.ndarray, n_pieces: int, has_gaps: bool = False
    ) -> Self:
        """Fit equally heavy pieces. With `has_gaps`, bin 0 is a piece of its own."""
        masses = np.bincount(bins, weights)
        is_present = np.arange(len(masses)) >= has_gaps
        present = masses * is_present
        share_below = (np.cumsum(present) - present) / present.sum()
        pieces = (share_below * n_pieces).astype(np.intp) + is_present
        return cls(bins, weights, pieces, normal_scores(present))

    def fit(self, values: np.ndarray) -> np.ndarray:
        """Return the fitted value of each row."""
        sums = np.bincount(self._bins, self._weights * values)
        slopes = self._by_piece(sums * self._offsets) / self._spread
        return (self._by_piece(sums) / self._mass + slopes * self._offsets).take(self._bins)

    def _by_piece(self, of_bins: np.ndarray) -> np.ndarray:
        """Return, for each bin, the total over its piece."""
        return np.bincount(self._pieces, of_bins)[self._pieces]
