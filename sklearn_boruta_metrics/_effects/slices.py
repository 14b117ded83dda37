"""Cut a column into slices of similar rows, and average the target in each."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse, stats

from .._input.cells import Cells
from .._input.labels import column_labels
from .._input.target import Kind, Target
from .._statistics.ranks import mid_ranks
from .sample import Sample, standardise

_MOST_CLASSES = 32  # of an output; the rarer ones get no response
_RARE_LEVEL = 3  # rows


@dataclass(frozen=True)
class Slices:
    """A column's rows in slices: by rank or by level, and then one for gaps, if there are any."""

    codes: np.ndarray  # each row's slice
    count: int  # of slices, that of the gaps aside
    has_gaps: bool
    is_ordered: bool
    _members: Any  # sparse, (slices, rows): each row's weight

    @classmethod
    def cut(cls, cells: Cells, weights: np.ndarray, most: int) -> Self:
        """Make up to `most` slices. The rarest levels of a category share the last."""
        is_gap = np.isnan(cells.values)
        distinct = np.unique(cells.values[~is_gap], return_inverse=True)[1]
        masses = np.bincount(distinct, weights[~is_gap])
        if cells.levels is not None:
            sizes = np.bincount(distinct)
            places = np.argsort(np.argsort(-sizes, kind="stable"))
            slices = np.minimum(places, np.count_nonzero(sizes >= _RARE_LEVEL)).clip(max=most - 1)
        elif len(masses) > most:
            # By mid-rank, so that a frequent value does not swallow its rare neighbours.
            middles = mid_ranks(masses) / masses.sum()
            slices = np.unique(np.floor(most * middles), return_inverse=True)[1]
        else:
            slices = np.arange(len(masses))
        count = int(slices.max(initial=-1)) + 1
        codes = np.full(len(is_gap), count)
        codes[~is_gap] = slices[distinct]
        members = sparse.csc_array((weights, codes, np.arange(len(codes) + 1)))
        return cls(codes, count, bool(is_gap.any()), cells.levels is None, members)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Add weighted values up by slice; `values` has one entry, or one row, per row."""
        return self._members @ values

    @property
    def masses(self) -> np.ndarray:
        """The weight of each slice."""
        return self._members.sum(axis=1)

    def sum_variances(self, errors: np.ndarray, sample: Sample) -> np.ndarray:
        """Return the cluster-robust variance of each slice's sum (Liang and Zeger, 1986)."""
        entries = (errors * sample.weights, (self.codes, sample.groups))
        return sparse.csr_array(entries).power(2).sum(axis=1)

    def explained(self, scores: np.ndarray) -> np.ndarray:
        """Return the variance between slices of each column of `scores`, which are centred."""
        return (self.sums(scores) ** 2 / self.masses[:, None]).sum(axis=0) / len(scores)


class Response(NamedTuple):
    """One number a row that a column can raise or lower: an amount, a class or the hazard."""

    name: str
    output: int
    values: np.ndarray  # the amount, 1 for the class, or the martingale residual


class Responses:
    """All the responses of a target on a sample.

    Attributes
    ----------
    all : list of Response
    scores : ndarray of shape (n_rows, n_responses)
        Their values, with amounts as ranks, standardised.
    """

    def __init__(self, sample: Sample, target: Target) -> None:
        self.all = list(_responses(sample, target))
        values = (response.values for response in self.all)
        scores = map(stats.rankdata, values) if sample.kind is Kind.AMOUNTS else values
        self.scores = np.column_stack([standardise(score, sample.weights) for score in scores])

    def most_affected(self, slices: Slices) -> int:
        """Return the place of the response that differs most between the slices."""
        return int(slices.explained(self.scores).argmax())


def _responses(sample: Sample, target: Target) -> Iterator[Response]:
    if sample.kind is Kind.SURVIVAL:
        yield Response("hazard", 0, sample.values[0])
        return
    names = _output_names(target.given, len(sample.values))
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
