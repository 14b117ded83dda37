"""The seam between the loop and its importances: a run goes in, and numbers come out."""

import math
from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import NamedTuple

import numpy as np


class Shadows(NamedTuple):
    """Recipes for shadows: the column to copy, and the seed that shuffles the copy.

    Shadows with one seed are shuffled alike, so they keep what their columns have in common.
    """

    sources: np.ndarray
    seeds: np.ndarray


class Effort(Enum):
    """How much a source with exact scores should do besides. Other sources always get USUAL."""

    NONE = auto()  # nothing else has been earning hits
    USUAL = auto()
    MORE = auto()  # some column owes its hits to it


class Run(NamedTuple):
    """One fit to make. Its answer is an importance for each column, then for each shadow."""

    columns: np.ndarray
    shadows: Shadows
    seed: int
    effort: Effort = Effort.USUAL


class Importance(ABC):
    """A source of importances. It holds the data, pickles, and is not changed by a call."""

    usable: np.ndarray  # the mask of the columns to test
    fingerprint: object  # of X, as this source reads it
    # Scores that no run changes, though it may give a column more. A source that has them can
    # afford a shadow of every column in every run.
    exact: np.ndarray | None = None
    takes_gaps = True  # is known to take NaN and infinity
    releases_gil = False
    runs_per_task = 1  # fewer than this waste work

    @abstractmethod
    def __call__(self, run: Run) -> np.ndarray:
        """Return the importance of each of the run's columns, then of each of its shadows."""

    def answer(self, runs: list[Run]) -> list[np.ndarray]:
        """Answer some runs of one batch, each just as if it came alone."""
        return [self(run) for run in runs]

    def seconds(self, run: Run) -> float:
        """Guess how long a run takes. The guess picks where it runs, never what it returns."""
        return math.inf
