"""The base class of all settings, and the translation of Pydantic's errors into one-line messages."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from surveyrisk.errors import InputError, suggest_alternative


class UnknownKeyError(InputError):
    """`key` is not a field of the settings. `hint` is a sentence that names the closest field."""

    def __init__(self, key: str, hint: str) -> None:
        super().__init__(key, hint)
        self.key = key
        self.hint = hint

    def __str__(self) -> str:
        return f"unknown key '{self.key}'. {self.hint}"


class StrictSettings(BaseModel):
    """Frozen settings that reject unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        coerce_numbers_to_str=True,
        defer_build=True,
        extra="forbid",
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, dict) and cls.model_config.get("extra") == "forbid":
            known_keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in values:
                if key not in known_keys:
                    raise UnknownKeyError(str(key), suggest_alternative(str(key), known_keys, max_count=30))
        return values

    def get_unused_keys(self) -> dict[str, str]:
        """Return the keys that have no effect under these settings, each with a remedy for the error message."""
        return {}

    @classmethod
    def parse_settings(cls, values: dict[str, Any]) -> Self:
        """Return `values` as settings, or raise an InputError about the first invalid key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise _translate_error(error, values) from error


def format_required_key(key: str) -> str:
    """Return the error message for a required key that has no value."""
    return f"{key} is needed. Add {key}=... to the command."


def _translate_error(error: ValidationError, values: dict[str, Any]) -> InputError:
    """Return the first failure in `error` as an InputError that names its dotted key in `values`."""
    failure = error.errors()[0]
    location = failure["loc"]
    if failure["type"] == "missing":
        return InputError(
            format_required_key(".".join([*_find_key_path(location[:-1], values), str(location[-1])]))
        )
    path = _find_key_path(location, values)
    key = ".".join(path)
    if failure["type"] == "value_error":
        cause = failure["ctx"]["error"]
        if isinstance(cause, UnknownKeyError):
            return UnknownKeyError(".".join([*path, cause.key]), cause.hint)
        return InputError(str(cause) if key in str(cause) else f"{key}: {cause}")
    reason = failure["msg"]
    return InputError(f"{key} cannot be {failure['input']!r}: {reason[0].lower()}{reason[1:]}.")


def _find_key_path(location: tuple[int | str, ...], values: Any) -> list[str]:
    """Return the parts of a Pydantic error location that are keys of `values`. The rest name union branches."""
    path = []
    for part in location:
        if isinstance(values, dict) and part in values:
            path.append(str(part))
            values = values[part]
    return path
