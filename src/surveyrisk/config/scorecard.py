"""Settings of the scorecard."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from surveyrisk.config.candidate import Candidate, Metric
from surveyrisk.config.model import ModelSettings
from surveyrisk.config.options import list_options, load_option, merge_dicts
from surveyrisk.config.strict import StrictSettings
from surveyrisk.errors import InputError, suggest_alternative

CRITERIA = {
    "roc": "ROC",
    "confusion": "Confusion",
    "imbalance": "Imbalance",
    "significance": "Significance",
    "cost": "Cost",
    "simplicity": "Simplicity",
    "knowledge": "Knowledge",
    "practicality": "Practicality",
}
DEFAULT_PRACTICALITY = 0.5


class Scorecard(StrictSettings):
    requirements: dict[str, Literal[0, 1]]
    """By criterion, 1 to count it or 0 to exclude it, as in `scorecard.requirements.cost=0`."""
    weights: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]]
    """The weight of each criterion, on any scale."""
    reference: str | None
    """The model or candidate label that the `significance` criterion compares with. By default plain logistic
    regression."""
    metric: Metric
    """The metric of that comparison."""
    test: Literal["paired_interval", "corrected_t"]
    """The test of that comparison: the confidence interval of the paired difference, or the corrected resampled
    t-test."""
    cost_bands: list[Annotated[float, Field(gt=0)]] = Field(min_length=1)
    """The CPU seconds to tune and fit one fold at which the `cost` criterion drops a step."""
    practicality: dict[str, Annotated[float, Field(ge=0, le=1)]]
    """By model or candidate label, how easily a programme could use it, from 0 to 1. An undeclared model gets 0.5,
    and a vote the minimum of its members. The packaged values are model-written."""

    @model_validator(mode="before")
    @classmethod
    def _merge_with_default(cls, values: Any) -> Any:
        return (
            merge_dicts(load_option("scorecard", "default"), values) if isinstance(values, dict) else values
        )

    @model_validator(mode="after")
    def _check_criteria(self) -> Self:
        for name in {*self.requirements, *self.weights} - CRITERIA.keys():
            raise InputError(f"there is no criterion '{name}'. {suggest_alternative(name, CRITERIA)}")
        if not any(self.effective_weights.values()):
            raise InputError("no criterion counts. Give one a requirement of 1 and a weight above 0.")
        return self

    @property
    def effective_weights(self) -> dict[str, float]:
        """Each criterion's weight times its 0/1 indicator."""
        return {name: self.weights.get(name, 1) * self.requirements.get(name, 0) for name in CRITERIA}

    def check_names(self, candidates: Sequence[Candidate]) -> None:
        """Raise an InputError if `reference` or a key of `practicality` names no candidate or model."""
        names = {name for candidate in candidates for name in (candidate.name, candidate.model.name)}
        if self.reference is not None and self.reference not in names:
            hint = suggest_alternative(self.reference, names)
            raise InputError(f"scorecard.reference '{self.reference}' is not among the candidates. {hint}")
        known_names = {*names, *list_options("model"), *load_option("scorecard", "default")["practicality"]}
        for name in self.practicality.keys() - known_names:
            raise InputError(
                f"scorecard.practicality.{name} is no model or candidate. {suggest_alternative(name, known_names)}"
            )

    def get_practicality(self, candidate: Candidate) -> float:
        """Return the practicality declared for its label, or else its model. An ensemble gets its members' minimum."""

        def get_practicality(model: ModelSettings) -> float:
            fallback = min(map(get_practicality, model.members), default=DEFAULT_PRACTICALITY)
            return self.practicality.get(model.name, fallback)

        return self.practicality.get(candidate.name, get_practicality(candidate.model))
