"""Rearrange an array, a sparse matrix or a frame without changing its kind or its dtypes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

Picks = Iterable[tuple[int, Any]]  # a column, and the rows to take from it


def stack(data: Any, picks: Picks, names: Sequence[Any]) -> Any:
    """Put the picked columns side by side. A frame gets `names`; a sparse matrix must be CSC."""
    if isinstance(data, np.ndarray):
        return np.column_stack([data[rows, column] for column, rows in picks])
    if sparse.issparse(data):
        return _stack_sparse(data, picks)
    named = zip(names, picks, strict=True)
    if nw.dependencies.is_pandas_dataframe(data):
        series = [values for _, values in data.items()]
        return type(data)(
            {name: series[i].iloc[rows].reset_index(drop=True) for name, (i, rows) in named}
        )
    frame = nw.from_native(data, eager_only=True)
    picked = {name: frame[rows, int(column)] for name, (column, rows) in named}
    return nw.from_dict(picked, backend=frame.implementation).to_native()


def permuted_copies(X: Any, columns: range, shuffled: np.ndarray) -> Any:
    """Stack a copy of X for each of `columns`, with that column's rows in `shuffled` order."""
    n_rows, n_columns = X.shape
    if isinstance(X, np.ndarray):
        copies = np.tile(X, (len(columns), 1, 1))
        copies[np.arange(len(columns)), :, columns] = X[shuffled][:, columns].T
        return copies.reshape(-1, n_columns)
    if sparse.issparse(X):
        entries, copy = X.tocoo(), np.arange(len(columns), dtype=np.int32)[:, None]
        moved = np.argsort(shuffled).astype(np.int32)[entries.row]
        rows = np.where(entries.col == copy + columns.start, moved, entries.row) + copy * n_rows
        places = rows.ravel(), np.tile(entries.col, len(columns))
        shape = len(columns) * n_rows, n_columns
        return sparse.csr_matrix((np.tile(entries.data, len(columns)), places), shape)

    def rows_of(column: int) -> np.ndarray:
        rows = np.tile(np.arange(n_rows), (len(columns), 1))
        if column in columns:
            rows[column - columns.start] = shuffled
        return rows.ravel()

    return stack(X, ((column, rows_of(column)) for column in range(n_columns)), list(X.columns))


def _stack_sparse(data: Any, picks: Picks) -> Any:
    """Move the columns that share their rows together, touching only stored values."""
    columns, all_rows = zip(*picks, strict=True)
    places_of = defaultdict(list)
    for place, rows in enumerate(all_rows):
        places_of[id(rows)].append(place)
    parts = [
        data[:, np.take(columns, places)].tocsr()[all_rows[places[0]]]
        for places in places_of.values()
    ]
    stacked = sparse.hstack(parts, "csc")[:, np.argsort(np.concatenate(list(places_of.values())))]
    stacked = sparse.csr_matrix(stacked)
    stacked.eliminate_zeros()
    # scikit-learn's trees require these.
    stacked.indices, stacked.indptr = (
        a.astype(np.int32) for a in (stacked.indices, stacked.indptr)
    )
    return stacked
