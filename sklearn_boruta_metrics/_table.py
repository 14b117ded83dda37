"""Take X as users have it: an array, a sparse matrix or a data frame."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ._cells import Cells, is_plain_number, read_cells

_MAX_COLUMNS = 1_000_000
_MAX_ROWS = 100_000_000
_MAX_CELLS = 4_000_000_000


@dataclass(frozen=True)
class Block:
    """Some columns of a table, one to a row; a category's values number its levels."""

    values: np.ndarray
    categories: dict[int, Cells]  # by place in the block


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
        return block


def column_labels(X: Any) -> list[Any] | None:
    """Return a data frame's column labels, which must be distinct, or None for other input."""
    if nw.dependencies.is_polars_lazyframe(X):
        raise TypeError("X is a LazyFrame. Call its collect() method first.")
    if not nw.dependencies.is_into_dataframe(X):
        return None
    labels = list(X.column_names if nw.dependencies.is_pyarrow_table(X) else X.columns)
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise ValueError(
            f"X has more than one column named {repeated[0]!r}. Rename or drop the duplicates."
        )
    return labels


def as_array(X: Any) -> Any:
    """Return X as a two-dimensional array, or as a sparse matrix that can be sliced."""
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64 if X.dtype.kind in "biuf" else object), np.nan)
    elif isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # or NumPy would turn the numbers into text as well
    return check_array(
        X, dtype=None, accept_sparse=["csr", "csc"], ensure_all_finite=False, input_name="X"
    )


def take(data: Any, *, rows: Any = slice(None), columns: Any = None) -> Any:
    """Pick either rows or columns by position, keeping the container, its dtypes and its index."""
    if hasattr(data, "iloc"):
        return data.iloc[rows] if columns is None else data.take(columns, axis=1)
    if nw.dependencies.is_into_dataframe(data):
        frame = nw.from_native(data, eager_only=True)
        return (frame[rows] if columns is None else frame[:, columns]).to_native()
    if isinstance(data, list | tuple):
        return [data[row] for row in rows]
    return data[rows] if columns is None else data[:, columns]


def relabel(frame: Any, labels: Iterable[Any]) -> Any:
    """Return the frame with other column labels."""
    if nw.dependencies.is_pandas_like_dataframe(frame):
        return frame.set_axis(labels, axis=1)
    wrapped = nw.from_native(frame, eager_only=True)
    return wrapped.rename(dict(zip(wrapped.columns, labels, strict=True))).to_native()


def _numeric_frame_values(frame: Any) -> np.ndarray:
    native = frame.to_native()
    if nw.dependencies.is_pandas_dataframe(native):  # narwhals would go column by column
        return native.to_numpy(np.float64, na_value=np.nan)
    return frame.to_numpy()
