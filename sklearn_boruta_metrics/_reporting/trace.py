"""Report on a selection while it runs."""

import time
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from tqdm import tqdm

from .._boruta.decision import CONFIRMED, DECISION_NAMES, REJECTED
from .._boruta.loop import Boruta

_LONG_FIT = 1.0  # seconds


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
        if progress == "auto":
            self._bar_due = time.monotonic() + _LONG_FIT if level else np.inf
        else:
            self._bar_due = -np.inf if progress else np.inf

    def __enter__(self) -> Self:
        if self._level and not self._boruta.n_runs:
            self._write("Rejected as constant", np.flatnonzero(self._boruta.decision == REJECTED))
        self._update_bar()
        return self

    def __exit__(self, *exception: object) -> None:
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
        self._update_bar()

    def _write(self, what: str, columns: np.ndarray, even_if_none: bool = False) -> None:
        if len(columns) or even_if_none:
            names = ", ".join(map(self._name_of, columns.tolist()))
            with tqdm.external_write_mode():
                print(f"Run {self._boruta.n_runs}: {what}: {names or 'none'}", flush=True)

    def _update_bar(self) -> None:
        if time.monotonic() < self._bar_due:
            return
        decision, n_runs = self._boruta.decision, self._boruta.n_runs
        counts = {
            name.lower(): str(np.count_nonzero(decision == code))
            for code, name in DECISION_NAMES.items()
        }
        if self._bar is None:
            from tqdm.auto import tqdm as bar  # importing it probes for notebook widgets

            self._bar = bar(
                desc="Boruta", total=self._max_runs, initial=n_runs, unit="run", postfix=counts
            )
        self._bar.set_postfix(counts, refresh=False)
        self._bar.update(n_runs - self._bar.n)
