"""The cycles in a column of dates: its hour, weekday, day of month and month."""

import numpy as np

_HOUR, _DAY = 3600, 86_400
_EPOCH_WEEKDAY = 3  # 1970 began on a Thursday
_PERIODS = {"hour": _DAY, "weekday": 7 * _DAY, "day of month": 31 * _DAY, "month": 365 * _DAY}


def calendar_cycles(seconds: np.ndarray) -> dict[str, np.ndarray]:
    """Return each date's place in the cycles that vary and come round again, with NaN for gaps.

    `seconds` count from 1970. Hours and weekdays count from 0, and Monday is first; days and months
    count from 1. A cycle that the dates do not outlast would only repeat what their order tells.
    """
    is_known = np.isfinite(seconds)
    if not is_known.any():
        return {}
    days, since_midnight = np.divmod(np.floor(seconds[is_known]).astype(np.int64), _DAY)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    places = {
        "hour": since_midnight // _HOUR,
        "weekday": (days + _EPOCH_WEEKDAY) % 7,
        "day of month": days - months.astype("datetime64[D]").astype(np.int64) + 1,
        "month": months.astype(np.int64) % 12 + 1,
    }
    span, cycles = np.ptp(seconds[is_known]), {}
    for name, known in places.items():
        if span > _PERIODS[name] and np.ptp(known):
            cycles[name] = np.full(len(seconds), np.nan)
            cycles[name][is_known] = known
    return cycles
