"""One column's slices beside the adjusted target: what its shape, effect and panel come from."""

from typing import Self

import numpy as np

from .._input.cells import Cells
from .._input.target import Kind
from .._statistics.error_rates import EFFECT_LEVEL
from .adjustment import AdditiveModel
from .sample import cycles_of
from .shapes import Shift, shift_of, changes_spread
from .slices import Slices

_MOST_SLICES = 20
_ROWS_PER_LEVEL = 8


class Profile:
    """How the target changes along a column, or along one `cycle` of a date.

    Attributes
    ----------
    cells : Cells
    cycle : str or None
    slices : Slices
    strongest : int
        The response that differs most between the slices.
    """

    def __init__(
        self, model: AdditiveModel, place: int, cells: Cells, cycle: str | None = None
    ) -> None:
        self.model, self.cells, self.cycle = model, cells, cycle
        n_rows = len(cells.values)
        most = int(np.clip(np.sqrt(n_rows) / 3, 4, _MOST_SLICES))
        if cycle or cells.levels is not None:
            most = n_rows if cycle else max(n_rows // _ROWS_PER_LEVEL, 2)
        self.slices = Slices.cut(cells, model.weights, most)
        self._values, self._inflation = model.adjust(place, cells, self.slices)
        scores = self._values[:, model.responses.scores]
        scores = scores - model.weights @ scores / len(scores)
        self._explained = self.slices.explained(scores)
        self.strongest = int(self._explained.argmax())
        self._shifts: dict[int, Shift] = {}

    @classmethod
    def clearest(cls, model: AdditiveModel, place: int, cells: Cells) -> Self:
        """Return a column's profile, or that of one of its cycles if it has more to show."""
        profile = cls(model, place, cells)
        cycles = [cls(model, place, view, name) for name, view in cycles_of(cells).items()]
        clear = [each for each in cycles if each.shift(each.strongest).p_value < EFFECT_LEVEL]
        if not clear:
            return profile
        return max([profile, *clear], key=lambda each: each.shift(each.strongest, True).strength)

    def values(self, response: int) -> np.ndarray:
        """Return a response's partial residuals, standardised."""
        return self._values[:, response]

    def estimates(self, slices: Slices, response: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a response's means in any slices, and their precisions if the effect is real."""
        means = slices.means(self.values(response))
        errors = self.values(response) - means[slices.codes]
        return means, slices.averages(errors, self.model.sample.groups, is_pooled=False)[1]

    def shift(self, response: int, by_score: bool = False) -> Shift:
        """Test a response's mean. If that of an amount shows nothing, test its normal score."""
        score = self.model.responses.scores.start + response
        for column in [score] if by_score else [response, score]:
            if column not in self._shifts:
                means, precisions = self.slices.averages(
                    self.values(column), self.model.sample.groups, is_pooled=column == score
                )
                precisions /= self._inflation[column]
                self._shifts[column] = shift_of(self.slices, means, precisions, self.cycle)
            if self._shifts[column].p_value < EFFECT_LEVEL:
                break
        return self._shifts[column]

    def is_spread(self) -> bool:
        """Tell whether the column changes how widely an amount varies, and not its mean."""
        # A class's mean fixes its spread, and censoring distorts a hazard's.
        if self.model.sample.kind is not Kind.AMOUNTS:
            return False
        shift, score = self.shift(self.strongest), self.model.responses.scores.start + self.strongest
        if self._shifts[self.strongest].p_value < EFFECT_LEVEL:
            return False
        return changes_spread(self.slices, self.values(score), self.model.sample.groups, shift)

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
