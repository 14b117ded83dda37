"""Take X as users have it: an array, a sparse matrix or a data frame."""

from dataclasses import dataclass, field
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .cells import Cells, is_plain_number, read_cells
from .containers import as_array
from .labels import column_labels

_MAX_COLUMNS = 1_000_000
_MAX_ROWS = 100_000_000
_MAX_CELLS = 4_000_000_000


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
    labels : list or None
        A frame's column labels, of any type.
    rows : slice or ndarray
        The rows that are read.
    """

    def __init__(self, X: Any) -> None:
        self.labels = column_labels(X)
        self.data = nw.from_native(X, eager_only=True) if self.labels is not None else as_array(X)
        self.n_rows, self.n_columns = self.data.shape
        self.rows: Any = slice(None)
        self.is_numeric_array = self.labels is None and self.data.dtype.kind in "biuf"
        if not self.n_rows or not self.n_columns:
            raise ValueError(f"X has shape {self.data.shape}; it needs rows and columns.")
        n_cells = self.n_rows * self.n_columns
        if self.n_rows > _MAX_ROWS or self.n_columns > _MAX_COLUMNS or n_cells > _MAX_CELLS:
            raise ValueError(
                f"X has {self.n_rows:,} rows and {self.n_columns:,} columns. The limits are "
                f"{_MAX_ROWS:,} rows, {_MAX_COLUMNS:,} columns and {_MAX_CELLS:,} cells, zeros "
                "included. Pass a sample of the rows, or drop nearly empty columns."
            )
        if sparse.issparse(self.data):
            self.data = self.data.tocsc()

    def keep_rows(self, rows: np.ndarray) -> None:
        """Read only these rows from now on."""
        self.rows, self.n_rows = rows, len(rows)

    def name(self, column: int) -> str:
        """Return a column's name for messages."""
        return repr(f"x{column}" if self.labels is None else self.labels[column])

    def read(self, start: int, stop: int) -> Block:
        """Read a range of columns as numbers: a view where possible."""
        part = self.data[:, start:stop]
        if sparse.issparse(part):
            return Block(part[self.rows].toarray().T, {})
        if self.is_numeric_array:
            return Block(part[self.rows].T, {})
        if self.labels is not None and all(map(is_plain_number, part.schema.values())):
            return Block(_numeric_frame_values(part)[self.rows].T, {})

        part = part if isinstance(self.rows, slice) else part[self.rows]
        block = Block(np.empty(part.shape[::-1]), {})
        for place, column in enumerate(part.T if self.labels is None else part.iter_columns()):
            cells = read_cells(column, f"Column {self.name(start + place)} of X")
            block.values[place] = cells.values
            if cells.levels is not None:
                block.categories[place] = cells
            elif cells.is_time:
                block.times[place] = cells
        return block


def _numeric_frame_values(frame: Any) -> np.ndarray:
    native = frame.to_native()
    if nw.dependencies.is_pandas_dataframe(native):  # narwhals would go column by column
        return native.to_numpy(np.float64, na_value=np.nan)
    return frame.to_numpy()
