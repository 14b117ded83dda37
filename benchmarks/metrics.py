"""The speed of the metrics and the bootstrap, and how often the intervals are right."""

import timeit
from functools import partial

import numpy as np
from scipy import stats
from sklearn import metrics as theirs
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import RepeatedKFold, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import sklearn_boruta_metrics as ours

METRICS = {
    "r2": theirs.r2_score,
    "mae": theirs.mean_absolute_error,
    "mape": theirs.mean_absolute_percentage_error,
    "mse": theirs.mean_squared_error,
    "rmse": theirs.root_mean_squared_error,
    "msle": theirs.mean_squared_log_error,
    "rmsle": theirs.root_mean_squared_log_error,
}


def _seconds(function, number=1, repeat=3):
    return min(timeit.repeat(function, number=number, repeat=repeat)) / number


def _each(names, true, pred):
    return [METRICS[name](true, pred) for name in names]


def metrics():
    """Microseconds per call, and how many times longer sklearn.metrics takes."""
    pairs = {name: (getattr(ours, name), metric) for name, metric in METRICS.items()}
    pairs["regression_report, against all seven"] = (
        ours.regression_report,
        partial(_each, METRICS),
    )
    for name, functions in pairs.items():
        row = {"metric": name}
        for n_rows, number in ((100, 100), (1_000_000, 3)):
            true, pred = np.random.default_rng(0).lognormal(size=(2, n_rows))
            a, b = (_seconds(partial(f, true, pred), number, repeat=7) for f in functions)
            row[f"{n_rows:,} rows"] = f"{a * 1e6:,.0f} ({b / a:.1f}x)"
        yield row


def bootstrap(n_resamples=2000):
    """Milliseconds for 2,000 resamples, and how many times longer scipy.stats.bootstrap takes."""
    for label, names in {"rmse": ["rmse"], "all seven of scikit-learn's": list(METRICS)}.items():
        row = {"metrics": label}
        for n_rows in (1000, 100_000):
            pair = np.random.default_rng(0).lognormal(size=(2, n_rows))
            options = {"metrics": names, "interval": 0.95, "n_resamples": n_resamples}
            a = _seconds(partial(ours.regression_report, *pair, **options))
            # Percentiles are its fastest method, and batches keep it within memory.
            settings = {"paired": True, "vectorized": False, "method": "percentile", "batch": 20}
            peer = partial(stats.bootstrap, pair, partial(_each, names), **settings)
            b = _seconds(partial(peer, n_resamples=n_resamples), repeat=1)
            row[f"{n_rows:,} rows"] = f"{a * 1e3:,.0f} ({b / a:.0f}x)"
        yield row


def _test_set(rng, n_rows, errors="normal", group_size=1):
    """Return a truth, two predictions of it, and the rows' groups."""
    draw = {
        "normal": rng.standard_normal,
        "uniform": partial(rng.uniform, -2, 2),
        "Student, 3 degrees": partial(rng.standard_t, 3),
    }[errors]
    groups = np.arange(n_rows) // group_size
    signal = rng.uniform(50, 150, n_rows)
    shared = rng.standard_normal(n_rows)[groups] if group_size > 1 else 0
    truth = np.maximum(signal + 5 * (draw(n_rows) + shared), 10)
    noise = rng.standard_normal(n_rows)
    return truth, {"a": signal + 1, "b": signal + 2 + 3 * noise}, groups


COVERAGE_CASES = {
    "500 rows, normal errors": (500, "normal", 1),
    "500 rows, uniform errors": (500, "uniform", 1),
    "500 rows, Student's errors with 3 degrees of freedom": (500, "Student, 3 degrees", 1),
    "30 rows, normal errors": (30, "normal", 1),
    "500 rows in 50 groups": (500, "normal", 10),
    "500 rows in 10 groups": (500, "normal", 50),
    "10,000 rows, normal errors": (10_000, "normal", 1),
}


def coverage(cases=COVERAGE_CASES, n_sets=1000):
    """The percentage of 1,000 test sets whose 95% interval holds the score on 4 million rows."""
    for case, (n_rows, errors, group_size) in cases.items():
        rng = np.random.default_rng(0)
        report = partial(ours.regression_report, y_train=[90, 110, 100])
        exact = report(*_test_set(rng, 4_000_000, errors, group_size)[:2])
        gap = exact["b"]["rmse"] - exact["a"]["rmse"]
        hits = dict.fromkeys([*exact["a"], "difference in rmse"], 0)
        for _ in range(n_sets):
            truth, predictions, groups = _test_set(rng, n_rows, errors, group_size)
            sample = report(truth, predictions, interval=0.95, groups=groups, random_state=rng)
            for metric, (low, high) in sample["a"].intervals.items():
                hits[metric] += low <= exact["a"][metric] <= high
            differences = sample.compare("rmse")
            other, sign = ("b", 1) if differences.best == "a" else ("a", -1)
            row = differences[other]
            hits["difference in rmse"] += row.low <= sign * gap <= row.high
        yield {"test set": case} | {name: f"{100 * n / n_sets:.1f}" for name, n in hits.items()}


class _OnColumns(RegressorMixin, BaseEstimator):
    def __init__(self, model, columns):
        self.model, self.columns = model, columns

    def fit(self, X, y):
        self.model_ = clone(self.model).fit(X[:, self.columns], y)
        return self

    def predict(self, X):
        return self.model_.predict(X[:, self.columns])


FALSE_ALARM_CASES = {
    "ridge, 5 folds": (Ridge(), 5),
    "tree, 5 folds": (DecisionTreeRegressor(random_state=0), 5),
    "neighbours, 10 folds": (KNeighborsRegressor(), 10),
    "ridge, 5 folds 3 times": (Ridge(), RepeatedKFold(n_repeats=3, random_state=0)),
    "tree, 15 random splits": (
        DecisionTreeRegressor(random_state=0),
        ShuffleSplit(15, test_size=0.2, random_state=0),
    ),
}


def false_alarms(cases=FALSE_ALARM_CASES, n_pairs=500):
    """The percentage of 500 pairs of equally good models whose 95% interval excludes zero."""
    for case, (model, cv) in cases.items():
        rng = np.random.default_rng(0)
        # Each sees its own half of six columns that matter alike, so neither is the better.
        models = {"a": _OnColumns(model, [0, 1, 2]), "b": _OnColumns(model, [3, 4, 5])}
        alarms = dict.fromkeys(["rmse", "mae", "r2"], 0)
        for _ in range(n_pairs):
            X = rng.normal(size=(200, 6))
            y = X.sum(axis=1) + rng.normal(size=200)
            report = ours.cross_validated_report(models, X, y, cv=cv, metrics=list(alarms))
            for metric in alarms:
                rows = report.compare(metric).values()
                alarms[metric] += any(row.low > 0 or row.high < 0 for row in rows)
        yield {"models": case} | {name: f"{100 * n / n_pairs:.1f}" for name, n in alarms.items()}
