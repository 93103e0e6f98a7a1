"""Reading the registry: its models, their versions and each one's champion.

The project's own store is read with sqlite3, since importing MLflow would double the time of `predict`. A test fails
if that ever differs from what MLflow's client reads.
"""

import os
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from surveyrisk.errors import InputError, format_argument, suggest_alternative
from surveyrisk.tracking.location import get_database_file, get_tracking_uri
from surveyrisk.tracking.slugs import make_legacy_slug, make_slug
from surveyrisk.tracking.sqlite import prepare_database
from surveyrisk.tracking.store_errors import translate_store_errors
from surveyrisk.tracking.worker import call_store

if TYPE_CHECKING:
    from mlflow import MlflowClient

IS_NOT_DELETED = "current_stage != 'Deleted_Internal'"


@dataclass(frozen=True)
class Version:
    name: str
    number: str
    stage: str
    run_id: str | None
    update_time: int
    tags: dict[str, str]

    @property
    def recorded_stage(self) -> str | None:
        """The stage that surveyrisk last gave it. `stage` differs once a person has changed that in MLflow."""
        return self.tags.get("stage")


@dataclass(frozen=True)
class RegisteredModel:
    name: str
    aliases: dict[str, str]
    """The version number of each alias."""
    versions: dict[str, Version]
    """By number, the oldest first."""

    @property
    def champion(self) -> Version | None:
        """The version that a person last moved to Production, or else the alias's unless a person moved it out."""
        versions = self.versions.values()
        if moved := [
            version for version in versions if version.stage == "Production" != version.recorded_stage
        ]:
            return max(moved, key=lambda version: version.update_time)
        holder = self.versions.get(self.aliases.get("champion", ""))
        is_production_empty = all(version.stage != "Production" for version in versions)
        return None if holder and holder.recorded_stage == "Production" and is_production_empty else holder


def list_model_tags() -> dict[str, dict[str, str]]:
    """Return the tags of each registered model that has a version, by its name."""
    if not _is_project_registry():
        return call_store("catalog:fetch_model_tags")
    names = _query(f"SELECT DISTINCT name FROM model_versions WHERE {IS_NOT_DELETED} ORDER BY name")
    tags = _group_tags(_query("SELECT name, key, value FROM registered_model_tags"))
    return {name: tags[name] for (name,) in names}


def read_model(name: str) -> RegisteredModel:
    if not _is_project_registry():
        return call_store("catalog:fetch_model", name)
    tags = _group_tags(_query("SELECT version, key, value FROM model_version_tags WHERE name = ?", name))
    rows = _query(
        "SELECT version, current_stage, run_id, last_updated_time FROM model_versions "
        f"WHERE name = ? AND {IS_NOT_DELETED} ORDER BY version",
        name,
    )
    aliases = _query("SELECT alias, version FROM registered_model_aliases WHERE name = ?", name)
    return RegisteredModel(
        name,
        {alias: str(number) for alias, number in aliases},
        {
            str(number): Version(name, str(number), stage, run_id, update_time, tags[number])
            for number, stage, run_id, update_time in rows
        },
    )


def get_download_uri(version: Version) -> str:
    if not _is_project_registry():
        return call_store("catalog:fetch_download_uri", version)
    statement = "SELECT coalesce(storage_location, source) FROM model_versions WHERE name = ? AND version = ?"
    return _query(statement, version.name, version.number)[0][0]


def fetch_model_tags(client: MlflowClient) -> dict[str, dict[str, str]]:
    models = client.search_registered_models(max_results=1000)
    return {model.name: dict(model.tags) for model in models if model.latest_versions}


def fetch_model(client: MlflowClient, name: str) -> RegisteredModel:
    aliases = client.get_registered_model(name).aliases
    entries = sorted(client.search_model_versions(f"name = {name!r}"), key=lambda entry: int(entry.version))
    versions = [
        Version(
            name,
            str(entry.version),
            str(entry.current_stage),
            entry.run_id,
            entry.last_updated_timestamp or 0,
            dict(entry.tags),
        )
        for entry in entries
    ]
    return RegisteredModel(
        name,
        {alias: str(number) for alias, number in aliases.items()},
        {version.number: version for version in versions},
    )


def fetch_download_uri(client: MlflowClient, version: Version) -> str:
    return client.get_model_version_download_uri(version.name, version.number)


def resolve_model_name(name: str | None) -> str:
    """Return a registered model's full name, given that, its DATASET-OUTCOME, its dataset, or None if it is alone."""
    models = list_model_tags()
    if name in models:
        return str(name)
    if not models:
        raise InputError("no model is registered yet. Run `surveyrisk train` first.")
    matches = [
        full_name
        for full_name, tags in models.items()
        if name is None or _has_short_name(full_name, tags, name)
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"several models are registered. Choose one with name=: {', '.join(matches[:30])}.")
    raise InputError(f"no model is registered as '{name}'. {suggest_alternative(str(name), models)}")


def format_promote_command(name: str, number: str) -> str:
    return f"surveyrisk promote {format_argument('name', name)} version={number}"


def _has_short_name(full_name: str, tags: dict[str, str], name: str) -> bool:
    if "dataset" in tags:
        return make_slug(name) == make_slug(tags["dataset"]) or name == tags["short_name"]
    return full_name.startswith(f"{make_legacy_slug(name)}-")  # Release 0.1.0 kept only the name.


def _is_project_registry() -> bool:
    return not (get_tracking_uri() or os.environ.get("MLFLOW_REGISTRY_URI"))


def _query(statement: str, *parameters: str) -> list[Any]:
    """Return the rows of `statement` in the project's database, or none if that does not exist."""
    if not (file := get_database_file()).exists():
        return []
    with translate_store_errors(), closing(sqlite3.connect(prepare_database(file), timeout=30)) as database:
        return database.execute(statement, parameters).fetchall()


def _group_tags(rows: list[tuple[Any, str, str]]) -> dict[Any, dict[str, str]]:
    tags: dict[Any, dict[str, str]] = defaultdict(dict)
    for owner, key, value in rows:
        tags[owner][key] = value
    return tags
