"""Print the tables of docs/performance.md: all of them, or those named on the command line."""

import argparse
import sys
import warnings

import tables
from against_peers import avx2, grid, selection, signals, speed, start
from interfaces import importances, inputs
from metrics import bootstrap, coverage, false_alarms, metrics
from real_data import real, versus_r
from scale import scale

SECTIONS = {
    section.__name__: section
    for section in (
        speed,
        grid,
        start,
        avx2,
        selection,
        signals,
        real,
        versus_r,
        scale,
        inputs,
        importances,
        metrics,
        bootstrap,
        coverage,
        false_alarms,
    )
}


def markdown(rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, ["---"] * len(names), *([row.get(name, "") for name in names] for row in rows)]
    return "\n".join(
        "| "
        + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in line)
        + " |"
        for line in lines
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(names) - set(SECTIONS):
        parser.error(f"no section named {unknown.pop()}")
    if not (tables.SHARED / "workloads.py").exists() and set(names) - {
        "scale",
        "inputs",
        "metrics",
        "bootstrap",
        "coverage",
        "false_alarms",
        "signals",
    }:
        sys.exit("Set BORUTA_BENCHMARK_DATA to the directory that holds workloads.py and data/.")
    warnings.simplefilter("ignore")
    for name in names:
        print(
            f"\n## {name}\n\n{SECTIONS[name].__doc__}\n\n{markdown(list(SECTIONS[name]()))}",
            flush=True,
        )
