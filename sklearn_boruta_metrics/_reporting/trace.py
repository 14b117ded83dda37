"""Report on a selection while it runs."""

import multiprocessing
import sys
import threading
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from tqdm import tqdm

from .._boruta.decision import CONFIRMED, DECISION_NAMES, REJECTED
from .._boruta.loop import Boruta

_LONG_FIT = 3.0  # seconds


class Trace:
    """Prints decisions and hits, and keeps a progress bar below them."""

    def __init__(
        self,
        boruta: Boruta,
        name_of: Callable[[int], str],
        max_runs: int,
        level: int,
        progress: bool | str,
    ) -> None:
        self._boruta, self._name_of, self._max_runs, self._level = boruta, name_of, max_runs, level
        self._bar: Any = None
        self._progress = progress
        # A timer opens the automatic bar, since a single run may take minutes.
        self._timer: threading.Timer | None = None

    def __enter__(self) -> Self:
        if self._level and not self._boruta.n_runs:
            self._write("Rejected as constant", np.flatnonzero(self._boruta.decision == REJECTED))
        if self._progress != "auto":
            if self._progress:
                from tqdm.auto import tqdm as best_bar  # importing it probes for notebook widgets

                self._open_bar(best_bar)
        elif _is_watched():
            self._timer = threading.Timer(_LONG_FIT, self._open_bar, [tqdm])
            self._timer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer.join()
        if self._bar is not None:
            self._bar.close()

    def report(self, hits: np.ndarray) -> None:
        """Report the run that has just been recorded."""
        boruta = self._boruta
        if self._level >= 2:
            self._write(f"{len(hits)} hits", hits, even_if_none=True)
        if self._level >= 1:
            for decision in (CONFIRMED, REJECTED):
                is_new = (boruta.decided_in == boruta.n_runs) & (boruta.decision == decision)
                self._write(DECISION_NAMES[decision], np.flatnonzero(is_new))
        if self._bar is not None:
            self._bar.set_postfix(self._counts(), refresh=False)
            self._bar.update(boruta.n_runs - self._bar.n)

    def _write(self, what: str, columns: np.ndarray, even_if_none: bool = False) -> None:
        if len(columns) or even_if_none:
            names = ", ".join(map(self._name_of, columns.tolist()))
            with tqdm.external_write_mode():
                print(f"Run {self._boruta.n_runs}: {what}: {names or 'none'}", flush=True)

    def _open_bar(self, bar_class: Any) -> None:
        self._bar = bar_class(
            desc="Boruta",
            total=self._max_runs,
            initial=self._boruta.n_runs,
            unit="run",
            postfix=self._counts(),
            leave=self._progress != "auto",  # or a search would leave a line for each fit
        )

    def _counts(self) -> dict[str, str]:
        return {
            name.lower(): str(np.count_nonzero(self._boruta.decision == code))
            for code, name in DECISION_NAMES.items()
        }


def _is_watched() -> bool:
    """Tell whether a person sees stderr, and this fit is not one of a pool's."""
    is_worker = (
        multiprocessing.parent_process() is not None
        or threading.current_thread() is not threading.main_thread()
    )
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel.")
    is_terminal = hasattr(sys.stderr, "isatty") and sys.stderr.isatty()
    return (is_notebook or is_terminal) and not is_worker
