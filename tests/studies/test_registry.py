import subprocess
import sys
from importlib import import_module
from inspect import signature

import pytest

from surveyrisk.errors import InputError
from surveyrisk.studies.registry import ANALYSES, PARAMETER_NAMES, resolve_analysis


@pytest.mark.parametrize("key", ANALYSES)
def test_registry_entry_names_function_of_context(key):
    module_name, function_name = ANALYSES[key].split(":")
    function = getattr(import_module(f"surveyrisk.studies.analyses.{module_name}"), function_name)
    first_parameter, *other_parameters = signature(function).parameters
    assert first_parameter == "context"
    assert set(PARAMETER_NAMES.get(key, {}).values()) <= set(other_parameters)


def test_resolve_analysis_maps_preset_arguments_to_parameters():
    analysis = resolve_analysis("leaderboard.curves", {"most": 2, "precision": False})
    assert analysis.keywords == {"max_count": 2, "precision": False}


def test_resolve_analysis_suggests_closest_key():
    with pytest.raises(InputError, match=r"Did you mean 'leaderboard\.curves'"):
        resolve_analysis("leaderboard.curve")


@pytest.mark.parametrize(
    ("arguments", "name"), [(None, "group"), ({"group": "select", "metrik": []}, "metrik")]
)
def test_resolve_analysis_rejects_missing_or_unknown_argument(arguments, name):
    with pytest.raises(InputError, match=f"invalid arguments.*'{name}'"):
        resolve_analysis("grid.contrast", arguments)


def test_resolve_analysis_imports_only_requested_module():
    code = """
import sys
from surveyrisk.studies.registry import resolve_analysis
resolve_analysis("grid.contrast", {"group": "select"})
print(*(name for name in sys.modules if name.startswith("surveyrisk.studies.analyses.")))
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["surveyrisk.studies.analyses.grid"]
