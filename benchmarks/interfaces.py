"""The speed of each kind of input and each importance."""

import timeit
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import tables
from sklearn_boruta_metrics import BorutaSelector


def _seconds(function, number=1, repeat=3):
    return min(timeit.repeat(function, number=number, repeat=repeat)) / number


def mixed(X):
    """Make a sixth each: 5-level text, 60-level categories, dates, gappy integers, flags."""
    frame = pd.DataFrame(X).rename(columns=str)
    recasts = [
        lambda x: pd.qcut(x, 5, labels=list("abcde")).astype(str),
        lambda x: pd.qcut(x, 60, labels=False).astype(str).radd("shop ").astype("category"),
        lambda x: pd.Timestamp("2020") + pd.to_timedelta(x, unit="D"),
        lambda x: (100 * x).round().astype("Int64").mask(x.index % 10 == 0),
        lambda x: x > 0,
        lambda x: x,
    ]
    return pd.DataFrame({name: recasts[i % 6](x) for i, (name, x) in enumerate(frame.items())})


def inputs():
    """Seconds per fit, and the ratio to an array. maxRuns=30, so that the work is alike."""
    rows = {}
    for n_rows, n_columns in ((1000, 60), (50_000, 60), (200, 3000)):
        totals = {}
        for seed in range(3):
            rng = np.random.default_rng(seed)
            X = rng.normal(size=(n_rows, n_columns))
            y = X[:, :12].sum(axis=1) + rng.normal(size=n_rows)
            frame = mixed(X)
            kinds = {
                "array": (X, {}),
                "pandas, numeric": (pd.DataFrame(X), {}),
                "pandas, mixed": (frame, {}),
                "polars, mixed": (pl.from_pandas(frame), {}),
                "object array, mixed": (frame.to_numpy(), {}),
                "sparse, 5% filled": (sparse.csr_array(X * (X > 1.645)), {}),
                "array, weights": (X, {"sample_weight": rng.uniform(1, 2, n_rows)}),
                "array, groups": (X, {"groups": np.arange(n_rows) // 10}),
            }
            selector = BorutaSelector(maxRuns=30, n_jobs=2, random_state=seed)
            for kind, (table, metadata) in kinds.items():
                totals[kind] = (
                    totals.get(kind, 0)
                    + _seconds(partial(selector.fit, table, y, **metadata), repeat=2) / 3
                )
        base = totals["array"]
        for kind, seconds in totals.items():
            rows.setdefault(kind, {"input": kind})[f"{n_rows:,} x {n_columns:,}"] = (
                f"{seconds:.3g} ({seconds / base:.2f}x)"
            )
    return rows.values()


def features():
    """Seconds for each option and method on mixed frames, with two jobs."""
    rows = {}
    for n_rows, n_columns in ((700, 36), (80_000, 36), (150, 2400)):
        rng = np.random.default_rng(0)
        numbers = rng.normal(size=(n_rows, n_columns))
        X, y = mixed(numbers), numbers[:, :12] @ 0.8 ** np.arange(12) + rng.normal(size=n_rows) / 2
        survival = np.rec.fromarrays([rng.random(n_rows) < 0.7, rng.exponential(np.exp(-y))])
        selector = partial(BorutaSelector, n_jobs=2, random_state=0)
        fitted = selector().fit(X, y)
        calls = {
            "fit": partial(selector().fit, X, y),
            "fdr=0.01": partial(selector(fdr=0.01).fit, X, y),
            "two covariates": partial(selector(covariates=[0, 5]).fit, X, y),
            'rows="ordered"': partial(selector(rows="ordered").fit, X, y),
            "survival": partial(selector().fit, X, survival),
            "max_features=3": partial(selector(max_features=3).fit, X, y),
            "summary": fitted.summary,
            "explain": partial(fitted.explain, X, y),
            "plot_effects": partial(fitted.plot_effects, X, y),
            "transform": partial(fitted.transform, X),
        }
        for name, call in calls.items():
            rows.setdefault(name, {"call": name})[f"{n_rows:,} x {n_columns:,}"] = _seconds(
                call, repeat=2
            )
    return rows.values()


def importances():
    """Seconds per fit with two jobs, over three seeds. The forest is 100 trees of depth 5."""
    from boruta import BorutaPy

    forest = RandomForestClassifier(max_depth=5)
    selector = partial(BorutaSelector, n_jobs=2)
    makers = {
        "built-in, auto": selector,
        "built-in, permutation": partial(selector, importance="permutation"),
        "built-in, impurity": partial(selector, importance="impurity"),
        "built-in, impurity, entropy": partial(
            selector, importance="impurity", criterion="entropy"
        ),
        "RandomForest, impurity": partial(selector, forest, importance="impurity"),
        "BorutaPy, the same forest": partial(
            BorutaPy, RandomForestClassifier(max_depth=5, n_jobs=2), n_estimators=100
        ),
        "RandomForest, permutation": partial(selector, forest),
        "RandomForest, shap": partial(selector, forest, importance="shap"),
        "LogisticRegression, permutation": partial(selector, LogisticRegression()),
        "callable (correlation)": partial(
            selector, importance=lambda X, y: abs((y - y.mean()) @ X) / X.std(axis=0)
        ),
    }
    for name, make in makers.items():
        row = {"importance": name}
        make(random_state=0).fit(np.eye(20)[:, :2], np.arange(20) % 2)  # starts the workers
        for workload in ("small", "cardinality"):
            seconds, recalls = [], []
            for seed in range(3):
                (X, y, truth), model = tables.make(workload, seed), make(random_state=seed)
                seconds.append(_seconds(partial(model.fit, X, y), repeat=1))
                recalls.append(model.support_[truth].mean())
            row |= {workload: np.mean(seconds), f"{workload}: recall": f"{np.mean(recalls):.2f}"}
        yield row
