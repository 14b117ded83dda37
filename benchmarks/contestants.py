"""Time one implementation on one workload, in a process of its own; print a JSON line per seed.

Each gets its default settings and two cores, and is warmed up on a tiny table first.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
import warnings

import numpy as np

RATE = 0.1  # of false discoveries
R_SCRIPT = """
table <- read.csv(commandArgs(TRUE)[1], header = FALSE, colClasses = "numeric")
y <- if (commandArgs(TRUE)[2] == "f") table[[1]] else factor(table[[1]])
set.seed(as.integer(commandArgs(TRUE)[3]))
invisible(loadNamespace("ranger"))
seconds <- system.time(result <- Boruta::Boruta(table[-1], y, num.threads = 2))[["elapsed"]]
cat(seconds, as.integer(result$finalDecision == "Confirmed"))
"""


def selector(name, is_regression, seed, n_jobs=2):
    """Return an unfitted scikit-learn style selector."""
    if name == "bankai-boruta":
        from bankai_boruta import BankaiBoruta

        return BankaiBoruta(random_state=seed)
    if name == "BorutaPy":
        from boruta import BorutaPy
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        forest = RandomForestRegressor if is_regression else RandomForestClassifier
        return BorutaPy(forest(max_depth=5, n_jobs=n_jobs), n_estimators="auto", random_state=seed)
    from sklearn_boruta_metrics import BorutaSelector

    options = {"ours, one job": {"n_jobs": 1}, "ours, fdr": {"fdr": RATE}}.get(name, {})
    task = "regression" if is_regression else "classification"
    return BorutaSelector(task=task, random_state=seed, **{"n_jobs": n_jobs, **options})


def select(name, X, y, seed):
    """Return the seconds that a fit takes, and the mask of the confirmed columns."""
    if name == "R Boruta":
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            np.savetxt(file.name, np.c_[y, X], delimiter=",")
            command = [
                "Rscript",
                "-e",
                R_SCRIPT.strip().replace("\n", ";"),
                file.name,
                y.dtype.kind,
                str(seed),
            ]
            seconds, *mask = subprocess.check_output(command, text=True).split()
        return float(seconds), np.array(mask) == "1"
    if name == "IPSS":
        from ipss import ipss

        start = time.perf_counter()
        q_values = ipss(X, y, n_jobs=2)["q_values"]
        seconds = time.perf_counter() - start
        return seconds, np.array([q_values.get(column, 1) <= RATE for column in range(X.shape[1])])
    if name == "boruta-fru":
        import boruta_fru
        import pandas as pd

        X = pd.DataFrame(X).rename(columns=str)
        y = pd.Series(y) if y.dtype.kind == "f" else pd.Series(y.astype(str), dtype="category")
        model = boruta_fru.Boruta(seed=seed, threads=2)
    else:
        model = selector(name, y.dtype.kind == "f", seed)
    start = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - start
    if name == "boruta-fru":
        return seconds, np.array(["Confirmed" in str(row) for row in model.final_decision()])
    return seconds, model.support_


def score(mask, truth):
    found, n_false = int((mask & truth).sum()), int((mask & ~truth).sum())
    return {
        "recall": found / max(truth.sum(), 1),
        "false": n_false,
        "false share": n_false / max(mask.sum(), 1),
        "F1": 2 * found / max(mask.sum() + truth.sum(), 1),
    }


def fits(name, workloads, n_seeds):
    import tables

    if name != "R Boruta":
        y = np.arange(60) % 2
        X = np.random.default_rng(0).random((60, 6)) + np.outer(y, [1, 1, 0, 0, 0, 0])
        select(name, X, y, 0)
    for workload in workloads:
        for seed in range(n_seeds):
            X, y, truth = tables.make(workload, seed)
            seconds, mask = select(name, X, y, seed)
            scores = {} if truth is None else score(mask, truth)
            yield {"workload": workload, "seconds": seconds, **scores}


def wild_fits(name):
    import wild
    from sklearn_boruta_metrics import BorutaSelector

    everything = list(wild.tables(0))
    for place, (table, X, y, _) in enumerate(everything[:40] + everything):
        start = time.perf_counter()
        with contextlib.suppress(ValueError):  # a refusal
            BorutaSelector(n_jobs=2, random_state=0).fit(X, y)
            if place >= 40:  # the first ones load the kernels
                yield {"workload": table, "seconds": time.perf_counter() - start}


def first_fit(name, workload):
    """Count importing, and compiling or loading the cache, but not making the table."""
    import tables

    X, y, _ = tables.make(workload, 0)
    start = time.perf_counter()
    select(name, X, y, 0)
    yield {"workload": workload, "seconds": time.perf_counter() - start}


def grid_search(name, outer_jobs):
    """Search six settings of the final model on five folds. The first search starts the workers."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline

    import tables

    for seed in range(4):
        model = make_pipeline(selector(name, False, seed), LogisticRegression())
        grid = {"logisticregression__C": np.logspace(-3, 2, 6)}
        search = GridSearchCV(model, grid, n_jobs=outer_jobs, refit=False, error_score="raise")
        start = time.perf_counter()
        search.fit(*tables.make("small", seed)[:2])
        if seed:
            yield {"workload": "small", "seconds": time.perf_counter() - start}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    job, *arguments = json.loads(sys.argv[1])
    jobs = {job.__name__: job for job in (fits, wild_fits, first_fit, grid_search)}
    for result in jobs[job](*arguments):
        print(json.dumps(result), flush=True)
