"""Print every benchmark table, or those named on the command line."""

import argparse
import warnings
from pathlib import Path

import images
from against_peers import (
    avx2,
    grid,
    noise,
    regression_speed,
    selection,
    slow_peers,
    speed,
    start,
    versus_ipss,
    wild_speed,
)
from calibration import calibration, small_p_values
from dependent_rows import (
    copies,
    covariate_cost,
    designed,
    designed_for_models,
    order,
    public_rows,
    row_checks,
    sorting,
)
from interfaces import features, importances, inputs
from known_truth import censoring, confounded, correlated_noise, signals, variations
from linear_signals import hard_signals, wild_regressions
from metrics import bootstrap, coverage, false_alarms, metrics
from real_data import real, versus_r
from scale import scale
from shadow_picture import shadow_picture
from short_list import auto_list, short_list
from wild import wild

SECTIONS = {
    section.__name__: section
    for section in (
        *(speed, regression_speed, wild_speed, slow_peers, grid, start, avx2),
        *(scale, inputs, features, importances),
        *(selection, noise, signals, variations, hard_signals, wild_regressions, real, versus_r),
        *(calibration, small_p_values, versus_ipss, correlated_noise),
        *(designed, designed_for_models, wild, copies, order, sorting, public_rows),
        *(row_checks, covariate_cost, shadow_picture),
        *(confounded, censoring, short_list, auto_list),
        *(metrics, bootstrap, coverage, false_alarms),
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
    parser.add_argument("--images", type=Path, help="save the plots here, such as in docs/images")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section named {unknown.pop()}")
    images.directory = arguments.images
    warnings.simplefilter("ignore")
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}\n\n{SECTIONS[name].__doc__}\n", flush=True)
        if rows := list(SECTIONS[name]()):
            print(markdown(rows), flush=True)
