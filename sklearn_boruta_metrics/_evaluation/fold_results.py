"""What `cross_validated_report` returns."""

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import special

from .._support.optional import require
from .bootstrap import check_level
from .criteria import Scores
from .differences import Differences, PairedScores, check_metric
from .display import DisplayMixin, ReportTable, footnotes, metric_header, numbers

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class FoldScores(NamedTuple):
    """One model's scores on each fold, and on all its out-of-fold predictions together."""

    folds: list[Scores]
    pooled: Scores

    @property
    def reasons(self) -> dict[str, str]:
        """Why any score is missing, by metric."""
        per_fold = {name: reason for fold in self.folds for name, reason in fold.reasons.items()}
        return per_fold | self.pooled.reasons

    def to_frame(self) -> "pd.DataFrame":
        """Return a row per metric."""
        pandas = require("pandas", "report")
        by_fold = pandas.DataFrame([fold.averaged() for fold in self.folds])
        mean, std = by_fold.mean(skipna=False), by_fold.std(skipna=False)
        return pandas.DataFrame({"mean": mean, "std": std}).assign(pooled=self.pooled.averaged())


class CrossValidatedReport(DisplayMixin):
    """The scores of models on the same folds, as `cross_validated_report` returns them.

    Attributes
    ----------
    scores : pandas.DataFrame
        A row per model and metric: the ``mean`` and sample ``std`` over folds, and the ``pooled``
        score of all out-of-fold predictions together. Errors are positive.
    baseline : pandas.DataFrame
        The same columns, with a row per metric, for predicting each fold's training mean.
    columns_kept : dict
        For each model with a selector, its `selection_stability` table.
    reasons : dict
        For each model, why any of its scores is missing, by metric.

    See Also
    --------
    cross_validated_report : The function that makes this report.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_boruta_metrics import cross_validated_report
    >>> X, y = load_diabetes(return_X_y=True)
    >>> report = cross_validated_report(Ridge(0.1), X, y)
    >>> round(report.scores.loc[("Ridge", "rmse"), "mean"]), round(report.baseline["mean"]["rmse"])
    (55, 77)
    """

    def __init__(
        self,
        scores: Mapping[Any, FoldScores],
        baseline: Any,
        paired_scores: dict[str, PairedScores],
        columns_kept: dict[Any, "pd.DataFrame"],
        test_to_train: float,
    ) -> None:
        frames = {model: scores[model].to_frame() for model in scores}
        self._all_reasons = {model: scores[model].reasons for model in scores}
        self._models = [model for model in scores if model != baseline]
        self._frames, self._baseline, self._paired_scores = frames, baseline, paired_scores
        self._n_folds, self._test_to_train = len(scores[baseline].folds), test_to_train
        self.scores = _stack({model: frames[model] for model in self._models})
        self.baseline = frames[baseline].rename_axis("metric")
        self.reasons = {model: self._all_reasons[model] for model in self._models}
        self.columns_kept = columns_kept

    def compare(
        self,
        metric: str | None = None,
        *,
        interval: float = 0.95,
        baseline: bool = False,
        greater_is_better: bool | None = None,
    ) -> Differences:
        """Return each model's mean difference from the best over the folds, with its interval.

        The folds share training rows, so their differences are not independent. The interval is
        that of the corrected resampled t test [1]_, which is widened to allow for this.

        Parameters
        ----------
        metric : str, default=None
            One of the report's metrics. By default "rmse" or, failing that, the first.
        interval : float, default=0.95
            The confidence level.
        baseline : bool, default=False
            Also show how far the baseline is from the best model.
        greater_is_better : bool, default=None
            Needed only for a function of your own that scores a perfect prediction neither
            highest nor lowest.

        Returns
        -------
        differences : Differences
            Each model's score, its difference from the best, and the interval of that.

        References
        ----------
        .. [1] C. Nadeau and Y. Bengio (2003). Inference for the generalization error. Machine
               Learning 52, 239-281.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> from sklearn_boruta_metrics import cross_validated_report
        >>> X, y = load_diabetes(return_X_y=True)
        >>> report = cross_validated_report({"light": Ridge(0.1), "heavy": Ridge(10)}, X, y)
        >>> differences = report.compare("rmse")
        >>> differences.best, differences["heavy"].low > 0
        ('light', True)
        """
        check_level(interval)
        metric = check_metric(metric, list(self._paired_scores))
        if self._n_folds < 2:
            raise ValueError(
                "Comparing takes at least 2 folds, but cv gave 1. For a single test set, use "
                "regression_report with interval=0.95."
            )
        return self._paired_scores[metric].differences(
            metric,
            self._models,
            partial(corrected_interval, level=interval, test_to_train=self._test_to_train),
            level=interval,
            greater_is_better=greater_is_better,
            also=[self._baseline] if baseline else [],
        )

    def plot(self, metric: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw ``compare(metric, baseline=True)``.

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
        return self.compare(metric, baseline=True).plot(ax)

    def to_frame(self) -> "pd.DataFrame":
        """Return a copy of `scores`, with the baseline as a last model.

        Returns
        -------
        frame : pandas.DataFrame
            A row per model and metric: ``mean``, ``std`` and ``pooled``.
        """
        return _stack(self._frames)

    def _table(self) -> ReportTable:
        body = [
            [model, *map(_cell, frame["mean"], frame["std"], frame["pooled"])]
            for model, frame in self._frames.items()
        ]
        kept = [
            f"{model} kept {columns['frequency'].sum():.1f} of {len(columns)} columns on average, "
            f"{(columns['frequency'] == 1).sum()} of them in every fold."
            for model, columns in self.columns_kept.items()
        ]
        folds = "1 fold" if self._n_folds == 1 else f"{self._n_folds} folds"
        caption = f"Means over {folds}. See .scores for their spread, and .compare() for intervals."
        fractions = frozenset(
            name for name in self._paired_scores if self._paired_scores[name].is_fraction
        )
        header = metric_header(self._paired_scores, fractions)
        return ReportTable(header, body, [caption, *kept, *footnotes(self._all_reasons)])


def corrected_interval(
    differences: np.ndarray, level: float, test_to_train: float
) -> tuple[float, float]:
    """Return the interval of the corrected resampled t test, for the mean difference over folds.

    Folds share training rows, so the variance of the mean of k differences is taken to be their
    sample variance times ``1 / k + test rows / training rows``, instead of ``1 / k`` (Nadeau and
    Bengio 2003, Inference for the generalization error).
    """
    n_folds, mean = len(differences), float(differences.mean())
    deviation = math.hypot(*(differences - mean)) / math.sqrt(n_folds - 1)  # cannot overflow
    standard_error = deviation * math.sqrt(1 / n_folds + test_to_train)
    margin = standard_error * float(special.stdtrit(n_folds - 1, (1 + level) / 2))
    return mean - margin, mean + margin


def _stack(frames: Mapping[Any, "pd.DataFrame"]) -> "pd.DataFrame":
    return require("pandas", "report").concat(frames, names=["model", "metric"])


def _cell(mean: float, std: float, pooled: float) -> str:
    if math.isnan(mean) and not math.isnan(pooled):
        return f"{numbers(pooled)[0]} pooled"
    return numbers(mean, std)[0]  # a large spread rounds the mean more coarsely
