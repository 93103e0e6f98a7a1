"""A job: one command with one set of arguments, composed and then printed or run."""

import argparse
import gc
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from tempfile import gettempdir
from typing import Any

import yaml

from surveyrisk.cli.compose import compose_settings
from surveyrisk.cli.help import COMMANDS
from surveyrisk.config.command import Command, get_settings_class
from surveyrisk.errors import InputError, suggest_alternative

SUMMARY_METRICS = ("log_loss", "auroc", "auprc", "f2", "flagged")
EXECUTION_KEYS = ("output", "workers", "scheduler", "keep_work")
"""The keys that `--config` ignores. They change no result, and a repeated run must neither replace the original's
files nor send rows to a scheduler that someone else named."""


def run_single_job(arguments: argparse.Namespace) -> None:
    """Run the job of `arguments`, or with `show` print its settings."""
    try:
        (settings,) = compose_jobs(arguments, [arguments.overrides])
    except InputError as error:
        if _is_valid_sweep(arguments):
            raise InputError(f"{error}\nTo run a job for each of several values, add -m.") from error
        raise
    if arguments.show:
        print(format_settings(settings, arguments.package))
    else:
        run_job(arguments.command, settings)


def compose_jobs(arguments: argparse.Namespace, overrides_by_job: Sequence[Sequence[str]]) -> list[Command]:
    """Return the settings of each job: its overrides, applied to the defaults or to the file of `--config`."""
    command, settings_class = arguments.command, get_settings_class(arguments.command)
    base_values = _read_logged_values(command, arguments.config) if arguments.config else None
    options = [f"--config-dir={directory}" for directory in arguments.config_dir]
    options += [f"--config={arguments.config}"] if arguments.config else []
    return [
        compose_settings(settings_class, command, overrides, base_values).with_arguments(
            [*overrides, *options]
        )
        for overrides in overrides_by_job
    ]


def format_settings(settings: Command, package: str | None = None) -> str:
    """Return `settings` as YAML that `--config` accepts, or only the values under the dotted key `package`."""
    values: Any = settings.model_dump(mode="json", by_alias=True)
    for key in package.split(".") if package else ():
        if not isinstance(values, dict) or key not in values:
            hint = suggest_alternative(key, values) if isinstance(values, dict) else "Name a shorter key."
            raise InputError(f"--package {package} is not a key of the settings. {hint}")
        values = values[key]
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def run_job(command: str, settings: Command) -> None:
    """Run `commands.COMMAND.run` on `settings`."""
    from surveyrisk.scratch import remove_abandoned_directories

    remove_abandoned_directories([Path(), Path("outputs"), *Path("outputs").glob("*/"), Path(gettempdir())])
    _import_command(command)(settings)


def _import_command(command: str) -> Callable[[Command], None]:
    """Return `commands.COMMAND.run`. Its imports make no garbage, so the collector is paused for them."""
    gc.disable()
    run = resolve_name(f"surveyrisk.commands.{command}:run")
    gc.freeze()  # With `unfreeze`, it moves their objects to the oldest generation without traversing them.
    gc.unfreeze()
    gc.enable()
    return run


def read_scores(output_directory: Path, names: Sequence[str] = SUMMARY_METRICS) -> dict[str, float]:
    """Return the metrics `names` of a finished job, or nothing if its command scores no model."""
    file = output_directory / "metrics.json"
    metrics = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    return {name: metrics[name]["value"] for name in names if name in metrics}


def _is_valid_sweep(arguments: argparse.Namespace) -> bool:
    """Return whether `arguments` have a sweep whose first job composes."""
    from surveyrisk.cli.sweeps import expand_sweeps

    try:
        overrides_by_job = expand_sweeps(arguments.overrides)
        return len(overrides_by_job) > 1 and bool(compose_jobs(arguments, overrides_by_job[:1]))
    except InputError:
        return False


def _read_logged_values(command: str, source: str) -> dict[str, Any]:
    """Return the values of the config.yaml at `source`, a file or a run, without `EXECUTION_KEYS`."""
    from surveyrisk.tracking.lookup import read_run_config

    logged_command, values = read_run_config(source)
    # A command also takes the run of one whose keys it extends, as `compare` does those of `train`.
    if logged_command and not (
        logged_command in COMMANDS
        and issubclass(get_settings_class(command), get_settings_class(logged_command))
    ):
        raise InputError(
            f"--config {source} is a run of '{logged_command}'. Use `surveyrisk {logged_command}`."
        )
    if isinstance(values.get("dataset"), dict):
        values["dataset"].pop("prepared", None)  # DVC may since have prepared another dataset there.
    return {key: value for key, value in values.items() if key not in EXECUTION_KEYS}
