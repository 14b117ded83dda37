"""Judge regression models on rows that they have not seen."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.model_selection import GroupKFold, check_cv, cross_validate
from sklearn.utils import indexable

from .._input.containers import take
from .._input.weights import check_weights
from .._reporting.stability import has_selector, selection_stability
from .._support.metadata import check_takes_weights, routed
from .._support.optional import require
from .._support.text import printable
from .report import RegressionReport, footnotes, regression_report

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidatedReport:
    """The scores of one or several models on the same folds. Errors are positive.

    Attributes
    ----------
    scores : pandas.DataFrame
        A row per model and metric: the ``mean`` and sample ``std`` over folds, and the ``pooled``
        score of all out-of-fold predictions together.
    columns_kept : dict
        For each model with a selector, its `selection_stability` table.
    reasons : dict
        For each model, why any of its scores is missing, by metric.
    """

    scores: "pd.DataFrame"
    columns_kept: dict[str, "pd.DataFrame"]
    reasons: dict[str, dict[str, str]]

    def __repr__(self) -> str:
        table = self.scores.rename(index=printable).to_string(
            na_rep="-", float_format="{:.5g}".format
        )
        kept = [
            f"{printable(name)} kept {columns['frequency'].sum():.1f} of {len(columns)} columns "
            f"on average, {(columns['frequency'] == 1).sum()} of them in every fold."
            for name, columns in self.columns_kept.items()
        ]
        return "\n".join([table, *kept, *footnotes(self.reasons)])


def cross_validated_report(
    models: Any,
    X: Any,
    y: ArrayLike,
    *,
    cv: Any = 5,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> CrossValidatedReport:
    """Cross-validate regression models on the same folds, with every metric.

    Parameters
    ----------
    models : estimator, or a dict of them by name
    X, y : the table and the target
    cv : int, splitter or iterable of splits, default=5
        As in scikit-learn, but a number of folds means `GroupKFold` when there are `groups`.
    sample_weight : array-like of shape (rows,), default=None
        Weighs the scores, and reaches every step whose ``fit`` takes it.
    groups : array-like of shape (rows,), default=None
        Reaches the splitter, and every step whose ``fit`` takes it.
    n_jobs : int, default=None
        How many folds to fit at once.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True)
    >>> report = cross_validated_report({"ols": LinearRegression()}, X, y)
    >>> report.scores.loc["ols", "rmse"].round().to_dict()
    {'mean': 55.0, 'std': 2.0, 'pooled': 55.0}
    """
    pandas = require("pandas", "report")
    if not isinstance(models, Mapping):
        models = {type(models).__name__: models}
    if not models:
        raise ValueError("models is an empty dict. Pass at least one named model.")
    X, y, groups = indexable(X, y, groups)
    truth = np.asarray(y)
    regression_report(truth, truth)  # refuses a bad target before any model is fitted
    weights = None if sample_weight is None else check_weights(sample_weight, len(truth))
    splitter = GroupKFold(cv) if groups is not None and isinstance(cv, int) else check_cv(cv)
    splits = list(splitter.split(X, y, groups))

    def score(rows: np.ndarray, predictions: np.ndarray) -> RegressionReport:
        return regression_report(
            truth[rows], predictions, sample_weight=None if weights is None else weights[rows]
        )

    scores, columns_kept, reasons = {}, {}, {}
    for name, model in models.items():
        if weights is not None:
            check_takes_weights(model)
        with routed(model, weights, groups) as (requesting, metadata):
            fitted = cross_validate(
                requesting,
                X,
                y,
                cv=splits,
                params=metadata,
                scoring=_no_score,
                n_jobs=n_jobs,
                return_estimator=True,
                error_score="raise",
            )["estimator"]
        tests = [
            (rows, np.asarray(fold.predict(take(X, rows=rows))))
            for fold, (_, rows) in zip(fitted, splits, strict=True)
            if weights is None or weights[rows].any()
        ]
        folds = [score(*test) for test in tests]
        pooled = score(*map(np.concatenate, zip(*tests, strict=True)))
        by_fold = pandas.DataFrame(map(dict, folds))
        scores[name] = pandas.DataFrame(
            {
                "mean": by_fold.mean(skipna=False),
                "std": by_fold.std(skipna=False),
                "pooled": dict(pooled),
            }
        )
        per_fold = {metric: reason for fold in folds for metric, reason in fold.reasons.items()}
        reasons[name] = per_fold | pooled.reasons
        if only_pooled := sorted(per_fold.keys() - pooled.reasons.keys()):
            warnings.warn(
                f"For {name!r}, {' and '.join(only_pooled)} is undefined on single folds. Use the "
                "pooled score.",
                UndefinedMetricWarning,
                stacklevel=2,
            )
        if all(map(has_selector, fitted)):
            columns_kept[name] = selection_stability(fitted)
    return CrossValidatedReport(
        pandas.concat(scores, names=["model", "metric"]), columns_kept, reasons
    )


def _no_score(*_: object) -> float:
    """Stand in for a scorer: pooling needs the predictions, which scorers do not return."""
    return 0.0
