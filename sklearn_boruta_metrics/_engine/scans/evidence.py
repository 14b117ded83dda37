"""Gather the exact evidence: scan the target, look behind what is clear, and search for sets."""

import math

import numpy as np

from ..._input.target import Kind, Target
from .. import sizing
from ..binned import BinnedTable
from ..covariates import Covariates
from .interactions import Search
from .residuals import Residual
from .scanner import Scanner
from .scans import Scans
from .views import RESIDUAL_PRICE, SIDE_PRICE, Packer, View, spread_of, views_of

_CLEAR_MARGIN = 10.0
_PEELS = 4
_PRODUCT_COLUMNS = 3


def clear_score(n_columns: int) -> float:
    """Return the score that luck gives any of so many columns in about one table in 700."""
    return 2 * math.log(max(n_columns, 5)) + _CLEAR_MARGIN


def gather_evidence(
    table: BinnedTable,
    usable: np.ndarray,
    target: Target,
    weights: np.ndarray,
    covariates: Covariates | None,
) -> Scans:
    """Return the scans, with every look that the columns have had."""
    views = views_of(target)
    packer = Packer(target, views, weights, covariates)
    scans = Scans(Scanner(table, packer.scale), usable, covariates.freedom if covariates else 1.0)
    if not usable.any():
        return scans

    by_view = scans.look_at(views, packer)
    main = [place for place, view in enumerate(views) if view.is_main]
    main.sort(key=lambda place: -by_view[place].max())
    residuals = [
        Residual(table, packer, views[place], by_view[place])
        for place in main[: sizing.EXPLAINED_VIEWS]
    ]
    _look_behind(scans, residuals, packer, target.kind)
    for residual in residuals:
        _search(scans, residual, packer, target.kind)
    _look_behind(scans, residuals, packer, target.kind)
    return scans


def _look_behind(scans: Scans, residuals: list[Residual], packer: Packer, kind: Kind) -> None:
    """Scan what the clear columns leave unexplained, for as long as that makes more of them."""
    clear = clear_score(len(scans.columns))
    for _ in range(_PEELS):
        if (scans.scores[scans.columns] > clear).all():
            return
        has_order = np.flatnonzero((scans.scores > clear) & ~scans.table.is_category)
        leading = _best_first(scans, has_order)[:_PRODUCT_COLUMNS]
        residuals = [residual for residual in residuals if residual.peel(clear, leading)]
        if not residuals:
            return
        views = [View(each.values, each.price + RESIDUAL_PRICE) for each in residuals]
        if kind is Kind.AMOUNTS:
            views += [View(spread_of(view.values), view.price + SIDE_PRICE) for view in views]
        for residual, scores in zip(residuals, scans.look_at(views, packer), strict=False):
            residual.scores = scores


def _search(scans: Scans, residual: Residual, packer: Packer, kind: Kind) -> None:
    """Give each column that is not yet clear the score of a clear interaction, if it has one."""
    clear, is_filled = clear_score(len(scans.columns)), scans.table.is_filled
    is_sought = np.zeros(len(is_filled), np.bool_)
    is_sought[scans.columns] = scans.scores[scans.columns] <= clear
    if not (is_sought & is_filled).any():
        return
    columns = _best_first(scans, scans.columns)
    if kind is Kind.SURVIVAL:
        # A real effect is larger among rows that are followed for longer, so whatever drives the
        # censoring would seem to interact with it.
        columns = columns[is_sought[columns]]
    elif packer.covariates is not None:
        columns = np.concatenate([packer.covariates.columns, columns])
    search = Search(scans.table, residual.values, packer.weights, columns[is_filled[columns]])
    found = search.scores(is_sought, clear + residual.price, pairs_only=kind is Kind.SURVIVAL)
    scores = np.maximum(scans.scores, found - residual.price)
    scans.scores[scans.columns] = scores[scans.columns]


def _best_first(scans: Scans, columns: np.ndarray) -> np.ndarray:
    return columns[np.argsort(-scans.scores[columns], kind="stable")]
