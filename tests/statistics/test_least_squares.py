import numpy as np
import pytest

from sklearn_boruta_metrics._statistics.least_squares import LeastSquares, Terms


@pytest.mark.parametrize("sizes", [(3, 4), (30, 40), (520, 5), (520, 510, 3)])
def test_residuals_are_those_of_a_dense_fit(rng, sizes):
    n_rows = 2500
    terms = [Terms.of_levels(rng.permutation(n_rows) % size) for size in sizes]
    terms.append(Terms(np.zeros((n_rows, 1), int), rng.normal(size=(n_rows, 1)), 1))
    weights, values = rng.uniform(0.2, 2, n_rows), rng.normal(size=(2, n_rows))
    design = np.hstack([each.matrix().toarray() for each in terms])
    gram = design.T * weights @ design + 1e-8 * np.eye(design.shape[1])
    expected = values - (design @ np.linalg.solve(gram, design.T * weights @ values.T)).T

    explained = design @ rng.normal(size=design.shape[1])
    left = LeastSquares(terms, weights).residuals(np.vstack([values, explained, 0 * explained]))
    np.testing.assert_allclose(left[:2], expected, atol=1e-4)
    assert not left[2:].any()


def test_products_are_those_of_the_columns(rng):
    a, b = (
        Terms(np.tile([0, 2], (9, 1)) + rng.integers(2, size=(9, 1)), rng.random((9, 2)), 4)
        for _ in "ab"
    )
    expected = np.einsum("ri,rj->rij", a.matrix().toarray(), b.matrix().toarray()).reshape(9, 16)
    np.testing.assert_allclose(a.times(b).matrix().toarray(), expected)
