from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=0, help="seeds the tests' tables; any should pass")
    parser.addoption("--require-data", action="store_true", help="fail without the public data")
    parser.addoption("--thorough", action="store_true", help="also run the slowest tests")


def pytest_runtest_setup(item):
    if item.get_closest_marker("thorough") and not item.config.getoption("--thorough"):
        pytest.skip("takes --thorough")


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """The tests run side by side, so a library's own threads would only wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def rng(request):
    return np.random.default_rng(request.config.getoption("--seed"))


@pytest.fixture
def table(rng):
    """Eight columns, of which the first two decide the class."""
    X = rng.normal(size=(300, 8))
    return X, (X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=300) > 0).astype(int)


@pytest.fixture
def graded(rng):
    """Columns from useless to strong, so that some stay undecided for long."""
    X = rng.normal(size=(300, 24))
    return X, X[:, :16] @ np.linspace(0.05, 0.6, 16) + rng.normal(size=300)


@pytest.fixture
def data_file(request):
    def path(name):
        if not DATA.is_dir():
            give_up = pytest.fail if request.config.getoption("--require-data") else pytest.skip
            give_up("the public data sets are not beside the checkout")
        return DATA / (name if "." in name else f"{name}.csv.gz")

    return path


@pytest.fixture
def dataset(data_file):
    def read(name, complete=False):
        frame = pd.read_csv(data_file(name), keep_default_na=False, na_values=[""])
        frame = frame.dropna(subset=None if complete else "target")
        return frame.drop(columns="target"), frame["target"]

    return read
