"""The sums behind the metrics, over a stretch of rows small enough to stay in the cache."""

import numpy as np

CELLS_PER_CHUNK = 10_000  # beyond this, BLAS would start threads for a dot product
_ONES = np.ones(CELLS_PER_CHUNK)


class Chunk:
    """Rows of truth and prediction, shaped (rows,) or (rows, outputs).

    Each method returns a weighted sum per output, which is NaN or infinite if it is undefined.
    """

    def __init__(self, true: np.ndarray, pred: np.ndarray, weights: np.ndarray | None) -> None:
        self.true, self.pred, self.weights = true, pred, weights
        self.error = true - pred
        self._distance: np.ndarray | None = None

    @property
    def distance(self) -> np.ndarray:
        """The absolute error, which several sums share."""
        if self._distance is None:
            self._distance = np.abs(self.error)
        return self._distance

    def absolute(self) -> np.ndarray:
        """Sum |truth - prediction|."""
        return self.sum(self.distance)

    def squared(self) -> np.ndarray:
        """Sum (truth - prediction) squared."""
        return self.sum_squares(self.error)

    def relative(self) -> np.ndarray:
        """Sum |error / truth|."""
        ratio = self.error / self.true
        return self.sum(np.abs(ratio, out=ratio))

    def size(self) -> np.ndarray:
        """Sum |truth|."""
        return self.sum(np.abs(self.true))

    def symmetric(self) -> np.ndarray:
        """Sum |error| / (|truth| + |prediction|), taking 0 / 0 for 0."""
        sizes = np.abs(self.true)
        sizes += np.abs(self.pred)
        total = self.sum(self.distance / sizes)
        return (
            total if np.isfinite(total).all() else self.sum(self.distance / (sizes + (sizes == 0)))
        )

    def logarithmic(self) -> np.ndarray:
        """Sum (log1p(truth) - log1p(prediction)) squared, by one logarithm: nothing cancels."""
        base = np.minimum(self.true, self.pred)
        base += 1
        if base.min() < 0:
            base = np.maximum(base, 0)
        ratio = np.divide(self.distance, base, out=base)
        return self.sum_squares(np.log1p(ratio, out=ratio))

    def sum(self, terms: np.ndarray) -> np.ndarray:
        """Sum any terms."""
        return (_ONES[: len(terms)] if self.weights is None else self.weights).dot(terms)

    def sum_squares(self, terms: np.ndarray) -> np.ndarray:
        """Sum the squares of any terms."""
        is_plain = self.weights is None and terms.ndim == 1
        return terms.dot(terms) if is_plain else self.sum(terms * terms)
