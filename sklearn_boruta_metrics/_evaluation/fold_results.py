"""What `cross_validated_report` returns."""

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from .._support.optional import require
from .differences import Differences, check_metric
from .display import DisplayMixin, ReportTable, footnotes, metric_header, numbers
from .fold_scoring import FEWEST_TEST_ROWS, FoldScorer, FoldScores
from .intervals import check_level, corrected_interval

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class CrossValidatedReport(DisplayMixin):
    """The scores of models on the same folds, as `cross_validated_report` returns them.

    Attributes
    ----------
    scores : pandas.DataFrame
        A row per model and metric: the ``mean`` and sample ``std`` over folds, and the ``pooled``
        score of all out-of-fold predictions together. Our errors are positive, and scikit-learn's
        scorers keep their sign.
    fold_scores : pandas.DataFrame
        A row per model and fold, and a column per metric.
    predictions : dict
        For each model, a pandas frame of its out-of-fold predictions, in the order of the rows and
        under their index: the ``row``'s position, its ``fold``, ``y_true``, ``y_pred`` and, for a
        classifier, ``proba_<class>``. Several outputs give ``y_true_0`` and so on.
    baseline : pandas.DataFrame
        The columns of `scores`, with a row per metric, for predicting each fold's training mean or
        its classes' shares. `to_frame` also has the naive forecast.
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
        scorer: FoldScorer,
        scores: Mapping[Any, FoldScores],
        predictions: dict[Any, "pd.DataFrame"],
        columns_kept: dict[Any, "pd.DataFrame"],
        note: str | None,
        is_default: bool,
    ) -> None:
        pandas = require("pandas", "report")
        self._models = list(predictions)
        self._baselines = [model for model in scores if model not in predictions]
        self._frames, by_fold = {}, {}
        for model, (_, folds, pooled) in scores.items():
            rows = [fold.averaged() for fold in folds]
            by_fold[model] = frame = pandas.DataFrame(rows, list(scorer.splits), scorer.metrics)
            summary = {"mean": frame.mean(skipna=False), "std": frame.std(skipna=False)}
            self._frames[model] = pandas.DataFrame(summary).assign(pooled=pooled.averaged())
        self._paired_scores, self._pooled = (
            scorer.paired_scores(scores),
            scorer.to_pool(scores.values()),
        )
        self._pooled_reasons = {model: scores[model].pooled.reasons for model in scores}
        self._n_folds, self._test_to_train = len(scorer.splits), scorer.test_to_train
        self._is_all_pooled = scorer.has_small_fold and self._pooled == scorer.metrics
        self._fractions = scorer.fractions
        self._notes, self._is_default = [note] if note else [], is_default
        self._notes += [
            f"Pooling understates {metric}, as it ranks different fits' predictions together. Use "
            "folds that each hold every class."
            for metric in self._pooled
            if metric in scorer.by_rank
        ]

        self.scores = _stack({model: self._frames[model] for model in self._models})
        self.fold_scores = _stack({model: by_fold[model] for model in self._models}, "fold")
        self.baseline = self._frames[self._baselines[0]].rename_axis("metric")
        self.reasons = {model: scores[model].reasons for model in self._models}
        self.predictions, self.columns_kept = predictions, columns_kept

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

        Where a fold is too small for the metric, the pooled scores are compared instead, and the
        jackknife gives each fold's part in them.

        Parameters
        ----------
        metric : str, default=None
            One of the report's metrics. By default "rmse" or, failing that, the first.
        interval : float, default=0.95
            The confidence level.
        baseline : bool, default=False
            Also show how far each baseline is from the best model.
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
            also=self._baselines if baseline else [],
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
        """Return a copy of `scores`, with the baselines as the last models.

        Returns
        -------
        frame : pandas.DataFrame
            A row per model and metric: ``mean``, ``std`` and ``pooled``.
        """
        return _stack(self._frames)

    def _table(self) -> ReportTable:
        metrics = [
            metric
            for metric, paired in self._paired_scores.items()
            if not (self._is_default and all(map(math.isnan, paired.scores.values())))
        ]
        body = [[model, *(self._cell(model, each) for each in metrics)] for model in self._frames]
        kept = [
            f"{model} kept {columns['frequency'].sum():.1f} of {len(columns)} columns on average, "
            f"{(columns['frequency'] == 1).sum()} of them in every fold."
            for model, columns in self.columns_kept.items()
        ]
        folds = "1 fold" if self._n_folds == 1 else f"{self._n_folds} folds"
        caption = f"Means over {folds}. See .scores for their spread, and .compare() for intervals."
        if self._is_all_pooled:
            caption = f"Pooled over {folds}, as a fold has fewer than {FEWEST_TEST_ROWS} rows."
        notes = [caption, *self._notes, *kept, *footnotes(self._pooled_reasons)]
        return ReportTable(metric_header(metrics, self._fractions), body, notes)

    def _cell(self, model: Any, metric: str) -> str:
        mean, std, pooled = self._frames[model].loc[metric]
        if metric not in self._pooled:
            return numbers(mean, std)[0]  # a large spread rounds the mean more coarsely
        is_plain = self._is_all_pooled or math.isnan(pooled)
        return numbers(pooled)[0] + ("" if is_plain else " pooled")


def _stack(frames: Mapping[Any, "pd.DataFrame"], rows: str = "metric") -> "pd.DataFrame":
    return require("pandas", "report").concat(frames, names=["model", rows])
