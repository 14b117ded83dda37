"""Score models on rows that they have not seen."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.model_selection import cross_validate
from sklearn.utils import get_tags, indexable

from .._importance.models.boosters import with_boosters_wrapped
from .._input.weights import check_weights
from .._metrics.arguments import as_matrix, check_count, check_rows
from .._reporting.stability import has_selector, selection_stability
from .._support.metadata import Relay, check_takes_weights
from .._support.optional import require
from .classifier_scoring import ClassifierScorer, check_classes
from .criteria import MetricChoices
from .fold_results import CrossValidatedReport
from .fold_scoring import FoldScorer
from .folds import make_folds
from .regressor_scoring import RegressorScorer
from .report import naming


def cross_validated_report(
    models: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    metrics: MetricChoices = None,
    season: int = 1,
    nan_policy: str = "raise",
    n_jobs: int | None = None,
) -> CrossValidatedReport:
    """Cross-validate regressors or classifiers on the same folds, beside a baseline.

    The baseline is the training mean, or the classes' shares. Folds that forecast also get the
    naive forecast, which repeats the last training value or season.

    Parameters
    ----------
    models : estimator, or a dict of them by name
        All regressors or all classifiers. They are cloned, and stay as they are.
    X : array-like, data frame or sparse matrix
        The table, as the models take it.
    y : array-like of shape (rows,) or (rows, outputs)
        The target.
    cv : int, splitter or iterable of splits, default=5
        As in scikit-learn, but a number of folds, or None, keeps `groups` whole if there are any.
        Otherwise, if the pandas index of `X` or `y` holds times, each fold trains on the periods
        before those that it is tested on. Other folds are stratified for classifiers.
    sample_weight : array-like of shape (rows,), default=None
        Weighs the scores, and reaches every step and inner scorer that takes it.
    groups : array-like of shape (rows,), default=None
        Reaches the splitter, and every step and inner splitter that takes it. In forecasts, it
        labels the series, as the other levels of a time index do.
    metrics : list or dict, default=None
        For regressors, our metrics' names and any functions of ``(y_true, y_pred)``; a dict gives
        them labels. By default, all of ours but "adjusted_r2", with "mase" and "rmsse" only if a
        time index, the folds or `season` show that the rows are in time order. A function that
        needs a `y_train` gets each fold's training target.

        For classifiers, the names of scikit-learn's scorers, or a dict of scorers. By default,
        "balanced_accuracy", "accuracy", "roc_auc" (or "roc_auc_ovr") and "neg_log_loss".
    season : int, default=1
        The period of the naive forecast, as a baseline and in "mase" and "rmsse".
    nan_policy : "raise" or "omit", default="raise"
        "omit" scores round the gaps in a numeric `y`, output by output. The models still see them.
    n_jobs : int, default=None
        How many folds to fit at once.

    Returns
    -------
    report : CrossValidatedReport
        Each model's scores, over the folds and pooled, its predictions, and the baselines' scores.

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
    models, is_classifier = _check_models(models, is_weighted=sample_weight is not None)
    check_count("season", season, least=1)
    X, y, groups = indexable(X, y, groups)
    truth = check_classes(y) if is_classifier else as_matrix(y, "y")
    if not is_classifier:
        check_rows(truth, truth, None, nan_policy).require_finite()  # before any model is fitted
    weights = None if sample_weight is None else check_weights(sample_weight, len(truth))
    folds = make_folds(cv, X, y, groups, is_classifier)
    scorer: FoldScorer = (
        ClassifierScorer(metrics, folds, truth, weights)
        if is_classifier
        else RegressorScorer(metrics, folds, truth, weights, season)
    )

    scores, columns_kept = {}, {}
    for name, model in models.items():
        with config_context(enable_metadata_routing=False):
            relays = cross_validate(
                Relay(with_boosters_wrapped(model)),
                X,
                y,
                cv=folds.splits,
                params={"sample_weight": weights, "groups": groups},
                scoring=_no_score,
                n_jobs=n_jobs,
                return_estimator=True,
                error_score="raise",
            )["estimator"]
        fitted = [relay.model for relay in relays]
        responses = scorer.predict(fitted, X)
        with naming(name):
            scores[name] = scorer.score(responses)
        if all(map(has_selector, fitted)):
            columns_kept[name] = selection_stability(fitted)

    for name, responses in scorer.baselines().items():
        while name in models:
            name += "'"
        with naming(name):
            scores[name] = scorer.score(responses)
    index = next((data.index for data in (X, y) if hasattr(data, "iloc")), None)
    predictions = {name: scorer.frame(scores[name].responses, index) for name in models}
    return CrossValidatedReport(
        scorer, scores, predictions, columns_kept, folds.note, metrics is None
    )


def _check_models(models: Any, is_weighted: bool) -> tuple[Mapping[Any, Any], bool]:
    """Return the models by name, and whether they are classifiers."""
    if not isinstance(models, Mapping):
        models = {type(models).__name__: models}
    if not models:
        raise ValueError("models is an empty dict. Pass at least one named model.")
    kinds = {}
    for name, model in models.items():
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise TypeError(
                f"models must be a regressor or a classifier, such as Ridge(), or a dict of them "
                f"by name. Got {model!r:.100}."
            )
        if (kind := get_tags(model).estimator_type) not in ("regressor", "classifier", None):
            raise ValueError(
                f"{name!r} is a {kind}. Pass a regressor or a classifier, or use scikit-learn's "
                "cross_validate with scorers that suit it."
            )
        kinds[kind] = name
        if is_weighted:
            check_takes_weights(model)
    if {"regressor", "classifier"} <= kinds.keys():
        raise ValueError(
            f"{kinds['classifier']!r} is a classifier and {kinds['regressor']!r} a regressor, so "
            "no metric suits both. Make a report for each kind."
        )
    return models, "classifier" in kinds


def _no_score(*_: object) -> float:
    """Let `cross_validate` only fit. Pooled scores need predictions, so scoring comes later."""
    return 0.0
