"""Expansion of `--multirun` arguments into the arguments of each job."""

import re
from collections.abc import Sequence
from itertools import product

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob
from hydra.errors import HydraException

from surveyrisk.config.options import list_options
from surveyrisk.errors import InputError

SWEEP_FUNCTION = re.compile(r"(choice|range|glob|sort|shuffle|interval|tag|int|float)\(.*\)")
SWEEP_TOKEN = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|\\,|.""", re.DOTALL)
"""A quoted string, an escaped comma, or one character."""


def find_sweeps(arguments: Sequence[str]) -> dict[str, list[str]]:
    """Return the values of each key that `arguments` give more than one."""
    parts = (argument.partition("=") for argument in arguments)
    choices = {key: _list_values(key, value) for key, _, value in parts}
    return {key: values for key, values in choices.items() if len(values) > 1}


def expand_sweeps(arguments: Sequence[str]) -> list[list[str]]:
    """Return the arguments of each job: every combination, with the last key varying fastest, as in Hydra."""
    choices = [
        [key + separator + choice for choice in _list_values(key, value)]
        for key, separator, value in (argument.partition("=") for argument in arguments)
    ]
    return [list(combination) for combination in product(*choices)]


def _list_values(key: str, value: str) -> list[str]:
    """Return the values that `value` sweeps over. Hydra's parser would reject or convert unquoted text."""
    if SWEEP_FUNCTION.fullmatch(value):
        return _evaluate_function(key, value)
    values, depth = [""], 0
    for token in SWEEP_TOKEN.findall(value):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and depth == 0:
            values.append("")
        else:
            values[-1] += "," if token == "\\," else token
    if len(values) == 1:
        return values
    if not all(values := [text.strip() for text in values]):
        raise InputError(f"{key}={value} has an empty value. Remove the extra comma.")
    return values


def _evaluate_function(key: str, value: str) -> list[str]:
    try:
        override = OverridesParser.create().parse_override(f"key={value}")
    except HydraException as error:
        raise InputError(f"{key}={value} is not a valid sweep: {str(error).splitlines()[0]}") from error
    if isinstance(pattern := override.value(), Glob):
        values = pattern.filter(sorted(list_options(key)))
    elif override.is_discrete_sweep():
        values = list(override.sweep_string_iterator())
    else:
        raise InputError(
            f"{key}={value} is not a finite sweep. List the values, or use range(START,STOP,STEP)."
        )
    if not values:
        raise InputError(f"{key}={value} gives no value. List the values, separated by commas.")
    return values
