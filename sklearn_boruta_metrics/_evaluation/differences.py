"""Paired differences between each model and the best, with confidence intervals."""

import math
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._metrics.definition import Best
from .._support.optional import require
from .._support.text import printable
from .display import DisplayMixin, ReportTable, footnotes, numbers, percent, with_interval

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# From Okabe and Ito's palette, which is safe for colour-blind readers.
_COLOURS = {"best": "#0072B2", "may be luck": "#555555", "worse": "#D55E00", "better": "#009E73"}
_LONGEST_LINE = 32

TOO_FEW_RESAMPLES = (
    "Too many resamples have no score to give an interval. Score more rows or groups."
)


class Difference(NamedTuple):
    """A model's score, that less the best model's, and the interval of the difference."""

    score: float
    difference: float
    low: float
    high: float


class Differences(DisplayMixin, Mapping[Any, Difference]):
    """Each model's paired difference from the best on one metric, as ``compare`` returns it.

    It maps the models, best first, to named tuples ``(score, difference, low, high)``. The
    difference is the model's score less the best one's. If its interval holds 0, it may be luck.

    Attributes
    ----------
    metric : str
        The metric by which the models are compared.
    best : str
        The model with the best score.
    level : float
        The confidence level of each interval.
    reasons : dict
        For each model with a missing value, why.

    See Also
    --------
    CrossValidatedReport.compare : Differences over the folds of a cross-validation.
    ModelComparison.compare : Differences on one test set.

    Examples
    --------
    >>> from sklearn_boruta_metrics import regression_report
    >>> truth = [1, 2, 3, 4]
    >>> predictions = {"near": [2, 3, 4, 5], "far": [4, 5, 6, 7]}
    >>> differences = regression_report(truth, predictions, interval=0.95).compare("mae")
    >>> differences.best, differences["far"]
    ('near', Difference(score=3.0, difference=2.0, low=2.0, high=2.0))
    """

    def __init__(
        self,
        metric: str,
        rows: dict[Any, Difference],
        *,
        best: Any,
        sign: int,
        level: float,
        reasons: dict[Any, str],
        label: str,
    ) -> None:
        self.metric, self.best, self.level, self.reasons = metric, best, level, reasons
        self._sign, self._label = sign, label

        def rank(model: Any) -> float:
            return math.inf if math.isnan(rows[model].score) else sign * rows[model].score

        self._rows = {model: rows[model] for model in sorted(rows, key=rank)}

    def __getitem__(self, model: Any) -> Difference:
        return self._rows[model]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def to_frame(self) -> "pd.DataFrame":
        """Return the differences as a pandas frame.

        Returns
        -------
        frame : pandas.DataFrame
            A row per model, best first: ``score``, ``difference``, ``low`` and ``high``.
        """
        pandas = require("pandas", "report")
        models = pandas.Index(list(self), name="model", tupleize_cols=False)
        return pandas.DataFrame(list(self.values()), models)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each difference with its interval.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        ax : matplotlib.axes.Axes
            The axes drawn on.
        """
        if ax is None:
            pyplot = require("matplotlib.pyplot", "plot")
            _, ax = pyplot.subplots(figsize=(8, 1.6 + 0.35 * len(self)), layout="constrained")
        labelled = set()
        for place, (model, row) in enumerate(self.items()):
            verdict = self._verdict(model)
            colour = _COLOURS.get(verdict, "black")
            label = None if verdict in labelled else verdict or None
            labelled.add(verdict)
            ax.plot([row.low, row.high], [place, place], color=colour, linewidth=2, marker="|")
            ax.plot(row.difference, place, "o", color=colour, label=label)
        ax.axvline(0, color="0.4", linestyle=":", linewidth=1, zorder=0)
        as_text: dict[str, Any] = {"parse_math": False, "usetex": False}
        ticks = [_tick(model, row.score) for model, row in self.items()]
        ax.set_yticks(range(len(self)), ticks, **as_text)
        ax.set_ylim(len(self) - 0.5, -0.5)
        ax.set_xlabel(
            f"{printable(self._label)}: difference from the best, with its "
            f"{percent(self.level)} interval",
            **as_text,
        )
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
        return ax

    def _verdict(self, model: Any) -> str:
        row = self[model]
        if model == self.best:
            return "best"
        if math.isnan(row.low):
            return ""
        if row.low <= 0 <= row.high:
            return "may be luck"
        return "worse" if self._sign * row.low > 0 else "better"  # only a baseline can be better

    def _table(self) -> ReportTable:
        body = []
        for model, row in self.items():
            cells = ["", ""] if model == self.best else with_interval(*row[1:])
            body.append([model, *numbers(row.score), *cells, self._verdict(model)])
        header = ["", self._label, "difference", f"{percent(self.level)} interval", ""]
        reasons = {
            model: {self.metric: self.reasons[model]} if model in self.reasons else {}
            for model in self
        }
        return ReportTable([header], body, footnotes(reasons))


class PairedScores(NamedTuple):
    """The models' scores by one metric, overall and on the same resamples or folds."""

    scores: dict[Any, float]
    samples: dict[Any, Any]  # each model's `Replicates`, or its score on each fold
    reasons: dict[Any, str | None]  # why a model has no score or no interval
    best: Best | None
    is_fraction: bool

    def differences(
        self,
        metric: str,
        models: list[Any],
        interval_of: Callable[[Any], tuple[float, float]],
        *,
        level: float,
        greater_is_better: bool | None,
        also: Iterable[Any] = (),
    ) -> Differences:
        """Compare `models`, and those that are `also` shown, with the best of `models`."""
        if greater_is_better is None and self.best is None:
            raise ValueError(
                f"It is not clear which way {metric!r} is better. Call compare with "
                "greater_is_better=True or False."
            )
        if greater_is_better is None:
            greater_is_better = self.best == "highest"
        sign = -1 if greater_is_better else 1
        scored = [model for model in models if not math.isnan(self.scores[model])]
        if not scored:
            raise ValueError(f"No model has a score for {metric!r}. {self.reasons[models[0]]}")
        best = min(scored, key=lambda model: sign * self.scores[model])

        rows, reasons = {}, {}
        for model in (*models, *also):
            score = self.scores[model]
            with np.errstate(invalid="ignore"):  # an undefined resample may be infinite
                low, high = interval_of(self.samples[model] - self.samples[best])
            rows[model] = Difference(score, score - self.scores[best], low, high)
            if math.isnan(low):
                reasons[model] = self.reasons[model] or TOO_FEW_RESAMPLES
        label = f"abs({metric})" if self.best == "zero" else metric
        label = f"{label} (fraction)" if self.is_fraction else label
        return Differences(
            metric, rows, best=best, sign=sign, level=level, reasons=reasons, label=label
        )


def check_metric(metric: str | None, metrics: list[str]) -> str:
    """Return the metric to compare by: the one given, or else RMSE, or else the first."""
    if metric is None:
        return "rmse" if "rmse" in metrics else metrics[0]
    if metric not in metrics:
        raise ValueError(f"The report has no metric {metric!r}. Choose from {metrics}.")
    return metric


def _tick(model: Any, score: float) -> str:
    name = textwrap.fill(printable(model), _LONGEST_LINE, max_lines=2, placeholder="…")
    return f"{name} ({numbers(score)[0]})"
