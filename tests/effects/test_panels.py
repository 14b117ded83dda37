"""The figure that plot_effects returns."""

import io

import matplotlib.dates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from helpers import fit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:maxRuns=1 is too few")


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def draw(X, y, render=True, **arguments):
    figure = fit(X, y, maxRuns=1, min_features=X.shape[1]).plot_effects(X, y, **arguments)
    if render:
        figure.savefig(io.BytesIO(), dpi=20)
    return {ax.get_title(): ax for ax in figure.axes}


def ticks(ax):
    return [tick.get_text() for tick in ax.get_xticklabels()]


def to_polars(frame):
    grade = pl.col("grade").cast(pl.String).cast(pl.Enum(frame["grade"].cat.categories.tolist()))
    return pl.from_pandas(frame).with_columns(grade)


@pytest.mark.parametrize("container", [pd.DataFrame, to_polars, pa.table])
def test_panels_are_in_the_columns_own_units(container, rng):
    steps = rng.integers(3, size=300)
    X = pd.DataFrame(
        {
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(366, size=300), "D"),
            "wait": pd.to_timedelta(rng.integers(20, size=300), "h"),
            "level": pd.Series(["$a_{$", "b", None]).to_numpy()[steps],
            "grade": pd.Categorical.from_codes(steps, ["low", "mid", "high"], ordered=True),
            "gappy": np.where(steps == 0, np.nan, rng.uniform(100, 200, 300)),
        }
    )
    panels = draw(container(X), pd.Series(0.5 - steps, name="$y_{$"), container is pd.DataFrame)
    days = matplotlib.dates.num2date(panels["day"].lines[0].get_xdata())
    assert {day.year for day in days} == {2020}
    assert any(tick.isalpha() for tick in ticks(panels["day"]))  # months
    assert panels["wait"].get_xlabel() == "hours"
    assert 10 < panels["wait"].lines[0].get_xdata().max() < 20
    assert ticks(panels["level"]) == ["b", "$a_{$", "(missing)"]
    np.testing.assert_allclose(panels["level"].lines[0].get_ydata().sum(), -1.5)
    assert ticks(panels["grade"]) == ["low", "mid", "high"]
    x, means = panels["gappy"].lines[0].get_data()
    assert 100 < x[0] < x[-2] < 200 < x[-1]
    assert means[-1] == pytest.approx(0.5)
    assert [text.get_text() for text in panels["gappy"].texts] == ["missing"]


def test_class_shares_are_weighted(rng):
    X, y = (np.arange(600) % 2)[:, None], rng.choice(["$a_{$", "b", "c"], 600)
    weights = np.where(y == "b", 4.0, 1.0)
    ax = draw(X, y, sample_weight=weights)["x0"]
    assert [text.get_text() for text in ax.figure.legends[0].texts][1] == "y = b"
    shares = [np.average(y[side::2] == "b", weights=weights[side::2]) for side in (0, 1)]
    np.testing.assert_allclose(ax.lines[2].get_ydata(), shares)


def test_odd_columns(rng):
    odd = np.resize([np.inf, -np.inf, np.nan, 1.0], 60)
    X = pd.DataFrame({"flat": 1.0, "void": np.nan, "odd": odd, "id": list(map("r{}".format, odd))})
    X["x"] = y = rng.normal(size=60)
    assert len(draw(X, y)) == len(draw(X, y > 0, render=False)) == 5


def test_sparse_columns_take_names(rng):
    X = sparse.csr_array(rng.random((400, 30)) < 0.2)
    y, words = X[:, [7]].toarray().ravel(), np.array([f"$w_{{{i}$" for i in range(30)])
    assert list(draw(X, y, feature_names=words, max_features=1)) == ["$w_{7$"]


def test_refusals(table):
    X, y = table
    empty = fit(X, y, maxRuns=1)
    with pytest.raises(ValueError, match="nothing to plot"):
        empty.plot_effects(X, y)
    with pytest.raises(ValueError, match="max_features must be"):
        empty.plot_effects(X, y, max_features=0)
