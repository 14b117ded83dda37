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
from sklearn_boruta_metrics._input.spellings import SpellingError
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


def assert_refused(cells, remedy):
    for container in (*CONTAINERS, categorical):
        with pytest.raises(ValueError, match=f"Column 'x0' of X .*{remedy}") as error:
            read_table(container(cells)).read(range(1))
        assert re.search("(?:as|in|and) (['\"])(.*?)\\1\\.", str(error.value))[2] in repr(cells)
    assert_labels([f"label {cell}" for cell in cells])


@pytest.mark.parametrize("spelling", AMOUNTS)
def test_other_amounts_are_refused_with_a_cell_and_a_remedy(rng, spelling):
    amounts = [1, *rng.uniform(2, 6000, N)]
    assert_refused(["?", *map(AMOUNTS[spelling], amounts)], "Convert it to numbers")


@pytest.mark.parametrize("minus", "\u2212\u2013")
def test_a_typeset_minus_is_a_minus(rng, minus):
    x = rng.normal(size=N) / 1000
    assert_read_as([str(number).replace("-", minus) for number in x], x)


DATES = {
    "M": ["%b %Y", "%B-%Y", "%m/%Y", "%Y/%m"],
    "D": [
        *("%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d/%m/%y", "%d-%m-%Y", "%d.%m.%Y", "%d.%m.%y"),
        *("%d. %m. %Y", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y"),
        *("%A, %dth %B %Y", "%b. %d %y", "%Y-%b-%d", "%Y年%m月%d日"),
    ],
    "m": ["%m/%d/%Y %I:%M %p", "%d.%m.%Y, %H:%M", "%B %d, %Y at %I:%M%p"],
    "s": [
        *("%Y/%m/%d %H:%M:%S", "%Y-%m-%d %H:%M:%S UTC", "%a, %d %b %Y %H:%M:%S GMT"),
        *("%a %b %d %H:%M:%S %Y", "%d/%b/%Y:%H:%M:%S +0000", "%d%b%y:%H:%M:%S.000"),
    ],
}


@pytest.mark.parametrize(("unit", "spelling"), [(u, each) for u in DATES for each in DATES[u]])
def test_dates_that_one_format_fits_are_parsed(moments, unit, spelling):
    expected = moments.to_numpy().astype(f"M8[{unit}]").astype("M8[s]").astype(float)
    cells = ["?", *(moment.strftime(spelling) for moment in moments.to_pydatetime())]
    assert assert_read_as(cells, [np.nan, *expected], CONTAINERS[:1]).times[0].is_date


def test_one_column_may_spell_its_dates_in_several_ways():
    cells = ["1/13/1970", "01/02/1970 1:00", "JAN 3 1970", "1970-1-4", "1/5/70 12:00 am -0100"]
    assert_read_as(cells, np.array([12 * 24, 25, 48, 72, 97]) * 3600)


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["9:53", "13:30", "24:00"], [35_580, 48_600, 86_400]),
        (["12:05 AM", "12:05 pm", "1:00:01 P.M."], [300, 43_500, 46_801]),
        (["59:30", "9:00", "1:02:03"], [3570, 540, 3723]),
        (["9:47", "00:34.5"], [587, 34.5]),
        (["3 days 00:00:01", "-1 days +23:00:00", "1 day, 0:00:00"], [259_201, -3600, 86_400]),
        (["09:30+01:00", "09:30:00-01:00"], [30_600, 37_800]),
    ],
)
def test_clock_times_and_durations_are_parsed(cells, seconds):
    assert not assert_read_as(cells, seconds).times[0].is_date


def test_dates_are_refused_if_two_orders_fit_every_cell(moments):
    early = moments[moments.day <= 12].strftime("%d/%m/%Y").tolist()
    assert_refused(["?", *early], "both the day and the month could come first, .* Parse it first")
    assert_labels(early[:12] * 9)
    for last, is_day_first in [("13/01/2020", True), ("01/13/2020", False)]:
        dates = pd.to_datetime([*early, last], format="%d/%m/%Y" if is_day_first else "%m/%d/%Y")
        assert_read_as([*early, last], dates.as_unit("s").asi8)


def test_other_doubtful_dates_are_refused(moments):
    recent = moments[moments.year > 2014]
    assert_refused(list(recent.strftime("%y/%m/%d")), "the year could come first")
    both = [*moments.strftime("%d/%m/%Y"), *moments.strftime("%m/%d/%Y")]
    assert_refused(both, "no one order")
    for spelling in ("%b-%y", "%d. Okt %Y", "%Hh %Mm"):
        assert_refused(list(moments.strftime(spelling)), "not read, .* Parse it first")


@pytest.mark.parametrize("container", [pd.DataFrame, pd.DataFrame.to_numpy])
def test_a_callable_may_parse_the_text_itself(table, container):
    X, y = table
    prices = container(pd.DataFrame(X + 10).map("${:.2f}".format))

    def importance(cells, target):
        return correlation(pd.DataFrame(cells).map(lambda cell: cell[1:]), target)

    selector = fit(prices, y, importance=importance, max_features=8)
    assert chosen(selector) >= {0, 1}
    assert len(selector.explain(prices, y)) == selector.support_.sum()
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
    "two releases": lambda n: ["3.1", "3.10"][n % 2],
    "many releases": lambda n: f"3.{n % 14}",
    "padded and plain codes": lambda n: ["7", "07", "8", "?"][n % 4],
    "long codes and a stray": lambda n: str(10**19 + n % 50 * 10 ** (n % 2)) if n % 9 else "?",
    "two shifts": lambda n: ["07:00-19:00", "19:00-07:00"][n % 2],
    "many shifts": lambda n: f"{n % 24:02}:00-{n // 24 % 3 + 7:02}:00",
    "dated shifts": lambda n: f"2024-01-{n % 9 + 1:02} {['07:00-19:00', '19:00-07:00'][n % 2]}",
    "seasons": lambda n: f"{2003 + n % 17}-{4 + n % 17:02}",
    "seasons that are mostly months": lambda n: f"{2000 + n % 14}/{1 + n % 14:02}",
    "ranges of days": lambda n: f"March {n % 9 + 1}-{n % 20 + 10}",
    "counts and many words": lambda n: str(n % 40) if n % 3 else "vwxyz"[n % 5],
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


def test_labels_that_parse_alike_can_decide_y(rng):
    X, is_new = pd.DataFrame(rng.normal(size=(N, 3))), rng.random(N) < 0.5
    X[3] = np.where(is_new, "3.10", "3.1")
    assert 3 in chosen(fit(X, is_new + 0.3 * rng.normal(size=N)))


@pytest.mark.parametrize(
    ("mean", "decimals", "spellings"),
    [(0, 1, ["{:.1f}", "{:.2f}"]), (9, 1, ["{:.1f}", "{:g}"]), (9, 3, ["{:.3f}", "{:.4f}"])],
)
def test_spellings_of_one_measurement_are_one(rng, mean, decimals, spellings):
    x = rng.normal(mean, size=N).round(decimals)
    assert_read_as([spellings[row % 2].format(x[row]) for row in range(N)], x, CONTAINERS)


def test_many_frequent_words_among_measurements_are_refused_unless_they_mean_a_gap(rng):
    x = rng.normal(size=N).tolist()
    gaps = ["?", "-", "#N/A", "#DIV/0!", "n/a", "NULL"] * 10
    assert_read_as([*map(str, x), *gaps], x + [np.nan] * 60)
    assert_refused([*map(str, x), *["low", "high", "lost", "late"] * 10], "with 4 labels")


def test_surrounding_spaces_make_no_level():
    cells = ["fire  ", "flood", "fire", " flood", "hail "]
    for container in (*CONTAINERS, categorical):
        labels = read_table(container(cells)).read(range(1)).categories[0]
        assert labels.levels == ["fire", "flood", "hail "]
        assert labels.values.tolist() == [0, 1, 0, 1, 2]


FORMS = [
    lambda a, b: f"{a % 4}.{b}",
    lambda a, b: f"{a:0{b % 4}}",
    lambda a, b: f"{10 ** (a % 3)}E{b}",
    lambda a, b: f"{10**20 + a}",
    lambda a, b: f"{2000 + a}-{a + 1:02}",
    lambda a, b: f"{a:02}:00-{b:02}:00",
    lambda a, b: f"2024-01-01 {a:02}:00-{b:02}:00",
    lambda a, b: f"{a:02}:00:00-{b:02}:00:00",
    lambda a, b: f"2024-01-01T{a:02}:00:00-{b:02}:00:00",
    lambda a, b: f"{a}/{b}/2020",
    lambda a, b: f"{a}:{5 * b:02}",
    lambda a, b: f"{a + 24 * b}",
    lambda a, b: chr(97 + a) * (1 + b % 2),
]


@pytest.mark.parametrize("container", CONTAINERS)
def test_reading_merges_no_labels_but_a_few_strays(rng, container):
    n_parsed = 0
    for _ in range(150):
        forms, size = rng.choice(FORMS, 2), rng.choice([2, 6, 15, 40, 120])
        picks = zip(
            rng.random(size) < rng.choice([0, 0.2]), *rng.integers(24, size=(2, size)), strict=True
        )
        labels = sorted({forms[int(odd)](int(a), int(b)) for odd, a, b in picks})
        codes = rng.permutation(12 * len(labels)) % len(labels)
        cells = [labels[code] + " " * (row % 2) for row, code in enumerate(codes)]
        try:
            block = read_table(container(cells)).read(range(1))
        except SpellingError:
            continue
        values = np.nan_to_num(block.values[0], nan=-1e99)
        assert len(set(zip(codes, values, strict=True))) == len(labels)
        value_of = values[np.unique(codes, return_index=True)[1]]
        is_stray = value_of == -1e99
        assert len(set(value_of[~is_stray])) == np.count_nonzero(~is_stray), labels
        assert is_stray.sum() <= (3 if len(labels) > 12 else 1), labels
        n_parsed += not block.categories
    assert n_parsed >= 10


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
