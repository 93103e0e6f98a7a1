"""The YAML files under conf/: the search path, and the loader of an option with its `defaults` list.

A group is a directory of conf/, such as `model`. An option is a file in it, selected with `model=lgb`.
Nothing here imports Hydra.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from surveyrisk.errors import InputError, suggest_alternative

_PACKAGE = Path(__file__).parents[1]
PACKAGED_CONFIG = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
PROJECT_CONFIG = Path("conf")

_FITTING_KEYS = ("seed", "threshold", "scheduler", "keep_work")
UNUSED_COMMON_KEYS = {
    "describe": _FITTING_KEYS,
    "predict": _FITTING_KEYS,
    "copy": (*_FITTING_KEYS, "workers"),
    "init": (*_FITTING_KEYS, "workers", "output"),
    "promote": (*_FITTING_KEYS, "workers", "output"),
    "ui": (*_FITTING_KEYS, "workers", "output"),
}
"""By command, the keys of config.yaml that it does not read, and therefore rejects."""

_user_directories: ContextVar[Sequence[Path]] = ContextVar("user_directories", default=(PROJECT_CONFIG,))


def use_config_directories(directories: Sequence[Path]) -> AbstractContextManager[None]:
    """Return a context in which `directories` are searched before ./conf and the packaged files."""
    return _set_user_directories([*directories, PROJECT_CONFIG])


def use_packaged_config() -> AbstractContextManager[None]:
    """Return a context in which only the packaged files are searched."""
    return _set_user_directories([])


@contextmanager
def _set_user_directories(directories: Sequence[Path]) -> Iterator[None]:
    token = _user_directories.set(directories)
    try:
        yield
    finally:
        _user_directories.reset(token)


def get_search_path() -> list[Path]:
    """Return the directories to search. The user's come first, so that their files override packaged ones."""
    directories = [*_user_directories.get(), PACKAGED_CONFIG]
    return list(dict.fromkeys(directory.resolve() for directory in directories if directory.is_dir()))


def list_options(group: str) -> dict[str, Path]:
    """Return each name that `group=` accepts, with its file."""
    return {
        file.stem: file
        for directory in reversed(get_search_path())
        for file in (directory / group).glob("*.yaml")
    }


def find_option_file(group: str, name: str) -> Path:
    """Return the file of `group=name`, or raise an InputError that suggests another name."""
    files = list_options(group)
    if name not in files:
        raise InputError(
            f"there is no {group} named '{name}'. {suggest_alternative(name, files, max_count=30)}"
        )
    return files[name]


def read_option_text(group: str, name: str) -> str:
    """Return the text of the file of `group=name`, without a byte-order mark."""
    return find_option_file(group, name).read_text(encoding="utf-8-sig")


def load_option(group: str, name: str) -> dict[str, Any]:
    """Return the values of `group=name`, merged with those of the options in its `defaults` list.

    As in Hydra, later entries override earlier ones, and the file's own values (`_self_`) are last unless listed.
    """
    return _load_with_defaults(group, name, descendants=())


def _load_with_defaults(group: str, name: str, descendants: tuple[str, ...]) -> dict[str, Any]:
    file_name = f"{group}/{name}.yaml"
    if name in descendants:
        cycle = " -> ".join([*descendants, name])
        raise InputError(f"{file_name} includes itself through `defaults` ({cycle}). Rename your file.")
    values = deepcopy(_parse_yaml(read_option_text(group, name), file_name))
    entries = values.pop("defaults", [])
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        raise InputError(f"`defaults` in {file_name} cannot be {entries!r}. List names of {group} options.")
    layers = [
        values
        if entry == "_self_"
        else _load_with_defaults(group, entry.removesuffix(".yaml"), (*descendants, name))
        for entry in dict.fromkeys([*entries, "_self_"])
    ]
    return merge_dicts(*layers)


@cache
def _parse_yaml(text: str, file_name: str) -> dict[Any, Any]:
    """Return the mapping in `text`, parsed with OmegaConf as Hydra does: PyYAML alone reads 1e-3 as a string."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        values = OmegaConf.to_container(OmegaConf.create(text))
    except (yaml.YAMLError, OmegaConfBaseException) as error:
        raise InputError(format_yaml_error(file_name, error)) from error
    if not isinstance(values, dict):
        raise InputError(f"{file_name} holds a list. Write its values as `key: value` lines.")
    return values


def format_yaml_error(file_name: str, error: Exception) -> str:
    """Return a one-line message for a parser's `error` in `file_name`."""
    return f"{file_name} is not valid YAML: {' '.join(str(error).split())}"


def merge_dicts(*layers: dict[str, Any]) -> dict[str, Any]:
    """Return the recursive merge of `layers`, in which later values override earlier ones."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            is_nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merge_dicts(merged[key], value) if is_nested else value
    return merged
