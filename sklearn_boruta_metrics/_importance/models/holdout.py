"""Set rows aside from a fit."""

from collections.abc import Sequence

import numpy as np


def hold_out(
    units: np.ndarray, classes: Sequence[np.ndarray], every: int, rng: np.random.Generator
) -> np.ndarray:
    """Mark the rows of one unit in `every`, leaving each class of each output to train on.

    A unit is a group or, without groups, a row; then a like share of each class is marked.
    """
    distinct, units = np.unique(units, return_inverse=True)
    order = rng.permutation(len(distinct))
    if len(distinct) == len(units) and len(classes):
        first_output = classes[0][np.argsort(units)]
        order = order[np.argsort(first_output[order], kind="stable")]
    is_held_out = np.zeros(len(order), np.bool_)
    is_held_out[order[1::every]] = True
    for labels in classes:
        for unseen in np.setdiff1d(labels, labels[~is_held_out[units]]):
            is_held_out[units[np.argmax(labels == unseen)]] = False
    if not is_held_out.any():
        raise ValueError(
            "No rows can be held out without hiding a class from the estimator. Merge the "
            "rarest classes of y."
        )
    return is_held_out[units]
