"""Draw the rows and the targets for one run of the built-in forest."""

import numpy as np
from scipy.stats import rankdata

from .._input.target import Kind, Target
from . import sizing

_STRATA = 8  # of a regression target


class Sampler:
    """Holds y as the forest needs it: class codes, or ranks scaled to run from 0 to 1."""

    def __init__(self, target: Target) -> None:
        self.outputs = strata = target.values[np.ptp(target.values, axis=1) > 0]
        # A tree treats an amount like two classes: as one target between 0 and 1.
        self.n_classes = max(map(len, target.classes)) if target.kind is Kind.CLASSES else 2
        if target.kind is Kind.AMOUNTS:
            places = rankdata(self.outputs, axis=1)  # no outlier can sway a rank
            places -= places.min(axis=1, keepdims=True)
            self.outputs = (places / places.max(axis=1, keepdims=True)).astype(np.float32)
            strata = (self.outputs * (_STRATA - 1) + 0.5).astype(np.int32)

        self._n_rows = self.outputs.shape[1]
        self.n_sampled = sizing.sampled_rows(self._n_rows)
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
        """Return targets between 0 and 1. Many classes are split into two random camps."""
        outputs = self.outputs.take(rows, axis=1)[rng.permutation(len(self.outputs))]
        if self.n_classes == 2:
            return outputs.astype(np.float32)
        n_camps = sizing.n_camps(len(outputs), self.n_classes)
        targets = np.empty((n_camps, len(rows)), np.float32)
        for i, target in enumerate(targets):
            classes = outputs[i % len(outputs)]
            target[:] = (rng.permutation(classes.max() + 1) % 2)[classes]
        return targets
