"""Score out-of-fold predictions, fold by fold and pooled, for any kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.utils import get_tags

from .._input.containers import take
from .._metrics.definition import Best
from .._support.optional import require
from .criteria import Scores, comparable
from .differences import PairedScores
from .folds import Folds

if TYPE_CHECKING:
    import pandas as pd

# What each method of a model returned, for the test rows of one fold after another.
type Responses = dict[str, np.ndarray]

# On m rows, RMSE falls short by about 1 / (4 m), and 1 - R2 is too large by about 3 / m.
FEWEST_TEST_ROWS = 10


class FoldScores(NamedTuple):
    """One model's out-of-fold predictions, and their scores on each fold and all together."""

    responses: Responses
    folds: list[Scores]
    pooled: Scores

    @property
    def reasons(self) -> dict[str, str]:
        """Why any score is missing, by metric."""
        per_fold = {name: reason for fold in self.folds for name, reason in fold.reasons.items()}
        return per_fold | self.pooled.reasons


class FoldScorer(ABC):
    """Scores out-of-fold predictions, on those folds whose test rows have any weight."""

    def __init__(
        self, metrics: Iterable[str], folds: Folds, truth: np.ndarray, cell_weights: np.ndarray
    ) -> None:
        self.metrics, self._truth, self._cell_weights = list(metrics), truth, cell_weights
        self.fractions: frozenset[str] = frozenset()
        # These rank the rows. A small fold does not bias them, but ranking across fits does.
        self.by_rank: frozenset[str] = frozenset()
        self.splits = {
            fold: (train, test)
            for fold, (train, test) in enumerate(folds.splits)
            if cell_weights[test].any()
        }
        if not self.splits:
            raise ValueError("cv gives no test row with a target and a weight above zero.")
        tests = [test for _, test in self.splits.values()]
        self._tested = np.concatenate(tests)
        self._parts = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, tests)]))]
        self._fold_of = np.repeat(list(self.splits), list(map(len, tests)))
        counts = cell_weights.any(axis=1)
        sizes = np.array([[counts[rows].sum() for rows in split] for split in self.splits.values()])
        self.test_to_train = float(sizes[:, 1].sum() / sizes[:, 0].sum())
        self.has_small_fold = bool(sizes[:, 1].min() < FEWEST_TEST_ROWS)

    @abstractmethod
    def baselines(self) -> dict[str, Responses]:
        """Return the predictions that a model has to beat, by name."""

    @abstractmethod
    def _respond(self, model: Any, X: Any) -> Responses:
        """Return a fitted model's predictions."""

    @abstractmethod
    def _score_rows(self, responses: Responses, picked: Any, metrics: list[str]) -> Scores:
        """Score some of the tested rows."""

    def _best(self, metric: str, scores: Iterable[float]) -> Best | None:
        return "highest"

    def predict(self, fitted: list[Any], X: Any) -> Responses:
        """Predict each fold's test rows with its own model."""
        by_fold = []
        for fold, (train, test) in self.splits.items():
            rows = take(X, rows=test)
            if get_tags(fitted[fold]).input_tags.pairwise:  # a column for each training row
                rows = take(rows, columns=train)
            by_fold.append(self._respond(fitted[fold], rows))
        return {
            method: np.concatenate([responses[method] for responses in by_fold])
            for method in by_fold[0]
            if all(method in responses for responses in by_fold)
        }

    def score(self, responses: Responses) -> FoldScores:
        """Score one model's predictions."""
        folds = [
            self._score_fold(responses, *each)
            for each in zip(self.splits, self._parts, strict=True)
        ]
        return FoldScores(responses, folds, self._pool(responses, folds, self.metrics))

    def to_pool(self, scores: Iterable[FoldScores]) -> list[str]:
        """Return the metrics for which a fold is too small, so that no mean over folds will do."""
        lost = {name for each in scores for name in each.reasons.keys() - each.pooled.reasons}
        if self.has_small_fold:
            lost |= set(self.metrics) - self.by_rank
        return [name for name in self.metrics if name in lost]

    def paired_scores(self, scores: Mapping[Any, FoldScores]) -> dict[str, PairedScores]:
        """Return every model's score, and each fold's part in it, by metric."""
        to_pool = self.to_pool(scores.values())
        without_each = {
            model: [self._pool(responses, folds, to_pool, without=fold) for fold in self.splits]
            for model, (responses, folds, _) in scores.items()
            if to_pool and len(folds) > 1
        }
        paired_scores = {}
        for metric in self.metrics:
            best = self._best(metric, [each.pooled.averaged()[metric] for each in scores.values()])
            overall, samples = {}, {}
            for model, (_, folds, pooled) in scores.items():
                if metric in to_pool and len(folds) > 1:
                    # The jackknife's pseudo-values. For a plain mean, they are the folds' scores.
                    rest = _comparable(without_each[model], metric, best)
                    overall[model] = float(comparable(pooled.by_output[metric], best))
                    samples[model] = overall[model] + (len(rest) - 1) * (rest.mean() - rest)
                else:
                    samples[model] = _comparable(folds, metric, best)
                    overall[model] = float(samples[model].mean())
            reasons = {model: scores[model].pooled.reasons.get(metric) for model in scores}
            paired_scores[metric] = PairedScores(
                overall, samples, reasons, best, metric in self.fractions
            )
        return paired_scores

    def frame(self, responses: Responses, index: Any) -> "pd.DataFrame":
        """Return the predictions in the order of the rows, under their labels in `index`."""
        columns = {"row": self._tested, "fold": self._fold_of} | self._columns(responses)
        labels = self._tested if index is None else index[self._tested]
        frame = require("pandas", "report").DataFrame(columns, labels)
        return frame.iloc[np.argsort(self._tested, kind="stable")]

    def _columns(self, responses: Responses) -> dict[str, np.ndarray]:
        columns = {}
        for name, values in ("y_true", self._truth[self._tested]), ("y_pred", responses["predict"]):
            outputs = values.reshape(len(values), -1).T
            for number, output in enumerate(outputs):
                columns[f"{name}_{number}" if len(outputs) > 1 else name] = output
        return columns

    def _score_fold(self, responses: Responses, fold: int, part: slice) -> Scores:
        return self._score_rows(responses, part, self.metrics)

    def _pool(
        self, responses: Responses, folds: list[Scores], metrics: list[str], without: int = -1
    ) -> Scores:
        return self._score_rows(responses, self._fold_of != without, metrics)


def _comparable(scores: list[Scores], metric: str, best: Best | None) -> np.ndarray:
    return np.array([comparable(each.by_output[metric], best) for each in scores])
