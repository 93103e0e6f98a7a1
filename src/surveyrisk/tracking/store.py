"""MLflow's client for the store. Importing this module imports MLflow, so commands reach it through `worker`."""

import logging
import os
from contextlib import AbstractContextManager
from functools import cache

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request_safe
from sqlalchemy import URL, NullPool, create_engine, inspect, make_url
from sqlalchemy.exc import SQLAlchemyError

from surveyrisk.errors import InputError
from surveyrisk.tracking.location import get_database_file, get_tracking_uri, is_server, redact_credentials
from surveyrisk.tracking.sqlite import REVISION_QUERY, get_current_revision, prepare_database, read_revision
from surveyrisk.tracking.store_errors import describe_schema, translate_store_errors

CONNECT_TIMEOUT = 5
"""The seconds in which a server must answer the first request."""
ENVIRONMENT_DEFAULTS = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own defaults keep trying a server that has gone for about four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}

# MLflow's errors reach the user as exceptions; logging them too would hide the one-line message.
logging.getLogger("mlflow").setLevel(logging.CRITICAL)
logging.getLogger("urllib3").setLevel(logging.ERROR)


def connect_store() -> MlflowClient:
    """Return a client of the store, once that has answered. An SQLite file that does not exist is created."""
    for name, value in ENVIRONMENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    uri = get_tracking_uri()
    with translate_mlflow_errors():
        if not uri or uri.startswith("sqlite:"):
            file = prepare_database((uri and make_url(uri).database) or get_database_file())
            _check_revision(read_revision(file))
            uri = URL.create("sqlite", database=str(file)).render_as_string()
        else:
            _check_connection(uri)
        return MlflowClient(uri)


def translate_mlflow_errors() -> AbstractContextManager[None]:
    return translate_store_errors(MlflowException, SQLAlchemyError)


@cache
def _check_connection(uri: str) -> None:
    """Make one request, with no retry: MLflow's client would take minutes to give up."""
    if is_server():
        http_request_safe(
            get_default_host_creds(uri),
            "/api/2.0/mlflow/experiments/search",
            "POST",
            json={"max_results": 1},
            max_retries=0,
            timeout=CONNECT_TIMEOUT,
        )
    elif uri.startswith(("postgresql", "mysql")):
        try:
            engine = create_engine(uri, poolclass=NullPool, connect_args={"connect_timeout": CONNECT_TIMEOUT})
        except ImportError as error:
            raise InputError(
                f"{redact_credentials(uri)} needs the driver {error.name}. Install the `postgres` extra and start the "
                "address with postgresql+psycopg2://."
            ) from error
        with engine.connect() as connection:
            if inspect(connection).has_table("alembic_version"):
                _check_revision(connection.exec_driver_sql(REVISION_QUERY).scalar())


def _check_revision(revision: str | None) -> None:
    """MLflow would migrate some older schemas in place, with no backup, which locks out every older installation."""
    if revision and revision != get_current_revision():
        raise InputError(describe_schema(revision))
