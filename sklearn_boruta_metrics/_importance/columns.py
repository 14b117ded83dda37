"""Build the table that a model or a callable sees: columns and shadows, values intact."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._boruta.run import Run
from .._input.cells import Cells
from .._input.containers import take
from .._input.dataset import Dataset
from .._input.fingerprint import fingerprint
from .._input.table import Table
from .._rows.adjustment import Adjustment, in_order_of
from .._rows.residuals import Residualiser
from .._rows.shuffles import Shuffler, differ, varies_within
from .._rows.structure import ROW_BY_ROW, RowStructure
from .._support.optional import require
from .containers import stack


class Columns:
    """A table in one container, from which each run's columns and shadows are assembled.

    Covariates are in every run and never tested; the other ordered columns of a dense table
    are adjusted for them, and for any trend.

    Unless the table is passed on as it is, whatever has an order becomes floats, and the rest
    pandas categories: of text with gaps or, with `as_codes`, of integers with a code for the gaps.
    Times are standardised, since seconds from 1970 would swamp a linear model's other columns.
    """

    def __init__(self, data: Dataset, structure: RowStructure, as_codes: bool = False) -> None:
        table, self.covariates = data.table, data.covariates
        self._shuffler = Shuffler(structure, table.n_rows)
        self._schemes = np.zeros(table.n_columns, np.int8)
        self.usable, self.has_gaps, self.is_category = np.zeros((3, table.n_columns), np.bool_)
        self.fingerprint: list[object] = []
        if sparse.issparse(table.data):
            self._data = self._read_sparse(table)
        else:
            self._data = self._read_dense(table, as_codes)
        self.usable[self.covariates] = False
        # Run by run, as a copy of the whole table could be eight times its size.
        is_matrix = table.labels is None and not table.is_passed_on
        self._needs_floats = is_matrix and table.data.dtype.kind in "biu"

        is_adjusted = len(self.covariates) or len(structure.wandering_columns)
        if is_adjusted and not sparse.issparse(table.data):
            residualiser = Residualiser(data, structure)
            names = [f"x{column}" for column in range(table.n_columns)]
            self._data = stack(self._data, self._adjusted(table, structure, residualiser), names)

    def _read_sparse(self, table: Table) -> Any:
        matrix = sparse.csc_array(table.data[table.rows])
        n_stored = np.diff(matrix.indptr)
        owners = np.repeat(np.arange(table.n_columns), n_stored)
        self.has_gaps[owners[~np.isfinite(matrix.data)]] = True
        self.usable[:] = varies_within(matrix.T, np.zeros(table.n_rows, np.intp))
        # XGBoost tells a stored zero from a cell that is left out, which it takes for a gap.
        self.usable |= (n_stored > 0) & (n_stored < table.n_rows)
        self._schemes[:] = self._shuffler.schemes(np.arange(table.n_columns), matrix.T)
        self.fingerprint.append(fingerprint(matrix.data, matrix.indices, matrix.indptr))
        return matrix

    def _read_dense(self, table: Table, as_codes: bool) -> Any:
        converts = not (table.is_passed_on or table.is_numeric_array)
        converted: list[Any] = []
        for block in table.blocks():
            part, start = block.columns, block.columns[0]
            values = block.values.astype(np.float64)
            self.usable[part] = differ(values, values[:, :1])
            self.has_gaps[part] = ~np.isfinite(values).all(axis=1)
            self._schemes[part] = self._shuffler.schemes(part, values)
            self.is_category[part[list(block.categories)]] = True
            self.fingerprint.append(fingerprint(values))
            if converts:
                converted += list(values)
                for place, cells in block.categories.items():
                    converted[start + place] = _categorical(cells, as_codes)
                for place in block.times:
                    converted[start + place] = _standardised(values[place])

        native = table.data if table.labels is None else table.data.to_native()
        if not converts:
            return take(native, rows=table.rows)
        if self.is_category.any() or nw.dependencies.is_pandas_dataframe(native):
            return require("pandas", "report").DataFrame(dict(enumerate(converted)))
        return np.column_stack(converted)

    def sources(self, run: Run) -> np.ndarray:
        """Return the column of X behind each covariate, each column in play and each shadow."""
        return np.concatenate([self.covariates, run.columns, run.shadows.sources])

    def assemble(
        self, run: Run, order: np.ndarray, names: Sequence[Any], rows: np.ndarray | None = None
    ) -> Any:
        """Return the table that `sources` describes, in `order`. `rows` may repeat some rows."""
        sources, own_rows = self.sources(run), slice(None) if rows is None else rows
        n_real = len(sources) - len(run.shadows.sources)

        @cache  # shadows share their seeds
        def donors(seed: np.uint64, scheme: int) -> np.ndarray:
            return self._shuffler.donors(seed, scheme)[own_rows]

        def pick(place: int) -> tuple[int, Any]:
            source = sources[place]
            if place < n_real:
                return source, own_rows
            return source, donors(run.shadows.seeds[place - n_real], self._schemes[source])

        X = stack(self._data, map(pick, order.tolist()), names)
        return X.astype(np.float64) if self._needs_floats else X

    def _adjusted(
        self, table: Table, structure: RowStructure, residualiser: Residualiser
    ) -> Iterator[tuple[int, Any]]:
        """Yield each column with the rows to take it from, noting how it is then to be shuffled."""
        fit = structure.covariate_fit
        adjustment = None if fit is None else Adjustment(fit, table.n_rows)
        for block in table.blocks():
            values, trends = block.values.astype(np.float64), residualiser.trends_of(block.columns)
            detrended = residualiser.detrended(values, block.columns)
            for place, column in enumerate(block.columns):
                if trends[place] != ROW_BY_ROW:
                    rows = in_order_of(values[place], detrended[place])
                elif adjustment and self.usable[column] and not self.is_category[column]:
                    rows = adjustment.donors(values[place])
                else:
                    yield column, slice(None)
                    continue
                self._schemes[column] = self._shuffler.schemes(
                    column[None], values[[place]][:, rows]
                )[0]
                yield column, rows


def _standardised(values: np.ndarray) -> np.ndarray:
    known = values[np.isfinite(values)]
    return (values - known.mean()) / (known.std() or 1.0) if len(known) else values


def _categorical(cells: Cells, as_codes: bool) -> Any:
    pandas = require("pandas", "report")
    if not as_codes:
        return pandas.Categorical(
            pandas.Series(cells.values).map(dict(enumerate(map(str, cells.levels or ()))))
        )
    # Codes in order of appearance would tell a tree the row number of each identifier.
    codes = cells.codes()
    return pandas.Categorical(np.random.default_rng(0).permutation(codes.max() + 1)[codes])
