"""Fit a sum of curves, one in each of some binned columns."""

import numpy as np

from .views import normal_scores

_PRIOR_ROWS = 0.5  # pull the mean of a rare level towards 0


class Curve:
    """Least squares on one column: a line for each of its pieces, in its bins' normal scores.

    Gaps are a piece of their own. With no pieces the bins are levels, and each gets its mean.
    """

    def __init__(
        self, bins: np.ndarray, weights: np.ndarray, n_pieces: int, has_gaps: bool
    ) -> None:
        self._bins, self._weights = bins, weights
        masses = np.bincount(bins, weights)
        self._pieces, heights = np.arange(len(masses)), np.zeros(len(masses))
        if n_pieces:
            present = masses * (self._pieces >= has_gaps)
            share_below = (np.cumsum(present) - present) / present.sum()
            self._pieces = (share_below * n_pieces).astype(np.intp) + (self._pieces >= has_gaps)
            heights = normal_scores(present)
        self._mass = self._by_piece(masses) + (1e-12 if n_pieces else _PRIOR_ROWS)
        self._offsets = heights - self._by_piece(masses * heights) / self._mass
        self._spread = self._by_piece(masses * self._offsets**2) + 1e-9 * self._mass

    def fit(self, values: np.ndarray) -> np.ndarray:
        """Return the curve's value in each row."""
        sums = np.bincount(self._bins, self._weights * values)
        slopes = self._by_piece(sums * self._offsets) / self._spread
        return (self._by_piece(sums) / self._mass + slopes * self._offsets).take(self._bins)

    def _by_piece(self, of_bins: np.ndarray) -> np.ndarray:
        """Return, for each bin, the total over its piece."""
        return np.bincount(self._pieces, of_bins)[self._pieces]
