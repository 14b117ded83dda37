"""Arrays that kernels can read a whole vector at a time."""

import math

import numpy as np

from .lanes import WIDTH

_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, int], dtype: type) -> np.ndarray:
    """Allocate on a cache line: a vector that straddles two takes twice as long to move."""
    buffer = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, buffer, offset=-buffer.ctypes.data % _CACHE_LINE)


def padded(array: np.ndarray, dtype: type) -> np.ndarray:
    """Copy a matrix, with zeros that make each row a whole number of vectors long."""
    n_rows = array.shape[1]
    copy = aligned_zeros((len(array), n_rows + -n_rows % WIDTH), dtype)
    copy[:, :n_rows] = array
    return copy


def row_masks(flags: np.ndarray) -> np.ndarray:
    """Pack each row of booleans into masks of `WIDTH` bits."""
    return np.packbits(padded(flags, np.bool_), axis=1, bitorder="little").view("<u4")
