"""Check y, the weights and the groups, and decide the task."""

import warnings
from dataclasses import dataclass
from enum import Enum
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .cells import Cells, factorize, read_cells, read_labels
from .containers import take
from .fingerprint import fingerprint
from .table import Table
from .weights import check_weights

_MAX_NUMERIC_CLASSES = 10
_MAX_DOUBTFUL_CLASSES = 30
_MIN_GROUPS = 4


class Kind(Enum):
    """What y holds. The value is what `task_` calls it."""

    CLASSES = "classification"
    AMOUNTS = "regression"
    OPAQUE = None  # only a callable importance can make sense of it


@dataclass(frozen=True)
class Target:
    """What is known about the rows besides X. Rows of weight zero are already left out."""

    given: Any  # y as the user passed it
    kind: Kind
    values: np.ndarray  # (outputs, rows): amounts, or class codes in order of appearance
    classes: list[list[Any]]  # per output, the label of each code
    weights: np.ndarray | None
    groups: np.ndarray | None  # codes from 0

    def fingerprint(self) -> object:
        """Return something that is equal for equal y, weights and groups."""
        y = self.given if self.kind is Kind.OPAQUE else self.values
        return fingerprint(y, self.classes, self.weights, self.groups)


def read_target(
    table: Table, y: Any, sample_weight: Any, groups: Any, task: str, for_callable: bool
) -> Target:
    """Check everything that goes with X, and drop the rows of weight zero, from `table` too.

    With `for_callable`, y may be anything with a row per row of X.
    """
    if y is None:
        raise ValueError("BorutaSelector requires y to be passed, but the target y is None.")
    y = _per_row(y, "y", table.n_rows)
    groups = None if groups is None else _per_row(groups, "groups", table.n_rows)
    weights = None if sample_weight is None else check_weights(sample_weight, table.n_rows)
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights)
        table.keep_rows(rows)
        y, weights = take(y, rows=rows), weights[rows]
        groups = None if groups is None else take(groups, rows=rows)
    if table.n_rows == 1:
        raise ValueError(
            "X has only 1 sample with a weight above zero; selecting columns takes many."
        )
    groups = None if groups is None else _group_codes(groups)

    is_structured = isinstance(y, np.ndarray) and (y.dtype.names or y.ndim > 2)
    if is_structured and for_callable:
        return Target(y, Kind.OPAQUE, np.empty((0, table.n_rows)), [], weights, groups)
    if is_structured:
        raise ValueError(
            f"y has shape {y.shape} and dtype {y.dtype}, but must be one or several plain columns. "
            "For survival and other special targets, pass a callable as importance."
        )
    outputs = [_read_output(column) for column in _columns(y)]
    kind = _infer_kind(outputs) if task == "auto" else Kind(task)
    if for_callable:  # it gets y as given, and has its own view of what is valid
        values = [output.values for output in outputs]
        classes = [output.levels or [] for output in outputs]
    elif kind is Kind.AMOUNTS:
        values, classes = [_as_numbers(output) for output in outputs], []
    else:
        values, classes = map(list, zip(*map(_as_classes, outputs), strict=True))
    _check_varies(values, kind)
    return Target(y, kind, np.array(values), classes, weights, groups)


def _per_row(data: Any, name: str, n_rows: int) -> Any:
    if sparse.issparse(data):
        data = data.toarray()
    elif hasattr(type(data), "categories"):  # a bare Categorical, whose dtype NumPy would lose
        data = nw.dependencies.get_pandas().Series(data)
    elif isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        raise ValueError(f"{name} has masked values. Drop those rows.")
    elif not (
        isinstance(data, np.recarray)
        or nw.dependencies.is_into_dataframe(data)
        or nw.dependencies.is_into_series(data)
    ):
        is_text = isinstance(data, list | tuple) and any(isinstance(cell, str) for cell in data)
        data = np.asarray(data, dtype=object if is_text else None)  # NaN must not become "nan"
    if data.shape[:1] != (n_rows,) or 0 in data.shape:
        raise ValueError(
            f"{name} has shape {data.shape}, but X has {n_rows} rows. Pass one entry per row."
        )
    return data


def _columns(data: Any) -> list[Any]:
    if isinstance(data, np.ndarray):
        return list(data.reshape(len(data), -1).T)
    data = nw.from_native(data, eager_only=True, allow_series=True)
    return [data] if isinstance(data, nw.Series) else list(data.iter_columns())


def _group_codes(groups: Any) -> np.ndarray:
    column, *others = _columns(groups)
    cells = read_labels(column, "groups")
    if others or np.isnan(cells.values).any():
        raise ValueError("groups must be one label per row, with none missing.")
    codes = cells.values.astype(np.int32)
    if codes.max() + 1 < _MIN_GROUPS:
        raise ValueError(
            f"groups has {codes.max() + 1} distinct values, too few to hold some out and shuffle "
            f"the rest. Pass at least {_MIN_GROUPS} groups, or none."
        )
    return codes


def _read_output(column: Any) -> Cells:
    if isinstance(column, np.ndarray):
        is_text = column.dtype.kind in "US"
    else:
        is_text = column.dtype in (nw.Enum, nw.String)
    cells = read_labels(column, "y") if is_text else read_cells(column, "y")
    _check_finite(cells.values)
    return cells


def _check_finite(values: np.ndarray) -> None:
    if n_bad := np.count_nonzero(~np.isfinite(values)):
        raise ValueError(
            f"y is missing, NaN or infinite in {n_bad} of {len(values)} rows. Drop them."
        )


def _infer_kind(outputs: list[Cells]) -> Kind:
    distinct = [np.unique(output.values) for output in outputs if output.levels is None]
    if any((numbers != np.floor(numbers)).any() for numbers in distinct):
        return Kind.AMOUNTS
    if all(len(numbers) <= _MAX_NUMERIC_CLASSES for numbers in distinct):
        return Kind.CLASSES
    if len(outputs) == 1 and np.ptp(distinct[0]) + 1 == len(distinct[0]) <= _MAX_DOUBTFUL_CLASSES:
        warnings.warn(
            f"y holds {len(distinct[0])} consecutive integers, which could be amounts or classes. "
            'Regression was chosen. Pass task="classification" for classes, or task="regression" '
            "to silence this.",
            stacklevel=4,
        )
    return Kind.AMOUNTS


def _as_numbers(output: Cells) -> np.ndarray:
    if output.levels is None:
        return output.values
    try:
        numbers = np.array(output.levels, np.float64)[output.values.astype(np.intp)]
    except (TypeError, ValueError):
        raise ValueError(
            f"y holds labels such as {output.levels[0]!r}, but the task is regression. Pass "
            'numbers, or classes alone with task="classification".'
        ) from None
    _check_finite(numbers)
    return numbers


def _as_classes(output: Cells) -> tuple[np.ndarray, list[Any]]:
    codes, distinct = factorize(output.values)
    if len(distinct) > max(_MAX_DOUBTFUL_CLASSES, 0.9 * len(codes)):
        raise ValueError(
            f"y has {len(distinct)} classes in {len(codes)} rows, so it looks continuous. If it "
            'holds amounts, pass them as numbers, with task="regression" and no classifier as '
            "estimator."
        )
    return codes, output.levels or distinct.tolist()


def _check_varies(outputs: list[np.ndarray], kind: Kind) -> None:
    if all(values.min() == values.max() for values in outputs):
        detail = " (it has only one class)" if kind is Kind.CLASSES else ""
        raise ValueError(f"y is constant{detail}, so no column can matter. Pass one that varies.")
