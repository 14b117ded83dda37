"""The seam between the loop and its importances: a run goes in, and numbers come out."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from .decision import Rules
from .history import History
from .significance import runs_for_rate

_BATCH_RUNS = (8, 32)  # batches after the first double in size between these bounds


class Shadows(NamedTuple):
    """Recipes for shadows: the column to copy, and the seed that shuffles the copy.

    Shadows with one seed are shuffled alike, so they keep what their columns have in common.
    """

    sources: np.ndarray
    seeds: np.ndarray


class Run(NamedTuple):
    """One fit to make. Its answer is an importance for each column, then for each shadow."""

    columns: np.ndarray
    shadows: Shadows
    seed: int


class Outcome(NamedTuple):
    """What a run showed, for the columns that were not yet rejected."""

    columns: np.ndarray
    of_columns: np.ndarray
    of_shadows: np.ndarray

    @property
    def bar(self) -> float:
        """The importance that a hit has to exceed: the best shadow's, and 0."""
        return max(self.of_shadows.max(), 0.0)


class Schedule(ABC):
    """An importance's say in what its runs hold. It is kept with the loop, so it holds no data."""

    first_batch: int  # the runs before any column may leave

    @abstractmethod
    def start_batch(self, in_play: np.ndarray, n_runs: int) -> np.ndarray:
        """Return the columns that the next batch makes shadows of."""

    def batch_size(self, n_runs: int) -> int:
        """Return the length of the next batch. Rejected columns leave only between batches."""
        return int(np.clip(n_runs - self.first_batch, *_BATCH_RUNS))

    def complete(self, run: Run, number: int) -> Run:
        """Add any further shadows to a run of the current batch."""
        return run

    def record(self, run: Run, number: int, outcome: Outcome) -> None:  # noqa: B027
        """Take note of a run's outcome, if later runs depend on it."""

    @abstractmethod
    def p_values(self, history: History, of_shadows: np.ndarray) -> np.ndarray:
        """Place each column's median importance among these shadows, those of the early runs."""


class Importance(ABC):
    """A source of importances. It holds the data, pickles, and is not changed by a call."""

    usable: np.ndarray  # the mask of the columns to test
    fingerprint: object  # of X, as this source reads it
    takes_gaps = True  # is known to take NaN and infinity
    releases_gil = False
    runs_per_task = 1  # fewer than this waste work

    @abstractmethod
    def schedule(self, rules: Rules) -> Schedule:
        """Return the schedule of a new selection."""

    @abstractmethod
    def __call__(self, runs: list[Run]) -> list[np.ndarray]:
        """Answer some runs of one batch, each just as if it came alone."""

    def runs_for_rate(self, fdr: float | None) -> int:
        """Return the runs whose shadows let a single column be selected at this rate."""
        return runs_for_rate(fdr)

    def seconds(self, run: Run) -> float:
        """Guess how long a run takes. The guess picks where it runs, never what it returns."""
        return math.inf
