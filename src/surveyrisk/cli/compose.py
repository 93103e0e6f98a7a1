"""Composition of a command's settings from its YAML files and command-line arguments, through Hydra."""

import re
from collections.abc import Sequence
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.errors import ConfigCompositionException, HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import (
    ConfigAttributeError,
    ConfigKeyError,
    MissingMandatoryValue,
    OmegaConfBaseException,
)

from surveyrisk.cli.hydra_plugins import PACKAGE_DIRECTIVE, register_plugins
from surveyrisk.cli.overrides import escape_interpolations, replace_column_name, translate_argument
from surveyrisk.config.command_files import read_command_defaults
from surveyrisk.config.options import (
    PACKAGED_CONFIG,
    UNUSED_COMMON_KEYS,
    list_options,
    merge_dicts,
    read_option_text,
)
from surveyrisk.config.strict import StrictSettings, UnknownKeyError, format_required_key
from surveyrisk.errors import InputError, suggest_alternative

BASE_CONFIG_NAME = "logged_config"


def compose_settings[Settings: StrictSettings](
    settings_class: type[Settings],
    command: str,
    arguments: Sequence[str],
    base_values: dict[str, Any] | None = None,
) -> Settings:
    """Return the settings of `surveyrisk COMMAND ARGUMENTS`. An argument with no effect raises an InputError.

    `base_values`, if given, replace the defaults of the command's YAML files.
    """
    settings = settings_class.parse_settings(compose_values(command, arguments, base_values))
    remedies = dict.fromkeys(UNUSED_COMMON_KEYS.get(command, ()), f"See `surveyrisk {command} --help`.")
    for key, remedy in (remedies | settings.get_unused_keys()).items():
        if any(re.match(rf"\+*{re.escape(key)}[.=]", argument) for argument in arguments):
            raise InputError(f"{key} would have no effect here. {remedy}")
    return settings


def compose_values(
    command: str, arguments: Sequence[str], base_values: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Return the unvalidated values of `command` with `arguments` applied, as nested dictionaries."""
    register_plugins()
    placeholders: dict[str, str] = {}
    overrides = [
        override
        for argument in arguments
        for override in translate_argument(replace_column_name(argument, placeholders))
    ]
    try:
        with initialize_config_dir(str(PACKAGED_CONFIG), version_base="1.3"):
            if base_values is None:
                config = compose("config", [f"command={command}", *overrides])
            else:
                config = compose(_store_base_config(command, base_values, overrides), overrides)
        values = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        keys = [override.partition("=")[0] for override in overrides]
        raise _translate_error(error, command, keys) from error
    assert isinstance(values, dict)
    for name, placeholder in placeholders.items():
        variables = values["dataset"]["variables"]
        variables[name] = merge_dicts(variables.get(name, {}), variables.pop(placeholder))
    return {str(key): value for key, value in values.items()}


def _store_base_config(command: str, values: dict[str, Any], overrides: Sequence[str]) -> str:
    """Store `values` as a primary config and return its name. A group that `overrides` select loses its values."""
    groups = read_command_defaults(command).groups
    options = dict(override.split("=", 1) for override in overrides if override.partition("=")[0] in groups)
    for group, name in options.items():
        if PACKAGE_DIRECTIVE.search(read_option_text(group, name)):
            raise InputError(f"{group}={name} sets other groups too, so it cannot be combined with --config.")
    kept_values = {key: value for key, value in values.items() if key not in options}
    defaults = ["_self_", *({group: None} for group in groups)]
    ConfigStore.instance().store(
        BASE_CONFIG_NAME, {"defaults": defaults} | escape_interpolations(kept_values)
    )
    return BASE_CONFIG_NAME


def _translate_error(error: Exception, command: str, keys: Sequence[str]) -> InputError:
    """Return a one-line InputError for `error`, by its class and attributes. `keys` are those of the overrides."""
    match error, error.__cause__:
        case MissingMandatoryValue(full_key=str(key)), _:
            return InputError(format_required_key(key))
        case MissingConfigException(missing_cfg_file=str(path)), _:
            group, _, name = path.rpartition("/")
            hint = suggest_alternative(name, list_options(group))
            return InputError(f"a `defaults` list names '{path}', but there is no such file. {hint}")
        case ConfigCompositionException(), ConfigAttributeError() | ConfigKeyError() as cause:
            # `full_key` ends at the first unknown part, and the hint needs the whole key.
            key = next((key for key in keys if key.startswith(f"{cause.full_key}.")), str(cause.full_key))
            return UnknownKeyError(
                key, f"--show lists the keys; to add one that is not there, write +{key}=."
            )
        case ConfigCompositionException(), None if group := _find_unsupported_group(command, keys):
            return InputError(f"'{command}' does not take {group}=. See `surveyrisk {command} --help`.")
        case OmegaConfBaseException(full_key=str(key)), _ if key:
            return InputError(f"{key}: {str(error).splitlines()[0]}")
    return InputError(" ".join(str(error).split()))


def _find_unsupported_group(command: str, keys: Sequence[str]) -> str:
    """Return the first of `keys` that is a group which `command` does not take, or an empty string."""
    supported_groups = read_command_defaults(command).groups
    return next((key for key in keys if key not in supported_groups and list_options(key)), "")
