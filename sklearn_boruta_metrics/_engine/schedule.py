"""Decide, batch by batch, whether the forest is still worth growing beside the scans."""

from enum import Enum, auto

import numpy as np

from .._boruta.decision import Rules
from .._boruta.history import History
from .._boruta.run import Outcome, Run, Schedule
from .._boruta.significance import extrapolated_p_values
from .._statistics import error_rates


class Effort(Enum):
    """How large a forest a run grows."""

    NONE = auto()
    USUAL = auto()  # in the first batch
    MORE = auto()  # some column owes its hits to the forest


class EngineSchedule(Schedule):
    """Scans are cheap and on one scale: any run can shadow every column, and all runs compare.

    Parameters
    ----------
    exact : ndarray of shape (columns,)
        The scores that no run changes, though its forest may give a column more.
    """

    def __init__(self, rules: Rules, usable: np.ndarray, exact: np.ndarray) -> None:
        self.first_batch, self._rules = rules.runs_to_decide, rules
        self._usable, self._exact = usable, exact
        self._forest_hits = np.zeros(len(exact), np.int64)
        self._effort = Effort.USUAL

    def start_batch(self, in_play: np.ndarray, n_runs: int) -> np.ndarray:
        """Keep the forest if some column needs it, and the rejected columns' shadows if due."""
        if n_runs:
            is_needed = self._forest_hits[in_play] >= error_rates.FOREST_HIT_SHARE * n_runs
            self._effort = Effort.MORE if is_needed.any() else Effort.NONE
        keeps_all = self._rules.holds_bar or n_runs < self._rules.n_early_runs
        return np.flatnonzero(self._usable) if keeps_all else in_play

    def complete(self, run: Run, number: int) -> Run:
        """Add the effort."""
        return run._replace(options=self._effort)

    def record(self, run: Run, number: int, outcome: Outcome) -> None:
        """Count the hits that the exact scores would have missed by a wide margin."""
        exact, found, bar = self._exact[outcome.columns], outcome.of_columns, outcome.bar
        is_lifted = (exact <= bar) & (found > bar) & (found > error_rates.FOREST_LIFT * exact)
        self._forest_hits[outcome.columns] += is_lifted

    def p_values(self, history: History, of_shadows: np.ndarray) -> np.ndarray:
        """Use all the runs, and go on past the best shadow."""
        return extrapolated_p_values(history.medians(), of_shadows)
