"""One column's slices beside the adjusted target: what its shape, effect and panel come from."""

from typing import Self

import numpy as np

from .._input.cells import Cells
from .._input.target import Kind
from .._statistics.error_rates import EFFECT_LEVEL
from .adjustment import AdditiveModel
from .sample import cycles_of
from .shapes import Shift, changes_spread, shift_of
from .slices import Column, Slices

_MOST_SLICES = 20
_ROWS_PER_LEVEL = 8


class Profile:
    """How the target changes along a column, or along one `cycle` of a date.

    Attributes
    ----------
    column : Column
    cycle : str or None
    slices : Slices
    strongest : int
        The response that differs most between the slices.
    """

    def __init__(
        self, model: AdditiveModel, place: int, cells: Cells, cycle: str | None = None
    ) -> None:
        self.model, self.column, self.cycle = model, Column(cells), cycle
        n_rows = len(cells.values)
        most = int(np.clip(np.sqrt(n_rows) / 3, 4, _MOST_SLICES))
        if cycle or cells.levels is not None:
            most = n_rows if cycle else max(n_rows // _ROWS_PER_LEVEL, 2)
        self.slices = self.column.cut(model.weights, most)
        self._values, self._inflation = model.adjust(place, self.column, self.slices)
        scores = self._values[:, model.responses.scores]
        scores = scores - model.weights @ scores / len(scores)
        self._explained = self.slices.explained(scores)
        self.strongest = int(self._explained.argmax())
        self._shifts: dict[int, Shift] = {}

    @classmethod
    def clearest(cls, model: AdditiveModel, place: int, cells: Cells) -> Self:
        """Return a column's profile, or that of one of its cycles if that has more to show."""
        views = [(None, cells), *cycles_of(cells).items()]
        profiles = [cls(model, place, view, cycle) for cycle, view in views]
        shifts = [each._test(each._score(each.strongest)) for each in profiles]
        keys = [(max(shift.p_value, EFFECT_LEVEL), -shift.strength) for shift in shifts]
        return profiles[keys.index(min(keys))]

    def values(self, response: int) -> np.ndarray:
        """Return a response's partial residuals, standardised."""
        return self._values[:, response]

    def estimates(self, slices: Slices, response: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a response's means in any slices, and their precisions if the effect is real."""
        means = slices.means(self.values(response))
        errors = self.values(response) - means[slices.codes]
        return means, slices.averages(errors, self.model.sample.groups, is_pooled=False)[1]

    def shift(self, response: int) -> Shift:
        """Test a response's mean. If that of an amount is in doubt, try its normal score too."""
        shift = self._test(response)
        if shift.p_value < EFFECT_LEVEL:
            return shift
        return min(shift, self._test(self._score(response)), key=lambda each: each.p_value)

    def is_spread(self) -> bool:
        """Tell whether the column changes how widely an amount varies, and not its mean."""
        sample, score = self.model.sample, self._score(self.strongest)
        # A class's mean fixes its spread, and censoring distorts a hazard's.
        if sample.kind is not Kind.AMOUNTS or self._test(self.strongest).p_value < EFFECT_LEVEL:
            return False
        return changes_spread(self.slices, self.values(score), sample.groups, self._test(score))

    def marked(self) -> list[int]:
        """Return the responses that move as the strongest does, in falling order of that.

        Where some classes rise, others must fall. The side with fewer is the one that is marked.
        """
        by_word: dict[str, list[int]] = {}
        for response in np.argsort(-self._explained, kind="stable").tolist():
            if by_word and self.shift(response).p_value >= EFFECT_LEVEL:
                continue
            by_word.setdefault(self.shift(response).word, []).append(response)
        word = next(iter(by_word))
        is_one_output = len(self.model.sample.values) == 1
        if is_one_output and word == "falling" and "rising" in by_word:
            return min(by_word["rising"], by_word["falling"], key=len)
        return by_word[word]

    def _score(self, response: int) -> int:
        return self.model.responses.scores.start + response

    def _test(self, column: int) -> Shift:
        if column not in self._shifts:
            is_pooled = self.model.sample.kind is not Kind.AMOUNTS
            values, groups = self.values(column), self.model.sample.groups
            means, precisions = self.slices.averages(values, groups, is_pooled)
            precisions /= self._inflation[column]
            self._shifts[column] = shift_of(self.slices, means, precisions, self.cycle)
        return self._shifts[column]
