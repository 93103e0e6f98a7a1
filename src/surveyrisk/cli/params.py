"""A DVC project's params.yaml, translated into command-line arguments."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from surveyrisk.config.options import format_yaml_error
from surveyrisk.errors import InputError

PARAMS_FILE = Path("params.yaml")


@dataclass(frozen=True)
class Params:
    models: list[str]
    shared: dict[str, Any]
    """The keys of `surveyrisk train` that apply to every model."""
    hybrid: dict[str, Any] | None
    """The keys of the `hybrid` stage, if the project has one."""


def read_params() -> Params:
    if not PARAMS_FILE.is_file():
        raise InputError(f"there is no {PARAMS_FILE} in this directory. Run `surveyrisk init`.")
    try:
        values = yaml.safe_load(PARAMS_FILE.read_text(encoding="utf-8-sig"))
    except yaml.YAMLError as error:
        raise InputError(format_yaml_error(str(PARAMS_FILE), error)) from error
    match values:
        case {"model": model}:
            raise InputError(
                f"`model: {model}` in {PARAMS_FILE} would have no effect. List it under `models`."
            )
        case {"hybrid": hybrid} if not isinstance(hybrid, dict):
            raise InputError(f"`hybrid` in {PARAMS_FILE} cannot be {hybrid!r}. Give it keys, or remove it.")
        case {"models": [_, *_] as models}:
            shared = {key: value for key, value in values.items() if key not in ("models", "hybrid")}
            return Params(list(map(str, models)), shared, values.get("hybrid"))
    raise InputError(f"{PARAMS_FILE} must list at least one model, as in `models: [logistic, lgb_xgb]`.")


def format_overrides(params: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield `params` as `key=value` arguments. A nested mapping, as `dvc exp run -S` writes, gives dotted keys."""
    for key, value in params.items():
        if isinstance(value, dict) and value:
            yield from format_overrides(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={value if isinstance(value, str) else _format_value(value)}"


def _format_value(value: Any) -> str:
    """Return `value` in Hydra's grammar, which is JSON except that a mapping's keys have no quotes."""
    match value:
        case list():
            return f"[{','.join(map(_format_value, value))}]"
        case dict():
            return "{" + ",".join(f"{key}:{_format_value(member)}" for key, member in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=str)
