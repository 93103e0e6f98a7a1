"""Telling a live run from one whose process was killed: a process holds a file lock while its runs are open."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from filelock import FileLock, Timeout

from surveyrisk.tracking.location import get_project_directory

if TYPE_CHECKING:
    from mlflow import MlflowClient

OWNERS_DIRECTORY = ".surveyrisk/runs"
OWNER_TAG = "owner"


@contextmanager
def own_runs() -> Iterator[str]:
    """Yield the value of OWNER_TAG for the runs that this process opens in the block."""
    marker = get_project_directory() / OWNERS_DIRECTORY / uuid4().hex
    marker.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(marker.with_suffix(".lock"), thread_local=False):  # Another thread may end the block.
        marker.touch()
        yield marker.name
        # After an exception the marker stays, since the store may have refused the run's last write.
        _remove_marker(marker)


def terminate_abandoned_runs(client: MlflowClient) -> None:
    """Mark as KILLED the runs, started in this directory, that are RUNNING although their process has ended."""
    for marker in (get_project_directory() / OWNERS_DIRECTORY).glob("[0-9a-f]" * 32):
        with suppress(Timeout), FileLock(marker.with_suffix(".lock"), blocking=False):
            experiment_ids = [experiment.experiment_id for experiment in client.search_experiments()]
            condition = f"attributes.status = 'RUNNING' and tags.{OWNER_TAG} = '{marker.name}'"
            for run in client.search_runs(experiment_ids, condition):
                client.set_terminated(run.info.run_id, "KILLED")
            _remove_marker(marker)


def _remove_marker(marker: Path) -> None:
    marker.unlink(missing_ok=True)
    with suppress(OSError):  # Windows cannot delete an open file; there, releasing the lock does.
        marker.with_suffix(".lock").unlink()
