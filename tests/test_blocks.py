"""What a table's columns are read as, whatever their container."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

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


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_rows_are_kept_among_those_kept_before(convert):
    X = np.arange(20.0).reshape(10, 2)
    table = Table(convert(X))
    table.keep_rows(np.array([1, 4, 5, 8]))
    table.keep_rows(np.array([0, 3]))
    assert table.n_rows == 2
    np.testing.assert_array_equal(table.read(0, 2).values, X[[1, 8]].T)


DAYS = pd.date_range("2024", periods=3)


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (DAYS, True),
        (DAYS[::-1], True),
        (DAYS[[0, 0, 1]].tz_localize("UTC"), True),
        (DAYS.to_period(), True),
        (DAYS - DAYS[0], True),
        (DAYS[[0, 2, 1]], False),
        (range(3), False),
        (list("abc"), False),
        (pd.MultiIndex.from_arrays([DAYS, DAYS]), False),
    ],
)
def test_a_time_index_is_noticed(index, expected):
    X = pd.DataFrame({"day": DAYS}).set_axis(index)
    assert Table(X).has_time_index is expected
    assert not Table(pl.from_pandas(X)).has_time_index
    assert not Table(X.to_numpy()).has_time_index


def test_a_sparse_table_is_limited_by_what_it_stores(rng):
    places = rng.integers(50_000, size=(2, 1000))
    assert Table(sparse.coo_array((np.ones(1000), tuple(places)), (50_000, 50_000))).data.nnz > 990
    for shape in [(2 * 10**9, 10), (10, 2 * 10**9)]:
        with pytest.raises(ValueError, match=r"2,000,000,000 .* The limits are"):
            Table(sparse.coo_array(shape))
    with pytest.raises(ValueError, match="4,000,000,000 cells"):
        Table(np.broadcast_to(0.0, (100_000, 50_000)))


def test_a_sparse_table_is_made_canonical_on_a_copy():
    X = sparse.csc_array(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3]), shape=(3, 1))
    data = Table(X).data
    assert (data.format, data.indices.tolist(), data.data.tolist()) == ("csc", [0, 2], [2, 5])
    assert X.indices.tolist() == [2, 0, 2]
