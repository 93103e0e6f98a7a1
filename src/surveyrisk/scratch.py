"""Temporary directories that a later command removes if their process was killed, since they can hold survey rows."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

PREFIX = ".surveyrisk-scratch-"
LOCK_FILE, CONTENT_DIRECTORY = "owner.lock", "content"


@contextmanager
def create_scratch_directory(near: Path | None = None) -> Iterator[Path]:
    """Yield an empty temporary directory, on the file system of the path `near` or else in the system's default."""
    candidates = [near.resolve(), *near.resolve().parents] if near else [Path(tempfile.gettempdir())]
    directories = [candidate for candidate in candidates if candidate.is_dir()]
    remove_abandoned_directories(directories)
    with (
        tempfile.TemporaryDirectory(prefix=PREFIX, dir=directories[0], ignore_cleanup_errors=True) as root,
        FileLock(Path(root, LOCK_FILE)),
    ):
        # `content` exists only while the lock is held, so a free lock beside it means that the owner was killed.
        (content := Path(root, CONTENT_DIRECTORY)).mkdir()
        try:
            yield content
        finally:
            shutil.rmtree(content, ignore_errors=True)


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, whose file replaces `path` in one step if the block succeeds."""
    with create_scratch_directory(path.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).move(path)


def remove_abandoned_directories(parents: Iterable[Path]) -> None:
    """Remove the scratch directories in `parents` whose lock no process holds."""
    for parent in parents:
        for content in parent.glob(f"{PREFIX}*/{CONTENT_DIRECTORY}"):
            root = content.parent
            if not (root.is_symlink() or (root / LOCK_FILE).is_symlink()):
                with suppress(Timeout, OSError):
                    FileLock(root / LOCK_FILE).acquire(blocking=False).lock.release()
                    shutil.rmtree(root)
