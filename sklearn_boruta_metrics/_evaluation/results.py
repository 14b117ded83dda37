"""What `regression_report` returns."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from .._support.optional import require
from .bootstrap import Bootstrap
from .criteria import Criterion, ScoredPrediction, best_direction
from .differences import TOO_FEW_RESAMPLES, Differences, PairedScores, check_metric
from .display import (
    DisplayMixin,
    ReportTable,
    footnotes,
    metric_header,
    numbers,
    percent,
    with_interval,
)
from .intervals import bootstrap_interval

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_ONE_UNIT = "One row or group gives no interval."


class RegressionReport(DisplayMixin, Mapping[str, float]):
    """One prediction's scores by metric, as `regression_report` returns them.

    A metric that is undefined is NaN.

    Attributes
    ----------
    intervals : dict
        Each metric's ``(low, high)``. It is empty unless an `interval` was asked for.
    level : float or None
        The confidence level of the intervals.
    reasons : dict
        Why any score or interval is missing, by metric.

    See Also
    --------
    regression_report : The function that makes this report.
    ModelComparison : The reports of several predictions.

    Examples
    --------
    >>> from sklearn_boruta_metrics import regression_report
    >>> print(regression_report([10, 20, 40], [11, 18, 40], metrics=["mae", "mape"]))
                       score
    mae                1.000
    mape (fraction)  0.06667
    """

    def __init__(
        self,
        scores: dict[str, float],
        reasons: dict[str, str],
        fractions: frozenset[str] = frozenset(),
        is_default: bool = False,
    ) -> None:
        self._scores, self.reasons, self._fractions = scores, reasons, fractions
        self.intervals: dict[str, tuple[float, float]] = {}
        self.level: float | None = None
        self._is_default = is_default
        self._notes: dict[str, str] = {}

    def __getitem__(self, metric: str) -> float:
        return self._scores[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    def to_frame(self) -> "pd.DataFrame":
        """Return the scores as a pandas frame.

        Returns
        -------
        frame : pandas.DataFrame
            A row per metric: its ``score`` and, if there are intervals, ``low`` and ``high``.
        """
        frame = ModelComparison(score=self).to_frame()
        if self.intervals:
            frame[["low", "high"]] = list(self.intervals.values())
        return frame

    def _shown(self) -> list[str]:
        """Return the metrics to print. One that nobody asked for is left out if it is undefined."""
        return [metric for metric in self if not (self._is_default and math.isnan(self[metric]))]

    def _cells(self, metric: str) -> list[str]:
        if metric in self.intervals:
            return with_interval(self[metric], *self.intervals[metric])
        return numbers(self.get(metric, math.nan))

    def _table(self) -> ReportTable:
        header = ["", "score", *([f"{percent(self.level)} interval"] if self.level else [])]
        body = [
            [f"{metric} (fraction)" if metric in self._fractions else metric, *self._cells(metric)]
            for metric in self._shown()
        ]
        return ReportTable([header], body, footnotes({"": self._notes | self.reasons}))


class ModelComparison(DisplayMixin, dict[Any, RegressionReport]):
    """A `RegressionReport` for each named prediction, as `regression_report` returns for a dict.

    See Also
    --------
    regression_report : The function that makes this comparison.
    CrossValidatedReport : The scores of models over the folds of a cross-validation.

    Examples
    --------
    >>> from sklearn_boruta_metrics import regression_report
    >>> predictions = {"near": [2, 3, 4], "far": [4, 5, 6]}
    >>> print(regression_report([1, 2, 3], predictions, metrics=["r2", "mae"]))
               r2    mae
    near  -0.5000  1.000
    far    -12.50  3.000
    """

    _paired_scores: dict[str, PairedScores] | None = None

    @property
    def intervals(self) -> dict[Any, dict[str, tuple[float, float]]]:
        """Each model's intervals, by metric."""
        return {model: report.intervals for model, report in self.items()}

    def compare(
        self, metric: str | None = None, *, greater_is_better: bool | None = None
    ) -> Differences:
        """Return each model's difference from the best, with an interval from shared resamples.

        It is Student's interval for the paired differences, lengthened if they are skewed.

        Parameters
        ----------
        metric : str, default=None
            One of the report's metrics. By default "rmse" or, failing that, the first.
        greater_is_better : bool, default=None
            Needed only for a function of your own that scores a perfect prediction neither
            highest nor lowest.

        Returns
        -------
        differences : Differences
            Each model's score, its difference from the best, and the interval of that.

        Examples
        --------
        >>> from sklearn_boruta_metrics import regression_report
        >>> predictions = {"near": [2, 3, 4], "far": [4, 5, 6]}
        >>> print(regression_report([1, 2, 3], predictions, interval=0.95).compare("mae"))
                mae  difference    95% interval
        near  1.000                               best
        far   3.000       2.000  [2.000, 2.000]  worse
        """
        paired_scores, level = self._paired_scores or {}, next(iter(self.values())).level
        resampled = {model for paired in paired_scores.values() for model in paired.scores}
        if level is None or not resampled.issuperset(self):
            raise ValueError(
                "Comparing takes shared resamples. Pass all the predictions, and interval=0.95, to "
                "one call of regression_report."
            )
        metric = check_metric(metric, list(paired_scores))
        interval_of = partial(bootstrap_interval, level=level)
        return paired_scores[metric].differences(
            metric, list(self), interval_of, level=level, greater_is_better=greater_is_better
        )

    def plot(self, metric: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw ``compare(metric)``.

        Parameters
        ----------
        metric : str, default=None
            One of the report's metrics. By default "rmse" or, failing that, the first.
        ax : matplotlib.axes.Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        ax : matplotlib.axes.Axes
            The axes drawn on.
        """
        return self.compare(metric).plot(ax)

    def to_frame(self) -> "pd.DataFrame":
        """Return the scores as a pandas frame.

        Returns
        -------
        frame : pandas.DataFrame
            A row per metric and a column per model.
        """
        columns = {name: dict(report) for name, report in self.items()}
        return require("pandas", "report").DataFrame(columns).rename_axis("metric")

    def _add_intervals(
        self,
        criteria: Mapping[str, Criterion],
        scored: Mapping[Any, ScoredPrediction],
        bootstrap: Bootstrap,
        level: float,
    ) -> None:
        replicates = bootstrap.draw(criteria, scored)
        for (model, metric), (as_it_is, _) in replicates.items():
            report, best = self[model], criteria[metric].best
            low, high = bootstrap_interval(as_it_is, level)
            if math.isnan(low):
                report.reasons.setdefault(
                    metric,
                    f"{metric}: {TOO_FEW_RESAMPLES}" if bootstrap.n_clusters > 1 else _ONE_UNIT,
                )
            # No error is below 0, and no R2 above 1.
            low, high = (
                max(low, 0.0) if best == "lowest" else low,
                min(high, 1.0) if best == "highest" else high,
            )
            report.level, report.intervals[metric] = level, (low, high)

        self._paired_scores = {}
        for metric, criterion in criteria.items():
            samples = {model: replicates[model, metric][1] for model in self}
            overall = {model: samples[model].score for model in self}
            self._paired_scores[metric] = PairedScores(
                overall,
                samples,
                reasons={model: self[model].reasons.get(metric) for model in self},
                best=best_direction(criterion, next(iter(scored.values())), overall.values()),
                is_fraction=criterion.is_fraction,
            )

    def _table(self) -> ReportTable:
        reports = self.values()
        metrics = list(dict.fromkeys(metric for report in reports for metric in report))
        shown = {metric for report in reports for metric in report._shown()}
        metrics = [metric for metric in metrics if metric in shown]
        fractions = frozenset(metric for report in reports for metric in report._fractions)
        body = [
            [model, *(" ".join(report._cells(metric)).rstrip() for metric in metrics)]
            for model, report in self.items()
        ]
        levels = {percent(report.level) for report in reports if report.level}
        notes = [f"In brackets: {level} intervals." for level in levels]
        notes += footnotes(
            {model: report._notes | report.reasons for model, report in self.items()}
        )
        return ReportTable(metric_header(metrics, fractions), body, notes)
