"""The command line's options. Those that Hydra also has are spelt as in Hydra."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from surveyrisk.cli.help import COMMANDS, USAGE
from surveyrisk.errors import InputError

STAGE_COMMAND = "stage"
"""What a project's dvc.yaml runs. It takes a stage's name instead of keys, and no option."""


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Return the parsed `argv`, with Hydra's `--cfg` folded into `show` and its `--config-name` into `config`."""
    parser = argparse.ArgumentParser(prog="surveyrisk", usage=USAGE, add_help=False)
    parser.add_argument("command", nargs="?", choices=[*COMMANDS, STAGE_COMMAND], metavar="COMMAND")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--config")
    parser.add_argument("--config-name", "-cn")
    parser.add_argument("--config-path", "-cp", type=Path)
    parser.add_argument("--config-dir", "-cd", type=Path, action="append", default=[])
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--cfg", "-c", choices=["job"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--resolve", action="store_true")  # The printed values are always resolved.
    parser.add_argument("--help", "-h", action="store_true")
    arguments = parser.parse_intermixed_args(argv)

    if arguments.command == STAGE_COMMAND and any(argument.startswith("-") for argument in argv):
        raise InputError(f"`surveyrisk {STAGE_COMMAND}` is run by `dvc repro`, and takes no option.")
    arguments.show = arguments.show or bool(arguments.cfg)
    if (arguments.package or arguments.resolve) and not arguments.show:
        raise InputError("--package and --resolve apply to the printed settings. Add --cfg job.")
    if arguments.config_name or arguments.config_path:
        if arguments.config:
            raise InputError("--config, and --config-name or --config-path, each name a file. Give only one.")
        stem = (arguments.config_name or "config").removesuffix(".yaml")
        arguments.config = str(Path(arguments.config_path or "", f"{stem}.yaml"))
    for directory in arguments.config_dir:
        if not directory.is_dir():
            raise InputError(f"--config-dir {directory} is not a directory.")
    return arguments
