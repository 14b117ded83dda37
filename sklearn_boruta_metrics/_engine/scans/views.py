"""The ways in which a column can bear on the target, each as one number a row."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..._input.hazard import martingale_residuals
from ..._input.target import Kind, Target
from ..covariates import Covariates

# Like a column's shapes, a view pays twice the log of the looks that it adds, over their share.
SIDE_PRICE = 4.0
RESIDUAL_PRICE = 3.0
_MAX_CLASSES = 128  # more are pooled
_ROWS_PER_CODE = 10  # amounts that repeat this often may be the codes of classes
_FREQUENT = 0.25  # the share of the rows that makes a value, such as no claim, stand apart
_TAIL, _ROWS_FOR_TAILS = 2.33, 2500  # the normal score of the last 1%, and rows to give it 25
_WEIGHT_STRATA = 16


class View(NamedTuple):
    """One number a row, and what a look at it costs."""

    values: np.ndarray
    price: float
    is_main: bool = False  # is worth explaining, so that what is left can be looked at too
    family: int | None = None  # the output, for one of its several classes


def views_of(target: Target) -> list[View]:
    """Return the views of every output that varies."""
    if target.kind is Kind.SURVIVAL:
        # Only the mean of this is free of the censoring.
        event, time = target.values
        return [View(martingale_residuals(event, time, target.weights), 0.0, is_main=True)]
    outputs = [values for values in target.values if values.min() < values.max()]
    split = _classes if target.kind is Kind.CLASSES else _amounts
    return [
        view._replace(price=view.price + 2 * math.log(len(outputs)))
        for output, values in enumerate(outputs)
        for view in split(values, output)
    ]


def spread_of(values: np.ndarray) -> np.ndarray:
    """Return each value's squared distance from the middle."""
    return np.square(values - values.mean())


def _classes(codes: np.ndarray, output: int) -> Iterator[View]:
    n_classes = min(codes.max() + 1, _MAX_CLASSES)
    if n_classes == 2:
        yield View(codes == codes[0], 0.0, is_main=True)
        return
    pooled = codes % n_classes
    for code in range(n_classes):
        yield View(pooled == code, 2 * math.log(n_classes), is_main=True, family=output)


def _amounts(values: np.ndarray, output: int) -> Iterator[View]:
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    scores = normal_scores(counts).astype(np.float32)[codes]
    yield View(scores, 0.0, is_main=True)
    if len(counts) == 2:
        return
    yield View(spread_of(scores), SIDE_PRICE)
    if len(codes) >= _ROWS_FOR_TAILS:
        for side in (scores, -scores):
            if side.max() > _TAIL:
                yield View(np.maximum(side - _TAIL, 0), SIDE_PRICE + 2)
    if counts.max() > _FREQUENT * len(codes):
        is_other = np.arange(len(counts)) != counts.argmax()
        among_others = normal_scores(counts * is_other)
        among_others -= np.average(among_others[is_other], weights=counts[is_other])
        yield View(np.where(is_other, among_others, 0)[codes], SIDE_PRICE)
        yield View(is_other[codes], SIDE_PRICE)
    if len(counts) <= min(_MAX_CLASSES, len(codes) / _ROWS_PER_CODE):
        for view in _classes(codes, output):
            yield view._replace(price=view.price + SIDE_PRICE / 2, is_main=False)


def normal_scores(counts: np.ndarray) -> np.ndarray:
    """Score distinct values, given in order with their counts, by their middle rank."""
    return ndtri((np.cumsum(counts) - counts / 2 + 0.5) / (counts.sum() + 1))


class Packer:
    """Turns views into bytes, with the weights and the covariates applied.

    Attributes
    ----------
    masses : ndarray of shape (rows,) or None
        Each row's share of a view's variance, as far as a column could foresee it without bearing
        on y: through the censoring, or through weights that y does not explain.
    """

    def __init__(
        self, target: Target, views: list[View], weights: np.ndarray, covariates: Covariates | None
    ) -> None:
        self.weights, self.covariates = weights, covariates
        self._dither = np.random.default_rng(0).random(len(weights), np.float32)
        masses = np.square(weights)
        if target.weights is not None:
            for strata in _strata(target):
                masses /= (np.bincount(strata, masses) / np.maximum(np.bincount(strata), 1))[strata]
        if target.kind is Kind.SURVIVAL:
            # A row that is censored early says little. Its variance is half of event plus hazard.
            exposure = target.values[0] - views[0].values / 2
            masses *= exposure + np.square(views[0].values - self.centred(views[0].values))
        self.masses = masses if np.ptp(masses) > 1e-6 * masses.max() else None

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Return a view less its weighted mean, or less what the covariates explain."""
        if self.covariates is not None:
            return self.covariates.residuals(values[None].astype(np.float64))[0]
        return values - np.einsum("i,i", values, self.weights) / len(values)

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
