"""Put a category's levels in order of their mean: their best split is then a cut (Fisher, 1958)."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._engine.binning import rank_bins
from .sample import Sample

_RARE_LEVEL = 3  # with fewer training rows, a level gets the overall mean
_ENOUGH_ROWS = 50  # for each level: half of them give a mean to a fifth of a standard deviation
_MOST_ROWS = 100_000


class _Training(NamedTuple):
    """The rows from which each bag learns its means."""

    sample: Sample
    places: np.ndarray  # of the forest's own rows among them
    is_in_bag: np.ndarray  # (rows, bags)
    targets: np.ndarray  # likewise, and 0 outside the bag


class LevelEncoder:
    """Bins a category once for each bag of a forest, without seeing the rows that it holds out.

    Where the sample is too small for so many levels, rows from the rest of the table help.
    `in_bag` has a mask of rows for each bag, and `targets_of` gives a row of targets for each.
    """

    def __init__(
        self, sample: Sample, in_bag: np.ndarray, targets_of: Callable[[Sample], np.ndarray]
    ) -> None:
        self._sample, self._in_bag, self._targets_of = sample, in_bag, targets_of

    def bins(self, column: int, codes: np.ndarray) -> np.ndarray:
        """Return the bins of the sample's `codes`, of shape (bags, rows).

        Each mean is shrunk towards the overall mean of 0. Without the rule on rare levels, an
        identifier would reproduce the target in the bag and take every split. Two levels have only
        one split, so are exempt.
        """
        if len(codes) < min(_ENOUGH_ROWS * (codes.max() + 1), self._sample.source.table.n_rows):
            training = self._more_rows
            codes = next(training.sample.read([column])).codes()
        else:
            training = self._own_rows
        members = sparse.csc_array((training.sample.weights, codes, np.arange(len(codes) + 1)))
        means = (members @ training.targets) / (members @ training.is_in_bag + _RARE_LEVEL)
        if len(means) > 2:
            means[members.sign() @ training.is_in_bag < _RARE_LEVEL] = 0
        return rank_bins(means.T)[:, codes[training.places]]

    @cached_property
    def _own_rows(self) -> _Training:
        return self._training(self._sample)

    @cached_property
    def _more_rows(self) -> _Training:
        return self._training(self._sample.redraw(_MOST_ROWS))

    def _training(self, sample: Sample) -> _Training:
        places = np.searchsorted(sample.rows, self._sample.rows)
        by_group = np.ones((sample.groups.max() + 1, len(self._in_bag)))
        by_group[sample.groups[places]] = self._in_bag.T
        is_in_bag = by_group[sample.groups]
        return _Training(sample, places, is_in_bag, is_in_bag * self._targets_of(sample).T)
