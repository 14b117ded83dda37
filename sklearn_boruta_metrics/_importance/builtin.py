"""Importances from the built-in engine."""

import numpy as np

from .._boruta.run import Importance, Run
from .._engine.binned import BinnedTable
from .._engine.covariates import Covariates
from .._engine.engine import Engine
from .._engine.forest.forest import Forest
from .._engine.forest.runner import ForestRunner
from .._engine.forest.sampling import Sampler
from .._engine.lanes import WIDTH
from .._engine.scans.evidence import gather_evidence
from .._input.fingerprint import fingerprint
from .._input.table import Table
from .._input.target import Kind, Target

_LEAST_WEIGHT = 1e-9  # of the largest: kernels sum in float32


def built_in_importance(
    table: Table,
    target: Target,
    covariates: np.ndarray,
    *,
    measure: str,
    entropy: bool,
    n_trees: int | None,
    n_jobs: int,
) -> Importance:
    """Bin the table, and set up the forest alone or, for "auto", with the exact scans."""
    weights = np.ones(table.n_rows)
    if target.weights is not None:
        weights = np.maximum(target.weights / target.weights.max(), _LEAST_WEIGHT)
        weights /= weights.mean()
    fit = Covariates(table, covariates, weights) if len(covariates) else None
    binned = BinnedTable(table, target.groups, fit, n_jobs)
    usable = binned.usable
    usable[covariates] = False

    # A forest would find that whatever drives the censoring interacts with every real effect.
    runner, is_alone = None, measure != "auto"
    if target.kind is not Kind.SURVIVAL:
        sampler = Sampler(target, fit, is_alone)
        forest = Forest(measure != "impurity", entropy, sampler.n_classes)
        runner = ForestRunner(binned, sampler, forest, weights, n_trees, is_alone)

    importance: Importance
    if runner is not None and is_alone:
        importance = ForestImportance(runner, covariates)
    else:
        scans = gather_evidence(binned, usable, target, weights, fit)
        importance = EngineImportance(Engine(scans, runner, covariates))
    importance.usable = usable
    importance.fingerprint = fingerprint(*binned.store[1:], binned.is_category, binned.codes)
    return importance


class ForestImportance(Importance):
    """The forest's own scores."""

    releases_gil = True

    def __init__(self, runner: ForestRunner, covariates: np.ndarray) -> None:
        self.runner, self.covariates = runner, covariates

    def seconds(self, run: Run) -> float:
        """Guess how long a run takes."""
        return self.runner.seconds(2 * len(run.columns), run.effort)

    def __call__(self, run: Run) -> np.ndarray:
        """Score one run."""
        seen = np.concatenate([self.covariates, run.columns])
        return self.runner.importances(run._replace(columns=seen))[len(self.covariates) :]


class EngineImportance(Importance):
    """The forest together with the exact scans."""

    releases_gil = True

    def __init__(self, engine: Engine) -> None:
        self.engine, self.exact = engine, np.sqrt(engine.scans.scores)
        self.runs_per_task = max(WIDTH // max(engine.scans.n_views, 1), 1)

    def seconds(self, run: Run) -> float:
        """Guess how long a run takes."""
        return self.engine.seconds(run)

    def answer(self, runs: list[Run]) -> list[np.ndarray]:
        """Score some runs, whose shadows are scanned together."""
        return self.engine.importances(runs)

    def __call__(self, run: Run) -> np.ndarray:
        """Score one run."""
        return self.answer([run])[0]
