import numpy as np
import pytest

from sklearn_boruta_metrics._statistics.neighbours import nearest_neighbours


@pytest.mark.parametrize(("correlation", "least"), [(0.95, 0.95), (-0.95, 0.95), (0.9, 0.7)])
def test_close_pairs_are_found_as_by_trying_every_pair(rng, correlation, least):
    values = rng.normal(size=(3000, 128))
    values[:300] = correlation * values[300:600] + np.sqrt(1 - correlation**2) * values[:300]
    closeness, nearest = nearest_neighbours(values > 0)
    every_pair = np.abs(np.corrcoef(values > 0) - np.eye(3000))
    assert np.mean(nearest[:600] == every_pair[:600].argmax(axis=1)) > least
    np.testing.assert_allclose(closeness, every_pair[np.arange(3000), nearest], atol=1e-6)
