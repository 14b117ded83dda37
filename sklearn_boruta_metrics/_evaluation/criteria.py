"""The metrics that a report was asked for: ours by name, and the user's own functions."""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._metrics.definition import METRICS, Best, Formula, combine, score_outputs
from .._metrics.formulas import TERMS
from .._metrics.residuals import Residuals, UndefinedMetricError
from .._support.callers import signature_of

type MetricChoice = str | Callable[..., float]
type MetricChoices = MetricChoice | Iterable[MetricChoice] | Mapping[str, MetricChoice] | None


class Criterion(NamedTuple):
    """A metric as a report uses it, whether built in or the user's function."""

    formula: Formula
    options: tuple[str, ...]  # those that the report supplies
    best: Best | None = None  # which scores are best; unknown for the user's functions
    is_fraction: bool = False
    fixed: tuple[tuple[str, Any], ...] = ()  # options that the user set with `partial`

    @property
    def is_builtin(self) -> bool:
        """Whether it is built in: a function of means, which can score many resamples at once."""
        return self.best is not None

    def pick(self, supplied: Mapping[str, Any]) -> dict[str, Any]:
        """Return the formula's options: the report's, unless the user fixed them."""
        return {option: supplied[option] for option in self.options} | dict(self.fixed)


def comparable(scores: np.ndarray, best: Best | None) -> np.ndarray:
    """Average the outputs' scores, in absolute value if the metric has a sign."""
    return np.mean(np.abs(scores) if best == "zero" else scores, axis=-1)


class Scores(NamedTuple):
    """One prediction's score on each output by metric, and why any of them is NaN."""

    by_output: dict[str, np.ndarray]
    reasons: dict[str, str]

    def averaged(self) -> dict[str, float]:
        """Return one number for each metric."""
        return {name: combine(scores) for name, scores in self.by_output.items()}


class ScoredPrediction(NamedTuple):
    """A prediction's rows, the options supplied to its metrics, and its scores."""

    rows: Residuals
    supplied: Mapping[str, Any]
    scores: Scores


def choose(metrics: MetricChoices, supplied: set[str], is_weighted: bool) -> dict[str, Criterion]:
    """Read ``metrics=``, given the names of the options that the report can supply."""
    if metrics is None:
        metrics = [name for name, metric in METRICS.items() if metric.required <= supplied]
    if isinstance(metrics, Mapping):
        labelled = list(metrics.items())
    else:
        choices = [metrics] if isinstance(metrics, str) else metrics
        choices = choices if isinstance(choices, Iterable) else [choices]
        labelled = [(_label(choice), choice) for choice in choices]
    if not labelled:
        raise ValueError("metrics is empty. Name at least one, or pass None for all.")

    criteria = {}
    for label, choice in labelled:
        if label in criteria:
            raise ValueError(f"metrics has two named {label!r}. Pass a dict, to name each.")
        criteria[label] = _criterion(label, choice, supplied, is_weighted)
    return criteria


def evaluate(
    criteria: Mapping[str, Criterion], rows: Residuals, supplied: Mapping[str, Any]
) -> ScoredPrediction:
    """Score a prediction by every criterion."""
    scores = Scores({}, {})
    with np.errstate(all="ignore"):
        if sum(criterion.is_builtin for criterion in criteria.values()) >= len(TERMS):
            rows.compute(*TERMS)  # most of these means are needed, so find all in one pass
        for name, criterion in criteria.items():
            try:
                by_output = score_outputs(criterion.formula, rows, criterion.pick(supplied))
            except UndefinedMetricError as error:
                by_output, scores.reasons[name] = np.array([math.nan]), str(error)
            scores.by_output[name] = by_output
    return ScoredPrediction(rows, supplied, scores)


def best_direction(
    criterion: Criterion, prediction: ScoredPrediction, scores: Iterable[float]
) -> Best | None:
    """Tell whether low or high scores are better, or return None if that is unclear.

    A user's function is given a perfect prediction, to see at which end of `scores` that falls.
    """
    if criterion.is_builtin:
        return criterion.best
    perfect = Residuals(prediction.rows.true, prediction.rows.true, prediction.rows.weights)
    with warnings.catch_warnings(action="ignore"):
        try:
            ideal = np.mean(criterion.formula(perfect, **criterion.pick(prediction.supplied)))
        except ArithmeticError, ValueError:
            return None
    known = np.array([score for score in scores if not math.isnan(score)])
    if (ideal <= known).all():
        return "lowest"
    return "highest" if (ideal >= known).all() else None


def _label(choice: Any) -> str:
    if isinstance(choice, str):
        return choice
    if isinstance(choice, partial):
        return _label(choice.func)
    return getattr(choice, "__name__", type(choice).__name__)


def _criterion(label: str, choice: Any, supplied: set[str], is_weighted: bool) -> Criterion:
    name = _label(choice)
    metric = METRICS.get(name)
    if metric and (isinstance(choice, str) or choice is metric.function):
        for option in metric.required - supplied:
            raise ValueError(
                f"The metric {name!r} needs {option}. Pass it to the report, if that takes it, or "
                f"else list functools.partial({name}, {option}=...)."
            )
        options = tuple(supplied.intersection(metric.options))
        return Criterion(metric.formula, options, metric.best, metric.is_fraction)
    if metric and isinstance(choice, partial) and choice.func is metric.function:
        # Only the built-in form can be told the series, and the gaps that a fold leaves in them.
        fixed = choice.keywords
        if "y_train" in (metric.required & supplied) - fixed.keys() and fixed.keys() <= set(
            metric.options
        ):
            return _criterion(label, name, supplied, is_weighted)._replace(fixed=(*fixed.items(),))
    if not callable(choice):
        raise ValueError(
            f"metrics has {choice!r}. Choose from {', '.join(METRICS)}, or pass a function of "
            "(y_true, y_pred)."
        )
    return _from_function(label, choice, supplied, is_weighted)


def _from_function(
    label: str, function: Callable[..., float], supplied: set[str], is_weighted: bool
) -> Criterion:
    signature = signature_of(function)
    options = tuple(
        name
        for name, parameter in signature.parameters.items()
        if name in supplied - {"groups", "train_groups"} and parameter.default is parameter.empty
    )
    try:
        signature.bind(None, None, **dict.fromkeys(options))
    except TypeError as error:
        raise ValueError(
            f"The metric {label!r} must be a function of (y_true, y_pred), not a scorer, with any "
            f"other arguments fixed by functools.partial: {error}."
        ) from None
    if is_weighted and "sample_weight" not in signature.parameters:
        raise ValueError(
            f"sample_weight was passed, but the metric {label!r} does not take it. Give the "
            "function a sample_weight parameter, or score without weights."
        )
    return Criterion(_UserFormula(label, function, is_weighted), options)


class _UserFormula:
    """A function of ``(y_true, y_pred)``, in the form of our own formulas."""

    def __init__(self, name: str, function: Callable[..., float], is_weighted: bool) -> None:
        self.__name__, self._function, self._is_weighted = name, function, is_weighted

    def __call__(self, rows: Residuals, **options: Any) -> np.ndarray:
        rows.require_finite()
        n_outputs = rows.true.shape[1]
        if rows.has_gaps:
            scores = [self._score(rows, rows.counted[:, j], j, options) for j in range(n_outputs)]
        else:
            scores = [self._score(rows, slice(None), 0 if n_outputs == 1 else slice(None), options)]
        return np.array(scores, np.float64)

    def _score(self, rows: Residuals, kept: Any, outputs: Any, options: dict[str, Any]) -> Any:
        # The function gets copies, which it may do with as it likes.
        true, pred = rows.true[kept, outputs].copy(), rows.pred[kept, outputs].copy()
        if "y_train" in options:
            options = options | {"y_train": options["y_train"][:, outputs].copy()}
        if self._is_weighted and rows.weights is not None:
            weights = rows.weights[kept, outputs] if rows.has_gaps else rows.weights
            options = options | {"sample_weight": weights.copy()}
        try:
            score = self._function(true, pred, **options)
        except ValueError as error:  # how scikit-learn's metrics say that they are undefined
            raise UndefinedMetricError(f"{self.__name__} failed: {error}") from error
        if not isinstance(np.asarray(score)[()], Real):
            raise TypeError(
                f"The metric {self.__name__!r} must return one number. Got {score!r:.100}."
            )
        if not math.isfinite(score):
            raise UndefinedMetricError(f"{self.__name__} returned {score}.")
        return score
