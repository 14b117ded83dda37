"""Order columns so that each adds the most to those before it."""

from collections.abc import Sequence

import numpy as np

from .._input.dataset import Dataset
from .._rows.structure import RowStructure
from .forest import INTERCHANGEABLE, MAX_ROWS, Forest
from .sample import Sample

_N_SINGLES = 4  # columns tried alone in a step
_LARGEST_TEAM = 3
_OVERSHOOT = 2
_CONTENDER = 0.2  # the least share of the top promise that earns a trial
_FEW_ROWS = 70
_N_PAIRS = 32
_MOST_PAIRED = 1024  # columns
_CAREFUL_STEPS = 24  # past these, gains are too small to tell apart by trial


def order_columns(
    data: Dataset,
    columns: Sequence[int],
    given: Sequence[int],
    size: int,
    seed: int,
    is_final: bool,
) -> list[int]:
    """Return up to `size` of `columns`, each adding the most to `given` and to those before it.

    A longer list starts with the shorter one, unless that would part columns that help only
    together. A list that `is_final` also gives way to a clearly better one of its size.
    """
    if len(columns) <= 1 or not size:
        return list(columns[:size])
    # Only given groups are held out whole. These columns have passed a test in any blocks that were
    # found, and holding those out again would rank them by how well they extrapolate.
    structure = RowStructure(groups=data.groups)
    everything = [*given, *columns]
    forest = Forest(Sample.draw(data, structure, MAX_ROWS, seed), everything, seed)
    search = _Search(forest, len(given))
    search.extend(size)
    chosen = search.reconsider() if is_final and size <= _CAREFUL_STEPS else search.listed
    return [everything[place] for place in chosen[len(given) :]]


class _Search:
    """Forward selection: one forest on the residuals proposes columns, and each gets a trial."""

    def __init__(self, forest: Forest, n_given: int) -> None:
        self._forest, self._n_given = forest, n_given
        self._is_waiting = np.ones(len(forest.profiles), bool)
        self._is_copy = np.zeros(len(forest.profiles), bool)  # of a listed column
        self._first_promise: np.ndarray | None = None
        self.listed: list[int] = []
        self._add(range(n_given))
        self._fit = forest.fit(self.listed)
        self._pairs, self._pair_signs = _interacting_pairs(forest, self._fit.residuals)

    def extend(self, count: int) -> None:
        """List `count` more columns, or all that are left."""
        length = min(len(self.listed) + count, len(self._is_waiting))
        while room := length - len(self.listed):
            if len(self.listed) - self._n_given < _CAREFUL_STEPS:
                self._add_best(room)
            else:
                self._add_batch(room)

    def reconsider(self) -> list[int]:
        """Return the list, or a clearly better one found by going further and then pruning.

        An early choice may only stand in for columns that come later.
        """
        first, first_fit = self.listed.copy(), self._fit
        self.extend(_OVERSHOOT)
        kept, fit = self.listed, self._fit
        while len(kept) > len(first):
            options = [kept[:out] + kept[out + 1 :] for out in range(self._n_given, len(kept))]
            trials = ((option, self._forest.fit(option)) for option in options)
            kept, fit = max(trials, key=lambda trial: trial[1].score)
        return kept if self._forest.sure_gain(first_fit, fit) > 0 else first

    def _add_best(self, room: int) -> None:
        """Add the column, or the few that work as a team, with the most gain per column."""
        forest, listed = self._forest, self.listed
        ranked, promise = self._ranked()
        fresh = self._distinct(ranked, _N_SINGLES) or ranked[:1]
        # A trial is noisier than a promise, so a far weaker promise does not get the chance.
        least = _CONTENDER * promise[fresh[0]]
        singles = [fresh[0], *(column for column in fresh[1:] if promise[column] >= least)]
        fits = {column: forest.fit([*listed, column]) for column in singles}

        # Trees grown afresh let strong columns crowd out a faint effect or an interaction. Trees on
        # the residuals do not, so they give the finalists a second chance, and judge the teams.
        base = forest.refine(self._fit, listed)
        bar, best = -np.inf, fresh[:1]
        for column in dict.fromkeys(
            [fresh[0], max(singles, key=lambda single: fits[single].score)]
        ):
            refined = forest.refine(self._fit, [*listed, column])
            gain = max(fits[column].score - self._fit.score, refined.score - base.score)
            if gain > bar:
                bar, best = gain, [column]
        for team in self._teams(ranked, fresh):
            if len(team) <= room:
                refined = forest.refine(self._fit, [*listed, *team])
                if forest.sure_gain(base, refined) / len(team) > max(bar, 0):
                    bar, best = (refined.score - base.score) / len(team), list(team)

        is_fitted = len(best) == 1 and best[0] in fits
        self._add(best)
        self._fit = fits[best[0]] if is_fitted else forest.fit(listed)

    def _teams(self, ranked: list[int], fresh: list[int]) -> list[tuple[int, ...]]:
        """Return the additions that have to win clearly: several columns at once, or a copy."""
        teams = [fresh[:size] for size in range(2, _LARGEST_TEAM + 1)]
        teams += [self._best_pair(), ranked[:1]]
        return list(dict.fromkeys(tuple(team) for team in teams if team not in ([], fresh[:1])))

    def _add_batch(self, room: int) -> None:
        """Lengthen the list by a quarter, with no trials."""
        ranked, size = self._ranked()[0], len(self.listed) // 4
        self._add((self._distinct(ranked, size) or ranked[:size])[:room])
        self._fit = self._forest.fit(self.listed)

    def _add(self, columns: Sequence[int]) -> None:
        for column in columns:
            self.listed.append(column)
            self._is_waiting[column] = False
            self._is_copy |= self._copies_of(column)

    def _copies_of(self, column: int) -> np.ndarray:
        profiles = self._forest.profiles
        return np.abs(profiles @ profiles[column]) >= INTERCHANGEABLE

    def _ranked(self) -> tuple[list[int], np.ndarray]:
        """Return the waiting columns, most promising first, and every column's promise."""
        promise = self._forest.promise(self._fit.residuals)
        if self._first_promise is None:
            self._first_promise = promise
        # On few rows the residuals are mostly luck, so a column's own strength keeps a say.
        say = (_FEW_ROWS / len(self._forest.weights)) ** 2 * (1 - self._fit.score)
        promise = promise + say * self._first_promise
        by_promise = np.argsort(-promise, kind="stable")
        return by_promise[self._is_waiting[by_promise]].tolist(), promise

    def _distinct(self, ranked: list[int], count: int) -> list[int]:
        """Return the first columns that copy neither a listed column nor one another."""
        is_copy = self._is_copy.copy()
        found: list[int] = []
        for column in ranked:
            if len(found) < count and not is_copy[column]:
                found.append(column)
                is_copy |= self._copies_of(column)
        return found

    def _best_pair(self) -> list[int]:
        """Return what is still to be listed of the pair that best explains the residuals."""
        if not len(self._pairs):
            return []
        weighted = self._fit.residuals * self._forest.weights
        pair = self._pairs[((self._pair_signs @ weighted.T) ** 2).sum(axis=1).argmax()]
        return pair[self._is_waiting[pair] & ~self._is_copy[pair]].tolist()


def _interacting_pairs(forest: Forest, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs whose product of signs best follows the residuals, and those products.

    Among many columns, trees seldom stumble on two that do nothing alone.
    """
    signs = np.sign(forest.profiles[:_MOST_PAIRED])
    signs -= signs.mean(axis=1, keepdims=True)
    signs /= np.maximum(signs.std(axis=1, keepdims=True), 0.1)
    strength = np.zeros((len(signs), len(signs)), np.float32)
    for row in residuals * forest.weights:
        strength += ((signs * row) @ signs.T) ** 2
    pairs = np.transpose(np.triu_indices(len(signs), 1))
    pairs = pairs[np.argsort(-strength[tuple(pairs.T)], kind="stable")[:_N_PAIRS]]
    return pairs, signs[pairs[:, 0]] * signs[pairs[:, 1]]
