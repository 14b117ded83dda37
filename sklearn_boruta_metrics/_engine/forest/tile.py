"""Lay a piece of the binned table out for the kernels."""

import math
from typing import NamedTuple

import numpy as np

from ..._support.jit import kernel
from ..lanes import WIDTH
from ..layout import aligned_zeros, padded, row_masks

_MIN_PANELS = 4  # so that a column does not always compete with the same others for a split


class Tile(NamedTuple):
    """Some columns of some rows, in two layouts. Rows are padded to a multiple of `WIDTH`."""

    bins: np.ndarray  # (columns, rows): scoring reads 32 rows of a column at once
    panels: np.ndarray  # (panels, rows * WIDTH): growing reads 32 columns of a row at once
    panel_columns: np.ndarray  # (panels, WIDTH): the column in each lane, or -1
    used_lanes: np.ndarray  # per panel: the mask of the lanes that hold a column
    ceilings: np.ndarray  # (panels, WIDTH): the highest threshold that splits each lane
    weights: np.ndarray  # (1, rows)
    weighted_targets: np.ndarray  # (targets, rows): weight times a target between 0 and 1


def lay_out(
    bins: np.ndarray, targets: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> Tile:
    """Partition the columns into panels at random, several times over if there are few panels."""
    n_columns = len(bins)
    per_partition = math.ceil(n_columns / WIDTH)
    n_partitions = math.ceil(_MIN_PANELS / per_partition) if per_partition > 1 else 1
    partitions = np.full((n_partitions, WIDTH * per_partition), -1, np.int32)
    for partition in partitions:
        partition[:n_columns] = rng.permutation(n_columns)
    panel_columns = (
        partitions.reshape(n_partitions, WIDTH, per_partition)
        .swapaxes(1, 2)
        .reshape(-1, WIDTH)
        .copy()
    )

    ceilings = np.maximum(bins.max(axis=1), 1)[panel_columns] - 1
    bins = padded(bins, np.uint8)
    panels = aligned_zeros((len(panel_columns), bins.shape[1] * WIDTH), np.uint8)
    _interleave(bins, panel_columns, panels)
    return Tile(
        bins,
        panels,
        panel_columns,
        row_masks(panel_columns >= 0)[:, 0],
        ceilings,
        padded(weights[None], np.float32),
        padded(targets * weights, np.float32),
    )


@kernel
def _interleave(bins: np.ndarray, panel_columns: np.ndarray, panels: np.ndarray) -> None:
    for panel in range(len(panels)):
        for start in range(0, bins.shape[1], WIDTH):
            for lane in range(WIDTH):
                column = panel_columns[panel, lane]
                if column >= 0:
                    for offset in range(WIDTH):
                        row = start + offset
                        panels[panel, np.uint64(row * WIDTH + lane)] = bins[column, np.uint64(row)]
