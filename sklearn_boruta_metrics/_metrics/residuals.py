"""Check truth and prediction once, and compute each metric per output."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .._weights import check_weights

_CELLS_PER_CHUNK = 8192  # small enough for every temporary to stay in the cache
_ONES = np.ones(_CELLS_PER_CHUNK)

_Term = Callable[[np.ndarray, np.ndarray], np.ndarray]


class UndefinedMetricError(ValueError):
    """The input is well formed, but this metric has no value on it."""


class Residuals:
    """Truth and prediction as float arrays of shape (rows, outputs), less the rows of weight zero.

    Values are not inspected up front. Any bad one makes a mean NaN or infinite, and only then is
    it searched for, so that good input is read once.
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
            self.true, self.pred, self.weights = (
                self.true[counts],
                self.pred[counts],
                self.weights[counts],
            )
        self._total_weight = self.n_rows if self.weights is None else self.weights.sum()

    @cached_property
    def mae(self) -> np.ndarray:
        """Mean absolute error."""
        return self._mean(lambda true, pred: np.abs(true - pred))

    @cached_property
    def mse(self) -> np.ndarray:
        """Mean squared error."""
        return self._mean(lambda true, pred: np.square(true - pred))

    @cached_property
    def variance(self) -> np.ndarray:
        """The truth's variance: exactly 0 for a constant, whatever the rounding of its mean."""
        origin = self.true[0]
        shift = self._mean(lambda true, _: true - origin)
        centre = origin + shift
        return self._mean(lambda true, _: np.square(true - centre))

    def r2(self, force_finite: bool = True) -> np.ndarray:
        """The share of the truth's variance that the prediction explains."""
        mse, variance = self.mse, self.variance
        if self.n_rows < 2:
            raise UndefinedMetricError(
                "R2 is undefined on a single row. Pool the predictions of several."
            )
        if variance.all():
            return 1 - mse / variance
        perfect, imperfect = (1.0, 0.0) if force_finite else (np.nan, -np.inf)
        on_constant = np.where(mse == 0, perfect, imperfect)
        return np.where(variance > 0, 1 - mse / np.where(variance > 0, variance, 1), on_constant)

    def adjusted_r2(self, n_features: int, force_finite: bool = True) -> np.ndarray:
        """R2, less what `n_features` columns would explain by chance."""
        if (
            isinstance(n_features, bool)
            or not isinstance(n_features, int | np.integer)
            or n_features < 0
        ):
            raise ValueError(f"n_features must be an integer of at least 0. Got {n_features!r}.")
        n_rows = len(self.true)
        if n_rows <= n_features + 1:
            raise UndefinedMetricError(
                f"Adjusted R2 is undefined on {n_rows} rows with n_features={n_features}. "
                f"It needs at least {n_features + 2} rows."
            )
        return 1 - (1 - self.r2(force_finite)) * (n_rows - 1) / (n_rows - n_features - 1)

    def mape(self, omit: bool = False) -> np.ndarray:
        """Mean absolute error relative to the truth."""
        mean = self._mean(_relative_error)
        if np.isfinite(mean).all():
            return mean
        problem = "MAPE is undefined where y_true is 0"
        return self._mean_without(self.true == 0, _relative_error, omit, problem, "wape or smape")

    def msle(self, omit: bool = False, clip: bool = False) -> np.ndarray:
        """Mean squared difference of log(1 + x)."""
        if clip:
            self._require_finite()  # clipping would hide a prediction of minus infinity
        term = (lambda true, pred: _log_error(true, np.maximum(pred, 0))) if clip else _log_error
        mean = self._mean(term)
        if np.isfinite(mean).all():
            return mean
        problem = "MSLE and RMSLE are undefined where {} is -1 or less"
        is_undefined = self.true <= -1
        if (
            not clip
            and (omit or not is_undefined.any())
            and (is_bad := (self.pred <= -1) & ~is_undefined).any()
        ):
            raise UndefinedMetricError(
                f"{problem.format('y_pred')}: {self._count(is_bad)}. Pass clip_predictions=True to raise "
                "negative predictions to 0, or use a model that stays positive."
            )
        return self._mean_without(is_undefined, term, omit, problem.format("y_true"), "rmse")

    def wape(self) -> np.ndarray:
        """Total absolute error relative to the total absolute truth."""
        mae, size = self.mae, self._mean(lambda true, _: np.abs(true))
        if not size.all():
            raise UndefinedMetricError(
                f"WAPE is undefined: y_true is 0 in all {len(self.true)} rows. Use mae."
            )
        return mae / size

    def smape(self) -> np.ndarray:
        """Mean absolute error relative to the mean size of truth and prediction; 0 where both are 0."""
        return 2 * self._mean(_symmetric_error)

    def _mean(self, term: _Term) -> np.ndarray:
        total = np.zeros(self.true.shape[1])
        step = max(_CELLS_PER_CHUNK // len(total), 1)
        with np.errstate(all="ignore"):
            for start in range(0, len(self.true), step):
                rows = slice(start, start + step)
                terms = term(self.true[rows], self.pred[rows])
                total += (_ONES[: len(terms)] if self.weights is None else self.weights[rows]).dot(
                    terms
                )
        if not np.isfinite(total).all():
            self._require_finite()
        return total / self._total_weight

    def _mean_without(
        self, is_undefined: np.ndarray, term: _Term, omit: bool, problem: str, instead: str
    ) -> np.ndarray:
        if is_undefined.all(axis=0).any():
            raise UndefinedMetricError(
                f"{problem}, which is in all {len(self.true)} rows. Use {instead}."
            )
        if is_undefined.any() and not omit:
            raise UndefinedMetricError(
                f'{problem}: {self._count(is_undefined)}. Pass undefined="omit" to leave them out, or use {instead}.'
            )
        weights = ~is_undefined * (1.0 if self.weights is None else self.weights[:, None])
        terms = term(np.where(is_undefined, 1, self.true), np.where(is_undefined, 1, self.pred))
        return np.average(terms, axis=0, weights=weights)

    def _count(self, flags: np.ndarray) -> str:
        return f"{np.count_nonzero(flags.any(axis=1))} of {len(flags)} rows"

    def _require_finite(self) -> None:
        for name, values, remedy in [
            ("y_true", self.true, "Drop them"),
            ("y_pred", self.pred, "Fix the model"),
        ]:
            if not (is_finite := np.isfinite(values)).all():
                raise ValueError(
                    f"{name} is NaN or infinite in {self._count(~is_finite)}. {remedy} first."
                )


def _as_matrix(values: ArrayLike, name: str) -> np.ndarray:
    array = np.asarray(values)
    try:
        if array.dtype.kind not in "biufO" or np.ma.is_masked(values):
            raise TypeError(f"it has masked values or dtype {array.dtype}")
        array = array.astype(np.float64, copy=False)  # unsigned integers would wrap round
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers, with no gaps, but {error}.") from None
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            f"{name} has shape {array.shape}, but must be (rows,) or (rows, outputs), with at least one row."
        )
    return array.reshape(len(array), -1)


def _relative_error(true: np.ndarray, pred: np.ndarray) -> np.ndarray:
    return np.abs((true - pred) / true)


def _symmetric_error(true: np.ndarray, pred: np.ndarray) -> np.ndarray:
    return np.abs(true - pred) / np.maximum(np.abs(true) + np.abs(pred), 5e-324)


def _log_error(true: np.ndarray, pred: np.ndarray) -> np.ndarray:
    """Take one logarithm in place of two, with no cancellation. Values at or below -1 give NaN or infinity."""
    base = np.minimum(true, pred) + 1
    if base.min() < 0:
        base = np.maximum(base, 0)
    return np.square(np.log1p(np.abs(true - pred) / base))
