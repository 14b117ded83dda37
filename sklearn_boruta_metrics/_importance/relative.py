"""Importances that come from one fit a run, and so are relative to what else is in that fit."""

from abc import abstractmethod

import numpy as np

from .._boruta.decision import Rules
from .._boruta.history import History
from .._boruta.run import Importance, Outcome, Run, Schedule, Shadows
from .._boruta.significance import p_values


class RelativeImportance(Importance):
    """The base of a model's, a callable's or a lone forest's importances."""

    @abstractmethod
    def measure(self, run: Run) -> np.ndarray:
        """Return the importance of each of the run's columns, then of each of its shadows."""

    def __call__(self, runs: list[Run]) -> list[np.ndarray]:
        """Answer the runs one by one."""
        return list(map(self.measure, runs))

    def schedule(self, rules: Rules) -> Schedule:
        """Return the schedule of a new selection."""
        return RelativeSchedule(rules, len(self.usable))


class RelativeSchedule(Schedule):
    """Shadows cost as much as columns do, so they leave with them.

    To hold the bar, each early run's best shadow comes back in later runs, in rotation. Importances
    rise as rivals leave, so no column leaves during the early runs, and only those give p-values.
    """

    def __init__(self, rules: Rules, n_columns: int) -> None:
        self.first_batch, self._rules = rules.n_early_runs, rules
        self._early_history = History(n_columns)
        self._best_shadows: list[Shadows] = []

    def start_batch(self, in_play: np.ndarray, n_runs: int) -> np.ndarray:
        """Return the columns in play."""
        return in_play

    def complete(self, run: Run, number: int) -> Run:
        """Add the best shadow of an early run."""
        if not self._rules.holds_bar or number < self._rules.n_early_runs:
            return run
        held = self._best_shadows[number % self._rules.n_early_runs]
        parts = zip(run.shadows, held, strict=True)
        return run._replace(shadows=Shadows(*map(np.concatenate, parts)))

    def record(self, run: Run, number: int, outcome: Outcome) -> None:
        """Remember an early run."""
        if number < self._rules.n_early_runs:
            best = [outcome.of_shadows.argmax()]
            self._best_shadows.append(Shadows(run.shadows.sources[best], run.shadows.seeds[best]))
            self._early_history.add(*outcome)

    def p_values(self, history: History, of_shadows: np.ndarray) -> np.ndarray:
        """Use only the early runs, since importances rise afterwards."""
        self._early_history.summarise()
        return p_values(self._early_history.medians(), of_shadows)
