"""A store in an SQLite file, created atomically from a cached empty one."""

import os
import re
import sqlite3
from contextlib import closing, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from surveyrisk.errors import InputError
from surveyrisk.scratch import replace_atomically
from surveyrisk.tracking.location import get_database_file
from surveyrisk.tracking.relocation import relocate_paths

MEMORY_URI = "file::memory:?cache=shared"
REVISION_QUERY = "SELECT max(version_num) FROM alembic_version"


def prepare_database(path: Path | str) -> Path:
    """Return the absolute path of the database at `path`, after creating it or correcting the paths in it."""
    check_working_directory()
    file = Path(path).resolve()
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{file}.lock"):
            if not file.exists():
                with replace_atomically(file) as new_file:
                    new_file.write_bytes(get_empty_database())
                    relocate_paths(new_file, get_database_file().parent)
    if file == get_database_file().resolve():
        relocate_paths(file, get_database_file().parent)
    return file


def check_working_directory() -> None:
    if escape := re.search("%[0-9a-fA-F]{2}", str(Path.cwd())):
        raise InputError(
            f"MLflow would decode the {escape[0]} in {Path.cwd()}, and keep its files elsewhere. Rename that directory."
        )


def is_ready(file: Path) -> bool:
    """Return whether MLflow is known to accept `file`: it is absent, or writable and of the installed schema."""
    if not file.exists():
        return os.access(file.parent, os.W_OK)
    return (
        os.access(file, os.W_OK)
        and _get_template_file().exists()
        and read_revision(file) == get_current_revision()
    )


@cache
def get_empty_database() -> bytes:
    """Return a database with MLflow's tables. Building them takes a second, so it is kept in the user's cache."""
    template = _get_template_file()
    with suppress(OSError):
        return template.read_bytes()
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with closing(sqlite3.connect(MEMORY_URI, uri=True)) as in_memory:
        SqlAlchemyStore(f"sqlite:///{MEMORY_URI}&uri=true", str(template.with_name("mlruns")))
        content = in_memory.serialize()
    with suppress(OSError):  # A container's user may have no cache directory.
        template.parent.mkdir(parents=True, exist_ok=True)
        with replace_atomically(template) as new_file:
            new_file.write_bytes(content)
    return content


def read_revision(file: Path) -> str:
    """Return the revision of MLflow's schema that `file` has."""
    with closing(sqlite3.connect(file, timeout=30)) as database:
        return database.execute(REVISION_QUERY).fetchone()[0]


@cache
def get_current_revision() -> str:
    """Return the revision of the installed MLflow's schema."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(get_empty_database())
        return database.execute(REVISION_QUERY).fetchone()[0]


def _get_template_file() -> Path:
    return user_cache_path("surveyrisk") / f"empty-mlflow-{version('mlflow')}.db"
