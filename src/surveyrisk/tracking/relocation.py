"""Repairing the project's store after its directory has moved.

MLflow stores absolute paths and has no call that changes them, so this module alone writes to MLflow's tables.
A test fails if a release of MLflow stores a path in a column that PATH_COLUMNS lacks.
"""

import re
import sqlite3
from contextlib import closing
from itertools import product
from pathlib import Path

PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
PROJECT_SUBDIRECTORIES = ("mlruns/", ".surveyrisk/")


def relocate_paths(database_file: Path, project_directory: Path) -> None:
    """Point every path under an earlier directory of the project at `project_directory`."""
    with closing(sqlite3.connect(database_file, timeout=30)) as database, database:
        locations = database.execute("SELECT experiment_id, artifact_location FROM experiments").fetchall()
        matches = [re.fullmatch(rf"(/.*/)mlruns/{number}", location or "") for number, location in locations]
        new_root = f"{project_directory}/"
        old_roots = {match[1] for match in matches if match} - {new_root}
        for old_root, (table, column), subdirectory in product(
            old_roots, PATH_COLUMNS, PROJECT_SUBDIRECTORIES
        ):
            database.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column}, 1, length(:old)) = :old",
                {"old": old_root + subdirectory, "new": new_root + subdirectory},
            )
