"""Hand runs to joblib's workers."""

import math
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import Any

import joblib
import numpy as np
from sklearn.utils import parallel as sklearn_parallel

from .._support.threads import BRIEF, in_threads, threads_for
from .run import Importance, Run

# Runs are bundled up to so many seconds. Longer tasks waste more when the loop stops.
_IN_A_THREAD, _IN_A_PROCESS = 0.002, 0.1


class Dispatcher:
    """Evaluates batches of runs on the active joblib backend."""

    def __init__(self, importance: Importance, n_jobs: int) -> None:
        self._importance, self._n_jobs = importance, n_jobs
        self._prefer = "threads" if importance.releases_gil else None
        backend, _ = joblib.parallel.get_active_backend(prefer=self._prefer)
        self._uses_threads = getattr(backend, "uses_threads", False)
        self._return_as = "generator" if backend.supports_return_generator else "list"
        self._payload: Any = importance
        if n_jobs > 1 and hasattr(backend, "client"):
            # Left to itself, joblib would send the table to one Dask worker anew for each batch,
            # and lose the fit with that worker.
            self._payload = backend.client.scatter(importance, broadcast=True, hash=False)

    def __call__(self, runs: list[Run], is_wanted: Callable[[], bool]) -> Iterable[np.ndarray]:
        """Yield the runs' importances in order. No task starts once they are not wanted."""
        seconds = self._importance.seconds(runs[0])
        n_jobs, is_brief = self._n_jobs, self._uses_threads and len(runs) * seconds < BRIEF
        if is_brief:
            n_jobs = threads_for(len(runs) * seconds, n_jobs)
        task_seconds = _IN_A_THREAD if self._uses_threads or n_jobs == 1 else _IN_A_PROCESS
        unit = self._importance.runs_per_task
        most_per_task = unit * max(int(task_seconds / seconds / unit), 1)
        n_rounds = math.ceil(len(runs) / (n_jobs * most_per_task))
        per_task = most_per_task if n_rounds > 2 else math.ceil(len(runs) / (n_jobs * n_rounds))
        starts = range(0, len(runs), per_task)
        tasks = (runs[start : start + per_task] for start in starts if is_wanted())
        if n_jobs == 1 or is_brief:
            rounds = iter(lambda: list(islice(tasks, n_jobs)), [])
            answers = (in_threads(self._importance, some, n_jobs) for some in rounds)
            return chain.from_iterable(chain.from_iterable(answers))

        # scikit-learn's wrappers pass on its configuration, which the built-in engine never reads,
        # and reset the warning filters, which threads share.
        library = joblib if self._importance.releases_gil else sklearn_parallel
        pool = library.Parallel(
            n_jobs,
            prefer=self._prefer,
            return_as=self._return_as,
            batch_size=1,
            pre_dispatch=n_jobs,  # a longer queue is wasted if the loop stops
        )
        answers = pool(library.delayed(_evaluate)(self._payload, task) for task in tasks)
        return chain.from_iterable(answers)


def _evaluate(payload: Any, runs: list[Run]) -> list[np.ndarray]:
    # If a cluster shrinks to one core, joblib calls this on the client, with the future unresolved.
    importance = payload if callable(payload) else payload.result()
    return importance(runs)
