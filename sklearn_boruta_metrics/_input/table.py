"""Take X as users have it: an array, a sparse matrix or a data frame."""

from dataclasses import dataclass, field
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .cells import (
    Cells,
    interpret,
    interpret_categorical,
    labels_from_codes,
    labels_from_objects,
    read_array,
)
from .containers import as_array
from .frames import Batch, read_batches
from .labels import column_labels
from .spellings import SpellingError
from .times import array_seconds

_MAX_COLUMNS = 1_000_000
_MAX_ROWS = 100_000_000
_MAX_CELLS = 4_000_000_000
_MAX_STORED_VALUES = 1_000_000_000


@dataclass(frozen=True)
class Block:
    """Some columns of a table, one to a row; a category's values number its levels."""

    values: np.ndarray
    categories: dict[int, Cells]  # by place in the block
    times: dict[int, Cells] = field(default_factory=dict)  # likewise; their values are seconds


class Table:
    """A checked view of X that converts columns only when they are read.

    Attributes
    ----------
    data : ndarray, sparse matrix or narwhals DataFrame
        A sparse matrix is CSC, with sorted indices and no duplicates.
    labels : list or None
        A frame's column labels, of any type.
    rows : slice or ndarray
        The rows that are read.
    refuses_spellings : bool
        Whether text such as ``$1,200`` is an error. Turn it off when the user's own code gets X as
        it is, and may know how to parse it; it is then a category.
    """

    def __init__(self, X: Any) -> None:
        self.labels = column_labels(X)
        if sparse.issparse(X) and X.ndim == 2:
            _check_size(X)  # first, since converting takes memory for every row or column
            X = _canonical_csc(X)
        self.data = nw.from_native(X, eager_only=True) if self.labels is not None else as_array(X)
        _check_size(self.data)
        self.n_rows, self.n_columns = self.data.shape
        self.rows: Any = slice(None)
        self.refuses_spellings = True
        self.is_numeric_array = self.labels is None and self.data.dtype.kind in "biuf"

    @property
    def has_time_index(self) -> bool:
        """Whether X is a pandas frame indexed by dates, periods or durations, in either order."""
        index = None if self.labels is None else nw.maybe_get_index(self.data)
        if index is None:
            return False
        is_time = index.dtype.kind in "mM" or index.inferred_type == "period"
        return is_time and (index.is_monotonic_increasing or index.is_monotonic_decreasing)

    def keep_rows(self, rows: np.ndarray) -> None:
        """Read only these rows from now on, given by position among those kept so far."""
        self.rows = rows if isinstance(self.rows, slice) else self.rows[rows]
        self.n_rows = len(rows)

    def name(self, column: int) -> str:
        """Return a column's name for messages."""
        return repr(f"x{column}" if self.labels is None else self.labels[column])

    def read(self, start: int, stop: int) -> Block:
        """Read a range of columns as numbers: a view where possible."""
        if sparse.issparse(self.data):
            return Block(self.data[:, start:stop][self.rows].toarray().T, {})
        stop = min(stop, self.n_columns)
        n_columns = stop - start
        if self.labels is None:
            batches = [Batch(list(range(n_columns)), self.data[:, start:stop].T)]
        else:
            batches = list(read_batches(self.data, start, stop))
        if len(batches) == 1 and _holds_numbers(batches[0]):
            return Block(batches[0].cells.T[self.rows].T, {})

        block = Block(np.empty((n_columns, self.n_rows)), {})
        for batch in batches:
            self._fill(block, batch._replace(cells=batch.cells[:, self.rows]), start)
        return block

    def _fill(self, block: Block, batch: Batch, start: int) -> None:
        if _holds_numbers(batch):
            block.values[batch.places] = batch.cells
            return
        if batch.cells.dtype.kind in "mM":
            block.values[batch.places] = array_seconds(batch.cells)
            is_date = batch.cells.dtype.kind == "M"
            for place in batch.places:
                block.times[place] = Cells(block.values[place], is_time=True, is_date=is_date)
            return
        for place, column in zip(batch.places, batch.cells, strict=True):
            cells = self._read_column(column, batch, f"Column {self.name(start + place)} of X")
            block.values[place] = cells.values
            if cells.levels is not None:
                block.categories[place] = cells
            elif cells.is_time:
                block.times[place] = cells

    def _read_column(self, column: np.ndarray, batch: Batch, label: str) -> Cells:
        labels = None if batch.dictionary is None else labels_from_codes(column, batch.dictionary)
        try:
            if labels is None:
                return read_array(column, label)
            return (interpret_categorical if batch.is_categorical else interpret)(labels, label)
        except SpellingError:
            if self.refuses_spellings:
                raise
            return labels or labels_from_objects(column.tolist(), label)


def _holds_numbers(batch: Batch) -> bool:
    return batch.dictionary is None and batch.cells.dtype.kind in "biuf"


def _check_size(data: Any) -> None:
    n_rows, n_columns = map(int, data.shape)
    if not n_rows or not n_columns:
        raise ValueError(f"X has shape {data.shape}; it needs rows and columns.")
    if sparse.issparse(data):
        size, max_size, unit = data.nnz, _MAX_STORED_VALUES, "stored values"
    else:
        size, max_size, unit = n_rows * n_columns, _MAX_CELLS, "cells"
    if n_rows > _MAX_ROWS or n_columns > _MAX_COLUMNS or size > max_size:
        raise ValueError(
            f"X has {n_rows:,} rows, {n_columns:,} columns and {size:,} {unit}. The limits are "
            f"{_MAX_ROWS:,} rows, {_MAX_COLUMNS:,} columns and {max_size:,} {unit}. Pass a sample "
            "of the rows, or drop nearly empty columns."
        )


def _canonical_csc(X: Any) -> Any:
    matrix = X.tocsc()
    if not matrix.has_canonical_format:
        matrix = matrix.copy() if matrix is X else matrix
        matrix.sum_duplicates()
    return matrix
