"""The seam between the loop and its importances: a run goes in, and numbers come out."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np


class Shadows(NamedTuple):
    """Recipes for shadows: the column to copy, and the seed (never 0) that shuffles the copy."""

    sources: np.ndarray
    seeds: np.ndarray


class Run(NamedTuple):
    """One fit to make. Its answer is an importance for each column, then for each shadow."""

    columns: np.ndarray
    shadows: Shadows
    seed: int


class Importance(ABC):
    """A source of importances. It holds the data, pickles, and is not changed by a call."""

    usable: np.ndarray  # the mask of the columns that vary
    fingerprint: object  # of X, as this source reads it
    takes_gaps = True  # is known to take NaN and infinity
    releases_gil = False

    @abstractmethod
    def __call__(self, run: Run) -> np.ndarray:
        """Return the importance of each of the run's columns, then of each of its shadows."""

    def seconds(self, n_columns: int) -> float:
        """Guess how long a run takes. The guess picks where it runs, never what it returns."""
        return math.inf
