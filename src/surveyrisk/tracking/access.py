"""Trying each kind of write before the training, so that a store that refuses one costs no work."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from surveyrisk.tracking.experiments import EXPERIMENT_TAGS, KIND_TAG, get_or_create_experiment
from surveyrisk.tracking.registry import lock_model

PROBE_FILE = "surveyrisk-write-check"


def check_write_access(client: MlflowClient, experiment_name: str | None, model_name: str | None) -> None:
    """Write to the experiment, its artifacts and the registered model, and leave no run or version behind."""
    if experiment_name:
        experiment = client.get_experiment(get_or_create_experiment(client, experiment_name))
        client.set_experiment_tag(
            experiment.experiment_id, KIND_TAG, (EXPERIMENT_TAGS | experiment.tags)[KIND_TAG]
        )
        repository = get_artifact_repository(experiment.artifact_location, tracking_uri=client.tracking_uri)
        with TemporaryDirectory() as scratch:
            Path(scratch, PROBE_FILE).touch()
            repository.log_artifacts(scratch)
        with suppress(MlflowException, OSError):  # Deleting needs a higher permission than tracking does.
            repository.delete_artifacts(PROBE_FILE)
    if model_name:
        with lock_model(client, model_name):
            if client.search_registered_models(f"name = {model_name!r}"):
                client.set_registered_model_tag(model_name, "tool", "surveyrisk")
