"""MLflow's UI in this process, with the scores as the default view of every experiment.

MLflow keeps the chosen columns and workflow in the browser and has no setting for their defaults, so a script on its
page supplies them. A browser test fails if a release of MLflow no longer reads them.
"""

import json
import os
import socket
import warnings
from pathlib import Path

import uvicorn

from surveyrisk.tracking.experiments import SCORES_VIEW
from surveyrisk.tracking.location import get_project_directory

SERVER_ENVIRONMENT = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Its GenAI jobs take a dozen processes and 3 GB.
    "MLFLOW_MODEL_CATALOG_URI": "",  # Otherwise fetched from GitHub.
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
}


def serve_ui(store_uri: str, listener: socket.socket) -> None:
    """Serve the store at `store_uri` on the bound socket `listener`, until a signal raises KeyboardInterrupt."""
    os.environ.update(SERVER_ENVIRONMENT)
    warnings.simplefilter("ignore")
    from mlflow.server import ARTIFACT_ROOT_ENV_VAR, BACKEND_STORE_URI_ENV_VAR, app
    from mlflow.server.fastapi_app import create_fastapi_app

    os.environ[BACKEND_STORE_URI_ENV_VAR] = store_uri
    os.environ[ARTIFACT_ROOT_ENV_VAR] = str(get_project_directory() / "mlruns")
    app.view_functions["serve"] = lambda: _render_page(Path(str(app.static_folder), "index.html"))
    # The lifespan only looks after MLflow's assistant.
    config = uvicorn.Config(
        create_fastapi_app(), log_level="critical", lifespan="off", timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run([listener])


def _render_page(file: Path) -> str:
    function = Path(__file__).with_name("ui_defaults.js").read_text(encoding="utf-8")
    script = f"<script>({function})({json.dumps(SCORES_VIEW)})</script>"
    return file.read_text(encoding="utf-8").replace("</title>", f"</title>{script}", 1)
