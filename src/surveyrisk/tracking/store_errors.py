"""A failure of the MLflow store as a one-line InputError with a remedy."""

import re
import shlex
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution, version
from pathlib import Path

from surveyrisk.errors import InputError
from surveyrisk.tracking.location import DATABASE_NAME, get_tracking_uri, redact_credentials

MESSAGES = {
    "disk is full|No space left|disk I/O error|File too large": (
        "the disk of the MLflow store ({}) is full or failing. Free some space and run again."
    ),
    "file is not a database|disk image is malformed|malformed database|no such table": (
        "the MLflow store ({}) is damaged. Restore it from a backup, or move it away to start a new one; saved "
        "models still load with model_uri=DIRECTORY."
    ),
    "Invalid Host header": (
        "the MLflow server at {} does not accept this host name. Restart it with that name and port in --allowed-hosts."
    ),
    r"(?i)error code 40[13]\b|40[13] Client Error|permission.denied|unauthenticated|read-?only": (
        "the MLflow store ({}) refuses access. Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or ask "
        "its owner for permission to write runs, artifacts and registered models."
    ),
    "too many 500 error responses": (
        "the MLflow server at {} fails with error 500. See its log; it must be able to write to its database and "
        "its --artifacts-destination."
    ),
    "Max retries|timed out|timeout|Connection (refused|aborted|reset)|translate host": (
        "no MLflow store answers at {}. Start it, or unset MLFLOW_TRACKING_URI to track here."
    ),
}
"""By a pattern of the error's text: MLflow wraps the errors of drivers and servers in a single class."""


@contextmanager
def translate_store_errors(*library_errors: type[Exception]) -> Iterator[None]:
    """Raise an error of SQLite, of the operating system or among `library_errors` as an InputError."""
    error_types: tuple[type[Exception], ...] = (sqlite3.Error, OSError, *library_errors)
    try:
        yield
    except error_types as error:
        raise InputError(_describe_error(error)) from error


def _describe_error(error: Exception) -> str:
    location = _format_location()
    text = redact_credentials(" ".join(str(error).split("\n[SQL:")[0].split()))
    for pattern, message in MESSAGES.items():
        if re.search(pattern, text):
            return message.format(location)
    return f"the MLflow store ({location}) failed: {text[:300]}"


def describe_schema(revision: str) -> str:
    """Return the error message for a database whose schema has `revision`, which is not the installed one."""
    location = _format_location()
    migrations = Path(str(distribution("mlflow").locate_file("mlflow/store/db_migrations/versions")))
    if not any(revision in file.read_text(encoding="utf-8") for file in migrations.glob("*.py")):
        return f"the MLflow store ({location}) was written by a newer MLflow than {version('mlflow')}. Upgrade MLflow."
    # The variable keeps a password off the screen.
    uri = '"$MLFLOW_TRACKING_URI"' if get_tracking_uri() else f"sqlite:///{DATABASE_NAME}"
    return (
        f"the MLflow store ({location}) has the schema of an older MLflow. Back it up, then run:\n"
        f"MLFLOW_DISABLE_TELEMETRY=true {shlex.quote(sys.executable)} -m mlflow db upgrade {uri}"
    )


def _format_location() -> str:
    return redact_credentials(get_tracking_uri() or DATABASE_NAME)
