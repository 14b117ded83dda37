"""The regression metrics, each defined once. A new one needs a formula here and an export."""

import numpy as np
from numpy.typing import ArrayLike

from .arguments import check_count, check_flag, omits
from .chunk import Chunk, Mean, Term
from .definition import metric
from .naive import scaled_error
from .residuals import OFFSET, SQUARED_OFFSET, Residuals

_LEAST_FLOAT = np.finfo(np.float64).smallest_subnormal


def _relative_error(chunk: Chunk) -> np.ndarray:
    ratio = chunk.error / chunk.true
    return np.abs(ratio, out=ratio)


def _symmetric_error(chunk: Chunk) -> np.ndarray:
    errors, totals = chunk.absolute_error, np.abs(chunk.true)
    totals += np.abs(chunk.pred)
    if totals.max() == np.inf:  # halves have the same ratio, and their sum cannot overflow
        true, pred = chunk.true / 2, chunk.pred / 2
        errors, totals = np.abs(pred - true), np.abs(true) + np.abs(pred)
    if not totals.min():  # 0 / 0 counts as 0
        totals = np.maximum(totals, _LEAST_FLOAT)
    return np.divide(errors, totals, out=totals)


def _log_error(chunk: Chunk) -> np.ndarray:
    """Return |log1p(truth) - log1p(prediction)| by one logarithm, so that nothing cancels."""
    base = np.minimum(chunk.true, chunk.pred)
    base += 1
    if base.min() < 0:  # outside the logarithm's domain: make the result NaN or infinite
        base = np.maximum(base, 0)
    ratio = np.divide(chunk.absolute_error, base, out=base)
    return np.log1p(ratio, out=ratio)


ERROR = Term(lambda chunk: chunk.error)
SQUARED_ERROR = Term(ERROR.values, power=2)
ABSOLUTE_ERROR = Term(lambda chunk: chunk.absolute_error)
ABSOLUTE_TRUTH = Term(lambda chunk: np.abs(chunk.true))
RELATIVE_ERROR = Term(_relative_error)
SYMMETRIC_ERROR = Term(_symmetric_error)
SQUARED_LOG_ERROR = Term(_log_error, power=2)

# A full report finds these in one pass. A term that is not listed makes a pass of its own.
TERMS = (
    ERROR,
    SQUARED_ERROR,
    ABSOLUTE_ERROR,
    ABSOLUTE_TRUTH,
    RELATIVE_ERROR,
    SYMMETRIC_ERROR,
    SQUARED_LOG_ERROR,
    OFFSET,
    SQUARED_OFFSET,
)


@metric(best="highest", weighs_by_variance=True)
def r2(rows: Residuals, *, force_finite: bool = True) -> np.ndarray:
    """Return R2, the share of variance explained: 1 is perfect, and predicting the mean gives 0.

    On a single row it is NaN, with a warning. `multioutput` may also be "variance_weighted".

    Parameters
    ----------
    force_finite : bool, default=True
        On a constant truth, R2 is undefined, and warns. It is then 1 for exact predictions and
        otherwise 0; with False, NaN and minus infinity.

    References
    ----------
    .. [1] T. Kvålseth (1985). Cautionary note about R2. The American Statistician 39(4),
           279-285.

    Examples
    --------
    >>> r2([1, 2, 3], [1, 2, 4])
    0.5
    """
    return _explained(rows, force_finite)


@metric(best="highest", weighs_by_variance=True)
def adjusted_r2(rows: Residuals, *, n_features: int, force_finite: bool = True) -> np.ndarray:
    """Return R2 less what `n_features` columns would explain by chance, on the training rows.

    It is ``1 - (1 - R2) * (n - 1) / (n - n_features - 1)``, where n counts the rows.

    Parameters
    ----------
    n_features : int
        How many columns the model was fitted on.
    force_finite : bool, default=True
        What a constant truth gives, as in `r2`.

    References
    ----------
    .. [1] M. Ezekiel (1930). Methods of Correlation Analysis. Wiley.

    Examples
    --------
    >>> adjusted_r2([1, 2, 3, 4, 5], [1, 2, 3, 4, 6], n_features=2)
    0.8
    """
    check_count("n_features", n_features, least=0)
    n_rows = rows.n_rows
    if np.min(n_rows) <= n_features + 1:
        rows.require_finite()
        rows.undefined(
            f"Adjusted R2 is undefined on {np.min(n_rows)} rows with n_features={n_features}. "
            f"It needs at least {n_features + 2} rows."
        )
    return _explained(rows, force_finite, penalty=(n_rows - 1) / (n_rows - n_features - 1))


@metric()
def mae(rows: Residuals) -> np.ndarray:
    """Return the mean absolute error, in the unit of the target.

    Examples
    --------
    >>> mae([0, 0], [1, 3], sample_weight=[3, 1])
    1.5
    """
    return rows.mean(ABSOLUTE_ERROR).value


@metric(is_fraction=True)
def mape(rows: Residuals, *, undefined: str = "raise") -> np.ndarray:
    """Return the mean absolute error relative to the truth, as a fraction: 0.1 is 10%.

    Parameters
    ----------
    undefined : "raise" or "omit", default="raise"
        Whether a truth of 0 raises a ValueError, or is left out.

    References
    ----------
    .. [1] R. Hyndman and A. Koehler (2006). Another look at measures of forecast accuracy.
           International Journal of Forecasting 22(4), 679-688.

    Examples
    --------
    >>> mape([100, 200], [110, 180])
    0.1
    """
    omit = omits("undefined", undefined)
    if not np.isfinite(rows.mean(RELATIVE_ERROR).scaled).all():
        problem = "MAPE is undefined where y_true is 0"
        rows = rows.where_defined(rows.true == 0, omit, problem, instead="wape or smape")
    return rows.mean(RELATIVE_ERROR).value


@metric()
def mse(rows: Residuals) -> np.ndarray:
    """Return the mean squared error, in the square of the unit of the target.

    Examples
    --------
    >>> mse([0, 0], [1, 3])
    5.0
    """
    return rows.mean(SQUARED_ERROR).value


@metric()
def rmse(rows: Residuals) -> np.ndarray:
    """Return the root mean squared error. With several outputs, roots are taken before averaging.

    Examples
    --------
    >>> rmse([[0, 0], [0, 0]], [[1, 7], [1, 7]])
    4.0
    """
    return rows.mean(SQUARED_ERROR).root


@metric()
def msle(
    rows: Residuals, *, undefined: str = "raise", clip_predictions: bool = False
) -> np.ndarray:
    """Return the mean squared difference of log(1 + x).

    Parameters
    ----------
    undefined : "raise" or "omit", default="raise"
        Whether a truth of -1 or less raises a ValueError, or is left out.
    clip_predictions : bool, default=False
        Raise negative predictions to 0. Otherwise, one of -1 or less raises a ValueError.

    Examples
    --------
    >>> round(msle([4], [9]), 6)
    0.480453
    """
    return _squared_logs(rows, undefined, clip_predictions).value


@metric()
def rmsle(
    rows: Residuals, *, undefined: str = "raise", clip_predictions: bool = False
) -> np.ndarray:
    """Return the root mean squared difference of log(1 + x).

    Parameters
    ----------
    undefined : "raise" or "omit", default="raise"
        Whether a truth of -1 or less raises a ValueError, or is left out.
    clip_predictions : bool, default=False
        Raise negative predictions to 0. Otherwise, one of -1 or less raises a ValueError.

    Examples
    --------
    >>> round(rmsle([4], [9]), 6)
    0.693147
    """
    return _squared_logs(rows, undefined, clip_predictions).root


@metric(is_fraction=True)
def wape(rows: Residuals) -> np.ndarray:
    """Return the total absolute error over the total absolute truth, as a fraction.

    References
    ----------
    .. [1] S. Kolassa and W. Schütz (2007). Advantages of the MAD/Mean ratio over the MAPE.
           Foresight 6, 40-43.

    Examples
    --------
    >>> wape([0, 10], [2, 8])
    0.4
    """
    rows.compute(ABSOLUTE_ERROR, ABSOLUTE_TRUTH)
    if not rows.mean(ABSOLUTE_TRUTH).scaled.all():
        rows.undefined(f"WAPE is undefined: y_true is 0 in all {len(rows.true)} rows. Use mae.")
    return rows.mean(ABSOLUTE_ERROR).over(rows.mean(ABSOLUTE_TRUTH))


@metric(is_fraction=True)
def smape(rows: Residuals) -> np.ndarray:
    """Return the mean of ``2 * |error| / (|truth| + |prediction|)``, a fraction from 0 to 2.

    A row where both are 0 has no error.

    References
    ----------
    .. [1] S. Makridakis, E. Spiliotis and V. Assimakopoulos (2020). The M4 Competition:
           100,000 time series and 61 forecasting methods. International Journal of
           Forecasting 36(1), 54-74.

    Examples
    --------
    >>> round(smape([0, 10], [2, 8]), 3)
    1.111
    """
    return 2 * rows.mean(SYMMETRIC_ERROR).value


@metric(best="zero")
def bias(rows: Residuals) -> np.ndarray:
    """Return the mean of prediction less truth: positive for a model that predicts too high.

    Its scorer, and comparisons, use each output's absolute value.

    Examples
    --------
    >>> bias([10, 20], [11, 17])
    -1.0
    """
    return rows.mean(ERROR).value


@metric()
def mase(
    rows: Residuals,
    *,
    y_train: ArrayLike,
    season: int = 1,
    groups: ArrayLike | None = None,
    train_groups: ArrayLike | None = None,
    undefined: str = "raise",
) -> np.ndarray:
    """Return the MAE over that of a naive forecast on the training series: below 1 beats it.

    Parameters
    ----------
    y_train : array-like of shape (training rows,) or (training rows, outputs)
        The training target, each series in time order. `nan_policy` covers its gaps too.
    season : int, default=1
        The naive forecast repeats the value this many rows earlier: 12 for months, say.
    groups : array-like of shape (rows,), default=None
        Each row's series, if there are several. Each is scored against its own training rows, and
        the scores are averaged, weighted by the series' rows.
    train_groups : array-like of shape (training rows,), default=None
        The series of each row of `y_train`. It goes with `groups`.
    undefined : "raise" or "omit", default="raise"
        Whether a series, among several, whose training values never change raises a ValueError, or
        is left out.

    References
    ----------
    .. [1] R. Hyndman and A. Koehler (2006). Another look at measures of forecast accuracy.
           International Journal of Forecasting 22(4), 679-688.

    Examples
    --------
    >>> mase([7, 9], [8, 8], y_train=[1, 3, 5])
    0.5
    """
    return scaled_error(rows, ABSOLUTE_ERROR, y_train, season, groups, train_groups, undefined)


@metric()
def rmsse(
    rows: Residuals,
    *,
    y_train: ArrayLike,
    season: int = 1,
    groups: ArrayLike | None = None,
    train_groups: ArrayLike | None = None,
    undefined: str = "raise",
) -> np.ndarray:
    """Return the RMSE over that of a naive forecast on the training series: below 1 beats it.

    Parameters
    ----------
    y_train : array-like of shape (training rows,) or (training rows, outputs)
        The training target, each series in time order. `nan_policy` covers its gaps too.
    season : int, default=1
        The naive forecast repeats the value this many rows earlier: 12 for months, say.
    groups : array-like of shape (rows,), default=None
        Each row's series, if there are several. Each is scored against its own training rows, and
        the scores are averaged, weighted by the series' rows.
    train_groups : array-like of shape (training rows,), default=None
        The series of each row of `y_train`. It goes with `groups`.
    undefined : "raise" or "omit", default="raise"
        Whether a series, among several, whose training values never change raises a ValueError, or
        is left out.

    Examples
    --------
    >>> rmsse([7, 9], [8, 2], y_train=[1, 3, 5])
    2.5
    """
    return scaled_error(rows, SQUARED_ERROR, y_train, season, groups, train_groups, undefined)


def _explained(rows: Residuals, force_finite: bool, penalty: float = 1) -> np.ndarray:
    check_flag("force_finite", force_finite)
    rows.compute(SQUARED_ERROR, OFFSET, SQUARED_OFFSET)
    error, variance = rows.mean(SQUARED_ERROR), rows.variance()
    unexplained = error.over(variance)
    if not variance.scaled.all():
        if len(rows.true) == 1:
            reason = "R2 is undefined on a single row. Pool several predictions."
            rows.undefined(reason, np.full_like(unexplained, np.nan))
        forced = np.where(variance.scaled == 0, error.scaled > 0, unexplained)
        rows.undefined(
            "R2 is undefined where y_true is constant: there is no variance to explain. Use mae "
            "or rmse.",
            1 - penalty * (forced if force_finite else unexplained),
        )
    return 1 - penalty * unexplained


def _squared_logs(rows: Residuals, undefined: str, clip_predictions: bool) -> Mean:
    omit = omits("undefined", undefined)
    check_flag("clip_predictions", clip_predictions)
    if clip_predictions:
        rows.require_finite()  # clipping would hide a prediction of minus infinity
        rows = Residuals(rows.true, np.maximum(rows.pred, 0), rows.weights)
    if not np.isfinite(rows.mean(SQUARED_LOG_ERROR).scaled).all():
        problem = "MSLE and RMSLE are undefined where {} is -1 or less"
        rows = rows.where_defined(rows.true <= -1, omit, problem.format("y_true"), instead="rmse")
        if (too_low := rows.pred <= -1).any():
            rows.undefined(
                f"{problem.format('y_pred')}: {rows.count(too_low)}. Pass clip_predictions=True "
                "to raise negative predictions to 0, or use a model that stays positive."
            )
    return rows.mean(SQUARED_LOG_ERROR)
