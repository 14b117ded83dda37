"""Importances from a user's callable."""

import copy
from collections.abc import Callable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._boruta.run import Run
from .._input.containers import take
from .._input.dataset import Dataset
from .._rows.structure import RowStructure
from .._support.callers import has_open_parameter, signature_of
from .columns import Columns
from .content import content_digest
from .relative import RelativeImportance


class FunctionImportance(RelativeImportance):
    """Calls ``function(X, y)`` on any covariates, then the columns in play, then the shadows."""

    def __init__(
        self, function: Callable[..., Any], data: Dataset, structure: RowStructure
    ) -> None:
        self.function, self.columns = function, Columns(data, structure)
        self.y, weights, groups = data.target.given, data.weights, structure.groups
        self.rows = None
        if structure.copies and not has_open_parameter(function, "sample_weight"):
            # It could not be told the counts, and may hold data of its own for each row.
            self.rows, weights = structure.copies
            self.y = take(self.y, rows=self.rows)
            groups = self.rows if groups is None else groups[self.rows]
        if nw.dependencies.is_pandas_dataframe(self.y) or nw.dependencies.is_pandas_series(self.y):
            self.y = self.y.reset_index(drop=True)  # as X's is, so that pandas aligns the two

        # What the user passed has to reach the callable. What was found is only on offer.
        takes_groups = data.groups is not None or has_open_parameter(function, "groups")
        metadata = {"sample_weight": weights, "groups": groups if takes_groups else None}
        self.metadata = {name: value for name, value in metadata.items() if value is not None}
        for name in self.metadata:
            try:
                signature_of(function).bind_partial(**{name: None})
            except TypeError:
                raise ValueError(
                    f"{name} was passed to fit, but the importance callable does not take it. "
                    f"Add a {name} parameter to the callable, or fit without {name}."
                ) from None

        self.usable = self.columns.usable
        self.fingerprint = self.columns.fingerprint, content_digest(function)
        self.labels = data.table.labels or range(data.table.n_columns)
        self.prefix = "shadow_"
        while any(str(label).startswith(self.prefix) for label in self.labels):
            self.prefix = f"_{self.prefix}"

    def measure(self, run: Run) -> np.ndarray:
        """Call the function on copies, and check its answer."""
        covariates = self.columns.covariates
        names = [self.labels[column] for column in (*covariates, *run.columns)]
        names += [f"{self.prefix}{number}" for number in range(len(run.shadows.sources))]
        if len(set(map(type, names))) > 1:
            names = list(map(str, names))  # scikit-learn refuses a mixture
        X = self.columns.assemble(run, np.arange(len(names)), names, self.rows)
        answer = self.function(X, copy.deepcopy(self.y), **copy.deepcopy(self.metadata))
        return check_importances(answer, len(names), "The importance callable")[len(covariates) :]


def check_importances(answer: Any, n_columns: int, source: str) -> np.ndarray:
    """Return one finite float per column, or say what `source` gave instead."""
    try:
        importances = np.asarray(answer, np.float64)
    except TypeError, ValueError:
        problem = f"a {type(answer).__name__} that does not hold numbers"
    else:
        if importances.shape == (n_columns,) and np.isfinite(importances).all():
            return importances
        problem = (
            "NaN or infinity" if importances.shape == (n_columns,) else f"shape {importances.shape}"
        )
    raise ValueError(
        f"{source} gave {problem}. It must give one finite number for each of the {n_columns} "
        "columns that it receives, shadows included."
    )
