"""The short list beside recursive elimination and mRMR."""

import time

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.feature_selection import RFE
from sklearn.model_selection import RepeatedKFold

import tables
from sklearn_boruta_metrics import BorutaSelector
from tables import REGRESSIONS, as_numbers

SIZES = {
    "adult": 5,
    "ames": 8,
    "california_housing": 4,
    "colon": 8,
    "house_votes": 4,
    "leukemia": 8,
    "madelon": 8,
    "ozone": 4,
    "shuttle": 4,
    "sonar": 8,
    "titanic": 4,
}


def trees(name):
    return (ExtraTreesRegressor if name in REGRESSIONS else ExtraTreesClassifier)(random_state=0)


def ours(name, X, y):
    return BorutaSelector(min_features=1, max_features=SIZES[name], random_state=0).fit(X, y)


def rfe(name, X, y):
    return RFE(trees(name), n_features_to_select=SIZES[name], step=0.1).fit(X, y)


def mrmr(name, X, y):
    from feature_engine.selection import MRMR

    return MRMR(method="FCQ", max_features=SIZES[name], regression=name in REGRESSIONS).fit(X, y)


def folds(X):
    """Short tables are split three times over, since their scores are noisy."""
    return RepeatedKFold(n_splits=5, n_repeats=3 if len(X) < 1000 else 1, random_state=0).split(X)


def contest(select, name, X, y, train, test):
    """Return the held-out score of one fold's short list, and the CPU seconds that it took."""
    numbers = pd.DataFrame(as_numbers(X), X.index, X.columns)
    given = (X if select is ours else numbers).iloc[train]
    start = time.process_time()
    selector = select(name, given, y.iloc[train])
    seconds = time.process_time() - start
    kept = numbers.loc[:, selector.get_support()]
    model = trees(name).fit(kept.iloc[train], y.iloc[train])
    return model.score(kept.iloc[test], y.iloc[test]), seconds


def short_list():
    """Accuracy or R2 of ExtraTrees on a short list made inside the folds, and CPU seconds a fit."""
    gains, speedups = [], []
    for name in tables.available(SIZES):
        (X, y), size = tables.read(name), SIZES[name]
        row, scores, seconds = {"data": name, "size": size}, {}, {}
        for label, select in {"ours": ours, "RFE": rfe, "mRMR": mrmr}.items():
            results = np.array(
                Parallel(2)(delayed(contest)(select, name, X, y, *fold) for fold in folds(X))
            )
            scores[label], seconds[label] = results[:, 0].mean(), np.median(results[:, 1])
        gains.append(scores["ours"] - scores["RFE"])
        speedups.append(seconds["RFE"] / seconds["ours"])
        yield {
            **row,
            **{label: f"{score:.3f}" for label, score in scores.items()},
            **{f"{label}, s": taken for label, taken in seconds.items()},
            "over RFE": f"{gains[-1]:+.3f}",
            "times faster": speedups[-1],
        }
    if not gains:
        return
    yield {
        "data": "mean",
        "over RFE": f"{np.mean(gains):+.3f}",
        "times faster": np.exp(np.mean(np.log(speedups))),
    }
