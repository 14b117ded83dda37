"""What a table's columns are read as, whatever their container."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sklearn_boruta_metrics._input.table import Table


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pd.DataFrame.to_numpy])
def test_times_are_marked_and_in_seconds(convert):
    X = pd.DataFrame(
        {
            "number": [1.0, 2.0],
            "moment": pd.to_datetime(["1970-01-02 01:00:00.5+01:00", None]),
            "day": [dt.date(1969, 12, 31), None],
            "wait": pd.to_timedelta(["90s", None]),
            "clock": [dt.time(0, 2), None],
        }
    )
    block = Table(convert(X)).read(0, 5)
    np.testing.assert_array_equal(block.values[1:, 0], [86400.5, -86400, 90, 120])
    assert np.isnan(block.values[1:, 1]).all()
    is_date = {place: cells.is_date for place, cells in block.times.items()}
    assert is_date == {1: True, 2: True, 3: False, 4: False}
