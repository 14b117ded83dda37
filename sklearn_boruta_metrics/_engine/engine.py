"""Put the forest's evidence beside the scans', on one scale."""

import numpy as np

from .._boruta.run import Effort, Run, Shadows
from . import sizing
from .forest.runner import ForestRunner
from .scans.scans import Scans

_LEAST_FOREST_BAR = 1.0  # a smaller Z is within the luck of the trees


class Engine:
    """Scores a column by the better of its scans and its forest Z, in standard errors.

    The forest's Z has no scale of its own, so each run's shadows give it one: matching the
    forest's best shadow is worth as much as matching the scans' best.
    """

    def __init__(self, scans: Scans, forest: ForestRunner | None, covariates: np.ndarray) -> None:
        self.forest = forest if len(scans.unclear()) else None
        self.scans, self.covariates = scans, covariates

    def seconds(self, run: Run) -> float:
        """Guess how long a run takes."""
        seconds = self.scans.seconds(len(run.shadows.sources))
        if run.effort is Effort.NONE or self.forest is None:
            return seconds
        n_seen = min(len(run.columns), max(sizing.FOREST_COLUMNS))
        return seconds + self.forest.seconds(2 * n_seen, run.effort)

    def importances(self, runs: list[Run]) -> list[np.ndarray]:
        """Answer runs that share their columns and their shadows' sources."""
        sources, seeds = runs[0].shadows
        n_sources = np.count_nonzero(seeds == seeds[0])  # any others repeat these
        all_seeds = np.concatenate([run.shadows.seeds[::n_sources] for run in runs])
        of_shadows = self.scans.of_shadows(sources[:n_sources], all_seeds).reshape(len(runs), -1)
        n_columns = len(runs[0].columns)
        scores = np.empty((len(runs), n_columns + len(sources)))
        scores[:, :n_columns] = self.scans.scores[runs[0].columns]
        scores[:, n_columns:] = of_shadows[:, : len(sources)]
        if self.forest is not None and runs[0].effort is not Effort.NONE:
            for run, of_run in zip(runs, scores, strict=True):
                self._add_forest(self.forest, run, of_run[:n_columns], of_run[n_columns:])
        return list(np.sqrt(scores, out=scores))

    def _add_forest(
        self, forest: ForestRunner, run: Run, of_columns: np.ndarray, of_shadows: np.ndarray
    ) -> None:
        """Raise the leading columns' scores to what a forest makes of them, beside its shadows."""
        is_filled = forest.table.is_filled
        # Resembling a clear column counts for as much as half of being clear.
        promise = of_columns + self.scans.clear / 2 * self.scans.is_kin[run.columns]
        n_seen = sizing.FOREST_COLUMNS[run.seed % 2 if run.effort is Effort.USUAL else 1]
        columns = _leading(promise, is_filled[run.columns], n_seen)
        if not len(columns):
            return
        shadows = _leading(of_shadows, is_filled[run.shadows.sources], max(len(columns), 5))
        chosen = Shadows(run.shadows.sources[shadows], run.shadows.seeds[shadows])
        seen = np.concatenate([run.columns[columns], self.covariates])
        z = forest.importances(run._replace(columns=seen, shadows=chosen))
        ratio = np.maximum(z[: len(columns)], 0) / z[len(seen) :].max(initial=_LEAST_FOREST_BAR)
        ratio /= self.scans.extra_luck[run.columns[columns]]
        # Far past the bar, Z tells more of the forest's size than of the evidence.
        ratio = np.minimum(ratio, np.sqrt(2 * ratio))
        of_columns[columns] = np.maximum(of_columns[columns], ratio * of_shadows.max())


def _leading(scores: np.ndarray, is_eligible: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the highest eligible scores, in their own order."""
    places = np.flatnonzero(is_eligible)
    if len(places) <= count:
        return places
    return np.sort(places[np.argpartition(-scores[places], count)[:count]])
