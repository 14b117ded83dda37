"""All the metrics at once, for one prediction or several."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._metrics.arguments import as_matrix, check_count, check_rows, rescaled_weights
from .bootstrap import Bootstrap, check_level, group_codes
from .criteria import MetricChoices, choose, evaluate
from .results import ModelComparison, RegressionReport


def regression_report(
    y_true: ArrayLike,
    y_pred: ArrayLike | Mapping[str, ArrayLike],
    *,
    sample_weight: ArrayLike | None = None,
    metrics: MetricChoices = None,
    n_features: int | Mapping[str, int] | None = None,
    y_train: ArrayLike | None = None,
    season: int = 1,
    nan_policy: str = "raise",
    interval: float | None = None,
    groups: ArrayLike | None = None,
    n_resamples: int = 2000,
    random_state: Any = None,
) -> Any:
    """Compute many metrics, sharing the work. One that is undefined is NaN, with its reason.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, outputs)
        The true values. Several outputs are scored one by one, and averaged.
    y_pred : array-like, or a dict of them by model name
        The predictions.
    sample_weight : array-like of shape (rows,), default=None
        How much each row counts. Rows of weight zero are left out altogether.
    metrics : list or dict, default=None
        Our metrics' names, and any functions of ``(y_true, y_pred)``; a dict gives them labels.
        By default, all of ours.
    n_features : int, or a dict of them by model name, default=None
        Adds "adjusted_r2".
    y_train : array-like, default=None
        The training target in time order, which adds "mase".
    season : int, default=1
        The period of the naive forecast in "mase".
    nan_policy : "raise" or "omit", default="raise"
        "omit" skips the gaps in `y_true`, output by output.
    interval : float, default=None
        A confidence level, such as 0.95, for bootstrap intervals [1]_ by the expanded percentile
        method [2]_. All models share the resamples.
    groups : array-like of shape (rows,), default=None
        Labels of rows that are not independent, such as one patient's. They are resampled whole.
    n_resamples : int, default=2000
        How many resamples the bootstrap draws.
    random_state : int, RandomState or Generator, default=None
        Seeds the resamples.

    Returns
    -------
    report : RegressionReport or ModelComparison
        The scores by metric or, if `y_pred` is a dict, such a report for each model.

    See Also
    --------
    cross_validated_report : Fit and score models on the same folds.

    References
    ----------
    .. [1] B. Efron and R. Tibshirani (1993). An Introduction to the Bootstrap. Chapman &
           Hall.
    .. [2] T. Hesterberg (2015). What teachers should know about the bootstrap. The American
           Statistician 69(4), 371-386.

    Examples
    --------
    >>> report = regression_report([0, 10], [2, 8])
    >>> report["rmse"], report["mape"], list(report.reasons)
    (2.0, nan, ['mape'])
    >>> regression_report([0, 10], [2, 8], interval=0.95).intervals["rmse"]
    (2.0, 2.0)
    """
    is_dict = isinstance(y_pred, Mapping)
    predictions = dict(y_pred) if isinstance(y_pred, Mapping) else {"score": y_pred}
    if not predictions:
        raise ValueError("y_pred is an empty dict. Pass at least one named prediction.")
    check_count("season", season, least=1)
    if interval is not None:
        check_level(interval)
        check_count("n_resamples", n_resamples, least=2)
    shared: dict[str, Any] = {"season": season}
    if y_train is not None:
        shared["y_train"] = as_matrix(y_train, "y_train")
    supplied = {model: shared | _n_features(n_features, model) for model in predictions}
    criteria = choose(metrics, set(next(iter(supplied.values()))), sample_weight is not None)
    fractions = frozenset(name for name, criterion in criteria.items() if criterion.is_fraction)

    comparison, scored = ModelComparison(), {}
    for model, prediction in predictions.items():
        with naming(model, is_dict):
            rows = check_rows(y_true, prediction, sample_weight, nan_policy)
            result = evaluate(criteria, rows, supplied[model])
        comparison[model] = RegressionReport(
            result.scores.averaged(), dict(result.scores.reasons), fractions
        )
        if interval is not None:
            scored[model] = result
    if interval is not None:
        codes = _scored_groups(groups, np.shape(y_true)[0], sample_weight)
        bootstrap = Bootstrap(len(rows.true), codes, n_resamples, random_state)
        comparison._add_intervals(criteria, scored, bootstrap, float(interval))
    return comparison if is_dict else comparison["score"]


@contextmanager
def naming(model: Any, is_named: bool = True) -> Iterator[None]:
    """Say which model a ValueError is about."""
    try:
        yield
    except ValueError as error:
        if not is_named:
            raise
        raise ValueError(f"For {model!r}: {error}") from None


def _n_features(n_features: int | Mapping[str, int] | None, model: Any) -> dict[str, int]:
    if not isinstance(n_features, Mapping):
        return {} if n_features is None else {"n_features": n_features}
    if model not in n_features:
        raise ValueError(f"n_features has no entry for {model!r}. Give one for every model.")
    return {"n_features": n_features[model]}


def _scored_groups(
    groups: ArrayLike | None, n_rows: int, sample_weight: ArrayLike | None
) -> np.ndarray | None:
    """Return the group codes of the rows that are scored: those with a weight above zero."""
    if groups is None:
        return None
    codes = group_codes(groups, n_rows)
    return codes if sample_weight is None else codes[rescaled_weights(sample_weight, n_rows) > 0]
