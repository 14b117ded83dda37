"""Turn a finished loop into a choice of columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.exceptions import NotFittedError

from .decision import CONFIRMED, TENTATIVE
from .loop import Boruta
from .significance import q_values, runs_for_rate


@dataclass(frozen=True)
class Selection:
    """The evidence from which any rule can pick its columns without another run."""

    boruta: Boruta
    covariates: np.ndarray  # positions; they are always picked
    keys: dict[int, float]  # the p-values of columns that name subjects or periods, row by row

    @cached_property
    def p_values(self) -> np.ndarray:
        """Each column's p-value, 1 if it was not tested."""
        p_values, keys = self.boruta.p_values(), list(self.keys)
        p_values[keys] = np.minimum(p_values[keys], list(self.keys.values()))
        return p_values

    @cached_property
    def q_values(self) -> np.ndarray:
        """The lowest false discovery rate at which each column is picked."""
        return q_values(self.p_values, self.boruta.usable)

    def mask(self, fdr: float | None, tentative: str = "drop", at_least: int = 0) -> np.ndarray:
        """Pick by q-value, or else by decision, and top up by rank."""
        decision = self.boruta.decision
        if fdr is not None:
            mask = self.q_values <= fdr
            self._check_enough_shadows(fdr, mask)
        elif tentative == "rough_fix":
            mask = (decision == CONFIRMED) | self.boruta.passes_rough_fix()
        else:
            mask = decision >= (TENTATIVE if tentative == "keep" else CONFIRMED)
        mask[self.covariates] = True
        if (shortfall := at_least - mask.sum()) > 0:
            by_rank = np.argsort(self.boruta.ranking())
            mask[by_rank[~mask[by_rank]][:shortfall]] = True
        return mask

    def tiers(self, fdr: float | None) -> list[np.ndarray]:
        """Return the columns that a short list draws on first, and those that it falls back on."""
        surest = self.mask(fdr)
        return [surest, self.mask(None, "keep") & ~surest]

    def _check_enough_shadows(self, fdr: float, mask: np.ndarray) -> None:
        """Refuse a rate, set after the fit, at which only a lack of shadows leaves a column out."""
        n_runs, n_needed = self.boruta.rules.n_early_runs, runs_for_rate(fdr)
        if n_needed > n_runs and self.boruta.least_counted_p_value in self.p_values[~mask]:
            raise NotFittedError(
                f"With this importance, fdr={fdr} takes the shadows of {n_needed} runs, but the "
                f"fit kept those of {n_runs}. Call fit again, with maxRuns of {n_needed} or more."
            )
