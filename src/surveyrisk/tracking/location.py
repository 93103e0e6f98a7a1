"""Where the MLflow store is: in the project's directory, or where MLFLOW_TRACKING_URI says."""

import os
import re
from pathlib import Path

from surveyrisk.errors import InputError

DATABASE_NAME = "mlflow.db"
"""What a bare `mlflow ui` opens."""


def get_project_directory() -> Path:
    """Return the working directory, or the workspace if that is DVC's temporary copy of it, which DVC deletes."""
    root = Path(os.environ.get("DVC_ROOT", "")).resolve()
    return root if Path.cwd().is_relative_to(root / ".dvc/tmp") else Path.cwd()


def get_database_file() -> Path:
    return get_project_directory() / DATABASE_NAME


def get_private_model_directory(run_id: str) -> Path:
    """Return where a model that holds training rows is kept: outside the store and any output directory."""
    return get_project_directory() / ".surveyrisk/models" / run_id


def get_tracking_uri() -> str:
    """Return MLFLOW_TRACKING_URI, which is empty for the project's own store."""
    return os.environ.get("MLFLOW_TRACKING_URI", "")


def is_server() -> bool:
    return get_tracking_uri().startswith(("http://", "https://"))


def require_store() -> None:
    """Raise InputError if the store is the project's own and does not exist."""
    if not (get_tracking_uri() or get_database_file().exists()):
        raise InputError(
            f"there is no {DATABASE_NAME} in this directory, so no run or registered model. Run `surveyrisk train`, "
            "change to the project's directory, or set MLFLOW_TRACKING_URI."
        )


def redact_credentials(text: str, mask: str = "***@") -> str:
    """Return `text` with `mask` in place of the user name and password of each URL."""
    return re.sub(r"(?<=://)[^/\s]*@", mask, text)
