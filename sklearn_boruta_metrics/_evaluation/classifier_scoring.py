"""Score classifiers over folds by scikit-learn's scorers, beside the training classes' shares."""

import math
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from .criteria import Scores
from .fold_scoring import FoldScorer, Responses
from .folds import Folds

_BY_RANK = re.compile("roc_auc_score|average_precision_score")


def check_classes(y: Any) -> np.ndarray:
    """Return a class for each row."""
    if (kind := type_of_target(y, input_name="y")) not in ("binary", "multiclass"):
        raise ValueError(
            f"The models are classifiers, but y is {kind}. Pass one class for each row, or use "
            "regressors."
        )
    return column_or_1d(y)


class ClassifierScorer(FoldScorer):
    """Scores by scikit-learn's scorers, so greater is always better."""

    def __init__(
        self, metrics: Any, folds: Folds, truth: np.ndarray, weights: np.ndarray | None
    ) -> None:
        self._classes, self._codes = np.unique(truth, return_inverse=True)
        if metrics is None:
            area = "roc_auc" if len(self._classes) == 2 else "roc_auc_ovr"
            metrics = ["balanced_accuracy", "accuracy", area, "neg_log_loss"]
        self._scorers, self._weights = _scorers(metrics), weights
        by_row = np.ones(len(truth)) if weights is None else weights
        super().__init__(self._scorers, folds, truth, by_row[:, None])
        self.by_rank = frozenset(
            name for name, scorer in self._scorers.items() if _BY_RANK.search(repr(scorer))
        )

    def baselines(self) -> dict[str, Responses]:
        """Return the classes' shares of the training rows, and the most frequent class."""
        by_fold = []
        for train, test in self.splits.values():
            totals = np.bincount(
                self._codes[train], self._cell_weights[train, 0], len(self._classes)
            )
            by_fold.append(np.tile(totals / totals.sum(), (len(test), 1)))
        shares = np.concatenate(by_fold)
        likeliest = self._classes[shares.argmax(axis=1)]
        return {"baseline (prior)": {"predict": likeliest, "predict_proba": shares}}

    def _respond(self, model: Any, X: Any) -> Responses:
        responses = {"predict": np.ravel(model.predict(X))}
        seen = np.searchsorted(self._classes, model.classes_)  # a fold may lack a rare class
        if hasattr(model, "predict_proba"):
            given = np.asarray(model.predict_proba(X))
            responses["predict_proba"] = np.zeros((len(given), len(self._classes)), given.dtype)
            responses["predict_proba"][:, seen] = given
        if hasattr(model, "decision_function") and len(seen) == len(self._classes):
            responses["decision_function"] = np.asarray(model.decision_function(X))
        return responses

    def _score_rows(self, responses: Responses, picked: Any, metrics: list[str]) -> Scores:
        places, scores = np.arange(len(self._tested))[picked], Scores({}, {})
        places = places[self._cell_weights[self._tested[places], 0] > 0]
        rows, model = self._tested[places], _Replay(responses, self._classes)
        weights = {} if self._weights is None else {"sample_weight": self._weights[rows]}
        for name in metrics:
            try:
                with warnings.catch_warnings(action="ignore"):  # they would repeat for every fold
                    score = self._scorers[name](model, places, self._truth[rows], **weights)
            except ValueError as error:
                score, scores.reasons[name] = math.nan, f"{name} failed: {error}"
            except AttributeError:
                score, scores.reasons[name] = math.nan, f"{name} needs predict_proba."
            if math.isnan(score):
                scores.reasons.setdefault(name, f"{name} is undefined: a class may have no row.")
            scores.by_output[name] = np.array([score], np.float64)
        return scores

    def _columns(self, responses: Responses) -> dict[str, np.ndarray]:
        columns = super()._columns(responses)
        if "predict_proba" in responses:
            names = [f"proba_{label}" for label in self._classes]
            columns |= zip(names, responses["predict_proba"].T, strict=True)
        return columns


def _scorers(metrics: Any) -> dict[str, Any]:
    if not isinstance(metrics, Mapping):
        is_list = isinstance(metrics, Iterable) and not isinstance(metrics, str)
        metrics = {str(choice): choice for choice in (metrics if is_list else [metrics])}
    if not metrics:
        raise ValueError("metrics is empty. Name at least one, or pass None for the usual ones.")
    for choice in metrics.values():
        if not (hasattr(choice, "set_score_request") or choice in get_scorer_names()):
            raise ValueError(
                f"metrics has {choice!r:.100}, but the models are classifiers. Pass names from "
                "sklearn.metrics.get_scorer_names(), such as 'roc_auc', or a dict of scorers from "
                "make_scorer."
            )
    return {label: get_scorer(choice) for label, choice in metrics.items()}


class _Replay(ClassifierMixin, BaseEstimator):
    """Answers a scorer with predictions already made. Its X is their positions."""

    def __init__(self, responses: Responses, classes: np.ndarray) -> None:
        self.responses, self.classes = responses, classes
        self.classes_ = classes

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.responses["predict"][X]

    @available_if(lambda self: "predict_proba" in self.responses)
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.responses["predict_proba"][X]

    @available_if(lambda self: "decision_function" in self.responses)
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.responses["decision_function"][X]
