"""Standard streams that can print any label: in a narrow encoding, and without terminal control codes."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""All but tab and newline, and the marks that reverse the direction of text."""


class SafeStream(io.TextIOBase):
    """Writes to `stream`, with a backslash escape for each control character and each that it cannot encode."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        encoding = self.stream.encoding or "utf-8"
        escaped = CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)
        self.stream.write(escaped.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        if not self.stream.closed:
            self.stream.flush()


@contextmanager
def use_safe_streams() -> Iterator[None]:
    with redirect_stdout(SafeStream(sys.stdout)), redirect_stderr(SafeStream(sys.stderr)):
        yield
