"""Dates, times of day and durations as seconds, alike from every type that holds them."""

import datetime as dt
from typing import Any

import numpy as np

_EPOCH = dt.datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=dt.UTC)
_NUMPY_TYPES = (np.datetime64, np.timedelta64)
_TYPES = (dt.date, dt.time, dt.timedelta, *_NUMPY_TYPES)


def is_time_type(cell_type: type) -> bool:
    """Tell whether objects of this type are dates, periods, times of day or durations."""
    return issubclass(cell_type, _TYPES) or hasattr(cell_type, "to_timestamp")


def is_date(time: Any) -> bool:
    """Tell a date or a period from a time of day or a duration."""
    return not isinstance(time, dt.time | dt.timedelta | np.timedelta64)


def array_seconds(times: np.ndarray) -> np.ndarray:
    """Convert an array of datetime64 or timedelta64, with NaN for NaT."""
    unit, _ = np.datetime_data(times.dtype)
    if unit == "ns":  # in two parts, so that it rounds as the same time in microseconds does
        nanoseconds = times.astype(np.int64)
        microseconds = nanoseconds // 1000
        seconds = microseconds / 1e6 + (nanoseconds - 1000 * microseconds) / 1e9
    else:
        seconds = times.astype(f"{times.dtype.kind}8[us]").astype(np.int64) / 1e6
    seconds[np.isnat(times)] = np.nan
    return seconds


def seconds(time: Any) -> float:
    """Convert one time object."""
    if isinstance(time, dt.datetime):
        return (time - (_UTC_EPOCH if time.tzinfo else _EPOCH)).total_seconds()
    if isinstance(time, dt.date):
        return (time - _EPOCH.date()).total_seconds()
    if isinstance(time, dt.time):
        clock = 3600 * time.hour + 60 * time.minute + time.second + time.microsecond / 1e6
        offset = time.utcoffset()
        return clock - offset.total_seconds() if offset else clock
    if isinstance(time, dt.timedelta):
        return time.total_seconds()
    if isinstance(time, _NUMPY_TYPES):
        return float(array_seconds(np.array([time]))[0])
    return seconds(time.to_timestamp())  # a pandas Period
