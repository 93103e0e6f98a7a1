"""Threads for work that releases the GIL: fits, predictions and linear algebra."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from joblib import cpu_count
from threadpoolctl import threadpool_limits


def create_thread_pool(workers: int | None) -> Executor:
    """Return a pool of `workers` threads; by default, one for each core."""
    return ThreadPoolExecutor(workers or cpu_count())


@contextmanager
def open_thread_pool(workers: int | None) -> Iterator[Executor]:
    """Yield a pool, with BLAS on one thread. An exception cancels its queued calls, and Ctrl-C waits for none."""
    pool, is_interrupted = create_thread_pool(workers), False
    with threadpool_limits(1):
        try:
            yield pool
        except KeyboardInterrupt:
            is_interrupted = True
            raise
        finally:
            pool.shutdown(wait=not is_interrupted, cancel_futures=True)
