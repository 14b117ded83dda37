"""Check truth and prediction once, and compute each metric per output."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._input.weights import check_weights
from .chunk import CELLS_PER_CHUNK, Chunk

_Sum = Callable[[Chunk], Any]


class UndefinedMetricError(ValueError):
    """The input is well formed, but this metric has no value on it."""


class Residuals:
    """Truth and prediction as floats of shape (rows, outputs), less the rows of weight zero.

    Values are not inspected up front. A bad one makes a mean NaN or infinite, and only then is it
    searched for, so good input is read once.
    """

    def __init__(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
    ) -> None:
        self.true, self.pred = _as_matrix(y_true, "y_true"), _as_matrix(y_pred, "y_pred")
        if self.true.shape != self.pred.shape:
            raise ValueError(
                f"y_true has shape {np.shape(y_true)} but y_pred has shape {np.shape(y_pred)}. "
                "Pass one prediction for each true value."
            )
        self.n_rows = len(self.true)
        self.weights = None if sample_weight is None else check_weights(sample_weight, self.n_rows)
        if self.weights is not None and self.weights.min() == 0:
            counts = self.weights > 0
            self.true, self.pred = self.true[counts], self.pred[counts]
            self.weights = self.weights[counts]
        self._means: dict[_Sum, np.ndarray] = {}
        self._origin = self.true[0]

    def compute_all(self) -> None:
        """Make one pass for every metric, where each would otherwise make its own."""
        sums = Chunk.absolute, Chunk.relative, Chunk.size, Chunk.symmetric, Chunk.logarithmic
        self._compute(Chunk.squared, self._moments, *sums)

    def mae(self) -> np.ndarray:
        """Return the mean absolute error."""
        return self._mean(Chunk.absolute)

    def mse(self) -> np.ndarray:
        """Return the mean squared error."""
        return self._mean(Chunk.squared)

    def variance(self) -> np.ndarray:
        """Return the truth's variance: exactly 0 for a constant, however its mean would round."""
        shift, spread = self._mean(self._moments)
        if (shift**2 > 0.999 * spread).any():  # the difference would lose digits
            self._origin = self._origin + shift
            self._compute(self._moments)
            shift, spread = self._mean(self._moments)
        return spread - shift**2

    def r2(self, force_finite: bool = True) -> np.ndarray:
        """Return the share of the truth's variance that the prediction explains."""
        if Chunk.squared not in self._means:
            self._compute(Chunk.squared, self._moments)
        if self.n_rows < 2:
            raise UndefinedMetricError("R2 is undefined on a single row. Pool several predictions.")
        mse, variance = self.mse(), self.variance()
        if variance.all():
            return 1 - mse / variance
        perfect, imperfect = (1.0, 0.0) if force_finite else (np.nan, -np.inf)
        on_constant = np.where(mse == 0, perfect, imperfect)
        return np.where(variance > 0, 1 - mse / np.where(variance > 0, variance, 1), on_constant)

    def adjusted_r2(self, n_features: int, force_finite: bool = True) -> np.ndarray:
        """Return R2, less what `n_features` columns would explain by chance."""
        if not isinstance(n_features, int | np.integer) or n_features < 0:
            raise ValueError(f"n_features must be an integer of at least 0. Got {n_features!r}.")
        n_rows = len(self.true)
        if n_rows <= n_features + 1:
            raise UndefinedMetricError(
                f"Adjusted R2 is undefined on {n_rows} rows with n_features={n_features}. "
                f"It needs at least {n_features + 2} rows."
            )
        return 1 - (1 - self.r2(force_finite)) * (n_rows - 1) / (n_rows - n_features - 1)

    def mape(self, omit: bool = False) -> np.ndarray:
        """Return the mean absolute error relative to the truth."""
        mean = self._mean(Chunk.relative)
        if np.isfinite(mean).all():
            return mean
        problem = "MAPE is undefined where y_true is 0"
        return self._mean_without(self.true == 0, Chunk.relative, omit, problem, "wape or smape")

    def msle(self, omit: bool = False, clip: bool = False) -> np.ndarray:
        """Return the mean squared difference of log(1 + x)."""
        if clip:
            self._require_finite()  # clipping would hide a prediction of minus infinity
            return Residuals(self.true, np.maximum(self.pred, 0), self.weights).msle(omit)
        mean = self._mean(Chunk.logarithmic)
        if np.isfinite(mean).all():
            return mean
        problem = "MSLE and RMSLE are undefined where {} is -1 or less"
        is_undefined = self.true <= -1
        mean = self._mean_without(
            is_undefined, Chunk.logarithmic, omit, problem.format("y_true"), "rmse"
        )
        if (is_bad := (self.pred <= -1) & ~is_undefined).any():
            raise UndefinedMetricError(
                f"{problem.format('y_pred')}: {_count(is_bad)}. Pass clip_predictions=True to "
                "raise negative predictions to 0, or use a model that stays positive."
            )
        return mean

    def wape(self) -> np.ndarray:
        """Return the total absolute error relative to the total absolute truth."""
        mae, size = self.mae(), self._mean(Chunk.size)
        if not size.all():
            raise UndefinedMetricError(
                f"WAPE is undefined: y_true is 0 in all {len(self.true)} rows. Use mae."
            )
        return mae / size

    def smape(self) -> np.ndarray:
        """Return the mean absolute error relative to the mean size of truth and prediction."""
        return 2 * self._mean(Chunk.symmetric)

    def _moments(self, chunk: Chunk) -> np.ndarray:
        offset = chunk.true - self._origin
        return np.array([chunk.sum(offset), chunk.sum_squares(offset)]).reshape(2, -1)

    def _mean(self, add_up: _Sum) -> np.ndarray:
        if add_up not in self._means:
            self._compute(add_up)
        return self._means[add_up]

    def _compute(self, *sums: _Sum) -> None:
        total_weight = len(self.true) if self.weights is None else self.weights.sum()
        with np.errstate(all="ignore"):
            by_chunk = [[add_up(chunk) for add_up in sums] for chunk in self._chunks()]
            means = [
                np.atleast_1d(sum(parts) / total_weight) for parts in zip(*by_chunk, strict=True)
            ]
        if not np.isfinite(means[0]).all():
            self._require_finite()
        self._means.update(zip(sums, means, strict=True))

    def _chunks(self) -> Iterator[Chunk]:
        n_rows, n_outputs = self.true.shape
        step, outputs = max(CELLS_PER_CHUNK // n_outputs, 1), 0 if n_outputs == 1 else slice(None)
        for start in range(0, n_rows, step):
            rows = slice(start, start + step)
            weights = None if self.weights is None else self.weights[rows]
            yield Chunk(self.true[rows, outputs], self.pred[rows, outputs], weights)

    def _mean_without(
        self, is_undefined: np.ndarray, add_up: _Sum, omit: bool, problem: str, instead: str
    ) -> np.ndarray:
        if is_undefined.all(axis=0).any():
            raise UndefinedMetricError(f"{problem}: in all {len(self.true)} rows. Use {instead}.")
        if is_undefined.any() and not omit:
            raise UndefinedMetricError(
                f'{problem}: {_count(is_undefined)}. Pass undefined="omit" to leave them out, '
                f"or use {instead}."
            )
        # Omitted cells become exact predictions, which add nothing, and then lose their weight.
        true, pred = (np.where(is_undefined, 1, values) for values in (self.true, self.pred))
        share_kept = np.average(~is_undefined, axis=0, weights=self.weights)
        return Residuals(true, pred, self.weights)._mean(add_up) / share_kept

    def _require_finite(self) -> None:
        for name, values, remedy in [
            ("y_true", self.true, "Drop those rows."),
            ("y_pred", self.pred, "Make the model predict a number for every row."),
        ]:
            if not (is_finite := np.isfinite(values)).all():
                raise ValueError(f"{name} is NaN or infinite in {_count(~is_finite)}. {remedy}")


def _count(flags: np.ndarray) -> str:
    return f"{np.count_nonzero(flags.any(axis=1))} of {len(flags)} rows"


def _as_matrix(values: ArrayLike, name: str) -> np.ndarray:
    array = np.asarray(values)
    try:
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its dtype is {array.dtype}")
        if isinstance(values, np.ma.MaskedArray) and values.mask.any():
            raise TypeError("it has masked values")
        array = array.astype(np.float64, copy=False)  # unsigned integers would wrap round
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers, with no gaps, but {error}.") from None
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            f"{name} has shape {array.shape}, but must be (rows,) or (rows, outputs), with at "
            "least one row."
        )
    return array.reshape(len(array), -1)
