"""Truth and prediction, and the means of any term over their rows."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from .chunk import CELLS_PER_CHUNK, Chunk, Mean, Term

OFFSET = Term(lambda chunk: chunk.offset)
SQUARED_OFFSET = Term(OFFSET.values, power=2)


class UndefinedMetricError(ValueError):
    """The input is well formed, but this metric has no value on it.

    Where scikit-learn returns something all the same, `conventional` holds that, per output.
    """

    def __init__(self, reason: str, conventional: np.ndarray | None = None) -> None:
        super().__init__(reason)
        self.conventional = conventional


class Residuals:
    """Truth and prediction as floats of shape (rows, outputs), with a weight per row or per cell.

    Values are not inspected up front. A bad one makes a mean NaN or infinite, and only then is it
    searched for, so good input is read once. Callers silence NumPy's warnings meanwhile.
    """

    def __init__(self, true: np.ndarray, pred: np.ndarray, weights: np.ndarray | None) -> None:
        self.true, self.pred, self.weights = true, pred, weights
        self.has_gaps = weights is not None and weights.ndim == 2
        self.total_weight = len(true) if weights is None else weights.sum(axis=0)
        self.origin = true[0]
        self.omits_gaps = False  # whether nan_policy is "omit"
        self.n_given = len(true)  # with the rows of weight zero
        self.kept: Any = slice(None)  # which of those these are
        self._means: dict[Term, Mean] = {}
        self._is_finite = False

    @cached_property
    def counted(self) -> np.ndarray:
        """Which cells are scored."""
        if self.weights is not None and self.has_gaps:
            return self.weights > 0
        return np.broadcast_to(True, self.true.shape)

    @property
    def cell_weights(self) -> np.ndarray:
        """The weight of each cell."""
        weights = 1.0 if self.weights is None else self.weights.reshape(len(self.true), -1)
        return np.broadcast_to(weights, self.true.shape)

    @property
    def n_rows(self) -> Any:
        """How many rows are scored: one number, or one per output."""
        return self.counted.sum(axis=0) if self.has_gaps else len(self.true)

    def without(self, cells: np.ndarray) -> Residuals:
        """Return the same rows with no weight on these cells."""
        kept = ~cells
        weights = kept * (1.0 if self.weights is None else self.weights.reshape(len(kept), -1))
        # Zero times NaN is NaN, so these cells need harmless values too. Truth and prediction
        # both get the first kept truth of their output, for which every term is finite.
        filler = self.true[kept.argmax(axis=0), np.arange(kept.shape[1])]
        filler[~kept.any(axis=0)] = 1
        true, pred = np.where(kept, self.true, filler), np.where(kept, self.pred, filler)
        return Residuals(true, pred, weights)

    def where_defined(
        self, is_undefined: np.ndarray, omit: bool, problem: str, instead: str
    ) -> Residuals:
        """Leave out the cells on which a metric is undefined, if that is allowed."""
        if not is_undefined.any():
            return self
        if is_undefined.all(axis=0).any():
            self.undefined(f"{problem}: in all {len(self.true)} rows. Use {instead}.")
        if not omit:
            self.undefined(
                f'{problem}: {self.count(is_undefined)}. Pass undefined="omit" to leave them out, '
                f"or use {instead}."
            )
        return self.without(is_undefined)

    def mean(self, term: Term) -> Mean:
        """Return the term's weighted mean, which is NaN or infinite if any of its values is."""
        if term not in self._means:
            self.compute(term)
        return self._means[term]

    def total(self, values: np.ndarray) -> np.ndarray:
        """Return the weighted sum, per output, of a value for each cell."""
        return (values * self.cell_weights).sum(axis=0)

    def compute(self, *terms: Term) -> None:
        """Find several means in one pass, where each would otherwise make its own."""
        missing = [term for term in terms if term not in self._means]
        if not missing:
            return
        by_chunk = [
            [chunk.sum(values(chunk), power) for values, power in missing]
            for _, chunk in self.chunks()
        ]
        sums = np.add.reduce(by_chunk) if len(by_chunk) > 1 else np.array(by_chunk)
        means = sums.reshape(len(missing), -1) / self.total_weight
        for index, term in enumerate(missing):
            self._means[term] = mean = Mean(means[index])
            if not all(map(_is_safe, mean.scaled.tolist())):
                self._means[term] = self._rescaled(term, mean)

    def variance(self) -> Mean:
        """Return the truth's variance: exactly 0 for a constant, however its mean would round.

        This is the one-pass formula on data shifted by `origin` (Chan, Golub and LeVeque 1983,
        Algorithms for computing the sample variance).
        """
        variance = self._variance_about_origin()
        if np.count_nonzero(variance.scaled < 1e-3 * self.mean(SQUARED_OFFSET).scaled):
            # The origin is so far from the mean that the subtraction has lost digits.
            self.origin = self.origin + self.mean(OFFSET).value
            del self._means[OFFSET], self._means[SQUARED_OFFSET]
            variance = self._variance_about_origin()
        return variance

    def undefined(self, reason: str, conventional: np.ndarray | None = None) -> None:
        """Raise for a metric that has no value for some output. The bootstrap overrides this."""
        raise UndefinedMetricError(reason, conventional)

    def require_truth(self) -> None:
        """Raise if some output has nothing but gaps."""
        if self.has_gaps and not np.all(self.total_weight):
            self.undefined(
                f"y_true has only gaps in output {np.argmin(self.total_weight)}, so there is "
                "nothing to score. Drop that output."
            )

    def require_finite(self) -> None:
        """Raise if truth or prediction is NaN or infinite anywhere."""
        if self._is_finite:
            return
        for name, values, remedy in [
            ("y_true", self.true, 'Drop those rows, or pass nan_policy="omit" to skip NaN.'),
            ("y_pred", self.pred, "Make the model predict a number for every row."),
        ]:
            if not (is_finite := np.isfinite(values)).all():
                raise ValueError(f"{name} is NaN or infinite in {self.count(~is_finite)}. {remedy}")
        self._is_finite = True

    def count(self, cells: np.ndarray) -> str:
        """Say how many rows hold any of these cells."""
        return f"{np.count_nonzero((cells & self.counted).any(axis=1))} of {len(cells)} rows"

    def chunks(self) -> Iterator[tuple[slice, Chunk]]:
        """Yield consecutive slices of the rows, each with its chunk."""
        n_rows, n_outputs = self.true.shape
        step = max(CELLS_PER_CHUNK // n_outputs, 1)
        outputs = 0 if n_outputs == 1 and not self.has_gaps else slice(None)
        for start in range(0, n_rows, step):
            rows = slice(start, start + step)
            true, pred = self.true[rows, outputs], self.pred[rows, outputs]
            weights = None if self.weights is None else self.weights[rows]
            yield rows, Chunk(true, pred, weights, self.origin[outputs])

    def _variance_about_origin(self) -> Mean:
        self.compute(OFFSET, SQUARED_OFFSET)
        offset, square = self.mean(OFFSET), self.mean(SQUARED_OFFSET)
        shift = np.ldexp(offset.scaled, offset.exponent - square.exponent // 2)
        return Mean(square.scaled - shift * shift, square.exponent)

    def _rescaled(self, term: Term, rough: Mean) -> Mean:
        """Recompute a mean that may have overflowed or underflowed, scaled by a power of 2."""
        if not np.isfinite(rough.scaled).all():
            self.require_finite()
        elif not any(term.values(chunk).any() for _, chunk in self.chunks()):  # truly 0
            return rough
        largest = np.zeros(self.true.shape[1])
        for _, chunk in self.chunks():
            largest = np.maximum(largest, np.abs(term.values(chunk)).max(axis=0))
            if not np.isfinite(largest).any():  # no scaling would help
                return rough
        exponent = np.frexp(largest)[1]
        total = sum(
            chunk.sum(np.ldexp(term.values(chunk), -exponent), term.power)
            for _, chunk in self.chunks()
        )
        return Mean(np.atleast_1d(total / self.total_weight), term.power * exponent)


def _is_safe(mean: float) -> bool:
    """Tell whether a mean is so far inside the range of floats that it needs no rescaling."""
    return 1e-200 < abs(mean) < 1e200
