"""Gather the exact evidence: scan the target, look behind what is clear, and search for sets."""

import math
from itertools import product

import numpy as np

from ..._input.target import Kind, Target
from .. import sizing
from ..binned import BinnedTable
from ..covariates import Covariates
from ..lanes import WIDTH
from .interactions import Search
from .residuals import Residual, heights
from .scans import Scans
from .views import RESIDUAL_PRICE, SIDE_PRICE, Packer, View, spread_of, views_of

_PEELS = 4
_PRODUCT_COLUMNS = 3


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
    # In blocks that we cut ourselves, a real effect that varies from place to place, as longitude's
    # does, would be taken for luck.
    subjects = None if "groups" in target.inferred else target.groups
    scans = Scans(table, usable, covariates.freedom if covariates else 1.0, subjects)
    if not usable.any():
        return scans

    by_view = scans.look_at(views, packer)
    main = [place for place, view in enumerate(views) if view.is_main]
    main.sort(key=lambda place: -by_view[place].max())
    residuals = [
        Residual(table, packer, views[place], by_view[place])
        for place in main[: sizing.EXPLAINED_VIEWS]
    ]
    if target.kind is Kind.SURVIVAL:
        # A real effect is larger among rows that are followed for longer, so whatever drives the
        # censoring would seem to bear on any clear column's residual or interactions.
        _search(scans, residuals[0], packer, unclear_pairs_only=True)
        return scans

    with_spread = target.kind is Kind.AMOUNTS
    _look_behind(scans, residuals, packer, with_spread)
    for residual in residuals:
        _search(scans, residual, packer, unclear_pairs_only=False)
    for place in main[len(residuals) : sizing.searched_views(table.n_rows, table.n_columns)]:
        whole = Residual(table, packer, views[place], by_view[place])
        _search(scans, whole, packer, unclear_pairs_only=False)
    _look_behind(scans, residuals, packer, with_spread)
    _look_beside(scans, residuals, packer)
    _mark_kin(scans)
    return scans


def _look_behind(
    scans: Scans, residuals: list[Residual], packer: Packer, with_spread: bool
) -> None:
    """Scan what the clear columns leave unexplained, for as long as that makes more of them."""
    for _ in range(_PEELS):
        if not len(scans.unclear()):
            return
        leading = _partners(scans)[:_PRODUCT_COLUMNS]
        residuals = [residual for residual in residuals if residual.peel(scans.clear, leading)]
        if not residuals:
            return
        views = [View(each.values, each.price + RESIDUAL_PRICE) for each in residuals]
        if with_spread:
            views += [View(spread_of(view.values), view.price + SIDE_PRICE) for view in views]
        for residual, scores in zip(residuals, scans.look_at(views, packer), strict=False):
            residual.scores = scores


def _look_beside(scans: Scans, residuals: list[Residual], packer: Packer) -> None:
    """Scan for columns that change a clear column's slope, and keep the views that show one."""
    partners, sought = _partners(scans)[: WIDTH // len(residuals)], scans.unclear()
    if not (len(partners) and len(sought)):
        return
    pairings = list(product(partners, residuals))
    price = 2 * math.log(len(pairings))

    def view(partner: int, residual: Residual) -> View:
        return View(heights(scans.table, partner) * residual.values, price)

    packed = np.vstack([packer.pack([view(*pairing)]) for pairing in pairings])
    scores = scans.peek(packed, sought) - price
    if useful := set(scores.argmax(axis=1)[scores.max(axis=1) > scans.clear]):
        scans.look_at([view(*pairings[place]) for place in sorted(useful)], packer)


def _mark_kin(scans: Scans) -> None:
    """Mark the columns that resemble a clear one. If they count, it is beside that one."""
    partners, sought = _partners(scans)[:WIDTH], scans.unclear()
    if len(partners) and len(sought) and len(scans.columns) > sizing.FOREST_COLUMNS[0]:
        bins = scans.table.store.take(partners, np.arange(scans.table.n_rows))
        scores = scans.peek(bins, sought).max(axis=1) - 2 * math.log(len(partners))
        scans.is_kin[sought] = scores > scans.clear


def _search(scans: Scans, residual: Residual, packer: Packer, unclear_pairs_only: bool) -> None:
    """Give each column that is not yet clear the score of a clear interaction, if it has one."""
    table, sought = scans.table, scans.unclear()
    if not table.is_filled[sought].any():
        return
    columns = _best_first(scans, sought if unclear_pairs_only else scans.columns)
    if packer.covariates is not None and not unclear_pairs_only:
        columns = np.concatenate([packer.covariates.columns, columns])
    search = Search(table, residual.values, packer.weights, columns[table.is_filled[columns]])
    found = search.scores(sought, scans.clear + residual.price, unclear_pairs_only) - residual.price
    scans.scores[scans.columns] = np.maximum(scans.scores, found)[scans.columns]


def _partners(scans: Scans) -> np.ndarray:
    """Return the clear columns that are worth multiplying by, best first."""
    is_chosen = (scans.scores > scans.clear) & scans.table.is_filled & ~scans.table.is_category
    return _best_first(scans, np.flatnonzero(is_chosen))


def _best_first(scans: Scans, columns: np.ndarray) -> np.ndarray:
    return columns[np.argsort(-scans.scores[columns], kind="stable")]
