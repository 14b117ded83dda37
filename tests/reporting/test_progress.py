"""When the progress bar shows itself."""

import io
import sys
import threading
import time

import pytest
from joblib import Parallel, delayed

from helpers import correlation, fit
from sklearn_boruta_metrics._reporting import trace


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


def shown_on(stream, table, long_fit=0, **parameters):
    """Return what a fit had written during its first run, which waits a moment for a bar."""
    written = []

    def importance(X, y):
        deadline = time.monotonic() + 0.3
        while not written and not stream.getvalue() and time.monotonic() < deadline:
            time.sleep(0.005)
        written.append(stream.getvalue())
        return correlation(X, y)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        patch.setattr(trace, "_LONG_FIT", long_fit)
        fit(*table, importance=importance, **parameters)
    return written[0]


@pytest.mark.parametrize("stream", [Terminal, Notebook])
def test_a_long_fit_shows_a_bar_before_a_run_ends(stream, table):
    assert "Boruta" in shown_on(stream(), table)


def test_logs_short_fits_and_those_who_decline_see_none(table):
    for stream, settings in [
        (io.StringIO(), {}),
        (Terminal(), {"progress": False}),
        (Terminal(), {"long_fit": 60}),
    ]:
        shown_on(stream, table, **settings)
        assert not stream.getvalue()
    assert not any(isinstance(thread, threading.Timer) for thread in threading.enumerate())


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_are_silent(backend):
    def is_watched():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stderr", type("Terminal", (), {"isatty": lambda _: True})())
            return trace._is_watched()

    assert is_watched()
    assert Parallel(2, backend=backend)([delayed(is_watched)()]) == [False]
