"""How every kernel is compiled, and the random numbers that kernels draw."""

import os
import tempfile
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import numba
import numpy as np

# Kernels allocate nothing, so they can do without reference counts, which are atomic and slow.
# With no array expressions, they have no use for Numba's rewrites, which are slow to compile.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
    "_nrt": False,
}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile an entry point on first use; it releases the GIL and is cached on disk."""
    # Numba notices a change only in the kernel's own file, but it names the cache after this.
    function.__qualname__ += f"_{_sources_checksum():08x}"
    try:
        compiled = numba.njit(function, cache=True, nogil=True, **_OPTIONS)
        if numba.extending.is_jitted(compiled):
            _check_writable(compiled.stats.cache_path)  # for a zip file, Numba does not
    except OSError, RuntimeError:
        # No directory is writable. Outside a zip file, NUMBA_CACHE_DIR brings the cache back.
        return numba.njit(function, nogil=True, **_OPTIONS)
    return compiled


def _check_writable(directory: str) -> None:
    os.makedirs(directory, exist_ok=True)
    tempfile.TemporaryFile(dir=directory).close()


@cache
def _sources_checksum() -> int:
    """Sum up every file that compiled code can come from."""
    sources = _sources(files(__name__.partition(".")[0]))
    return zlib.crc32(
        b"".join(code for code in sources if b"@kernel" in code or b"@subroutine" in code)
    )


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=str):
        if entry.name.endswith(".py"):
            yield entry.read_bytes()
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _sources(entry)


def subroutine[F: Callable[..., Any]](function: F) -> F:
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
