"""The stages of papers/dvc.yaml that run the studies: `python -m papers.runs configure`, then `run NAME`."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import yaml

from surveyrisk.cli.stages import get_installed_version, write_json
from surveyrisk.commands.manifest import create_entry

PARAMS_FILE = Path("papers/params.yaml")
SETTINGS_DIRECTORY = Path("prepared/papers")
OUTPUT_DIRECTORY = Path("outputs/papers")
SKIPPED_FILE = "SKIPPED.txt"
"""The only output of a run whose input files are absent."""


def write_settings() -> None:
    """Write a file for each run that changes when its command, its inputs or the installed version do."""
    for name, command in yaml.safe_load(PARAMS_FILE.read_text(encoding="utf-8"))["runs"].items():
        arguments = shlex.split(command)
        patterns = [argument.rpartition("=")[2] for argument in arguments if "/" in argument]
        settings = {
            "arguments": arguments,
            "inputs": {pattern: compute_checksums(pattern) for pattern in patterns},
            "version": get_installed_version(),
        }
        write_json(SETTINGS_DIRECTORY / f"{name}.json", settings)


def compute_checksums(pattern: str) -> dict[str, str]:
    """Return the SHA-256 of each file that `pattern` matches, or that is in a directory that it matches."""
    files = sorted(
        file for path in Path().glob(pattern) for file in (path, *path.rglob("*")) if file.is_file()
    )
    return {file.as_posix(): create_entry(file, file.name, None).sha256 for file in files}


def run_study(name: str) -> int:
    """Run the command of the run `name`, unless an input is absent, and return its exit status."""
    settings = json.loads((SETTINGS_DIRECTORY / f"{name}.json").read_text(encoding="utf-8"))
    directory = OUTPUT_DIRECTORY / name
    directory.mkdir(parents=True, exist_ok=True)
    if absent_patterns := [pattern for pattern, checksums in settings["inputs"].items() if not checksums]:
        message = f"{name} is skipped: no file matches {', '.join(absent_patterns)}."
        (directory / SKIPPED_FILE).write_text(f"{message}\n", encoding="utf-8")
        print(message)
        return 0
    return subprocess.call(
        [argument.replace("{output}", str(directory)) for argument in settings["arguments"]]
    )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["configure"]:
            write_settings()
        case ["run", name]:
            sys.exit(run_study(name))
        case _:
            sys.exit(__doc__)
