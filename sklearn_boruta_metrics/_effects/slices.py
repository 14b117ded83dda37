"""Cut a column into slices of similar rows, and average the target in each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from .._input.cells import Cells
from .._statistics.ranks import mid_ranks

_RARE_LEVEL = 3  # rows


@dataclass(frozen=True)
class Slices:
    """A column's rows in slices: by rank or by level, and then one for gaps, if there are any."""

    codes: np.ndarray  # each row's slice
    count: int  # of slices, that of the gaps aside
    has_gaps: bool
    is_ordered: bool
    weights: np.ndarray  # each row's

    @classmethod
    def cut(cls, cells: Cells, weights: np.ndarray, most: int) -> Self:
        """Make up to `most` slices. The rarest levels of a category share the last."""
        is_gap = np.isnan(cells.values)
        distinct = np.unique(cells.values[~is_gap], return_inverse=True)[1]
        masses = np.bincount(distinct, weights[~is_gap])
        if cells.levels is not None:
            sizes = np.bincount(distinct)
            places = np.argsort(np.argsort(-sizes, kind="stable"))
            slices = np.minimum(places, np.count_nonzero(sizes >= _RARE_LEVEL)).clip(max=most - 1)
        elif len(masses) > most:
            # By mid-rank, so that a frequent value does not swallow its rare neighbours.
            middles = mid_ranks(masses) / masses.sum()
            slices = np.unique(np.floor(most * middles), return_inverse=True)[1]
        else:
            slices = np.arange(len(masses))
        count = int(slices.max(initial=-1)) + 1
        codes = np.full(len(is_gap), count)
        codes[~is_gap] = slices[distinct]
        return cls(codes, count, bool(is_gap.any()), cells.levels is None, weights)

    @cached_property
    def _members(self) -> Any:
        return sparse.csc_array((self.weights, self.codes, np.arange(len(self.codes) + 1)))

    @cached_property
    def masses(self) -> np.ndarray:
        """The weight of each slice."""
        return np.bincount(self.codes, self.weights)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Average values by slice; `values` has one entry, or one row, per row."""
        return ((self._members @ values).T / self.masses).T

    def explained(self, scores: np.ndarray) -> np.ndarray:
        """Return the variance between slices of each column of `scores`, which are centred."""
        return self.masses @ self.means(scores) ** 2 / self.masses.sum()

    def averages(
        self, values: np.ndarray, groups: np.ndarray, is_pooled: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each slice's mean and its precision, robust to weights and groups.

        The errors are clustered (Liang and Zeger, 1986). Unless they are pooled, a slice that
        varies more than the rest keeps its own, so that no outlier is taken for an effect.
        """
        means = self.means(values)
        errors = (values - means[self.codes]) * self.weights
        variances = np.bincount(self.codes, errors**2)
        if groups.max() + 1 < len(groups):
            clustered = sparse.csr_array((errors, (self.codes, groups))).power(2).sum(axis=1)
            variances = max(variances, clustered, key=np.sum)
        # Under the hypothesis of no effect, what lies between the slices is error too.
        between = self.explained(values - np.average(means, weights=self.masses))
        within = np.average((values - means[self.codes]) ** 2, weights=self.weights)
        design_effect = variances.sum() / self.masses.sum() / within if within > 1e-12 else 1
        pooled = self.masses * max((within + between) * design_effect, 1e-12)
        return means, self.masses**2 / (pooled if is_pooled else np.maximum(pooled, variances))
