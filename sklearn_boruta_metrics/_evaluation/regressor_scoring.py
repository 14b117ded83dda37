"""Score regressors over folds, beside the training mean and the naive forecast."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._metrics.arguments import check_rows, rescaled_weights
from .._metrics.definition import Best
from .._metrics.formulas import rmsse
from .._metrics.residuals import Residuals
from .criteria import MetricChoices, Scores, best_direction, choose, evaluate
from .fold_scoring import FoldScorer, Responses
from .folds import Folds


class RegressorScorer(FoldScorer):
    """Scores by our metrics and the user's functions. `truth` is finite, but for omitted gaps."""

    def __init__(
        self,
        metrics: MetricChoices,
        folds: Folds,
        truth: np.ndarray,
        weights: ArrayLike | None,
        season: int,
    ) -> None:
        is_series = folds.series is not None and (
            folds.has_time_index or folds.is_forecast or season > 1
        )
        supplied = {"y_train", "season", "groups", "train_groups"}
        supplied = supplied if is_series or metrics is not None else set()
        self._criteria = choose(metrics, supplied, is_weighted=weights is not None)
        self._folds, self._season = folds, season
        self._weights = None if weights is None else rescaled_weights(weights, len(truth))
        by_row = 1.0 if self._weights is None else self._weights[:, None]
        super().__init__(self._criteria, folds, truth, ~np.isnan(truth) * by_row)
        self.fractions = frozenset(
            name for name in self.metrics if self._criteria[name].is_fraction
        )
        self._by_history = [
            name for name in self.metrics if "y_train" in self._criteria[name].options
        ]
        self._scaled = [name for name in self._by_history if self._criteria[name].is_builtin]
        if self._scaled and folds.series is None:
            raise ValueError(
                f"The metric {self._scaled[0]!r} needs to know each row's series, as several rows "
                "have the same time. Label the series in another level of the index, or in groups."
            )
        self._fold_weights = np.array(
            [self._cell_weights[test].sum(axis=0) for _, test in self.splits.values()]
        )

    def baselines(self) -> dict[str, Responses]:
        """Return the training mean and, for forecasts, the last value or the last season's."""
        means, naive = [], []
        phases = self._phases() if self._folds.is_forecast else None
        for train, test in self.splits.values():
            weights = self._cell_weights[train]
            mean = np.nansum(self._truth[train] * (weights / weights.sum(axis=0)), axis=0)
            means.append(np.tile(mean, (len(test), 1)))
            if phases is not None:
                latest = self._latest(phases, train)[phases[test]]
                naive.append(np.where(np.isnan(latest), mean, latest))
        baselines = {"baseline (mean)": {"predict": np.concatenate(means)}}
        if naive:
            name = "baseline (last value)" if self._season == 1 else "baseline (last season)"
            baselines[name] = {"predict": np.concatenate(naive)}
        return baselines

    def _phases(self) -> np.ndarray:
        """Label the rows that are a whole number of seasons apart in one series."""
        order, series = self._folds.order, self._series
        order = order[np.argsort(series[order], kind="stable")]
        places = np.argsort(order)
        labels = series * np.int64(len(series)) + places % self._season
        return np.unique(labels, return_inverse=True)[1]

    def _latest(self, labels: np.ndarray, train: np.ndarray) -> np.ndarray:
        """Return each label's last training value, per output, or NaN if it has none."""
        order = self._folds.order[np.isin(self._folds.order, train)][::-1]
        latest = np.full((labels.max() + 1, self._truth.shape[1]), np.nan)
        for output, counts in enumerate(self._cell_weights[order].T > 0):
            found, first = np.unique(labels[order[counts]], return_index=True)
            latest[found, output] = self._truth[order[counts][first], output]
        return latest

    @property
    def _series(self) -> np.ndarray:
        assert self._folds.series is not None
        return self._folds.series

    def _respond(self, model: Any, X: Any) -> Responses:
        return {"predict": np.asarray(model.predict(X))}

    def _rows(self, responses: Responses, picked: Any) -> Residuals:
        tested = self._tested[picked]
        weights = None if self._weights is None else self._weights[tested]
        return check_rows(self._truth[tested], responses["predict"][picked], weights, "omit")

    def _score_rows(
        self, responses: Responses, picked: Any, metrics: list[str], **supplied: Any
    ) -> Scores:
        criteria = {name: self._criteria[name] for name in metrics}
        supplied["season"] = self._season
        return evaluate(criteria, self._rows(responses, picked), supplied).scores

    def _score_fold(self, responses: Responses, fold: int, part: slice) -> Scores:
        (train, test), order = self.splits[fold], self._folds.order
        others = [name for name in self.metrics if name not in self._scaled]
        scores = self._score_rows(responses, part, others, y_train=self._y_train(train))
        if self._scaled:
            # Rows that are not trained on stay as gaps, so that no lag slips. A series that is held
            # out whole is scaled by its own values, which no model sees.
            series = self._series
            is_seen = ~np.isin(series, series[train])
            is_seen[train] = True
            history: dict[str, Any] = dict.fromkeys(["groups", "train_groups"])
            if series.any():
                history = {"groups": series[test], "train_groups": series[order]}
            history["y_train"] = np.where(is_seen[:, None], self._truth, np.nan)[order]
            scaled = self._score_rows(responses, part, self._scaled, **history)
            scores = Scores(scores.by_output | scaled.by_output, scores.reasons | scaled.reasons)
        return scores

    def _y_train(self, train: np.ndarray) -> np.ndarray | None:
        """Return the training target in time order, if a function of the user's takes it."""
        if self._by_history == self._scaled:
            return None
        return self._truth[self._folds.order[np.isin(self._folds.order, train)]]

    def _pool(
        self, responses: Responses, folds: list[Scores], metrics: list[str], without: int = -1
    ) -> Scores:
        pooled = super()._pool(
            responses, folds, [m for m in metrics if m not in self._by_history], without
        )
        # A metric that needs y_train has a different one in each fold. So it pools the folds'
        # scores, weighted by their test rows: MASE as a mean, and RMSSE as a root mean square.
        shares = self._fold_weights * (np.array(list(self.splits)) != without)[:, None]
        for name in set(metrics).intersection(self._by_history):
            power = 2 if self._criteria[name].formula.__name__ == rmsse.__name__ else 1
            if reasons := [fold.reasons[name] for fold in folds if name in fold.reasons]:
                pooled.by_output[name], pooled.reasons[name] = np.array([np.nan]), reasons[0]
            else:
                scores = np.array([fold.by_output[name] for fold in folds]) ** power
                pooled.by_output[name] = ((shares * scores).sum(0) / shares.sum(0)) ** (1 / power)
        return pooled

    def _best(self, metric: str, scores: Iterable[float]) -> Best | None:
        train, _ = next(iter(self.splits.values()))
        perfect = self._rows({"predict": self._truth[self._tested]}, slice(None))
        supplied = {"y_train": self._y_train(train), "season": self._season}
        return best_direction(self._criteria[metric], evaluate({}, perfect, supplied), scores)
