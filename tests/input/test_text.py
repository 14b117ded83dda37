"""Tables as people save them: text is read as what it spells, refused, or kept as labels."""

import io
import re
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

from helpers import assert_same_fit, chosen, correlation, fit
from sklearn_boruta_metrics._input.table import read_table

N = 600
CONTAINERS = [
    lambda cells: pd.DataFrame({"x0": cells}),
    lambda cells: pl.DataFrame({"x0": cells}),
    lambda cells: pa.table({"x0": cells}),
    lambda cells: np.array(cells, object)[:, None],
    lambda cells: np.array(cells)[:, None],
]


def categorical(cells):
    return pd.DataFrame({"x0": pd.Categorical(cells)})


def assert_read_as(cells, expected, containers=(*CONTAINERS, categorical)):
    for container in containers:
        block = read_table(container(cells)).read(range(1))
        assert not block.categories
        np.testing.assert_allclose(block.values[0], expected, rtol=1e-15)
    return block


def assert_labels(cells, containers=(*CONTAINERS, categorical)):
    for container in containers:
        labels = read_table(container(cells)).read(range(1)).categories[0]
        assert [labels.levels[code] for code in labels.codes()] == list(cells)


@pytest.fixture
def moments(rng):
    return pd.Timestamp("2001") + pd.to_timedelta(rng.integers(7 * 10**8, size=N), unit="s")


@pytest.mark.parametrize("stray", ["?", "", " ", "-", "#DIV/0!", "about 3", "n.a.", "<0.5", "1_2"])
@pytest.mark.parametrize("spelling", ["{:.6f}", "{:.0f}", " {:+.3e} "])
def test_a_stray_among_numbers_is_a_gap(rng, stray, spelling):
    cells = list(map(spelling.format, 1000 * rng.normal(size=N)))
    expected = np.array(cells, float)
    cells[0], expected[0] = stray, np.nan
    assert_read_as(cells, expected)


@pytest.mark.parametrize("n_levels", [3, 80])
def test_a_stray_among_counts_is_a_gap(rng, n_levels):
    counts = rng.integers(n_levels, size=N).tolist()
    assert_read_as(["?", *map(str, counts)], [np.nan, *counts], CONTAINERS)
    assert_read_as(["?", *counts], [np.nan, *counts], [CONTAINERS[0], CONTAINERS[3]])
    assert_read_as([f" {count}" for count in counts], counts, CONTAINERS)


@pytest.mark.parametrize("stray", ["?", "sample {} lost", "ERR-{}"])
def test_many_strays_are_gaps(rng, stray):
    x = np.where(np.arange(N) % 3, rng.normal(size=N), np.nan)
    assert_read_as([stray.format(row) if np.isnan(x[row]) else str(x[row]) for row in range(N)], x)


@pytest.mark.parametrize(
    ("spelling", "unit"),
    [
        ("%Y-%m-%d", "D"),
        ("%Y-%m", "M"),
        ("%Y-%m-%d %H:%M", "m"),
        ("%Y-%m-%dT%H:%M:%S.000000000", "s"),
        ("%Y-%m-%dT%H:%M:%SZ", "s"),
        ("%Y%m%dT%H%M%S", "s"),
    ],
)
def test_iso_dates_are_parsed(moments, spelling, unit):
    expected = moments.to_numpy().astype(f"M8[{unit}]").astype("M8[s]").astype(float)
    block = assert_read_as(["?", *moments.strftime(spelling)], [np.nan, *expected])
    assert block.times[0].is_date


def test_strays_among_dates_are_gaps(moments):
    strays = ["0", "31/12/2024", *(f"TBD-{number}" for number in range(30))]
    expected = [np.nan] * len(strays) + moments.as_unit("s").asi8.tolist()
    assert_read_as([*strays, *moments.astype(str)], expected)


def test_bytes_are_text():
    assert_read_as([b"1.5", b"2.5", b"?"], [1.5, 2.5, np.nan], CONTAINERS)


def test_zones_and_times_of_day_are_parsed():
    assert_read_as(["1970-01-01 02:00+01:00", "1970-01-01 02:00+02:00"], [3600, 0])
    assert not assert_read_as(["00:01:30", "02:00"], [90, 7200]).times[0].is_date


AMOUNTS = {
    "thousands": "{:,.2f}".format,
    "whole thousands": "{:,.0f}".format,
    "decimal comma": lambda x: f"{x / 100:.1f}".replace(".", ","),
    "German": lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")),
    "French": lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", "\u202f,")),
    "spaces": lambda x: f"{100 * x:,.0f}".replace(",", " "),
    "Swiss": lambda x: f"CHF {x:,.2f}".replace(",", "'"),
    "Indian": lambda x: f"1,{x % 89 + 10:.0f},500",
    "accounts": lambda x: f"({x:.2f})" if x < 3000 else f"{x:.2f}",
    "minus sign": lambda x: f"{x - 3000:.2f}".replace("-", "\u2212"),
    "one large": lambda x: "1,200" if x == 1 else f"{x % 900:.0f}",
    "millions": lambda x: f"{x / 100:.1f}{'KMB'[int(x) % 3]}",
    **{
        spelling: spelling.format
        for spelling in [
            *("${:.0f}", "-${:.2f}", "R$ {:.2f}", "kr {:.2f}", "{:.0f}%", "{:.1f} %", "{:.0f} kg"),
            *("{:.0f}g", "{:.1f}°C", "{:.1f} kg/m2", "{:.0f} Years", "{:.0f} square metres"),
            *("{:.2f} zł", "{:.0f}K", "{:.0f}GB", "'{:.2f}"),
        ]
    },
}
DATES = [
    *("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%b %Y"),
    *("%d %B %Y", "%m/%d/%Y %I:%M %p", "%Y-%m-%d %H:%M:%S UTC", "%a, %d %b %Y %H:%M:%S GMT"),
    *("%a %b %d %H:%M:%S %Y", "%d/%b/%Y:%H:%M:%S", "%I:%M %p", "3 days %H:%M:%S", "%Hh %Mm"),
]


def assert_refused(cells, remedy):
    for container in (*CONTAINERS, categorical):
        with pytest.raises(ValueError, match=f"Column 'x0' of X .* {remedy}") as error:
            read_table(container(cells)).read(range(1))
        assert re.search("such as (['\"])(.*?)\\1\\.", str(error.value))[2] in repr(cells)
    assert_labels([f"label {cell}" for cell in cells])


@pytest.mark.parametrize("spelling", AMOUNTS)
def test_other_amounts_are_refused_with_a_cell_and_a_remedy(rng, spelling):
    amounts = [1, *rng.uniform(2, 6000, N)]
    assert_refused(["?", *map(AMOUNTS[spelling], amounts)], "Convert it to numbers")


@pytest.mark.parametrize("spelling", DATES)
def test_other_dates_are_refused_with_a_cell_and_a_remedy(moments, spelling):
    assert_refused(["?", *moments.strftime(spelling)], "Parse it first")


@pytest.mark.parametrize("container", [pd.DataFrame, pd.DataFrame.to_numpy])
def test_a_callable_may_parse_the_text_itself(table, container):
    X, y = table
    prices = container(pd.DataFrame(X + 10).map("${:.2f}".format))

    def importance(cells, target):
        return correlation(pd.DataFrame(cells).map(lambda cell: cell[1:]), target)

    assert chosen(fit(prices, y, importance=importance)) >= {0, 1}
    with pytest.raises(ValueError, match="Convert it to numbers"):
        fit(prices, y)


LABELS = {
    "names": lambda n: f"{['May', 'Jan', 'Nan', 'April'][n % 4]} Smith-{n}",
    "IDs": "A{}".format,
    "underscores": lambda n: f"{n % 90}_{n}",
    "dated IDs": lambda n: f"2024-01-{n % 28 + 1:02}-{n % 23:02}",
    "yearly serials": lambda n: f"{2000 + n % 7}-{n % 99:02}",
    "suffixes": lambda n: f"{n}{'XY'[n % 2]}",
    "UUIDs": lambda n: str(uuid.uuid5(uuid.NAMESPACE_OID, str(n))),
    "hashes": lambda n: uuid.uuid5(uuid.NAMESPACE_OID, str(n)).hex[:6],
    "tickets": lambda n: f"PC {n}" if n % 4 == 0 else str(n),
    "seats": lambda n: f"{n % 40 + 1}{'ABCDEF'[n % 6]}",
    "postcodes": lambda n: f"{n % 90 * 1000:05}",
    "postcodes and a stray": lambda n: f"9{n % 90:04}" if n % 90 else "?",
    "short codes and a stray": lambda n: f"{n % 90:03}" if n % 90 else "?",
    "codes": lambda n: str(n % 90),
    "codes that were floats": lambda n: str(float(n % 90)),
    "long postcodes": lambda n: f"{10000 + n}-{n % 9999:04}",
    "Dutch postcodes": lambda n: f"{1000 + n % 9000} {chr(65 + n % 26)}{chr(65 + n % 7)}",
    "Indian postcodes": lambda n: f"{110 + n % 700} {n % 999:03}",
    "phones": lambda n: f"({200 + n % 700}) 555-{n % 9999:04}",
    "hosts": lambda n: f"192.168.{n % 250}.{100 + n % 151}",
    "versions": lambda n: f"{n % 5}.{n % 13}.{n % 31}",
    "diagnoses": lambda n: f"V{n % 150}" if n % 150 < 40 else f"250.{n % 150}",
    "addresses": lambda n: f"{n % 900 + 1} {['Main St', 'Oak Avenue'][n % 2]}",
    "streets": lambda n: f"{n % 90 + 4}th Street",
    "free text": lambda n: f"{n % 50} of us waited {n} minutes, for $3.50 off",
    "bands": lambda n: f"{n % 20 * 5}-{n % 20 * 5 + 4}",
    "a few pairs": lambda n: f"{n % 2}_{n // 2 % 2}",
    "a number and a word": lambda n: ["0", "some"][n % 2],
    "answers": lambda n: f"{n} kg" if n % 2 else f"no idea, {n}",
    "a few amounts": lambda n: f"{n % 12} months",
    "a few counts and more": lambda n: ["0", "1", "2", "3+"][n % 4],
    "a few counts and words": lambda n: ["1", "2", "3", "refused", "unsure"][n % 5],
}


@pytest.mark.parametrize("kind", LABELS)
def test_labels_stay_labels(rng, kind):
    assert_labels(list(map(LABELS[kind], rng.integers(80_000, size=N).tolist())))


def test_a_categorical_dtype_is_believed_unless_it_holds_measurements(rng, moments):
    for x in (rng.normal(size=N), np.arange(N) % 3 / 2, rng.integers(10**6, size=N)):
        assert_read_as(x, x, [categorical])
    assert_read_as(moments, moments.as_unit("s").asi8, [categorical])
    for cells in (
        rng.permutation(N),
        np.arange(N) % 200 * 1000,
        [f"${row % 20}" for row in range(N)],
        [row if row % 2 else f"A{row}" for row in range(N)],
    ):
        assert_labels(cells, [categorical])
    others = [lambda cells: pl.from_pandas(categorical(cells)), lambda c: pa.table(categorical(c))]
    assert_labels([f"${row % 20}" for row in range(N)], others)


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv, pyarrow.csv.read_csv])
def test_a_saved_table_gives_the_clean_tables_fit(rng, moments, read):
    X = pd.DataFrame({"a": rng.normal(size=N).round(6), "day": moments, "z": rng.random(N)})
    y = X["a"] + (moments.year - 2012) / 6
    X.loc[3, ["a", "day"]] = None
    selector = fit(read(io.BytesIO(X.to_csv(index=False, na_rep="?").encode())), y)
    assert_same_fit(selector, fit(X, y))
    assert selector.support_[:2].all()


@pytest.mark.parametrize("read", [pd.read_csv, lambda path: pl.read_csv(path, infer_schema=False)])
@pytest.mark.parametrize(
    ("name", "labels"),
    [("titanic", {"name", "ticket", "cabin"}), ("ames", set()), ("adult", {"education"})],
)
def test_public_tables_are_read(data_file, read, name, labels):
    table = read_table(read(data_file(name)))
    categories = table.read(range(table.n_columns)).categories
    assert categories
    assert labels <= {table.labels[place].lower() for place in categories}
