"""The speed of the metrics and the bootstrap, and how often the intervals are right."""

import timeit
from functools import partial

import numpy as np
from scipy import signal, stats
from sklearn import metrics as theirs
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, RepeatedKFold, ShuffleSplit, TimeSeriesSplit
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


def _autoregressive(rng, n_rows, correlation=0.9):
    """Return a stationary series of variance 1."""
    shocks = rng.standard_normal(n_rows)
    shocks[1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], shocks)


def _test_set(rng, n_rows, errors="normal", group_size=1):
    """Return a truth, two predictions of it, and the rows' groups."""
    draw = {
        "normal": rng.standard_normal,
        "uniform": partial(rng.uniform, -2, 2),
        "Student, 3 degrees": partial(rng.standard_t, 3),
        "lognormal": lambda n_rows: rng.lognormal(size=n_rows) - np.exp(0.5),
        "AR 0.9": partial(_autoregressive, rng),
    }[errors]
    groups = np.arange(n_rows) // group_size
    level = rng.uniform(50, 150, n_rows)
    shared = rng.standard_normal(n_rows)[groups] if group_size > 1 else 0
    truth = np.maximum(level + 5 * (draw(n_rows) + shared), 10)
    noise = rng.standard_normal(n_rows)
    return truth, {"a": level + 1, "b": level + 2 + 3 * noise}, groups if group_size > 1 else None


COVERAGE_CASES = {
    "500 rows, normal errors": (500, "normal", 1),
    "500 rows, uniform errors": (500, "uniform", 1),
    "500 rows, Student's errors with 3 degrees of freedom": (500, "Student, 3 degrees", 1),
    "500 rows, lognormal errors": (500, "lognormal", 1),
    "500 rows in time order, AR 0.9": (500, "AR 0.9", 1),
    "30 rows, normal errors": (30, "normal", 1),
    "500 rows in 50 groups": (500, "normal", 10),
    "500 rows in 10 groups": (500, "normal", 50),
    "500 rows in 4 groups": (500, "normal", 125),
    "500 rows in 2 groups": (500, "normal", 250),
    "10,000 rows, normal errors": (10_000, "normal", 1),
}


def coverage(cases=COVERAGE_CASES, n_sets=1000):
    """The percentage of 1,000 test sets whose 95% interval holds the score on 4 million rows."""
    for case, (n_rows, errors, group_size) in cases.items():
        rng = np.random.default_rng(0)
        report = ours.regression_report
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
    "ridge, 5 forward splits": (Ridge(), TimeSeriesSplit()),
    "ridge, leave one out of 40": (Ridge(), LeaveOneOut()),
}


def _in_groups(sizes, rng):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return rng.normal(size=(2, len(sizes)))[:, groups] + rng.normal(size=(2, len(groups))), groups


def _in_time(n_rows, correlation, rng):
    return [_autoregressive(rng, n_rows, correlation) for _ in "ab"], None


# Each gives the errors of two equally good models, and the rows' groups.
TEST_SET_CASES = {
    **{f"one test set, {n} groups": partial(_in_groups, [50] * n) for n in (2, 3, 4, 10)},
    "one test set, 4 groups of 10 to 270 rows": partial(_in_groups, [10, 30, 90, 270]),
    "one test set, 500 independent rows": partial(_in_time, 500, 0),
    "one test set, 500 rows, AR 0.5": partial(_in_time, 500, 0.5),
    **{f"one test set, {n:,} rows, AR 0.9": partial(_in_time, n, 0.9) for n in (100, 500, 5000)},
    "one test set, 500 rows, AR 0.99": partial(_in_time, 500, 0.99),
}


def _on_folds(model, cv, metrics, rng):
    # Each sees its own half of six columns that matter alike, so neither is the better.
    models = {"a": _OnColumns(model, [0, 1, 2]), "b": _OnColumns(model, [3, 4, 5])}
    X = rng.normal(size=(40 if isinstance(cv, LeaveOneOut) else 200, 6))
    y = X.sum(axis=1) + rng.normal(size=len(X))
    return ours.cross_validated_report(models, X, y, cv=cv, metrics=metrics)


def _on_a_test_set(draw, metrics, rng):
    (a, b), groups = draw(rng)
    truth = 3 * rng.normal(size=len(a))
    options = {"metrics": metrics, "interval": 0.95, "groups": groups, "random_state": rng}
    return ours.regression_report(truth, {"a": truth + a, "b": truth + b}, **options)


def false_alarms(fold_cases=FALSE_ALARM_CASES, test_set_cases=TEST_SET_CASES, n_pairs=500):
    """The percentage of 500 pairs of equally good models whose 95% interval excludes zero."""
    cases = {case: partial(_on_folds, *settings) for case, settings in fold_cases.items()}
    cases |= {case: partial(_on_a_test_set, draw) for case, draw in test_set_cases.items()}
    for case, make_report in cases.items():
        rng = np.random.default_rng(0)
        alarms = dict.fromkeys(["rmse", "mae", "r2"], 0)
        for _ in range(n_pairs):
            report = make_report(list(alarms), rng)
            for metric in alarms:
                rows = report.compare(metric).values()
                alarms[metric] += any(row.low > 0 or row.high < 0 for row in rows)
        yield {"models": case} | {name: f"{100 * n / n_pairs:.1f}" for name, n in alarms.items()}
