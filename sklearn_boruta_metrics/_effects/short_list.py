"""Cut a selection down to the columns that predict best together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._input.dataset import Dataset
from .._input.target import Kind, Target


@dataclass(frozen=True)
class ShortList:
    """What a fit keeps in order to cut a selection to `size` columns, and the covariates."""

    size: int
    covariates: list[int]
    order: list[int]  # the best columns, best first; empty if there was nothing to cut

    def cut(self, support: np.ndarray, ranking: np.ndarray, at_least: int = 0) -> np.ndarray:
        """Return the mask of the best of the selected columns. Past `order`, rank decides."""
        priority = ranking.copy()
        priority[self.order] = np.arange(-len(self.order), 0)
        by_priority = np.argsort(priority, kind="stable")
        is_counted = support.copy()
        is_counted[self.covariates] = False
        size = max(self.size, at_least - len(self.covariates))
        mask = support.copy()
        mask[by_priority[is_counted[by_priority]][size:]] = False
        return mask


def check_target(target: Target) -> None:
    """Refuse a y that only a callable importance understands."""
    if target.kind is Kind.OPAQUE:
        raise ValueError(
            "max_features has to predict y, so y must hold amounts, classes, or events and times. "
            f"Got shape {target.given.shape} and dtype {target.given.dtype}. Set it to None."
        )


def make_short_list(data: Dataset, tiers: Sequence[np.ndarray], size: int, seed: int) -> ShortList:
    """Prepare to keep `size` columns.

    `tiers` are masks of the columns that may come to be selected, by falling evidence.
    """
    covariates = data.covariates
    n_candidates = len(np.setdiff1d(np.flatnonzero(np.any(tiers, axis=0)), covariates))
    order = []
    if n_candidates > size:
        order = best_first(data, tiers, covariates, size, seed, is_final=True)
    return ShortList(size, covariates.tolist(), order)


def make_shortest_list(data: Dataset, support: np.ndarray, seed: int) -> ShortList:
    """Prepare to keep as few of the selected columns as predict as well as all of them."""
    from .ordering import order_until_enough  # it imports Numba

    covariates = data.covariates.tolist()
    columns = np.setdiff1d(np.flatnonzero(support), covariates).tolist()
    order, size = order_until_enough(data, columns, covariates, seed)
    return ShortList(size, covariates, order)


def best_first(
    data: Dataset,
    tiers: Sequence[np.ndarray],
    covariates: np.ndarray,
    size: int,
    seed: int,
    is_final: bool = False,
) -> list[int]:
    """Return up to `size` columns, tier by tier, each adding the most to those before it."""
    from .ordering import order_columns  # it imports Numba

    order: list[int] = []
    for tier in tiers:
        given = [*covariates.tolist(), *order]
        columns = np.setdiff1d(np.flatnonzero(tier), given).tolist()
        order += order_columns(data, columns, given, size - len(order), seed, is_final)
    return order
