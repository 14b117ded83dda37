"""Let a forest speak for the columns that the scans leave undecided.

The forest's Z has no scale of its own, so shadows give it one: matching the forest's best shadow is
worth as much as matching the scans' best. A short pilot shows whether more forests are worth while.
"""

import math
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from ..._boruta.run import Run, Shadows
from ..._statistics import error_rates
from ..._support.threads import BRIEF, in_threads, threads_for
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
    priority = scores + evidence.threshold / 2 * evidence.is_correlated
    sought = _leading(columns[~is_significant], priority, sizing.FOREST_COLUMNS)
    beside = _leading(columns[is_significant], scores, sizing.FOREST_COLUMNS // 2)
    if not len(sought):
        return scores

    forests = _Forests(evidence, forest, beside, covariates)
    found, bars = forests.grow(sought, is_pilot=True)
    if not _is_promising(found, bars, scores[sought]):
        return scores

    # The pilot only picks the columns: to count it too would reward its luck.
    sought = sought[np.maximum(found.mean(axis=0), scores[sought]) > bars.mean() / 2]
    found, bars = np.empty((0, len(sought))), np.empty(0)
    for _ in range(sizing.FOREST_ROUNDS):
        more, more_bars = forests.grow(sought, is_pilot=False)
        found, bars = np.vstack([found, more]), np.append(bars, more_bars)
        if not _is_promising(found, bars, scores[sought]):
            return scores
    scores[sought] = np.maximum(scores[sought], found).mean(axis=0)
    return scores


def _is_promising(found: np.ndarray, bars: np.ndarray, scores: np.ndarray) -> bool:
    """Tell whether the forests so far bring any column near the bar, and well above its score."""
    least = np.maximum(error_rates.NEAR_THE_BAR * bars.mean(), error_rates.FOREST_LIFT * scores)
    return bool((found.mean(axis=0) > least).any())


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

    def grow(self, sought: np.ndarray, is_pilot: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the columns' scores, a row per forest, and the best shadow's for each forest."""
        scans, seen = self._scans, np.concatenate([sought, self._significant, self._covariates])
        count, n_copies = sizing.FORESTS_A_ROUND, math.ceil(_FEWEST_SHADOWS / len(scans.columns))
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
        fit, n_jobs = partial(self._runner.importances, is_pilot=is_pilot), scans.table.n_jobs
        if seconds < BRIEF:
            z = np.array(in_threads(fit, runs, threads_for(seconds, n_jobs)))
        else:
            z = np.array(Parallel(n_jobs, require="sharedmem")(map(delayed(fit), runs)))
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
