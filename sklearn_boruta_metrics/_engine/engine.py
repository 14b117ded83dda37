"""Put the forest's evidence beside the scans', on one scale."""

import numpy as np

from .._boruta.decision import Rules
from .._boruta.run import Importance, Run, Schedule, Shadows
from .._statistics import error_rates
from . import sizing
from .forest.runner import ForestRunner
from .lanes import WIDTH
from .scans.evidence import Evidence
from .schedule import Effort, EngineSchedule


class Engine(Importance):
    """Scores a column by the better of its scans and its forest Z, in standard errors.

    The forest's Z has no scale of its own, so each run's shadows give it one: matching the
    forest's best shadow is worth as much as matching the scans' best.
    """

    releases_gil = True

    def __init__(
        self, evidence: Evidence, forest: ForestRunner | None, covariates: np.ndarray
    ) -> None:
        self.evidence, self.scans, self.covariates = evidence, evidence.scans, covariates
        is_settled = (evidence.scores[self.scans.columns] > evidence.threshold).all()
        self.forest = None if is_settled else forest
        self.runs_per_task = max(WIDTH // max(self.scans.n_views, 1), 1)

    def schedule(self, rules: Rules) -> Schedule:
        """Return the schedule of a new selection."""
        return EngineSchedule(rules, self.usable, np.sqrt(self.evidence.scores))

    def seconds(self, run: Run) -> float:
        """Guess how long a run takes."""
        seconds = self.scans.seconds(len(run.shadows.sources))
        if run.options is Effort.NONE or self.forest is None:
            return seconds
        n_seen = min(len(run.columns), max(sizing.FOREST_COLUMNS))
        return seconds + self.forest.seconds(2 * n_seen, run.options)

    def __call__(self, runs: list[Run]) -> list[np.ndarray]:
        """Answer runs that share their columns and their shadows' sources."""
        sources, seeds = runs[0].shadows
        n_sources = np.count_nonzero(seeds == seeds[0])  # any others repeat these
        all_seeds = np.concatenate([run.shadows.seeds[::n_sources] for run in runs])
        of_shadows = self.scans.of_shadows(sources[:n_sources], all_seeds).reshape(len(runs), -1)
        n_columns = len(runs[0].columns)
        scores = np.empty((len(runs), n_columns + len(sources)))
        scores[:, :n_columns] = self.evidence.scores[runs[0].columns]
        scores[:, n_columns:] = of_shadows[:, : len(sources)]
        if self.forest is not None and runs[0].options is not Effort.NONE:
            for run, of_run in zip(runs, scores, strict=True):
                self._add_forest(self.forest, run, of_run[:n_columns], of_run[n_columns:])
        return list(np.sqrt(scores, out=scores))

    def _add_forest(
        self, forest: ForestRunner, run: Run, of_columns: np.ndarray, of_shadows: np.ndarray
    ) -> None:
        """Raise the leading columns' scores to what a forest makes of them, beside its shadows."""
        is_filled = forest.table.is_filled
        # A column that resembles a significant one may count only beside it, which scans miss.
        head_start = self.evidence.threshold / 2 * self.evidence.is_correlated[run.columns]
        n_seen = sizing.FOREST_COLUMNS[run.seed % 2 if run.options is Effort.USUAL else 1]
        columns = _leading(of_columns + head_start, is_filled[run.columns], n_seen)
        if not len(columns):
            return
        shadows = _leading(of_shadows, is_filled[run.shadows.sources], max(len(columns), 5))
        chosen = Shadows(run.shadows.sources[shadows], run.shadows.seeds[shadows])
        seen = np.concatenate([run.columns[columns], self.covariates])
        z = forest.importances(run._replace(columns=seen, shadows=chosen))
        bar = z[len(seen) :].max(initial=error_rates.LEAST_FOREST_BAR)
        ratio = np.maximum(z[: len(columns)], 0) / bar
        ratio /= self.scans.excess_variance[run.columns[columns]]
        # Far past the bar, Z tells more of the forest's size than of the evidence.
        ratio = np.minimum(ratio, np.sqrt(2 * ratio))
        of_columns[columns] = np.maximum(of_columns[columns], ratio * of_shadows.max())


def _leading(scores: np.ndarray, is_eligible: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the highest eligible scores, in their own order."""
    places = np.flatnonzero(is_eligible)
    if len(places) <= count:
        return places
    return np.sort(places[np.argpartition(-scores[places], count)[:count]])
