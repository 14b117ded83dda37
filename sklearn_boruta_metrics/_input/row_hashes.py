"""Give each row a 64-bit number that its copies share, and almost surely no other row.

A row's hash is the sum of its cells', so the hashes of ranges of columns add up, and zeros add 0.
"""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .cells import labels_from_objects
from .containers import take
from .frames import Batch, read_batches
from .table import Table

_CELLS_PER_BLOCK = 2**16
_FRAME_CELLS_PER_BLOCK = 2**20  # each call to a frame's library is slow
_FEW_ROWS = 4  # one in so many
_ODD = np.uint64(0x9E3779B97F4A7C15)


def hash_columns(table: Table, start: int, stop: int, rows: Any = slice(None)) -> np.ndarray:
    """Hash a range of columns, for some of the table's rows. Text is compared, not parsed."""
    rows = rows if isinstance(table.rows, slice) else table.rows[rows]
    stop = min(stop, table.n_columns)
    if sparse.issparse(table.data):
        return _hash_sparse(table.data, start, stop)[rows]
    hashes = np.zeros(table.n_rows if isinstance(rows, slice) else len(rows), np.uint64)
    for first, batch in _batches(table, start, stop, rows, len(hashes)):
        columns = first + np.array(batch.places)
        hashes += hash_cells(_as_numbers(batch.cells, table, columns), columns)
    return hashes


def hash_cells(cells: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Hash numbers, given a column to a row, with a distinct integer for each column."""
    return np.einsum("j,ji->i", _multipliers(columns), _scrambled(cells))


def _batches(
    table: Table, start: int, stop: int, rows: Any, n_rows: int
) -> Iterator[tuple[int, Batch]]:
    if table.labels is None:
        step = max(_CELLS_PER_BLOCK // n_rows, 8)
        for first in range(start, stop, step):
            cells = table.data[rows, first : min(first + step, stop)].T
            yield first, Batch(list(range(len(cells))), cells)
        return
    is_sample = _FEW_ROWS * n_rows < len(table.data)
    step = max(_FRAME_CELLS_PER_BLOCK // len(table.data), 1)
    for first in range(start, stop, step):
        last = min(first + step, stop)
        if is_sample:  # pick the rows before any text is encoded
            columns = take(table.data.to_native(), columns=list(range(first, last)))
            sample = nw.from_native(take(columns, rows=rows), eager_only=True)
            yield from ((first, batch) for batch in read_batches(sample, 0, last - first))
        else:
            for batch in read_batches(table.data, first, last):
                yield first, batch._replace(cells=batch.cells[:, rows])


def _hash_sparse(matrix: Any, start: int, stop: int) -> np.ndarray:
    bounds = matrix.indptr[start : stop + 1]
    stored = slice(bounds[0], bounds[-1])
    parts = _scrambled(matrix.data[stored]), matrix.indices[stored], bounds - bounds[0]
    scrambled = sparse.csc_array(parts, shape=(matrix.shape[0], stop - start))
    return scrambled @ _multipliers(np.arange(start, stop))


def _as_numbers(cells: np.ndarray, table: Table, columns: np.ndarray) -> np.ndarray:
    if cells.dtype.kind in "biuf":
        return cells
    if cells.dtype.kind in "mM":
        return cells.astype(np.int64)
    labels = (f"Column {table.name(column)} of X" for column in columns.tolist())
    return np.array([read.values for read in map(labels_from_objects, cells.tolist(), labels)])


def _scrambled(cells: np.ndarray) -> np.ndarray:
    values = np.add(cells, 0.0, dtype=np.float64)  # a copy, in which -0.0 is 0.0
    values[np.isnan(values)] = np.nan  # NaN has many bit patterns
    return _mix(values.view(np.uint64))


def _multipliers(columns: np.ndarray) -> np.ndarray:
    return _mix(_mix(columns.astype(np.uint64) * _ODD + _ODD)) | np.uint64(1)


def _mix(bits: np.ndarray) -> np.ndarray:
    """Spread each number's bits over all 64, in place and one to one."""
    bits ^= bits >> np.uint64(32)
    bits *= _ODD
    bits ^= bits >> np.uint64(29)
    return bits
