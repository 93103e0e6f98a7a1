"""Extraction of a table from a compressed file or a zip archive."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any

from surveyrisk.config.table import ReadOptions
from surveyrisk.data.readers.registry import READERS
from surveyrisk.errors import InputError

MAX_BYTES = 50 * 10**9
COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def extract_table(path: Path, directory: Path, options: ReadOptions) -> Path:
    """Return `path` or, if it is compressed, a decompressed copy in `directory`, since the readers need to seek."""
    suffix = path.suffix.lower()
    if suffix in COMPRESSIONS:
        with COMPRESSIONS[suffix](path) as stream:
            return _write_stream(stream, directory / path.stem)
    if suffix != ".zip":
        return path
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not PurePosixPath(name).name.startswith(".")]
        member = _select_member(path.name, names, options)
        check_file_size(member, archive.getinfo(member).file_size)
        sas_catalogs = [name for name in names if name.lower().endswith(".sas7bcat")]
        for name in [*sas_catalogs, member]:
            with archive.open(name) as stream:
                _write_stream(stream, directory / PurePosixPath(name).name)
    return directory / PurePosixPath(member).name


def check_file_size(name: str, byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES // 10**9} GB.")


def _select_member(archive_name: str, names: Sequence[str], options: ReadOptions) -> str:
    """Return the one of `names` that `options.member` specifies, or else the archive's only table."""
    tables = [name for name in names if PurePosixPath(name).suffix.lower() in READERS]
    if not tables:
        raise InputError(f"{archive_name} holds no table. From DHS, download the Stata, SPSS or SAS version.")
    if options.member:
        requested = options.member.lower()
        matches = [name for name in tables if requested in (name.lower(), PurePosixPath(name).name.lower())]
    else:
        # A .txt file beside another table is usually documentation.
        matches = [name for name in tables if not name.lower().endswith(".txt")] or tables
    if len(matches) != 1:
        raise InputError(
            f"{archive_name} holds {', '.join(tables[:15])}. Choose one with {options.prefix}member=NAME."
        )
    return matches[0]


def _write_stream(stream: IO[bytes], path: Path) -> Path:
    with path.open("wb") as file:
        while block := stream.read(2**22):
            file.write(block)
            check_file_size(path.name, file.tell())
    return path
