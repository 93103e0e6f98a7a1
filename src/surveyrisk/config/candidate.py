"""Settings of a candidate: the steps, model and search that are fitted inside a fold."""

from typing import Any, Literal

from pydantic import field_validator

from surveyrisk.config.model import ModelSettings, Params, Search, resolve_choice
from surveyrisk.config.options import list_options
from surveyrisk.config.steps import Balance, Impute, StepOption
from surveyrisk.config.strict import StrictSettings
from surveyrisk.config.validation import Validation

Metric = Literal[
    "log_loss", "brier", "auroc", "auprc", "f2", "f1", "sensitivity", "specificity", "ppv", "accuracy"
]
DEFAULT_CHOICES = {
    "search": "default",
    "impute": "native",
    "prepare": "none",
    "select": "none",
    "features": "none",
    "balance": "none",
}


class Candidate(StrictSettings):
    """Everything that is learned inside a fold, so that no test row's outcome leaks into it."""

    model: ModelSettings
    """The classifier and its hyperparameters. Names joined by `_` or `+`, as in `model=rf_dt`, give the AUC-weighted
    vote of those models. `compare` takes `models` instead."""
    search: Search
    """The hyperparameter search (tuning), nested inside each cross-validation fold."""
    impute: Impute
    """The imputation of missing values."""
    prepare: dict[str, Params]
    """The binning of numbers and the merging of rare categories."""
    select: StepOption
    """The selection of predictors (feature selection). It is refitted in every fold, which prevents leakage."""
    features: dict[str, Params]
    """Unsupervised features to add to the predictors."""
    balance: Balance
    """The treatment of class imbalance. It changes the training rows only."""
    predictors: list[str] | None = None
    """The subset of the dataset's predictors that the model uses, as for a one-variable baseline. By default all."""
    label: str | None = None
    """The candidate's name in outputs. By default the model's name."""

    @field_validator("prepare", "features", mode="before")
    @classmethod
    def _sort_steps(cls, steps: Any) -> Any:
        return dict(sorted(steps.items())) if isinstance(steps, dict) else steps

    @classmethod
    def from_options(cls, model: str = "lgb_xgb", **choices: Any) -> Candidate:
        """Return the default candidate for `model`, with `choices` applied as in `with_changes`."""
        default = cls.parse_settings(_apply_choices({}, {"model": model} | DEFAULT_CHOICES))
        return default.with_changes(**choices)

    def with_changes(self, **choices: Any) -> Candidate:
        """Return a copy with `choices` applied, by group.

        A string selects another option (`select="fisher"`). A mapping overrides values (`select={"top": 5}`): those
        of the option named by its `use` key, or else the current ones.
        """
        values = self.model_dump(include=set(Candidate.model_fields))
        return Candidate.parse_settings(_apply_choices(values, choices))

    def is_equivalent_to(self, other: Candidate) -> bool:
        """Return whether the two candidates differ at most in `label`."""
        return self.model_dump(exclude={"label"}) == other.model_dump(exclude={"label"})

    @property
    def name(self) -> str:
        return self.label or self.model.name

    @property
    def gives_scores(self) -> bool:
        """Whether its output is a score rather than a probability."""
        return self.balance.kind != "none" and not self.balance.recalibrate


def _apply_choices(values: dict[str, Any], choices: dict[str, Any]) -> dict[str, Any]:
    """Return `values` with each choice resolved. A key that is not a group, such as `label`, is set as given."""
    return values | {
        key: resolve_choice(key, choice, values.get(key)) if list_options(key) else choice
        for key, choice in choices.items()
    }


def list_role_columns(candidate: Candidate, validation: Validation) -> list[str]:
    """Return the columns that these settings give a role, and so exclude from the predictors."""
    fold_columns = [validation.column] if validation.kind == "predefined" and validation.column else []
    return [*fold_columns, *([candidate.balance.column] if candidate.balance.kind == "cases" else [])]
