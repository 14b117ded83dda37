"""Workers and interruptions."""

import _thread
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.tree import DecisionTreeRegressor

from helpers import assert_same_fit, fit
from sklearn_boruta_metrics._boruta import dispatch
from sklearn_boruta_metrics._engine.forest import evidence as forest_evidence
from sklearn_boruta_metrics._reporting.trace import Trace
from sklearn_boruta_metrics._support import threads


@pytest.fixture
def always_parallel(monkeypatch):
    """Send even the briefest batch to the workers."""
    monkeypatch.setattr(dispatch, "BRIEF", 0)
    monkeypatch.setattr(forest_evidence, "BRIEF", 0)


@pytest.mark.usefixtures("always_parallel")
@pytest.mark.parametrize(
    "settings",
    [{}, {"importance": "impurity", "n_estimators": 50}, {"estimator": DecisionTreeRegressor()}],
)
def test_workers_change_nothing(graded, settings):
    expected = fit(*graded, maxRuns=30, **settings)
    for backend in ("threading", "loky", "multiprocessing"):
        with parallel_config(backend=backend, n_jobs=2):
            assert_same_fit(fit(*graded, maxRuns=30, **settings), expected)


@pytest.mark.parametrize("rows", ["independent", "ordered"])
def test_threads_before_and_within_the_runs_change_nothing(graded, rows, monkeypatch):
    expected = fit(*graded, rows=rows)
    monkeypatch.setattr(threads, "_WORTH_A_THREAD", 1e-9)
    assert_same_fit(fit(*graded, rows=rows, n_jobs=2), expected)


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
    assert scattered == ["Engine"]
    assert_same_fit(selector, expected)


@pytest.mark.usefixtures("always_parallel")
def test_selectors_fit_at_once_without_disturbing_each_other(graded):
    def fit_seed(seed):
        return fit(*graded, random_state=seed, n_jobs=2, n_estimators=300, maxRuns=20)

    with ThreadPoolExecutor(4) as pool:
        for seed, selector in enumerate(list(pool.map(fit_seed, range(4)))):
            assert_same_fit(selector, fit_seed(seed))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_leaves_the_selector_as_it_was(graded, table, n_jobs, request):
    # A shell's background job starts with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    selector = fit(*table, n_jobs=n_jobs)
    before = selector.transform(table[0])
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        selector.set_params(n_estimators=50_000).fit(*graded)
    np.testing.assert_array_equal(selector.transform(table[0]), before)
    assert_same_fit(selector.set_params(n_estimators="auto").fit(*graded), fit(*graded))
