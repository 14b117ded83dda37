"""Handle an array, a sparse matrix or a data frame without reading its cells."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils import check_array


def as_array(X: Any) -> Any:
    """Return X as a two-dimensional array, or as a sparse matrix that can be sliced."""
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64 if X.dtype.kind in "biuf" else object), np.nan)
    elif isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # or NumPy would turn the numbers into text as well
    return check_array(
        X, dtype=None, accept_sparse=["csr", "csc"], ensure_all_finite=False, input_name="X"
    )


def as_slice(positions: np.ndarray) -> slice | np.ndarray:
    """Turn consecutive positions into a slice, which picks them without a copy."""
    is_range = len(positions) and (np.diff(positions) == 1).all()
    return slice(int(positions[0]), int(positions[-1]) + 1) if is_range else positions


def columns_of(data: Any) -> list[Any]:
    """Split an array into one-dimensional ones, or a series or a frame into narwhals series."""
    if isinstance(data, np.ndarray):
        return list(data.reshape(len(data), -1).T)
    data = nw.from_native(data, eager_only=True, allow_series=True)
    return [data] if isinstance(data, nw.Series) else list(data.iter_columns())


def take(data: Any, *, rows: Any = slice(None), columns: Any = None) -> Any:
    """Pick either rows or columns by position, keeping the container, its dtypes and its index."""
    if hasattr(data, "iloc"):
        return data.iloc[rows] if columns is None else data.take(columns, axis=1)
    if columns is None:
        data = without_views(data)
    if nw.dependencies.is_pyarrow_chunked_array(data):
        return nw.from_native(data, series_only=True)[rows].to_native()
    if nw.dependencies.is_into_dataframe(data):
        frame = nw.from_native(data, eager_only=True)
        if columns is not None and not len(columns):
            return _without_columns(frame.to_native())
        if columns is not None and nw.dependencies.is_polars_dataframe(data):
            # Indexing would rename a column whose name is empty.
            return data.select(nw.dependencies.get_polars().nth(list(map(int, columns))))
        return (frame[rows] if columns is None else frame[:, columns]).to_native()
    if isinstance(data, list | tuple):
        return [data[row] for row in rows]
    return data[rows] if columns is None else data[:, columns]


def without_views(data: Any) -> Any:
    """Cast PyArrow's string and binary views, from which it cannot pick rows."""
    if nw.dependencies.is_pyarrow_chunked_array(data):
        return data.cast(_plain_type(data.type))
    if nw.dependencies.is_pyarrow_table(data):
        types = data.schema.types
        plain = {dtype: _plain_type(dtype) for dtype in set(types)}
        if any(old != new for old, new in plain.items()):
            fields = zip(data.column_names, map(plain.get, types), strict=True)
            return data.cast(nw.dependencies.get_pyarrow().schema(fields))
    return data


def _plain_type(dtype: Any) -> Any:
    arrow = nw.dependencies.get_pyarrow()
    if arrow.types.is_dictionary(dtype):
        return arrow.dictionary(dtype.index_type, _plain_type(dtype.value_type), dtype.ordered)
    plain = {arrow.string_view(): arrow.large_string(), arrow.binary_view(): arrow.large_binary()}
    return plain.get(dtype, dtype)


def _without_columns(frame: Any) -> Any:
    """Keep the number of rows, which narwhals and polars' `select` would lose."""
    if nw.dependencies.is_polars_dataframe(frame):
        emptied = frame.to_series(0).to_frame("last")
        emptied.drop_in_place("last")
        return emptied
    return frame.select([])
