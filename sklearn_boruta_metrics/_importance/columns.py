"""Build the table that a model or a callable sees: columns and shadows, values intact."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._boruta.run import Run
from .._boruta.shadows import Shuffler, differ
from .._input.cells import Cells
from .._input.containers import take
from .._input.fingerprint import fingerprint
from .._input.table import Block, Table
from .._support.optional import require
from .adjustment import Adjustment
from .containers import stack

_CELLS_PER_BLOCK = 2**17
NO_COVARIATES = np.empty(0, np.intp)


class Columns:
    """A table in one container, from which each run's columns and shadows are assembled.

    Parameters
    ----------
    categories : {"given", "labels", "codes"}
        "given" keeps X as it is. The others turn whatever has an order into floats, and the rest
        into pandas categories: of text with gaps, or of integers with a code for the gaps. Times
        are standardised, since seconds from 1970 would swamp a linear model's other columns.
    covariates : ndarray of int
        Columns that are in every table and never tested. The others are adjusted for them.
    """

    def __init__(
        self, table: Table, groups: np.ndarray | None, categories: str, covariates: np.ndarray
    ) -> None:
        self.covariates = covariates
        self._n_rows, self._shuffler = table.n_rows, Shuffler(groups)
        flags = np.zeros((4, table.n_columns), np.bool_)
        self.usable, self.has_gaps, self.is_category, self._varies = flags
        table.refuses_spellings = categories != "given"
        self.fingerprint: list[object] = [covariates.tolist()]
        converts = categories != "given" and not table.is_numeric_array
        converted: list[Any] = []
        for start, block in _blocks(table):
            part = slice(start, start + len(block.values))
            values = block.values.astype(np.float64)
            self.usable[part] = differ(values, values[:, :1])
            self.has_gaps[part] = ~np.isfinite(values).all(axis=1)
            self._varies[part] = self._shuffler.varies_within_groups(values)
            self.is_category[part][list(block.categories)] = True
            self.fingerprint.append(fingerprint(values))
            if converts:
                converted += list(values)
                for place, cells in block.categories.items():
                    converted[start + place] = _categorical(cells, categories)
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
        for start, block in _blocks(table):
            for column, values in enumerate(block.values.astype(np.float64), start):
                if not self.usable[column]:
                    yield column, slice(None)
                    continue
                rows = adjustment.donors(values, self.is_category[column])
                self._varies[column] = self._shuffler.varies_within_groups(values[None, rows])[0]
                yield column, rows


def _blocks(table: Table) -> Iterator[tuple[int, Block]]:
    step = max(_CELLS_PER_BLOCK // table.n_rows, 1)
    for start in range(0, table.n_columns, step):
        yield start, table.read(start, start + step)


def _standardised(values: np.ndarray) -> np.ndarray:
    known = values[np.isfinite(values)]
    return (values - known.mean()) / (known.std() or 1.0) if len(known) else values


def _categorical(cells: Cells, categories: str) -> Any:
    pandas = require("pandas", "report")
    if categories == "labels":
        return pandas.Categorical(
            pandas.Series(cells.values).map(dict(enumerate(map(str, cells.levels or ()))))
        )
    # Codes in order of appearance would tell a tree the row number of each identifier.
    codes = cells.codes()
    return pandas.Categorical(np.random.default_rng(0).permutation(codes.max() + 1)[codes])
