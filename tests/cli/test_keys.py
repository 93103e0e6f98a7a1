import pkgutil
from importlib import import_module

import pytest

import surveyrisk.config
from surveyrisk.cli.help import COMMANDS
from surveyrisk.cli.keys import STEP_GROUPS, get_description, list_command_keys, list_group_sections
from surveyrisk.config.options import list_options, load_option
from surveyrisk.config.steps import STEP_ARGUMENTS, Balance, Impute
from surveyrisk.config.strict import StrictSettings


def list_subclasses(base):
    return [cls for child in base.__subclasses__() for cls in (child, *list_subclasses(child))]


def list_all_keys(command):
    keys = list_command_keys(command)
    sections = [section for key in keys if key.options for section in list_group_sections(command, key.name)]
    return keys + [key for section in sections for key in section.keys]


def test_every_settings_field_has_a_description():
    for module in pkgutil.iter_modules(surveyrisk.config.__path__):
        import_module(f"surveyrisk.config.{module.name}")
    undescribed = [
        f"{cls.__name__}.{name}"
        for cls in list_subclasses(StrictSettings)
        for name in cls.model_fields
        if cls.__module__.startswith("surveyrisk.") and not get_description(cls, name)
    ]
    assert undescribed == []


def test_step_arguments_describes_exactly_the_keys_of_the_packaged_steps():
    keys = set()
    for group in STEP_GROUPS:
        for option in list_options(group):
            for key, value in load_option(group, option).items():
                if group in ("prepare", "features"):
                    keys |= {f"{group}.{key}.{argument}" for argument in value}
                elif key not in Impute.model_fields | Balance.model_fields:
                    keys.add(f"{group}.{key}")
    assert keys == STEP_ARGUMENTS.keys()


@pytest.mark.parametrize(
    ("command", "name", "expected"),
    [
        ("compare", "dataset.variables.NAME.source", []),
        ("compare", "dataset.lookup.key", "???"),
        ("compare", "model.space.NAME.log", False),
        ("compare", "study.experiments.NAME.grid", {}),
        ("compare", "scorecard.cost_bands", [3, 30, 300]),
        ("train", "features.urf.trees", 100),
        ("train", "register", True),
        ("evaluate", "threshold", None),
        ("target", "ranker.network.lead", 100),
    ],
)
def test_keys_have_the_default_of_their_file_or_else_their_field(command, name, expected):
    assert [key.default for key in list_all_keys(command) if key.name == name] == [expected]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_listed_key_has_a_description(command):
    assert [key.name for key in list_all_keys(command) if not key.description] == []
