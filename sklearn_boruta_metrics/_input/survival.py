"""Recognise a survival target: an event and a time, as two fields or two columns."""

from typing import Any

import numpy as np

from .cells import Cells, read_array
from .containers import columns_of

# Other words, such as "dead" and "alive", would leave us to guess which is the event.
_FLAGS = {"false": 0, "true": 1, "no": 0, "yes": 1}


def read_survival(y: Any, task: str) -> np.ndarray | None:
    """Return a row of events (0 or 1) and a row of times, or None if y is something else."""
    if task != "survival" and not _is_event_and_time(y):
        return None
    if task not in ("auto", "survival"):
        raise ValueError(
            f"y holds an event and a time, in the fields {y.dtype.names}, but the task is {task}. "
            'Leave task="auto", with no classifier or regressor as estimator, or pass one field.'
        )
    (event, events), (time, times) = _event_then_time(y)
    for role, name, values in (("event", event, events), ("time", time, times)):
        if n_bad := np.count_nonzero(~np.isfinite(values)):
            raise ValueError(
                f"The {role} {name!r} of y is missing, NaN or infinite in {n_bad} of {len(values)} "
                "rows. Drop them, or censor a row at the time at which it was last seen."
            )
    if not events.any():
        raise ValueError(
            f"The event {event!r} of y never happens, so no column can matter. It must be "
            "true where the event was seen, and false where the row is censored."
        )
    if np.ptp(events) == np.ptp(times) == 0:
        raise ValueError("y is constant, so no column can matter. Pass one that varies.")
    return np.array([events == events.max(), times])


def refuse_likely_survival(outputs: list[Cells], other_task: str) -> None:
    """Raise if y's columns could be an event and a time as well as two outputs of `other_task`."""
    if len(outputs) != 2:
        return
    event, time = sorted(outputs, key=_count_values)
    if not _count_values(event) == 2 < _count_values(time) or not _may_be_time(time):
        return
    # A few whole numbers from 0 are the usual codes of classes.
    if time.values.min() > 0 or (time.values.min() == 0 and other_task == "regression"):
        raise ValueError(
            "y has a column of two values and a positive one, so it could be an event and a time, "
            'or two outputs. Pass task="survival" for the first, or '
            f'task="{other_task}" for the second.'
        )


def _is_event_and_time(y: Any) -> bool:
    """Tell whether y is a structured array as scikit-survival has it."""
    names = y.dtype.names if isinstance(y, np.ndarray) and y.ndim == 1 else None
    return len(names or ()) == 2 and any(
        y.dtype[event].kind in "biuf"
        and np.isin(y[event], (0, 1)).all()
        and y.dtype[time].kind in "iufm"
        for event, time in (y.dtype.names, y.dtype.names[::-1])
    )


def _event_then_time(y: Any) -> list[tuple[Any, np.ndarray]]:
    """Return the name and values of each. The event is 0 or 1 if either is, or else comes first."""
    if isinstance(y, np.ndarray) and y.dtype.names:
        columns = [(name, column) for name in y.dtype.names for column in columns_of(y[name])]
    elif isinstance(y, np.ndarray):
        columns = list(enumerate(columns_of(y)))
    else:
        columns = [(column.name, column.to_numpy()) for column in columns_of(y)]
    if len(columns) == 2:
        read = [(name, _read(column)) for name, column in columns]
        read.sort(key=lambda each: not np.isin(each[1].values, (0, 1)).all())
        for (event, events), (time, times) in (read, read[::-1]):
            if events.levels is None and _count_values(events) <= 2 and _may_be_time(times):
                return [(event, events.values), (time, times.values)]
    raise ValueError(
        'task="survival" needs y to be two columns or fields: a boolean event, true where it was '
        'seen, as from status == "dead", and a time, as a number or a duration. Got '
        f"{ {name: column[:3].tolist() for name, column in columns[:3]} }."
    )


def _read(column: np.ndarray) -> Cells:
    cells = read_array(column, "y", rows_per_code=len(column) + 1)  # digits are never labels here
    words = [str(level).strip().lower() for level in cells.levels or ()]
    if words and set(words) <= _FLAGS.keys():
        return cells.mapped(np.array([_FLAGS[word] for word in words]))
    return cells


def _count_values(cells: Cells) -> int:
    return len(np.unique(cells.values[~np.isnan(cells.values)]))


def _may_be_time(cells: Cells) -> bool:
    return cells.levels is None and not cells.is_date
