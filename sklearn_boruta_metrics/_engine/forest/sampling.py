"""Draw the rows and the targets for one run of the built-in forest."""

import numpy as np

from ..._input.target import Kind, Target
from ..._rows.residuals import Residualiser
from ..._statistics.ranks import mid_ranks
from .. import sizing

_STRATA = 8  # of a regression target


class Sampler:
    """Holds y as the forest needs it: class codes, or ranks scaled to run from 0 to 1."""

    def __init__(self, target: Target, covariates: Residualiser | None, is_alone: bool) -> None:
        self.outputs = strata = target.values[np.ptp(target.values, axis=1) > 0]
        # A tree treats an amount like two classes: as one target between 0 and 1.
        self.n_classes = max(map(len, target.classes)) if target.kind is Kind.CLASSES else 2
        if target.kind is Kind.AMOUNTS:
            ranks = [mid_ranks(counts)[codes] for codes, counts in target.ties]
            self.outputs = _from_0_to_1(np.array(ranks))
            strata = (self.outputs * (_STRATA - 1) + 0.5).astype(np.int32)
        if covariates is not None:
            plain = self.targets(np.arange(self.outputs.shape[1]), np.random.default_rng(0))
            self.outputs = _from_0_to_1(np.array(list(map(covariates.centred, plain))))
            self.n_classes = 2

        self._n_rows = self.outputs.shape[1]
        self.n_sampled = sizing.sampled_rows(self._n_rows, is_alone)
        if self.n_sampled < self._n_rows:
            sizes = [np.bincount(stratum).astype(np.float32)[stratum] for stratum in strata]
            self._stratum_sizes = np.min(sizes, axis=0)

    def rows(self, rng: np.random.Generator) -> np.ndarray:
        """Return rows in random order. A sample favours rare targets, so no class is lost."""
        if self.n_sampled == self._n_rows:
            return rng.permutation(self._n_rows)
        keys = rng.random(self._n_rows, np.float32) * self._stratum_sizes
        cut = np.partition(keys, self.n_sampled)[self.n_sampled]
        return rng.permutation(np.flatnonzero(keys <= cut))

    def targets(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return targets between 0 and 1. Many classes are split into two sets at random."""
        outputs = self.outputs.take(rows, axis=1)[rng.permutation(len(self.outputs))]
        if self.n_classes == 2:
            return outputs.astype(np.float32)
        n_dichotomies = sizing.n_dichotomies(len(outputs), self.n_classes)
        targets = np.empty((n_dichotomies, len(rows)), np.float32)
        for i, target in enumerate(targets):
            classes = outputs[i % len(outputs)]
            target[:] = (rng.permutation(classes.max() + 1) % 2)[classes]
        return targets


def _from_0_to_1(outputs: np.ndarray) -> np.ndarray:
    outputs = outputs - outputs.min(axis=1, keepdims=True)
    return (outputs / np.maximum(outputs.max(axis=1, keepdims=True), 1e-300)).astype(np.float32)
