"""All the metrics at once, for one prediction or several."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._metrics.arguments import as_matrix, check_count, check_rows, label_codes, rescaled_weights
from .._metrics.naive import series_codes
from .bootstrap import Bootstrap
from .criteria import Criterion, MetricChoices, choose, evaluate
from .intervals import check_level
from .results import ModelComparison, RegressionReport
from .segments import SegmentedReport
from .time_order import find_stretches, read_time_index

_STRETCHES = (
    "Neighbouring rows may have like errors, so the intervals resample stretches of them. To "
    "choose what is resampled, pass groups."
)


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
    train_groups: ArrayLike | None = None,
    by: ArrayLike | None = None,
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
        The training target in time order, which adds "mase" and "rmsse".
    season : int, default=1
        The period of the naive forecast in "mase" and "rmsse".
    nan_policy : "raise" or "omit", default="raise"
        "omit" skips the gaps in `y_true`, output by output.
    interval : float, default=None
        A confidence level, such as 0.95, for bootstrap intervals [1]_. All models share the
        resamples. Without `groups`, stretches of rows are resampled whole if neighbouring errors
        are alike, in the order of the rows or of a time index on `y_true`.
    groups : array-like of shape (rows,), default=None
        Labels of rows that are not independent, such as one patient's or one series'. They are
        resampled whole.
    train_groups : array-like of shape (training rows,), default=None
        The same labels for `y_train`, so that each series is scaled by its own past.
    by : array-like of shape (rows,), default=None
        Labels of segments, such as regions or forecast horizons, to score one by one.
    n_resamples : int, default=2000
        How many resamples the bootstrap draws.
    random_state : int, RandomState or Generator, default=None
        Seeds the resamples.

    Returns
    -------
    report : RegressionReport, ModelComparison or SegmentedReport
        The scores by metric or, if `y_pred` is a dict, such a report for each model. With `by`,
        one of those for each segment.

    See Also
    --------
    cross_validated_report : Fit and score models on the same folds.

    References
    ----------
    .. [1] B. Efron and R. Tibshirani (1993). An Introduction to the Bootstrap. Chapman &
           Hall.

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
    truth, codes, periods = as_matrix(y_true, "y_true"), None, None
    shared: dict[str, Any] = {"season": season}
    if groups is not None:
        codes = label_codes(groups, len(truth), "groups")[0]
    elif interval is not None and (index := read_time_index(y_true)):
        periods = index.periods
    if y_train is not None:
        history = as_matrix(y_train, "y_train")
        if groups is not None and train_groups is not None:
            codes, train_groups = series_codes(groups, len(truth), train_groups, len(history))
        shared |= {"y_train": history, "groups": codes, "train_groups": train_groups}
    own = {model: _n_features(n_features, model) for model in predictions}
    criteria = choose(metrics, {*shared, *next(iter(own.values()))}, sample_weight is not None)
    settings = _Settings(
        criteria, own, is_dict, metrics is None, nan_policy, interval, n_resamples, random_state
    )
    whole = _TestSet(y_true, predictions, sample_weight, codes, periods, shared)
    if by is None:
        return _report(whole, settings)

    for model, prediction in predictions.items():
        with naming(model, is_dict):
            check_rows(y_true, prediction, sample_weight, nan_policy).require_finite()
    report = SegmentedReport()
    report.sizes = {}
    for label, segment in _segments(whole, by):
        report[label], report.sizes[label] = (
            _report(segment, settings, may_lack_units=True),
            len(segment.truth),
        )
    return report


class _TestSet(NamedTuple):
    """All that differs from one segment to the next."""

    truth: Any
    predictions: dict[Any, Any]
    weights: Any
    groups: np.ndarray | None
    periods: np.ndarray | None
    supplied: dict[str, Any]  # to the metrics


class _Settings(NamedTuple):
    """All that the segments share."""

    criteria: dict[str, Criterion]
    supplied: dict[Any, dict[str, int]]  # to the metrics, by model
    is_dict: bool
    is_default: bool
    nan_policy: str
    interval: float | None
    n_resamples: int
    random_state: Any


def _report(data: _TestSet, settings: _Settings, may_lack_units: bool = False) -> Any:
    criteria, comparison, scored = settings.criteria, ModelComparison(), {}
    fractions = frozenset(name for name, criterion in criteria.items() if criterion.is_fraction)
    for model, prediction in data.predictions.items():
        with naming(model, settings.is_dict):
            rows = check_rows(data.truth, prediction, data.weights, settings.nan_policy)
            result = evaluate(criteria, rows, data.supplied | settings.supplied[model])
        comparison[model] = RegressionReport(
            result.scores.averaged(), dict(result.scores.reasons), fractions, settings.is_default
        )
        if settings.interval is not None:
            scored[model] = result

    if settings.interval is not None:
        if data.groups is not None:
            units: np.ndarray | None = data.groups[rows.kept]
        else:
            periods = None if data.periods is None else data.periods[rows.kept]
            units = find_stretches([each.rows for each in scored.values()], periods)
            for report in comparison.values() if units is not None else ():
                report._notes[""] = _STRETCHES
        bootstrap = Bootstrap(len(rows.true), units, settings.n_resamples, settings.random_state)
        if bootstrap.n_clusters < 2 and not may_lack_units:
            raise ValueError(
                f"An interval needs at least 2 {'rows' if units is None else 'groups'} to "
                "resample, but there is 1. Pass more, or interval=None."
            )
        comparison._add_intervals(criteria, scored, bootstrap, float(settings.interval))
    return comparison if settings.is_dict else comparison["score"]


def _segments(whole: _TestSet, by: ArrayLike) -> Iterator[tuple[Any, _TestSet]]:
    """Yield each label that has rows with weight, in ascending order if they have one."""
    truth = as_matrix(whole.truth, "y_true")
    predictions = {model: as_matrix(each, "y_pred") for model, each in whole.predictions.items()}
    weights = None if whole.weights is None else rescaled_weights(whole.weights, len(truth))
    codes, labels = label_codes(by, len(truth), "by")
    members = dict(zip(labels, _members(codes), strict=True))
    with suppress(TypeError):
        labels = sorted(labels)
    past, pasts = whole.supplied.get("train_groups"), []
    if whole.groups is not None and past is not None:
        pasts = _members(past, whole.groups.max() + 1)

    for label in labels:
        rows = members[label] if weights is None else members[label][weights[members[label]] > 0]
        if not len(rows):
            continue
        own_weights, groups, periods = (
            None if each is None else each[rows] for each in (weights, whole.groups, whole.periods)
        )
        supplied: dict[str, Any] = whole.supplied | {"groups": groups}
        if pasts and groups is not None:  # a segment reads only the past of its own series
            own = np.concatenate([pasts[series] for series in np.unique(groups)])
            if len(own):
                supplied |= {name: supplied[name][own] for name in ("y_train", "train_groups")}
        own_predictions = {model: each[rows] for model, each in predictions.items()}
        yield label, _TestSet(truth[rows], own_predictions, own_weights, groups, periods, supplied)


def _members(codes: np.ndarray, n_codes: int = 0) -> list[np.ndarray]:
    """Return the rows that have each code."""
    ends = np.cumsum(np.bincount(codes, minlength=n_codes))
    return np.split(np.argsort(codes, kind="stable"), ends[:-1])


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
