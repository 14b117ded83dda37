"""Take a sample of the rows, and read a few columns and the target on them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from .._input.cells import Cells
from .._input.dataset import Dataset
from .._input.table import Table
from .._input.target import Kind
from .._rows.structure import RowStructure
from .._statistics.calendar import calendar_cycles
from .._statistics.hazard import martingale_residuals

_OUTLIERS = 0.002  # the share of amounts, at each end, that is winsorised
_RARE = 4  # a row is oversampled if its target is this many times as unusual as the average


@dataclass(frozen=True)
class Sample:
    """Some rows of a table and its target, weighted so that they stand for all the rows.

    Attributes
    ----------
    source : Dataset
        All the rows.
    rows : ndarray of shape (n_rows,)
        The places of the sampled ones.
    table : Table
        It reads only those.
    kind : Kind
    values : ndarray of shape (n_outputs, n_rows)
        Amounts, class codes from 0, or one row of martingale residuals.
    given : ndarray
        `Target.values` on these rows.
    classes : list of list
        Per output, the label of each code.
    weights : ndarray of shape (n_rows,)
        Their mean is 1.
    groups : ndarray of shape (n_rows,)
        Codes from 0. Without groups, each row has its own.
    redraw : callable
        Draws a sample of another size. A larger one holds all the rows of this one.
    """

    source: Dataset
    rows: np.ndarray
    table: Table
    kind: Kind
    values: np.ndarray
    given: np.ndarray
    classes: list[list[Any]]
    weights: np.ndarray
    groups: np.ndarray
    redraw: Callable[[int], "Sample"]

    @classmethod
    def draw(cls, data: Dataset, structure: RowStructure, size: int, seed: int) -> Self:
        """Take all the rows, or about `size` of them if there are more.

        This is Poisson sampling. Rare classes and extreme amounts have higher inclusion
        probabilities, and weights are divided by those (Horvitz and Thompson, 1952).
        """
        table, target, weights = data.table, data.target, data.relative_weights
        values, classes = _outputs(data)
        rows = np.arange(table.n_rows)
        if table.n_rows > size:
            priority = weights * np.maximum(_rarity(values, target.kind, weights) / _RARE, 1)
            inclusion = np.minimum(size * priority / priority.sum(), 1)
            rows = np.flatnonzero(np.random.default_rng(seed).random(len(rows)) < inclusion)
            weights = weights[rows] / inclusion[rows]
            table = table.take_sample(rows)
        groups = rows if structure.groups is None else structure.groups[rows]
        return cls(
            data,
            rows,
            table,
            target.kind,
            values[:, rows],
            target.values[:, rows],
            classes,
            weights / weights.mean(),
            np.unique(groups, return_inverse=True)[1],
            partial(cls.draw, data, structure, seed=seed),
        )

    def read(self, columns: Sequence[int]) -> Iterator[Cells]:
        """Yield the cells of each column."""
        for block in self.table.blocks(columns):
            yield from block.cells()

    def targets(self, most: int, seed: int) -> np.ndarray:
        """Return what a model should predict: up to `most` rows, centred, of total variance 1.

        Each output counts equally. Past `most`, outputs and classes are projected at random, which
        keeps squared errors about as they are (Johnson and Lindenstrauss, 1984).
        """
        parts, rng = [], np.random.default_rng([seed, most])
        for output, values in enumerate(self.values):
            if self.kind is Kind.CLASSES:
                part = _simplex(len(self.classes[output]), most, rng)[:, values]
            else:
                part = (winsorise(values) if self.kind is Kind.AMOUNTS else values)[None]
            parts.append(standardise(part, self.weights))
        targets = np.vstack(parts)
        if len(targets) > most:
            targets = np.linalg.qr(rng.normal(size=(len(targets), most)))[0].T @ targets
        return standardise(targets, self.weights)


def cycles_of(cells: Cells) -> dict[str, Cells]:
    """Return the calendar cycles of a column of dates, and none for any other column."""
    cycles = calendar_cycles(cells.values) if cells.is_date else {}
    return {name: Cells(places) for name, places in cycles.items()}


def standardise(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Centre each row, and scale all alike to a total variance of 1. Constants become 0."""
    values = values / (np.abs(values).max() or 1)  # squares must not overflow
    values = values - values[..., :1]
    values -= np.average(values, axis=-1, weights=weights)[..., None]
    return values / (np.sqrt(np.average(values**2, axis=-1, weights=weights).sum()) or 1)


def _outputs(data: Dataset) -> tuple[np.ndarray, list[list[Any]]]:
    target = data.target
    if target.kind is Kind.AMOUNTS:
        return target.values, []
    if target.kind is not Kind.CLASSES:
        event, time = target.values
        return martingale_residuals(event, time, data.weights)[None], []
    codes, classes = [], []
    for values, labels in zip(target.values, target.classes, strict=True):
        if not labels:  # beside a callable importance, numbers stay as they were given
            distinct, values = np.unique(values, return_inverse=True)
            labels = distinct.tolist()
        codes.append(values.astype(np.intp))
        classes.append(labels)
    return np.array(codes), classes


def _rarity(outputs: np.ndarray, kind: Kind, weights: np.ndarray) -> np.ndarray:
    """Return how unusual each row's target is, on a scale where the mean is 1."""
    total = np.zeros(len(weights))
    for values in outputs:
        if kind is Kind.CLASSES:
            masses = np.bincount(values, weights)
            total += weights.sum() / len(masses) / masses[values]
        else:
            total += standardise(values, weights) ** 2
    return total / len(outputs)


def _simplex(n_classes: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """Return a vertex of a regular simplex per class, in at most `most` dimensions."""
    directions = rng.normal(size=(n_classes, max(min(n_classes - 1, most), 1)))
    return np.linalg.qr(directions - directions.mean(axis=0))[0].T


def winsorise(amounts: np.ndarray) -> np.ndarray:
    """Clip the few most extreme amounts, or one wild value would decide every score."""
    ordered = np.sort(amounts)
    n_above = np.count_nonzero(amounts > ordered[len(ordered) // 2])
    n_below = np.count_nonzero(amounts < ordered[len(ordered) // 2])
    # Count from the median: where nearly all amounts equal it, the rest are the signal.
    low, high = (int(min(np.ceil(2 * _OUTLIERS * n), n // 10)) for n in (n_below, n_above))
    return np.clip(amounts, ordered[low], ordered[-1 - high])
