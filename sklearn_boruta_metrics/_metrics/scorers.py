"""Scorers for searches and cross-validation, where greater is always better."""

import contextlib
import inspect
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.metrics import make_scorer

from .arguments import as_matrix
from .definition import METRICS, combine
from .residuals import UndefinedMetricError


def get_scorer(name: str, **options: Any) -> Callable[..., float]:
    """Return a metric's scorer. Errors are negated, so a search picks the smallest.

    Parameters
    ----------
    name : str
        A metric's name, with or without "neg_". The scorer of "bias" uses its absolute value.
    **options : dict
        Passed to the metric, such as ``clip_predictions=True``. "adjusted_r2" needs `n_features`,
        and "mase" and "rmsse" need `y_train`.

    Returns
    -------
    scorer : callable
        A value for ``scoring=``. With metadata routing on, it asks for `sample_weight`.

    See Also
    --------
    get_scorers : Several scorers at once.
    sklearn.metrics.make_scorer : Make a scorer from any other metric.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> X, y = [[0], [0]], [1, 5]
    >>> get_scorer("rmse")(DummyRegressor().fit(X, y), X, y)
    -2.0
    """
    name = _metric_name(name)
    # Inside a search, a wrong or missing option would only show as NaN scores.
    _check_options(name, options)
    metric = METRICS[name]
    if metric.best == "zero":
        scorer = make_scorer(_absolute, greater_is_better=False, name=name, **options)
    else:
        scorer = make_scorer(metric.function, greater_is_better=metric.best == "highest", **options)
    # The request can be set only while routing is on, and is harmless while it is off.
    with config_context(enable_metadata_routing=True):
        return scorer.set_score_request(sample_weight=True)


def get_scorers(names: Iterable[str] | None = None) -> dict[str, Callable[..., float]]:
    """Return a dict for multi-metric ``scoring=``, with keys that show the sign.

    Parameters
    ----------
    names : list of str, default=None
        By default, every metric that needs no option: all but "adjusted_r2", "mase" and "rmsse".

    Returns
    -------
    scorers : dict
        Each metric's `get_scorer`, under its name, with "neg_" before those that are negated.

    See Also
    --------
    get_scorer : One scorer, with options for its metric.

    Examples
    --------
    >>> list(get_scorers(["r2", "rmse"]))
    ['r2', 'neg_rmse']
    """
    if names is None:
        names = [name for name, metric in METRICS.items() if not metric.required]
    names = [names] if isinstance(names, str) else names
    return {_key(_metric_name(name)): get_scorer(name) for name in names}


def _key(name: str) -> str:
    return name if METRICS[name].best == "highest" else f"neg_{name}"


def _metric_name(name_or_key: str) -> str:
    for name in METRICS:
        if name_or_key in (name, _key(name)):
            return name
    raise ValueError(f"There is no scorer named {name_or_key!r}. Choose from {', '.join(METRICS)}.")


def _check_options(name: str, options: dict[str, Any]) -> None:
    metric = METRICS[name]
    for option in metric.required - options.keys():
        raise ValueError(f"{name} needs {option}. Call get_scorer({name!r}, {option}=...).")
    known = list(inspect.signature(metric.function).parameters)[2:]
    for option in options.keys() - known:
        raise ValueError(f"{name} has no option {option!r}. Choose from {', '.join(known)}.")
    # The metric checks its options' values itself, so call it on a few rows.
    n_outputs = np.size(options.get("multioutput", 1))
    if "y_train" in options:
        n_outputs = as_matrix(options["y_train"], "y_train").shape[1]
    truth = np.tile([[1.0], [2.0], [4.0]], n_outputs)
    unweighted = {option: options[option] for option in options if option != "sample_weight"}
    with contextlib.suppress(UndefinedMetricError):
        metric.function(truth, truth + 1, **unweighted)


def _absolute(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    name: str,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike | None = None,
    **options: Any,
) -> float:
    """Score a signed metric in absolute value, output by output, so that outputs cannot cancel."""
    scores = METRICS[name].function(
        y_true, y_pred, sample_weight=sample_weight, multioutput="raw_values", **options
    )
    return combine(np.abs(scores), multioutput)
