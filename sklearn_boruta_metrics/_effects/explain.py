"""Tabulate what each selected column explains, what it copies, and how it acts."""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import stats

from .._input.target import Kind
from .._support.optional import require
from .adjustment import N_STRONG, AdditiveModel
from .clusters import find_clusters
from .forest import HeldOutForest
from .inputs import EffectInputs
from .partners import Factor, find_partners
from .profile import Profile
from .responses import Responses
from .sample import Sample, standardise, winsorise
from .shapes import shape_of
from .sizes import effect_of
from .slices import Column, Slices

if TYPE_CHECKING:
    import pandas as pd

_FIELDS = [
    *("alone", "together", "unique", "cluster"),
    *("shape", "shape_of", "effect", "partner", "leak"),
]
# Every length of the list is scored up to these, on tall tables and on short ones.
_ALWAYS_SCORED = (100, 300)
_MOST_LEFT_OUT = 40  # clusters; each takes a forest or two on nearly all the columns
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

    forest = inputs.forest(columns)
    clusters = find_clusters(forest).leaders
    alone = np.array([max(forest.fit([place]).score, 0.0) for place in range(len(columns))])
    together = _together(forest)
    interacts = _interaction_test(forest, clusters, alone)

    sample = inputs.sample(len(columns))
    model = AdditiveModel(sample, columns, clusters)
    outputs = _leak_scores(sample, model.responses)
    rows, factors = [], []
    for place, cells in enumerate(sample.read(columns)):
        profile = Profile.clearest(model, place, cells)
        marked = profile.marked()
        shape = shape_of(profile.shift(marked[0]), profile.is_spread(), partial(interacts, place))
        column = Column(cells) if profile.cycle else profile.column
        finest = column.cut(sample.weights, max(len(sample.rows) // 8, 2))
        best_r2 = max(alone[place], *(_adjusted_r2(finest, scores) for scores in outputs))
        rows.append(
            {
                "shape": shape,
                "shape_of": ", ".join(model.responses.all[each].name for each in marked),
                "effect": effect_of(profile, marked[0], shape),
                "leak": best_r2 >= _LEAK_SCORE[sample.kind],
            }
        )
        factors.append(Factor.of(profile.column, model))

    partners = find_partners(model, factors, clusters)
    return pandas.DataFrame(rows, index).assign(
        alone=alone,
        together=together,
        unique=_unique(forest, clusters, together),
        cluster=[names[first] for first in clusters],
        partner=pandas.Series(
            [None if at is None else names[at] for at in partners], index, object
        ),
    )[_FIELDS]


def _together(forest: HeldOutForest) -> np.ndarray:
    """Score the list up to each column. Far down a long list, most lengths are left as NaN.

    A model is free to ignore the last columns, so a list scores at least what its start does.
    """
    n_columns = len(forest.ranks)
    scores, length, best = np.full(n_columns, np.nan), 0, 0.0
    always = np.clip(200_000 // len(forest.weights), *_ALWAYS_SCORED)
    while length < n_columns:
        length = min(length + (1 if length < always else length // 10), n_columns)
        scores[length - 1] = best = max(forest.fit(range(length)).score, best)
    return scores


def _unique(forest: HeldOutForest, clusters: np.ndarray, together: np.ndarray) -> np.ndarray:
    """Return how far the best score falls without each column's cluster.

    The shortest list with that score is tried without it, and then with the later columns too,
    which may make up for it.
    """
    best, length = together[-1], int(np.nanargmax(together)) + 1
    losses = np.where(np.arange(len(clusters)) < length, np.nan, 0)
    for leader in np.unique(clusters[:length])[:_MOST_LEFT_OUT]:
        others = np.flatnonzero(clusters != leader).tolist()
        score = np.nanmax(together[:leader], initial=0)
        for option in {tuple(place for place in others if place < length), tuple(others)}:
            if score < best:
                score = max(score, forest.fit(option).score)
        losses[leader] = max(best - score, 0)
    return losses[clusters]


def _interaction_test(
    forest: HeldOutForest, clusters: np.ndarray, alone: np.ndarray
) -> Callable[[int], bool]:
    """Return a test of whether a column adds significantly more to the top ones than its R2."""
    fit_once = cache(forest.fit)

    @cache
    def interacts(place: int) -> bool:
        partners = tuple(np.flatnonzero(clusters != clusters[place])[:N_STRONG].tolist())
        gain = forest.gain_lower_bound(fit_once(partners), forest.fit([*partners, place]))
        return gain > alone[place]

    return interacts


def _leak_scores(sample: Sample, responses: Responses) -> list[np.ndarray]:
    """Return each part of the target that may leak, as scores of shape (n_rows, n_responses)."""
    if sample.kind is not Kind.CLASSES:
        rows = list(map(stats.rankdata, sample.given))  # for survival, the event and the time
        if sample.kind is Kind.AMOUNTS:
            rows += map(winsorise, sample.values)
        return [standardise(row, sample.weights)[:, None] for row in rows]
    outputs = np.array([response.output for response in responses.all])
    return [responses.values[:, outputs == output] for output in np.unique(outputs)]


def _adjusted_r2(slices: Slices, scores: np.ndarray) -> float:
    n_rows, n_slices = len(scores), slices.count + slices.has_gaps
    if n_rows <= n_slices:
        return 0.0
    return 1 - (1 - slices.explained(scores).mean()) * (n_rows - 1) / (n_rows - n_slices)
