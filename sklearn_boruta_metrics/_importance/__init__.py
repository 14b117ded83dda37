"""Where importances come from: a run goes in, and one number per column and shadow comes out."""

from typing import Protocol

import numpy as np

from .._boruta import Run


class Importance(Protocol):
    """A source of importances. It holds the data, pickles, and is not changed by a call."""

    usable: np.ndarray  # the columns that vary
    fingerprint: object  # equal for equal data
    has_gaps: bool  # whether it has taken NaN or infinity, or would
    releases_gil: bool

    def __call__(self, run: Run) -> np.ndarray:
        """Return the importance of each of the run's columns, then of each of its shadows."""

    def seconds(self, n_columns: int) -> float:
        """Guess how long a run takes. The guess picks where it runs, never what it returns."""
