"""Running tasks: each once, in parallel, with the results cached on disk until the command succeeds."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, as_completed
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from threading import Lock, RLock
from typing import Any
from weakref import WeakSet

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from surveyrisk.errors import InputError
from surveyrisk.training.fit_cache import FitCache
from surveyrisk.training.thread_pool import create_thread_pool, open_thread_pool

CACHE_DIRECTORY = Path(".surveyrisk/work")
FITTING_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "lightgbm", "optuna", "hdbscan")

Task = tuple[Callable[..., Any], tuple[Any, ...]]
"""A function and its arguments."""

_deferred_keys: ContextVar[set[str] | None] = ContextVar("deferred_keys", default=None)
"""Inside `share_fits`, the keys to evict from the cache when its block ends."""


class _ProgressBar(tqdm):
    """A subclass, so that other users of tqdm keep their lock."""


# The default lock is a process semaphore, which starts a resource tracker and is reported as leaked after Ctrl-C.
_ProgressBar.set_lock(RLock())


@dataclass
class TaskRunner:
    """Runs tasks on local threads or a Dask cluster. By default it uses every core and writes nothing.

    Several threads may call `run` at once. Their tasks share one queue, so at most `workers` are under way.
    """

    workers: int | None = None
    cache_directory: Path | None = None
    client: Any = None
    """A Dask client, to run on its cluster instead of on local threads."""
    show_progress: bool = False
    results: dict[str, Any] = field(default_factory=dict)
    """The result of each task that has succeeded, by its key."""

    def __post_init__(self) -> None:
        self._executor: Executor = (
            self.client.get_executor(pure=False) if self.client else create_thread_pool(self.workers)
        )
        self._futures: WeakSet[Future[Any]] = WeakSet()
        self._queue_lock = Lock()
        self._is_cancelled = False

    def run(self, tasks: dict[str, Task], shared: object = None, title: str = "Fitting") -> dict[str, Any]:
        """Return each task's result, or the exception that it raised, by its key. Equal keys must mean equal results.

        `shared` is a large argument of many tasks, which is sent to a cluster once. `title` labels the progress bar.
        """
        if cache := self._cache:
            for key in tasks:
                if key not in self.results and (result := cache.read(key)) is not None:
                    self.results[key] = result
        pending = {key: task for key, task in tasks.items() if key not in self.results}
        if not pending:
            return {key: self.results[key] for key in tasks}
        errors = {}
        with (
            _ProgressBar(
                desc=title,
                total=len(tasks),
                initial=len(tasks) - len(pending),
                unit="fit",
                leave=False,
                file=sys.__stderr__,
                disable=None if self.show_progress else True,  # None hides it unless `file` is a terminal.
            ) as progress_bar,
            threadpool_limits(1),
            self._submit_tasks(pending, shared) as futures,
        ):
            for future in as_completed(futures):
                key, result = future.result()
                if isinstance(result, Exception):
                    errors[key] = result
                else:
                    self._store_result(key, result)
                progress_bar.update()
        return {key: errors.get(key) or self.results[key] for key in tasks}

    @contextmanager
    def run_in_background[Result](self, function: Callable[[], Result]) -> Iterator[Future[Result]]:
        """Yield the future of `function`, which runs tasks in a thread of its own while the block runs others.

        The block must wait for the future. If it raises, queued tasks are cancelled and the runner accepts no more.
        """
        with open_thread_pool(1) as pool:
            try:
                yield pool.submit(function)
            except BaseException:
                self._is_cancelled = True
                self._cancel_futures(self._futures)
                raise

    def prune_cache(self, keep_results: bool) -> None:
        """Delete the expired cache entries and, unless `keep_results`, the entries that this runner used."""
        if cache := self._cache:
            cache.evict([] if keep_results else self.results)

    @property
    def _cache(self) -> FitCache | None:
        return FitCache(self.cache_directory, compute_code_version()) if self.cache_directory else None

    @contextmanager
    def _submit_tasks(
        self, tasks: dict[str, Task], shared: object
    ) -> Iterator[list[Future[tuple[str, Any]]]]:
        """Yield a future of each task's key and its result or exception, and cancel those left in the queue."""
        # Unlike scattered data, a task's result is recomputed when the worker that held it dies.
        shared_reference = self.client.submit(_return_argument, shared, pure=False) if self.client else shared
        futures = []
        try:
            with self._queue_lock:  # A batch stays contiguous, since its tasks share preprocessing.
                if self._is_cancelled:
                    raise CancelledError
                for key, (function, arguments) in tasks.items():
                    arguments = tuple(shared_reference if value is shared else value for value in arguments)
                    futures.append(self._executor.submit(_run_task, key, function, *arguments))
                self._futures.update(futures)
            yield futures
        finally:
            self._cancel_futures(futures)

    def _cancel_futures(self, futures: Iterable[Future[Any]]) -> None:
        with self._queue_lock:
            for future in futures:
                future.cancel()

    def _store_result(self, key: str, result: Any) -> None:
        self.results[key] = result
        if cache := self._cache:
            cache.write(key, result)


def _run_task(key: str, function: Callable[..., Any], *arguments: Any) -> tuple[str, Any]:
    try:
        return key, function(*arguments)
    except Exception as error:  # noqa: BLE001 (one failing candidate must not discard the others' results)
        return key, error


def _return_argument(value: object) -> object:
    return value


@contextmanager
def open_task_runner(workers: int | None, scheduler: str | None, keep: bool) -> Iterator[TaskRunner]:
    """Yield a command's runner. Its cached results survive a failure, so that the same command resumes.

    `scheduler` is a Dask scheduler's address. With `keep`, the cached results also survive success.
    """
    with _connect_to_cluster(scheduler) if scheduler else nullcontext() as client:
        runner = TaskRunner(workers, CACHE_DIRECTORY, client, show_progress=True)
        yield runner
        if (deferred_keys := _deferred_keys.get()) is None or keep:
            runner.prune_cache(keep)
        else:
            deferred_keys.update(runner.results)


@contextmanager
def share_fits() -> Iterator[None]:
    """Keep the cached results of the commands in the block until it succeeds, so that later ones reuse them."""
    keys: set[str] = set()
    with _deferred_keys.set(keys):
        yield
    if keys:
        FitCache(CACHE_DIRECTORY, compute_code_version()).evict(keys)


@contextmanager
def _connect_to_cluster(scheduler: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "scheduler= needs Dask. Install the `cluster` extra: uv sync --extra cluster"
        ) from None
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(scheduler, timeout=10))
            client.wait_for_workers(1, timeout=60)
            versions = set(client.run(compute_code_version).values())
        except (OSError, ValueError, ImportError) as error:
            raise InputError(
                f"no Dask scheduler with a worker that has surveyrisk answers at {scheduler}. "
                "Start them, or leave scheduler= out."
            ) from error
        if versions != {compute_code_version()}:
            raise InputError(
                f"the workers at {scheduler} have another version of surveyrisk or its libraries. Install the same."
            )
        yield client


@cache
def compute_code_version() -> str:
    """Return a digest of this package's source and of the versions of the libraries that fit models."""
    import xgboost  # Its distribution is named xgboost or xgboost-cpu, depending on the platform.

    source = b"".join(file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py")))
    versions = [xgboost.__version__, *map(version, FITTING_LIBRARIES)]
    return hashlib.sha256(source + repr(versions).encode()).hexdigest()
