"""Workers, interruptions and the compile cache."""

import _thread
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.tree import DecisionTreeRegressor

from helpers import assert_same_fit, fit
from sklearn_boruta_metrics._reporting.trace import Trace


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing"])
@pytest.mark.parametrize(
    "settings",
    [{"n_estimators": 2000}, {"importance": "impurity"}, {"estimator": DecisionTreeRegressor()}],
)
def test_workers_change_nothing(graded, backend, settings):
    with parallel_config(backend=backend, n_jobs=2):
        parallel = fit(*graded, maxRuns=30, **settings)
    assert_same_fit(parallel, fit(*graded, maxRuns=30, **settings))


def test_dask_gets_the_table_once_and_survives_a_killed_worker(graded, monkeypatch):
    distributed = pytest.importorskip("distributed")
    settings = {"n_estimators": 2000, "maxRuns": 40}
    expected, report, scattered = fit(*graded, **settings), Trace.report, []
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster) as client:
        victim, scatter = next(iter(client.run(os.getpid).values())), client.scatter

        def kill_in_third_run(trace, hits):
            if trace._boruta.n_runs == 3:
                os.kill(victim, 9)
            report(trace, hits)

        def record(data, **options):
            scattered.append(type(data).__name__)
            return scatter(data, **options)

        monkeypatch.setattr(Trace, "report", kill_in_third_run)
        monkeypatch.setattr(client, "scatter", record)
        with parallel_config(backend="dask"):
            selector = fit(*graded, **settings)
        assert victim not in client.run(os.getpid).values()
    assert scattered == ["EngineImportance"]
    assert_same_fit(selector, expected)


def test_selectors_fit_at_once_without_disturbing_each_other(graded):
    def fit_seed(seed):
        return fit(*graded, random_state=seed, n_jobs=2, n_estimators=1000, maxRuns=20)

    with ThreadPoolExecutor(4) as pool:
        for seed, selector in enumerate(list(pool.map(fit_seed, range(4)))):
            assert_same_fit(selector, fit_seed(seed))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_leaves_the_selector_as_it_was(graded, table, n_jobs):
    selector = fit(*table, n_jobs=n_jobs)
    before = selector.transform(table[0])
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        selector.set_params(n_estimators=50_000).fit(*graded)
    np.testing.assert_array_equal(selector.transform(table[0]), before)
    assert_same_fit(selector.set_params(n_estimators="auto").fit(*graded), fit(*graded))


def test_the_metrics_load_nothing_heavy():
    code = """
import sys
import sklearn_boruta_metrics as package
package.regression_report([1, 2], [1, 3]), package.get_scorers(), package.BorutaSelector()
assert not {"numba", "llvmlite", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_fit_needs_no_cache_directory_and_compiles_only_what_it_uses():
    code = """
import numba.core.caching, numpy as np
numba.core.caching.CacheImpl._locator_classes = []  # as when no directory is writable
from sklearn_boruta_metrics import BorutaSelector
from sklearn_boruta_metrics._rows import shuffles
from sklearn_boruta_metrics._engine.forest import grow, levels, permutation
X = np.random.default_rng(0).normal(size=(100, 3))
assert BorutaSelector(importance="impurity").fit(X, X[:, 0]).support_[0]
assert len(grow._grow.signatures) == 1 and grow._grow.stats.cache_path is None
assert not any(f.signatures for f in (permutation._score, levels._order, shuffles._copy_groups))
"""
    subprocess.run([sys.executable, "-c", code], check=True)
