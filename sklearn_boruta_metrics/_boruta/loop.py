"""The Boruta loop: plan runs, count hits, and stop."""

from collections.abc import Callable, Iterable
from itertools import takewhile

import numpy as np

from .decision import CONFIRMED, DECISION_NAMES, REJECTED, TENTATIVE, HitTest
from .history import STATISTICS, History
from .run import Run, Shadows

_MIN_SHADOWS = 5
_BATCH_RUNS = (8, 32)  # batches after the first double in size between these bounds

# Answers runs in order, and may work ahead. It is told their number and the number of columns.
Evaluate = Callable[[Iterable[Run], int, int], Iterable[np.ndarray]]


class Boruta:
    """The state of a selection, which can be carried on from any run.

    Runs go out in batches that share their columns. The batches depend on nothing but the
    decisions, so neither the number of workers nor a pause changes the result.

    Parameters
    ----------
    usable : ndarray of bool
        The columns to test. The others are rejected before the first run.
    level : float
        The level of each binomial test, after any correction.
    hold_bar : bool
        Whether the best shadow of each run of the first batch comes back in later runs.
    seed : int
        Decides every run, together with the run's number.
    """

    def __init__(self, usable: np.ndarray, level: float, hold_bar: bool, seed: int) -> None:
        self.test, self.hold_bar, self.seed = HitTest(level), hold_bar, seed
        self.runs_to_decide = self.test.runs_to_decide
        self.decision = np.where(usable, TENTATIVE, REJECTED).astype(np.int8)
        self.decided_in = np.zeros(len(usable), np.int64)
        self.hits = np.zeros(len(usable), np.int64)
        self.history = History(len(usable))
        self._winners: list[Shadows] = []
        self._in_play = np.flatnonzero(usable)
        self._batch_end = self.runs_to_decide

    @property
    def n_runs(self) -> int:
        """The number of runs made."""
        return len(self.history)

    def advance(
        self,
        evaluate: Evaluate,
        max_runs: int,
        early_stopping: bool,
        on_run: Callable[[np.ndarray], None],
    ) -> str:
        """Run until there is a reason to stop, and return it. `on_run` gets each run's hits."""
        reason = self._stop_reason(max_runs, early_stopping)

        def is_wanted(_: Run) -> bool:
            return reason is None

        while reason is None:
            runs = self._plan_batch(max_runs)
            answers = evaluate(takewhile(is_wanted, runs), len(runs), len(self._in_play))
            # Answers that are under way at the stop are drained: cancelling would kill workers.
            for importances, run in zip(answers, runs, strict=False):
                if reason is None:
                    on_run(self._record(run, importances))
                    reason = self._stop_reason(max_runs, early_stopping)
        self.history.summarise()
        return reason

    def decision_names(self) -> np.ndarray:
        """Return each column's decision as a word."""
        return np.array([DECISION_NAMES[decision] for decision in self.decision.tolist()])

    def hit_share(self) -> np.ndarray:
        """Return the share of its own runs in which each column was a hit."""
        runs = np.where(self.decision == REJECTED, self.decided_in, self.n_runs)
        return self.hits / np.maximum(runs, 1)

    def median_importance(self) -> np.ndarray:
        """Return each column's median importance; -inf if it was in no run."""
        return np.nan_to_num(self.history.statistics[:, STATISTICS.index("median")], nan=-np.inf)

    def ranking(self) -> np.ndarray:
        """Rank confirmed columns 1, the rest from 2: by decision, hit share, then importance."""
        order = np.lexsort((-self.median_importance(), -self.hit_share(), -self.decision))
        ranks = np.ones(len(order), np.int64)
        rest = order[self.decision[order] != CONFIRMED]
        ranks[rest] = np.arange(len(rest)) + 2
        return ranks

    def passes_rough_fix(self) -> np.ndarray:
        """Mark the tentative columns whose median importance beats the best shadow's, and 0."""
        bar = np.median(self.history.of_shadows()[:, 0]) if self.n_runs else 0.0
        return (self.decision == TENTATIVE) & (self.median_importance() > max(bar, 0.0))

    def _plan_batch(self, max_runs: int) -> list[Run]:
        if self.n_runs == self._batch_end:
            self._in_play = np.flatnonzero(self.decision != REJECTED)
            self._batch_end += int(np.clip(self.n_runs - self.runs_to_decide, *_BATCH_RUNS))
        fresh = np.resize(self._in_play, max(len(self._in_play), _MIN_SHADOWS))
        return [
            self._plan_run(number, fresh)
            for number in range(self.n_runs, min(self._batch_end, max_runs))
        ]

    def _plan_run(self, number: int, sources: np.ndarray) -> Run:
        seeds = np.random.PCG64([self.seed, number]).random_raw(len(sources) + 1) | np.uint64(1)
        shadows = Shadows(sources, seeds[1:])
        if self.hold_bar and number >= self.runs_to_decide:
            held = self._winners[number % self.runs_to_decide]
            shadows = Shadows(*map(np.concatenate, zip(shadows, held, strict=True)))
        return Run(self._in_play, shadows, int(seeds[0]))

    def _record(self, run: Run, importances: np.ndarray) -> np.ndarray:
        of_columns, of_shadows = importances[: len(run.columns)], importances[len(run.columns) :]
        if self.n_runs < self.runs_to_decide:
            best = [np.argmax(of_shadows)]
            self._winners.append(Shadows(run.shadows.sources[best], run.shadows.seeds[best]))

        # A column rejected earlier in the batch was still fitted, but no longer counts.
        counts = self.decision[run.columns] != REJECTED
        columns, of_columns = run.columns[counts], of_columns[counts]
        self.history.add(columns, of_columns, of_shadows)
        hit = columns[of_columns > max(of_shadows.max(), 0.0)]
        self.hits[hit] += 1

        undecided = columns[self.decision[columns] == TENTATIVE]
        self.decision[undecided] = self.test.decide(self.hits[undecided], self.n_runs)
        self.decided_in[undecided[self.decision[undecided] != TENTATIVE]] = self.n_runs
        return hit

    def _stop_reason(self, max_runs: int, early_stopping: bool) -> str | None:
        undecided = self.decision == TENTATIVE
        if not undecided.any():
            return "all_decided"
        if self.n_runs >= max_runs:
            return "max_runs"
        if early_stopping and self.n_runs >= self.runs_to_decide:
            most_hits = self.hits[undecided].max()
            if self.test.is_hopeless(most_hits, self.n_runs, max_runs):
                return "early_stopping"
        return None
