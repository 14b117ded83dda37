"""Order columns so that each adds the most to those before it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from .._input.dataset import Dataset
from .._input.target import Kind
from .._rows.structure import RowStructure
from .forest import INTERCHANGEABLE, MAX_ROWS, Fit, HeldOutForest
from .sample import Sample

_N_SINGLES = 4  # columns tried alone in a step
_LARGEST_SET = 3  # columns added in one step
_OVERSHOOT = 2  # columns added past the size, before backward elimination
_FEW_ROWS = 70  # with so many, the first step's screening counts up to as much as the latest
_N_PAIRS = 32  # found at the start, and ranked again at each step
_MOST_PAIRED = 1024  # columns
_TRIAL_STEPS = 24  # past these, gains are too small to tell apart by trial
_PATIENCE = 3  # steps past a list that seems enough
# The standard errors of the difference by which a list may fall short of the best. The usual one
# is too many, since the list was chosen on the rows that score it.
_TOLERATED_ERRORS = 0.5
_ROUNDING = 1e-4  # of R2: where y is all but determined, a significant gain may be less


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
    together. A list that `is_final` is also replaced by a significantly better one of its size.
    """
    if len(columns) <= 1 or not size:
        return list(columns[:size])
    everything = [*given, *columns]
    search = _ForwardSelection(_forest(data, everything, seed), len(given))
    search.extend(size)
    chosen = search.pruned() if is_final and size <= _TRIAL_STEPS else search.listed
    return [everything[place] for place in chosen[len(given) :]]


def order_until_enough(
    data: Dataset, columns: Sequence[int], given: Sequence[int], seed: int
) -> tuple[list[int], int]:
    """Return all of `columns`, best first, and how few of them predict as well as any more do.

    A few extremes can decide the score of an amount, so the list has to do for its ranks too.
    """
    if len(columns) <= 1:
        return list(columns), len(columns)
    versions = [data]
    if data.target.kind is Kind.AMOUNTS:
        ranks = stats.rankdata(data.target.values, axis=1)
        versions.append(replace(data, target=replace(data.target, values=ranks)))
    order, length = [*given, *columns], len(given)
    for version in versions:
        if length < len(order):
            search = _ForwardSelection(_forest(version, order, seed), length)
            enough = search.shortest()
            places = dict.fromkeys([*enough, *search.listed, *search.ranked()])
            order, length = [order[place] for place in places], len(enough)
    return order[len(given) :], length - len(given)


def is_as_good(forest: HeldOutForest, fit: Fit, best: Fit) -> bool:
    """Tell whether a fit falls short of the best by no more than noise."""
    return forest.gain_lower_bound(fit, best, _TOLERATED_ERRORS) <= _ROUNDING


def _forest(data: Dataset, columns: Sequence[int], seed: int) -> HeldOutForest:
    # Only given groups are held out whole. These columns have passed a test in any blocks that were
    # found, and holding those out again would rank them by how well they extrapolate.
    structure = RowStructure.of_groups(data.groups)
    return HeldOutForest(Sample.draw(data, structure, MAX_ROWS, seed), columns, seed)


class _ForwardSelection:
    """Forward selection: columns are screened on the residuals, and the best are tried in a fit."""

    def __init__(self, forest: HeldOutForest, n_given: int) -> None:
        self._forest, self._n_given = forest, n_given
        self._is_waiting = np.ones(len(forest.ranks), bool)
        self._is_copy = np.zeros(len(forest.ranks), bool)  # of a listed column
        self._first_scores: np.ndarray | None = None
        self.listed: list[int] = []
        self._add(range(n_given))
        self._fit = forest.fit(self.listed)
        self._pairs, self._products = _interacting_pairs(forest, self._fit.residuals)

    def extend(self, count: int) -> None:
        """List `count` more columns, or all that are left."""
        length = min(len(self.listed) + count, len(self._is_waiting))
        while room := length - len(self.listed):
            self._step(room)

    def shortest(self) -> list[int]:
        """Return the shortest list whose score is within the noise of the best one.

        Longer lists count beside the whole, in which weak columns dilute the forest.
        """
        forest, everything = self._forest, list(range(len(self._is_waiting)))
        best = forest.fit(everything)
        lists = [(self.listed.copy(), self._fit)] if self.listed else []
        while room := len(everything) - len(self.listed):
            self._step(room)
            lists.append((self.listed.copy(), self._fit))
            best = max(best, *(fit for _, fit in lists[-2:]), key=lambda fit: fit.score)
            if any(is_as_good(forest, fit, best) for _, fit in lists[:-_PATIENCE]):
                break
        kept = next((listed for listed, fit in lists if is_as_good(forest, fit, best)), everything)

        # An early choice may be only a proxy for columns that come later.
        for column in kept[self._n_given : -1][:_TRIAL_STEPS]:
            others = [other for other in kept if other != column]
            if is_as_good(forest, forest.fit(others), best):
                kept = others
        return kept

    def pruned(self) -> list[int]:
        """Return the list, or a significantly better one from extra steps and backward elimination.

        An early choice may be only a proxy for columns that come later.
        """
        first, first_fit = self.listed.copy(), self._fit
        self.extend(_OVERSHOOT)
        kept, fit = self.listed, self._fit
        while len(kept) > len(first):
            options = [kept[:out] + kept[out + 1 :] for out in range(self._n_given, len(kept))]
            trials = ((option, self._forest.fit(option)) for option in options)
            kept, fit = max(trials, key=lambda trial: trial[1].score)
        return kept if self._forest.gain_lower_bound(first_fit, fit) > 0 else first

    def _step(self, room: int) -> None:
        if len(self.listed) - self._n_given < _TRIAL_STEPS:
            self._add_best(room)
        else:
            self._add_batch(room)

    def _add_best(self, room: int) -> None:
        """Add the column, or the set of columns, with the most gain per column."""
        forest, listed = self._forest, self.listed
        ranked = self.ranked()
        singles = self._distinct(ranked, _N_SINGLES) or ranked[:1]
        fits = {column: forest.fit([*listed, column]) for column in singles}

        # In a new forest, strong columns mask a faint effect or an interaction. Boosting avoids
        # that, so it gives the two best singles a second score, and the sets their only one.
        base = forest.boost(self._fit, listed)
        best_gain, best = -np.inf, singles[:1]
        best_fitted = max(singles, key=lambda single: fits[single].score)
        for column in dict.fromkeys([singles[0], best_fitted]):
            boosted = forest.boost(self._fit, [*listed, column])
            gain = max(fits[column].score - self._fit.score, boosted.score - base.score)
            if gain > best_gain:
                best_gain, best = gain, [column]
        for addition in self._sets(ranked, singles):
            if len(addition) <= room:
                boosted = forest.boost(self._fit, [*listed, *addition])
                if forest.gain_lower_bound(base, boosted) / len(addition) > max(best_gain, 0):
                    best_gain, best = (boosted.score - base.score) / len(addition), list(addition)

        is_fitted = len(best) == 1 and best[0] in fits
        self._add(best)
        self._fit = fits[best[0]] if is_fitted else forest.fit(listed)

    def _sets(self, ranked: list[int], singles: list[int]) -> list[tuple[int, ...]]:
        """Return the additions whose gain must be significant: several columns, or a copy."""
        additions = [singles[:size] for size in range(2, _LARGEST_SET + 1)]
        additions += [self._best_pair(), ranked[:1]]
        others = (tuple(addition) for addition in additions if addition not in ([], singles[:1]))
        return list(dict.fromkeys(others))

    def _add_batch(self, room: int) -> None:
        """Lengthen the list by a quarter, with no trials."""
        ranked, size = self.ranked(), len(self.listed) // 4
        self._add((self._distinct(ranked, size) or ranked[:size])[:room])
        self._fit = self._forest.fit(self.listed)

    def _add(self, columns: Sequence[int]) -> None:
        for column in columns:
            self.listed.append(column)
            self._is_waiting[column] = False
            self._is_copy |= self._copies_of(column)

    def _copies_of(self, column: int) -> np.ndarray:
        ranks = self._forest.ranks
        return np.abs(ranks @ ranks[column]) >= INTERCHANGEABLE

    def ranked(self) -> list[int]:
        """Return the columns not yet listed, by falling screening score."""
        scores = self._forest.screening_scores(self._fit.residuals)
        if self._first_scores is None:
            self._first_scores = scores
        # On few rows the residuals are mostly noise, so shrink towards the first step's scores.
        prior_weight = (_FEW_ROWS / len(self._forest.weights)) ** 2 * (1 - self._fit.score)
        by_score = np.argsort(-(scores + prior_weight * self._first_scores), kind="stable")
        return by_score[self._is_waiting[by_score]].tolist()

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
        pair = self._pairs[((self._products @ weighted.T) ** 2).sum(axis=1).argmax()]
        return pair[self._is_waiting[pair] & ~self._is_copy[pair]].tolist()


def _interacting_pairs(
    forest: HeldOutForest, residuals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs whose product of signs covaries most with the residuals, and those products.

    Among many columns, trees seldom split on both of two that have no effect alone.
    """
    signs = np.sign(forest.ranks[:_MOST_PAIRED])
    signs -= signs.mean(axis=1, keepdims=True)
    signs /= np.maximum(signs.std(axis=1, keepdims=True), 0.1)
    strength = np.zeros((len(signs), len(signs)), np.float32)
    for row in residuals * forest.weights:
        strength += ((signs * row) @ signs.T) ** 2
    pairs = np.transpose(np.triu_indices(len(signs), 1))
    pairs = pairs[np.argsort(-strength[tuple(pairs.T)], kind="stable")[:_N_PAIRS]]
    return pairs, signs[pairs[:, 0]] * signs[pairs[:, 1]]
