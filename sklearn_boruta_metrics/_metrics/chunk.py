"""Every metric is a function of a few means. These are the parts from which a mean is made."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

CELLS_PER_CHUNK = 10_000  # beyond this, BLAS would start threads for a dot product
_ONES = np.ones(CELLS_PER_CHUNK)


class Term(NamedTuple):
    """What to average: a value for each cell of a chunk, or the square of that value."""

    values: Callable[["Chunk"], np.ndarray]
    power: int = 1


class Mean(NamedTuple):
    """A mean per output, ``scaled * 2**exponent``, which may lie outside the range of a float.

    Errors of 1e-170 have a root mean square, and an R2, though their squares round to 0.
    """

    scaled: np.ndarray
    exponent: Any = 0

    @property
    def value(self) -> np.ndarray:
        """The mean itself."""
        return np.ldexp(self.scaled, self.exponent)

    @property
    def root(self) -> np.ndarray:
        """The root of a mean of squares."""
        return np.ldexp(np.sqrt(self.scaled), self.exponent // 2)

    def over(self, other: Mean) -> np.ndarray:
        """Return the ratio to another mean."""
        return np.ldexp(self.scaled / other.scaled, self.exponent - other.exponent)


class Chunk:
    """Rows few enough to stay in the cache, shaped (rows,) or (rows, outputs)."""

    def __init__(
        self, true: np.ndarray, pred: np.ndarray, weights: np.ndarray | None, origin: np.ndarray
    ) -> None:
        self.true, self.pred, self.weights, self._origin = true, pred, weights, origin
        self.error = pred - true

    @cached_property
    def absolute_error(self) -> np.ndarray:
        """The absolute error."""
        return np.abs(self.error)

    @cached_property
    def offset(self) -> np.ndarray:
        """The truth less a central value, from which its variance is found accurately."""
        return self.true - self._origin

    def sum(self, values: np.ndarray, power: int) -> np.ndarray:
        """Return the weighted sum, per output, of the values or their squares."""
        if power == 2:
            if self.weights is None and values.ndim == 1:
                return values.dot(values)
            values = values * values
        if self.weights is None:
            return _ONES[: len(values)].dot(values)
        if self.weights.ndim == 1:
            return self.weights.dot(values)
        return np.einsum("ij,ij->j", self.weights, values)
