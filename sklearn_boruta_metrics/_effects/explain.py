"""Tabulate what each selected column explains, what it copies, and how it acts."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import stats

from .._input.target import Kind
from .._support.optional import require
from .forest import INTERCHANGEABLE, MAX_ROWS, Forest
from .sample import Sample, standardise
from .shapes import shape_of
from .slices import Aspects, Slices
from .study import Study

if TYPE_CHECKING:
    import pandas as pd

_FIELDS = ["alone", "together", "cluster", "shape", "shape_of", "leak"]
_ALWAYS_SCORED = 200  # lengths of the list; past them, each is a tenth above the last
_N_PARTNERS = 16  # the top columns, with which another may interact
_BLOCK = 256  # columns compared with all others at once
# A leak's R2. For classes, 0.9 means about one row in forty wrong.
_LEAK_SCORE = {Kind.AMOUNTS: 0.95, Kind.CLASSES: 0.9, Kind.SURVIVAL: 0.95}


def explain(study: Study) -> "pd.DataFrame":
    """Return a row per selected column: the covariates, then the rest in short-list order."""
    pandas = require("pandas", "report")
    columns = [*study.covariates.tolist(), *study.best(study.table.n_columns)]
    names = [study.names[column] for column in columns]
    index = pandas.Index(names, name="feature", tupleize_cols=False)
    if not columns:
        return pandas.DataFrame(index=index, columns=_FIELDS)

    # The order was chosen on other halves and trees, whose luck must not flatter these scores.
    seed = study.seed + 1
    forest = Forest(Sample.draw(study.table, study.target, MAX_ROWS, seed), columns, seed)
    alone = np.array([max(forest.fit([place]).score, 0) for place in range(len(columns))])
    leaders = _leaders(forest.profiles)

    sample = study.sample(len(columns))
    aspects, n_rows = Aspects(sample, study.target), len(sample.weights)
    outputs = _leak_scores(sample, aspects)
    shapes, subjects, closest = [], [], alone.copy()
    for place, cells in enumerate(sample.read(columns)):
        finest = Slices.cut(cells, sample.weights, max(n_rows // 8, 2))
        most = int(np.clip(np.sqrt(n_rows) / 3, 4, 20))
        slices = Slices.cut(cells, sample.weights, most) if finest.is_ordered else finest
        aspect = aspects.most_affected(slices)
        helps_others = partial(_helps_others, forest, leaders, place)
        shapes.append(shape_of(slices, aspects.scores[:, aspect], sample, helps_others))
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
    while length < n_columns:
        length = min(length + (1 if length < _ALWAYS_SCORED else length // 10), n_columns)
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


def _helps_others(forest: Forest, leaders: np.ndarray, place: int) -> bool:
    """Tell whether a column adds clearly more to the top columns than it explains alone."""
    partners = np.flatnonzero(leaders != leaders[place])[:_N_PARTNERS].tolist()
    added = forest.sure_gain(forest.fit(partners), forest.fit([*partners, place]))
    return added > max(forest.fit([place]).score, 0)


def _leak_scores(sample: Sample, aspects: Aspects) -> list[np.ndarray]:
    """Return each thing that a column may give away, as scores of shape (n_rows, n_aspects)."""
    if sample.kind is Kind.SURVIVAL:  # the event or the time
        return [standardise(stats.rankdata(row), sample.weights)[:, None] for row in sample.given]
    outputs = np.array([aspect.output for aspect in aspects.all])
    return [aspects.scores[:, outputs == output] for output in np.unique(outputs)]


def _adjusted_r2(slices: Slices, scores: np.ndarray) -> float:
    n_rows, n_slices = len(scores), slices.count + slices.has_gaps
    if n_rows <= n_slices:
        return 0.0
    return 1 - (1 - slices.explained(scores).mean()) * (n_rows - 1) / (n_rows - n_slices)
