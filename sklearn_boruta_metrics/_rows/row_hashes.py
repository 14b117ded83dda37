"""Give each row a 64-bit number that its copies share, and almost surely no other row.

A row's hash is the sum of its cells', so the hashes of ranges of columns add up, and zeros add 0.
"""

import math

import numpy as np
from scipy import sparse

from .._input.cells import labels_from_objects
from .._input.containers import as_slice
from .._input.table import Table, split_columns

_SAMPLE = 24  # times the root of the rows
_ODD = np.uint64(0x9E3779B97F4A7C15)


def sampled_rows(n_rows: int) -> np.ndarray:
    """Return a sample in which rows that come in pairs still leave hundreds of pairs."""
    n_sampled = int(_SAMPLE * math.sqrt(n_rows))
    if 2 * n_sampled >= n_rows:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, n_sampled, replace=False))


def hash_columns(table: Table, columns: np.ndarray) -> np.ndarray:
    """Hash some columns. Text is compared, not parsed."""
    if sparse.issparse(table.data):
        part = table.data[:, as_slice(columns)]
        scrambled = sparse.csc_array((_scrambled(part.data), part.indices, part.indptr), part.shape)
        return (scrambled @ _multipliers(columns))[table.rows]
    hashes = np.zeros(table.n_rows, np.uint64)
    for some in split_columns(columns, table.n_rows):
        for batch in table.batches(some):
            places = some[batch.places]
            hashes += hash_cells(_as_numbers(batch.cells, table, places), places)
    return hashes


def hash_cells(cells: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Hash numbers, given a column to a row, with a distinct integer for each column."""
    return np.einsum("j,ji->i", _multipliers(columns), _scrambled(cells))


def hash_integers(integers: np.ndarray) -> np.ndarray:
    """Return 64 bits for each, which look random however alike the integers are."""
    return _mix(_mix(integers.astype(np.uint64) * _ODD + _ODD))


def _as_numbers(cells: np.ndarray, table: Table, columns: np.ndarray) -> np.ndarray:
    if cells.dtype.kind in "biuf":
        return cells
    if cells.dtype.kind in "mM":
        return cells.astype(np.int64)
    labels = (f"Column {table.name(column)} of X" for column in columns.tolist())
    read = map(labels_from_objects, cells.tolist(), labels, strict=True)
    return np.array([column.values for column in read])


def _scrambled(cells: np.ndarray) -> np.ndarray:
    values = np.add(cells, 0.0, dtype=np.float64)  # a copy, in which -0.0 is 0.0
    values[np.isnan(values)] = np.nan  # NaN has many bit patterns
    return _mix(values.view(np.uint64))


def _multipliers(columns: np.ndarray) -> np.ndarray:
    return hash_integers(columns) | np.uint64(1)


def _mix(bits: np.ndarray) -> np.ndarray:
    """Spread each number's bits over all 64, in place and one to one."""
    bits ^= bits >> np.uint64(32)
    bits *= _ODD
    bits ^= bits >> np.uint64(29)
    return bits
