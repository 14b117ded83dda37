"""Views of the target: transformations of it, such as its ranks, whose mean a column may shift."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from ..._input.dataset import Dataset
from ..._input.target import Kind, Target
from ..._rows.residuals import Residualiser
from ..._statistics.error_rates import (
    CODE_VIEW,
    RESIDUAL_VIEW,
    SIDE_VIEW,
    TAIL_VIEW,
    multiplicity_penalty,
)
from ..._statistics.hazard import martingale_residuals
from ..._statistics.ranks import normal_scores
from .. import sizing

_MAX_CLASSES = 128  # more are pooled
_ROWS_PER_CODE = 10  # amounts that repeat this often may be the codes of classes
_FREQUENT = 0.25  # the share of the rows that makes a value, such as no claim, stand apart
_TAIL, _ROWS_FOR_TAILS = 2.33, 2500  # the normal score of the last 1%, and rows to give it 25
_WEIGHT_STRATA = 16


class View(NamedTuple):
    """One number a row, and the penalty on any score against it."""

    values: np.ndarray
    penalty: float
    is_main: bool = False  # its residuals are scanned too, and searched for interactions
    family: int | None = None  # the output, for one of its several classes
    events: np.ndarray | None = None  # for survival, those that it counts
    slot: Hashable = None  # unless None, a later view in the same slot replaces it


def views_of(data: Dataset) -> list[View]:
    """Return the views of every output that varies."""
    target = data.target
    if target.kind is Kind.SURVIVAL:
        event, time = target.values
        return [_hazard(event, time, data.weights, 0.0)._replace(is_main=True)]
    if target.kind is Kind.CLASSES:
        varying = [codes for codes in target.values if codes.min() < codes.max()]
        outputs = [_classes(codes, output) for output, codes in enumerate(varying)]
    else:
        outputs = [_amounts(*ties, output) for output, ties in enumerate(target.ties)]
    penalty = multiplicity_penalty(len(outputs))
    return [view._replace(penalty=view.penalty + penalty) for views in outputs for view in views]


def period_views(data: Dataset) -> list[View]:
    """Return survival in the earlier and the later half of the events, where hazards may cross."""
    event, time = data.target.values
    is_early = time <= np.median(time[event > 0])
    periods = [event * is_early, event * ~is_early]
    return [_hazard(each, time, data.weights, SIDE_VIEW) for each in periods if periods[1].any()]


def local_views(views: list[View], residualiser: Residualiser, kind: Kind) -> list[View]:
    """Return how the main views depart from their subject's level or their trend.

    There are far more such departures than subjects or stretches, so they hold more evidence.
    """
    main = [view for view in views if view.is_main][: sizing.EXPLAINED_VIEWS]
    local = residualiser.stationary if kind is Kind.AMOUNTS else residualiser.local
    return [
        View(local(view.values[None].astype(np.float64), number)[0], view.penalty + RESIDUAL_VIEW)
        for number in range(residualiser.n_groupings)
        for view in main
    ]


def spread_of(values: np.ndarray) -> np.ndarray:
    """Return each value's squared distance from the middle."""
    return np.square(values - values.mean())


def _hazard(
    event: np.ndarray, time: np.ndarray, weights: np.ndarray | None, penalty: float
) -> View:
    # Only the mean of this is free of the censoring.
    return View(martingale_residuals(event, time, weights), penalty, events=event)


def _classes(codes: np.ndarray, output: int) -> Iterator[View]:
    n_classes = min(codes.max() + 1, _MAX_CLASSES)
    if n_classes == 2:
        yield View(codes == codes[0], 0.0, is_main=True)
        return
    pooled = codes % n_classes
    # Any column that is odd in its row would seem to predict a class of one.
    counts = np.bincount(pooled.astype(np.intp))
    shown = np.flatnonzero(counts >= (2 if counts.max() > 1 else 1))
    for code in shown:
        family = output if len(shown) > 1 else None
        yield View(pooled == code, multiplicity_penalty(n_classes), is_main=True, family=family)


def _amounts(codes: np.ndarray, counts: np.ndarray, output: int) -> Iterator[View]:
    scores = normal_scores(counts).astype(np.float32)[codes]
    yield View(scores, 0.0, is_main=True)
    if len(counts) == 2:
        return
    yield View(spread_of(scores), SIDE_VIEW)
    if len(codes) >= _ROWS_FOR_TAILS:
        for side in (scores, -scores):
            if side.max() > _TAIL:
                yield View(np.maximum(side - _TAIL, 0), TAIL_VIEW)
    if counts.max() > _FREQUENT * len(codes):
        is_other = np.arange(len(counts)) != counts.argmax()
        among_others = normal_scores(counts * is_other)
        among_others -= np.average(among_others[is_other], weights=counts[is_other])
        yield View(np.where(is_other, among_others, 0)[codes], SIDE_VIEW)
        yield View(is_other[codes], SIDE_VIEW)
    if len(counts) <= min(_MAX_CLASSES, len(codes) / _ROWS_PER_CODE):
        for view in _classes(codes, output):
            yield view._replace(penalty=view.penalty + CODE_VIEW, is_main=False)


class Packer:
    """Turns views into bytes, with the weights and the covariates applied.

    Attributes
    ----------
    masses : ndarray of shape (rows,) or None
        Each row's share of a view's variance, as far as a column could foresee it without bearing
        on y: through the censoring, or through weights that y does not explain.
    """

    def __init__(self, data: Dataset, views: list[View], residualiser: Residualiser) -> None:
        target, weights = data.target, data.relative_weights
        self.weights, self.centred = weights, residualiser.centred
        self._dither = np.random.default_rng(0).random(len(weights), np.float32)
        masses = np.square(weights)
        if data.weights is not None:
            for strata in _strata(target):
                masses /= (np.bincount(strata, masses) / np.maximum(np.bincount(strata), 1))[strata]
        if views[0].events is not None:
            # A row that is censored early says little. Its variance is half of event plus hazard.
            exposure = views[0].events - views[0].values / 2
            masses *= exposure + np.square(views[0].values - self.centred(views[0].values))
        self.masses = masses if np.ptp(masses) > 1e-6 * masses.max() else None

    def pack(self, views: list[View]) -> np.ndarray:
        """Return a row of bytes per view. They are rounded at random, which keeps every mean."""
        packed = np.empty((len(views), len(self.weights)), np.uint8)
        for row, view in zip(packed, views, strict=True):
            values = self.centred(view.values) * self.weights
            values -= values.min()
            row[:] = np.minimum(values * (255.001 / (values.max() or 1)) + self._dither, 255)
        return packed


def _strata(target: Target) -> Iterator[np.ndarray]:
    for values in target.values:
        if target.kind is Kind.CLASSES:
            yield values
        else:
            yield np.sort(values).searchsorted(values) * _WEIGHT_STRATA // len(values)
