"""Importances from the built-in engine."""

import numpy as np

from .._boruta.run import Importance, Run
from .._engine.engine import Engine
from .._input.fingerprint import fingerprint


class EngineImportance(Importance):
    """Hands each run to the engine."""

    releases_gil = True

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.usable = engine.table.bins.max(axis=1) > 0
        self.fingerprint = fingerprint(engine.table.bins, engine.table.codes)

    def seconds(self, run: Run) -> float:
        """Guess how long a run takes."""
        return self.engine.seconds(len(run.columns))

    def __call__(self, run: Run) -> np.ndarray:
        """Score one run."""
        return self.engine.importances(run)
