"""The requests of `runs.Run`, as calls to MLflow's client."""

import json
import time
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import yaml
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModelOutput, Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from surveyrisk.errors import InputError
from surveyrisk.tracking.records import DatasetRecord, MetricPoint, RunAddress


def create_run(
    client: MlflowClient, experiment_id: str, name: str, start_time: float, tags: dict[str, str]
) -> RunAddress:
    info = client.create_run(experiment_id, _to_milliseconds(start_time), tags, name).info
    return RunAddress(info.run_id, experiment_id, info.artifact_uri)


def end_run(client: MlflowClient, run_id: str, status: str, end_time: float) -> None:
    client.set_terminated(run_id, status, _to_milliseconds(end_time))


def log_batch(
    client: MlflowClient, run_id: str, points: list[MetricPoint], params: dict[str, str], tags: dict[str, str]
) -> None:
    client.log_batch(
        run_id,
        _create_metrics(points),
        [Param(*item) for item in params.items()],
        [RunTag(*item) for item in tags.items()],
    )


def log_dataset(client: MlflowClient, run_id: str, record: DatasetRecord) -> None:
    source = json.dumps({"tags": {"dataset": record.name}})
    profile = json.dumps({"num_rows": record.row_count, "num_elements": record.cell_count})
    dataset = Dataset(record.name, record.digest, "code", source, profile=profile)
    inputs = [DatasetInput(dataset, [InputTag("mlflow.data.context", record.context)])]
    try:
        client.log_inputs(run_id, inputs)
    except (
        MlflowException
    ):  # Of two runs that insert the same new dataset at once, one fails; it then exists.
        client.log_inputs(run_id, inputs)


def log_files(client: MlflowClient, run_id: str, root: Path, paths: list[str]) -> None:
    for path in paths:
        client.log_artifact(run_id, str(root / path), "/".join(PurePosixPath(path).parts[:-1]) or None)


def log_texts(client: MlflowClient, run_id: str, texts: dict[str, str]) -> None:
    for path, text in texts.items():
        client.log_text(run_id, text, path)


def log_model(
    client: MlflowClient,
    run: RunAddress,
    directory: Path,
    name: str,
    points: list[MetricPoint],
    params: dict[str, str],
    tags: dict[str, str],
    dataset: DatasetRecord | None,
) -> str:
    """Create a logged model with the files of `directory`, link it to `run` and its metrics, and return its id."""
    model_id = client.create_logged_model(run.experiment_id, name, run.id, tags, params).model_id
    client.log_model_artifacts(model_id, str(directory))
    if (directory / "MLmodel").exists():
        # With these, MLflow attributes the evaluation of a loaded model to this logged model.
        description = yaml.safe_load((directory / "MLmodel").read_bytes()) | {
            "model_id": model_id,
            "run_id": run.id,
        }
        with TemporaryDirectory() as scratch:
            Path(scratch, "MLmodel").write_text(yaml.safe_dump(description), encoding="utf-8")
            client.log_model_artifacts(model_id, scratch)
    client.log_outputs(run.id, [LoggedModelOutput(model_id, step=0)])
    links = {"dataset_name": dataset.name, "dataset_digest": dataset.digest} if dataset else {}
    client.log_batch(run.id, _create_metrics(points, model_id=model_id, **links))
    client.finalize_logged_model(model_id, "READY")
    return model_id


def download_artifact(client: MlflowClient, uri: str, directory: str) -> str:
    return download_artifacts(uri, dst_path=directory, tracking_uri=client.tracking_uri)


def read_config(client: MlflowClient, run_id: str) -> tuple[str, bytes]:
    """Return the run's command and the content of its config.yaml."""
    try:
        command = client.get_run(run_id).data.tags.get("command", "")
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        raise InputError(
            f"the MLflow store has no run '{run_id}'. Copy its id from `surveyrisk ui`."
        ) from error
    if "config.yaml" not in (artifact.path for artifact in client.list_artifacts(run_id)):
        raise InputError(f"run {run_id} has no config.yaml. Of a multirun, name one of the nested runs.")
    with TemporaryDirectory() as scratch:
        return command, Path(client.download_artifacts(run_id, "config.yaml", scratch)).read_bytes()


def _create_metrics(points: list[MetricPoint], **links: str) -> list[Metric]:
    timestamp = _to_milliseconds(time.time())
    return [Metric(name, value, timestamp, step, **links) for name, value, step in points]


def _to_milliseconds(seconds: float) -> int:
    return round(seconds * 1000)
