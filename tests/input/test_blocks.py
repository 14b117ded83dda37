"""What a table's columns are read as, whatever their container."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from sklearn_boruta_metrics._input.table import read_table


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
    block = read_table(convert(X)).read(range(5))
    np.testing.assert_array_equal(block.values[1:, 0], [86400.5, -86400, 90, 120])
    assert np.isnan(block.values[1:, 1]).all()
    is_date = {place: cells.is_date for place, cells in block.times.items()}
    assert is_date == {1: True, 2: True, 3: False, 4: False}


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_rows_are_kept_among_those_kept_before(convert):
    X = np.arange(20.0).reshape(10, 2)
    table = read_table(convert(X))
    part = table.take_rows(np.array([1, 4, 5, 8])).take_rows(np.array([0, 3]))
    assert (part.n_rows, table.n_rows) == (2, 10)
    np.testing.assert_array_equal(part.read([1, 0]).values, X[[1, 8], ::-1].T)
    np.testing.assert_array_equal([block.values[0] for block in table.blocks(n_cells=10)], X.T)


def test_a_sparse_table_is_limited_by_what_it_stores(rng):
    places = rng.integers(50_000, size=(2, 1000))
    assert (
        read_table(sparse.coo_array((np.ones(1000), tuple(places)), (50_000, 50_000))).data.nnz
        > 990
    )
    for shape in [(2 * 10**9, 10), (10, 2 * 10**9)]:
        with pytest.raises(ValueError, match=r"2,000,000,000 .* The limits are"):
            read_table(sparse.coo_array(shape))
    with pytest.raises(ValueError, match="4,000,000,000 cells"):
        read_table(np.broadcast_to(0.0, (100_000, 50_000)))


def test_too_many_stored_values_are_refused(monkeypatch):
    monkeypatch.setattr("sklearn_boruta_metrics._input.table._MAX_STORED_VALUES", 3)
    with pytest.raises(ValueError, match="4 stored values"):
        read_table(sparse.csr_array(np.eye(4)))


def test_a_tuple_is_no_label():
    with pytest.raises(TypeError, match="'pair' of X holds a tuple"):
        read_table(pd.DataFrame({"pair": [(1, 2), (3, 4)]})).read(range(1))


def test_a_sparse_table_is_made_canonical_on_a_copy():
    X = sparse.csc_array(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3]), shape=(3, 1))
    data = read_table(X).data
    assert (data.format, data.indices.tolist(), data.data.tolist()) == ("csc", [0, 2], [2, 5])
    assert X.indices.tolist() == [2, 0, 2]


@pytest.mark.parametrize("index_type", [pa.int8(), pa.uint32()])
def test_an_ordered_arrow_dictionary_is_read_in_its_order(index_type):
    indices = pa.array([2, None, 0, 1], index_type)
    sizes = pa.DictionaryArray.from_arrays(indices, ["small", "medium", "large"], ordered=True)
    X = pa.table({"size": pa.chunked_array([sizes[:2], sizes[2:]])})
    for variant in (X, X.to_pandas(types_mapper=pd.ArrowDtype)):
        block = read_table(variant).read(range(1))
        assert not block.categories
        np.testing.assert_array_equal(block.values, [[2, np.nan, 0, 1]])


def test_arrow_chunks_may_differ_in_their_dictionaries():
    chunks = [pa.array(cells).dictionary_encode() for cells in (["b", "a"], ["c", None, "a"])]
    as_entry = pa.array(["b", "a", "c", None, "a"]).dictionary_encode(null_encoding="encode")
    block = read_table(pa.table({"a": pa.chunked_array(chunks), "b": as_entry})).read(range(2))
    np.testing.assert_array_equal(block.values, [[0, 1, 2, np.nan, 1]] * 2)
    assert block.categories[0].levels == block.categories[1].levels == ["b", "a", "c"]


CONTAINERS = {
    "pandas": lambda X: X,
    "nullable": pd.DataFrame.convert_dtypes,
    "pandas on arrow": lambda X: pa.table(X).to_pandas(types_mapper=pd.ArrowDtype),
    "objects": lambda X: X.astype(object),
    "array": pd.DataFrame.to_numpy,
    "polars": pl.from_pandas,
    "arrow": pa.table,
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_range_of_a_mixed_table_is_read_alike_from_every_container(rng, container):
    numbers = rng.integers(6, size=(27, 40)).astype(float)
    numbers[rng.random(numbers.shape) < 0.2] = np.nan
    numbers[8::9] = np.nan
    words = dict(enumerate("abcdef"))
    spellings = [
        lambda x: x,
        lambda x: x.map(words),
        lambda x: x.map(words).astype("category"),
        lambda x: x.astype("Int64"),
        lambda x: pd.to_datetime(x, unit="s"),
        lambda x: pd.to_datetime(x, unit="s", utc=True).dt.tz_convert("Asia/Tokyo"),
        lambda x: pd.to_timedelta(x, unit="s"),
        lambda x: (x % 2).astype("boolean"),
        lambda x: x.astype("string"),
    ]
    X = pd.DataFrame({f"c{i}": spellings[i % 9](pd.Series(x)) for i, x in enumerate(numbers)})
    numbers[7::9] %= 2
    table, rows = read_table(CONTAINERS[container](X)), np.arange(3, 40)
    block = table.take_rows(rows).read(range(2, 27))
    assert {place + 2 for place in block.categories} == {2, 10, 11, 19, 20}
    is_date = {place + 2: cells.is_date for place, cells in block.times.items()}
    assert is_date == {i: i % 9 != 6 for i in range(27) if i % 9 in (4, 5, 6)}
    for place, expected in enumerate(numbers[2:, rows]):
        if cells := block.categories.get(place):
            codes, levels = pd.factorize(expected)
            assert cells.levels == [words[level] for level in levels]
            with_gaps, _ = pd.factorize(expected, use_na_sentinel=False)
            np.testing.assert_array_equal(cells.codes(), with_gaps)
            expected = np.where(codes < 0, np.nan, codes)
        elif cells := block.times.get(place):
            np.testing.assert_array_equal(cells.values, expected)
        np.testing.assert_array_equal(block.values[place], expected)


def test_one_time_is_one_number_in_any_unit(rng):
    times = rng.integers(-(10**15), 2 * 10**15, 200).astype("M8[us]")
    X = pd.DataFrame({"us": times, "ns": times.astype("M8[ns]"), "text": times.astype(str)})
    values = read_table(X).read(range(3)).values
    np.testing.assert_array_equal(values, [times.astype(np.int64) / 1e6] * 3)
    assert read_table(np.array([[5]], "m8[ns]")).read(range(1)).values[0, 0] == pytest.approx(5e-9)


def test_the_year_9999_may_stand_beside_nanoseconds():
    X = np.array([[pd.Timestamp(dt.datetime(9999, 1, 1))], [pd.Timestamp(10**9 + 1)]])
    np.testing.assert_allclose(read_table(X).read(range(1)).values, [[253_370_764_800, 1]])


def test_a_date_is_one_number_in_any_container():
    moment = pd.Series(pd.to_datetime(["2024-07-01"]))
    zoned = moment.dt.tz_localize("UTC").dt.tz_convert("America/Lima")
    columns = [pa.array(moment.dt.date, dtype) for dtype in (pa.date32(), pa.date64())]
    for unit in ("s", "ms", "us", "ns"):
        columns += [pa.array(each.dt.as_unit(unit)) for each in (moment, zoned)]
    columns += [column.dictionary_encode() for column in columns]
    X = pa.table(columns, names=list(map(str, range(len(columns)))))
    as_pandas = X.to_pandas()
    for variant in (X, as_pandas, as_pandas.to_numpy(), pl.from_arrow(X.select(range(10)))):
        block = read_table(variant).read(range(variant.shape[1]))
        assert (block.values == 1_719_792_000).all()
        assert [cells.is_date for cells in block.times.values()] == [True] * variant.shape[1]
