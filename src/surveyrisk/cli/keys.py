"""Every configuration key with its default and description: the data behind `--help` and the reference page."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from surveyrisk.config.command import AnyDataset, get_settings_class
from surveyrisk.config.command_files import read_command_defaults, read_declared_values
from surveyrisk.config.dataset import Dataset
from surveyrisk.config.options import UNUSED_COMMON_KEYS, list_options
from surveyrisk.config.steps import STEP_ARGUMENTS
from surveyrisk.config.strict import StrictSettings

REQUIRED = "???"
"""The default of a key that has none, as OmegaConf writes it."""
STEP_GROUPS = ("impute", "prepare", "select", "features", "balance")


@dataclass(frozen=True)
class Key:
    name: str
    """The dotted key. `NAME` stands for a name that the user chooses."""
    default: Any
    description: str
    field: FieldInfo | None = None
    """The settings field, which a step's argument lacks."""
    options: tuple[str, ...] = ()
    """The options, with the default first, if the key is a group."""
    has_children: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    keys: list[Key]


def list_command_keys(command: str) -> list[Key]:
    """Return the keys of `command`: its groups, unexpanded, then its other keys."""
    defaults = read_command_defaults(command)
    settings_class = get_settings_class(command)
    groups = [
        Key(
            group,
            default,
            get_description(settings_class, group),
            options=tuple(sorted(list_options(group), key=lambda name: (name != default, name))),
        )
        for group, default in defaults.groups.items()
        if group in settings_class.model_fields
    ]
    excluded = [*defaults.groups, *UNUSED_COMMON_KEYS.get(command, ())]
    return [*groups, *_walk_fields(settings_class, "", defaults.values, excluded)]


def list_group_sections(command: str, group: str) -> list[Section]:
    """Return the keys under `group` of `command`: one section, one for each kind of dataset, or none."""
    if group == "dataset":
        return list(_iterate_dataset_sections())
    settings_class, _ = _find_nested_class(get_settings_class(command).model_fields[group].annotation)
    values = read_declared_values(group, "default") if "default" in list_options(group) else {}
    keys = list(_walk_fields(settings_class, f"{group}.", values)) if settings_class else []
    if group in STEP_GROUPS:
        keys += _list_step_arguments(group)
    return [Section(f"{group} keys", keys)] if keys else []


def get_description(settings_class: type[StrictSettings], name: str) -> str:
    """Return the description of field `name` on one line. A redeclared field without one inherits its base's."""
    for base in settings_class.__mro__:
        field = base.model_fields.get(name) if issubclass(base, StrictSettings) else None
        if field and field.description:
            return " ".join(field.description.split())
    return ""


def format_value(value: Any) -> str:
    """Return `value` as it is written on the command line."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case list() | tuple():
            return f"[{','.join(map(format_value, value))}]"
        case dict():
            return "{" + ", ".join(f"{key}: {format_value(item)}" for key, item in value.items()) + "}"
    return str(value)


def list_choices(annotation: Any) -> list[str]:
    """Return the values of a `Literal`, or of those in a union. For other types the list is empty."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return [str(value) for value in arguments]
    return [choice for member in arguments for choice in list_choices(member)] if origin is Union else []


def _walk_fields(
    settings_class: type[StrictSettings], prefix: str, values: dict[str, Any], excluded: Collection[str] = ()
) -> Iterator[Key]:
    """Yield the keys of `settings_class`, depth first. Defaults in `values`, from YAML, override the fields'."""
    for name, field in settings_class.model_fields.items():
        key = field.alias or name
        if key in excluded:
            continue
        nested_class, suffix = _find_nested_class(field.annotation)
        has_children = nested_class not in (None, settings_class)
        default = None if has_children else values.get(key, _get_default(field))
        description = get_description(settings_class, name)
        yield Key(prefix + key, default, description, field, has_children=has_children)
        if nested_class and has_children:
            nested_values = values[key] if isinstance(values.get(key), dict) else {}
            yield from _walk_fields(nested_class, f"{prefix}{key}{suffix}.", nested_values)


def _get_default(field: FieldInfo) -> Any:
    return REQUIRED if field.is_required() else field.get_default(call_default_factory=True)


def _find_nested_class(annotation: Any) -> tuple[type[StrictSettings] | None, str]:
    """Return the settings class inside `annotation`, if any, and `.NAME` if it is a mapping's value."""
    if isinstance(annotation, type) and issubclass(annotation, StrictSettings):
        return annotation, ""
    origin, arguments = get_origin(annotation), get_args(annotation)
    for argument in arguments[:1] if origin is Annotated else arguments:
        nested_class, suffix = _find_nested_class(argument)
        if nested_class:
            return nested_class, f".NAME{suffix}" if origin is dict else suffix
    return None, ""


def _iterate_dataset_sections() -> Iterator[Section]:
    """Yield the keys that all datasets share, then each kind's own, with the shared ones whose default it changes."""
    shared_keys = list(_walk_fields(Dataset, "dataset.", {}))
    shared_defaults = {key.name: key.default for key in shared_keys}
    yield Section("dataset keys of every kind", shared_keys)
    for dataset_class in get_args(get_args(AnyDataset)[0]):
        kind = dataset_class.model_fields["kind"].default
        keys = [
            key
            for key in _walk_fields(dataset_class, "dataset.", read_declared_values("dataset", kind))
            if key.name not in shared_defaults or key.default != shared_defaults[key.name]
        ]
        yield Section(
            f"dataset keys of kind {kind}", sorted(keys, key=lambda key: key.name != "dataset.kind")
        )


def _list_step_arguments(group: str) -> list[Key]:
    """Return the constructor arguments that the options of `group` set, each with the options that have it."""
    keys: dict[str, Key] = {}
    options_by_key: dict[str, list[str]] = {}
    for option in sorted(list_options(group)):
        for name, value in _flatten_values(group, read_declared_values(group, option)):
            if name in STEP_ARGUMENTS:
                keys.setdefault(name, Key(name, value, STEP_ARGUMENTS[name]))
                options_by_key.setdefault(name, []).append(f"`{option}`")
    return [
        replace(key, description=f"For {', '.join(options_by_key[name])}. {key.description}")
        for name, key in keys.items()
    ]


def _flatten_values(prefix: str, values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each value in `values`, at every depth, with its dotted key."""
    for key, value in values.items():
        yield f"{prefix}.{key}", value
        if isinstance(value, dict):
            yield from _flatten_values(f"{prefix}.{key}", value)
