import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsRegressor

from helpers import assert_same_fit, chosen, correlation, fit
from sklearn_boruta_metrics import BorutaSelector
from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows import copies
from sklearn_boruta_metrics._rows.keys import KeySearch


def originals(X, y, weights=None, groups=None):
    data = read_dataset(read_table(X, is_passed_on=True), y, weights, groups, for_callable=True)
    return copies.find_originals(data, KeySearch(data).row_numbers())


def first_of_each(rows):
    _, firsts, codes = np.unique(rows, return_index=True, return_inverse=True)
    return firsts[codes]


@pytest.fixture
def drawn(rng):
    """Two relevant columns of 20, and the numbers of rows drawn with replacement, in order."""
    X = rng.normal(size=(200, 20))
    rows = np.sort(np.r_[:200, rng.integers(200, size=300)])
    return X, X[:, 0] + X[:, 1] + rng.normal(size=200), rows


def survival(y):
    return np.rec.fromarrays([np.arange(len(y)) % 4 > 0, np.exp(y)], names="event,time")


@pytest.mark.parametrize("target", [np.array, np.sign, lambda y: np.c_[y, y**2], survival])
def test_the_result_is_that_of_the_distinct_rows_with_their_counts(drawn, target):
    X, y, rows = drawn
    y = target(y)
    assert_same_fit(fit(X[rows], y[rows]), fit(X, y, np.bincount(rows)))


def test_weights_add_up_and_groups_stay(drawn, rng):
    X, y, rows = drawn
    weights, groups = rng.integers(1, 4, len(rows)), np.arange(200) // 5
    selector = fit(X[rows], y[rows], weights, groups[rows])
    assert_same_fit(selector, fit(X, y, np.bincount(rows, weights), groups))
    assert selector.rows_ == "grouped"


def test_huge_weights_do_not_overflow(drawn):
    X, y, _ = drawn
    rows = np.tile(np.arange(200), 3)
    assert {0, 1} <= chosen(fit(X[rows], y[rows], np.full(600, 1e308)))


def test_rows_of_weight_zero_are_nobodys_original(drawn):
    X, y, _ = drawn
    rows = np.tile(np.arange(200), 3)
    found = originals(X[rows], y[rows], weights=np.arange(600) >= 200)
    np.testing.assert_array_equal(found, rows[200:])


@pytest.mark.parametrize("is_binary", [False, True])
def test_copies_confirm_no_noise_unless_rows_are_called_independent(rng, is_binary):
    counts = []
    for _ in range(6):
        X, y = rng.normal(size=(200, 30)), rng.integers(2, size=200)
        X, y = np.tile(X > 0 if is_binary else X, (4, 1)), np.tile(y, 4)
        counts.append([len(chosen(fit(X, y, rows=rows))) for rows in ("auto", "independent")])
    by_default, as_given = np.mean(counts, axis=0)
    assert by_default < 2 < 8 < as_given


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.to_numpy(object),
        pl.from_pandas,
        lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    ],
)
def test_copies_are_found_in_any_frame(rng, convert):
    n = 10_000  # enough to be sampled
    frame = pd.DataFrame(
        {
            "shop": rng.choice(["north", "south", None], n),
            "price": [f"${amount:,.2f}" for amount in 1e4 * rng.random(n)],
            "kind": pd.Categorical(rng.choice(list("abc"), n)),
            "when": pd.to_datetime(rng.integers(10**9, size=n), unit="s"),
            "size": np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)),
        }
    )
    y, rows = rng.integers(2, size=n), rng.integers(n, size=n)
    assert originals(convert(frame), y) is None
    found = originals(convert(frame.iloc[rows]), y[rows])
    np.testing.assert_array_equal(found, first_of_each(rows))


def test_copies_are_found_in_a_sparse_matrix_but_empty_rows_are_left(rng):
    X = rng.random((300, 400)) * (rng.random((300, 400)) < 0.08)
    X[200:] = 0
    y, rows = np.arange(300) > 200, np.r_[:300, :200]
    y[:100] = True
    assert originals(sparse.csr_array(X), y) is None
    np.testing.assert_array_equal(originals(sparse.csr_array(X[rows]), y[rows]), rows)


def test_zeros_and_gaps_of_either_sign_are_equal(drawn):
    X, y, _ = drawn
    X[::2, 3], X[1::2, 3] = 0.0, np.nan
    twin = X.copy()
    twin[:, 3] = -twin[:, 3]
    np.testing.assert_array_equal(originals(np.r_[X, twin], np.r_[y, y]), np.r_[:200, :200])


def test_rows_that_differ_in_y_their_group_or_the_last_column_are_no_copies(drawn):
    X, y, _ = drawn
    twice, y_twice = np.r_[X, X], np.r_[y, y]
    assert originals(twice, np.r_[y, y + 1]) is None
    assert originals(twice, y_twice, groups=np.arange(400) // 50) is None
    assert originals(np.c_[twice, np.arange(400) < 200], y_twice) is None


@pytest.mark.parametrize("spell", [np.array, np.flip, lambda rows: [f"row {row}" for row in rows]])
def test_a_row_number_does_not_tell_copies_apart(drawn, spell):
    X, y, rows = drawn
    numbered = pd.DataFrame(X[rows]).assign(number=spell(np.arange(500) + 7000))
    np.testing.assert_array_equal(originals(numbered, y[rows]), first_of_each(rows))


def test_an_amount_that_never_repeats_does_tell_rows_apart(drawn, rng):
    X, y, rows = drawn
    assert originals(np.c_[X[rows], rng.choice(10**6, 500, replace=False)], y[rows]) is None


@pytest.mark.parametrize("times", [1, 5, 12])
def test_an_oversampled_class_of_rare_flags_gets_its_size_back(rng, times):
    sizes = []
    for _ in range(5):
        X, y = rng.random((1200, 24)) < 0.06, np.arange(1200) < 90
        rows = np.r_[:1200, rng.integers(90, size=90 * (times - 1))]
        found = originals(X[rows], y[rows])
        distinct = np.arange(len(rows)) if found is None else np.unique(found)
        sizes.append(np.bincount(y[rows][distinct]))
    assert np.mean(sizes, axis=0) == pytest.approx([1110, 90], rel=0.2)


def test_rows_with_near_misses_count_as_copies_where_the_isolated_ones_repeat_as_often(rng):
    shares = []
    for _ in range(5):
        X, y = rng.integers(2, size=(400, 14)), rng.integers(2, size=400)
        rows = rng.integers(400, size=800)
        shares.append(len(np.unique(originals(X[rows], y[rows]))) / len(np.unique(rows)))
    assert 0.95 < np.mean(shares) < 1.05


def test_a_handful_of_copies_is_ignored(drawn):
    X, y, _ = drawn
    rows = np.r_[:200, 7, 9]
    assert originals(X[rows], y[rows]) is None


@pytest.mark.parametrize(
    ("n_columns", "n_levels", "encode"),
    [
        (3, 2, np.array),
        (6, 2, np.array),
        (12, 2, np.array),
        (6, 2, lambda levels: np.c_[levels, 1 - levels]),
        (1, 50, lambda levels: np.eye(50)[levels[:, 0]]),
        (4, 6, lambda levels: np.eye(6)[levels].reshape(len(levels), -1)),
    ],
)
def test_rows_that_repeat_by_nature_all_stay(rng, n_columns, n_levels, encode):
    levels = rng.integers(n_levels, size=(3000, n_columns))
    assert originals(encode(levels), levels[:, 0] % 2) is None


def test_a_table_that_repeats_by_nature_is_unstacked(rng):
    X, y = rng.integers(2, size=(300, 7)), rng.integers(2, size=300)
    found = originals(np.tile(X, (3, 1)), np.tile(y, 3))
    np.testing.assert_array_equal(found, np.tile(np.arange(300), 3))


@pytest.mark.parametrize(("name", "times"), [("house_votes", 1), ("srx", 1), ("srx", 10)])
def test_public_sets_that_repeat_by_nature_all_stay(dataset, name, times):
    X, y = dataset(name)
    assert originals(pd.concat([X] * times), pd.concat([y] * times)) is None


def test_distinct_rows_are_told_apart_by_their_first_columns(rng, monkeypatch):
    stops, hash_columns = [], copies.hash_columns

    def spy(table, columns):
        stops.append(columns.max() + 1)
        return hash_columns(table, columns)

    monkeypatch.setattr(copies, "hash_columns", spy)
    X = rng.normal(size=(500, 100))
    assert originals(X, rng.normal(size=500)) is None
    assert not stops
    assert originals(X, rng.integers(2, size=500)) is None
    assert 0 < max(stops) < 10


def test_a_model_that_takes_no_weights_gets_the_distinct_rows(drawn):
    X, _, rows = drawn
    X = X[rows, :4]
    assert 0 in chosen(fit(X, X[:, 0], estimator=KNeighborsRegressor(), maxRuns=15))


def test_a_callable_that_takes_weights_gets_the_counts(drawn):
    X, y, rows = drawn

    def importance(X, y, sample_weight):
        np.testing.assert_array_equal(sample_weight, np.bincount(rows))
        return correlation(X, y)

    assert {0, 1} <= chosen(fit(X[rows], y[rows], importance=importance))


def test_a_callables_classes_may_be_any_numbers(drawn):
    X, y, rows = drawn
    assert {0, 1} <= chosen(fit(X[rows], np.sign(y[rows]), importance=correlation))


def test_any_other_callable_gets_every_row_and_shadows_with_the_same_copies(drawn):
    X, y, rows = drawn

    def importance(X, y, **others):
        assert not others
        np.testing.assert_array_equal(X, X[first_of_each(rows)])
        return correlation(X, y)

    assert {0, 1} <= chosen(fit(X[rows], y[rows], importance=importance))


def test_a_callable_keeps_the_weights_that_it_came_with(drawn):
    X, y, rows = drawn
    own = np.ones(len(rows))

    def importance(X, y, sample_weight=own):
        assert sample_weight is own
        return correlation(X * sample_weight[:, None], y)

    assert {0, 1} <= chosen(fit(X[rows], y[rows], importance=importance))


def test_a_structured_y_counts_in_every_field(drawn):
    X, y, _ = drawn
    records = np.rec.fromarrays([y, np.full(200, "a", object), y], names="low,kind,high")
    X, records = np.r_[X, X], np.r_[records, records]
    np.testing.assert_array_equal(originals(X, records), np.r_[:200, :200])
    records["kind"][200:] = "b"
    assert originals(X, records) is None


def test_a_warm_start_notices_other_counts(drawn):
    X, y, rows = drawn
    other = np.sort(np.r_[rows, :50])
    selector = BorutaSelector(warm_start=True, random_state=0).fit(X[rows], y[rows])
    assert_same_fit(selector.fit(X[other], y[other]), fit(X[other], y[other]))


def test_explain_holds_no_copy_out_from_its_original(drawn):
    X, y, rows = drawn
    selector = fit(X, y)
    expected = selector.explain(X, y, np.bincount(rows))
    pd.testing.assert_frame_equal(selector.explain(X[rows], y[rows]), expected)
