"""Tabulate what each selected column explains, what it copies, and how it acts."""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import stats

from .._input.target import Kind
from .._support.optional import require
from .forest import INTERCHANGEABLE, MAX_ROWS, Forest
from .sample import Sample, standardise, tamed
from .shapes import shape_of
from .slices import Aspects, Slices
from .study import Study

if TYPE_CHECKING:
    import pandas as pd

_FIELDS = ["alone", "together", "cluster", "shape", "shape_of", "leak"]
# Every length of the list is scored up to these, on tall tables and on short ones.
_ALWAYS_SCORED = (100, 300)
_N_PARTNERS = 16  # the top columns, with which another may interact
_BLOCK = 256  # columns compared with all others at once
# A leak's R2. For classes, 0.9 means about one row in forty wrong.
_LEAK_SCORE = {Kind.AMOUNTS: 0.95, Kind.CLASSES: 0.9, Kind.SURVIVAL: 0.95}


def explain(study: Study) -> "pd.DataFrame":
    """Return a row per selected column: the covariates, then the rest in short-list order."""
    pandas = require("pandas", "report")
    columns = [*study.data.covariates.tolist(), *study.best(study.data.table.n_columns)]
    names = [study.names[column] for column in columns]
    index = pandas.Index(names, name="feature", tupleize_cols=False)
    if not columns:
        return pandas.DataFrame(index=index, columns=_FIELDS)

    # The order was chosen on other halves and trees, whose luck must not flatter these scores.
    seed = study.seed + 1
    forest = Forest(Sample.draw(study.data, study.structure, MAX_ROWS, seed), columns, seed)
    alone = np.array([max(forest.fit([place]).score, 0) for place in range(len(columns))])
    leaders = _leaders(forest.profiles)
    helps_others = _interaction_test(forest, leaders, alone)

    sample = study.sample(len(columns))
    aspects, n_rows = Aspects(sample, study.data.target), len(sample.weights)
    outputs = _leak_scores(sample, aspects)
    shapes, subjects, closest = [], [], alone.copy()
    for place, cells in enumerate(sample.read(columns)):
        finest = Slices.cut(cells, sample.weights, max(n_rows // 8, 2))
        most = int(np.clip(np.sqrt(n_rows) / 3, 4, 20))
        slices = Slices.cut(cells, sample.weights, most) if finest.is_ordered else finest
        aspect = aspects.most_affected(slices)
        shapes.append(
            shape_of(slices, aspects.scores[:, aspect], sample, partial(helps_others, place))
        )
        subjects.append(aspects.all[aspect].name)
        closest[place] = max(alone[place], *(_adjusted_r2(finest, scores) for scores in outputs))

    clusters = [names[leader] for leader in leaders]
    is_leak = closest >= _LEAK_SCORE[sample.kind]
    fields = [alone, _together(forest), clusters, shapes, subjects, is_leak]
    return pandas.DataFrame(dict(zip(_FIELDS, fields, strict=True)), index)


def _together(forest: Forest) -> np.ndarray:
    """Score the list up to each column. Far down a long list, most lengths are left as NaN."""
    n_columns = len(forest.profiles)
    scores, length = np.full(n_columns, np.nan), 0
    always = np.clip(200_000 // len(forest.weights), *_ALWAYS_SCORED)
    while length < n_columns:
        length = min(length + (1 if length < always else length // 10), n_columns)
        scores[length - 1] = max(forest.fit(range(length)).score, 0)
    return scores


def _leaders(profiles: np.ndarray) -> np.ndarray:
    """Give each column the first one that it copies and that is no copy itself, or else itself."""
    leaders = np.full(len(profiles), -1)
    for start in range(0, len(profiles), _BLOCK):
        are_alike = np.abs(profiles[start : start + _BLOCK] @ profiles.T) >= INTERCHANGEABLE
        for place, is_alike in enumerate(are_alike, start):
            if leaders[place] < 0:
                leaders[is_alike & (leaders < 0)] = leaders[place] = place
    return leaders


def _interaction_test(
    forest: Forest, leaders: np.ndarray, alone: np.ndarray
) -> Callable[[int], bool]:
    """Return a test of whether a column adds clearly more to the top ones than it does alone."""
    fit_once = cache(forest.fit)

    def helps_others(place: int) -> bool:
        partners = tuple(np.flatnonzero(leaders != leaders[place])[:_N_PARTNERS].tolist())
        return forest.sure_gain(fit_once(partners), forest.fit([*partners, place])) > alone[place]

    return helps_others


def _leak_scores(sample: Sample, aspects: Aspects) -> list[np.ndarray]:
    """Return each thing that a column may give away, as scores of shape (n_rows, n_aspects)."""
    if sample.kind is Kind.SURVIVAL:  # the event or the time
        return [standardise(stats.rankdata(row), sample.weights)[:, None] for row in sample.given]
    outputs = np.array([aspect.output for aspect in aspects.all])
    scores = [aspects.scores[:, outputs == output] for output in np.unique(outputs)]
    if sample.kind is Kind.AMOUNTS:  # as they are, besides their ranks
        scores += [standardise(tamed(row), sample.weights)[:, None] for row in sample.values]
    return scores


def _adjusted_r2(slices: Slices, scores: np.ndarray) -> float:
    n_rows, n_slices = len(scores), slices.count + slices.has_gaps
    if n_rows <= n_slices:
        return 0.0
    return 1 - (1 - slices.explained(scores).mean()) * (n_rows - 1) / (n_rows - n_slices)
