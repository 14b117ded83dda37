"""Take X as users have it: an array, a sparse matrix or a data frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .cells import (
    Cells,
    interpret,
    interpret_categorical,
    labels_from_codes,
    labels_from_objects,
    merge_padded,
    read_array,
)
from .containers import as_array, as_slice, take, without_views
from .frames import Batch, read_batches
from .labels import column_labels
from .spellings import SpellingError
from .times import array_seconds

_MAX_COLUMNS = 1_000_000
_MAX_ROWS = 100_000_000
_MAX_CELLS = 4_000_000_000
_MAX_STORED_VALUES = 1_000_000_000
_CELLS_PER_BLOCK, _COLUMNS_PER_BLOCK = 2**18, 4096
_CELLS_KEPT = 2**20
_FEW_ROWS = 4  # one in so many


@dataclass(frozen=True)
class Block:
    """Some columns of a table, one to a row; a category's values number its levels."""

    columns: np.ndarray  # their positions in the table
    values: np.ndarray
    categories: dict[int, Cells] = field(default_factory=dict)  # by place in the block
    times: dict[int, Cells] = field(default_factory=dict)  # likewise; their values are seconds

    def take(self, places: np.ndarray) -> Block:
        """Return a copy of some of the columns."""
        categories, times = (
            {new: special[old] for new, old in enumerate(places.tolist()) if old in special}
            for special in (self.categories, self.times)
        )
        return Block(self.columns[places], self.values[places], categories, times)

    def cells(self) -> Iterator[Cells]:
        """Yield the columns one by one."""
        special = self.categories | self.times
        for place, values in enumerate(self.values):
            yield special.get(place) or Cells(values.astype(np.float64))


@dataclass(frozen=True)
class Table:
    """A checked view of X that converts columns only when they are read.

    Attributes
    ----------
    data : ndarray, sparse matrix or narwhals DataFrame
        A sparse matrix is CSC, with sorted indices and no duplicates.
    labels : list or None
        A frame's column labels, of any type.
    is_passed_on : bool
        Whether the user's own code gets X as it is. That may know how to parse text such as
        ``$1,200``, which is then read as a category rather than refused.
    rows : slice or ndarray
        The rows of `data` that are read.
    """

    data: Any
    labels: list[Any] | None
    is_passed_on: bool
    rows: Any

    @property
    def n_rows(self) -> int:
        """The number of rows that are read."""
        return self.data.shape[0] if isinstance(self.rows, slice) else len(self.rows)

    @property
    def n_columns(self) -> int:
        """The number of columns."""
        return self.data.shape[1] if self.labels is None else len(self.labels)

    @property
    def is_numeric_array(self) -> bool:
        """Whether X is a dense or sparse array of numbers."""
        return self.labels is None and self.data.dtype.kind in "biuf"

    def index(self) -> Table | None:
        """Return the levels of a pandas index as a table, unless it only counts the rows off."""
        index = None if self.labels is None else nw.maybe_get_index(self.data)
        if index is None or isinstance(index, nw.dependencies.get_pandas().RangeIndex):
            return None
        names = [place if name is None else name for place, name in enumerate(index.names)]
        levels = index.to_frame(index=False, name=range(index.nlevels)).apply(_as_number_or_text)
        return Table(nw.from_native(levels, eager_only=True), names, True, self.rows)

    def take_rows(self, rows: np.ndarray) -> Self:
        """Return a view of some of the rows, given in ascending order."""
        if len(rows) == self.n_rows:
            return self
        return replace(self, rows=rows if isinstance(self.rows, slice) else self.rows[rows])

    def take_sample(self, rows: np.ndarray) -> Self:
        """Do the same, but refuse no text: in a sample it may repeat less, or be more ambiguous."""
        sample = self.take_rows(rows)
        return self if sample is self else replace(sample, is_passed_on=True)

    def position(self, row: int) -> int:
        """Return a row's position in X as it was given, for messages."""
        return int(row if isinstance(self.rows, slice) else self.rows[row])

    def name(self, column: int) -> str:
        """Return a column's name for messages."""
        return repr(f"x{column}" if self.labels is None else self.labels[column])

    def blocks(self, columns: Any = None, n_cells: int = _CELLS_PER_BLOCK) -> Iterator[Block]:
        """Read some columns, or all of them, about `n_cells` at a time."""
        columns = np.arange(self.n_columns) if columns is None else columns
        return map(self.read, split_columns(columns, self.n_rows, n_cells))

    def read(self, columns: Any) -> Block:
        """Read the columns at these positions as numbers: a view where possible."""
        columns = np.asarray(columns)
        is_small = not self.is_numeric_array and self.n_rows * self.n_columns <= _CELLS_KEPT
        return self._whole.take(columns) if is_small else self._read(columns)

    @cached_property
    def _whole(self) -> Block:
        """A small table is converted only once, however often it is read."""
        return self._read(np.arange(self.n_columns))

    def _read(self, columns: np.ndarray) -> Block:
        batches = list(self.batches(columns))
        if len(batches) == 1 and _holds_numbers(batches[0]):
            return Block(columns, batches[0].cells)
        block = Block(columns, np.empty((len(columns), self.n_rows)))
        for batch in batches:
            self._fill(block, batch)
        return block

    def batches(self, columns: np.ndarray) -> Iterator[Batch]:
        """Yield the columns' cells as they are stored, with no text parsed."""
        if self.labels is None:
            yield Batch(list(range(len(columns))), self._of_array(as_slice(columns)).T)
        elif _FEW_ROWS * self.n_rows < len(self.data):  # pick them before any text is encoded
            part = take(take(self.data.to_native(), columns=columns.tolist()), rows=self.rows)
            yield from read_batches(nw.from_native(part, eager_only=True), np.arange(len(columns)))
        else:
            for batch in read_batches(self.data, columns):
                yield batch._replace(cells=batch.cells[:, self.rows])

    def _of_array(self, columns: Any) -> np.ndarray:
        if sparse.issparse(self.data):
            return self.data[:, columns][self.rows].toarray()
        if isinstance(columns, slice) or isinstance(self.rows, slice):
            return self.data[self.rows, columns]
        return self.data[np.ix_(self.rows, columns)]

    def _fill(self, block: Block, batch: Batch) -> None:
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
            label = f"Column {self.name(int(block.columns[place]))} of X"
            cells = self._read_column(column, batch, label)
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
            if not self.is_passed_on:
                raise
            return merge_padded(labels or labels_from_objects(column.tolist(), label))


def read_table(X: Any, is_passed_on: bool = False) -> Table:
    """Check the container, its labels and its size. No cell is read yet."""
    labels = column_labels(X)
    if sparse.issparse(X) and X.ndim == 2:
        _check_size(X)  # first, since converting takes memory for every row or column
        X = _canonical_csc(X)
    data = as_array(X) if labels is None else nw.from_native(without_views(X), eager_only=True)
    _check_size(data)
    return Table(data, labels, is_passed_on, slice(None))


def split_columns(columns: Any, n_rows: int, n_cells: int = _CELLS_PER_BLOCK) -> list[np.ndarray]:
    """Cut a list of positions into pieces of about `n_cells`, which bounds the memory in use."""
    step = min(math.ceil(n_cells / n_rows), _COLUMNS_PER_BLOCK)
    return [np.asarray(columns[start : start + step]) for start in range(0, len(columns), step)]


def _as_number_or_text(level: Any) -> Any:
    """Spell out an index's labels, which may be of any kind and mixture."""
    if isinstance(level.dtype, nw.dependencies.get_pandas().PeriodDtype):
        return level.dt.to_timestamp()
    return level if level.dtype.kind in "biufmM" else level.astype(str)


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
