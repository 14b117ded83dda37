"""All the metrics at once."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._metrics.formulas import combine
from .._metrics.residuals import Residuals, UndefinedMetricError
from .._support.optional import require
from .._support.text import printable

if TYPE_CHECKING:
    import pandas as pd


class RegressionReport(Mapping[str, float]):
    """One prediction's scores by metric, NaN where a metric is undefined.

    Attributes
    ----------
    reasons : dict
        Why each undefined metric has no value.
    """

    def __init__(self, scores: dict[str, float], reasons: dict[str, str]) -> None:
        self._scores, self.reasons = scores, reasons

    def __getitem__(self, metric: str) -> float:
        return self._scores[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    def __repr__(self) -> str:
        return repr(ModelComparison(score=self))

    def to_frame(self) -> "pd.DataFrame":
        """Return a pandas frame with a row per metric."""
        return ModelComparison(score=self).to_frame()


class ModelComparison(dict[str, RegressionReport]):
    """A `RegressionReport` for each named prediction; it prints as a table of metrics by model."""

    def __repr__(self) -> str:
        metrics = list(next(iter(self.values())))
        columns = [["", *metrics]]
        for name, report in self.items():
            cells = ("-" if math.isnan(score) else f"{score:.5g}" for score in report.values())
            columns.append([printable(name), *cells])
        widths = [max(map(len, column)) for column in columns]
        lines = [
            "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            for label, *cells in zip(*columns, strict=True)
        ]
        return "\n".join(lines + footnotes({name: report.reasons for name, report in self.items()}))

    def to_frame(self) -> "pd.DataFrame":
        """Return a pandas frame with a row per metric and a column per model."""
        columns = {name: dict(report) for name, report in self.items()}
        return require("pandas", "report").DataFrame(columns).rename_axis("metric")


def regression_report(
    y_true: ArrayLike,
    y_pred: ArrayLike | Mapping[str, ArrayLike],
    *,
    sample_weight: ArrayLike | None = None,
    n_features: int | Mapping[str, int] | None = None,
) -> Any:
    """Compute every metric, sharing the work. One that is undefined is NaN, with its reason.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, outputs)
        Several outputs are averaged.
    y_pred : array-like, or a dict of them by model name
    sample_weight : array-like of shape (rows,), default=None
    n_features : int, or a dict of them by model name, default=None
        Adds "adjusted_r2".

    Returns
    -------
    report : RegressionReport, or a ModelComparison if `y_pred` is a dict

    Examples
    --------
    >>> report = regression_report([0, 10], [2, 8])
    >>> report["rmse"], report["mape"], list(report.reasons)
    (2.0, nan, ['mape'])
    """
    if not isinstance(y_pred, Mapping):
        return _report(Residuals(y_true, y_pred, sample_weight), n_features)
    if not y_pred:
        raise ValueError("y_pred is an empty dict. Pass at least one named prediction.")
    comparison = ModelComparison()
    for name, prediction in y_pred.items():
        if isinstance(n_features, Mapping) and name not in n_features:
            raise ValueError(f"n_features has no entry for {name!r}. Give one for every model.")
        count = n_features[name] if isinstance(n_features, Mapping) else n_features
        try:
            comparison[name] = _report(Residuals(y_true, prediction, sample_weight), count)
        except ValueError as error:
            raise ValueError(f"For {name!r}: {error}") from None
    return comparison


def footnotes(reasons_by_model: Mapping[str, Mapping[str, str]]) -> list[str]:
    """Return each distinct reason once, naming the models unless it holds for all."""
    models_by_reason: dict[str, dict[str, None]] = {}
    for name, reasons in reasons_by_model.items():
        for reason in reasons.values():
            models_by_reason.setdefault(reason, {})[printable(name)] = None
    return [
        f"- {reason}"
        if len(models) == len(reasons_by_model)
        else f"- {', '.join(models)}: {reason}"
        for reason, models in models_by_reason.items()
    ]


def _report(residuals: Residuals, n_features: Any) -> RegressionReport:
    residuals.compute_all()
    metrics: dict[str, Callable[[], np.ndarray]] = {
        "r2": residuals.r2,
        **(
            {} if n_features is None else {"adjusted_r2": lambda: residuals.adjusted_r2(n_features)}
        ),
        "mae": residuals.mae,
        "mape": residuals.mape,
        "mse": residuals.mse,
        "rmse": lambda: np.sqrt(residuals.mse()),
        "msle": residuals.msle,
        "rmsle": lambda: np.sqrt(residuals.msle()),
        "wape": residuals.wape,
        "smape": residuals.smape,
    }
    scores, reasons = {}, {}
    for name, metric in metrics.items():
        try:
            scores[name] = combine(metric(), "uniform_average")
        except UndefinedMetricError as error:
            scores[name], reasons[name] = math.nan, str(error)
    return RegressionReport(scores, reasons)
