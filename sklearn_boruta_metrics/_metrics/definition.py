"""Turn a formula into a public metric, which the scorers, reports and bootstrap then all know."""

import functools
import inspect
import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning

from .arguments import check_rows, rescaled_weights
from .residuals import Residuals, UndefinedMetricError

type Formula = Callable[..., np.ndarray]
type Best = Literal["lowest", "highest", "zero"]

_SHARED_PARAMETERS = """
Parameters
----------
y_true : array-like of shape (rows,) or (rows, outputs)
    The true values.
y_pred : array-like of the same shape
    The predictions.
sample_weight : array-like of shape (rows,), default=None
    How much each row counts. Rows of weight zero are left out altogether.
multioutput : str or array-like of shape (outputs,), default="uniform_average"
    Each output is scored alone. "uniform_average" returns the mean of those scores, an array
    their weighted mean, and "raw_values" the scores themselves.
nan_policy : "raise" or "omit", default="raise"
    "omit" skips the gaps in `y_true`, output by output. A gap in `y_pred` alone always raises.
"""
_SHARED_SECTIONS = """
Returns
-------
score : float or ndarray of shape (outputs,)
    One number or, with ``multioutput="raw_values"``, one for each output.

See Also
--------
get_scorer : This metric as a scorer, for searches and cross-validation.
regression_report : All the metrics at once, with intervals.

"""


class MetricFunction(Protocol):
    """A public metric."""

    __name__: str

    def __call__(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        multioutput: str | ArrayLike | None = "uniform_average",
        nan_policy: str = "raise",
        **options: Any,
    ) -> Any:
        """Return a float or, with "raw_values", an array."""


@dataclass(frozen=True)
class Metric:
    """A metric's public function, its formula, and how reports and scorers are to use it."""

    function: MetricFunction
    formula: Formula
    best: Best
    is_fraction: bool
    options: tuple[str, ...]
    required: frozenset[str]  # the options with no default


METRICS: dict[str, Metric] = {}  # in the order of the reports


def metric(
    *, best: Best = "lowest", is_fraction: bool = False, weighs_by_variance: bool = False
) -> Callable[[Formula], MetricFunction]:
    """Define a metric by ``formula(rows, **options)``, which returns a score per output.

    The formula's docstring describes its own options; the shared sections are added to it.
    """

    def define(formula: Formula) -> MetricFunction:
        def function(
            y_true: ArrayLike,
            y_pred: ArrayLike,
            *,
            sample_weight: ArrayLike | None = None,
            multioutput: str | ArrayLike | None = "uniform_average",
            nan_policy: str = "raise",
            **options: Any,
        ) -> Any:
            rows = check_rows(y_true, y_pred, sample_weight, nan_policy)
            with np.errstate(all="ignore"):
                try:
                    scores = score_outputs(formula, rows, options)
                except UndefinedMetricError as error:
                    if error.conventional is None:
                        raise
                    warnings.warn(str(error), UndefinedMetricWarning, stacklevel=2)
                    scores = error.conventional
                is_named = isinstance(multioutput, str)
                if weighs_by_variance and is_named and multioutput == "variance_weighted":
                    return _weigh_by_variance(scores, rows)
                return combine(scores, multioutput)

        signature = inspect.signature(function)
        shared = list(signature.parameters.values())[:-1]
        own = list(inspect.signature(formula).parameters.values())[1:]
        functools.update_wrapper(function, formula, ("__module__", "__name__", "__qualname__"))
        function.__dict__["__signature__"] = signature.replace(parameters=shared + own)
        function.__doc__ = _document(formula)
        METRICS[formula.__name__] = Metric(
            function,
            formula,
            best,
            is_fraction,
            options=tuple(option.name for option in own),
            required=frozenset(option.name for option in own if option.default is option.empty),
        )
        return function

    return define


def score_outputs(formula: Formula, rows: Residuals, options: dict[str, Any]) -> np.ndarray:
    """Return a finite score per output, or raise an UndefinedMetricError that says why not."""
    rows.require_truth()
    scores = formula(rows, **options)
    if not all(map(math.isfinite, scores.tolist())):
        raise UndefinedMetricError(
            f"{formula.__name__} overflows: it, or a step towards it, is beyond 1e308. Look for "
            "wild predictions, or measure the target in larger units.",
            conventional=scores,
        )
    return scores


def combine(scores: np.ndarray, multioutput: str | ArrayLike | None = None) -> Any:
    """Turn the outputs' scores into what `multioutput` asks for."""
    if multioutput is not None and not isinstance(multioutput, str):
        weights = rescaled_weights(multioutput, len(scores), "multioutput")
        return float(scores[weights > 0] @ (weights[weights > 0] / weights.sum()))
    if multioutput in ("uniform_average", None):
        values = scores.tolist()
        mean = sum(values) / len(values)
        return sum(value / len(values) for value in values) if math.isinf(mean) else mean
    if multioutput == "raw_values":
        return scores
    raise ValueError(
        "multioutput must be 'uniform_average', 'raw_values' or a weight per output. Got "
        f"{multioutput!r}."
    )


def _weigh_by_variance(scores: np.ndarray, rows: Residuals) -> float:
    spread = rows.variance().root
    # As in scikit-learn, a constant output's NaN spreads to the mean, although it has no weight.
    weights = (spread / spread.max()) ** 2 if spread.any() else None
    return float(np.average(scores, weights=weights))


def _document(formula: Formula) -> str:
    """Return the formula's docstring with the shared sections, in numpydoc's order."""
    docstring = inspect.getdoc(formula) or ""
    description, *closing = re.split(r"(?m)^(?=References$|Examples$)", docstring)
    summary, _, options = description.partition("Parameters\n----------\n")
    parameters = _SHARED_PARAMETERS + options
    return f"{summary.rstrip()}\n{parameters.rstrip()}\n{_SHARED_SECTIONS}{''.join(closing)}"
