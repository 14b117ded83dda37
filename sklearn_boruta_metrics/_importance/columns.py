"""Build the table that a model or a callable sees: columns and shadows, values intact."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._boruta.run import Run
from .._boruta.shadows import Shuffler, differ
from .._input.cells import Cells
from .._input.containers import take
from .._input.fingerprint import fingerprint
from .._input.table import Table
from .._support.optional import require
from .containers import stack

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
        self._n_rows, self._shuffler = table.n_rows, Shuffler(groups)
        flags = np.zeros((4, table.n_columns), np.bool_)
        self.usable, self.has_gaps, self.is_category, self._varies = flags
        self.fingerprint: list[object] = []
        table.refuses_spellings = categories != "given"
        converts = categories != "given" and not table.is_numeric_array
        converted: list[Any] = []
        step = max(_CELLS_PER_BLOCK // table.n_rows, 1)
        for start in range(0, table.n_columns, step):
            block, part = table.read(start, start + step), slice(start, start + step)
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

        native = table.data if table.labels is None else table.data.to_native()
        if not converts:
            self._data = take(native, rows=table.rows)
        elif self.is_category.any() or nw.dependencies.is_pandas_dataframe(native):
            self._data = require("pandas", "report").DataFrame(dict(enumerate(converted)))
        else:
            self._data = np.column_stack(converted)

    def assemble(self, run: Run, order: np.ndarray, names: Sequence[Any]) -> Any:
        """Return the run's columns, then its shadows, rearranged by `order`."""

        def pick(place: int) -> tuple[int, Any]:
            if place < len(run.columns):
                return run.columns[place], slice(None)
            source, seed = (recipe[[place - len(run.columns)]] for recipe in run.shadows)
            return source[0], self._shuffler.donors(seed, self._varies[source], self._n_rows)[0]

        return stack(self._data, map(pick, order.tolist()), names)


def _categorical(cells: Cells, categories: str) -> Any:
    pandas = require("pandas", "report")
    if categories == "labels":
        return pandas.Categorical(
            pandas.Series(cells.values).map(dict(enumerate(map(str, cells.levels or ()))))
        )
    # Codes in order of appearance would tell a tree the row number of each identifier.
    codes = cells.codes()
    return pandas.Categorical(np.random.default_rng(0).permutation(codes.max() + 1)[codes])
