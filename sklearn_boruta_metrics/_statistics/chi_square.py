"""Put a chi-square on the scale of a squared z."""

import numpy as np


def wilson_hilferty(
    mean_square: np.ndarray, degrees: np.ndarray | int, share_unsampled: np.ndarray | int = 1
) -> np.ndarray:
    """Return the squared z by which a chi-square over its degrees of freedom exceeds 1.

    Its cube root is nearly normal (Wilson and Hilferty, 1931). `share_unsampled` is the finite
    population correction, for a sum of squares that is part of a fixed total.
    """
    variance = 2 / (9 * degrees) * share_unsampled
    return np.maximum(np.cbrt(mean_square) - 1 + variance, 0) ** 2 / variance
