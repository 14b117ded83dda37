"""Rearrange an array, a sparse matrix or a frame without changing its kind or its dtypes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

type Picks = Iterable[tuple[int, Any]]  # a column, and the rows to take from it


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
    """Stack a copy of a dense X for each of `columns`, with that column in `shuffled` order."""
    n_rows, n_columns = X.shape
    if isinstance(X, np.ndarray):
        copies = np.tile(X, (len(columns), 1, 1))
        copies[np.arange(len(columns)), :, columns] = X[shuffled][:, columns].T
        return copies.reshape(-1, n_columns)

    def rows_of(column: int) -> np.ndarray:
        rows = np.tile(np.arange(n_rows), (len(columns), 1))
        if column in columns:
            rows[column - columns.start] = shuffled
        return rows.ravel()

    return stack(X, ((column, rows_of(column)) for column in range(n_columns)), list(X.columns))


class SparsePermuter:
    """Gives only those rows of `permuted_copies` that lose or gain a stored cell."""

    def __init__(self, X: Any, shuffled: np.ndarray) -> None:
        self._X, self._by_column = X.tocsr().sorted_indices(), X.tocsc()
        self._takers = np.argsort(shuffled)
        stored = self._X.tocoo()
        self._keys = stored.row.astype(np.int64) * X.shape[1] + stored.col

    def changed_rows(self, columns: np.ndarray) -> tuple[np.ndarray, Any]:
        """Return the rows' places among those of all the copies, and the rows as CSR."""
        X, moved = self._X, self._by_column[:, columns].tocoo()
        loses, gains = np.zeros((2, len(columns), X.shape[0]), np.bool_)
        values = np.empty(gains.shape, X.dtype)
        targets = moved.col, self._takers[moved.row]
        loses[moved.col, moved.row], gains[targets], values[targets] = True, True, moved.data
        changes = copies, rows = np.nonzero(loses | gains)
        loses, gains, values = loses[changes], gains[changes], values[changes]

        # Edit the rows' arrays where the permuted cell is or would be, which spares a sort.
        old, owners = X[rows], columns[copies]
        at = old.indptr[:-1] + self._keys.searchsorted(rows * X.shape[1] + owners) - X.indptr[rows]
        at_after_losses = at - np.cumsum(loses) + loses
        data, indices = (
            np.insert(np.delete(cells, at[loses]), at_after_losses[gains], new[gains])
            for cells, new in [(old.data, values), (old.indices, owners)]
        )
        indptr = old.indptr + np.r_[0, np.cumsum(gains) - np.cumsum(loses)]
        return copies * X.shape[0] + rows, sparse.csr_matrix((data, indices, indptr), old.shape)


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
    stacked = stacked.tocsr()
    # This narrows the indices to 32 bits where they fit, as scikit-learn's trees require.
    return sparse.csr_matrix((stacked.data, stacked.indices, stacked.indptr), stacked.shape)
