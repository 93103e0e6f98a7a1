"""Finished fits on disk. An entry is unpickled only if this user's secret key signed it.

The key is outside the project, so a project directory from someone else cannot make a command run its code. The
signature also covers the entry's name, and rejects damaged bytes.
"""

import hashlib
import hmac
import os
import pickle
import re
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from surveyrisk.scratch import replace_atomically

RETENTION_DAYS = 14
DIGEST_SIZE = 32


@dataclass(frozen=True)
class FitCache:
    directory: Path
    code_version: str

    def read(self, key: str) -> Any:
        """Return the value stored under `key`, or None if there is none with a valid signature."""
        file = self._get_file(key)
        try:
            content = file.read_bytes()
        except OSError:
            return None
        signature, payload = content[:DIGEST_SIZE], content[DIGEST_SIZE:]
        if not hmac.compare_digest(signature, _compute_signature(file, payload)):
            return None
        file.touch()
        return pickle.loads(payload)

    def write(self, key: str, value: Any) -> None:
        file, payload = self._get_file(key), pickle.dumps(value)
        self.directory.mkdir(parents=True, exist_ok=True)
        with replace_atomically(file) as new_file:
            new_file.write_bytes(_compute_signature(file, payload) + payload)

    def evict(self, keys: Iterable[str]) -> None:
        """Delete the entries of `keys`, and those unused for RETENTION_DAYS."""
        evicted, expiry_time = set(map(self._get_file, keys)), time.time() - RETENTION_DAYS * 86400
        for file in self.directory.glob("*"):
            with suppress(FileNotFoundError):
                if re.fullmatch("[0-9a-f]{64}", file.name) and (
                    file in evicted or file.stat().st_mtime < expiry_time
                ):
                    file.unlink()

    def _get_file(self, key: str) -> Path:
        return self.directory / hashlib.sha256((self.code_version + key).encode()).hexdigest()


def _compute_signature(file: Path, payload: bytes) -> bytes:
    return hmac.digest(_get_secret_key(), file.name.encode() + payload, "sha256")


@cache
def _get_secret_key() -> bytes:
    """Return this user's key, creating it on first use. If it cannot be stored, it lasts for this process."""
    file, new_key = user_state_path("surveyrisk") / "fit-cache.key", secrets.token_bytes(DIGEST_SIZE)
    with suppress(OSError):
        if file.exists() and len(stored_key := file.read_bytes()) == DIGEST_SIZE:
            return stored_key
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(new_key)
    return new_key
