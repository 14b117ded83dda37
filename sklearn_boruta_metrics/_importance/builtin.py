"""Importances from the built-in engine."""

import numpy as np

from .._boruta.run import Importance, Run
from .._engine.binned import BinnedTable
from .._engine.engine import Engine
from .._engine.forest.evidence import with_forest
from .._engine.forest.forest import Forest
from .._engine.forest.runner import ForestRunner
from .._engine.forest.sampling import Sampler
from .._engine.scans.evidence import gather_evidence
from .._input.dataset import Dataset
from .._input.fingerprint import fingerprint
from .._input.target import Kind
from .._rows.residuals import Residualiser
from .._rows.structure import RowStructure
from .relative import RelativeImportance


def built_in_importance(
    data: Dataset,
    structure: RowStructure,
    *,
    measure: str,
    entropy: bool,
    n_trees: int | None,
    n_jobs: int,
) -> Importance:
    """Bin the table, and set up the forest alone or, for "auto", with the exact scans."""
    target, covariates, weights = data.target, data.covariates, data.relative_weights
    residualiser = Residualiser(data, structure)
    binned = BinnedTable(data.table, structure, residualiser, n_jobs)
    usable = binned.usable
    usable[covariates] = False

    # A forest would find that whatever drives the censoring interacts with every real effect.
    runner, is_alone = None, measure != "auto"
    if target.kind is not Kind.SURVIVAL:
        sampler = Sampler(target, residualiser if len(covariates) else None, is_alone)
        forest = Forest(measure != "impurity", entropy, sampler.n_classes)
        runner = ForestRunner(binned, sampler, forest, weights, n_trees, is_alone)

    importance: Importance
    if runner is not None and is_alone:
        importance = ForestImportance(runner, covariates)
    else:
        evidence = gather_evidence(binned, usable, data, structure, residualiser)
        scores = evidence.scores
        if runner is not None:
            scores = with_forest(evidence, runner, covariates)
        importance = Engine(evidence.scans, scores)
    importance.usable = usable
    importance.fingerprint = fingerprint(*binned.store[1:], binned.is_category, binned.codes)
    return importance


class ForestImportance(RelativeImportance):
    """The forest's own scores."""

    releases_gil = True

    def __init__(self, runner: ForestRunner, covariates: np.ndarray) -> None:
        self.runner, self.covariates = runner, covariates

    def seconds(self, run: Run) -> float:
        """Guess how long a run takes."""
        return self.runner.seconds(2 * len(run.columns))

    def measure(self, run: Run) -> np.ndarray:
        """Score one run."""
        seen = np.concatenate([self.covariates, run.columns])
        return self.runner.importances(run._replace(columns=seen))[len(self.covariates) :]
