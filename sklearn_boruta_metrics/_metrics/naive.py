"""Errors relative to those of a naive forecast on the training rows, for one series or several."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import as_matrix, check_count, label_codes, omits
from .chunk import Term
from .residuals import Residuals


def scaled_error(
    rows: Residuals,
    term: Term,
    y_train: ArrayLike,
    season: int,
    groups: ArrayLike | None,
    train_groups: ArrayLike | None,
    undefined: str,
) -> np.ndarray:
    """Return MASE for the absolute error, or RMSSE for the squared error."""
    check_count("season", season, least=1)
    omit, problem = omits("undefined", undefined), "MASE and RMSSE are undefined"
    error, history = rows.mean(term), _check_history(y_train, rows)
    if groups is None and train_groups is None:
        later, earlier = history[season:], history[:-season]
        gaps = np.isnan(later) | np.isnan(earlier)
        if not ((later != earlier) & ~gaps).any(axis=0).all():
            rows.undefined(
                f"{problem}: no value of y_train differs from the one {season} before it. Pass a "
                "longer series or another season, or use mae."
            )
        naive = Residuals(later, earlier, None)
        scale = (naive.without(gaps) if gaps.any() else naive).mean(term)
        return error.over(scale) if term.power == 1 else error.root / scale.root

    if groups is None or train_groups is None:
        rows.undefined(
            f"{problem} unless y_true and y_train are both labelled. For several series, pass "
            "groups and train_groups; for one, pass neither."
        )
    series, past_series = series_codes(groups, rows.n_given, train_groups, len(history))
    series, n_series = series[rows.kept], max(series.max(), past_series.max()) + 1
    order = np.argsort(past_series, kind="stable")
    history, past_series = history[order], past_series[order]
    steps = history[season:] - history[:-season]
    is_known = (past_series[season:] == past_series[:-season])[:, None] & ~np.isnan(steps)
    scales = _power_means(
        np.where(is_known, steps, 0), is_known, past_series[season:], n_series, term.power
    )
    errors = _power_means(rows.pred - rows.true, rows.cell_weights, series, n_series, term.power)

    has_scale = (scales > 0)[series]
    is_lost = rows.counted & ~has_scale
    if is_lost.any() and not (omit and (rows.counted & has_scale).any(axis=0).all()):
        rows.undefined(
            f"{problem} for {len(np.unique(series[is_lost.any(axis=1)]))} of "
            f"{len(np.unique(series))} series: none of their values in y_train differs from the "
            f'one {season} before it. Pass undefined="omit" to leave them out, or use mae.'
        )
    scores = np.where(rows.counted & has_scale, (errors / scales)[series], 0)
    return rows.total(scores) / rows.total(has_scale)


def series_codes(
    groups: Any, n_rows: int, train_groups: Any, n_train: int
) -> tuple[np.ndarray, np.ndarray]:
    """Number the series of the scored rows and of the training rows alike."""
    codes, labels = label_codes(groups, n_rows, "groups")
    train_codes, train_labels = label_codes(train_groups, n_train, "train_groups")
    numbers = {label: number for number, label in enumerate(labels)}
    renumbered = np.array([numbers.setdefault(label, len(numbers)) for label in train_labels])
    return codes, renumbered[train_codes]


def _check_history(y_train: ArrayLike, rows: Residuals) -> np.ndarray:
    history = as_matrix(y_train, "y_train")
    if history.shape[1] != rows.true.shape[1]:
        raise ValueError(
            f"y_train has {history.shape[1]} outputs, but y_true has {rows.true.shape[1]}. Pass "
            "the same outputs in both."
        )
    if (np.isinf(history) if rows.omits_gaps else ~np.isfinite(history)).any():
        raise ValueError('y_train has NaN or infinite values. nan_policy="omit" skips NaN.')
    return history


def _power_means(
    values: np.ndarray, weights: np.ndarray, series: np.ndarray, n_series: int, power: int
) -> np.ndarray:
    """Return each series' mean absolute value or root mean square, per output."""
    unit = np.abs(values).max(initial=0) or 1.0  # so that squares neither overflow nor vanish
    means = [
        np.bincount(series, weight * np.abs(value / unit) ** power, n_series)
        / np.bincount(series, weight, n_series)
        for value, weight in zip(values.T, weights.T, strict=True)
    ]
    return unit * np.transpose(means) ** (1 / power)
