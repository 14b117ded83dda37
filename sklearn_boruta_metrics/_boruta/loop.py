"""The Boruta loop: plan runs, count hits, and stop."""

from collections.abc import Callable, Iterable

import numpy as np

from .decision import CONFIRMED, DECISION_NAMES, REJECTED, TENTATIVE, HitTest
from .history import STATISTICS, History
from .run import Effort, Run, Shadows
from .significance import p_values

_MIN_SHADOWS = 5
_BATCH_RUNS = (8, 32)  # batches after the first double in size between these bounds
# More effort goes on while a column has hits in this share of the runs that its exact score lacks,
# and by a wide margin. A narrow one would mostly reward the same luck twice.
_OWED_SHARE, _WIDE_MARGIN = 0.2, 1.4

# Answers runs in order, and may work ahead for as long as the callable says that they are wanted.
Evaluate = Callable[[list[Run], Callable[[], bool]], Iterable[np.ndarray]]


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
        Whether the bar stays at the best shadow of all the columns. With `exact` scores, rejected
        columns keep their shadows. Otherwise each early run's best shadow comes back in later runs.
    seed : int
        Decides every run, together with the run's number.
    exact : ndarray or None
        See `Importance.exact`.
    min_runs : int
        The fewest early runs: those with a shadow of every column, which give the p-values.
    """

    def __init__(
        self,
        usable: np.ndarray,
        level: float,
        hold_bar: bool,
        seed: int,
        exact: np.ndarray | None = None,
        min_runs: int = 0,
    ) -> None:
        self.usable, self.hold_bar, self.seed, self.exact = usable, hold_bar, seed, exact
        self.test = HitTest(level)
        self.runs_to_decide = self.test.runs_to_decide
        self.n_early_runs = max(self.runs_to_decide, min_runs)
        self.decision = np.where(usable, TENTATIVE, REJECTED).astype(np.int8)
        self.decided_in = np.zeros(len(usable), np.int64)
        self.hits = np.zeros(len(usable), np.int64)
        self.history = History(len(usable))
        self._owed_hits = np.zeros(len(usable), np.int64)
        self._winners: list[Shadows] = []
        self._early_shadows: list[np.ndarray] = []
        self._early_medians = self.median_importance()
        self._in_play, self._effort = np.flatnonzero(usable), Effort.USUAL
        self._copied = self._in_play
        # Exact scores can have every column's shadow in any run, so their early runs need not wait.
        self._first_batch = self.n_early_runs if exact is None else self.runs_to_decide
        self._batch_end = self._first_batch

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
            if self.exact is None and self.n_runs <= self.n_early_runs:
                self.history.summarise()
                self._early_medians = self.median_importance()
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

    def p_values(self) -> np.ndarray:
        """Place each column's median importance among the shadows of the early runs.

        A model's importances rise as rivals leave, so only its early runs compare. Exact scores
        tie all runs to one scale.
        """
        medians = self._early_medians if self.exact is None else self.median_importance()
        return p_values(medians, np.ravel(self._early_shadows))

    def _start_batch(self) -> None:
        self._batch_end += int(np.clip(self.n_runs - self._first_batch, *_BATCH_RUNS))
        self._in_play = np.flatnonzero(self.usable & (self.decision != REJECTED))
        if self.exact is None or not (self.hold_bar or self.n_runs < self.n_early_runs):
            self._copied = self._in_play
        if self.exact is not None:
            is_owed = self._owed_hits[self._in_play] >= _OWED_SHARE * self.n_runs
            self._effort = Effort.MORE if is_owed.any() else Effort.NONE

    def _plan_batch(self, max_runs: int) -> list[Run]:
        if self.n_runs == self._batch_end:
            self._start_batch()
        # A column that has to supply several shadows is shuffled differently for each.
        n_shadows = max(len(self._copied), _MIN_SHADOWS)
        sources = np.resize(self._copied, n_shadows)
        shuffle = np.arange(_MIN_SHADOWS) // len(self._copied) if n_shadows == _MIN_SHADOWS else 0

        numbers = range(self.n_runs, min(self._batch_end, max_runs))
        generator = np.random.PCG64(self.seed).advance(self.n_runs * (_MIN_SHADOWS + 1))
        all_seeds = generator.random_raw((len(numbers), _MIN_SHADOWS + 1))
        runs = []
        for number, seeds in zip(numbers, all_seeds, strict=True):
            shadows = Shadows(sources, np.broadcast_to(seeds[shuffle], n_shadows))
            if self.hold_bar and self.exact is None and number >= self.n_early_runs:
                held = self._winners[number % self.n_early_runs]
                shadows = Shadows(*map(np.concatenate, zip(shadows, held, strict=True)))
            runs.append(Run(self._in_play, shadows, int(seeds[-1]), self._effort))
        return runs

    def _record(self, run: Run, importances: np.ndarray) -> np.ndarray:
        of_columns, of_shadows = importances[: len(run.columns)], importances[len(run.columns) :]
        best = of_shadows.argmax()
        if self.n_runs < self.n_early_runs:
            self._winners.append(Shadows(run.shadows.sources[[best]], run.shadows.seeds[[best]]))
            self._early_shadows.append(of_shadows.copy())

        # A column rejected earlier in the batch was still fitted, but no longer counts.
        counts = self.decision[run.columns] != REJECTED
        columns, of_columns = run.columns[counts], of_columns[counts]
        self.history.add(columns, of_columns, of_shadows)
        bar = max(of_shadows[best], 0.0)
        is_hit = of_columns > bar
        hit = columns[is_hit]
        self.hits[hit] += 1
        if self.exact is not None and run.effort is not Effort.NONE:
            exact = self.exact[hit]
            self._owed_hits[hit] += (exact <= bar) & (of_columns[is_hit] > _WIDE_MARGIN * exact)

        undecided = columns[self.decision[columns] == TENTATIVE]
        verdict = self.test.decide(self.hits[undecided], self.n_runs)
        self.decision[undecided] = verdict
        self.decided_in[undecided[verdict != TENTATIVE]] = self.n_runs
        return hit

    def _stop_reason(self, max_runs: int, early_stopping: bool) -> str | None:
        hits_of_undecided = self.hits[self.decision == TENTATIVE]
        if self.n_runs < min(self.n_early_runs, max_runs) and len(self._copied):
            return None
        if not len(hits_of_undecided):
            return "all_decided"
        if self.n_runs >= max_runs:
            return "max_runs"
        if early_stopping and self.test.is_hopeless(hits_of_undecided.max(), self.n_runs, max_runs):
            return "early_stopping"
        return None
