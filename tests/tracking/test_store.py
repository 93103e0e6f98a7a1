import json
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from surveyrisk.errors import InputError
from surveyrisk.tracking import links
from surveyrisk.tracking.catalog import fetch_model_tags
from surveyrisk.tracking.experiments import find_comparison_page
from surveyrisk.tracking.runs import check_store, start_run
from surveyrisk.tracking.sqlite import get_empty_database
from surveyrisk.tracking.worker import Worker

QUICK_TRAIN = ("train", "dataset=simulated_survey", "model=logistic", "search=none")


def test_older_schema_stops_train_with_a_command_that_upgrades_it(surveyrisk):
    from alembic import command
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import _get_alembic_config

    Path("mlflow.db").write_bytes(get_empty_database())
    config = _get_alembic_config("sqlite:///mlflow.db")
    command.downgrade(config, ScriptDirectory.from_config(config).get_revision("head").down_revision)
    message, upgrade_command = surveyrisk(*QUICK_TRAIN, fails=True).splitlines()
    assert "older MLflow. Back it up" in message
    assert not Path("outputs").exists()
    subprocess.run(upgrade_command, shell=True, check=True, capture_output=True)
    assert "no model is registered yet" in surveyrisk("promote", "version=1", fails=True)
    with start_run("train", "experiment", "run") as run:
        assert run.address.experiment_id == "1"


def test_newer_schema_asks_for_a_newer_mlflow(surveyrisk):
    Path("mlflow.db").write_bytes(get_empty_database())
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '0123456789ab'")
    with pytest.raises(InputError, match="written by a newer MLflow"):
        check_store()


@pytest.mark.parametrize(
    ("refused_path", "status", "body", "expected"),
    [
        ("/api", 403, "Invalid Host header - possible DNS rebinding attack detected", "--allowed-hosts"),
        ("/api", 401, "You are not authenticated.", "MLFLOW_TRACKING_USERNAME"),
        ("set-experiment-tag", 403, "Permission denied", "permission to write"),
        ("mlflow-artifacts/artifacts", 403, "Permission denied", "permission to write"),
        ("registered-models/create", 403, "Permission denied", "permission to write"),
    ],
)
def test_server_that_refuses_a_write_stops_train_before_any_fit(
    surveyrisk, monkeypatch, refused_path, status, body, expected
):
    experiment = {
        "experiment_id": "1",
        "lifecycle_stage": "active",
        "artifact_location": "mlflow-artifacts:/1",
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_refused = refused_path in self.path
            self.send_response(status if is_refused else 200)
            self.end_headers()
            self.wfile.write((body if is_refused else json.dumps({"experiment": experiment})).encode())

        do_POST = do_PUT = do_DELETE = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        try:
            error = surveyrisk(*QUICK_TRAIN, fails=True)
        finally:
            server.shutdown()
    assert expected in error.splitlines()[-1]
    assert not list(Path().iterdir())


def test_check_store_leaves_no_run_file_or_model(client, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    check_store("experiment", "model")
    assert not client.search_runs([client.get_experiment_by_name("experiment").experiment_id])
    assert not client.search_registered_models()
    assert not [path for path in Path("mlruns").rglob("*") if path.is_file()]


def test_worker_returns_results_and_errors_and_reports_its_own_death(client):
    worker = Worker()
    try:
        assert worker.call("catalog:fetch_model_tags", ()) == fetch_model_tags(client)
        with pytest.raises(InputError, match="has no run 'absent'"):
            worker.call("run_writer:read_config", ("absent",))
        assert worker.call("experiments:get_or_create_experiment", ("first",)) == "1"
        worker.process.kill()
        with pytest.raises(InputError, match="MLflow's process ended"):
            worker.call("catalog:fetch_model_tags", ())
    finally:
        worker.stop()


def test_refused_command_leaves_no_file_and_no_worker(tmp_path):
    # Reading to the end of stderr waits for every process that inherited it.
    script = "from surveyrisk.cli import main; main(['train', 'no_such_key=1'])"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: unknown key")
    assert not list(tmp_path.iterdir())


def test_links_follow_the_port_of_the_ui(surveyrisk):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with links.publish_port(port):
            assert links.format_link("models") == f"http://127.0.0.1:{port}/#/models"
        next_port = links.find_free_port(port)  # Another program holds `port`.
        assert next_port != port
        assert links.format_link("models").endswith(
            f"{next_port}/#/models  (after `surveyrisk ui port={next_port}`)"
        )


def test_find_comparison_page_takes_an_experiment_or_a_dataset(client):
    for name in ("my_survey-measles", "my_survey-polio", "other-measles"):
        with start_run("train", name, "run"):
            pass
    for name, expected_id in {None: 3, "my_survey-measles": 1, "my survey": 2, "Default": 0}.items():
        assert find_comparison_page(client, name).startswith(f"experiments/{expected_id}/runs?")
    with pytest.raises(InputError, match="Did you mean 'other-measles'"):
        find_comparison_page(client, "othr-measles")
