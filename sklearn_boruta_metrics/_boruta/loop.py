"""The Boruta loop: plan runs, count hits, and stop."""

from collections.abc import Callable, Iterable

import numpy as np

from .decision import CONFIRMED, DECISION_NAMES, REJECTED, TENTATIVE, Rules
from .history import History
from .run import Outcome, Run, Schedule, Shadows

_MIN_SHADOWS = 5

# Answers runs in order, and may work ahead for as long as the callable says that they are wanted.
type Evaluate = Callable[[list[Run], Callable[[], bool]], Iterable[np.ndarray]]


class Boruta:
    """The state of a selection, which can be carried on from any run.

    Runs go out in batches that share their columns. The batches depend on nothing but the
    decisions, so neither the number of workers nor a pause changes the result.

    Parameters
    ----------
    usable : ndarray of bool
        The columns to test. The others are rejected before the first run.
    rules : Rules
    schedule : Schedule
        The importance's say in which shadows each run has.
    seed : int
        Decides every run, together with the run's number.
    """

    def __init__(self, usable: np.ndarray, rules: Rules, schedule: Schedule, seed: int) -> None:
        self.usable, self.rules, self._schedule, self.seed = usable, rules, schedule, seed
        self.decision = np.where(usable, TENTATIVE, REJECTED).astype(np.int8)
        self.decided_in = np.zeros(len(usable), np.int64)
        self.hits = np.zeros(len(usable), np.int64)
        self.history = History(len(usable))
        self._early_shadows: list[np.ndarray] = []
        self._in_play = np.flatnonzero(usable)
        self._shadowed = schedule.start_batch(self._in_play, 0)
        self._batch_end = schedule.first_batch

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

        def is_wanted() -> bool:
            return reason is None

        while reason is None:
            runs = self._plan_batch(max_runs)
            answers = evaluate(runs, is_wanted)
            # Answers that are under way at the stop are drained: cancelling would kill workers.
            for importances, run in zip(answers, runs, strict=False):
                if reason is None:
                    on_run(self._record(run, importances))
                    reason = self._stop_reason(max_runs, early_stopping)
        self.history.summarise()
        return reason

    def decision_names(self) -> np.ndarray:
        """Return each column's decision as a word."""
        names = np.array([DECISION_NAMES[code] for code in (REJECTED, TENTATIVE, CONFIRMED)])
        return names[self.decision - REJECTED]

    def hit_share(self) -> np.ndarray:
        """Return the share of its own runs in which each column was a hit."""
        runs = np.where(self.decision == REJECTED, self.decided_in, self.n_runs)
        return self.hits / np.maximum(runs, 1)

    def ranking(self) -> np.ndarray:
        """Rank confirmed columns 1, the rest from 2: by decision, hit share, then importance."""
        order = np.lexsort((-self.history.medians(), -self.hit_share(), -self.decision))
        ranks = np.ones(len(order), np.int64)
        rest = order[self.decision[order] != CONFIRMED]
        ranks[rest] = np.arange(len(rest)) + 2
        return ranks

    def passes_rough_fix(self) -> np.ndarray:
        """Mark the tentative columns whose median importance beats the best shadow's, and 0."""
        bar = np.median(self.history.of_shadows()[:, 0]) if self.n_runs else 0.0
        return (self.decision == TENTATIVE) & (self.history.medians() > max(bar, 0.0))

    def p_values(self) -> np.ndarray:
        """Place each column's median importance among the shadows of the early runs."""
        return self._schedule.p_values(self.history, np.ravel(self._early_shadows))

    @property
    def least_counted_p_value(self) -> float:
        """That of a column which beats every early shadow, if nothing is extrapolated."""
        return 1 / (1 + sum(map(len, self._early_shadows)))

    def _plan_batch(self, max_runs: int) -> list[Run]:
        if self.n_runs == self._batch_end:
            self._batch_end += self._schedule.batch_size(self.n_runs)
            self._in_play = np.flatnonzero(self.usable & (self.decision != REJECTED))
            self._shadowed = self._schedule.start_batch(self._in_play, self.n_runs)
        # A column that has to supply several shadows is shuffled differently for each.
        n_shadows = max(len(self._shadowed), _MIN_SHADOWS)
        sources = np.resize(self._shadowed, n_shadows)
        shuffle = np.arange(_MIN_SHADOWS) // len(self._shadowed) if n_shadows == _MIN_SHADOWS else 0

        numbers = range(self.n_runs, min(self._batch_end, max_runs))
        generator = np.random.PCG64(self.seed).advance(self.n_runs * (_MIN_SHADOWS + 1))
        all_seeds = generator.random_raw((len(numbers), _MIN_SHADOWS + 1))
        runs = []
        by_shadows = np.broadcast_to(all_seeds[:, np.ravel(shuffle)], (len(numbers), n_shadows))
        for number, by_shadow, seed in zip(numbers, by_shadows, all_seeds[:, -1], strict=True):
            shadows = Shadows(sources, by_shadow)
            runs.append(self._schedule.complete(Run(self._in_play, shadows, int(seed)), number))
        return runs

    def _record(self, run: Run, importances: np.ndarray) -> np.ndarray:
        of_columns, of_shadows = importances[: len(run.columns)], importances[len(run.columns) :]
        # A column rejected earlier in the batch was still fitted, but no longer counts.
        counts = self.decision[run.columns] != REJECTED
        columns = run.columns[counts]
        outcome = Outcome(columns, of_columns[counts], of_shadows)
        if self.n_runs < self.rules.n_early_runs:
            self._early_shadows.append(of_shadows.copy())
        self._schedule.record(run, self.n_runs, outcome)
        self.history.add(*outcome)
        hit = columns[outcome.of_columns > outcome.bar]
        self.hits[hit] += 1

        undecided = columns[self.decision[columns] == TENTATIVE]
        verdict = self.rules.decide(self.hits[undecided], self.n_runs)
        self.decision[undecided] = verdict
        self.decided_in[undecided[verdict != TENTATIVE]] = self.n_runs
        return hit

    def _stop_reason(self, max_runs: int, early_stopping: bool) -> str | None:
        undecided_hits = self.hits[self.decision == TENTATIVE]
        if self.n_runs < min(self.rules.n_early_runs, max_runs) and len(self._shadowed):
            return None
        if not len(undecided_hits):
            return "all_decided"
        if self.n_runs >= max_runs:
            return "max_runs"
        if early_stopping and self.rules.is_hopeless(undecided_hits.max(), self.n_runs, max_runs):
            return "early_stopping"
        return None
