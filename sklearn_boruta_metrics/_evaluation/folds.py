"""Split the rows into folds, and tell whether those forecast the future from the past."""

import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, TimeSeriesSplit, check_cv

from .._metrics.arguments import label_codes
from .time_order import TimeIndex, read_time_index

type Split = tuple[np.ndarray, np.ndarray]


class Folds(NamedTuple):
    """The splits, and how their rows lie in time."""

    splits: list[Split]
    note: str | None  # how they were made, if that may come as a surprise
    order: np.ndarray  # of the rows, by the time index if there is one
    series: np.ndarray | None  # each row's series; None if several share a time and have no label
    has_time_index: bool
    is_forecast: bool  # whether every test row follows its series' training rows


def make_folds(cv: Any, X: Any, y: Any, groups: Any, is_classifier: bool) -> Folds:
    """Read ``cv=``. A number of folds keeps groups whole or, failing those, follows the time."""
    positions = np.arange(np.shape(y)[0])
    codes = None if groups is None else label_codes(groups, len(positions), "groups")[0]
    index = read_time_index(X) or read_time_index(y)
    splitter, note = check_cv(cv, y, classifier=is_classifier), None
    is_count = cv is None or isinstance(cv, Integral)
    if is_count and groups is not None:
        splitter = (StratifiedGroupKFold if is_classifier else GroupKFold)(splitter.n_splits)
        note = index and "The folds keep groups whole, and do not follow the time index."
    if is_count and groups is None and index:
        splits = _forward_splits(index.periods, splitter.n_splits)
        note = "The index holds times, so each fold is tested on a later period than it trains on."
    else:
        with warnings.catch_warnings():
            # The models may still use the groups. What matters is whether any leak, checked below.
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            splits = [(positions[a], positions[b]) for a, b in splitter.split(X, y, groups)]

    times = index.periods if index else positions
    if codes is not None and any(_looks_ahead(codes, times, *split) for split in splits):
        warnings.warn(
            "cv puts rows of one group in both training and test, which flatters the scores. Pass "
            "a number of folds, or a splitter such as GroupKFold.",
            stacklevel=3,
        )
    series = _series(codes, index, len(positions))
    is_forecast = series is not None and all(
        np.isin(series[test], series[train]).any() and not _looks_ahead(series, times, train, test)
        for train, test in splits
    )
    order = np.argsort(times, kind="stable")
    return Folds(splits, note, order, series, index is not None, is_forecast)


def _forward_splits(periods: np.ndarray, n_splits: int) -> list[Split]:
    n_periods = int(periods.max()) + 1
    if n_periods <= n_splits:
        raise ValueError(
            f"cv={n_splits} on a time index takes {n_splits + 1} different times, but there are "
            f"{n_periods}. Pass fewer folds, or a splitter such as KFold."
        )
    order = np.argsort(periods, kind="stable")
    starts = np.searchsorted(periods[order], np.arange(n_periods + 1))
    return [
        (order[: starts[test[0]]], order[starts[test[0]] : starts[test[-1] + 1]])
        for _, test in TimeSeriesSplit(n_splits).split(np.arange(n_periods))
    ]


def _looks_ahead(
    labels: np.ndarray, times: np.ndarray, train: np.ndarray, test: np.ndarray
) -> bool:
    """Tell whether any test row is earlier than a training row with the same label."""
    latest = np.full(labels.max() + 1, -1)
    np.maximum.at(latest, labels[train], times[train])
    return bool((times[test] <= latest[labels[test]]).any())


def _series(groups: np.ndarray | None, index: TimeIndex | None, n_rows: int) -> np.ndarray | None:
    """Return the groups, or else the index's other levels, if no label has one time twice."""
    if index is None:
        return np.zeros(n_rows, np.intp) if groups is None else groups
    for labels in (groups, index.series):
        if (
            labels is not None
            and len(np.unique(labels * np.int64(n_rows) + index.periods)) == n_rows
        ):
            return labels
    return None
