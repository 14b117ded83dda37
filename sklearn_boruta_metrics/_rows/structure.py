"""The one value that says how rows belong together.

A shadow is fair if it keeps all that its column has, except the link to y. So it moves only among
rows that are *exchangeable* (Winkler and others, 2015, Multi-level block permutation).
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc

from .._input.fingerprint import fingerprint
from .._statistics.error_rates import SIGNIFICANT
from .._statistics.least_squares import Terms
from .covariate_fit import CovariateFit

ROW_BY_ROW = -1  # in place of a grouping's number
GIVEN, FILE_ORDER, INDEX_ORDER, TIME_INDEX = "groups", "file order", "index order", "time index"
FEWEST_GROUPS = 10  # that we cut or find ourselves; fewer leave the shuffles no power
_UNITS_PER_KNOT = 5


@dataclass(frozen=True)
class Grouping:
    """One way in which rows belong together: by subject, or by stretch of time.

    Attributes
    ----------
    source : str
        What told us, in words.
    units : ndarray of shape (rows,)
        Each row's subject or period, numbered in order. In a plain series each row is a period.
    members : ndarray of shape (rows,)
        The rows, unit by unit.
    stretches : ndarray of shape (units,) or None
        Each unit's stretch, if neighbouring units are alike.
    """

    source: str
    units: np.ndarray
    members: np.ndarray
    stretches: np.ndarray | None = None

    @property
    def is_time(self) -> bool:
        """Whether the units are periods, of which neighbours are alike."""
        return self.stretches is not None

    @cached_property
    def n_units(self) -> int:
        """The number of subjects or periods."""
        return int(self.units.max()) + 1

    @cached_property
    def groups(self) -> np.ndarray:
        """Codes from 0 for the rows that stay together."""
        return (self.units if self.stretches is None else self.stretches[self.units]).astype(
            np.int32
        )

    def local_terms(self, density: float = 1) -> Terms:
        """Return a level for each subject, or a linear spline in time of about 2 √n knots.

        `density` multiplies the number of knots.
        """
        if not self.is_time:
            return Terms.of_levels(self.units)
        n_spans = min(2 * math.isqrt(self.n_units), self.n_units // _UNITS_PER_KNOT)
        n_spans = max(int(density * n_spans), 1)
        knots, shares = np.divmod((self.units + 0.5) * n_spans / self.n_units, 1)
        places = knots.astype(np.intp)[:, None] + [0, 1]
        return Terms(places, np.column_stack([1 - shares, shares]), n_spans + 1)


class Copies(NamedTuple):
    """The rows as they were before copies were merged into weights."""

    places: np.ndarray  # each one's place among the distinct rows
    weights: np.ndarray | None


@dataclass(frozen=True)
class RowStructure:
    """What was given about the rows, and what was found.

    Attributes
    ----------
    groupings : tuple of Grouping
        A panel has two.
    grouping_of : ndarray of shape (columns,) or None
        The grouping that each column's shadows keep, or `ROW_BY_ROW`. None means the first.
    trend_of : ndarray of shape (columns,) or None
        For a column that wanders, the grouping along which it does, or else `ROW_BY_ROW`.
    moves_with_y : ndarray of shape (columns,) or None
        Whether a column's slow movement is y's own, and so is left in it.
    has_short_memory : ndarray of shape (columns,) or None
        Whether the shortest stretches will do for a column, which gives a cycle in it more power.
    strata : ndarray of shape (rows,) or None
        Codes for rows that are alike in the covariates. A shadow stays within them.
    covariate_fit : CovariateFit or None
    keys : dict
        For each column that was found to name subjects or periods, the p-value of its link to y.
    copies : Copies or None
    """

    groupings: tuple[Grouping, ...] = ()
    grouping_of: np.ndarray | None = None
    trend_of: np.ndarray | None = None
    moves_with_y: np.ndarray | None = None
    has_short_memory: np.ndarray | None = None
    strata: np.ndarray | None = None
    covariate_fit: CovariateFit | None = None
    keys: dict[int, float] = field(default_factory=dict)
    copies: Copies | None = None

    @classmethod
    def of_groups(cls, groups: np.ndarray | None) -> Self:
        """Return the structure of rows that only these codes, if any, tie together."""
        return cls(() if groups is None else (by_subject(GIVEN, groups),))

    @property
    def name(self) -> str:
        """What `rows_` calls it."""
        if not self.groupings:
            return "independent"
        first = self.groupings[0]
        return (
            "ordered"
            if first.is_time or first.source in (FILE_ORDER, INDEX_ORDER, TIME_INDEX)
            else "grouped"
        )

    @property
    def sources(self) -> list[str]:
        """What told us how the rows belong together."""
        return list(dict.fromkeys(grouping.source for grouping in self.groupings))

    @property
    def wandering_columns(self) -> np.ndarray:
        """The positions of the columns that are judged by their departures from their trend."""
        return np.flatnonzero(() if self.trend_of is None else self.trend_of != ROW_BY_ROW)

    @property
    def predictive_keys(self) -> list[int]:
        """The keys that are kept. Splits by subject would hide their use from any model."""
        return [column for column, p in self.keys.items() if p < chdtrc(1, SIGNIFICANT)]

    @property
    def groups(self) -> np.ndarray | None:
        """Codes for the rows that stay on one side of every split."""
        return self.groupings[0].groups if self.groupings else None

    @property
    def subjects(self) -> np.ndarray | None:
        """Codes for the groups in which each column may have a trend of its own.

        Along an order, a real effect that varies from place to place, as longitude's does, would be
        taken for chance. So only named subjects count.
        """
        return self.groups if self.name == "grouped" else None

    def of_parts(self, owners: np.ndarray) -> Self:
        """Return the structure of a table whose columns are parts of these, with no trends."""
        grouping_of, has_short_memory = (
            None if each is None else each[owners]
            for each in (self.grouping_of, self.has_short_memory)
        )
        return replace(
            self, grouping_of=grouping_of, has_short_memory=has_short_memory, trend_of=None
        )

    def fingerprint(self) -> object:
        """Return something that is equal for equal structures of the same data."""
        parts = [part for each in self.groupings for part in (each.groups, each.members)]
        return fingerprint(*parts, self.grouping_of, self.trend_of, self.has_short_memory)


def by_subject(source: str, codes: np.ndarray, order: np.ndarray | None = None) -> Grouping:
    """Group rows by their codes. Each subject's rows keep `order`, or else that of the file."""
    order = np.arange(len(codes)) if order is None else order
    return Grouping(source, codes, order[np.argsort(codes[order], kind="stable")])


def in_time(periods: Grouping) -> Grouping:
    """Take a grouping's units to be periods, in the shortest stretches."""
    return replace(periods, stretches=cut_stretches(periods.n_units))


def cut_stretches(n_units: int, length: float = 0) -> np.ndarray:
    """Number stretches of at least this length and the root of the whole, if that leaves enough."""
    count = min(max(int(n_units / max(length, math.sqrt(n_units))), FEWEST_GROUPS), n_units)
    return np.arange(n_units, dtype=np.int64) * count // n_units
