"""Check the arguments of the metrics."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._input.cells import factorize, labels_from_objects
from .._input.weights import check_weights
from .residuals import Residuals


def check_rows(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None, nan_policy: str
) -> Residuals:
    """Return the rows to score: those with weight, less the truth's gaps if they are omitted."""
    omits_gaps = omits("nan_policy", nan_policy)
    true, pred = as_matrix(y_true, "y_true"), as_matrix(y_pred, "y_pred")
    if true.shape != pred.shape:
        raise ValueError(
            f"y_true has shape {np.shape(y_true)} but y_pred has shape {np.shape(y_pred)}. "
            "Pass one prediction for each true value."
        )
    weights = None if sample_weight is None else rescaled_weights(sample_weight, len(true))
    n_given = len(true)
    kept: Any = slice(None)
    if weights is not None and weights.min() == 0:
        kept = weights > 0
        true, pred, weights = true[kept], pred[kept], weights[kept]
    rows = Residuals(true, pred, weights)
    if omits_gaps and (gaps := np.isnan(true)).any():
        rows = rows.without(gaps)
    rows.omits_gaps, rows.n_given, rows.kept = omits_gaps, n_given, kept
    return rows


def as_matrix(values: Any, name: str) -> np.ndarray:
    """Return floats of shape (rows, outputs), with NaN for every kind of gap."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its dtype is {array.dtype}")
        if isinstance(values, np.ma.MaskedArray):
            array = np.where(values.mask, np.nan, array)
        elif array.dtype.kind == "O" and hasattr(values, "isna"):  # pandas.NA is no float
            array = np.where(values.isna(), np.nan, array)
        array = array.astype(np.float64, copy=False)  # unsigned integers would wrap round
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers, but {error}.") from None
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            f"{name} has shape {array.shape}, but must be (rows,) or (rows, outputs), with at "
            "least one row."
        )
    return array.reshape(len(array), -1)


def rescaled_weights(weights: ArrayLike, length: int, name: str = "sample_weight") -> np.ndarray:
    """Return checked weights in the same proportions, rescaled if sums might overflow or vanish."""
    checked = check_weights(weights, length, name)
    highest = checked.max()
    return checked if 1e-20 < highest < 1e20 else checked / highest


def label_codes(labels: Any, n_rows: int, name: str) -> tuple[np.ndarray, list[Any]]:
    """Return a code per row, and the distinct labels in order of appearance."""
    is_whole = isinstance(labels, np.ndarray) and labels.dtype.kind in "iu"
    cells = np.asarray(labels, None if is_whole else object)
    if cells.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"{name} has shape {cells.shape}, but must have shape {(n_rows,)}.")
    if is_whole:
        codes, distinct = factorize(cells.ravel())
        return codes.astype(np.intp), distinct.tolist()
    read = labels_from_objects(cells.ravel().tolist(), name)
    if n_missing := np.count_nonzero(np.isnan(read.values)):
        raise ValueError(f"{name} is missing in {n_missing} rows. Give every row a label.")
    return read.values.astype(np.intp), read.levels or []


def omits(name: str, policy: object) -> bool:
    """Return True for "omit" and False for "raise", and refuse any other value."""
    if policy not in ("raise", "omit"):
        raise ValueError(f"{name} must be 'raise' or 'omit'. Got {policy!r}.")
    return policy == "omit"


def check_flag(name: str, flag: object) -> None:
    """Raise unless the option is True or False: any text, even "no", would count as True."""
    if flag not in (True, False):
        raise ValueError(f"{name} must be True or False. Got {flag!r}.")


def check_count(name: str, count: Any, least: int) -> None:
    """Raise unless the option is a whole number, large enough."""
    if not isinstance(count, Integral) or int(count) < least:
        raise ValueError(f"{name} must be an integer of at least {least}. Got {count!r}.")
