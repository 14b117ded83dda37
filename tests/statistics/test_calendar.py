import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sklearn_boruta_metrics._statistics.calendar import calendar_cycles


def seconds_of(dates):
    return ((dates - pd.Timestamp("1970")) / pd.Timedelta(1, "s")).to_numpy()


def test_the_cycles_are_those_of_pandas(rng):
    dates = pd.Series(pd.to_datetime(rng.integers(-4e9, 4e9, 500), unit="s"))
    dates[::50] = pd.NaT
    cycles = calendar_cycles(seconds_of(dates))
    assert_array_equal(
        list(cycles.values()), [dates.dt.hour, dates.dt.day_of_week, dates.dt.day, dates.dt.month]
    )


@pytest.mark.parametrize(
    ("step", "count", "names"),
    [
        ("h", 20, []),
        ("h", 100, ["hour"]),
        ("D", 300, ["weekday", "day of month"]),
        ("7D", 100, ["day of month", "month"]),
        ("YS", 30, ["weekday"]),
    ],
)
def test_a_cycle_must_vary_and_come_round(step, count, names):
    dates = pd.date_range("2020", periods=count, freq=step)
    assert list(calendar_cycles(seconds_of(dates))) == names


def test_gaps_alone_have_no_cycles():
    assert calendar_cycles(np.full(5, np.nan)) == {}
