"""An MLflow experiment, with the saved view that shows its runs' scores."""

import json
import time
from contextlib import suppress

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from surveyrisk.errors import InputError, suggest_alternative
from surveyrisk.tracking.links import SAVED_VIEW, WORKFLOW_QUERY, get_runs_page, get_saved_view_page
from surveyrisk.tracking.slugs import make_slug

METRIC_COLUMNS = [
    f"metrics.`{name}`" for name in ("log_loss", "auroc", "auprc", "f2", "threshold", "flagged")
]
VIEW_COLUMNS = [
    *METRIC_COLUMNS,
    "params.`validation.kind`",
    *(f"attributes.`{name}`" for name in ("Models", "Duration", "Dataset")),
]
SCORES_VIEW = {
    "selectedColumns": VIEW_COLUMNS,
    "columnOrder": VIEW_COLUMNS,
    "columnWidths": dict.fromkeys(METRIC_COLUMNS, 90),
}
KIND_TAG = "mlflow.experimentKind"
EXPERIMENT_TAGS = {
    KIND_TAG: "custom_model_development",
    # The envelope in which the UI's Views menu keeps a view.
    f"mlflow.sharedViewState.{SAVED_VIEW}": json.dumps(
        {"name": "Scores", "createdAt": round(time.time() * 1000), "state": json.dumps(SCORES_VIEW)}
    ),
}


def get_or_create_experiment(client: MlflowClient, name: str, number: int = 1) -> str:
    """Return the experiment's id. A deleted experiment keeps its name, so its successor is numbered."""
    numbered_name = name if number == 1 else f"{name} ({number})"
    if (experiment := client.get_experiment_by_name(numbered_name)) is None:
        try:
            experiment = client.get_experiment(client.create_experiment(numbered_name, tags=EXPERIMENT_TAGS))
        except MlflowException:  # Another process may have just created it.
            if (experiment := client.get_experiment_by_name(numbered_name)) is None:
                raise
    if experiment.lifecycle_stage != "active":
        return get_or_create_experiment(client, name, number + 1)
    link = f"[Compare the runs' scores](#/{get_saved_view_page(experiment.experiment_id)})"
    tags = EXPERIMENT_TAGS | {"mlflow.note.content": link}
    for key in tags.keys() - experiment.tags.keys():
        with suppress(MlflowException):  # Of two processes that insert one tag at once, one fails.
            client.set_experiment_tag(experiment.experiment_id, key, tags[key])
    return experiment.experiment_id


def find_comparison_page(client: MlflowClient, name: str | None) -> str:
    """Return the page of runs of the experiment that was used last, among those that `name` matches.

    `name` is an experiment, a registered model or a dataset.
    """
    ids = {experiment.name: experiment.experiment_id for experiment in client.search_experiments()}
    if name:
        prefixes = (f"{name}-", f"{make_slug(name)}-", f"{name} (")
        matches = [name] if name in ids else [title for title in ids if title.startswith(prefixes)]
        if not matches:
            raise InputError(f"no experiment is named '{name}'. {suggest_alternative(name, ids)}")
        ids = {title: ids[title] for title in matches}
    latest = client.search_runs(
        list(ids.values()), "tags.tool = 'surveyrisk'", max_results=1, order_by=["attributes.end_time DESC"]
    )
    if not (latest or name):
        return f"experiments?{WORKFLOW_QUERY}"
    return get_runs_page(latest[0].info.experiment_id if latest else next(iter(ids.values())))
