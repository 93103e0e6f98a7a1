"""Field types that accept the short forms which users write in YAML and on the command line."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator


def restore_yes_no(value: Any) -> Any:
    """Return a boolean as "yes" or "no", since YAML parses those bare words as booleans."""
    value = value.item() if hasattr(value, "item") else value  # NumPy's scalars.
    return ("yes" if value else "no") if isinstance(value, bool) else value


def ensure_list(value: Any) -> Any:
    """Return `value` as a list: None is empty, and a scalar is the only item."""
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's and pandas's arrays.
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


def _flatten_codes_and_labels(value: Any) -> Any:
    """Return `{98: "don't know"}` as `[98, "don't know"]`, since a cell may hold either."""
    return (
        [part for pair in value.items() for part in pair] if isinstance(value, dict) else ensure_list(value)
    )


def _map_levels_to_themselves(value: Any) -> Any:
    return {level: level for level in value} if isinstance(value, list) else value


def _parse_pairs(value: Any) -> Any:
    """Return a list of `old=new` as a mapping. Hydra's grammar allows few characters in a dictionary's keys."""
    if isinstance(value, dict) or not all("=" in str(pair) for pair in ensure_list(value)):
        return value
    return {old.strip(): new.strip() for old, _, new in (pair.partition("=") for pair in ensure_list(value))}


CellValue = Annotated[str, BeforeValidator(restore_yes_no)]
CellValues = Annotated[list[CellValue], BeforeValidator(_flatten_codes_and_labels)]
Names = Annotated[list[str], BeforeValidator(ensure_list)]
Paths = Annotated[list[Path], BeforeValidator(ensure_list)]
Codes = Annotated[dict[CellValue, CellValue], BeforeValidator(_map_levels_to_themselves)]
Renaming = Annotated[dict[CellValue, CellValue], BeforeValidator(_parse_pairs)]
