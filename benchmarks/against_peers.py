"""Speed and selections beside other Boruta implementations."""

import tempfile

import llvmlite.binding
from scipy.stats import gmean

import peers
import tables

BANKAI = "bankai-boruta"
CAP = 60  # seconds of fitting that a slow peer gets on a workload
SET_UP = 10  # and for importing, warming up and making the table


def _is_regression(workload):
    return tables.make(workload, 0)[1].dtype.kind == "f"


def speed():
    """Seconds per fit, and how many times longer each peer takes."""
    ratios = {name: {} for name in (BANKAI, *peers.SLOW)}
    for workload in (*tables.workloads().SPEED, "madelon"):
        n_seeds = 20 if workload == "small" else 5
        ours = peers.run("fits", "ours", workload, n_seeds).seconds
        row = {"workload": workload, "ours": ours}
        for name in ("ours, one job", *ratios):
            if name == BANKAI and _is_regression(workload):
                row[name] = "cannot"
                continue
            is_slow = name in peers.SLOW
            n_fits = 1 if is_slow and workload != "small" else n_seeds
            result = peers.run(
                "fits", name, workload, n_fits, cap=CAP + SET_UP if is_slow else None
            )
            seconds, more = (CAP, "more than ") if result is None else (result.seconds, "")
            row[name] = f"{more}{seconds:.3g} ({seconds / ours:.{0 if is_slow else 1}f}x)"
            if name in ratios and not (is_slow and workload == "tall"):
                ratios[name][workload] = seconds / ours
        yield row
    means = {name: f"{gmean(list(each.values())):.3g}x" for name, each in ratios.items()}
    yield {"workload": "geometric mean", **means}


def _selections(workloads):
    for workload in workloads:
        n_seeds = 200 if workload.startswith("noise") else 20
        ours, row = peers.run("fits", "ours", workload, n_seeds), {"workload": workload}
        theirs = None if _is_regression(workload) else peers.run("fits", BANKAI, workload, n_seeds)
        for name, result in (("ours", ours), ("bankai", theirs)):
            if result is not None:
                if not workload.startswith("noise"):
                    row |= {
                        f"{name}: F1": f"{result.F1:.3f}",
                        f"{name}: recall": f"{result.recall:.2f}",
                    }
                row |= {f"{name}: false": f"{result['false']:.2f}", f"{name}: s": result.seconds}
        if theirs is not None:
            row["speed-up"] = f"{theirs.seconds / ours.seconds:.1f}x"
        yield row


def selection():
    """Means over 20 seeds (200 for noise); "false" counts noise columns confirmed per fit."""
    standard = tables.workloads()
    return _selections([*standard.SPEED, "madelon", *standard.QUALITY])


def signals():
    """The same on harder kinds of signal."""
    return _selections(tables.SIGNALS)


def grid():
    """Seconds for a GridSearchCV of 30 fits on the small workload."""
    for outer_jobs in (1, 2):
        ours, theirs = (
            peers.run("grid_search", name, outer_jobs).seconds for name in ("ours", BANKAI)
        )
        yield {
            "outer n_jobs": outer_jobs,
            "ours": ours,
            BANKAI: theirs,
            "speed-up": f"{theirs / ours:.1f}x",
        }


def start():
    """Seconds for the first fit of a process, imports included."""
    with tempfile.TemporaryDirectory() as cache:
        for state, workload in (("empty", "madelon"), ("warm", "small")):
            ours = peers.run("first_fit", "ours", workload, NUMBA_CACHE_DIR=cache).seconds
            theirs = peers.run("first_fit", "BorutaPy", workload).seconds
            yield {
                "cache": state,
                "workload": workload,
                "ours": ours,
                "BorutaPy": theirs,
                "speed-up": f"{theirs / ours:.1f}x",
            }


def avx2():
    """Seconds per fit when our kernels may not use AVX-512."""
    if not llvmlite.binding.get_host_cpu_features().get("avx512f"):
        return
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+popcnt"}
    for workload in (*tables.workloads().SPEED, "madelon"):
        n_seeds = 20 if workload == "small" else 5
        wide, narrow = (
            peers.run("fits", "ours", workload, n_seeds, **cpu).seconds for cpu in ({}, target)
        )
        yield {
            "workload": workload,
            "AVX-512": wide,
            "AVX2": narrow,
            "ratio": f"{narrow / wide:.2f}",
        }
