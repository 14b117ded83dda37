"""Scan any columns against any views of the target, under any shuffles."""

from functools import partial

import numpy as np

from ..._statistics import error_rates
from ..._support.jit import read_only
from ..._support.threads import in_threads, threads_for
from ..binned import BinnedTable
from ..lanes import WIDTH
from ..layout import aligned_zeros
from ..store import N_BINS
from . import histograms
from .histograms import ColumnFacts, Workspace

_CELLS_PER_CALL = 2**27  # Ctrl-C has to wait for a kernel


def pass_seconds(table: BinnedTable, n_columns: int) -> float:
    """Guess how long it takes to scan so many columns against 32 lanes."""
    n_cells = len(table.store.bins) / table.n_columns
    return n_columns * (n_cells + 12 * min(n_cells, N_BINS)) * 1e-9


class Scanner:
    """Feeds the histogram kernels, 32 pairings of a view with a shuffle at a time.

    A shadow is a column in another order of rows, which is the same as the column itself against
    the target in the reverse order. So only the target is ever moved. `masses` says how the
    target's variance is spread over the rows, if not evenly. Up to `n_jobs` threads share the work.
    """

    def __init__(
        self, table: BinnedTable, masses: np.ndarray | None = None, n_jobs: int = 1
    ) -> None:
        self.table, self._n_jobs = table, n_jobs
        self._masses = np.full(table.n_rows, 1 / table.n_rows, np.float32)
        if masses is not None:
            self._masses[:] = masses / masses.sum()

    def scan(
        self,
        views: np.ndarray,
        columns: np.ndarray,
        seeds: np.ndarray | None = None,
        scales: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return the two kinds of score, in an array of shape (2, columns, views, shuffles).

        With no `seeds` there is one shuffle, which changes nothing. `scales` multiply the z of each
        column of the table (a row) against each view (a column).
        """
        if seeds is None:
            unshuffled = np.arange(self.table.n_rows, dtype=np.int32)[None]
            return self._scan(views, columns, unshuffled, scales)
        schemes, shuffler = self.table.schemes[columns], self.table.shuffler
        if schemes.min() == schemes.max():
            return self._scan(views, columns, shuffler.takers(seeds, schemes[0]), scales)
        scores = np.empty((2, len(columns), len(views), len(seeds)), np.float32)
        for scheme in np.unique(schemes):
            takers, is_chosen = shuffler.takers(seeds, scheme), schemes == scheme
            scores[:, is_chosen] = self._scan(views, columns[is_chosen], takers, scales)
        return scores

    def trial(
        self, views: np.ndarray, columns: np.ndarray, seeds: np.ndarray, scheme: int
    ) -> np.ndarray:
        """Return the mean squared z of cuts and of bands, shaped as `scan`'s scores are."""
        takers = self.table.shuffler.takers(seeds, scheme)
        return self._scan(views, columns, takers, None, is_trial=True)

    def _facts(self) -> ColumnFacts:
        return ColumnFacts(*(read_only(getattr(self.table, name)) for name in ColumnFacts._fields))

    def _scan(
        self,
        views: np.ndarray,
        columns: np.ndarray,
        takers: np.ndarray,
        scales: np.ndarray | None,
        is_trial: bool = False,
    ) -> np.ndarray:
        n_passes = -(-len(views) * len(takers) // WIDTH)
        n_threads = threads_for(n_passes * pass_seconds(self.table, len(columns)), self._n_jobs)
        scan = partial(self._scan_part, views, takers, scales, is_trial)
        if n_threads == 1:
            return scan(columns)
        parts = np.array_split(columns, min(n_threads, len(columns)))
        return np.concatenate(in_threads(scan, parts, n_threads), axis=1)

    def _scan_part(
        self,
        views: np.ndarray,
        takers: np.ndarray,
        scales: np.ndarray | None,
        is_trial: bool,
        columns: np.ndarray,
    ) -> np.ndarray:
        store, facts = self.table.store.for_kernels(), self._facts()
        views, columns = read_only(views), np.array(columns, np.int64)
        n_bins = facts.n_bins[columns].max(initial=N_BINS)
        work = Workspace(
            targets=aligned_zeros((1, store.n_rows * WIDTH), np.uint8),
            row_masses=read_only(self._masses),
            moments=aligned_zeros((4, WIDTH), np.float32),
            sums=aligned_zeros((n_bins, WIDTH), np.float32),
            masses=np.empty(n_bins),
        )
        means = views.mean(axis=1)
        view_of, shuffle_of = np.divmod(np.arange(len(views) * len(takers)), len(takers))
        lane_scales = np.ones((1 if scales is None else len(columns), WIDTH), np.float32)
        lane_scores = np.empty((2 * len(columns), WIDTH), np.float32)
        scores = np.empty((2 * len(columns), len(view_of)), np.float32)
        step = max(_CELLS_PER_CALL * self.table.n_columns // max(len(store.bins), 1), 1)
        for first in range(0, len(view_of), WIDTH):
            dealt = slice(first, first + WIDTH)
            n_lanes = len(view_of[dealt])
            work.moments[0, :n_lanes] = means[view_of[dealt]]
            histograms.fill_lanes(views, takers, view_of[dealt], shuffle_of[dealt], work)
            histograms.finish_moments(work)
            if scales is not None:
                lane_scales[:, :n_lanes] = scales[np.ix_(columns, view_of[dealt])]
            for start in range(0, len(columns), step):
                histograms.scan(
                    store,
                    facts,
                    columns[start : start + step],
                    lane_scales if scales is None else lane_scales[start : start + step],
                    histograms.NORMAL_SCORES,
                    error_rates.SHAPES,
                    is_trial,
                    work,
                    lane_scores[2 * start :],
                )
            scores[:, dealt] = lane_scores[:, :n_lanes]
        return scores.reshape(len(columns), 2, len(views), len(takers)).swapaxes(0, 1)
