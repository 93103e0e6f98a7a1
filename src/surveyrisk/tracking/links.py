"""URLs of MLflow's UI: on the team's server, or on the port that `surveyrisk ui` has or would take."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from surveyrisk.tracking.location import (
    get_project_directory,
    get_tracking_uri,
    is_server,
    redact_credentials,
)

HOST, DEFAULT_PORT = "127.0.0.1", 5000
SAVED_VIEW = "surveyrisk"
"""The saved view of an experiment's runs. MLflow's default view shows no metric."""
WORKFLOW_QUERY = "workflowType=machine_learning"
"""Without it, MLflow shows an experiment's GenAI pages."""


def get_runs_page(experiment_id: str) -> str:
    """Return the page of an experiment's scores, which `surveyrisk ui` shows with no need of the saved view."""
    return (
        get_saved_view_page(experiment_id)
        if is_server()
        else f"experiments/{experiment_id}/runs?{WORKFLOW_QUERY}"
    )


def get_saved_view_page(experiment_id: str) -> str:
    return f"experiments/{experiment_id}/runs?{WORKFLOW_QUERY}&viewStateShareKey={SAVED_VIEW}"


def get_run_page(experiment_id: str, run_id: str, artifact: str | None = None) -> str:
    return f"experiments/{experiment_id}/runs/{run_id}{f'/artifacts/{artifact}' if artifact else ''}?{WORKFLOW_QUERY}"


def get_model_page(name: str) -> str:
    return f"models/{quote(name)}"


def format_url(page: str, port: int | None = None) -> str:
    """Return the URL of `page` on the server, or else on the local `port`."""
    origin = (
        redact_credentials(get_tracking_uri(), "").rstrip("/") if is_server() else f"http://{HOST}:{port}"
    )
    return f"{origin}/#/{page}"


def format_link(page: str) -> str:
    """Return the URL of `page`, followed by the command that serves it if nothing does yet."""
    if (port := get_running_port()) or is_server():
        return format_url(page, port)
    last_port = _read_port()
    port = find_free_port(last_port) or last_port
    return f"{format_url(page, port)}  (after `surveyrisk ui{f' port={port}' * (port != DEFAULT_PORT)}`)"


def get_running_port() -> int | None:
    """Return the port of the `surveyrisk ui` that is running in this project, if one is."""
    if not (lock_file := _get_port_file().with_suffix(".lock")).exists():
        return None
    try:
        with FileLock(lock_file, blocking=False):
            return None
    except Timeout:
        return _read_port()


@contextmanager
def publish_port(port: int) -> Iterator[None]:
    """Make `port` the one of this project's links. It counts as running until the block or the process ends."""
    (file := _get_port_file()).parent.mkdir(exist_ok=True)
    file.write_text(str(port))
    with FileLock(file.with_suffix(".lock")):
        yield


def find_free_port(first_port: int) -> int | None:
    for port in range(first_port, min(first_port + 20, 2**16)):
        with suppress(OSError), socket.create_server((HOST, port)):
            return port
    return None


def _get_port_file() -> Path:
    return get_project_directory() / ".surveyrisk/ui.port"


def _read_port() -> int:
    with suppress(OSError, ValueError):
        return int(_get_port_file().read_text())
    return DEFAULT_PORT
