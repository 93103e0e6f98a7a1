import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.request
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

from surveyrisk.cli.compose import compose_settings
from surveyrisk.commands.publish import start_publication
from surveyrisk.config.train import TrainSettings
from surveyrisk.data.splits import make_folds
from surveyrisk.errors import InputError
from surveyrisk.evaluation.assessment import assess_results
from surveyrisk.evaluation.comparison import compare_candidates
from surveyrisk.inspection.drift import summarize_development
from surveyrisk.models.saved import SavedModel
from surveyrisk.tracking import catalog, registry
from surveyrisk.tracking.lookup import find_model, find_registered_version, read_run_config
from surveyrisk.tracking.records import Parent
from surveyrisk.tracking.relocation import PATH_COLUMNS
from surveyrisk.tracking.runs import start_run
from surveyrisk.tracking.sqlite import get_empty_database
from surveyrisk.tracking.store import connect_store
from surveyrisk.training.cross_validation import cross_validate, fit_all_rows

MODEL_NAME = "simulated-missed"
WEAK_MODEL = "+predictors=[age]"
QUICK_OVERRIDES = [
    "dataset=simulated_survey",
    "model=logistic",
    "search=none",
    "validation.folds=2",
    "dataset.public=false",
]


@pytest.fixture(scope="module")
def fit_model(make_sample):
    @cache
    def fit_cached(*keys, data_seed=0):
        settings, sample = (
            compose_settings(TrainSettings, "train", [*QUICK_OVERRIDES, *keys]),
            make_sample(seed=data_seed),
        )
        candidate, seed = settings.candidate, settings.seed
        validated = cross_validate(sample, candidate, make_folds(sample, settings.validation, seed), seed)
        (assessment,) = assess_results([validated], None, settings.validation, 0.2, seed, replicates=20)
        fit = fit_all_rows(sample, candidate, "clusters", seed)
        return (
            settings,
            assessment,
            SavedModel.from_fit(sample, candidate, fit, 0.2).with_development(
                summarize_development(assessment)
            ),
        )

    return fit_cached


@pytest.fixture
def publish(fit_model):
    """Return a function that publishes as `surveyrisk train` does, without a report, and returns the printed text."""

    def publish_model(*keys, data_seed=0, parent=None):
        settings, assessment, model = fit_model(*keys, data_seed=data_seed)
        with TemporaryDirectory() as directory:
            return "\n".join(
                publish_results(
                    "train", settings, Path(directory), assessment, model, register=True, parent=parent
                )
            )

    return publish_model


def publish_results(*arguments, register, **keys):
    with start_publication(*arguments, **keys) as publication:
        return publication.finish(register)


def load_registered(*address, **keys):
    return find_model(*address, **keys).model


def list_stages(client):
    """Return each version's stage, which its tag and the aliases must agree with."""
    versions = sorted(
        client.search_model_versions(f"name = '{MODEL_NAME}'"), key=lambda version: int(version.version)
    )
    stages = [version.current_stage for version in versions]
    assert [version.tags["stage"] for version in versions] == stages
    aliases = {
        alias: int(number) for alias, number in client.get_registered_model(MODEL_NAME).aliases.items()
    }
    by_number = {int(version.version): version.current_stage for version in versions}
    assert stages.count("Production") == ("champion" in aliases)
    for alias, number in aliases.items():
        assert by_number[number] == {"champion": "Production", "challenger": "Staging"}[alias]
    return stages


def list_runs(client):
    return client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])


def move_version(client, number, stage, archive_others=False):
    """Change a version's stage as MLflow's UI does."""
    with pytest.warns(FutureWarning):
        client.transition_model_version_stage(MODEL_NAME, number, stage, archive_others)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_register_version_replaces_champion_only_with_lower_log_loss(client, publish):
    assert "there was no champion" in publish(WEAK_MODEL)
    assert "beats" in publish()
    assert "does not beat" in publish(WEAK_MODEL)
    assert "does not beat" in publish()
    assert list_stages(client) == ["Archived", "Production", "Staging", "Staging"]
    assert int(client.get_model_version_by_alias(MODEL_NAME, "challenger").version) == 4


@pytest.mark.parametrize(
    ("first", "second", "data_seed", "reason"),
    [
        ([], [], 1, "comes from other data"),
        ([], ["seed=1"], 0, "other folds"),
        (["validation=rows"], ["validation=rows"], 0, "split clusters"),
    ],
)
def test_register_version_stages_a_score_that_is_not_comparable(
    client, publish, first, second, data_seed, reason
):
    publish(WEAK_MODEL, *first)
    stdout = publish(*second, data_seed=data_seed)
    assert reason in stdout
    assert f"surveyrisk promote name={MODEL_NAME} version=2" in stdout
    assert list_stages(client) == ["Production", "Staging"]


def test_predict_uses_champion_and_warns_of_version_from_newer_data(
    client, publish, fit_model, surveyrisk, sample
):
    publish()
    publish(data_seed=1)
    sample.predictors.to_csv("rows.csv", index=False)
    stdout = surveyrisk("predict", "input=rows.csv", "output=risks.csv")
    assert "other data" in stdout
    assert f"surveyrisk promote name={MODEL_NAME} version=2" in stdout
    assert np.allclose(pd.read_csv("risks.csv")["risk"], fit_model()[2].risk(sample.predictors))
    for address in ("2", "Staging", "latest"):
        assert (
            load_registered(f"models:/{MODEL_NAME}/{address}").card
            == load_registered(f"models:/{MODEL_NAME}@challenger").card
        )
    assert load_registered(f"runs:/{list_runs(client)[0].info.run_id}/model").card.dataset == "simulated"
    with pytest.raises(InputError, match="each choose a model"):
        load_registered(f"models:/{MODEL_NAME}/1", name="other")
    assert load_registered(name="simulated").card.fingerprint == sample.fingerprint
    with pytest.raises(InputError, match="no version '7'"):
        load_registered(f"models:/{MODEL_NAME}/7")


def test_model_that_does_not_beat_the_prevalence_never_becomes_champion_by_itself(
    client, publish, surveyrisk, sample
):
    assert "does not clearly beat the bare prevalence" in publish("+predictors=[radio]")
    assert list_stages(client) == ["Staging"]
    with pytest.raises(InputError, match="no champion: version 1 does not clearly beat"):
        load_registered()
    surveyrisk("promote", "version=1")
    sample.predictors.dropna().to_csv("rows.csv", index=False)
    assert "of no use for picking individuals" in surveyrisk("predict", "input=rows.csv")


def test_champion_survives_garbage_collection_of_its_run(client, publish, fit_model, sample):
    publish()
    (run,) = list_runs(client)
    client.delete_run(run.info.run_id)
    uri = client.tracking_uri
    command = [sys.executable, "-m", "mlflow", "gc", "--backend-store-uri", uri, "--tracking-uri", uri]
    subprocess.run(command, check=True, capture_output=True)
    assert not Path(run.info.artifact_uri, "model").exists()
    expected = fit_model()[2].risk(sample.predictors)
    assert np.array_equal(load_registered().risk(sample.predictors), expected)
    mlflow.set_tracking_uri(uri)
    try:
        assert np.allclose(
            mlflow.pyfunc.load_model(f"models:/{MODEL_NAME}@champion").predict(sample.predictors), expected
        )
    finally:
        mlflow.set_tracking_uri(None)


@pytest.mark.parametrize("damage", ["empty", "text", "truncated", "zeroed"])
def test_damaged_database_gives_one_line_with_a_remedy(surveyrisk, damage):
    original = get_empty_database()
    contents = {
        "empty": b"",
        "text": b"<<<<<<< HEAD\n" * 99,
        "truncated": original[:9000],
        "zeroed": original[:4096].ljust(len(original), b"\0"),
    }
    Path("mlflow.db").write_bytes(contents[damage])
    (line,) = surveyrisk("promote", "version=1", fails=True).splitlines()
    assert "is damaged. Restore it" in line


def test_promote_moves_a_version_and_back(client, publish, surveyrisk):
    publish()
    publish(WEAK_MODEL)
    assert f"To go back: surveyrisk promote name={MODEL_NAME} version=1" in surveyrisk("promote", "version=2")
    assert list_stages(client) == ["Archived", "Production"]
    surveyrisk("promote", f"name={MODEL_NAME}", "version=1")
    assert list_stages(client) == ["Production", "Archived"]
    assert "no champion now" in surveyrisk("promote", "version=1", "stage=staging")
    assert list_stages(client) == ["Staging", "Archived"]
    assert "It has: 1, 2" in surveyrisk("promote", "version=9", fails=True)
    assert "no model is registered as 'x'" in surveyrisk("promote", "name=x", "version=1", fails=True)


@pytest.mark.parametrize("method", ["stage", "stage_and_archive", "alias", "command"])
def test_manual_promotion_holds_against_a_better_run(client, publish, surveyrisk, method):
    publish()
    publish(WEAK_MODEL)
    if method == "alias":
        client.set_registered_model_alias(MODEL_NAME, "champion", "2")
    elif method == "command":
        surveyrisk("promote", "version=2")
    else:
        move_version(client, "2", "Production", archive_others=method == "stage_and_archive")
    assert find_model().version == find_model(f"models:/{MODEL_NAME}@champion").version == "2"
    stdout = publish()
    assert "a person promoted that, so it stays" in stdout
    assert f"surveyrisk promote name={MODEL_NAME} version=3" in stdout
    assert list_stages(client) == ["Archived", "Production", "Staging"]


def test_promote_prints_the_command_that_unpins_the_champion(client, publish, surveyrisk):
    publish(WEAK_MODEL)
    arguments = ["promote", f"name={MODEL_NAME}", "version=1"]
    assert f"To unpin it: surveyrisk {' '.join(arguments)} pin=false" in surveyrisk(*arguments)
    assert "It is not pinned" in surveyrisk(*arguments, "pin=false")
    publish()
    assert list_stages(client) == ["Archived", "Production"]
    assert "no effect" in surveyrisk(*arguments, "stage=Staging", "pin=false", fails=True)


def test_champion_archived_in_mlflow_is_not_used_or_restored(client, publish):
    publish()
    move_version(client, "1", "Archived")
    with pytest.raises(InputError, match="has no champion"):
        find_model()
    publish("+predictors=[radio]")
    assert list_stages(client) == ["Archived", "Staging"]


@pytest.mark.parametrize(
    ("parent_version", "is_beaten", "stages", "reason"),
    [
        (
            "1",
            True,
            ["Archived", "Staging", "Production"],
            "beats 0.9000 of its parent (version 1), now archived",
        ),
        ("1", False, ["Production", "Staging", "Staging"], "does not clearly beat 0.9000 of its parent"),
        ("2", True, ["Production", "Staging", "Staging"], "but the champion is version 1"),
        (None, True, ["Production", "Staging", "Staging"], "its parent (not registered)"),
    ],
)
def test_version_with_parent_wins_only_by_beating_that_champion(
    client, publish, parent_version, is_beaten, stages, reason
):
    publish()
    publish(WEAK_MODEL)
    parent = Parent(parent_version and MODEL_NAME, parent_version, 0.9, is_beaten)
    assert reason in publish(data_seed=1, parent=parent)
    assert list_stages(client) == stages
    expected = f"models:/{MODEL_NAME}/{parent_version}" if parent_version else "unregistered"
    assert client.get_model_version(MODEL_NAME, "3").tags["parent"] == expected


def test_sqlite_reader_agrees_with_mlflow_client(client, publish):
    for keys in ([WEAK_MODEL], [], ["impute=mice"], [WEAK_MODEL]):
        publish(*keys)
    client.delete_model_version(MODEL_NAME, "4")
    client.set_registered_model_alias(MODEL_NAME, "reviewed", "1")
    client.create_registered_model("without versions")
    assert catalog.list_model_tags() == catalog.fetch_model_tags(client)
    model = catalog.read_model(MODEL_NAME)
    assert model == catalog.fetch_model(client, MODEL_NAME)
    assert list(model.versions) == ["1", "2", "3"]
    for version in model.versions.values():
        assert catalog.get_download_uri(version) == catalog.fetch_download_uri(client, version)
    assert find_registered_version(load_registered(f"models:/{MODEL_NAME}/1")) == (MODEL_NAME, "1")


def test_logged_model_is_linked_to_its_run_metrics_and_version(client, publish, sample):
    publish()
    (run,) = list_runs(client)
    (model,) = client.search_logged_models([run.info.experiment_id])
    assert (model.name, model.source_run_id) == ("logistic", run.info.run_id)
    assert [output.model_id for output in run.outputs.model_outputs] == [model.model_id]
    (auroc,) = (metric for metric in model.metrics if metric.key == "auroc")
    assert (auroc.value, auroc.dataset_digest) == (run.data.metrics["auroc"], sample.fingerprint)
    assert client.get_model_version(MODEL_NAME, "1").source == model.model_uri
    assert mlflow.models.Model.load(model.artifact_location).model_id == model.model_id


def test_run_in_dvc_temporary_copy_is_kept_in_the_workspace(publish, tmp_path, monkeypatch):
    (copy := tmp_path / ".dvc/tmp/exps/tmp1234").mkdir(parents=True)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    monkeypatch.chdir(copy)
    publish()
    publish("impute=mice")
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(copy)
    assert [load_registered(f"models:/{MODEL_NAME}/{number}").keeps_rows for number in (1, 2)] == [
        False,
        True,
    ]
    assert all(Path(run.info.artifact_uri, "config.yaml").exists() for run in list_runs(connect_store()))


def test_promote_in_empty_directory_creates_nothing(surveyrisk):
    assert "no mlflow.db" in surveyrisk("promote", "version=1", fails=True)
    assert not list(Path().iterdir())


def test_run_holds_settings_data_commit_metrics_and_trials(client, publish, fit_model, sample):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", *identity, "commit", "-qm", "start", "--allow-empty"], check=True)
    keys = ("model=ridge", "search=default", "search.trials=3")
    publish(*keys)
    (run,) = list_runs(client)
    assert run.info.status == "FINISHED"
    assert run.data.params["model.name"] == "ridge"
    assert run.data.metrics["auroc"] == fit_model(*keys)[1].scores.values["auroc"]
    assert run.inputs.dataset_inputs[0].dataset.digest == sample.fingerprint
    assert run.data.tags["mlflow.source.git.commit"] == subprocess.getoutput("git rev-parse HEAD")
    assert run.data.tags["mlflow.source.git.dirty"] == "false"
    best = [point.value for point in client.get_metric_history(run.info.run_id, "search/ridge_log_loss")]
    assert len(best) == 3
    assert best == sorted(best, reverse=True)
    assert len(pd.read_csv(Path(run.info.artifact_uri, "trials.csv"))) == 2 * 3


def test_comparison_has_a_child_run_for_each_candidate(client, fit_model, sample, tmp_path):
    settings, _, model = fit_model()
    candidates = [settings.candidate, settings.candidate.with_changes(predictors=["radio"], label="weak")]
    comparison = compare_candidates(sample, candidates, settings.validation, replicates=20)
    comparison = replace(comparison, failures={"broken": "it could not be fitted"})
    publish_results(
        "compare", settings, tmp_path, comparison.rank_assessments()[0], model, comparison, register=False
    )
    children = {run.info.run_name: run for run in list_runs(client) if "mlflow.parentRunId" in run.data.tags}
    statuses = {name: run.info.status for name, run in children.items()}
    assert statuses == {"logistic": "FINISHED", "weak": "FINISHED", "broken": "FAILED"}
    assert children["weak"].data.metrics.keys() == children["logistic"].data.metrics.keys()
    for name, assessment in comparison.assessments.items():
        info, seconds = children[name].info, sum(fit.seconds for fit in assessment.cross_validation.fits)
        assert info.end_time - info.start_time == pytest.approx(1000 * seconds, abs=1)
    assert not client.search_registered_models()


def test_deleted_experiment_stays_deleted(client, publish):
    publish()
    client.delete_experiment(client.get_experiment_by_name(MODEL_NAME).experiment_id)
    publish()
    assert len(list_runs(client)) == 1


@pytest.mark.parametrize(
    "step", ["set_registered_model_alias", "transition_model_version_stage", "set_model_version_tag"]
)
def test_failure_while_registering_leaves_the_champion_as_it_was(client, publish, monkeypatch, step):
    publish(WEAK_MODEL)
    original, failures = getattr(mlflow.MlflowClient, step), [MlflowException("database or disk is full")]

    def fail_first_call(*arguments):
        original(*arguments)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(mlflow.MlflowClient, step, fail_first_call)
    with pytest.raises(InputError, match="is full"):
        publish()
    assert list_stages(client) == ["Production"]
    assert [model.name for model in client.search_registered_models()] == [MODEL_NAME]
    assert sorted(run.info.status for run in list_runs(client)) == ["FAILED", "FINISHED"]


def test_full_database_is_one_line_and_the_model_is_still_saved(client, fit_model, tmp_path):
    from sqlalchemy import Engine, event

    def limit_page_count(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size.

    settings, assessment, model = fit_model()
    settings = settings.model_copy(update={"scheduler": "x" * 50_000})
    event.listen(
        Engine,
        "engine_connect",
        listener := lambda connection: limit_page_count(connection.connection.driver_connection),
    )
    try:
        with sqlite3.connect("mlflow.db") as database:
            database.execute("VACUUM")
        with pytest.raises(InputError, match=r"^the disk of the MLflow store \(mlflow.db\) is full[^\n]*$"):
            publish_results("train", settings, tmp_path, assessment, model, register=True)
    finally:
        event.remove(Engine, "engine_connect", listener)
    assert SavedModel.load(tmp_path).card.dataset == "simulated"
    assert not client.search_registered_models()


def test_interrupted_promotion_is_complete_for_predict_and_repaired_later(client, publish):
    publish(WEAK_MODEL)
    publish(data_seed=1)
    client.set_registered_model_alias(MODEL_NAME, "champion", "2")  # The first of promote's writes.
    assert len(load_registered().card.predictors) == 4
    publish(WEAK_MODEL)
    assert list_stages(client) == ["Archived", "Production", "Staging"]


def test_lock_left_by_a_killed_process_is_taken_over(client, publish, monkeypatch):
    client.create_registered_model(MODEL_NAME + registry.LOCK_SUFFIX)
    monkeypatch.setattr(registry, "LOCK_TIMEOUT", 0.2)
    publish()
    assert [model.name for model in client.search_registered_models()] == [MODEL_NAME]


def test_run_of_killed_process_is_marked_killed_and_live_runs_are_not(client, publish):
    script = """
import os, signal
from surveyrisk.tracking.runs import start_run
with start_run("train", "other", "parent") as parent, parent.start_child("child"):
    os.kill(os.getpid(), signal.SIGKILL)
"""
    with start_run("train", "other", "live") as live:
        client.create_run(live.address.experiment_id, run_name="foreign")
        assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
        publish()
        assert {run.info.run_name: run.info.status for run in list_runs(client)} == {
            **dict.fromkeys(["live", "foreign"], "RUNNING"),
            **dict.fromkeys(["parent", "child"], "KILLED"),
            "logistic": "FINISHED",
        }
    assert client.get_run(live.id).info.status == "FINISHED"
    assert not list(Path(".surveyrisk/runs").iterdir())


def test_path_columns_lists_every_column_in_which_mlflow_stores_a_path(client, publish):
    publish()
    publish("impute=mice")
    with closing(sqlite3.connect("mlflow.db")) as database:
        columns = database.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        ).fetchall()
        with_paths = {
            (table, column)
            for table, column in columns
            if database.execute(
                f'SELECT 1 FROM {table} WHERE instr("{column}", ?)', [str(Path.cwd())]
            ).fetchone()
        }
    # The tag local_path is this project's own, and is only a fallback for the path relative to the project.
    assert with_paths - {("model_version_tags", "value")} == set(PATH_COLUMNS)


@pytest.mark.parametrize("keys", [(), ("impute=mice",)], ids=["uploaded", "private"])
def test_moved_project_predicts_and_never_writes_to_old_directory(
    publish, fit_model, sample, tmp_path, monkeypatch, keys
):
    old, new = tmp_path / "old", tmp_path / "new, é 100% #1?"
    old.mkdir()
    monkeypatch.chdir(old)
    publish(*keys)
    old.rename(new)
    monkeypatch.chdir(new)
    expected = fit_model(*keys)[2].risk(sample.predictors)
    assert np.array_equal(load_registered().risk(sample.predictors), expected)
    publish(WEAK_MODEL)
    assert load_registered(f"models:/{MODEL_NAME}/2").card.predictors == ["age"]
    assert [path.name for path in tmp_path.iterdir()] == [new.name]
    assert (
        connect_store().get_model_version_download_uri(MODEL_NAME, "1").startswith((str(new), new.as_uri()))
    )


def test_connect_store_refuses_directory_with_percent_escape(tmp_path, monkeypatch):
    (tmp_path / "my%20survey").mkdir()
    monkeypatch.chdir(tmp_path / "my%20survey")
    with pytest.raises(InputError, match="%20"):
        connect_store()
    assert [path.name for path in tmp_path.rglob("*")] == ["my%20survey"]


def test_model_that_keeps_rows_enters_the_store_only_if_the_data_are_public(client, publish):
    assert "holds training rows" in publish("impute=mice")
    assert not list(Path("mlruns").rglob("pipeline.json"))
    assert load_registered().keeps_rows
    publish("impute=mice", "dataset.public=true")
    assert (
        len(list(Path("mlruns").rglob("pipeline.json"))) == 2
    )  # With the run, and with the registered version.


def test_recalibration_on_public_data_does_not_upload_the_rows_of_its_parent(client, publish):
    parent = Parent(None, None, 0.9, is_beaten=True)
    assert "holds training rows" in publish("impute=mice", "dataset.public=true", parent=parent)
    assert not list(Path("mlruns").rglob("arrays.npz"))


@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg2"])
def test_unreachable_store_stops_the_command_before_any_training(surveyrisk, monkeypatch, scheme):
    pytest.importorskip("psycopg2" if "psycopg2" in scheme else "requests")
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        monkeypatch.setenv(
            "MLFLOW_TRACKING_URI", f"{scheme}://me:secret@127.0.0.1:{unlistening.getsockname()[1]}"
        )
        error = surveyrisk("train", *QUICK_OVERRIDES, fails=True)
    assert error.startswith("error: no MLflow store answers at")
    assert "secret" not in error
    assert not list(Path().iterdir())


OFFLINE_HOOK = """
import os, sys
def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print(event, arguments, file=sys.stderr, flush=True)
        os._exit(9)
sys.addaudithook(refuse_network)
"""
OFFLINE_SCRIPT = """
import os, sys
from surveyrisk.cli import main
main(sys.argv[1:])
main(["predict", "input=survey.csv", f"output={os.getpid()}.csv"])
assert "mlflow" not in sys.modules
"""


def test_concurrent_first_runs_stay_offline_upload_no_rows_and_select_one_champion(surveyrisk, sample):
    ids = [f"respondent{number:04}" for number in range(len(sample))]
    survey = sample.predictors.assign(id=ids, missed=sample.y, psu=sample.cluster)
    survey.to_csv("survey.csv", index=False)
    table = ["dataset=table", "dataset.path=survey.csv", "dataset.outcome=missed", "dataset.name=simulated"]
    command = [
        sys.executable,
        "-c",
        OFFLINE_SCRIPT,
        "train",
        *QUICK_OVERRIDES,
        *table,
        "dataset.cluster=psu",
        "dataset.ignore=[id]",
    ]
    # MLflow also keeps quiet when it sees a test or CI, which would hide a missing opt-out.
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    # Through sitecustomize, the hook also watches the worker.
    (hook_directory := Path("hook").resolve()).mkdir()
    (hook_directory / "sitecustomize.py").write_text(OFFLINE_HOOK)
    environment["PYTHONPATH"] = os.pathsep.join([str(hook_directory), *sys.path])
    processes = [
        subprocess.Popen([*command, *keys], env=environment, stderr=subprocess.PIPE)
        for keys in ([], [WEAK_MODEL])
    ]
    for process in processes:
        error = process.communicate()[1].decode()
        assert process.returncode == 0, error
    assert list_stages(connect_store()).count("Production") == 1
    assert len(load_registered().card.predictors) == 4

    files = [file for file in (Path("mlflow.db"), *Path("mlruns").rglob("*")) if file.is_file()]
    assert {"report.html", "roc.svg", "MLmodel"} <= {file.name for file in files}
    contents = [file.read_bytes() for file in files]
    for archive in (zipfile.ZipFile(file) for file in files if file.suffix == ".npz"):
        contents += [archive.read(name) for name in archive.namelist()]
    stored = b"".join(contents)
    assert b"respondent0" not in stored
    for values in (survey["age"], pd.read_csv("outputs/train/predictions.csv")["risk"].drop_duplicates()):
        match_count = sum(
            str(value)[:11].encode() in stored or np.float64(value).tobytes() in stored for value in values
        )
        assert match_count < 30  # Medians and deciles are some row's value too.


@contextmanager
def start_server(command, port, **options):
    """Yield a server on loopback, then stop it and every process that it started."""
    with subprocess.Popen(command, start_new_session=True, **options) as server:
        try:
            for _ in range(600):
                assert server.poll() is None
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
                    break
                time.sleep(0.2)
            yield server
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture
def postgresql():
    """Yield the URI of a new PostgreSQL cluster on loopback."""
    pytest.importorskip("psycopg2")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    user, port = (
        "nobody" if os.geteuid() == 0 else None,
        find_free_port(),
    )  # PostgreSQL refuses to run as root.
    with TemporaryDirectory() as directory:

        def run_program(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", f"{directory}/data", *arguments]
            subprocess.run(command, user=user, cwd=directory, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(directory, user)
        run_program(
            "initdb", "--auth=trust", "--username=mlflow", "--encoding=UTF8", "--locale=C", "--no-sync"
        )
        run_program(
            "pg_ctl", "start", "-l", f"{directory}/log", "-o", f"-h 127.0.0.1 -p {port} -k {directory} -F"
        )
        try:
            yield f"postgresql+psycopg2://mlflow@127.0.0.1:{port}/postgres"
        finally:
            run_program("pg_ctl", "stop", "-m", "immediate")


def test_concurrent_clients_share_one_champion_on_postgresql_server(
    postgresql, surveyrisk, publish, fit_model, sample, monkeypatch
):
    port = find_free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", postgresql, "--workers", "1"]
    command += ["--artifacts-destination", "server", "--host", "127.0.0.1", "--port", str(port)]
    environment = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
    team = [(WEAK_MODEL,), (), ("+predictors=[age,radio]",), ("+predictors=[age,visits]",)]
    for keys in team:
        fit_model(*keys, data_seed=0)
    with start_server(command, port, env=os.environ | environment):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        with ThreadPoolExecutor(len(team)) as pool:
            stdout = list(pool.map(lambda keys: publish(*keys), team))
        assert sum("there was no champion" in text for text in stdout) == 1
        assert len(list_stages(connect_store())) == 4
        assert np.array_equal(
            load_registered().risk(sample.predictors), fit_model()[2].risk(sample.predictors)
        )

        publish("impute=mice")
        assert len(list(Path("server").rglob("pipeline.json"))) == 2 * len(team)
        surveyrisk("promote", "version=5")
        assert load_registered().keeps_rows
        shutil.rmtree(".surveyrisk")
        with pytest.raises(InputError, match="stayed where it was trained"):
            load_registered()
    assert not Path("mlflow.db").exists()


def test_compare_logs_final_search_cited_tables_and_child_settings(client, surveyrisk):
    surveyrisk("compare", "models=[ridge,lasso]", "validation.folds=2", "search.trials=4", "threshold=0.3")
    parent, *children = sorted(list_runs(client), key=lambda run: "mlflow.parentRunId" in run.data.tags)
    artifacts, output = Path(parent.info.artifact_uri), Path("outputs/compare")
    assert set(pd.read_csv(artifacts / "trials.csv")["fold"]) == {"0", "1", "final"}
    assert {file.stem for file in artifacts.glob("search/*.svg")} == {
        "history",
        "importance",
        "parallel_coordinates",
    }
    assert {file.name for file in artifacts.glob("figures/*")} == {
        file.name for file in output.glob("figures/*")
    }
    assert {file.name for file in artifacts.glob("*.csv")} == {"trials.csv", "leaderboard.csv"}
    assert read_run_config(parent.info.run_id)[1]["models"] == ["ridge", "lasso"]
    for child in (child for child in children if child.info.run_name in ("ridge", "lasso")):
        command, values = read_run_config(f"runs:/{child.info.run_id}")
        settings = TrainSettings.parse_settings(values)
        assert (command, settings.model.name, settings.threshold) == ("train", child.info.run_name, 0.3)
        assert any(key.startswith(f"tuned.{child.info.run_name}.") for key in child.data.params)
        assert Path(child.info.artifact_uri, "report.html").exists() == (child.data.tags["winner"] == "true")


def test_uploaded_area_table_omits_the_risk_of_a_single_respondent(client, surveyrisk, sample):
    district = ["alone", *sample.area[1:]]
    sample.predictors.assign(missed=sample.y, psu=sample.cluster, district=district).to_csv(
        "survey.csv", index=False
    )
    table = ["dataset=table", "dataset.path=survey.csv", "dataset.outcome=missed", "dataset.cluster=psu"]
    surveyrisk("train", *QUICK_OVERRIDES, *table, "dataset.area=district")
    (run,) = list_runs(client)
    expected = pd.read_csv("outputs/train/areas.csv", index_col="area")
    assert 0 < expected.loc["alone", "predicted"] < 1
    expected.loc["alone", "predicted"] = np.nan
    pd.testing.assert_frame_equal(
        pd.read_csv(Path(run.info.artifact_uri, "areas.csv"), index_col="area"), expected
    )
