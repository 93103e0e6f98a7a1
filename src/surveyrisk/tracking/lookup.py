"""Finding a registered model by name or address, and loading it; and finding a run's settings."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from surveyrisk.errors import InputError
from surveyrisk.models.saved import SavedModel
from surveyrisk.tracking.catalog import (
    RegisteredModel,
    Version,
    format_promote_command,
    get_download_uri,
    list_model_tags,
    read_model,
    resolve_model_name,
)
from surveyrisk.tracking.location import get_private_model_directory, require_store
from surveyrisk.tracking.questions import Question
from surveyrisk.tracking.worker import call_store


class LocatedModel(NamedTuple):
    model: SavedModel
    lines: list[str]
    """The first identifies the model; the others warn."""
    name: str | None = None
    """Its registered name. None, as is `version`, unless it was asked for through the registry."""
    version: str | None = None


def find_model(model_uri: str | None = None, name: str | None = None) -> LocatedModel:
    """Return the model at `model_uri`, a directory or an MLflow address, or else the champion of `name`.

    `name` may be omitted if one model is registered.
    """
    if model_uri and name:
        raise InputError("name= and model_uri= each choose a model. Leave one of them out.")
    if model_uri and not re.match(r"[a-z][\w+-]+:/", model_uri):
        return LocatedModel(SavedModel.load(model_uri), [f"Model: {model_uri}"])
    require_store()
    if not model_uri:
        version, warnings = _get_champion(read_model(resolve_model_name(name)))
        lines = [f"Model: {version.name} version {version.number} (champion)", *warnings]
    elif address := re.fullmatch(r"models:/([^/@]+)[/@]([^/]+)/?", model_uri):
        version = _find_version(read_model(resolve_model_name(address[1])), address[2])
        lines = [f"Model: {version.name} version {version.number}"]
    else:
        return LocatedModel(_download_model(model_uri), [f"Model: {model_uri}"])
    return LocatedModel(_load_version(version), lines, version.name, version.number)


def find_registered_version(model: SavedModel) -> tuple[str, str] | None:
    """Return the name and number of a version that equals `model`: the champion if that does, or else the newest."""
    for registered in map(read_model, list_model_tags()):
        for version in filter(None, [registered.champion, *reversed(registered.versions.values())]):
            with suppress(InputError):  # Its files may be gone.
                if (
                    version.tags.get("data") == model.card.fingerprint
                    and _load_version(version).card == model.card
                ):
                    return version.name, version.number
    return None


def resolve_question_name(question: Question) -> str:
    """Return the name of the registered model that answers `question`, or else a name that no other question has."""
    models = list_model_tags()
    for name, tags in models.items():
        if tags.get("question") == question.digest:
            return name
    # Release 0.1.0 wrote no tags, and one name for 'age < 30', 'age<30' and 'age > 30'.
    if question.legacy_name in models and "question" not in models[question.legacy_name]:
        legacy = read_model(question.legacy_name)
        with suppress(InputError):  # Its files may be gone.
            if question.is_answered_by(
                _load_version(legacy.champion or _find_version(legacy, "latest")).card
            ):
                return legacy.name
    return f"{question.name}-{question.digest[:6]}" if question.name in models else question.name


@contextmanager
def download_artifact(uri: str) -> Iterator[Path]:
    """Yield a temporary copy of the file or directory at the MLflow address `uri`."""
    with tempfile.TemporaryDirectory() as directory:
        yield Path(call_store("run_writer:download_artifact", uri, directory))


def _get_champion(model: RegisteredModel) -> tuple[Version, list[str]]:
    """Return the champion, with a warning if a newer version from other data is in Staging."""
    if not (champion := model.champion):
        latest = _find_version(model, "latest")
        is_weak = latest.tags.get("beats_prevalence") == "False"
        reason = f": version {latest.number} does not clearly beat the bare prevalence" if is_weak else ""
        raise InputError(
            f"{model.name} has no champion{reason}. Name one with: {format_promote_command(model.name, latest.number)}"
        )
    newer_numbers = [
        number
        for number, version in model.versions.items()
        if version.stage == "Staging"
        and int(number) > int(champion.number)
        and version.tags.get("data") != champion.tags.get("data")
    ]
    return champion, [
        f"The champion comes from other data than the newer version {number}. "
        f"To use that instead: {format_promote_command(model.name, number)}"
        for number in newer_numbers[-1:]
    ]


def _find_version(model: RegisteredModel, selector: str) -> Version:
    """Return the newest version that `selector` matches: a number, an alias, a stage or `latest`."""
    if selector.lower() in ("champion", "production"):
        return _get_champion(model)[0]
    for number, version in reversed(model.versions.items()):
        if number == model.aliases.get(selector, selector) or selector.lower() in (
            "latest",
            version.stage.lower(),
        ):
            return version
    raise InputError(f"{model.name} has no version '{selector}'. It has: {', '.join(model.versions)}.")


def _load_version(version: Version) -> SavedModel:
    if "local_path" not in version.tags:
        return _download_model(get_download_uri(version))
    for directory in (get_private_model_directory(str(version.run_id)), Path(version.tags["local_path"])):
        if directory.is_dir():
            return SavedModel.load(directory)
    raise InputError(
        f"{version.name} version {version.number} holds training rows, so it stayed where it was trained: "
        f"{version.tags['local_path']}. Copy that directory here and name it with model_uri=."
    )


def _download_model(uri: str) -> SavedModel:
    if Path(uri).is_dir():
        return SavedModel.load(uri)
    with download_artifact(uri) as directory:
        return SavedModel.load(directory)


def read_run_config(source: str) -> tuple[str, dict[str, Any]]:
    """Return the command and the settings in `source`: a config.yaml, `runs:/ID` or a run's id.

    The command is empty for a file that does not name it.
    """
    if not Path(source).exists() and (
        address := re.fullmatch(r"runs:/([^/]+)(?:/.*)?|([0-9a-f]{32})", source)
    ):
        require_store()
        command, text = call_store("run_writer:read_config", address[1] or address[2])
    else:
        command, text = "", Path(source).expanduser().read_bytes()
    try:
        values = yaml.safe_load(text)
    except yaml.YAMLError:
        values = None
    if not isinstance(values, dict):
        raise InputError(f"{source} holds no settings. Name a run's config.yaml, or the run as runs:/ID.")
    return values.pop("command", command), values
