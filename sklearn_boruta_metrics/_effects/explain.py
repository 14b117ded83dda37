"""Tabulate what each selected column explains, what it copies, and how it acts."""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import stats

from .._input.target import Kind
from .._support.optional import require
from .forest import INTERCHANGEABLE, MAX_ROWS, HeldOutForest
from .inputs import EffectInputs
from .sample import Sample, standardise, winsorise
from .shapes import shape_of
from .slices import Responses, Slices

if TYPE_CHECKING:
    import pandas as pd

_FIELDS = ["alone", "together", "cluster", "shape", "shape_of", "leak"]
# Every length of the list is scored up to these, on tall tables and on short ones.
_ALWAYS_SCORED = (100, 300)
_N_PARTNERS = 16  # the top columns, with which another may interact
_BLOCK = 256  # columns compared with all others at once
# A leak's R2. For classes, 0.9 means about one row in forty wrong.
_LEAK_SCORE = {Kind.AMOUNTS: 0.95, Kind.CLASSES: 0.9, Kind.SURVIVAL: 0.95}


def explain(inputs: EffectInputs) -> "pd.DataFrame":
    """Return a row per selected column: the covariates, then the rest in short-list order."""
    pandas = require("pandas", "report")
    columns = [*inputs.data.covariates.tolist(), *inputs.best(inputs.data.table.n_columns)]
    names = [inputs.names[column] for column in columns]
    index = pandas.Index(names, name="feature", tupleize_cols=False)
    if not columns:
        return pandas.DataFrame(index=index, columns=_FIELDS)

    # Scoring on the halves and trees that chose the order would add selection bias.
    seed = inputs.seed + 1
    forest = HeldOutForest(
        Sample.draw(inputs.data, inputs.structure, MAX_ROWS, seed), columns, seed
    )
    alone = np.array([max(forest.fit([place]).score, 0) for place in range(len(columns))])
    clusters = _clusters(forest.ranks)
    interacts = _interaction_test(forest, clusters, alone)

    sample = inputs.sample(len(columns))
    responses, n_rows = Responses(sample, inputs.data.target), len(sample.weights)
    outputs = _leak_scores(sample, responses)
    shapes, shapes_of, best_r2 = [], [], alone.copy()
    for place, cells in enumerate(sample.read(columns)):
        finest = Slices.cut(cells, sample.weights, max(n_rows // 8, 2))
        most = int(np.clip(np.sqrt(n_rows) / 3, 4, 20))
        slices = Slices.cut(cells, sample.weights, most) if finest.is_ordered else finest
        response = responses.most_affected(slices)
        shapes.append(
            shape_of(slices, responses.scores[:, response], sample, partial(interacts, place))
        )
        shapes_of.append(responses.all[response].name)
        best_r2[place] = max(alone[place], *(_adjusted_r2(finest, scores) for scores in outputs))

    cluster_names = [names[first] for first in clusters]
    is_leak = best_r2 >= _LEAK_SCORE[sample.kind]
    fields = [alone, _together(forest), cluster_names, shapes, shapes_of, is_leak]
    return pandas.DataFrame(dict(zip(_FIELDS, fields, strict=True)), index)


def _together(forest: HeldOutForest) -> np.ndarray:
    """Score the list up to each column. Far down a long list, most lengths are left as NaN."""
    n_columns = len(forest.ranks)
    scores, length = np.full(n_columns, np.nan), 0
    always = np.clip(200_000 // len(forest.weights), *_ALWAYS_SCORED)
    while length < n_columns:
        length = min(length + (1 if length < always else length // 10), n_columns)
        scores[length - 1] = max(forest.fit(range(length)).score, 0)
    return scores


def _clusters(ranks: np.ndarray) -> np.ndarray:
    """Return the first column of each column's cluster, by the leader algorithm (Hartigan, 1975).

    In order, each column that is in no cluster starts one, with its copies that are in none either.
    """
    clusters = np.full(len(ranks), -1)
    for start in range(0, len(ranks), _BLOCK):
        are_alike = np.abs(ranks[start : start + _BLOCK] @ ranks.T) >= INTERCHANGEABLE
        for place, is_alike in enumerate(are_alike, start):
            if clusters[place] < 0:
                clusters[is_alike & (clusters < 0)] = clusters[place] = place
    return clusters


def _interaction_test(
    forest: HeldOutForest, clusters: np.ndarray, alone: np.ndarray
) -> Callable[[int], bool]:
    """Return a test of whether a column adds significantly more to the top ones than its R2."""
    fit_once = cache(forest.fit)

    @cache
    def interacts(place: int) -> bool:
        partners = tuple(np.flatnonzero(clusters != clusters[place])[:_N_PARTNERS].tolist())
        gain = forest.gain_lower_bound(fit_once(partners), forest.fit([*partners, place]))
        return gain > alone[place]

    return interacts


def _leak_scores(sample: Sample, responses: Responses) -> list[np.ndarray]:
    """Return each part of the target that may leak, as scores of shape (n_rows, n_responses)."""
    if sample.kind is Kind.SURVIVAL:  # the event or the time
        return [standardise(stats.rankdata(row), sample.weights)[:, None] for row in sample.given]
    outputs = np.array([response.output for response in responses.all])
    scores = [responses.scores[:, outputs == output] for output in np.unique(outputs)]
    if sample.kind is Kind.AMOUNTS:  # as they are, besides their ranks
        scores += [standardise(winsorise(row), sample.weights)[:, None] for row in sample.values]
    return scores


def _adjusted_r2(slices: Slices, scores: np.ndarray) -> float:
    n_rows, n_slices = len(scores), slices.count + slices.has_gaps
    if n_rows <= n_slices:
        return 0.0
    return 1 - (1 - slices.explained(scores).mean()) * (n_rows - 1) / (n_rows - n_slices)
