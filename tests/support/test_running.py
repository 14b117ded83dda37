"""Kernels stay in bounds, and never outlive their source."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sklearn_boruta_metrics
from helpers import assert_same_fit, fit, thorough

NO_CACHE = """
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

ANY_TABLE = """
import warnings
import numpy as np, pandas as pd
from hypothesis import given, settings, strategies as st
from scipy import sparse
from sklearn_boruta_metrics import BorutaSelector

WEIGHTS = [None, [1e307], [1e-300, 1.0], [1e-60] * 999 + [1.0], [0.0, 5e-324, 1e308, 1.0]]
CELLS = [[0.0], [0.0, 1.0], [np.nan, 1.0], [0.0] * 30 + [-np.inf, np.nan, 1e308], range(999)]

@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([2, 3, 5, 31, 32, 33, 257, 1100]),
    st.sampled_from([1, 2, 3, 5, 31, 33, 70]),
    st.sampled_from(["float64", "float32", "bool", "sparse", "category"]),
    st.sampled_from([2, 5, 200, None, "survival", "outputs"]),
    st.sampled_from(WEIGHTS),
    st.sampled_from([None, 4, 40]),
    st.sampled_from([{}, {"covariates": 0}, {"importance": "permutation", "n_estimators": 9},
                     {"criterion": "entropy"}, {"max_features": 1, "tentative": "keep"}]),
    st.integers(0, 99),
)
def check(n_rows, n_columns, form, n_classes, weights, n_groups, options, seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.choice(CELLS[i], n_rows) for i in rng.integers(5, size=n_columns)])
    y = X[:, :3].argsort(axis=0).argsort(axis=0).sum(axis=1) + rng.random(n_rows)
    if n_classes == "survival":
        y = np.rec.fromarrays([rng.random(n_rows) < 0.6, y])
    elif n_classes == "outputs":
        y = np.c_[y, rng.random(n_rows)]
    elif n_classes:
        y = (y * n_classes // (y.max() + 1)).astype(str)
    if form == "category":
        X = pd.DataFrame(X.astype(str)).radd("level ").astype(form)
    else:
        X = sparse.csr_array(X) if form == "sparse" else X.astype(form)
    weights = weights and np.resize(weights[::-1], n_rows)
    groups = n_groups and rng.integers(n_groups, size=n_rows)
    try:
        selector = BorutaSelector(maxRuns=24, random_state=0, **options).fit(X, y, weights, groups)
    except ValueError as error:
        assert str(error).startswith(("y ", "X ", "groups ", "covariates ", "criterion=",
                                      "importance=", "The event", "sample_weight ")), error
    else:
        assert not np.isnan(selector.pvalues_).any()
        assert np.isfinite(selector.ImpHistory_[:, -3:]).all()
        assert np.isfinite(selector.ImpHistory_[:1, :-3][:, selector.hits_ > 0]).all()

warnings.simplefilter("ignore")
check()
"""


def python(code, cwd=None, **variables):
    environment = os.environ | variables
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.mark.thorough
def test_kernels_compile_on_demand_with_no_cache_and_stay_in_bounds():
    """Both need a compilation from scratch, so they share one."""
    result = python(NO_CACHE + ANY_TABLE, NUMBA_BOUNDSCHECK="1", NUMBA_OPT="1")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("weight", [1e307, 1e-310])
def test_the_scale_of_the_weights_does_not_matter(table, weight):
    assert_same_fit(fit(*table, np.full(300, weight)), fit(*table, np.ones(300)))


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with nothing compiled."""
    original = Path(sklearn_boruta_metrics.__file__).parent
    copy = tmp_path / "source" / original.name
    shutil.copytree(original, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "__init__.py").write_text("")  # spares importing scikit-learn
    return copy


def shuffle_with(package, home, is_zipped):
    path = package.parent
    if is_zipped:
        path = shutil.make_archive(path, "zip", path)
    code = f"""
import sys
sys.path.insert(0, {str(path)!r})
from sklearn_boruta_metrics._rows import shuffles, structure
assert shuffles.__file__.startswith(sys.path[0])
print(shuffles.Shuffler(structure.RowStructure(), 30).donors(7, 0))
"""
    result = python(code, HOME=str(home), XDG_CACHE_HOME=str(home))
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("is_zipped", [False, *thorough(True)])
def test_a_change_to_a_shared_file_recompiles_the_kernels(package, tmp_path, is_zipped):
    before = shuffle_with(package, tmp_path, is_zipped)
    source = package / "_support" / "jit.py"
    source.write_text(source.read_text().replace("1442695040888963407", "144269504088896341"))
    assert shuffle_with(package, tmp_path, is_zipped) != before


@pytest.mark.thorough
def test_a_zip_file_needs_no_writable_home(package):
    # Nobody, not even root, can make a directory inside a file.
    assert shuffle_with(package, package / "__init__.py", is_zipped=True)


def test_nothing_heavy_loads_before_a_fit_which_names_a_disabled_compiler():
    code = """
import sys
import sklearn_boruta_metrics as package
package.regression_report([1, 2], [1, 3]), package.get_scorers(), package.BorutaSelector()
print(sorted({"numba", "llvmlite", "matplotlib"} & set(sys.modules)))
package.BorutaSelector().fit([[0], [1]], [0, 1])
"""
    result = python(code, NUMBA_DISABLE_JIT="1")
    assert result.stdout == "[]\n"
    assert "RuntimeError: NUMBA_DISABLE_JIT is set" in result.stderr
