"""The regression metrics.

Each takes `y_true` and `y_pred` of shape (rows,) or (rows, outputs), and two keywords:

sample_weight : array-like of shape (rows,), default=None
    Rows of weight zero are left out altogether.
multioutput : "uniform_average", "raw_values" or array-like of shape (outputs,)
    Return the mean of the outputs' scores, the scores themselves, or their weighted mean.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning

from .._input.weights import check_weights
from .residuals import Residuals, UndefinedMetricError

Multioutput = str | ArrayLike
Score = Any  # a float or, with "raw_values", an array


def r2(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
    force_finite: bool = True,
) -> Score:
    """Return R2, the share of variance explained: 1 is perfect, and predicting the mean gives 0.

    On a constant truth it is 1 for exact predictions and otherwise 0; with `force_finite=False`,
    NaN and minus infinity. On a single row it is NaN, with a warning. `multioutput` may also be
    "variance_weighted".

    >>> r2([1, 2, 3], [1, 2, 4])
    0.5
    """
    residuals = Residuals(y_true, y_pred, sample_weight)
    try:
        scores = residuals.r2(force_finite)
    except UndefinedMetricError as error:
        warnings.warn(str(error), UndefinedMetricWarning, stacklevel=2)
        scores = np.full(residuals.true.shape[1], np.nan)
    return _combine_r2(scores, residuals, multioutput)


def adjusted_r2(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    n_features: int,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
    force_finite: bool = True,
) -> Score:
    """Return R2 less what `n_features` columns would explain by chance, on the training rows.

    It is ``1 - (1 - R2) * (n - 1) / (n - n_features - 1)``, where n counts the rows.

    >>> adjusted_r2([1, 2, 3, 4, 5], [1, 2, 3, 4, 6], n_features=2)
    0.8
    """
    residuals = Residuals(y_true, y_pred, sample_weight)
    return _combine_r2(residuals.adjusted_r2(n_features, force_finite), residuals, multioutput)


def mae(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> Score:
    """Return the mean absolute error, in the unit of the target.

    >>> mae([0, 0], [1, 3], sample_weight=[3, 1])
    1.5
    """
    return combine(Residuals(y_true, y_pred, sample_weight).mae(), multioutput)


def mse(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> Score:
    """Return the mean squared error, in the square of the unit of the target.

    >>> mse([0, 0], [1, 3])
    5.0
    """
    return combine(Residuals(y_true, y_pred, sample_weight).mse(), multioutput)


def rmse(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> Score:
    """Return the root mean squared error. With several outputs, roots are taken before averaging.

    >>> rmse([[0, 0], [0, 0]], [[1, 7], [1, 7]])
    4.0
    """
    return combine(np.sqrt(Residuals(y_true, y_pred, sample_weight).mse()), multioutput)


def mape(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
    undefined: str = "raise",
) -> Score:
    """Return the mean absolute error relative to the truth, as a fraction: 0.1 is 10%.

    A truth of 0 raises a ValueError; `undefined="omit"` leaves those rows out instead.

    >>> mape([100, 200], [110, 180])
    0.1
    """
    return combine(Residuals(y_true, y_pred, sample_weight).mape(_omits(undefined)), multioutput)


def msle(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
    undefined: str = "raise",
    clip_predictions: bool = False,
) -> Score:
    """Return the mean squared difference of log(1 + x).

    A value of -1 or less raises a ValueError. `undefined="omit"` leaves out the rows where the
    truth is the cause, and `clip_predictions=True` raises negative predictions to 0.

    >>> round(msle([4], [9]), 6)
    0.480453
    """
    return combine(
        Residuals(y_true, y_pred, sample_weight).msle(_omits(undefined), clip_predictions),
        multioutput,
    )


def rmsle(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
    undefined: str = "raise",
    clip_predictions: bool = False,
) -> Score:
    """Return the root of `msle`, which has the same options.

    >>> round(rmsle([4], [9]), 6)
    0.693147
    """
    squares = Residuals(y_true, y_pred, sample_weight).msle(_omits(undefined), clip_predictions)
    return combine(np.sqrt(squares), multioutput)


def wape(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> Score:
    """Return the total absolute error over the total absolute truth, as a fraction.

    >>> wape([0, 10], [2, 8])
    0.4
    """
    return combine(Residuals(y_true, y_pred, sample_weight).wape(), multioutput)


def smape(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> Score:
    """Return the mean of ``2 * |error| / (|truth| + |prediction|)``, between 0 and 2.

    A row where both are 0 has no error.

    >>> round(smape([0, 10], [2, 8]), 3)
    1.111
    """
    return combine(Residuals(y_true, y_pred, sample_weight).smape(), multioutput)


def combine(scores: np.ndarray, multioutput: Multioutput) -> Score:
    """Turn the outputs' scores into what `multioutput` asks for."""
    if not isinstance(multioutput, str):
        weights = check_weights(multioutput, len(scores), "multioutput")
        return float(np.average(scores[weights > 0], weights=weights[weights > 0]))
    if multioutput == "uniform_average":
        return sum(scores.tolist()) / len(scores)
    if multioutput == "raw_values":
        return scores
    raise ValueError(
        "multioutput must be 'uniform_average', 'raw_values' or a weight per output. Got "
        f"{multioutput!r}."
    )


def _combine_r2(scores: np.ndarray, residuals: Residuals, multioutput: Multioutput) -> Score:
    if isinstance(multioutput, str) and multioutput == "variance_weighted":
        variance = residuals.variance()
        multioutput = variance if variance.any() else "uniform_average"
    return combine(scores, multioutput)


def _omits(undefined: str) -> bool:
    if undefined not in ("raise", "omit"):
        raise ValueError(f"undefined must be 'raise' or 'omit'. Got {undefined!r}.")
    return undefined == "omit"
