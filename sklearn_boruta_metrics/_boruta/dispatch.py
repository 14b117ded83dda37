"""Hand runs to joblib's workers."""

from collections.abc import Iterable
from typing import Any

import joblib
import numpy as np
from sklearn.utils import parallel as sklearn_parallel

from .run import Importance, Run

_BRIEF = 0.02  # seconds: joblib checks on its workers every 10 ms


class Dispatcher:
    """Evaluates batches of runs on the active joblib backend, a run to a task."""

    def __init__(self, importance: Importance, n_jobs: int) -> None:
        self._importance, self._n_jobs = importance, n_jobs
        self._prefer = "threads" if importance.releases_gil else None
        backend, _ = joblib.parallel.get_active_backend(prefer=self._prefer)
        self._uses_threads = getattr(backend, "uses_threads", False)
        self._payload: Any = importance
        if n_jobs > 1 and hasattr(backend, "client"):
            # Left to itself, joblib would send the table to one Dask worker anew for each batch,
            # and lose the fit with that worker.
            self._payload = backend.client.scatter(importance, broadcast=True, hash=False)

    def __call__(self, runs: Iterable[Run], n_runs: int, n_columns: int) -> Iterable[np.ndarray]:
        """Yield the runs' importances in order."""
        seconds = self._importance.seconds(n_columns)
        if self._n_jobs == 1 or (self._uses_threads and n_runs * seconds < _BRIEF):
            return map(self._importance, runs)
        # scikit-learn's wrappers pass on its configuration, which the built-in forest never reads,
        # and reset the warning filters, which threads share.
        library = joblib if self._importance.releases_gil else sklearn_parallel
        pool = library.Parallel(
            self._n_jobs,
            prefer=self._prefer,
            return_as="generator",
            batch_size=1,
            # A queue keeps workers busy, but is wasted if the loop stops.
            pre_dispatch=self._n_jobs * (2 if seconds < _BRIEF else 1),
        )
        return pool(library.delayed(_evaluate)(self._payload, run) for run in runs)


def _evaluate(payload: Any, run: Run) -> np.ndarray:
    # If a cluster shrinks to one core, joblib calls this on the client, with the future unresolved.
    importance = payload if callable(payload) else payload.result()
    return importance(run)
