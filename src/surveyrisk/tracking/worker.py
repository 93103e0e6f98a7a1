"""Calling MLflow in a child process, which imports it while the command imports its own libraries.

Importing MLflow takes as long as a small training run, and threads cannot import in parallel. Only plain data
crosses the pipe, so neither process imports the other's libraries.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from surveyrisk.errors import InputError
from surveyrisk.tracking.location import get_tracking_uri, is_server

UNUSED_LIBRARIES = ("pandas", "polars", "pyarrow", "scipy")
"""MLflow imports these if it can, which takes a third of its start, but tracking needs none of them."""


class Worker:
    def __init__(self) -> None:
        # -P keeps the user's files off sys.path. In its own session, the process gets no Ctrl-C from the terminal.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        # On one thread, requests stay in order, and an interrupted caller leaves no reply unread.
        self.executor = ThreadPoolExecutor(1)

    def call(self, function_name: str, arguments: tuple[Any, ...]) -> Any:
        result = self.executor.submit(self._send_request, function_name, arguments).result()
        if isinstance(result, InputError):
            raise result
        return result

    def stop(self) -> None:
        self.process.kill()
        self.executor.shutdown(cancel_futures=True)
        with suppress(OSError), self.process:  # Closes the pipes and waits.
            pass

    def _send_request(self, function_name: str, arguments: tuple[Any, ...]) -> Any:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(pickle.dumps((function_name, arguments)))
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            return InputError(
                f"MLflow's process ended with status {self.process.wait()}. Run the command again."
            )


_worker: Worker | None = None


@contextmanager
def start_worker() -> Iterator[None]:
    """Serve `call_store` from a child process in the block, unless one does already or MLflow is imported here."""
    global _worker
    if _worker or "mlflow" in sys.modules:
        yield
        return
    _worker = worker = Worker()
    try:
        yield
    finally:
        _worker = None
        worker.stop()


def call_store(function_name: str, *arguments: Any) -> Any:
    """Return `function(client, *arguments)`, from the worker if there is one. A store's failure is an InputError.

    `function_name` is `MODULE:FUNCTION` in this package, and `client` is the store's MlflowClient.
    """
    return _worker.call(function_name, arguments) if _worker else _call_function(function_name, arguments)


def _call_function(function_name: str, arguments: tuple[Any, ...]) -> Any:
    from surveyrisk.tracking.store import connect_store, translate_mlflow_errors

    with translate_mlflow_errors():
        return resolve_name(f"surveyrisk.tracking.{function_name}")(connect_store(), *arguments)


def _preload_mlflow() -> None:
    """Do all that needs no request. It writes nothing in the project, since the command's input may yet be refused."""
    sys.modules.update(dict.fromkeys(UNUSED_LIBRARIES))  # type: ignore[arg-type]
    for name in ("store", "run_writer", "registry"):
        import_module(f"surveyrisk.tracking.{name}")
    if not is_server():
        for name in ("tracking", "model_registry"):
            import_module(f"mlflow.store.{name}.sqlalchemy_store")
        resolve_name("sqlalchemy.orm:configure_mappers")()
    if not get_tracking_uri():
        resolve_name("surveyrisk.tracking.sqlite:get_empty_database")()
    for name in UNUSED_LIBRARIES:  # An artifact store may need one after all, as HDFS does pyarrow.
        del sys.modules[name]


def _serve_requests() -> None:
    """Answer requests until the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no sessions.
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    gc.disable()  # Imports make many objects and no garbage.
    _preload_mlflow()
    gc.freeze()
    gc.enable()
    with suppress(EOFError, BrokenPipeError):
        while True:
            request = pickle.load(sys.stdin.buffer)
            try:
                result = _call_function(*request)
            except InputError as error:
                result = error
            replies.write(pickle.dumps(result))
            replies.flush()
    os._exit(0)  # Unloading MLflow takes half a second.


if __name__ == "__main__":
    _serve_requests()
