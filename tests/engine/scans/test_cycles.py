import numpy as np
import pandas as pd
import polars as pl
import pytest

from helpers import fit
from structures import slow

pytestmark = pytest.mark.filterwarnings("ignore:Neighbouring rows")


def with_dates(rng, n_rows=1000):
    when = pd.to_datetime(rng.integers(0, 2e9, n_rows), unit="s")
    return pd.DataFrame(rng.normal(size=(n_rows, 4))).add_prefix("x").assign(when=when)


@pytest.mark.parametrize(
    ("cycle", "place"), [("hour", 8), ("day_of_week", 5), ("day", 28), ("month", 12)]
)
def test_a_column_of_dates_is_confirmed_for_any_of_its_cycles(rng, cycle, place):
    for _ in range(3):
        X = with_dates(rng)
        y = 2 * (getattr(X["when"].dt, cycle) == place) + rng.normal(size=1000)
        selector = fit(X, y, maxRuns=14)
        assert selector.support_[4]
        assert selector.transform(X)["when"].equals(X["when"])


def test_text_polars_and_gaps_make_no_difference(rng):
    X = with_dates(rng)
    y = (X["when"].dt.hour > 17) + rng.normal(size=1000)
    X.loc[::10, "when"] = pd.NaT
    as_text = X.assign(when=X["when"].dt.strftime("%Y-%m-%d %H:%M:%S"))
    scores = [fit(each, y).ImpHistory_[0, 4] for each in (X, as_text, pl.from_pandas(X))]
    assert scores[0] == scores[1] == scores[2] > 6


def test_a_cycle_shows_behind_a_stronger_column(rng):
    X = with_dates(rng)
    y = 20 * X["x0"] + (X["when"].dt.day_of_week > 4) + 0.3 * rng.normal(size=1000)
    assert fit(X, y).support_[4]


def test_dates_that_do_not_matter_are_no_luckier_than_numbers(rng):
    kept = [fit(with_dates(rng, 200), rng.normal(size=200), min_features=0) for _ in range(40)]
    assert np.mean([selector.support_[4] for selector in kept]) < 0.2


def test_slow_movement_in_y_is_not_taken_for_a_season(rng):
    kept = []
    for _ in range(10):
        X = pd.DataFrame(slow(rng, 800, 6, 0.95), pd.date_range("2020", periods=800))
        years = pd.to_timedelta(365 * rng.integers(30, size=800), "D")
        kept.append(fit(X.iloc[:, 1:].assign(when=X.index - years), X[0], maxRuns=20).support_[-1])
    assert np.mean(kept) < 0.4
