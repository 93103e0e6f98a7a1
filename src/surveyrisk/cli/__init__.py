"""The `surveyrisk` command. Heavy libraries are imported only once the settings are known to be good."""

import argparse
import atexit
import errno
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NoReturn

from surveyrisk.cli.arguments import STAGE_COMMAND, parse_arguments
from surveyrisk.cli.console import use_safe_streams
from surveyrisk.cli.help import format_help
from surveyrisk.config.options import use_config_directories
from surveyrisk.errors import InputError
from surveyrisk.tracking.location import get_tracking_uri
from surveyrisk.tracking.worker import start_worker

TRACKED_COMMANDS = ("train", "compare", "evaluate", "recalibrate", "target")
TRACKED_STAGES = ("train", "hybrid", "register")


@use_safe_streams()
def main(argv: Sequence[str] | None = None) -> None:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Finding them reads every package's metadata.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Tasks fill the cores, and idle BLAS threads spin.
    gc.set_threshold(50_000, 20, 100)  # Imports make a million objects and no garbage; this saves a second.
    atexit.register(gc.freeze)  # The final collection would traverse every imported object, for 0.3 s.
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        with start_worker() if _needs_mlflow(arguments) else nullcontext():
            run_command(arguments)
    except InputError as error:
        _exit_with_error(str(error))
    except OSError as error:
        remedy = " Free some space and run the command again." if error.errno == errno.ENOSPC else ""
        _exit_with_error(
            f"{error.filename}: {error.strerror}.{remedy}" if error.filename else f"{error}.{remedy}"
        )
    except MemoryError:
        _exit_with_error("out of memory. Use fewer workers= or fewer dataset.predictors.")
    except KeyboardInterrupt:
        print("\nInterrupted. The same command resumes from the finished work.", file=sys.stderr, flush=True)
        os._exit(130)  # A normal exit would wait for the fits that are under way.


def run_command(arguments: argparse.Namespace) -> None:
    """Print the help or the settings that `arguments` ask for, or else run their job or jobs."""
    with use_config_directories(arguments.config_dir):
        if arguments.help or arguments.command is None:
            print(format_help(arguments.command))
        elif arguments.command == STAGE_COMMAND:
            from surveyrisk.cli.stages import run_stage

            run_stage(arguments.overrides)
        elif arguments.multirun:
            from surveyrisk.cli.multirun import run_multirun

            run_multirun(arguments)
        else:
            from surveyrisk.cli.jobs import run_single_job

            run_single_job(arguments)


def _needs_mlflow(arguments: argparse.Namespace) -> bool:
    """Return whether the command will call MLflow, whose import can then start at once."""
    if arguments.help or arguments.show:
        return False
    if arguments.command == STAGE_COMMAND:
        return any(name in TRACKED_STAGES for name in arguments.overrides[:1])
    return arguments.command in TRACKED_COMMANDS or (
        arguments.command == "predict" and bool(get_tracking_uri())
    )


def _exit_with_error(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(1)
