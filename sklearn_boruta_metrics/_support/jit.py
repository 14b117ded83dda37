"""How every kernel is compiled, and the random numbers that kernels draw."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, which are atomic and slow.
# With no array expressions, they have no use for Numba's rewrites, which are slow to compile.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
    "_nrt": False,
}


def kernel(function: F) -> F:
    """Compile an entry point on first use; it releases the GIL and is cached on disk."""
    # Numba notices a change only in the kernel's own file, but it names the cache after this.
    function.__qualname__ += f"_{_sources_checksum():08x}"
    try:
        return numba.njit(function, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:
        # No directory is writable. Setting NUMBA_CACHE_DIR brings the cache back.
        return numba.njit(function, nogil=True, **_OPTIONS)


@cache
def _sources_checksum() -> int:
    """Sum up every file that compiled code can come from."""
    sources = map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))
    return zlib.crc32(
        b"".join(code for code in sources if b"@kernel" in code or b"@subroutine" in code)
    )


def subroutine(function: F) -> F:
    """Compile a function that only kernels call, as part of each caller."""
    return numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function)


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a read-only view, so that memory maps and plain arrays share one compilation."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


@subroutine
def draw(state: np.uint64, bound: int) -> tuple[np.uint64, int]:
    """Return the next state of a 64-bit congruential generator and an integer below `bound`."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    high_half = state >> np.uint64(32)
    return state, int(np.int64((high_half * np.uint64(bound)) >> np.uint64(32)))
