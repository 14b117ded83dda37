"""Cut a column into slices of similar rows, and average the target in each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._input.cells import Cells
from .._statistics.ranks import mid_ranks
from .sample import winsorise

_RARE_LEVEL = 3  # rows


class Column:
    """A column's cells, sorted once however often they are cut."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.is_known = cells, ~np.isnan(cells.values)
        self._distinct = np.unique(cells.values[self.is_known], return_inverse=True)[1]

    def cut(self, weights: np.ndarray, most: int) -> Slices:
        """Make up to `most` slices. The rarest levels of a category share the last."""
        masses = np.bincount(self._distinct, weights[self.is_known])
        if self.cells.levels is not None:
            sizes = np.bincount(self._distinct)
            places = np.argsort(np.argsort(-sizes, kind="stable"))
            slices = np.minimum(places, np.count_nonzero(sizes >= _RARE_LEVEL)).clip(max=most - 1)
        elif len(masses) > most:
            # By mid-rank, so that a frequent value does not swallow its rare neighbours.
            steps = np.floor(most * mid_ranks(masses) / masses.sum())
            slices = np.cumsum(np.diff(steps, prepend=steps[0]) > 0)
        else:
            slices = np.arange(len(masses))
        count = int(slices.max(initial=-1)) + 1
        codes = np.full(len(weights), count)
        codes[self.is_known] = slices[self._distinct]
        return Slices(codes, count, not self.is_known.all(), self.cells.levels is None, weights)

    @cached_property
    def tamed(self) -> np.ndarray:
        """The numbers with their outliers clipped, at most 1 in size, and with the same gaps."""
        values = self.cells.values
        if not (is_finite := np.isfinite(values)).any():
            return np.sign(values)
        finite = winsorise(values[is_finite])
        return values.clip(finite.min(), finite.max()) / (np.abs(finite).max() or 1)

    def quantiles(self, weights: np.ndarray, shares: ArrayLike) -> np.ndarray:
        """Return weighted quantiles of `tamed`."""
        below = np.cumsum(np.bincount(self._distinct, weights[self.is_known]))
        values = np.empty(len(below))
        values[self._distinct] = self.tamed[self.is_known]
        return values[np.searchsorted(below / below[-1], shares)]


@dataclass(frozen=True)
class Slices:
    """A column's rows in slices: by rank or by level, and then one for gaps, if there are any."""

    codes: np.ndarray  # each row's slice
    count: int  # of slices, that of the gaps aside
    has_gaps: bool
    is_ordered: bool
    weights: np.ndarray  # each row's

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
        deviations = values - means[self.codes]
        errors = deviations * self.weights
        variances = np.bincount(self.codes, errors**2)
        if groups.max() + 1 < len(groups):
            clustered = sparse.csr_array((errors, (self.codes, groups))).power(2).sum(axis=1)
            variances = max(variances, clustered, key=np.sum)
        # Under the hypothesis of no effect, what lies between the slices is error too.
        between = np.cov(means, aweights=self.masses, ddof=0)
        within = deviations @ errors / self.masses.sum()
        design_effect = variances.sum() / self.masses.sum() / within if within > 1e-12 else 1
        pooled = self.masses * max((within + between) * design_effect, 1e-12)
        return means, self.masses**2 / (pooled if is_pooled else np.maximum(pooled, variances))
