"""Nothing overflows where NumPy's default integer has 32 bits, as before 2.0 on Windows."""

from types import SimpleNamespace

import numpy as np
import pytest

from sklearn_boruta_metrics._engine import binned
from sklearn_boruta_metrics._rows import series, structure


class NarrowNumPy:
    """NumPy, with that default in the functions that make integers."""

    def __getattr__(self, name):
        return getattr(np, name)

    def arange(self, *bounds, dtype=np.int32):
        return np.arange(*bounds, dtype=dtype)

    def cumsum(self, values, dtype=None):
        return np.cumsum(values, dtype=dtype or values.dtype)

    def empty(self, shape, dtype):
        return np.broadcast_to(dtype(0), shape)  # takes no memory


@pytest.fixture(autouse=True)
def narrow(monkeypatch):
    for module in (binned, series, structure):
        monkeypatch.setattr(module, "np", NarrowNumPy())


def test_the_stretches_of_a_long_series_are_in_order():
    assert (np.diff(structure.cut_stretches(2_000_000)) >= 0).all()


def test_the_means_of_a_long_series_are_in_order():
    means = series._stretch_means(np.arange(1e6)[None], 5000)
    np.testing.assert_allclose(np.diff(means), 200)


def test_offsets_pass_two_billion_cells():
    table = SimpleNamespace(n_rows=10**6, n_columns=3000)
    binned.BinnedTable._allocate(table, np.full(3000, 10**6, np.int32), is_sparse=False)
    assert table.store.starts[-1] == 3 * 10**9
