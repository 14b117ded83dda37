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
from .._rows.adjustment import Adjustment
from .._rows.shuffles import Shuffler, differ
from .._rows.structure import RowStructure
from .._support.optional import require
from .containers import stack


class Columns:
    """A table in one container, from which each run's columns and shadows are assembled.

    Covariates are in every run and never tested; the other columns are adjusted for them.

    Unless the table is passed on as it is, whatever has an order becomes floats, and the rest
    pandas categories: of text with gaps or, with `as_codes`, of integers with a code for the gaps.
    Times are standardised, since seconds from 1970 would swamp a linear model's other columns.
    """

    def __init__(self, data: Dataset, structure: RowStructure, as_codes: bool = False) -> None:
        table, covariates = data.table, data.covariates
        self.covariates = covariates
        self._n_rows, self._shuffler = table.n_rows, Shuffler(structure)
        flags = np.zeros((4, table.n_columns), np.bool_)
        self.usable, self.has_gaps, self.is_category, self._varies = flags
        self.fingerprint: list[object] = []
        converts = not (table.is_passed_on or table.is_numeric_array)
        converted: list[Any] = []
        for block in table.blocks():
            part, start = block.columns, block.columns[0]
            values = block.values.astype(np.float64)
            self.usable[part] = differ(values, values[:, :1])
            self.has_gaps[part] = ~np.isfinite(values).all(axis=1)
            self._varies[part] = self._shuffler.varies_within_groups(values)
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
            self._data = take(native, rows=table.rows)
        elif self.is_category.any() or nw.dependencies.is_pandas_dataframe(native):
            self._data = require("pandas", "report").DataFrame(dict(enumerate(converted)))
        else:
            self._data = np.column_stack(converted)

        if len(covariates):
            self.usable[covariates] = False
            names = [f"x{column}" for column in range(table.n_columns)]
            adjusted = stack(self._data, self._adjusted(table), names)
            self._data = adjusted.tocsc() if sparse.issparse(adjusted) else adjusted

    def sources(self, run: Run) -> np.ndarray:
        """Return the column of X behind each covariate, each column in play and each shadow."""
        return np.concatenate([self.covariates, run.columns, run.shadows.sources])

    def assemble(self, run: Run, order: np.ndarray, names: Sequence[Any]) -> Any:
        """Return the table that `sources` describes, rearranged by `order`."""
        sources = self.sources(run)
        n_real = len(sources) - len(run.shadows.sources)

        @cache  # shadows share their seeds
        def donors(seed: np.uint64, varies: np.bool_) -> np.ndarray:
            return self._shuffler.donors(np.array([seed]), np.array([varies]), self._n_rows)[0]

        def pick(place: int) -> tuple[int, Any]:
            source = sources[place]
            if place < n_real:
                return source, slice(None)
            return source, donors(run.shadows.seeds[place - n_real], self._varies[source])

        return stack(self._data, map(pick, order.tolist()), names)

    def _adjusted(self, table: Table) -> Iterator[tuple[int, Any]]:
        """Yield each column with the rows to take it from, noting how it then varies in groups."""
        adjustment = Adjustment(table, self.covariates)
        for block in table.blocks():
            for column, values in zip(block.columns, block.values.astype(np.float64), strict=True):
                if not self.usable[column]:
                    yield column, slice(None)
                    continue
                rows = adjustment.donors(values, self.is_category[column])
                self._varies[column] = self._shuffler.varies_within_groups(values[None, rows])[0]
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
