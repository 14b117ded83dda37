"""Where importances come from: a run goes in, and one number per column and shadow comes out."""

import math
from abc import ABC, abstractmethod

import numpy as np

from .._boruta import Run


class Importance(ABC):
    """A source of importances. It holds the data, pickles, and is not changed by a call."""

    usable: np.ndarray  # the mask of the columns that vary
    fingerprint: object  # equal for equal data
    takes_gaps = True  # is known to take NaN and infinity
    releases_gil = False

    @abstractmethod
    def __call__(self, run: Run) -> np.ndarray:
        """Return the importance of each of the run's columns, then of each of its shadows."""

    def seconds(self, n_columns: int) -> float:
        """Guess how long a run takes. The guess picks where it runs, never what it returns."""
        return math.inf
