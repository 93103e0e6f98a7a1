"""Translation of command-line arguments into Hydra's override grammar."""

import re
from typing import Any

from surveyrisk.config.options import find_option_file, list_options
from surveyrisk.config.table import Variable
from surveyrisk.errors import InputError

LITERAL_VALUE = re.compile(
    r"-?(0|[1-9]\d*)(\.\d*[1-9]|\.0)?(e-?\d+)?|true|false|null|'[^']*'|\"[^\"]*\"|\{.*\}"
)
"""Values that Hydra parses as the user intends. `007` and `2027.10` are not among them: they are text."""
LIST_ITEM = re.compile(r"""\s*('[^']*'|"[^"]*"|\{(?:[^{}]|\{[^{}]*\})*\}|[^,]*[^,\s])\s*""")
FREE_FORM_KEY = re.compile(r"(model\.space|impute|prepare(?!\.bin\.edges\.)|select|features)\.")
"""Keys that no settings class can check. Hydra rejects a new one unless it is written with `+`. A learner
checks its own `model.params`."""
COLUMN_NAME = re.compile(rf"(?<=^dataset\.variables\.).+?(?=\.({'|'.join(Variable.model_fields)})[.=])")
"""A column's name in a key. It may hold spaces, dots and accents, which Hydra's grammar does not allow."""


def translate_argument(argument: str) -> list[str]:
    """Return the Hydra overrides for one argument, with the inner quotes and `++` that users need not type."""
    key, separator, value = argument.partition("=")
    if key.startswith("~"):
        return [argument]
    if not separator or not re.fullmatch(r"\+{0,2}\w[^\s=]*", key):
        raise InputError(f"'{argument}' is not key=value. If a value has spaces, put quotes around it.")
    group = key.lstrip("+")
    if re.match(r"hydra[./]", group):
        raise InputError(
            f"{key} would have no effect here. Use output= for the directory, -m for a sweep, and workers= or "
            "scheduler= for parallel fits."
        )
    if options := list_options(group):
        if key == "model" and value not in options:
            return ["model=vote", f"model.name={quote_value(value)}"]
        find_option_file(group, value)  # Raises the error that suggests the closest option.
        return [argument]
    prefix = "" if key.startswith("+") or FREE_FORM_KEY.match(key) else "++"
    return [f"{prefix}{key}={quote_value(value)}"]


def quote_value(value: str) -> str:
    """Return `value` with its text, or each text item of a list, as a quoted string of Hydra's grammar."""
    if LITERAL_VALUE.fullmatch(value):
        return value
    if value.startswith("[") and value.endswith("]"):
        return f"[{','.join(map(quote_value, LIST_ITEM.findall(value[1:-1])))}]"
    # Hydra reads backslashes as escapes only directly before a quote, including the closing one.
    text = re.sub(r"\\+(?='|\Z)", lambda backslashes: backslashes[0] * 2, escape_interpolations(value))
    return "'" + text.replace("'", r"\'") + "'"


def escape_interpolations(value: Any) -> Any:
    """Return `value` with each `${` in its text escaped. OmegaConf reads backslashes as escapes only before those."""
    match value:
        case str():
            return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
        case list():
            return [escape_interpolations(member) for member in value]
        case dict():
            return {key: escape_interpolations(member) for key, member in value.items()}
    return value


def replace_column_name(argument: str, placeholders: dict[str, str]) -> str:
    """Return `argument` with a placeholder for a column name that Hydra cannot parse.

    `placeholders` maps column names to placeholders, and gains each new one.
    """

    def get_placeholder(match: re.Match[str]) -> str:
        name = match[0]
        if name.isascii() and name.isidentifier():
            return name
        return placeholders.setdefault(name, f"column_{len(placeholders)}_")

    return COLUMN_NAME.sub(get_placeholder, argument)
