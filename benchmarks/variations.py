"""Plain signals that arrive through other inputs: categories, gaps, weights, groups and more.

Each maker takes a NumPy Generator and returns the arguments of `fit`, and the number of leading
columns that are relevant.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import signals


def _named(X, **first):
    """Put some columns in front of an array's."""
    return pd.concat([pd.DataFrame(first), pd.DataFrame(X).add_prefix("x")], axis=1)


def weak_category(rng):
    X, level = rng.normal(size=(100_000, 20)), rng.integers(30, size=100_000)
    y = X[:, 0] + 0.04 * np.linspace(-1.7, 1.7, 30)[level] + rng.normal(size=len(X))
    return {"X": _named(X, level=pd.Categorical(level)), "y": y}, 2


def thousands_of_levels(rng):
    X, level = rng.normal(size=(30_000, 20)), rng.integers(3000, size=(2, 30_000))
    y = 0.3 * rng.normal(size=3000)[level[0]] + rng.normal(size=len(X))
    frame = _named(X, shop=pd.Categorical(level[0]), other=pd.Categorical(level[1]))
    return {"X": frame, "y": y}, 1


def rare_level(rng):
    X, level = rng.normal(size=(10_000, 20)), rng.integers(400, size=10_000)
    y = X[:, 0] + 2.5 * (level == 7) + rng.normal(size=len(X))
    return {"X": _named(X, level=pd.Categorical(level)), "y": y}, 2


def crossed_categories(rng):
    X, (a, b) = rng.normal(size=(3000, 500)), rng.integers(3, size=(2, 3000))
    y = ((a + b) % 3 == 0) + 0.5 * rng.normal(size=len(X))
    return {"X": _named(X, a=pd.Categorical(a), b=pd.Categorical(b)), "y": y}, 2


def _with_gaps(maker):
    def table(rng):
        X, y, n_relevant = maker(rng)
        return {"X": np.where(rng.random(X.shape) < 0.1, np.nan, X), "y": y}, n_relevant

    table.__name__ = f"{maker.__name__}_with_gaps"
    return table


def _with_weights(maker):
    def table(rng):
        X, y, n_relevant = maker(rng)
        return {"X": X, "y": y, "sample_weight": rng.exponential(size=len(y))}, n_relevant

    table.__name__ = f"{maker.__name__}_with_weights"
    return table


def _in_groups(maker):
    def table(rng):
        X, y, n_relevant = maker(rng)
        groups = np.sort(rng.integers(len(y) // 10, size=len(y)))
        X[:, -5:] = X[groups, -5:]
        return {"X": X, "y": y, "groups": groups}, n_relevant

    table.__name__ = f"{maker.__name__}_in_groups"
    return table


def class_weights(rng):
    X, y = rng.normal(size=(5000, 40)), (rng.random(5000) < 0.01).astype(int)
    X[:, :3] += y[:, None]
    return {"X": X, "y": y, "sample_weight": 1 / np.bincount(y)[y]}, 3


def weights_from_a_column(rng):
    X = rng.normal(size=(3000, 10))
    y = 0.5 * X[:, 0] + rng.normal(size=len(X))
    return {"X": X, "y": y, "sample_weight": np.exp(X[:, 1:3].sum(axis=1) / 1.5)}, 1


def wild_weights(rng):
    X = rng.normal(size=(4000, 30))
    y = X[:, 0] + 0.5 * rng.normal(size=len(X))
    return {"X": X, "y": y, "sample_weight": rng.lognormal(0, 2, len(X))}, 1


def trends_within_patients(rng):
    """Every column drifts in its own way for each patient, and the visits are in no order."""
    groups, time = rng.integers(40, size=1000), rng.uniform(-1, 1, (1000, 1))
    X = rng.normal(size=(40, 31))[groups] * time + 0.3 * rng.normal(size=(1000, 31))
    return {"X": X[:, :30], "y": X[:, 0] + X[:, 30] > 0, "groups": groups}, 1


def pair_in_one_output(rng):
    X, y = rng.normal(size=(2000, 300)), rng.normal(size=(2000, 20))
    y[:, 7] += np.sign(X[:, 0] * X[:, 1])
    return {"X": X, "y": y}, 2


def behind_many_copies(rng):
    X, cause = rng.normal(size=(2000, 150)), rng.normal(size=2000)
    X[:, 3:103] = cause[:, None] + 0.02 * X[:, 3:103]
    y = 10 * cause + 5 * X[:, 0] + 0.2 * X[:, 1:3].sum(axis=1) + 0.5 * rng.normal(size=len(X))
    return {"X": X, "y": y}, 103


def patients(rng):
    """A weak column that varies by visit, beside many traits of the patient."""
    groups = np.repeat(np.arange(80), rng.integers(2, 60, 80))
    X = rng.normal(size=(80, 30))[groups]
    X[:, 1] = rng.normal(size=len(groups))
    y = X[:, 0] + 0.25 * X[:, 1] + rng.normal(size=80)[groups] + rng.normal(size=len(groups))
    return {"X": X, "y": y, "groups": groups}, 2


def sparse_words(rng):
    X = sparse.random(20_000, 5000, 0.005, "csr", random_state=rng, data_rvs=np.ones)
    y = X[:, :20] @ np.resize([2.0, -2.0], 20) + rng.logistic(size=X.shape[0]) > 0
    return {"X": X, "y": y}, 20


def several_outputs(rng):
    X, y, n_relevant = signals.dominant(rng)
    return {"X": X, "y": np.c_[rng.normal(size=(len(y), 4)), y]}, n_relevant


def rare_label(rng):
    X, y = rng.normal(size=(8000, 30)), rng.random((8000, 6)) < [0.4, 0.5, 0.3, 0.5, 0.4, 0.003]
    X[:, 0] += y[:, 0]
    X[:, 1] += 2 * y[:, -1]
    return {"X": X, "y": y}, 2


def codes_as_amounts(rng):
    X, y = rng.normal(size=(3000, 40)), rng.integers(15, size=3000)
    X[np.arange(len(X)), y] += 0.7
    return {"X": X, "y": 100 + 10 * y}, 15


def grades_as_classes(rng):
    X = rng.normal(size=(3000, 40))
    score = 0.12 * X[:, :4].sum(axis=1) + rng.normal(size=len(X))
    return {"X": X, "y": np.digitize(score, np.linspace(-1.3, 1.3, 8))}, 4


def dominant_for_classes(rng):
    X = rng.normal(size=(5000, 40))
    return {"X": X, "y": 10 * X[:, 0] + X[:, 1:4].sum(axis=1) + rng.normal(size=len(X)) > 0}, 4


def two_dominant(rng):
    X = rng.uniform(size=(2000, 40))
    y = 10 * X[:, 0] + 10 * X[:, 1] ** 2 + 0.15 * X[:, 2:5].sum(axis=1)
    return {"X": X, "y": y + 0.1 * rng.normal(size=len(X))}, 5


def dominant_product(rng):
    X = rng.normal(size=(3000, 40))
    y = 10 * X[:, 0] * X[:, 1] + 0.3 * X[:, 2:4].sum(axis=1) + 0.5 * rng.normal(size=len(X))
    return {"X": X, "y": y}, 4


def dominant_category(rng):
    X, level = rng.normal(size=(2000, 40)), rng.integers(40, size=2000)
    y = 20 * rng.normal(size=40)[level] + 0.4 * X[:, :3].sum(axis=1) + rng.normal(size=len(X))
    return {"X": _named(X, level=pd.Categorical(level)), "y": y}, 4


def hidden_spread(rng):
    X = rng.normal(size=(2000, 30))
    return {"X": X, "y": 10 * X[:, 0] + rng.normal(size=len(X)) * np.exp(0.3 * X[:, 1])}, 2


def narrow_band(rng):
    X = rng.uniform(size=(10_000, 30))
    return {"X": X, "y": X[:, 0] + 1.5 * (abs(X[:, 1] - 0.4) < 0.003) + rng.normal(size=len(X))}, 2


def fast_waves(rng):
    X = rng.uniform(size=(5000, 30))
    return {"X": X, "y": 0.7 * np.sin(120 * np.pi * X[:, 0]) + rng.normal(size=len(X))}, 1


def far_outliers(rng):
    """A column decides which few rows are extreme."""
    X = rng.normal(size=(20_000, 30))
    is_extreme = rng.random(len(X)) < 0.004 * (X[:, 1] > 0)
    return {"X": X, "y": X[:, 0] + rng.normal(size=len(X)) + 50 * is_extreme}, 2


def product_among_thousands(rng):
    X = rng.normal(size=(2000, 3000))
    return {"X": X, "y": 0.4 * X[:, 0] * X[:, 1] + rng.normal(size=len(X))}, 2


def rare_flags_crossed(rng):
    X = (rng.random((6000, 1000)) < 0.15).astype(np.float32)
    return {"X": X, "y": 3 * (X[:, 0] - 0.15) * (X[:, 1] - 0.15) + rng.normal(size=len(X))}, 2


def pair_for_a_rare_class(rng):
    X = rng.normal(size=(8000, 500))
    return {"X": X, "y": rng.random(len(X)) < 0.002 + 0.04 * (X[:, 0] * X[:, 1] > 0)}, 2


def changing_slope(rng):
    X = rng.uniform(-1, 1, size=(4000, 1100))
    slope = 1 + 2 * np.sin(9 * np.pi * X[:, 1])
    return {"X": X, "y": X[:, 0] * slope + rng.normal(size=len(X)) > 0}, 2


def four_way(rng):
    X = rng.normal(size=(4000, 8))
    return {"X": X, "y": X[:, :4].prod(axis=1) > 0}, 4


_KINDS = (signals.dominant, signals.claims, signals.spread, signals.tail, signals.pair)
VARIATIONS = {
    maker.__name__: maker
    for maker in (
        *(weak_category, thousands_of_levels, rare_level, crossed_categories),
        *(change(kind) for change in (_with_gaps, _with_weights, _in_groups) for kind in _KINDS),
        *(class_weights, weights_from_a_column, patients, sparse_words, several_outputs),
        *(rare_label, codes_as_amounts, grades_as_classes, dominant_for_classes, two_dominant),
        *(dominant_product, dominant_category, hidden_spread, narrow_band, fast_waves),
        *(far_outliers, product_among_thousands, rare_flags_crossed, pair_for_a_rare_class),
        *(changing_slope, four_way, wild_weights, trends_within_patients, pair_in_one_output),
        behind_many_copies,
    )
}


def _confounded(rng, causes, effect, as_classes=False):
    """Three true columns, thirty that only track the causes, noise, and the causes last."""
    X = rng.normal(size=(len(effect), 40 - causes.shape[1]))
    y = 0.5 * X[:, :3].sum(axis=1) + effect + rng.normal(size=len(X))
    X[:, 2:33] += np.outer(effect, rng.uniform(0.3, 1.5, 31))
    return {"X": np.c_[X, causes], "y": y > 0 if as_classes else y}, 3


def batch(rng, as_classes=False):
    labels = rng.integers(4, size=(400, 1))
    return _confounded(rng, labels, np.array([-1.5, 1, 0, 1.5])[labels[:, 0]], as_classes)


def two_batches(rng):
    labels = rng.integers(4, size=(400, 2))
    return _confounded(rng, labels, np.array([-1.5, 1, 0, 1.5])[labels].sum(axis=1))


def curved(rng):
    age = rng.uniform(20, 80, size=(400, 1))
    return _confounded(rng, age, 2 * np.sin(age[:, 0] / 8))


# Each with its number of covariates.
CONFOUNDED = {
    "batch": (batch, 1),
    "batch, classes": (partial(batch, as_classes=True), 1),
    "two batches": (two_batches, 2),
    "curved": (curved, 1),
}
