"""Score regression models on rows that they have not seen."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.model_selection import GroupKFold, check_cv, cross_validate
from sklearn.utils import get_tags, indexable

from .._importance.models.boosters import with_boosters_wrapped
from .._input.containers import take
from .._input.weights import check_weights
from .._metrics.arguments import as_matrix, check_count, check_rows
from .._reporting.stability import has_selector, selection_stability
from .._support.metadata import Relay, check_takes_weights
from .._support.optional import require
from .bootstrap import group_codes
from .criteria import MetricChoices, choose
from .fold_results import CrossValidatedReport
from .fold_scoring import FoldScorer, Split
from .report import naming


def cross_validated_report(
    models: Any,
    X: Any,
    y: ArrayLike,
    *,
    cv: Any = 5,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    metrics: MetricChoices = None,
    season: int = 1,
    nan_policy: str = "raise",
    n_jobs: int | None = None,
) -> CrossValidatedReport:
    """Cross-validate regression models on the same folds, beside a baseline: the training mean.

    Parameters
    ----------
    models : regressor, or a dict of them by name
        They are cloned, and stay as they are.
    X : array-like, data frame or sparse matrix
        The table, as the models take it.
    y : array-like of shape (rows,) or (rows, outputs)
        The target.
    cv : int, splitter or iterable of splits, default=5
        As in scikit-learn, but a number of folds, or None, means `GroupKFold` when there are
        `groups`.
    sample_weight : array-like of shape (rows,), default=None
        Weighs the scores, and reaches every step and inner scorer that takes it.
    groups : array-like of shape (rows,), default=None
        Reaches the splitter, and every step and inner splitter that takes it.
    metrics : list or dict, default=None
        Our metrics' names, and any functions of ``(y_true, y_pred)``; a dict gives them labels.
        By default, all of ours but "adjusted_r2". "mase" gets each fold's training target, in
        the order of the rows, as does any function that needs a `y_train`.
    season : int, default=1
        The period of the naive forecast in "mase".
    nan_policy : "raise" or "omit", default="raise"
        "omit" scores round the gaps in `y`, output by output. The models still see them.
    n_jobs : int, default=None
        How many folds to fit at once.

    Returns
    -------
    report : CrossValidatedReport
        Each model's scores, over the folds and pooled, and the baseline's.

    See Also
    --------
    regression_report : Score predictions that are already made.
    CrossValidatedReport.compare : Compare the models, with intervals.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True)
    >>> report = cross_validated_report({"ols": LinearRegression()}, X, y)
    >>> report.scores.loc["ols", "rmse"].round().to_dict()
    {'mean': 55.0, 'std': 2.0, 'pooled': 55.0}
    """
    require("pandas", "report")
    models = _check_models(models, is_weighted=sample_weight is not None)
    check_count("season", season, least=1)
    criteria = choose(metrics, {"y_train", "season"}, is_weighted=sample_weight is not None)
    X, y, groups = indexable(X, y, groups)
    truth = as_matrix(y, "y")
    check_rows(truth, truth, None, nan_policy).require_finite()  # before any model is fitted
    weights = None if sample_weight is None else check_weights(sample_weight, len(truth))
    splits = _split(cv, X, y, groups)
    scorer = FoldScorer(criteria, truth, weights, splits, season, nan_policy)

    scores, columns_kept = {}, {}
    for name, model in models.items():
        with config_context(enable_metadata_routing=False):
            relays = cross_validate(
                Relay(with_boosters_wrapped(model)),
                X,
                y,
                cv=splits,
                params={"sample_weight": weights, "groups": groups},
                scoring=_no_score,
                n_jobs=n_jobs,
                return_estimator=True,
                error_score="raise",
            )["estimator"]
        fitted = [relay.model for relay in relays]
        predictions = [_predict(fitted[fold], X, *splits[fold]) for fold in scorer.splits]
        with naming(name):
            scores[name] = scorer.score(predictions)
        if only_pooled := sorted(scores[name].reasons.keys() - scores[name].pooled.reasons.keys()):
            warnings.warn(
                f"For {name!r}, {' and '.join(only_pooled)} is undefined on single folds. Use the "
                "pooled score.",
                UndefinedMetricWarning,
                stacklevel=2,
            )
        if all(map(has_selector, fitted)):
            columns_kept[name] = selection_stability(fitted)

    baseline = "baseline (mean)"
    while baseline in models:
        baseline += "'"
    with naming(baseline):
        scores[baseline] = scorer.score(scorer.training_means())
    return CrossValidatedReport(
        scores, baseline, scorer.paired_scores(scores), columns_kept, scorer.test_to_train()
    )


def _check_models(models: Any, is_weighted: bool) -> Mapping[Any, Any]:
    if not isinstance(models, Mapping):
        models = {type(models).__name__: models}
    if not models:
        raise ValueError("models is an empty dict. Pass at least one named model.")
    for name, model in models.items():
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise TypeError(
                f"models must be a regressor, such as Ridge(), or a dict of them by name. Got "
                f"{model!r:.100}."
            )
        if (kind := get_tags(model).estimator_type) not in ("regressor", None):
            raise ValueError(
                f"{name!r} is a {kind}, and these are regression metrics. Pass a regressor, or use "
                "scikit-learn's cross_validate with scorers that suit it."
            )
        if is_weighted:
            check_takes_weights(model)
    return models


def _split(cv: Any, X: Any, y: Any, groups: Any) -> list[Split]:
    positions = np.arange(np.shape(y)[0])
    codes = None if groups is None else group_codes(groups, len(positions))
    splitter = check_cv(cv)
    if groups is not None and (cv is None or isinstance(cv, Integral)):
        splitter = GroupKFold(splitter.n_splits)
    with warnings.catch_warnings():
        # The models may still use the groups. What matters is whether any leak, checked below.
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        splits = [
            (positions[train], positions[test]) for train, test in splitter.split(X, y, groups)
        ]
    if codes is not None and any(_leaks(codes, *split) for split in splits):
        warnings.warn(
            "cv puts rows of one group in both training and test, which flatters the scores. Pass "
            "a number of folds, or a splitter such as GroupKFold.",
            stacklevel=3,
        )
    return splits


def _leaks(groups: np.ndarray, train: np.ndarray, test: np.ndarray) -> bool:
    """Tell whether a group is on both sides, other than by forecasting its future from its past."""
    return bool(np.isin(groups[test], groups[train]).any() and train.max() > test.min())


def _predict(model: Any, X: Any, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    rows = take(X, rows=test)
    if get_tags(model).input_tags.pairwise:  # a kernel has a column for each training row
        rows = take(rows, columns=train)
    return np.asarray(model.predict(rows))


def _no_score(*_: object) -> float:
    """Let `cross_validate` only fit. Pooled scores need predictions, so scoring comes later."""
    return 0.0
