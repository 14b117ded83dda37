"""Test the coefficients of a multiple regression, whatever the spread and the clustering."""

import numpy as np
from scipy import sparse

_ROUNDING = 1e-12  # a smaller share of a variance is rounding
_MOST_FOLDS = 64


class Regression:
    """Weighted least squares of some targets on some columns. Each is a row of its array.

    Columns that are exact combinations of others share their coefficient, which is the one of
    least norm, so copies do not cancel each other out.

    Parameters
    ----------
    columns, targets : ndarray
        They are centred, and have been multiplied by the roots of the weights.
    n_rows : float
        The effective number, less the terms that were already taken out.
    """

    def __init__(self, columns: np.ndarray, targets: np.ndarray, n_rows: float) -> None:
        gram = columns @ columns.T
        scales = 1 / np.sqrt(np.diag(gram) + 1e-300)
        variances, axes = np.linalg.eigh(gram * scales * scales[:, None])
        is_real = variances > _ROUNDING * variances[-1]
        # `_whitening.T @ columns` is an orthonormal basis of the columns.
        self._whitening = scales[:, None] * axes[:, is_real] / np.sqrt(variances[is_real])
        self._columns, self._share_of_rows = columns, n_rows / columns.shape[1]
        self._degrees = max(n_rows - is_real.sum(), 0)
        self._coefficients = self._whitening @ (self._whitening.T @ (columns @ targets.T))
        self._residuals = targets - self._coefficients.T @ columns
        self._unexplained = _squares(self._residuals) + _ROUNDING * _squares(targets) + 1e-300

    def classical_scores(self) -> np.ndarray:
        """Return Student's t as a squared z, a row per column and a column per target."""
        chance = np.outer(_squares(self._whitening), self._unexplained) + 1e-300
        return self._degrees * np.log1p(self._coefficients**2 / chance)

    def jackknife_scores(self, tested: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Return the same for some columns, with errors from leaving out groups of rows in turn.

        Unlike a sandwich estimate, this still holds where the columns can fit the groups' means.
        """
        n_folds = min(int(groups.max()) + 1, _MOST_FOLDS)
        folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % n_folds
        whitening, identity = self._whitening[tested], np.eye(self._whitening.shape[1])
        changes, shares = [], []
        for rows in np.split(np.argsort(folds), np.cumsum(np.bincount(folds))[:-1]):
            basis = self._whitening.T @ self._columns[:, rows]
            rest = (1 + 1e-9) * identity - basis @ basis.T
            changes.append(whitening @ np.linalg.solve(rest, basis @ self._residuals[:, rows].T))
            shares.append(_squares(whitening @ basis))
        # A coefficient that rests on a few folds has that few degrees of freedom.
        n_used = np.sum(shares, axis=0) ** 2 / (np.square(shares).sum(axis=0) + 1e-300)
        degrees = np.maximum((n_used - 1) * (1 - self._leverage(groups)), 1e-9)[:, None]
        variances = np.square(changes).sum(axis=0) / self._share_of_rows
        squares = self._coefficients[tested] ** 2
        return degrees * np.log1p(squares / (degrees * variances + _ROUNDING * squares + 1e-300))

    def _leverage(self, groups: np.ndarray) -> float:
        """Return the share of the groups' means that the columns would fit by chance."""
        sizes = np.bincount(groups)
        members = sparse.csr_array((sizes[groups] ** -0.5, groups, np.arange(len(groups) + 1)))
        return np.square(self._whitening.T @ (self._columns @ members)).sum() / len(sizes)


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
