"""Recognise data, so that a warm start goes on only with the same."""

import zlib
from typing import Any

import joblib
import numpy as np


def fingerprint(*parts: Any) -> tuple[object, ...]:
    """Return something small that is equal for equal parts."""
    return tuple(
        # A checksum reads a big array several times faster than joblib's hash.
        (part.shape, zlib.crc32(np.ascontiguousarray(part).ravel().data))
        if isinstance(part, np.ndarray) and part.dtype.kind in "biuf"
        else joblib.hash(part)
        for part in parts
    )
