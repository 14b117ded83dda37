"""Answer runs from evidence that is gathered once: only the shadows change from run to run."""

import numpy as np

from .._boruta.decision import Rules
from .._boruta.history import History
from .._boruta.run import Importance, Run, Schedule
from .._boruta.significance import extrapolated_p_values
from .lanes import WIDTH
from .scans.scans import Scans

_LONG_BATCH = 128


class Engine(Importance):
    """Gives each column its score, and scans each run's shadows. All are in standard errors."""

    releases_gil = True

    def __init__(self, scans: Scans, scores: np.ndarray) -> None:
        self.scans, self.scores = scans, scores
        self.runs_per_task = max(WIDTH // max(scans.n_views, 1), 1)

    def schedule(self, rules: Rules) -> Schedule:
        """Return the schedule of a new selection."""
        return EngineSchedule(rules, self.usable)

    def runs_for_rate(self, fdr: float | None) -> int:
        """Ask for no runs, as the p-values go on past the shadows."""
        return 0

    def seconds(self, run: Run) -> float:
        """Guess how long a run takes."""
        return self.scans.seconds(len(run.shadows.sources))

    def __call__(self, runs: list[Run]) -> list[np.ndarray]:
        """Answer runs that share their columns and their shadows' sources."""
        sources, seeds = runs[0].shadows
        n_sources = np.count_nonzero(seeds == seeds[0])  # any others repeat these
        all_seeds = np.concatenate([run.shadows.seeds[::n_sources] for run in runs])
        of_shadows = self.scans.of_shadows(sources[:n_sources], all_seeds).reshape(len(runs), -1)
        n_columns = len(runs[0].columns)
        scores = np.empty((len(runs), n_columns + len(sources)))
        scores[:, :n_columns] = self.scores[runs[0].columns]
        scores[:, n_columns:] = of_shadows[:, : len(sources)]
        return list(np.sqrt(scores, out=scores))


class EngineSchedule(Schedule):
    """Scans are cheap and on one scale: any run can shadow every column, and all runs compare."""

    def __init__(self, rules: Rules, usable: np.ndarray) -> None:
        self.first_batch, self._rules, self._usable = rules.runs_to_decide, rules, usable

    def start_batch(self, in_play: np.ndarray, n_runs: int) -> np.ndarray:
        """Keep the rejected columns' shadows, if the bar is held."""
        return np.flatnonzero(self._usable) if self._rules.holds_bar else in_play

    def batch_size(self, n_runs: int) -> int:
        """If no shadow ever leaves, send the workers many runs at once."""
        return _LONG_BATCH if self._rules.holds_bar else super().batch_size(n_runs)

    def p_values(self, history: History, of_shadows: np.ndarray) -> np.ndarray:
        """Use all the runs, and go on past the best shadow."""
        return extrapolated_p_values(history.medians(), of_shadows)
