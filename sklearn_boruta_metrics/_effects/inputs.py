"""A selection together with the rows on which to examine it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._input.dataset import Dataset
from .._rows.structure import RowStructure
from .forest import MAX_ROWS, HeldOutForest
from .sample import Sample
from .short_list import ShortList, best_first

_CELLS = 4_000_000  # read for averages, within these limits on the rows
_ROW_LIMITS = (5_000, 75_000)
# Adjusted for each column: the responses and, beside covariates, the terms of its own curve.
_FITTED_CELLS, _CURVE_TERMS = 400_000, 10


@dataclass(frozen=True)
class EffectInputs:
    """What `explain` and `plot_effects` work from."""

    data: Dataset
    structure: RowStructure
    names: list[Any]  # of all the columns
    support: np.ndarray
    tiers: list[np.ndarray]  # as for `make_short_list`
    short_list: ShortList | None
    seed: int

    def best(self, count: int) -> list[int]:
        """Return up to `count` selected columns in short-list order, covariates aside."""
        order = self.short_list.order if self.short_list else []
        known = [column for column in order if self.support[column]][:count]
        tiers = [tier & self.support for tier in self.tiers] + [self.support]
        given = np.array([*self.data.covariates, *known], np.intp)
        rest = best_first(self.data, tiers, given, count - len(known), self.seed)
        return known + rest

    def forest(self, columns: list[int]) -> HeldOutForest:
        """Return a forest to score with. The one that chose the order would flatter it."""
        seed = self.seed + 1
        return HeldOutForest(Sample.draw(self.data, self.structure, MAX_ROWS, seed), columns, seed)

    def sample(self, n_columns: int) -> Sample:
        """Return enough rows for averages: more than a forest could afford."""
        n_responses = sum(map(len, self.data.target.classes)) or len(self.data.target.values)
        width = n_responses + _CURVE_TERMS * bool(len(self.data.covariates))
        n_rows = int(np.clip(min(_CELLS // n_columns, _FITTED_CELLS // width), *_ROW_LIMITS))
        return Sample.draw(self.data, self.structure, n_rows, self.seed)
