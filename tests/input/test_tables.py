"""X as users have it."""

import datetime as dt
import pickle
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_union
from sklearn.preprocessing import StandardScaler

from helpers import assert_same_fit, chosen, correlation, fit
from rates import assert_finds
from sklearn_boruta_metrics import BorutaSelector


@pytest.fixture
def amounts(rng):
    """Small whole numbers with gaps, a target that follows them, and noise."""
    x = rng.integers(0, 40, 200).astype(float)
    y = x + rng.normal(size=200)
    x[::9] = np.nan
    return pd.Series(x), y, rng.normal(size=200)


def days(x):
    return pd.Timestamp("1969-12-20") + pd.to_timedelta(x, unit="D")


ORDERED = {
    "float32": lambda x: x.astype("float32"),
    "Int64": lambda x: x.astype("Int64"),
    "arrow": lambda x: x.astype("Int64").astype("uint8[pyarrow]"),
    "object": lambda x: x.astype("Int64").astype(object),
    "decimal": lambda x: x.map(Decimal, na_action="ignore"),
    "text": lambda x: (x + 0.5).map(str, na_action="ignore"),
    "infinite": lambda x: x.replace({0: -np.inf, 39: np.inf}),
    "pandas sparse": lambda x: x.astype(pd.SparseDtype()),
    "datetime": days,
    "zoned": lambda x: days(x).dt.tz_localize("Asia/Tokyo"),
    "arrow datetime": lambda x: days(x).astype("timestamp[ms][pyarrow]"),
    "arrow date": lambda x: days(x).astype("date32[pyarrow]"),
    "date objects": lambda x: days(x).dt.date,
    "period": lambda x: days(x).dt.to_period("D"),
    "time": lambda x: x.map(lambda minute: dt.time(1, int(minute)), na_action="ignore"),
    "duration": lambda x: pd.to_timedelta(x, unit="s"),
    "arrow duration": lambda x: pd.to_timedelta(x, unit="s").astype("duration[s][pyarrow]"),
    "ordered": lambda x: pd.cut(x, np.arange(-1, 40), labels=[f"n{i}" for i in range(40)]),
    "intervals": lambda x: pd.cut(x, np.arange(-1, 40)),
}


@pytest.mark.parametrize("kind", ORDERED)
def test_whatever_has_an_order_is_read_as_numbers(amounts, kind):
    x, y, noise = amounts
    X = pd.DataFrame({"x": ORDERED[kind](x), "noise": noise}).set_axis(np.arange(200) % 7)
    selector = fit(X, y)
    assert_same_fit(selector, fit(np.c_[x, noise], y))
    expected = X[["x", "noise"] if selector.support_[1] else ["x"]]
    pd.testing.assert_frame_equal(selector.transform(X), expected)
    pd.testing.assert_frame_equal(selector.set_output(transform="pandas").transform(X), expected)


@pytest.mark.parametrize(
    "dtype",
    [
        pl.Int8,
        pl.Float32,
        pl.Date,
        pl.Datetime("ms", "UTC"),
        pl.Duration("ns"),
        pl.Time,
        pl.Decimal(9, 2),
        pl.Enum,
    ],
    ids=str,
)
def test_polars_dtypes(amounts, dtype):
    x, y, noise = amounts
    column = pl.Series(x).cast(pl.Int64)
    if dtype == pl.Enum:
        column, dtype = column.cast(pl.String), pl.Enum(map(str, range(40)))
    X = pl.DataFrame(
        {"x": (column * 1000 if dtype == pl.Time else column).cast(dtype), "noise": noise}
    )
    selector = fit(X, y)
    assert_same_fit(selector, fit(np.c_[x, noise], y))
    expected = X[["x", "noise"] if selector.support_[1] else ["x"]]
    pl.testing.assert_frame_equal(selector.transform(X), expected)
    pl.testing.assert_frame_equal(selector.set_output(transform="polars").transform(X), expected)


@pytest.mark.parametrize("n_levels", [2, 5, 40])
def test_every_spelling_of_a_category_gives_one_result(rng, n_levels):
    codes = rng.integers(n_levels, size=400)
    y = codes % 2 + 0.3 * rng.normal(size=400)
    X = pd.DataFrame(
        {
            "c": [f"v{code}" for code in codes],
            "flag": rng.random(400) < 0.5,
            "z": rng.normal(size=400),
        }
    )
    X.loc[::11, "c"] = None
    expected = fit(X, y)
    assert expected.summary().index[0] == "c"
    assert expected.support_[0]
    as_polars = pl.from_pandas(X)
    for variant in [
        *(
            X.astype({"c": dtype, "flag": "boolean"})
            for dtype in (object, "category", "string[pyarrow]")
        ),
        X.assign(c=X["c"].str[1:]),
        X.to_numpy(),
        X.to_numpy().tolist(),
        as_polars,
        as_polars.cast({"c": pl.Categorical}),
        as_polars.to_arrow(),
    ]:
        assert_same_fit(fit(variant, y), expected)


def test_a_mixed_frame_keeps_its_dtypes_on_the_way_to_pandas(table):
    X = pl.DataFrame({"a": table[0][:, 0], "b": np.where(table[0][:, 1] > 0, "up", "down")})
    selected = fit(X, table[1]).set_output(transform="pandas").transform(X)
    pd.testing.assert_frame_equal(selected, X.to_pandas())


def test_being_missing_can_matter(rng):
    def trial():
        X, y = rng.normal(size=(300, 8)), rng.random(300) < 0.5
        X[y & (rng.random(300) < 0.3), 0] = np.nan
        X[:, 1] += 1.5 * y
        X[:, 1:][rng.random((300, 7)) < 0.1] = np.nan
        return fit(X, y)

    assert_finds({0, 1}, [trial() for _ in range(4)])


def test_a_mask_is_a_gap(table, rng):
    X, y = np.where(rng.random((300, 8)) < 0.1, np.nan, table[0]), table[1]
    selector = fit(X, y)
    np.testing.assert_array_equal(selector.transform(X), X[:, selector.support_])
    assert_same_fit(fit(np.ma.array(np.nan_to_num(X), mask=np.isnan(X)), y), selector)


def test_many_levels_give_no_advantage_and_no_handicap():
    identifiers = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        shop, n = rng.integers(200, size=1500), 1500
        X = pd.DataFrame(rng.normal(size=(n, 8))).add_prefix("z")
        X = X.assign(row=range(n), name=[f"n{i}" for i in range(n)], shop=pd.Categorical(shop))
        X = X.assign(**{f"id{k}": pd.Categorical(rng.integers(k, size=n)) for k in (50, 500)})
        selected = set(
            fit(
                X, 0.7 * rng.normal(size=200)[shop] + X["z0"] + rng.normal(size=n)
            ).get_feature_names_out()
        )
        assert {"shop", "z0"} <= selected
        identifiers += len(selected & {"row", "name", "id50", "id500"})
    assert identifiers <= 2


def test_names_do_not_leak_the_order_of_sorted_rows(table):
    X, y = table
    frame = pd.DataFrame({"a": X[np.argsort(y), 0], "name": [f"n{i:03}" for i in range(300)]})
    assert chosen(fit(frame, np.sort(y))) == {0}


def test_categories_can_interact(rng):
    def trial():
        a, b, *noise = rng.integers(4, size=(5, 600))
        X = pd.DataFrame(np.c_[a, b, *noise]).astype("category")
        return fit(X, (a + b) % 2)

    assert_finds({0, 1}, [trial() for _ in range(4)])


@pytest.mark.parametrize(
    "names",
    [
        ["a b", "[x]", "列"],
        ["shadow_0", "shadowMax", ""],
        [5, 3, 1],
        [0, "a", 2.5],
        [("a", 1), ("a", 2), ("b", 1)],
        ["^a.*$", "*", "c"],
    ],
)
def test_any_column_names(table, names):
    X, y = pd.DataFrame(table[0][:, :3], columns=names), table[1]
    frames = [X, pl.from_pandas(X)] if all(isinstance(name, str) for name in names) else [X]
    for frame in frames:
        selector = fit(frame, y, min_features=3)
        assert list(selector.transform(frame).columns) == names
        assert set(selector.summary().index) == set(names)
        with pytest.raises((ValueError, TypeError), match=r"order|string names"):
            selector.transform(X.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame(np.eye(4), columns=list("abbc")), "more than one column named 'b'"),
        (pd.DataFrame({"tags": ["a", ["b"], "c", "d"]}), "'tags' of X holds a list"),
        (pl.DataFrame({"tags": [[1], [2], [3], [4]]}), "'tags' of X holds a list"),
        (
            pd.DataFrame({"age": [1, "young", "old", 4]}),
            r"'age' of X mixes numbers \(1\) and text \('young'\)",
        ),
        (pd.DataFrame({"wave": [1j, 2, 3, 4]}), "Complex.*'wave'"),
        (pl.LazyFrame({"a": [1, 2, 3, 4]}), "polars LazyFrame.* collect"),
        (pa.record_batch({"a": [1, 2, 3, 4]}), r"pyarrow\.table"),
        (pd.DataFrame({"n": [1, 2, 3, 10**400]}, dtype=object), "'n' of X holds a number beyond"),
        (np.array([[1], [pd.NA], [3], [10**400]]), "'x0' of X holds a number beyond"),
    ],
)
def test_an_ambiguous_table_is_refused_by_name(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(X, [0, 1, 0, 1])


def test_a_dask_frame_is_refused(table):
    frame = pytest.importorskip("dask.dataframe").from_pandas(pd.DataFrame(table[0]), 2)
    with pytest.raises(TypeError, match=r"dask.* compute"):
        fit(frame, table[1])


@pytest.mark.parametrize("name", ["y", "sample_weight"])
def test_a_number_too_large_for_a_float_is_refused_by_name(name):
    with pytest.raises(ValueError, match=f"^{name} .* float"):
        fit(np.eye(4), **{"y": [0, 1, 0, 1], name: [1, 2, 3, 10**400]})


@pytest.mark.parametrize("share", [1, 0.5])
def test_a_covariate_may_be_subnormal(rng, share):
    X = rng.normal(size=(300, 4))
    y = X[:, 0] + X[:, 1]
    X[: int(300 * share), 1] *= 1e-320
    assert chosen(fit(X, y, covariates=1)) >= {0, 1}


def test_a_callable_takes_arrows_string_views(table):
    X, y = table
    words = np.where(X[:, 1] > 0, "up", "down")
    frame = pl.DataFrame({"a": X[:, 0], "b": words, "c": pl.Series(words, dtype=pl.Categorical)})
    views = pa.table(frame)
    assert views["b"].type == pa.string_view()

    def importance(cells, target, sample_weight):
        codes = [pd.factorize(np.array(column.to_pylist()), sort=True)[0] for column in cells]
        return correlation(np.transpose(codes), target)

    selected = fit(views, y, np.arange(300) % 9 > 0, importance=importance).transform(views)
    assert selected.equals(views)


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_equals_dense(table, container):
    X, y = np.where(np.abs(table[0]) > 0.7, table[0], 0), table[1]
    selector = fit(container(X), y)
    assert_same_fit(selector, fit(X, y))
    np.testing.assert_array_equal(
        selector.transform(container(X)).toarray(), X[:, selector.support_]
    )


def test_a_big_sparse_table_never_becomes_dense_floats(rng):
    X = sparse.random(5000, 2000, density=0.01, format="csr", random_state=0)
    y = X[:, :3].sum(axis=1).A1 > 0
    fit(X[:200, :5], y[:200])  # compiling takes memory of its own
    tracemalloc.start()
    selector = fit(X, y, maxRuns=20, n_estimators=200, min_features=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert chosen(selector) >= {0, 1, 2}
    assert peak < 5000 * 2000 * 8


def test_memory_maps_and_layouts(table, tmp_path):
    X, y = table
    np.save(tmp_path / "X.npy", X)
    for variant in (
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        np.asfortranarray(X),
        X.astype(">f8"),
    ):
        assert_same_fit(fit(variant, y), fit(X, y))


@pytest.mark.parametrize("names", [[1.5, np.nan, 3], ["a", np.nan, "c"], ["a", pd.NA, "c"]])
def test_a_column_may_have_no_name(table, names):
    X = pd.DataFrame(table[0][:, :3], columns=names)
    selector = fit(X, table[1], min_features=2)
    for same in (X, pickle.loads(pickle.dumps(X))):
        pd.testing.assert_frame_equal(selector.transform(same), X.loc[:, selector.support_])
    with pytest.raises((ValueError, TypeError), match=r"order|string names"):
        selector.transform(X.iloc[:, ::-1])


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_rows_are_kept_when_nothing_is_selected(table, container):
    X, y = container({"a": np.ones(300), "b": np.ones(300)}), table[1]
    selected = fit(X, y).transform(X)
    assert (type(selected), selected.shape) == (type(X), (300, 0))
    for output in ["default"] if container is pa.table else ["default", "pandas", "polars"]:
        parts = (BorutaSelector(), ["a"]), (StandardScaler(), ["a", "b"])
        for union in (
            make_union(BorutaSelector(), StandardScaler()),
            make_column_transformer(*parts),
        ):
            assert union.set_output(transform=output).fit_transform(X, y).shape == (300, 2)
