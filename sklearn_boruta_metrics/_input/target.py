"""Check y, the weights and the groups, and decide the task."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._support.callers import warn_at_caller
from .cells import (
    Cells,
    factorize,
    has_fractions,
    interpret,
    interpret_categorical,
    labels_from_objects,
    read_array,
)
from .containers import take
from .fingerprint import fingerprint
from .survival import read_survival
from .table import Table
from .weights import check_weights

_MAX_NUMERIC_CLASSES = 10
_MAX_DOUBTFUL_CLASSES = 30
_MIN_ROWS_PER_SPELT_CLASS = 10
_MIN_GROUPS = 4


class Kind(Enum):
    """What y holds. The value is what `task_` calls it."""

    CLASSES = "classification"
    AMOUNTS = "regression"
    SURVIVAL = "survival"
    OPAQUE = None  # only a callable importance can make sense of it


@dataclass(frozen=True)
class Target:
    """What is known about the rows besides X. Rows of weight zero are already left out."""

    given: Any  # y as the user passed it
    kind: Kind
    # (outputs, rows): amounts; class codes in order of appearance; or event (0 or 1), then time
    values: np.ndarray
    classes: list[list[Any]]  # per output, the label of each code
    weights: np.ndarray | None
    groups: np.ndarray | None  # codes from 0
    inferred: tuple[str, ...] = ()  # "sample_weight" or "groups", if the user did not pass it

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
    for name, data in (("y", y), ("sample_weight", sample_weight), ("groups", groups)):
        _warn_if_reordered(data, name, table)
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

    if (survival := read_survival(y, task)) is not None:
        return Target(y, Kind.SURVIVAL, survival, [], weights, groups)
    is_structured = isinstance(y, np.ndarray) and (y.dtype.names or y.ndim > 2)
    if is_structured and for_callable:
        return Target(y, Kind.OPAQUE, np.empty((0, table.n_rows)), [], weights, groups)
    if is_structured:
        raise ValueError(
            f"y has shape {y.shape} and dtype {y.dtype}, but must be one or several plain columns, "
            "or a boolean event and a time. For other targets, pass a callable as importance."
        )
    reads_text = task != "classification" and not for_callable
    outputs = [_read_output(column, reads_text) for column in _columns(y)]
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


def _warn_if_reordered(data: Any, name: str, table: Table) -> None:
    is_pandas = nw.dependencies.is_pandas_series(data) or nw.dependencies.is_pandas_dataframe(data)
    index = nw.maybe_get_index(table.data) if is_pandas and table.labels is not None else None
    if index is None or len(index) != len(data) or index.equals(data.index):
        return
    ours, theirs = index.to_flat_index(), data.index.to_flat_index()
    if ours.isin(theirs).all() and theirs.isin(ours).all():
        warn_at_caller(
            f"The index of {name} has the labels of X's index in another order, but rows are "
            f"matched by position. To match them by label, pass {name}.loc[X.index]; to silence "
            f"this, pass {name}.to_numpy()."
        )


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
    cells = _read_labels(column, "groups")
    if others or np.isnan(cells.values).any():
        raise ValueError("groups must be one label per row, with none missing.")
    codes = cells.values.astype(np.int32)
    if codes.max() + 1 < _MIN_GROUPS:
        raise ValueError(
            f"groups has {codes.max() + 1} distinct values, too few to hold some out and shuffle "
            f"the rest. Pass at least {_MIN_GROUPS} groups, or none."
        )
    return codes


def _read_labels(column: Any, name: str) -> Cells:
    cells = column.tolist() if isinstance(column, np.ndarray) else column.to_list()
    return labels_from_objects(cells, name)


def _read_output(column: Any, reads_text: bool) -> Cells:
    """Read a column of y. With `reads_text`, text of many levels may spell amounts."""
    dtype = column.dtype
    if isinstance(column, np.ndarray):
        is_plain = dtype.kind in "biufmM"
    else:
        is_number = dtype.is_float() or (
            dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)
        )
        is_plain = is_number or dtype.is_temporal() or dtype == nw.Boolean
    if is_plain:
        cells = read_array(column if isinstance(column, np.ndarray) else column.to_numpy(), "y")
        _check_finite(cells.values)
        return cells

    labels = _read_labels(column, "y")
    _check_finite(labels.values)
    levels = labels.levels or []
    is_categorical = isinstance(column, nw.Series) and dtype in (nw.Categorical, nw.Enum)
    is_text = all(isinstance(level, str | bytes) for level in levels)
    if (is_categorical or is_text) and (len(levels) <= _MAX_DOUBTFUL_CLASSES or not reads_text):
        return labels
    if is_categorical and not is_text:
        cells = interpret_categorical(labels, "y")
    else:
        cells = interpret(labels, "y", _MIN_ROWS_PER_SPELT_CLASS)
    if len(unread := labels.values[np.isnan(cells.values)]):
        raise ValueError(
            f"y holds amounts, but {len(unread)} of its cells are not, such as "
            f"{levels[int(unread[0])]!r}. Drop or correct those rows. If y holds classes, pass "
            'them as text, with task="classification".'
        )
    _check_finite(cells.values)
    return cells


def _check_finite(values: np.ndarray) -> None:
    if n_bad := np.count_nonzero(~np.isfinite(values)):
        raise ValueError(
            f"y is missing, NaN or infinite in {n_bad} of {len(values)} rows. Drop them."
        )


def _infer_kind(outputs: list[Cells]) -> Kind:
    distinct = [np.unique(output.values) for output in outputs if output.levels is None]
    if any(map(has_fractions, distinct)):
        return Kind.AMOUNTS
    if all(len(numbers) <= _MAX_NUMERIC_CLASSES for numbers in distinct):
        return Kind.CLASSES
    if len(outputs) == 1 and np.ptp(distinct[0]) + 1 == len(distinct[0]) <= _MAX_DOUBTFUL_CLASSES:
        warn_at_caller(
            f"y holds {len(distinct[0])} consecutive integers, which could be amounts or classes. "
            'Regression was chosen. Pass task="classification" for classes, or task="regression" '
            "to silence this."
        )
    return Kind.AMOUNTS


def _as_numbers(output: Cells) -> np.ndarray:
    if output.levels is None:
        return output.values
    numbers = np.array(list(map(_as_number, output.levels)))[output.values.astype(np.intp)]
    _check_finite(numbers)
    return numbers


def _as_number(level: Any) -> float:
    try:
        return float(level)
    except (TypeError, ValueError):
        raise ValueError(
            f"y holds labels such as {level!r}, but the task is regression. Pass numbers, or "
            'classes alone with task="classification".'
        ) from None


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


def outputs_of(target: Target) -> np.ndarray:
    """Return y as numbers, an output to a row, even if only a callable can make sense of it."""
    if target.kind is not Kind.OPAQUE:
        return target.values
    y = np.asarray(target.given)
    outputs = []
    for field in [y[name] for name in y.dtype.names] if y.dtype.names else [y]:
        for column in _columns(field):
            is_number = column.dtype.kind in "biuf"
            outputs.append(column if is_number else factorize(np.array(list(map(str, column))))[0])
    return np.array(outputs, np.float64)
