"""Check sample weights, for the selector and the metrics alike."""

import numpy as np
from numpy.typing import ArrayLike


def check_weights(weights: ArrayLike, length: int, name: str = "sample_weight") -> np.ndarray:
    """Return `length` finite float weights, none negative and not all zero."""
    try:
        checked = np.asarray(weights)
        if checked.dtype.kind == "c":  # NumPy would drop the imaginary parts
            raise TypeError("Complex data not supported.")
        checked = checked.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if checked.shape != (length,):
        raise ValueError(f"{name} has shape {checked.shape}, but must have shape {(length,)}.")
    lowest, highest = checked.min(), checked.max()
    if not 0 <= lowest <= highest < np.inf:
        n_bad = np.count_nonzero(~((checked >= 0) & (checked < np.inf)))
        raise ValueError(
            f"{name} has {n_bad} negative, NaN or infinite values. Weights must be finite and at "
            "least 0."
        )
    if highest == 0:
        raise ValueError(f"{name} is zero everywhere. At least one weight must be above zero.")
    return checked
