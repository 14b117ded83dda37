"""Share brief work on arrays in memory between threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

# In seconds. joblib checks on its workers every 10 ms, which would slow anything briefer.
BRIEF = 0.1
_WORTH_A_THREAD = 0.004  # less work is mostly Python, for which threads only queue
_BLAS_LOCK = Lock()  # or two fits could restore each other's limit
_thread_pools = cache(ThreadpoolController)


def threads_for(seconds: float, n_jobs: int) -> int:
    """Return how many threads should share work that would take one about so long."""
    return max(min(n_jobs, int(seconds / _WORTH_A_THREAD)), 1)


def in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], n_threads: int
) -> list[Result]:
    """Map a function over some items, with no wait to learn that they are done."""
    if min(n_threads, len(items)) <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, items))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread. Its own would compete with ours, and could change the rounding."""
    with _BLAS_LOCK, _thread_pools().limit(limits=1, user_api="blas"):
        yield
