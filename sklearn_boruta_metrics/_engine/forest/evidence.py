"""Let a forest speak for the columns that the scans leave undecided.

The forest's Z has no scale of its own, so shadows give it one: matching the forest's best shadow is
worth as much as matching the scans' best. A short pilot shows whether more forests are worth while.
"""

import numpy as np
from joblib import Parallel, delayed

from ..._boruta.dispatch import BRIEF
from ..._boruta.run import Run, Shadows
from ..._statistics import error_rates
from .. import sizing
from ..scans.evidence import Evidence
from .runner import ForestRunner

_FEWEST_SHADOWS = 5


def with_forest(evidence: Evidence, forest: ForestRunner, covariates: np.ndarray) -> np.ndarray:
    """Return the columns' scores, each raised by the forests that give it more."""
    scores, columns = evidence.scores.copy(), evidence.scans.columns
    columns = columns[forest.table.is_filled[columns]]
    is_significant = scores[columns] > evidence.threshold
    # A column that resembles a significant one may count only beside it, which scans miss.
    promise = scores + evidence.threshold / 2 * evidence.is_correlated
    sought = _leading(columns[~is_significant], promise, sizing.FOREST_COLUMNS)
    beside = _leading(columns[is_significant], scores, sizing.FOREST_COLUMNS // 2)
    if not len(sought):
        return scores

    forests = _Forests(evidence, forest, beside, covariates)
    found, bars = forests.grow(sought, sizing.PILOT_FORESTS, is_pilot=True)
    means, bar = found.mean(axis=0), bars.mean()
    if (
        means > np.maximum(error_rates.PILOT_BAR * bar, error_rates.FOREST_LIFT * scores[sought])
    ).any():
        sought = sought[np.maximum(means, scores[sought]) > bar / 2]
        found, _ = forests.grow(sought, sizing.FORESTS, is_pilot=False)
        scores[sought] = np.maximum(scores[sought], found).mean(axis=0)
    return scores


class _Forests:
    def __init__(
        self,
        evidence: Evidence,
        runner: ForestRunner,
        significant: np.ndarray,
        covariates: np.ndarray,
    ) -> None:
        self._scans, self._runner = evidence.scans, runner
        self._significant, self._covariates = significant, covariates
        self._generator = np.random.PCG64(1)

    def grow(self, sought: np.ndarray, count: int, is_pilot: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the columns' scores, a row per forest, and the best shadow's for each forest."""
        scans, seen = self._scans, np.concatenate([sought, self._significant, self._covariates])
        n_copies = -(-_FEWEST_SHADOWS // len(scans.columns))
        seeds = self._generator.random_raw((count, n_copies))
        of_shadows = scans.of_shadows(scans.columns, seeds.ravel(), scans.table.n_jobs).reshape(
            count, -1
        )
        sources = np.tile(scans.columns, n_copies)
        eligible = np.flatnonzero(scans.table.is_filled[sources])
        runs = []
        for shuffles, shadow_scores in zip(seeds, of_shadows, strict=True):
            # The shadows are picked as the columns were.
            n_shadows = max(len(sought) + len(self._significant), _FEWEST_SHADOWS)
            picked = _leading(eligible, shadow_scores, n_shadows)
            shadows = Shadows(sources[picked], shuffles[picked // len(scans.columns)])
            runs.append(Run(seen, shadows, int(self._generator.random_raw())))

        seconds = count * self._runner.seconds(2 * len(seen), is_pilot)
        jobs = (delayed(self._runner.importances)(run, is_pilot) for run in runs)
        z = np.array(
            Parallel(scans.table.n_jobs if seconds > BRIEF else 1, require="sharedmem")(jobs)
        )
        best = z[:, len(seen) :].max(axis=1, keepdims=True, initial=error_rates.LEAST_FOREST_BAR)
        ratios = np.maximum(z[:, : len(sought)], 0) / best / scans.excess_variance[sought]
        # Far past the bar, Z tells more of the forest's size than of the evidence.
        ratios, bars = np.minimum(ratios, np.sqrt(2 * ratios)), of_shadows.max(axis=1)
        return ratios * bars[:, None], bars


def _leading(members: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """Return the members with the highest scores, in their own order."""
    if len(members) <= count:
        return members
    return np.sort(members[np.argpartition(-scores[members], count)[:count]])
