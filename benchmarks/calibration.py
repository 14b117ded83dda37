"""The false discovery rate that is asked for, against the one that is got."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.linear_model import Ridge

import images
import tables
from contestants import score
from interfaces import mixed
from known_truth import from_table, from_variation, over_seeds
from sklearn_boruta_metrics import BorutaSelector
from variations import CONFOUNDED, patients
from workloads import HARDER, QUALITY, SPEED

RATES = (0.05, 0.1, 0.2)


def _permuted_labels(name):
    X, y, _ = tables.make(name, 0)
    truth = np.zeros(X.shape[1], bool)
    return lambda seed: ({"X": X, "y": np.random.default_rng(seed).permutation(y)}, truth)


def _mixed_columns(rng):
    X = rng.normal(size=(500, 60))
    return {"X": mixed(X), "y": 0.3 * X[:, :6].sum(axis=1) + rng.normal(size=500)}, 6


def _cases():
    """Yield a name, a maker, the number of seeds and the selector's options."""
    for name in tables.available([*QUALITY, *SPEED, *HARDER, "madelon"]):
        yield name, from_table(name), 400 if name.startswith("noise") else 50, {}
    for name in tables.available(["colon", "leukemia"]):
        yield f"{name}, permuted labels", _permuted_labels(name), 200, {}
    yield "mixed columns", from_variation(_mixed_columns), 200, {}
    yield "groups", from_variation(patients), 200, {}
    yield "a covariate", from_variation(CONFOUNDED["batch"][0]), 200, {"covariates": 39}
    yield "friedman, Ridge", from_table("friedman"), 50, {"estimator": Ridge(), "maxRuns": 20}
    yield "noise, Ridge", from_table("noise"), 200, {"estimator": Ridge(), "maxRuns": 20}


def calibration():
    """Mean share of the selections that are false (and its standard error), at each `fdr`."""
    means = {}
    for name, make, n_seeds, options in _cases():

        def measure(seed, make=make, options=options):
            arguments, truth = make(seed)
            selector = BorutaSelector(fdr=min(RATES), random_state=seed, **options).fit(**arguments)
            return {rate: score(selector.qvalues_ <= rate, truth)["false share"] for rate in RATES}

        shares = over_seeds(measure, n_seeds)
        means[name] = shares.mean()
        yield {"table": name, "seeds": n_seeds} | {
            str(rate): f"{shares[rate].mean():.3f} ({shares[rate].sem():.3f})" for rate in RATES
        }
    images.save(_draw(pd.DataFrame(means)), "calibration")


NOISE = {
    "200 x 2,000": lambda rng: (rng.normal(size=(200, 2000)), rng.integers(2, size=200)),
    "1,000 x 500, skewed": lambda rng: (rng.lognormal(size=(1000, 500)), rng.lognormal(size=1000)),
    "300 x 2,000 rare counts": lambda rng: (rng.poisson(0.1, (300, 2000)), rng.random(300) < 0.1),
    "200 x 20": lambda rng: (rng.normal(size=(200, 20)), rng.normal(size=200)),
}


def small_p_values(n_columns=400_000, most_tables=3000):
    """How many noise columns get a p-value below each level, and how many may."""
    for name, make in NOISE.items():

        def measure(seed, make=make):
            selector = BorutaSelector(maxRuns=20, random_state=seed)
            return selector.fit(*make(np.random.default_rng(seed))).pvalues_

        width = make(np.random.default_rng(0))[0].shape[1]
        found = over_seeds(measure, min(n_columns // width, most_tables)).to_numpy()
        yield {"table": name, "columns": found.size} | {
            f"{level:g}": f"{np.sum(found <= level)} of {level * found.size:g}"
            for level in (1e-2, 1e-3, 1e-4, 1e-5)
        }


def _draw(means):
    figure = Figure(figsize=(5.5, 4), layout="constrained")
    ax = figure.subplots()
    lines = ax.plot(means.index, means, "o-", color="#0072B2", alpha=0.35, markersize=3)
    (promise,) = ax.plot([0, 0.22], [0, 0.22], "k--")
    ax.legend([promise, lines[0]], ["The rate asked", f"One of {means.shape[1]} kinds of table"])
    ax.set(xlabel="fdr", ylabel="Mean share of false selections", xticks=[0, *RATES])
    return figure
