"""Score out-of-fold predictions, fold by fold and pooled."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._metrics.arguments import check_rows, rescaled_weights
from .criteria import Criterion, ScoredPrediction, best_direction, evaluate
from .differences import PairedScores
from .fold_results import FoldScores

Split = tuple[np.ndarray, np.ndarray]


class FoldScorer:
    """Scores out-of-fold predictions, on those folds whose test rows have any weight."""

    def __init__(
        self,
        criteria: dict[str, Criterion],
        truth: np.ndarray,
        weights: np.ndarray | None,
        splits: list[Split],
        season: int,
        nan_policy: str,
    ) -> None:
        self._criteria, self._truth = criteria, truth
        self._season, self._nan_policy = season, nan_policy
        self._weights = None if weights is None else rescaled_weights(weights, len(truth))
        self._cell_weights = ~np.isnan(truth) * (
            1.0 if self._weights is None else self._weights[:, None]
        )
        self.splits = {
            fold: (train, test)
            for fold, (train, test) in enumerate(splits)
            if self._cell_weights[test].any()
        }
        if not self.splits:
            raise ValueError("cv gives no test row with a target and a weight above zero.")

    def score(self, predictions: list[np.ndarray]) -> FoldScores:
        """Score one model's predictions for each fold."""
        splits = self.splits.values()
        folds = [
            self._evaluate(self._criteria, split, prediction).scores
            for split, prediction in zip(splits, predictions, strict=True)
        ]
        tested = np.concatenate([test for _, test in splits])
        poolable = {
            name: criterion
            for name, criterion in self._criteria.items()
            if "y_train" not in criterion.options
        }
        pooled = self._evaluate(poolable, (tested[:0], tested), np.concatenate(predictions)).scores
        # A metric that needs y_train, such as MASE, has a different one in each fold. Its pooled
        # score is the mean of the folds' scores, weighted by their test rows.
        shares = np.array([self._cell_weights[test].sum(axis=0) for _, test in splits])
        shares /= shares.sum(axis=0)
        for name in self._criteria.keys() - poolable.keys():
            total = np.zeros(self._truth.shape[1])
            for share, fold in zip(shares, folds, strict=True):
                total += share * fold.by_output[name]
                if name in fold.reasons:
                    pooled.reasons[name] = fold.reasons[name]
            pooled.by_output[name] = total
        return FoldScores(folds, pooled)

    def training_means(self) -> list[np.ndarray]:
        """Return the baseline's predictions for each fold."""
        predictions = []
        for train, test in self.splits.values():
            weights = self._cell_weights[train]
            mean = np.nansum(self._truth[train] * (weights / weights.sum(axis=0)), axis=0)
            predictions.append(np.tile(mean, (len(test), 1)))
        return predictions

    def paired_scores(self, scores: Mapping[Any, FoldScores]) -> dict[str, PairedScores]:
        """Return every model's score on each fold, by metric."""
        split = next(iter(self.splits.values()))
        perfect = self._evaluate({}, split, self._truth[split[1]])
        paired_scores = {}
        for metric, criterion in self._criteria.items():
            samples = {
                model: np.array([criterion.comparable(fold.by_output[metric]) for fold in folds])
                for model, (folds, _) in scores.items()
            }
            paired_scores[metric] = PairedScores(
                {model: float(sample.mean()) for model, sample in samples.items()},
                samples,
                reasons={model: scores[model].reasons.get(metric) for model in scores},
                best=best_direction(criterion, perfect, [sample[0] for sample in samples.values()]),
                is_fraction=criterion.is_fraction,
            )
        return paired_scores

    def test_to_train(self) -> float:
        """Return the ratio of test rows to training rows, not counting those with no weight."""
        counts = self._cell_weights.any(axis=1)
        n_train, n_test = np.sum(
            [[counts[rows].sum() for rows in split] for split in self.splits.values()], axis=0
        )
        return float(n_test / n_train)

    def _evaluate(
        self, criteria: dict[str, Criterion], split: Split, prediction: Any
    ) -> ScoredPrediction:
        train, test = split
        weights = None if self._weights is None else self._weights[test]
        rows = check_rows(self._truth[test], prediction, weights, self._nan_policy)
        supplied = {"y_train": self._truth[np.sort(train)], "season": self._season}
        return evaluate(criteria, rows, supplied)
