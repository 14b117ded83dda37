"""Split the target into the numbers that a column can raise or lower."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._input.labels import column_labels
from .._input.target import Kind
from .._statistics.ranks import normal_scores
from .sample import Sample, standardise

_MOST_CLASSES = 32  # of an output; the rarer ones get no response


class Response(NamedTuple):
    """One number a row: an amount, a class or the hazard."""

    name: str
    output: int
    values: np.ndarray  # the amount, 1 for the class, or the martingale residual


class Responses:
    """All the responses of a target on a sample.

    Attributes
    ----------
    all : list of Response
    values : ndarray of shape (n_rows, n_responses) or (n_rows, 2 * n_responses)
        Each, standardised. Amounts are followed by their normal scores, which no outlier sways.
    scores : slice
        The columns of `values` that suit a test.
    """

    def __init__(self, sample: Sample) -> None:
        self.all = list(_responses(sample))
        values = [response.values for response in self.all]
        if sample.kind is Kind.AMOUNTS:
            ties = [np.unique(row, return_inverse=True, return_counts=True) for row in values]
            values += [normal_scores(counts)[codes] for _, codes, counts in ties]
        self.values = np.column_stack([standardise(row, sample.weights) for row in values])
        self.scores = slice(len(values) - len(self.all), len(values))
        self._is_hazard = sample.kind is Kind.SURVIVAL

    def in_own_units(self, values: np.ndarray, response: int) -> np.ndarray:
        """Undo the standardisation. A hazard's are logarithms, and stay so."""
        if self._is_hazard:
            return values
        ends = [self.values[:, response].argmin(), self.values[:, response].argmax()]
        (low, high), own = self.values[ends, response], self.all[response].values[ends]
        shares = (values - low) / ((high - low) or 1)
        return own[0] * (1 - shares) + own[1] * shares


def _responses(sample: Sample) -> Iterator[Response]:
    if sample.kind is Kind.SURVIVAL:
        yield Response("hazard", 0, sample.values[0])
        return
    names = _output_names(sample.source.target.given, len(sample.values))
    for output, (name, values) in enumerate(zip(names, sample.values, strict=True)):
        if sample.kind is Kind.AMOUNTS:
            yield Response(name, output, values)
            continue
        labels = sample.classes[output]
        codes = np.argsort(-np.bincount(values), kind="stable")[:_MOST_CLASSES].tolist()
        codes.sort(key=lambda code: sort_key(labels[code]))
        # Of two classes, the later is the positive one, as in scikit-learn.
        for code in codes[-1:] if len(labels) == 2 else codes:
            yield Response(
                f"{name} = {spell(labels[code])}", output, (values == code).astype(float)
            )


def _output_names(y: Any, n_outputs: int) -> list[str]:
    if labels := column_labels(y):
        return list(map(str, labels))
    if n_outputs > 1:
        return [f"y{output}" for output in range(n_outputs)]
    name = getattr(y, "name", None)
    return [name if isinstance(name, str) and name else "y"]


def sort_key(label: Any) -> tuple[float, str]:
    """Order numbers as numbers, and all else as text."""
    return (float(label), "") if isinstance(label, Real) else (np.inf, str(label))


def spell(label: Any) -> str:
    """Write a label, and a whole number with no decimal point."""
    return f"{label:.15g}" if isinstance(label, float) else str(label)
