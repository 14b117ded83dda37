"""Whether the selector finds what a textbook test sees at once."""

from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import designs
import wild
from known_truth import over_seeds
from sklearn_boruta_metrics import BorutaSelector

ROBUST_T = 6


def _as_is(X, y, rng):
    return {}


def _weights(X, y, rng):
    return {"sample_weight": rng.exponential(size=len(X))}


def _groups(X, y, rng):
    return {"groups": rng.integers(40, size=len(X))}


def _covariate(X, y, rng):
    z = rng.normal(size=len(X))
    return {"X": X.assign(z=z), "y": y + y.std() * z if y.dtype.kind == "f" else y}


def _gaps(X, y, rng):
    return {"X": X.mask(rng.random(X.shape) < 0.1)}


def _classes(X, y, rng):
    return {"y": y > np.median(y)} if y.dtype.kind == "f" else {}


FORMS = {
    "as it is": _as_is,
    "weights": _weights,
    "groups": _groups,
    "a covariate": _covariate,
    "10% gaps": _gaps,
    "two classes": _classes,
}


def _outcome(make, form, seed):
    rng = np.random.default_rng(seed)
    X, y, _ = make(rng)
    arguments = {"X": X, "y": y} | form(X, y, rng)
    selector = BorutaSelector(covariates="z" if form is _covariate else None, random_state=seed)
    kept = selector.fit(**arguments).support_[: X.shape[1]]
    true, noise = (kept[X.columns.str.startswith(word)] for word in ("true", "noise"))
    return {"recall": true.mean(), "false": noise.sum()}


def hard_signals():
    """Recall / noise columns confirmed a fit, over 20 seeds."""
    for make in designs.SIGNALS:
        row = {"table": make.__name__}
        for label, form in FORMS.items():
            means = over_seeds(partial(_outcome, make, form), 20).mean()
            row[label] = f"{means['recall']:.2f} / {means['false']:.2f}"
        yield row


def _robust_t(X, y):
    """Return the t of each numeric column, with HC3 errors, on the complete rows."""
    numbers = X.select_dtypes("number").replace([np.inf, -np.inf], np.nan).dropna()
    numbers = numbers.loc[:, numbers.nunique() > 1]
    if len(numbers) < 3 * numbers.shape[1] or not numbers.shape[1]:
        return pd.Series(dtype=float)
    y = y if y.dtype.kind in "fi" else y == y.iloc[0]
    y = y[numbers.index].to_numpy(float)
    design = np.c_[np.ones(len(y)), (numbers - numbers.mean()) / numbers.std()]
    inverse = np.linalg.pinv(design, rcond=1e-10)
    slopes, leverages = inverse @ y, np.einsum("ij,ji->i", design, inverse)
    errors = (y - design @ slopes) / np.maximum(1 - leverages, 1e-9)
    # The floor keeps rounding in a perfect fit from passing for evidence.
    variances = inverse**2 @ (errors**2 + 1e-12 * y.var())
    return pd.Series(np.abs(slopes / np.sqrt(variances + 1e-300))[1:], numbers.columns)


def _rejected(name, X, y):
    t = _robust_t(X, y)
    decisions = pd.Series(wild.select(X, y, rows="independent").decision_, X.columns)[t.index]
    return pd.DataFrame({"table": name, "t": t, "decision": decisions})[t > ROBUST_T]


def wild_regressions():
    """Numeric columns of half 0 with a robust t over 6 that rows="independent" rejects."""
    studies = (delayed(_rejected)(name, X, y) for name, X, y, _ in wild.tables(0))
    strong = pd.concat(Parallel(2)(studies))
    rejected = strong[strong["decision"] == "Rejected"]
    for column, row in rejected.iterrows():
        yield {"table": row["table"], "column": column, "t": row["t"]}
    yield {"table": f"{len(rejected)} of {len(strong)}"}
