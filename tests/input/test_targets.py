"""Targets, weights and groups."""

import re
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from helpers import assert_same_fit, chosen, fit
from rates import assert_finds
from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._input.target import Kind


def target_of(y, task="auto", weights=None, for_callable=False):
    return read_dataset(
        read_table(np.zeros((len(y), 1))), y, weights, task=task, for_callable=for_callable
    ).target


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: y.tolist(),
        lambda y: y == 0,
        lambda y: y * 2.0 - 1,
        lambda y: np.where(y, "cat", "dog"),
        lambda y: pd.Series(np.where(y, "1.5", "2.5"), index=np.arange(len(y))[::-1]),
        lambda y: pd.Series(y, dtype="category"),
        lambda y: pd.Categorical(np.where(y, "a", "b"), ordered=True),
        lambda y: pd.Series(y, dtype="boolean"),
        lambda y: pd.DataFrame({"y": y}),
        lambda y: pd.DataFrame({"categories": y}),
        lambda y: pl.Series(np.where(y, "a", "b")),
        lambda y: y[:, None],
        lambda y: np.where(y, np.resize(["fire", "fire   ", " fire"], len(y)), "flood"),
        pa.array,
        lambda y: pa.chunked_array([y[:9], y[9:]]),
        lambda y: pa.table({"y": np.where(y, "a", "b")})["y"].cast(pa.string_view()),
        lambda y: pa.array(y).dictionary_encode(),
    ],
)
def test_every_spelling_of_two_classes_gives_one_result(table, convert):
    X, y = table
    selector = fit(X, convert(y))
    assert selector.task_ == "classification"
    assert_same_fit(selector, fit(X, y))


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (np.arange(300) % 10, "classification"),
        (np.arange(300) % 10 * 5.0, "classification"),
        (pd.Categorical(np.arange(300) % 15), "classification"),
        (
            pd.Series(np.arange(300) % 15).astype(pd.CategoricalDtype(ordered=True)),
            "classification",
        ),
        (np.arange(300) % 3 / 2, "regression"),
        (np.arange(300) % 11 * 100, "regression"),
        (np.arange(300) % 31, "regression"),
        (pd.date_range("2020", periods=300), "regression"),
    ],
)
@pytest.mark.filterwarnings("error:y holds")
def test_the_task_is_inferred(table, y, task):
    assert fit(table[0], y, maxRuns=10).task_ == task


def test_a_doubtful_task_is_announced(table):
    y = np.arange(300) % 12
    with pytest.warns(UserWarning, match='Regression was chosen. Pass task="classification"'):
        assert fit(table[0], y).task_ == "regression"
    assert fit(table[0], y, task="classification").task_ == "classification"


def test_a_task_that_does_not_suit_y_is_refused(table):
    X, y = table
    with pytest.raises(ValueError, match="looks continuous"):
        fit(X, X[:, 0], task="classification")
    with pytest.raises(ValueError, match="y holds labels"):
        fit(X, np.where(y, "a", "b"), task="regression")


@pytest.mark.parametrize("odd", [np.nan, 999])
@pytest.mark.parametrize("has_classes", [True, False])
def test_one_odd_row_is_no_evidence(rng, odd, has_classes):
    selectors = []
    for X in rng.normal(size=(4, 240, 8)):
        y = X[:, 0] + 0.5 * rng.normal(size=240)
        y = 1.0 * (y > 0) if has_classes else y
        X[:, 7], X[100], y[100] = 1, odd, 999
        selectors.append(fit(X, y))
    assert_finds({0}, selectors)
    assert not any(selector.support_[7] for selector in selectors)


def test_one_class_beside_classes_of_one_row_is_fitted(rng):
    selector = fit(rng.normal(size=(60, 4)), np.r_[np.zeros(58), 1, 2], min_features=1)
    assert np.isfinite(selector.ImpHistory_[0]).all()


def test_many_classes_some_tiny(rng):
    def trial():
        y = np.r_[rng.integers(0, 12, 1200), 12, 13, 13]
        X = rng.normal(size=(len(y), 15))
        X[:, :4] += 2 * (y[:, None] == [0, 3, 6, 9])
        return fit(X, y.astype(str))

    assert_finds({0, 1, 2, 3}, [trial() for _ in range(4)])


@pytest.mark.parametrize(("n_rows", "n_rare"), [(3000, 30), (100_000, 50)])
def test_a_rare_class(rng, n_rows, n_rare):
    X, y = rng.normal(size=(n_rows, 10)), np.arange(n_rows) < n_rare
    X[y, :2] += 1.3
    assert chosen(fit(X, y)) >= {0, 1}


@pytest.mark.parametrize(("labels", "task"), [(False, "regression"), (True, "classification")])
def test_each_output_contributes(rng, labels, task):
    selectors = []
    for X in rng.normal(size=(4, 300, 8)):
        y = X[:, :3] * [1e6, 1, 1e-6]
        selectors.append(fit(X, y > 0 if labels else y))
    assert_finds({0, 1, 2}, selectors)
    assert selectors[0].task_ == task


@pytest.mark.parametrize("labels", [False, True])
def test_one_output_among_many_is_enough(table, rng, labels):
    X, y = table[0], rng.normal(size=(300, 60))
    y[:, 41] += 2 * X[:, 3]
    assert 3 in chosen(fit(X, y > 0 if labels else y))


def test_outliers_hide_nothing(rng):
    def trial():
        X = rng.normal(size=(600, 20))
        y = np.exp(X[:, :4].sum(axis=1))
        y[:4] = 1e12
        return fit(X, y)

    assert_finds({0, 1, 2, 3}, [trial() for _ in range(4)])


def test_rows_of_weight_zero_count_for_nothing(rng):
    X, weights = rng.normal(size=(400, 6)), np.arange(400) % 2
    y = np.where(weights, X[:, 0], X[:, 1])
    selector = fit(X, y, weights)
    assert 0 in chosen(selector)
    assert_same_fit(selector, fit(X[1::2], y[1::2]))
    assert_same_fit(selector, fit(pd.DataFrame(X).astype(object), pl.Series(y), weights * 1e-30))


def test_light_rows_count_for_little(rng):
    is_heavy, weighted = np.arange(600) % 2, []
    for X in rng.normal(size=(6, 600, 6)):
        y = np.where(is_heavy, X[:, 0], X[:, 1])
        assert 1 in chosen(fit(X, y))
        weighted.append(fit(X, y, is_heavy + 1e-4))
    assert_finds({0}, weighted)
    assert sum(selector.support_[1] for selector in weighted) <= 3


@pytest.mark.parametrize("is_ragged", [False, True])
def test_groups_keep_a_patients_noise_from_being_confirmed(is_ragged):
    with_groups, without = [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        groups = np.repeat(np.arange(50), rng.integers(1, 20, 50) if is_ragged else 10)
        X = rng.normal(size=(50, 21))[groups]
        y = X[:, 0] + 0.5 * rng.normal(size=50)[groups]
        X[:, ::2] += is_ragged * 0.3 * rng.normal(size=(len(y), 11))
        with_groups.append(chosen(fit(X, y, groups=groups.astype(str))))
        without.append(chosen(fit(X, y, rows="independent")))
    assert all(0 in columns for columns in with_groups)
    assert np.mean([len(columns) - 1 for columns in with_groups]) <= 1
    assert np.mean([len(columns) - 1 for columns in without]) > 10


def test_a_column_that_matters_within_groups_is_found(rng):
    groups, visit = np.divmod(np.arange(400), 10)
    X = np.c_[visit, rng.normal(size=(400, 5))]
    assert {0, 1} <= chosen(
        fit(X, visit / 3 + X[:, 1] + rng.normal(size=40)[groups], groups=groups)
    )


def test_blocks_of_time_keep_drifting_noise_out():
    confirmed = []
    for seed in range(5):
        steps = np.random.default_rng(seed).normal(size=(1000, 13))
        drift = pd.DataFrame(steps).ewm(span=30).mean().to_numpy()
        confirmed.append(
            chosen(fit(drift[:, :12], drift[:, 0] + drift[:, 12], groups=np.arange(1000) // 100))
        )
    assert all(0 in columns for columns in confirmed)
    assert sum(map(len, confirmed)) <= 5 + 5


EVENT, TIME = np.array([True, False, True, True]), np.array([5.0, 1.0, 0.0, 9.0])


@pytest.mark.parametrize(
    "y",
    [
        np.array(list(zip(EVENT, TIME, strict=True)), [("cens", "?"), ("time", "f8")]),
        np.rec.fromarrays([TIME.astype(int), EVENT]),
        np.rec.fromarrays([EVENT.astype(int), TIME.astype("m8[s]")]),
    ],
)
def test_an_event_and_a_time_are_survival(y):
    target = target_of(y, weights=[1, 1, 0, 1])
    assert target.kind is Kind.SURVIVAL
    np.testing.assert_array_equal(target.values, [[1, 0, 1], [5, 1, 9]])


@pytest.mark.parametrize(
    ("fields", "task", "message"),
    [
        ([EVENT, [1, np.nan, 2, 3]], "auto", "time 'f1' of y is missing.* 1 of 4"),
        ([EVENT & False, TIME], "auto", "event 'f0' of y never happens"),
        ([EVENT | True, TIME * 0], "auto", "y is constant"),
        ([EVENT, TIME], "regression", "but the task is regression"),
        ([TIME, TIME], "survival", "a boolean event"),
        ([EVENT, TIME, TIME], "auto", "pass a callable"),
    ],
)
def test_a_bad_survival_target_is_refused(fields, task, message):
    with pytest.raises(ValueError, match=message):
        target_of(np.rec.fromarrays(fields), task)


PAIRS = {
    "pandas": lambda event, time: pd.DataFrame({"event": event, "time": time}),
    "polars": lambda event, time: pl.DataFrame({"time": time, "event": event.astype(int)}),
    "arrow": lambda event, time: pa.table({"event": event, "time": (1000 * time).astype("m8[ms]")}),
    "list": lambda event, time: list(zip(event.tolist(), time.tolist(), strict=True)),
    "1 and 2": lambda event, time: np.c_[time, 1 + event],
    "words": lambda event, time: pd.DataFrame({"dead": np.where(event, "Yes", "No"), "time": time}),
}


@pytest.mark.parametrize("pair", PAIRS)
def test_two_columns_are_survival_only_if_the_task_says_so(rng, pair):
    event, time = rng.random(100) < 0.5, rng.integers(1, 900, 100).astype(float)
    y = PAIRS[pair](event, time)
    target = target_of(y, "survival", weights=np.arange(100))
    assert target.kind is Kind.SURVIVAL
    np.testing.assert_array_equal(target.values, [event[1:], time[1:]])
    with pytest.raises(ValueError, match=r'task="survival" .* task="regression"'):
        target_of(y)
    assert target_of(y, for_callable=True).kind is Kind.AMOUNTS


def test_a_frame_of_event_and_time_is_fitted_and_explained_as_survival(rng):
    X = rng.normal(size=(400, 4))
    end, last_seen = rng.exponential(np.exp(X[:, :2].T))
    y = pd.DataFrame({"event": end < last_seen, "time": np.minimum(end, last_seen)})
    selector = fit(X, y, task="survival")
    assert selector.task_ == "survival"
    assert_same_fit(selector, fit(X, y.to_records(index=False)))
    assert selector.explain(X, y).index[0] == "x0"


def test_other_pairs_of_outputs_are_not_doubted(rng):
    flag, amount = rng.integers(2, size=100), rng.normal(size=100)
    assert target_of(np.c_[flag, amount]).kind is Kind.AMOUNTS
    assert target_of(np.c_[flag, np.exp(amount)], "regression").kind is Kind.AMOUNTS
    assert target_of(np.c_[flag, np.arange(100) % 3]).kind is Kind.CLASSES
    with pytest.raises(ValueError, match=r"a boolean event.*'dead'"):
        target_of(pd.DataFrame({"status": ["dead", "alive"], "time": [3, 4]}), "survival")
    with pytest.raises(ValueError, match="event 'status' of y is missing"):
        target_of(pd.DataFrame({"status": [1, 0, None], "time": [3, 4, 5]}), "survival")


@pytest.mark.parametrize("container", [pa.array, lambda cells: pa.chunked_array([cells])])
def test_arrow_columns_go_with_x(table, container):
    (X, y), groups, weights = table, (np.arange(300) // 6).astype(str), np.arange(300) % 5
    assert_same_fit(
        fit(X, container(y), container(weights), container(groups), maxRuns=12),
        fit(X, y, weights, groups, maxRuns=12),
    )


@pytest.mark.parametrize(
    "container", [pd.DataFrame, pl.from_pandas, pa.table, pd.DataFrame.to_numpy]
)
@pytest.mark.parametrize("rows", [[100], [100, 170, 299]])
def test_a_repeated_header_is_refused_with_its_row(table, container, rows):
    X = pd.DataFrame(table[0]).add_prefix("size ").assign(constant=1).astype(str)
    X.iloc[rows] = X.columns
    for y in (np.where(table[1], "a", "b"), table[1].astype(int), table[0][:, 0]):
        y = y.astype(str).astype(object)
        y[rows] = "outcome"
        with pytest.raises(ValueError, match=r"(?i)row 100") as error:
            fit(container(X), y, np.arange(300))
        assert "'outcome'" in str(error.value)


def test_a_header_is_known_by_its_names_or_by_standing_alone():
    X = pd.DataFrame({"colour": ["red", "blue", "colour"], "size": ["big", "big", "size"]})
    with pytest.raises(ValueError, match=r"Row 2 of X .* \['colour', 'size'\]"):
        read_dataset(read_table(X), ["a", "b", "kind"])
    gaps = np.array([["1", "2"], ["3", "4"], ["?", "n/a"], ["5", "6"], ["low", "high"]], object)
    for rows in ([0, 1, 2, 2], [0, 1, 4, 3]):
        assert read_dataset(read_table(gaps[rows]), list("abcc")).target.kind is Kind.CLASSES


@pytest.fixture
def prices(rng):
    return rng.integers(5000, 5800, 2000)


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series, pd.Categorical])
@pytest.mark.parametrize("task", ["auto", "regression"])
def test_amounts_in_text_are_never_taken_for_classes(prices, container, task):
    for spelling in ("{:,}", "${}", "{} kg"):
        cells = list(map(spelling.format, prices))
        with pytest.raises(ValueError, match=f"y holds .* such as '{re.escape(cells[0])}'"):
            target_of(container(cells), task)
    with pytest.raises(ValueError, match=r"y holds .* such as '\?'"):
        target_of(container([*map(str, prices), "?"]), task)
    target = target_of(container(list(map(str, prices / 8))), task)
    assert target.kind is Kind.AMOUNTS
    np.testing.assert_array_equal(target.values, [prices / 8])


def test_digits_are_classes_if_each_has_many_rows_or_the_task_says_so(prices):
    assert target_of(prices.astype(str)).kind is Kind.AMOUNTS
    assert target_of((prices % 50).astype(str)).kind is Kind.CLASSES
    assert "$5310" in target_of([*map("${}".format, prices), "$5310"], "classification").classes[0]


@pytest.mark.parametrize("name", ["y", "sample_weight", "groups"])
def test_an_index_in_another_order_is_announced(table, name):
    X = pd.DataFrame(table[0])
    given = {"y": X[0], "sample_weight": X[1].abs(), "groups": (4 * X[2]).round()}
    given[name] = given[name].sort_values()
    with pytest.warns(UserWarning, match=f"index of {name} .* by position") as caught:
        selector = fit(X, **given, maxRuns=12)
    assert caught[0].filename.endswith("helpers.py")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The index")
        for index in (X.index, X.index + 100):
            given[name] = given[name].set_axis(index)
            assert_same_fit(fit(X, **given, maxRuns=12), selector)


def test_a_survival_event_comes_first_if_either_field_could_be_it():
    target = target_of(np.rec.fromarrays([[1, 1, 0], [0, 1, 1]]))
    np.testing.assert_array_equal(target.values[0], [1, 1, 0])


def test_a_callable_gets_any_text_as_y(prices):
    y = list(map("${}".format, prices))
    assert target_of(y, for_callable=True).given.tolist() == y
