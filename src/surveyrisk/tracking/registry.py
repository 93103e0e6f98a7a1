"""Registering and promoting versions. There is one registered model per question, with at most one champion.

The `champion` alias decides which version that is, because it moves in a single write. Stages and tags follow it,
except that a stage which a person changed in MLflow is first carried over to the alias.
"""

import json
import time
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import asdict

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from surveyrisk.errors import InputError
from surveyrisk.tracking.catalog import RegisteredModel, fetch_model, format_promote_command
from surveyrisk.tracking.location import get_project_directory
from surveyrisk.tracking.promotion import MANUAL_PROMOTION_TAG, decide_stage
from surveyrisk.tracking.records import ModelSource, Parent, VersionRecord

STAGE_ALIASES = {"Production": "champion", "Staging": "challenger"}
LOCK_SUFFIX = " (being updated)"
LOCK_TIMEOUT = 20
"""The seconds after which a lock's holder is assumed dead. It needs well under one."""


def register_version(
    client: MlflowClient,
    name: str,
    model_tags: dict[str, str],
    source: ModelSource,
    record: VersionRecord,
    parent: Parent | None,
) -> list[str]:
    """Add a version in the stage that `record` earns, or on failure add none. Return the lines to print."""
    tags = {key: str(value) for key, value in asdict(record).items()} | (parent.tags if parent else {})
    if source.local_path:
        tags["local_path"] = str(source.local_path)
    description = f"Recalibrated from {tags['parent']}." if parent and parent.name else None
    with lock_model(client, name):
        _try_create_model(client, name)
        for key, value in model_tags.items():
            client.set_registered_model_tag(name, key, value)
        model = _adopt_manual_changes(client, name)
        stage, reason, is_left_to_user = decide_stage(record, model.champion, parent)
        # MLflow looks the logged model up in its default store, ./mlflow.db, whatever the client's is.
        with chdir(get_project_directory()):
            version = client.create_model_version(
                name, source.uri, source.run_id, tags, description=description, model_id=source.model_id
            )
        number = str(version.version)
        try:
            # The UI finds a logged model's versions by this tag.
            versions = json.dumps([{"name": name, "version": int(number)}])
            client.set_logged_model_tags(source.model_id, {"mlflow.modelVersions": versions})
            _set_stage(client, name, number, stage)
        except BaseException:
            with suppress(Exception):
                _roll_back_version(client, model, number)
            raise
    lines = [f"Registered {name} version {number} in {stage} ({STAGE_ALIASES[stage]}): {reason}."]
    return (
        [*lines, f"To use it instead: {format_promote_command(name, number)}"] if is_left_to_user else lines
    )


def promote_version(client: MlflowClient, name: str, number: str, stage: str, pin: bool) -> list[str]:
    """Move a version to `stage`, and return the lines to print. With `pin`, no training run replaces a champion."""
    with lock_model(client, name):
        model = _adopt_manual_changes(client, name)
        if number not in model.versions:
            raise InputError(
                f"{name} has no version {number}. It has: {', '.join(model.versions) or 'none'}."
            )
        if stage == "Production":
            client.set_model_version_tag(name, number, MANUAL_PROMOTION_TAG, str(pin).lower())
        _set_stage(client, name, number, stage)
    old_champion = model.aliases.get("champion")
    alias = f" ({STAGE_ALIASES[stage]})" if stage in STAGE_ALIASES else ""
    lines = [f"{name} version {number} is in {stage}{alias}."]
    if stage == "Production":
        lines.append(
            "It is pinned: no `train`, `compare` or `dvc repro` replaces it. "
            f"To unpin it: {format_promote_command(name, number)} pin=false"
            if pin
            else "It is not pinned: a run with a lower log loss on the same data and folds replaces it."
        )
    if stage == "Production" and old_champion and old_champion != number:
        lines.append(
            f"Version {old_champion} is archived. To go back: {format_promote_command(name, old_champion)}"
        )
    elif stage != "Production" and old_champion == number:
        lines.append(f"{name} has no champion now, so `predict` needs model_uri= until one is promoted.")
    return lines


def _adopt_manual_changes(client: MlflowClient, name: str) -> RegisteredModel:
    """Return the model, after making its aliases, stages and tags agree with what a person changed in MLflow."""
    model = fetch_model(client, name)
    champion, holder = model.champion, model.aliases.get("champion")
    if champion and (champion.stage, champion.recorded_stage, champion.number) != (
        "Production",
        "Production",
        holder,
    ):
        client.set_model_version_tag(name, champion.number, MANUAL_PROMOTION_TAG, "true")
        _set_stage(client, name, champion.number, "Production")
    elif holder and not champion:
        _set_stage(client, name, holder, model.versions[holder].stage)
    else:
        return model
    return fetch_model(client, name)


def _set_stage(client: MlflowClient, name: str, number: str, stage: str) -> None:
    if stage in STAGE_ALIASES:
        client.set_registered_model_alias(name, STAGE_ALIASES[stage], number)
    for alias, holder in client.get_registered_model(name).aliases.items():
        if alias in STAGE_ALIASES.values() and alias != STAGE_ALIASES.get(stage) and str(holder) == number:
            client.delete_registered_model_alias(name, alias)
    _synchronize_stages(client, name, {number: stage})


def _roll_back_version(client: MlflowClient, old_model: RegisteredModel, number: str) -> None:
    for alias, holder in old_model.aliases.items():
        client.set_registered_model_alias(old_model.name, alias, holder)
    client.delete_model_version(old_model.name, number)
    _synchronize_stages(client, old_model.name, {})


def _synchronize_stages(client: MlflowClient, name: str, new_stages: dict[str, str]) -> None:
    """Set every version's stage and tag from the aliases, which also repairs what a killed process left undone."""
    model = fetch_model(client, name)
    champion = model.aliases.get("champion")
    for number, version in sorted(model.versions.items(), key=lambda item: item[0] != champion):
        default = {"Production": "Archived", "None": "Staging"}.get(version.stage, version.stage)
        stage = "Production" if number == champion else new_stages.get(number, default)
        if version.stage != stage:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):  # Stages are deprecated.
                client.transition_model_version_stage(name, number, stage, stage == "Production")
        if version.recorded_stage != stage:
            client.set_model_version_tag(name, number, "stage", stage)


@contextmanager
def lock_model(client: MlflowClient, name: str) -> Iterator[None]:
    """MLflow has no locks, but of the processes that create one name only one succeeds, on whatever machine."""
    lock_name, first_seen_times = name + LOCK_SUFFIX, dict[int, float]()
    while not _try_create_model(client, lock_name):
        time.sleep(0.1)
        try:
            holder = client.get_registered_model(lock_name).creation_timestamp
            if time.monotonic() - first_seen_times.setdefault(holder, time.monotonic()) > LOCK_TIMEOUT:
                client.delete_registered_model(lock_name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
    try:
        yield
    finally:
        with suppress(MlflowException):
            client.delete_registered_model(lock_name)


def _try_create_model(client: MlflowClient, name: str) -> bool:
    """Create a registered model, and return False if it existed."""
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        # MLflow looks up the conflicting model, and a lock may be gone by then.
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "RESOURCE_DOES_NOT_EXIST"):
            raise
        return False
    return True
