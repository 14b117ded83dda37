"""What is found, and what is falsely found, where the truth is known."""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.linear_model import LinearRegression

import tables
from contestants import score
from signals import SIGNALS
from sklearn_boruta_metrics import BorutaSelector
from variations import CONFOUNDED, VARIATIONS


def over_seeds(measure, n_seeds):
    """Return a frame with a row per seed, made on both cores."""

    def quietly(seed):
        with warnings.catch_warnings(action="ignore"):
            return measure(seed)

    return pd.DataFrame(Parallel(2)(delayed(quietly)(seed) for seed in range(n_seeds)))


def from_table(name):
    """Return a maker of `fit`'s arguments and the truth, from a seed."""

    def make(seed):
        X, y, truth = tables.make(name, seed)
        return {"X": X, "y": y}, truth

    return make


def from_variation(maker):
    def make(seed):
        arguments, n_relevant = maker(np.random.default_rng(seed))
        return arguments, np.arange(arguments["X"].shape[1]) < n_relevant

    return make


def _found(make, n_seeds):
    def measure(seed):
        arguments, truth = make(seed)
        return score(BorutaSelector(random_state=seed).fit(**arguments).support_, truth)

    return over_seeds(measure, n_seeds).mean()


def _recalls(makers, n_seeds):
    results = pd.DataFrame({name: _found(make, n_seeds) for name, make in makers.items()})
    for name, result in [*results.items(), ("mean", results.mean(axis=1))]:
        yield {"table": name, "recall": f"{result.recall:.3f}", "false": f"{result['false']:.2f}"}


def signals():
    """Recall, and noise columns confirmed a fit, over 20 seeds."""
    return _recalls({name: from_table(name) for name in SIGNALS}, 20)


def variations():
    """The same for signals that arrive through other inputs, or in neighbouring forms."""
    return _recalls({name: from_variation(maker) for name, maker in VARIATIONS.items()}, 20)


def confounded():
    """Recall / columns confirmed a fit that only track the last columns, over 40 seeds."""
    for name, (maker, n_covariates) in CONFOUNDED.items():
        covariates = list(range(-n_covariates, 0))

        def measure(seed, maker=maker, covariates=covariates):
            arguments, truth = from_variation(maker)(seed)
            positions = np.arange(len(truth))[covariates]
            row = {}
            for label, given in (("without", None), ("with covariates", positions)):
                selector = BorutaSelector(covariates=given, random_state=seed).fit(**arguments)
                result = score(*(np.delete(mask, positions) for mask in (selector.support_, truth)))
                row |= {(label, key): result[key] for key in ("recall", "false")}
            return row

        means = over_seeds(measure, 40).mean()
        yield {"table": name} | {
            label: f"{means[label, 'recall']:.2f} / {means[label, 'false']:.2f}"
            for label in ("without", "with covariates")
        }


def censoring():
    """Share of 200 fits that confirm each kind of column, for a survival target on 600 rows."""

    def measure(seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(600, 12))
        failure = rng.exponential(np.exp(-0.7 * X[:, 0] - 0.4 * X[:, 1]))
        end = rng.exponential(np.exp(1.5 * X[:, 2]))
        y = np.rec.fromarrays([failure <= end, np.minimum(failure, end)])
        kept = BorutaSelector(random_state=seed).fit(X, y).support_
        return {"hazard": kept[:2].mean(), "censoring alone": kept[2], "noise": kept[3:].mean()}

    yield over_seeds(measure, 200).mean().to_dict()


def correlated_noise():
    """Share of fits that confirm anything among 20 noise columns on 300 rows, over 100 seeds."""
    for name, model in (("built-in", None), ("LinearRegression", LinearRegression())):

        def measure(seed, model=model):
            rng = np.random.default_rng(seed)
            X, y = rng.normal(size=(300, 20)), rng.normal(size=300)
            kinds = {"independent": X, "near-identical": rng.normal(size=(300, 1)) + 0.1 * X}
            selector = BorutaSelector(model, random_state=seed)
            return {kind: selector.fit(table, y).support_.any() for kind, table in kinds.items()}

        yield {"model": name, **over_seeds(measure, 100).mean()}
