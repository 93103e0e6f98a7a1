"""A command's output files: checked before the work, written to a scratch directory, then moved into place."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel

from surveyrisk.commands.manifest import Entry, create_entry, is_unchanged, read_manifest, write_manifest
from surveyrisk.data.readers.period_files import expand_pattern
from surveyrisk.errors import InputError
from surveyrisk.scratch import create_scratch_directory

LOCK_FILE = ".surveyrisk.lock"
TRAINED_DIRECTORIES = {"model": ("train", "compare", "recalibrate"), "ranker": ("target",)}
"""The subdirectories that hold something trained, with the only commands that may replace them."""


@dataclass(frozen=True)
class Output:
    """The files of one command in `directory`.

    They replace the results of the previous command there. `predict` is independent of that: it replaces only
    its own file of the same name, and no other command removes its files.
    """

    directory: Path
    command: str
    inputs: Sequence[Path] = ()
    """The files and directories that the command reads."""

    def check(self, paths: Iterable[str]) -> list[Entry]:
        """Return the earlier results that writing the relative `paths` replaces.

        Raise InputError if that would remove or replace an input, a trained model that this command does not
        replace, or a file that surveyrisk did not write.
        """
        paths, entries = list(paths), read_manifest(self.directory)
        replaced = [
            entry for entry in entries if self._replaces(entry, paths) and is_unchanged(self.directory, entry)
        ]
        replaced_paths = [entry.path for entry in replaced]
        inputs = {path.resolve() for path in self.inputs}
        for path in (*replaced_paths, *paths):
            file, top_level = self.directory / path, path.partition("/")[0]
            if file.exists() and inputs & {file.resolve(), (self.directory / top_level).resolve()}:
                raise InputError(f"{file} is an input, which is never replaced. Choose another output=.")
            if self.command not in TRAINED_DIRECTORIES.get(top_level, [self.command]):
                raise InputError(
                    f"{self.directory} holds a trained {top_level}, which `{self.command}` would delete. "
                    "Choose another output=."
                )
            if blocker := next((parent for parent in file.parents if parent.is_file()), None):
                raise InputError(f"{blocker} is a file, where a directory is needed. Choose another output=.")
            if path not in replaced_paths and file.exists(follow_symlinks=False):
                is_edited = any(entry.path == path and self._replaces(entry, paths) for entry in entries)
                reason = (
                    "has changed since surveyrisk wrote it"
                    if is_edited
                    else f"was not written by `{self.command}`"
                )
                raise InputError(
                    f"{file} {reason}, so it is not replaced. Move it, or choose another output=."
                )
        return replaced

    def list_reserved_stems(self) -> set[str]:
        """Return the stems of the user's own files in figures/, which the report must not use."""
        replaced = {entry.path for entry in self.check([])}
        return {
            file.stem for file in self.directory.glob("figures/*") if f"figures/{file.name}" not in replaced
        }

    @contextmanager
    def stage(self) -> Iterator[Path]:
        """Yield an empty directory, whose files replace the earlier results if the block succeeds."""
        with create_scratch_directory(self.directory) as staging:
            yield staging
            entries = [create_entry(staging / path, path, self.command) for path in list_files(staging)]
            self.directory.mkdir(parents=True, exist_ok=True)
            with FileLock(self.directory / LOCK_FILE):
                self._commit(entries, staging)

    def _commit(self, entries: list[Entry], staging: Path) -> None:
        replaced, previous = self.check(entry.path for entry in entries), read_manifest(self.directory)
        # A kill between these steps leaves every file listed, and never a model that mixes two runs.
        write_manifest([*previous, *entries], self.directory)
        for entry in replaced:
            (file := self.directory / entry.path).unlink(missing_ok=True)
            for parent in file.relative_to(self.directory).parents[:-1]:
                with suppress(OSError):  # It still holds a file.
                    (self.directory / parent).rmdir()
        for entry in entries:
            (self.directory / entry.path).parent.mkdir(parents=True, exist_ok=True)
            (staging / entry.path).move(self.directory / entry.path)
        new_paths = {entry.path for entry in entries}
        kept = [
            entry
            for entry in previous
            if entry.path not in new_paths and (self.directory / entry.path).exists()
        ]
        write_manifest([*kept, *entries], self.directory)

    def _replaces(self, entry: Entry, paths: Sequence[str]) -> bool:
        if self.command == "predict":
            return entry.command == "predict" and entry.path in paths
        return entry.command != "predict"


def get_output(command: str, settings: Any, *uris: str | None) -> Output:
    """Return the Output of a command. `uris` are its model addresses, which may be local directories."""
    directory = (settings.output or Path("outputs", command)).expanduser()
    inputs = _list_paths(settings.model_copy(update={"output": None}))
    return Output(directory, command, [*inputs, *(Path(uri).expanduser() for uri in uris if uri)])


def list_files(directory: Path) -> list[str]:
    """Return the relative path of every file under `directory`."""
    return sorted(file.relative_to(directory).as_posix() for file in directory.rglob("*") if file.is_file())


def _list_paths(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield from expand_pattern(value.expanduser())
    elif isinstance(value, BaseModel | list):
        for member in dict(value).values() if isinstance(value, BaseModel) else value:
            yield from _list_paths(member)
