"""Selections from tables whose rows are copies, come in order, or are merely sorted."""

import time
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.signal import lfilter
from sklearn import datasets
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.tree import DecisionTreeRegressor

import designs
import tables
from known_truth import over_seeds
from sklearn_boruta_metrics import BorutaSelector
from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows.inference import find_structure

# Each maker returns X, y and k: the first k columns are relevant, and the rest are not.


def _series(rng, n, p, memory):
    shocks = rng.normal(size=(n + 200, p))
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)[200:]


def _copied(rng, pick, n=300, binary=0, classes=False):
    X = rng.normal(size=(n, 32))
    if binary:
        X = (X[:, :binary] > 0).astype(float)
    y = (X[:, 0] + X[:, 1]) / X.std() + rng.normal(size=n)
    rows = pick(rng, n)
    return X[rows], (y > np.median(y) if classes else y)[rows], 2


def _twice(rng, n):
    return np.tile(np.arange(n), 2)


def _drawn(rng, n):
    return rng.integers(n, size=n)


def _some_twice(rng, n, share):
    return rng.permutation(np.r_[:n, : int(share * n)])


def _oversampled(rng):
    X = rng.normal(size=(1000, 32))
    y = X[:, 0] + X[:, 1] + rng.normal(size=1000) > 2.5
    rows = np.r_[np.flatnonzero(~y), rng.choice(np.flatnonzero(y), np.sum(~y))]
    return X[rows], y[rows], 2


def _few_flags(rng):
    X = rng.integers(2, size=(5000, 6))
    return X, X[:, 0] ^ X[:, 1], 2


def _one_hot(rng):
    levels = rng.integers(8, size=(3000, 3))
    return np.eye(8)[levels].reshape(3000, -1), levels[:, 0] < 4, 8


def _autoregressive(rng, memory, n=1000, n_classes=0):
    series = _series(rng, n, 21, memory)
    y = series[:, 0] + series[:, 1] + series[:, 20]
    if n_classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes))
    return series[:, :20], y, 2


def _fresh_among_slow(rng):
    X = np.c_[rng.normal(size=1000), _series(rng, 1000, 18, 0.95)]
    return X, 0.3 * X[:, 0] + _series(rng, 1000, 1, 0.95)[:, 0], 1


def _calendar(rng, n, per_day):
    day, hour = np.divmod(np.arange(n), per_day)
    slow = _series(rng, n, 19, 0.9)
    effects = 1.5 * (day % 7 >= 5) + np.sin(2 * np.pi * hour / per_day)
    X = np.c_[day % 7, hour, slow[:, 1:]] if per_day > 1 else np.c_[day % 7, slow[:, 1:]]
    return X, effects + slow[:, 0], X.shape[1] - 18


def _walks(rng):
    X = np.c_[rng.normal(size=1000), rng.normal(size=(1000, 18)).cumsum(axis=0)]
    return X, 5 * X[:, 0] + rng.normal(size=1000).cumsum(), 1


def _trend(rng):
    X, y, _ = _autoregressive(rng, 0.9)
    return np.c_[np.arange(1000), X], y + np.linspace(0, 6, 1000), 3


def _long_runs(rng):
    y = np.cumsum(rng.random(1000) < 1 / 50) % 2
    return np.c_[y + rng.normal(size=1000), _series(rng, 1000, 18, 0.95)], y, 1


def _visits(rng, n=50, visits=(10, 10), drift=0.3, classes=False, numbered=False):
    patient = np.repeat(np.arange(n), rng.integers(*visits, n, endpoint=True))
    traits = rng.normal(size=(n, 20))
    X = traits[patient] + drift * rng.normal(size=(len(patient), 20))
    outcome = (traits[:, 0] + 0.7 * rng.normal(size=n))[patient]
    y = outcome > 0 if classes else outcome + 0.3 * rng.normal(size=len(X))
    return np.c_[X, patient] if numbered else X, y, 1


def _fold(rng, fold):
    X, y, k = _autoregressive(rng, 0.8, n=1200)
    rows, _ = list(TimeSeriesSplit().split(X))[fold]
    return X[rows], y[rows], k


def _sorted(rng, by, pieces=1, classes=False, counter=False):
    X = rng.normal(size=(600, 24))
    X[:, 1] = X[:, 1] > 0
    X[:, 2:4] += X[:, [0]]
    y = X[:, 0] + X[:, 1] + X[:, 4] + 0.5 * X[:, 5] + rng.normal(size=600)
    y = y > 0.5 if classes else y
    rows = np.lexsort([y if by == "y" else X[:, by], np.arange(600) % pieces])
    X = np.c_[np.arange(600), X[rows]] if counter else X[rows]
    return X, y[rows], 6 + counter


COPIES = {
    "each row twice": partial(_copied, pick=_twice),
    "drawn with replacement": partial(_copied, pick=_drawn),
    "drawn, 20,000 rows, classes": partial(_copied, pick=_drawn, n=20_000, classes=True),
    "2% twice": partial(_copied, pick=partial(_some_twice, share=0.019), n=1000),
    "10% twice": partial(_copied, pick=partial(_some_twice, share=0.1)),
    "32 flags, drawn": partial(_copied, pick=_drawn, binary=32, classes=True),
    "10 flags, twice": partial(_copied, pick=_twice, binary=10, classes=True),
    "rare class oversampled": _oversampled,
    "no copies: 6 flags, 5,000 rows": _few_flags,
    "no copies: one-hot": _one_hot,
}
ORDERED = {
    **{f"AR {memory}": partial(_autoregressive, memory=memory) for memory in (0.5, 0.8, 0.95)},
    "AR -0.8": partial(_autoregressive, memory=-0.8),
    "AR 0.8, 200 rows": partial(_autoregressive, memory=0.8, n=200),
    "AR 0.95, 200 rows": partial(_autoregressive, memory=0.95, n=200),
    "AR 0.95, 100,000 rows": partial(_autoregressive, memory=0.95, n=100_000),
    "AR 0.95, 2 classes": partial(_autoregressive, memory=0.95, n_classes=2),
    "AR 0.95, 5 classes": partial(_autoregressive, memory=0.95, n_classes=5),
    "a fresh column among AR 0.95": _fresh_among_slow,
    "hour and weekday, 1,000 hours": partial(_calendar, n=1000, per_day=24),
    "hour and weekday, 4,000 hours": partial(_calendar, n=4000, per_day=24),
    "weekday, 1,000 days": partial(_calendar, n=1000, per_day=1),
    "a trend and its clock": _trend,
    "random walks": _walks,
    "classes in runs of 50": _long_runs,
    "50 patients, 10 visits": _visits,
    "50 patients, fixed traits": partial(_visits, drift=0),
    "50 patients, noisy traits": partial(_visits, drift=1),
    "50 patients, a class each": partial(_visits, classes=True),
    "20 numbered patients, 25 visits": partial(
        _visits, n=20, visits=(25, 25), drift=0, numbered=True
    ),
    "300 patients, 2 or 3 visits": partial(_visits, n=300, visits=(2, 3)),
    "50 patients, 1 to 19 visits": partial(_visits, visits=(1, 19)),
    **{f"TimeSeriesSplit, fold {fold + 1}": partial(_fold, fold=fold) for fold in range(5)},
}
SORTED = {
    "by y": partial(_sorted, by="y"),
    "by y, with a row counter": partial(_sorted, by="y", counter=True),
    "by y, in 4 pieces": partial(_sorted, by="y", pieces=4),
    "by class, in 4 pieces": partial(_sorted, by="y", pieces=4, classes=True),
    "by a relevant column": partial(_sorted, by=0),
    "by a relevant column, in 3 pieces": partial(_sorted, by=0, pieces=3),
    "by a relevant flag": partial(_sorted, by=1),
}


def _compare(makers, n_seeds=20):
    for name, make in makers.items():
        results = []
        for seed in range(n_seeds):
            X, y, k = make(np.random.default_rng(seed))
            auto, plain = (
                BorutaSelector(rows=rows, random_state=seed).fit(X, y)
                for rows in ("auto", "independent")
            )
            results.append(
                {
                    "dependent": auto.rows_ != "independent",
                    "recall": auto.support_[:k].mean(),
                    "false": auto.support_[k:].sum(),
                    "recall, independent": plain.support_[:k].mean(),
                    "false, independent": plain.support_[k:].sum(),
                }
            )
        yield {"table": name, "noise columns": X.shape[1] - k, **pd.DataFrame(results).mean()}


def designed():
    """The tables of designs.py over 20 seeds, and their false share at fdr=0.1 over 60."""
    for make in designs.COVARIATES + designs.KEYS + designs.WANDERING + designs.OTHER_FORMS:
        row = {"table": make.__name__, **over_seeds(partial(designs.outcome, make), 20).mean()}
        shares = over_seeds(partial(designs.outcome, make, fdr=0.1, maxRuns=20), 60)["false share"]
        yield row | {"false share": f"{shares.mean():.3f} ({shares.sem():.3f})"}


def _rank_correlation(X, y):
    return pd.DataFrame(X).rank().corrwith(pd.Series(np.asarray(y)).rank()).abs().fillna(0)


def designed_for_models():
    """Recall / noise confirmed a fit with other importances, over 10 seeds."""
    names = ("skewed_trackers", "flags_of_age", "spread_with_age", "split_series", "short_series")
    names += ("controls_then_cases", "panel_in_the_index", "walks", "growth", "lags_of_a_walk")
    sources = {
        "the forest alone": {"importance": "permutation"},
        "Ridge": {"estimator": Ridge()},
        "a rank correlation": {"importance": _rank_correlation},
    }
    for name in names:
        row = {"table": name}
        for label, source in sources.items():
            measure = partial(designs.outcome, getattr(designs, name), maxRuns=40, **source)
            means = over_seeds(measure, 10).mean()
            row[label] = f"{means['recall']:.2f} / {means['false']:.1f}"
        yield row


def copies():
    """Tables with repeated rows, by default and with rows="independent"; means of 20 seeds."""
    yield from _compare(COPIES)


def order():
    """Ordered tables, by default and with rows="independent"; means of 20 seeds."""
    yield from _compare(ORDERED)


def sorting():
    """Sorted tables, by default and with rows="independent"; means of 20 seeds."""
    yield from _compare(SORTED)


def _public_sets():
    for name in ("iris", "wine", "digits", "breast_cancer", "diabetes"):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    for name in tables.available(tables.SOURCES):
        yield name, *tables.read(name)


def _check(data):
    distinct, structure = find_structure(data, "auto")
    return structure.name, data.table.n_rows - distinct.table.n_rows


def _read(X, y):
    return read_dataset(read_table(X), y)


def public_rows():
    """What rows="auto" changes on public data in file order, over 5 seeds."""
    for name, X, y in _public_sets():
        verdict, n_copies = _check(_read(X, y))
        row = {"data": name, "rows_": verdict, "copies": n_copies}
        if verdict != "independent" or row["copies"]:
            auto, plain = (
                np.mean(
                    [
                        BorutaSelector(rows=rows, random_state=seed).fit(X, y).support_
                        for seed in range(5)
                    ],
                    axis=0,
                )
                for rows in ("auto", "independent")
            )
            row["kept"], row["kept, independent"] = auto.sum(), plain.sum()
            row["lost"] = " ".join(X.columns[plain - auto > 0.5])
            row["gained"] = " ".join(X.columns[auto - plain > 0.5])
        yield row


def _mixed(rng, n):
    makers = [
        lambda: rng.choice(["north", "south", "web"], n),
        lambda: pd.Categorical(rng.choice(list("abcdefgh"), n)),
        lambda: rng.random(n) < 0.3,
        lambda: rng.normal(size=n),
        lambda: pd.Timestamp("2024") + pd.to_timedelta(rng.integers(365, size=n), unit="D"),
    ]
    return pd.DataFrame({f"c{column}": makers[column % 5]() for column in range(30)})


def _words(rng, n):
    cells = rng.integers(n, size=(2, 40 * n), dtype=np.int32)
    return sparse.csr_array((np.ones(40 * n), tuple(cells)), shape=(n, n))


def _related_counts(rng):
    return rng.poisson(10 * np.exp(0.5 * rng.normal(size=(1000, 1))), size=(1000, 30))


INDEPENDENT = {
    "60 x 10": lambda rng: rng.normal(size=(60, 10)),
    "500 x 30": lambda rng: rng.normal(size=(500, 30)),
    "500 x 30 flags": lambda rng: rng.random((500, 30)) < 0.5,
    "1,000 x 30 counts, related and relevant": _related_counts,
    "100 x 5,000": lambda rng: rng.normal(size=(100, 5000)),
    "50,000 x 50": lambda rng: rng.normal(size=(50_000, 50)),
    "50,000 x 50 flags": lambda rng: rng.random((50_000, 50)) < 0.5,
    "mixed frame, 1,000 x 30": partial(_mixed, n=1000),
    "mixed frame, 50,000 x 30": partial(_mixed, n=50_000),
    "text frame, 20,000 x 30": lambda rng: pd.DataFrame(rng.choice(list("abc"), (20_000, 30))),
    "sparse 50,000 x 50,000": partial(_words, n=50_000),
}


def _seconds(function, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def row_checks(n_trials=1000):
    """What the checks add to a fit on independent rows with two classes; their false alarms."""
    rng = np.random.default_rng(0)
    for name, make in INDEPENDENT.items():
        X = make(rng)
        n_rows = X.shape[0]
        y = rng.integers(2, size=n_rows)
        if name.endswith("relevant"):
            y = np.asarray(X).sum(axis=1) > np.median(np.asarray(X).sum(axis=1))
        fit = _seconds(partial(BorutaSelector(rows="independent", random_state=0).fit, X, y), 3)
        checks = _seconds(partial(_check, _read(X, y)), 5)
        n_tables, n_alarms = (n_trials if n_rows <= 1000 else n_trials // 100), 0
        for _ in range(n_tables):
            rows = rng.permutation(n_rows)
            table = (X[rows], y[rows]) if name.endswith("relevant") else (X, y[rows])
            n_alarms += _check(_read(*table)) != ("independent", 0)
        yield {
            "table": name,
            "fit, ms": 1000 * fit,
            "checks, ms": 1000 * checks,
            "share": f"{checks / fit:.1%}",
            "false alarms": f"{n_alarms} of {n_tables}",
        }


def covariate_cost():
    """Seconds for a fit on 50,000 rows, with 20 columns besides the covariates."""
    rng, n = np.random.default_rng(0), 50_000
    X = rng.normal(size=(n, 20))
    y, cases = X[:, 0] + rng.normal(size=n), {}
    for n_levels in (500, 5000):
        levels = {name: pd.Categorical(rng.integers(n_levels, size=n)) for name in "ab"}
        cases[f"two of {n_levels:,} levels"] = pd.DataFrame(X).assign(**levels), ["a", "b"], {}
    for count in (20, 200):
        cases[f"{count} numbers"] = np.c_[rng.normal(size=(n, count)), X], range(count), {}
    for count in (2000, 20_000):
        words = sparse.hstack([X[:, :2], sparse.random(n, count, 0.002, random_state=rng)], "csr")
        model = {
            "estimator": DecisionTreeRegressor(max_depth=2),
            "importance": "impurity",
            "maxRuns": 3,
        }
        cases[f"one, with {count:,} sparse columns and three runs of a tree"] = words, 1, model
    for name, (table, covariates, options) in cases.items():
        selector = BorutaSelector(covariates=covariates, random_state=0, **options)
        yield {"covariates": name, "seconds": _seconds(partial(selector.fit, table, y), 2)}
