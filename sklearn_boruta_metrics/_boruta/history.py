"""The importances that a selection has seen, run by run."""

import numpy as np

STATISTICS = ("mean", "median", "min", "max")


class History:
    """A row of importances per run, NaN once a column is rejected, and the same for the shadows."""

    def __init__(self, n_columns: int) -> None:
        self.is_whole = True
        self._tracked = np.arange(n_columns)
        self._rows: list[np.ndarray] = []
        self._shadow_rows: list[tuple[float, float, float]] = []
        self.statistics = np.full((n_columns, len(STATISTICS)), np.nan)

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, columns: np.ndarray, importances: np.ndarray, of_shadows: np.ndarray) -> None:
        """Record one run."""
        row = np.full(len(self.statistics), np.nan)
        row[columns] = importances
        self._rows.append(row[self._tracked])
        self._shadow_rows.append((of_shadows.max(), of_shadows.mean(), of_shadows.min()))

    def of_columns(self) -> np.ndarray:
        """Return a row per run and a column per tracked column."""
        return np.reshape(self._rows, (len(self), len(self._tracked)))

    def of_shadows(self) -> np.ndarray:
        """Return a row per run: the shadows' max, mean and min."""
        return np.reshape(self._shadow_rows, (len(self), 3))

    def as_array(self) -> np.ndarray:
        """Return both side by side, with -inf in place of NaN."""
        both = np.hstack([self.of_columns(), self.of_shadows()])
        both[np.isnan(both)] = -np.inf
        return both

    def summarise(self) -> None:
        """Bring `statistics` up to date; a column that was never in a run keeps NaN."""
        if not self._rows:
            return
        ordered = self.of_columns()
        ordered.sort(axis=0)
        is_seen = ~np.isnan(ordered)
        count, column = np.maximum(is_seen.sum(axis=0), 1), np.arange(len(self._tracked))
        median = (ordered[(count - 1) // 2, column] + ordered[count // 2, column]) / 2
        mean = np.where(is_seen[0], ordered.sum(axis=0, where=is_seen) / count, np.nan)
        self.statistics[self._tracked] = np.column_stack(
            [mean, median, ordered[0], ordered[count - 1, column]]
        )

    def forget(self, is_settled: np.ndarray) -> None:
        """Keep only the statistics of the columns that will be in no further run."""
        self.is_whole = False
        keep = ~is_settled[self._tracked]
        self._tracked = self._tracked[keep]
        self._rows = [row[keep] for row in self._rows]
