"""All that a fit is given, checked once and never changed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._support.callers import warn_at_caller
from .cells import interpret
from .containers import columns_of, take, without_views
from .covariates import read_covariates
from .fingerprint import fingerprint
from .header import refuse_header_rows
from .table import Table
from .target import Kind, Target, read_labels, read_target
from .weights import check_weights

_MIN_GROUPS = 4
_LEAST_WEIGHT = 1e-9  # of the largest: kernels sum in float32


@dataclass(frozen=True)
class Dataset:
    """X, y and what came with them. Rows of weight zero are already left out."""

    table: Table
    target: Target
    weights: np.ndarray | None
    groups: np.ndarray | None  # codes from 0
    periods: np.ndarray | None  # numbers in order of time, if `groups` had a second column
    covariates: np.ndarray  # positions in the table

    @cached_property
    def relative_weights(self) -> np.ndarray:
        """A weight for every row, with a mean of 1."""
        if self.weights is None:
            return np.ones(self.table.n_rows)
        weights = np.maximum(self.weights / self.weights.max(), _LEAST_WEIGHT)
        return weights / weights.mean()

    def take_rows(self, rows: np.ndarray) -> Self:
        """Return some of the rows, without copying X."""
        return replace(
            self,
            table=self.table.take_rows(rows),
            target=self.target.take_rows(rows),
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            periods=None if self.periods is None else self.periods[rows],
        )

    def take_sample(self, rows: np.ndarray) -> Self:
        """Do the same, with a table that refuses no text."""
        return replace(self.take_rows(rows), table=self.table.take_sample(rows))

    def fingerprint(self) -> object:
        """Return something that is equal for equal data, X aside."""
        y = self.target.given if self.target.kind is Kind.OPAQUE else self.target.values
        return fingerprint(
            y, self.target.classes, self.weights, self.groups, self.periods, self.covariates
        )


def read_dataset(
    table: Table,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    *,
    covariates: Any = None,
    task: str = "auto",
    for_callable: bool = False,
) -> Dataset:
    """Check everything that goes with X. With `for_callable`, y may be anything with its rows."""
    if y is None:
        raise ValueError("BorutaSelector requires y to be passed, but the target y is None.")
    for name, data in (("y", y), ("sample_weight", sample_weight), ("groups", groups)):
        _warn_if_reordered(data, name, table)
    y = _per_row(y, "y", table.n_rows)
    groups = None if groups is None else _per_row(groups, "groups", table.n_rows)
    weights = None if sample_weight is None else check_weights(sample_weight, table.n_rows)
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights)
        table, y, weights = table.take_rows(rows), take(y, rows=rows), weights[rows]
        groups = None if groups is None else take(groups, rows=rows)
    if table.n_rows == 1:
        raise ValueError(
            "X has only 1 sample with a weight above zero; selecting columns takes many."
        )
    groups, periods = (None, None) if groups is None else _read_groups(groups)
    target = read_target(y, task, for_callable, table.position)
    refuse_header_rows(table, target)
    return Dataset(table, target, weights, groups, periods, read_covariates(covariates, table))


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
    elif (arrow := nw.dependencies.get_pyarrow()) and isinstance(data, arrow.Array):
        data = arrow.chunked_array([data])
    elif not (
        isinstance(data, np.recarray)
        or nw.dependencies.is_into_dataframe(data)
        or nw.dependencies.is_into_series(data)
    ):
        is_text = isinstance(data, list | tuple) and any(isinstance(cell, str) for cell in data)
        data = np.asarray(data, dtype=object if is_text else None)  # NaN must not become "nan"
    shape = getattr(data, "shape", None)
    shape = (len(data),) if shape is None else shape
    if shape[:1] != (n_rows,) or 0 in shape:
        raise ValueError(
            f"{name} has shape {shape}, but X has {n_rows} rows. Pass one entry per row."
        )
    return without_views(data)


def _read_groups(groups: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """Return each row's subject and, if there is a second column, its period."""
    columns = [read_labels(column, "groups") for column in columns_of(groups)]
    if len(columns) > 2 or any(np.isnan(cells.values).any() for cells in columns):
        raise ValueError(
            "groups must be one label per row, or two columns of subject and period, with none "
            "missing."
        )
    if (n_groups := min(len(cells.levels or ()) for cells in columns)) < _MIN_GROUPS:
        raise ValueError(
            f"groups has {n_groups} distinct values, too few to hold some out and shuffle the "
            f"rest. Pass at least {_MIN_GROUPS} groups, or none."
        )
    subjects = columns[0].values.astype(np.int32)
    if len(columns) == 1:
        return subjects, None
    periods = interpret(columns[1], "The second column of groups", rows_per_code=len(subjects))
    if periods.levels is not None or np.isnan(periods.values).any():
        raise ValueError(
            f"The second column of groups holds labels such as {(columns[1].levels or [''])[0]!r}, "
            "but periods need an order. Pass numbers or dates, after the subjects' column."
        )
    return subjects, periods.values
