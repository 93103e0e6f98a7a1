"""Settings of a model and of its hyperparameter search."""

import re
from itertools import chain, count
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from surveyrisk.config.options import find_option_file, list_options, load_option, merge_dicts
from surveyrisk.config.strict import StrictSettings
from surveyrisk.errors import InputError

Params = dict[str, Any]


class Range(StrictSettings):
    """The interval in which a hyperparameter is searched."""

    low: int | float
    """The lower bound. Only integers are tried when both bounds are written as integers."""
    high: int | float
    """The upper bound."""
    log: bool = False
    """Whether to sample on a log scale."""

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.low > self.high or (self.log and self.low <= 0):
            raise InputError(
                f"low must not be above high, and must be above 0 on a log scale (got {self.low} and {self.high})."
            )
        return self


class ModelSettings(StrictSettings):
    name: str
    """The model's name in outputs. An ensemble with no name is named after its members."""
    kind: str
    """The estimator, such as `lightgbm`, `linear`, `vote` or `stack`."""
    params: Params = {}
    """Fixed hyperparameters, which override `space` and `guesses`, as in `model.params.max_depth=3`."""
    space: dict[str, Range | list[Any]] = {}
    """The search space: for each hyperparameter, a list of choices or an interval."""
    guesses: list[Params] = []
    """The portfolio: the hyperparameters of the search's first trials. Without a search, the first entry is used."""
    members: list[ModelSettings] = []
    """The models of a vote or stack: names, or mappings such as `{use: rf, params: {rounds: 50}}`."""
    weight_power: float = Field(1.0, ge=0, le=1)
    """The exponent of the survey weights in the fit. Below 1 it tempers them, which lowers the variance; the search
    and the metrics use the weights as given. Members inherit it."""

    @property
    def parameter_names(self) -> set[str]:
        """The hyperparameters that `params`, `space` and `guesses` name."""
        return set(self.params).union(self.space, *self.guesses)

    @model_validator(mode="before")
    @classmethod
    def _resolve_names(cls, values: Any) -> Any:
        """Load a model that is given by name, and the members of an ensemble, which `rf_dt` also names."""
        if isinstance(values, str):
            return load_model_option(values)
        if isinstance(values, dict) and values.get("kind") in ("vote", "stack"):
            choices = values.get("members") or _split_member_names(values.get("name") or "")
            inherited = {"weight_power": values["weight_power"]} if "weight_power" in values else {}
            members = [cls.model_validate(inherited | resolve_choice("model", choice)) for choice in choices]
            name = values.get("name") or "_".join(member.name for member in members)
            return values | {"members": _number_duplicates(members), "name": name}
        return values

    @model_validator(mode="after")
    def _reject_ensemble_hyperparameters(self) -> Self:
        if self.members and (self.space or self.guesses or (self.params and self.kind == "vote")):
            raise InputError(
                f"model '{self.name}' has no parameters of its own. Change its members' YAML files."
            )
        return self


class Search(StrictSettings):
    name: str
    """The search's name in outputs."""
    trials: int = Field(ge=0)
    """The maximum number of Optuna trials for each model in each fold. With 0, the first of `model.guesses` is used."""
    early_stopping: int | None = Field(None, ge=1)
    """The search stops after this many trials in a row that lower its loss by less than 0.1%. With null, it runs all
    `trials`."""
    averaged_trials: int = Field(1, ge=1)
    """The maximum number of a booster's trials that are refitted and averaged. It is lowered so that the refits have
    at most `max_rows` rows in all."""
    folds: int = Field(ge=2)
    """The number of inner cross-validation folds. They also serve early stopping, a vote's weights and the tuned
    threshold."""
    metric: Literal["log_loss", "brier", "auroc", "auprc"]
    """The weighted metric that the hyperparameter search optimises."""
    max_rows: int = Field(ge=1000)
    """A training set with more rows is tuned on a random subset of its clusters."""
    held_out_rows: int | None = Field(None, ge=1000)
    """The search uses only as many inner folds as hold out this many rows, at least a twentieth of them with each
    outcome. With null, it uses all `folds`."""


def resolve_choice(
    group: str, choice: str | dict[str, Any], current: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Return the values that `choice` selects in `group`.

    A string names an option. A mapping overrides the values of the option named by its `use` key, or else `current`.
    """
    if not isinstance(choice, str | dict):
        raise InputError(f"{group} must be the name of an option or a dict, not {choice!r}.")
    overrides = {"use": choice} if isinstance(choice, str) else dict(choice)
    if name := overrides.pop("use", None):
        current = load_model_option(name) if group == "model" else load_option(group, name)
    return merge_dicts(current or {}, overrides)


def load_model_option(name: str) -> dict[str, Any]:
    """Return the values of `model=name`. A name without a file, such as `rf_dt`, is a vote of its parts."""
    return load_option("model", name) if name in list_options("model") else {"kind": "vote", "name": name}


def _split_member_names(name: str) -> list[str]:
    """Return the models that `name` joins with `_` or `+`, matching the longest model names first."""
    if not name:
        raise InputError("a vote needs members, as in 'model.members=[rf,dt]'.")
    alternatives = "|".join(map(re.escape, sorted(list_options("model"), key=len, reverse=True)))
    member_names = re.findall(rf"({alternatives})(?:[_+]|$)", name)
    if "_".join(member_names) != name.replace("+", "_"):
        find_option_file("model", name)  # Raises the error that suggests the closest model.
    return member_names


def _number_duplicates(members: list[ModelSettings]) -> list[ModelSettings]:
    """Return `members` with distinct names, since fits and weights are stored by name."""
    numbered: dict[str, ModelSettings] = {}
    for member in members:
        names = chain([member.name], (f"{member.name}_{number}" for number in count(2)))
        name = next(name for name in names if name not in numbered)
        numbered[name] = member.model_copy(update={"name": name})
    return list(numbered.values())
