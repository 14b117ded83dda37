"""Check y, and decide the task."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from .._support.callers import warn_at_caller
from .cells import (
    Cells,
    factorize,
    has_fractions,
    interpret,
    interpret_categorical,
    labels_from_objects,
    merge_padded,
    read_array,
)
from .containers import columns_of, take
from .parsing import MINUS_SIGNS
from .survival import read_survival, refuse_likely_survival

_MAX_NUMERIC_CLASSES = 10
_MAX_DOUBTFUL_CLASSES = 30
_MIN_ROWS_PER_SPELT_CLASS = 10


class Kind(Enum):
    """What y holds. The value is what `task_` calls it."""

    CLASSES = "classification"
    AMOUNTS = "regression"
    SURVIVAL = "survival"
    OPAQUE = None  # only a callable importance can make sense of it


@dataclass(frozen=True)
class Target:
    """y, as it was given and as numbers."""

    given: Any
    kind: Kind
    # (outputs, rows): amounts; class codes in order of appearance; or event (0 or 1), then time
    values: np.ndarray
    classes: list[list[Any]]  # per output, the label of each code

    @cached_property
    def ties(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Per output that varies: each row's place among its sorted values, and their counts."""
        found = [np.unique(row, return_inverse=True, return_counts=True) for row in self.values]
        return [(codes, counts) for _, codes, counts in found if len(counts) > 1]

    def take_rows(self, rows: np.ndarray) -> Self:
        """Return some of the rows."""
        return replace(self, given=take(self.given, rows=rows), values=self.values.take(rows, 1))


def read_target(y: Any, task: str, for_callable: bool, position: Callable[[int], int]) -> Target:
    """Read an array, a series or a frame. With `for_callable`, it may hold anything.

    `position` gives a row's place in the caller's data, for messages.
    """
    if (survival := read_survival(y, task)) is not None:
        return Target(y, Kind.SURVIVAL, survival, [])
    is_structured = isinstance(y, np.ndarray) and (y.dtype.names or y.ndim > 2)
    if is_structured and for_callable:
        return Target(y, Kind.OPAQUE, _opaque_outputs(y), [])
    if is_structured:
        raise ValueError(
            f"y has shape {y.shape} and dtype {y.dtype}, but must be one or several plain columns, "
            "or a boolean event and a time. For other targets, pass a callable as importance."
        )
    reads_text = task != "classification" and not for_callable
    outputs = [_read_output(column, reads_text, position) for column in columns_of(y)]
    kind = _infer_kind(outputs) if task == "auto" else Kind(task)
    if task == "auto" and not for_callable:
        refuse_likely_survival(outputs, kind.value)
    if for_callable:  # it gets y as given, and has its own view of what is valid
        values = [output.values for output in outputs]
        classes = [output.levels or [] for output in outputs]
    elif kind is Kind.AMOUNTS:
        values, classes = [_as_numbers(output) for output in outputs], []
    else:
        values, classes = map(list, zip(*map(_as_classes, outputs), strict=True))
    _check_varies(values, kind)
    return Target(y, kind, np.array(values), classes)


def read_labels(column: Any, name: str) -> Cells:
    """Read an array or a narwhals series as a category, whatever it holds."""
    cells = column.tolist() if isinstance(column, np.ndarray) else column.to_list()
    return merge_padded(labels_from_objects(cells, name))


def _read_output(column: Any, reads_text: bool, position: Callable[[int], int]) -> Cells:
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

    labels = read_labels(column, "y")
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
    if len(unread := np.flatnonzero(np.isnan(cells.values))):
        raise ValueError(
            f"y holds amounts, but {len(unread)} of its cells are not, such as "
            f"{levels[int(labels.values[unread[0]])]!r} in row {position(unread[0])}. Drop or "
            "correct those rows. If y holds classes, pass them as text, with "
            'task="classification".'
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
        return float(level.translate(MINUS_SIGNS) if isinstance(level, str) else level)
    except TypeError, ValueError, OverflowError:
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


def _opaque_outputs(y: np.ndarray) -> np.ndarray:
    """Return every field and column as numbers, which is enough to compare rows."""
    outputs = []
    y = np.asarray(y)
    for field in [y[name] for name in y.dtype.names] if y.dtype.names else [y]:
        for column in columns_of(field):
            is_number = column.dtype.kind in "biuf"
            outputs.append(column if is_number else factorize(np.array(list(map(str, column))))[0])
    return np.array(outputs, np.float64)
