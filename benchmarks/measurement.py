"""What the speed benchmarks share: the reference data, timing a process, and printing Markdown tables."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

DATA_DIRECTORY = (
    Path(os.environ["SURVEYRISK_REFERENCE_DATA"]).resolve()
    if os.environ.get("SURVEYRISK_REFERENCE_DATA")
    else None
)


class Usage(NamedTuple):
    seconds: float
    """Wall time."""
    cpu_seconds: float
    """Of the process and of the child processes that it waited for."""
    peak_memory: float
    """In MB, of the largest of those processes."""


def time_process(command, directory, expect_failure=False):
    """Return the Usage of `command`, run in `directory`. Exit with its output if its status is not as expected."""
    with tempfile.TemporaryFile("w+") as log:
        start_time = time.perf_counter()
        process = subprocess.Popen(command, cwd=directory, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start_time
        if bool(status) != expect_failure:
            log.seek(0)
            sys.exit(f"{shlex.join(map(str, command))} {'failed' if status else 'succeeded'}:\n{log.read()}")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def time_command(arguments, directory, expect_failure=False):
    """Return the Usage of `surveyrisk ARGUMENTS`, run in `directory`."""
    return time_process([Path(sys.executable).with_name("surveyrisk"), *arguments], directory, expect_failure)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|", flush=True)


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)
