"""Build the table that a model or a callable sees: columns and shadows, values intact."""

from collections.abc import Sequence
from typing import Any

import joblib
import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._boruta import Run
from .._optional import require
from .._shuffle import Shuffler
from .._table import Table, take

_CELLS_PER_BLOCK = 2**17


class Columns:
    """A table in one container, from which each run's columns and shadows are assembled.

    Parameters
    ----------
    categories : {"given", "labels", "codes"}
        "given" keeps X as it is. The others turn whatever has an order into floats, and the rest
        into pandas categories: of text with gaps, or of integers with a code for the gaps.
    """

    def __init__(self, table: Table, groups: np.ndarray | None, categories: str) -> None:
        self.n_rows, self._shuffler = table.n_rows, Shuffler(groups)
        self.usable, self.has_gaps, self.is_category, self._varies = np.zeros(
            (4, table.n_columns), np.bool_
        )
        is_plain = table.labels is None and table.data.dtype.kind in "biuf"
        converts = categories != "given" and not is_plain
        converted: list[Any] = []
        checksums = []
        step = max(_CELLS_PER_BLOCK // table.n_rows, 1)
        for start in range(0, table.n_columns, step):
            block, part = table.read(start, start + step), slice(start, start + step)
            values = block.values.astype(np.float64)
            is_missing = np.isnan(values)
            self.usable[part] = ((values != values[:, :1]) & ~(is_missing & is_missing[:, :1])).any(
                axis=1
            )
            self.has_gaps[part] = ~np.isfinite(values).all(axis=1)
            self._varies[part] = self._shuffler.varies_within_groups(values)
            checksums.append(joblib.hash(values))
            if converts:
                converted += list(values)
            for place, cells in block.categories.items():
                self.is_category[start + place] = True
                if converts:
                    converted[start + place] = _categorical(cells, categories)
        self.fingerprint = checksums

        native = table.data if table.labels is None else table.data.to_native()
        if not converts:
            self._data = take(native, rows=table.rows)
        elif self.is_category.any() or nw.dependencies.is_pandas_dataframe(native):
            self._data = require("pandas", "report").DataFrame(dict(enumerate(converted)))
        else:
            self._data = np.column_stack(converted)

    def assemble(self, run: Run, order: np.ndarray, names: Sequence[str]) -> Any:
        """Return the run's columns, then its shadows, rearranged by `order`. A frame gets `names`."""
        sources = np.concatenate([run.columns, run.shadows.sources])

        def rows_of(place: int) -> Any:
            shadow = [place - len(run.columns)]
            if shadow[0] < 0:
                return slice(None)
            return self._shuffler.donors(
                run.shadows.seeds[shadow], self._varies[sources[[place]]], self.n_rows
            )[0]

        return _stack(
            self._data, ((sources[place], rows_of(place)) for place in order.tolist()), names
        )


def permuted_copies(X: Any, columns: range, shuffled: np.ndarray) -> Any:
    """Stack a copy of X for each of `columns`, with that column's rows taken in `shuffled` order."""
    n_rows, n_columns = X.shape
    if isinstance(X, np.ndarray):
        copies = np.tile(X, (len(columns), 1, 1))
        copies[np.arange(len(columns)), :, columns] = X[shuffled][:, columns].T
        return copies.reshape(-1, n_columns)
    if sparse.issparse(X):
        entries = X.tocoo()
        copy = np.arange(len(columns))[:, None]
        rows = np.where(
            entries.col == copy + columns.start, np.argsort(shuffled)[entries.row], entries.row
        )
        places = (rows + copy * n_rows).ravel().astype(np.int32), np.tile(entries.col, len(columns))
        return type(X)(
            (np.tile(entries.data, len(columns)), places), (len(columns) * n_rows, n_columns)
        ).tocsr()

    def rows_of(column: int) -> np.ndarray:
        rows = np.tile(np.arange(n_rows), (len(columns), 1))
        if column in columns:
            rows[column - columns.start] = shuffled
        return rows.ravel()

    return _stack(X, ((column, rows_of(column)) for column in range(n_columns)), list(X.columns))


def _stack(data: Any, picks: Any, names: Sequence[str]) -> Any:
    """Put side by side the columns that `picks` yields as (column, rows), in the container of `data`."""
    if isinstance(data, np.ndarray):
        return np.column_stack([data[rows, column] for column, rows in picks])
    if sparse.issparse(data):
        values, indices = [], []
        for column, rows in picks:
            span = slice(data.indptr[column], data.indptr[column + 1])
            dense = np.zeros(data.shape[0], data.dtype)
            np.add.at(dense, data.indices[span], data.data[span])
            dense = dense[rows]
            indices.append(np.flatnonzero(dense).astype(np.int32))
            values.append(dense[indices[-1]])
        starts = np.cumsum([0, *map(len, values)], dtype=np.int32)
        return sparse.csc_matrix(
            (np.concatenate(values), np.concatenate(indices), starts), (data.shape[0], len(values))
        ).tocsr()
    if nw.dependencies.is_pandas_dataframe(data):
        series = [values for _, values in data.items()]
        pandas = nw.dependencies.get_pandas()
        return pandas.DataFrame(
            {
                name: pandas.Series(series[column].array[rows], dtype=series[column].dtype)
                for name, (column, rows) in zip(names, picks, strict=True)
            }
        )
    frame = nw.from_native(data, eager_only=True)
    picked = {
        name: frame[:, int(column)][rows] for name, (column, rows) in zip(names, picks, strict=True)
    }
    return nw.from_dict(picked, backend=frame.implementation).to_native()


def _categorical(cells: Any, categories: str) -> Any:
    pandas = require("pandas", "report")
    if categories == "labels":
        return pandas.Categorical(
            np.array([*map(str, cells.levels), None], object)[
                np.nan_to_num(cells.values, nan=-1).astype(int)
            ]
        )
    # Codes in order of appearance would tell a tree the row number of each identifier.
    codes = cells.codes()
    return pandas.Categorical(np.random.default_rng(0).permutation(codes.max() + 1)[codes])
