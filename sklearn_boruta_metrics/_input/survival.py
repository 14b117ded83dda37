"""Recognise a survival target: a structured array of an event and a time."""

from typing import Any

import numpy as np

from .cells import read_array


def read_survival(y: Any, task: str) -> np.ndarray | None:
    """Return a row of events (0 or 1) and a row of times, or None if y is something else."""
    fields = _event_and_time(y)
    if fields is None:
        if task == "survival":
            raise ValueError(
                'task="survival" needs y to be a structured array of two fields, a boolean event '
                "and a numeric time, such as numpy.rec.fromarrays([event, time])."
            )
        return None
    if task not in ("auto", "survival"):
        raise ValueError(
            f"y holds the event {fields[0]!r} and the time {fields[1]!r}, but the task is {task}. "
            'Leave task="auto", with no classifier or regressor as estimator, or pass one field.'
        )
    events, times = (read_array(y[field], "y").values for field in fields)
    if n_bad := np.count_nonzero(~np.isfinite(times)):
        raise ValueError(
            f"The time {fields[1]!r} of y is missing, NaN or infinite in {n_bad} of {len(times)} "
            "rows. Drop them, or give a censored row the time at which it was last seen."
        )
    if not events.any():
        raise ValueError(
            f"The event {fields[0]!r} of y never happens, so no column can matter. It must be "
            "true where the event was seen, and false where the row is censored."
        )
    if events.all() and times.min() == times.max():
        raise ValueError("y is constant, so no column can matter. Pass one that varies.")
    return np.array([events, times])


def _event_and_time(y: Any) -> tuple[str, str] | None:
    """Return the names of the two fields. Where either order would do, the event is first."""
    names = y.dtype.names if isinstance(y, np.ndarray) and y.ndim == 1 else None
    if names is None or len(names) != 2:
        return None
    for event, time in (names, names[::-1]):
        is_flag = y.dtype[event].kind in "biuf" and np.isin(y[event], (0, 1)).all()
        if is_flag and y.dtype[time].kind in "iufm":
            return event, time
    return None
