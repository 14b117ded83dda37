"""The importances that a selection has seen, run by run."""

import numpy as np

STATISTICS = ("mean", "median", "min", "max")


class History:
    """Each run's importances, for the columns that were still in play, and for the shadows."""

    def __init__(self, n_columns: int) -> None:
        self.is_whole = True
        self.statistics = np.full((n_columns, len(STATISTICS)), np.nan)
        self._runs: list[tuple[np.ndarray, np.ndarray]] = []
        self._shadow_rows: list[tuple[float, float, float]] = []

    def __len__(self) -> int:
        return len(self._runs)

    def add(self, columns: np.ndarray, importances: np.ndarray, of_shadows: np.ndarray) -> None:
        """Record one run."""
        self._runs.append((columns.astype(np.int32), importances))
        mean = of_shadows.sum() / len(of_shadows)
        self._shadow_rows.append((of_shadows.max(), mean, of_shadows.min()))

    def of_columns(self) -> np.ndarray:
        """Return a row per run and a column per column, NaN where it was not in play."""
        return self.as_array(absent=np.nan)[:, :-3]

    def of_shadows(self) -> np.ndarray:
        """Return a row per run: the shadows' max, mean and min."""
        return np.reshape(self._shadow_rows, (len(self), 3))

    def as_array(self, absent: float = -np.inf) -> np.ndarray:
        """Return both side by side."""
        both = np.full((len(self), len(self.statistics) + 3), absent)
        for row, (columns, importances) in zip(both, self._runs, strict=True):
            row[columns] = importances
        both[:, -3:] = self.of_shadows()
        return both

    def medians(self) -> np.ndarray:
        """Return each column's median importance, as last summarised; -inf if it was in no run."""
        return np.nan_to_num(self.statistics[:, STATISTICS.index("median")], nan=-np.inf)

    def summarise(self) -> None:
        """Bring `statistics` up to date; a column that was never in a run keeps NaN."""
        ordered = self.of_columns()
        ordered.sort(axis=0)
        is_seen = ~np.isnan(ordered)
        seen = np.flatnonzero(is_seen.any(axis=0))
        count = is_seen.sum(axis=0)[seen]
        mean = ordered.sum(axis=0, where=is_seen)[seen] / count
        median = (ordered[(count - 1) // 2, seen] + ordered[count // 2, seen]) / 2
        lowest, highest = ordered[np.zeros_like(count), seen], ordered[count - 1, seen]
        self.statistics[seen] = np.column_stack([mean, median, lowest, highest])

    def forget(self, is_settled: np.ndarray) -> None:
        """Keep only the statistics of the columns that will be in no further run."""
        self.is_whole = False
        self._runs = [
            (columns[~is_settled[columns]], importances[~is_settled[columns]])
            for columns, importances in self._runs
        ]
