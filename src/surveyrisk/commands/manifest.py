"""The record of the files that surveyrisk wrote in a directory. No other file is ever removed or replaced."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from surveyrisk.errors import InputError
from surveyrisk.scratch import replace_atomically

MANIFEST = ".surveyrisk-files.json"


class Entry(BaseModel, frozen=True):
    path: str
    """Relative to the manifest's directory, with forward slashes."""
    sha256: str
    command: str | None = None
    """The command that wrote the file; None if the manifest did not record it."""


def create_entry(file: Path, path: str, command: str | None) -> Entry:
    """Return the entry that identifies the present contents of `file`, to be stored at `path`."""
    with file.open("rb") as stream:
        return Entry(path=path, sha256=hashlib.file_digest(stream, "sha256").hexdigest(), command=command)


def read_manifest(directory: Path) -> list[Entry]:
    """Return the entries of `directory`, whether or not their files are unchanged."""
    file = directory / MANIFEST
    if not file.exists():
        return []
    try:
        stored = TypeAdapter(list[Entry | str]).validate_json(file.read_bytes())
    except ValidationError as error:
        raise InputError(
            f"{file}, the list of earlier results, is damaged. Choose another output=, or delete it and those "
            "results."
        ) from error
    return [
        entry
        for item in stored
        for entry in (_migrate_name(directory, item) if isinstance(item, str) else [item])
        if not Path(entry.path).anchor and ".." not in Path(entry.path).parts
    ]


def write_manifest(entries: Iterable[Entry], directory: Path) -> None:
    with replace_atomically(directory / MANIFEST) as file:
        file.write_bytes(TypeAdapter(list[Entry]).dump_json(list(entries), indent=1))


def is_unchanged(directory: Path, entry: Entry) -> bool:
    """Return whether the entry's file still holds what surveyrisk wrote."""
    file = directory / entry.path
    return file.is_file() and not file.is_symlink() and create_entry(file, entry.path, entry.command) == entry


def _migrate_name(directory: Path, name: str) -> list[Entry]:
    """Return the files behind an entry of release 0.1.0, which listed top-level names without their contents."""
    # These import scikit-learn, which `describe` does not otherwise need.
    from surveyrisk.targeting.ranking.storage import RANKER_FILES
    from surveyrisk.tracking.flavor import MLFLOW_FILES

    report = directory / "report.html"
    page = (
        report.read_text(encoding="utf-8", errors="replace") if name == "figures" and report.is_file() else ""
    )
    figures = [
        f"{stem}.{suffix}"
        for stem, suffixes in re.findall(r'class="files">\[([\w-]+)\.(svg, \.csv|csv)\]', page)
        for suffix in suffixes.split(", .")
    ]
    members = {
        "figures": figures,
        "model": ("card.json", "pipeline.skops", "code/surveyrisk_model.py", *MLFLOW_FILES),
        "ranker": RANKER_FILES,
    }
    paths = [f"{name}/{member}" for member in members[name]] if name in members else [name]
    return [create_entry(directory / path, path, None) for path in paths if (directory / path).is_file()]
