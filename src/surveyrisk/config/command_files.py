"""The groups and default values that a command's YAML files declare, read without Hydra or OmegaConf."""

from dataclasses import dataclass
from typing import Any

import yaml

from surveyrisk.config.options import format_yaml_error, merge_dicts, read_option_text
from surveyrisk.errors import InputError

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class CommandDefaults:
    groups: dict[str, str | None]
    """Each group that the command takes, with its default option if that is a constant."""
    values: dict[str, Any]
    """The values of config.yaml, the command's file and the files that it includes."""


def read_command_defaults(command: str) -> CommandDefaults:
    """Return what the files of `command` declare."""
    groups: dict[str, str | None] = {}
    command_values = read_declared_values("command", command)
    layers = [read_declared_values("", "config")]
    for entry in command_values.get("defaults", []):
        if isinstance(entry, dict):
            ((path, option),) = entry.items()
            is_constant = isinstance(option, str) and not option.startswith("${")
            groups[path.rpartition("/")[2]] = option if is_constant else None
        elif entry.startswith("/"):
            group, _, name = entry[1:].rpartition("/")
            layers.append(read_declared_values(group, name))
    values = merge_dicts(*layers, command_values)
    values.pop("defaults", None)
    return CommandDefaults(groups, values)


def read_declared_values(group: str, name: str) -> dict[str, Any]:
    """Return one file's values as written, for display. Use `load_option` for values to run with.

    Importing OmegaConf would take a large part of the time of `--help`.
    """
    try:
        values = yaml.load(read_option_text(group, name), _LOADER)
    except yaml.YAMLError as error:
        raise InputError(format_yaml_error(f"{group}/{name}.yaml".lstrip("/"), error)) from error
    return values if isinstance(values, dict) else {}
