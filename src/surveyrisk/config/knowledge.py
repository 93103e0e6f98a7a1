"""What the user declares about each predictor, for `select=multidmet` and the scorecard."""

from collections.abc import Collection
from typing import Any, Literal

from pydantic import field_validator

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.field_types import restore_yes_no
from surveyrisk.config.strict import StrictSettings
from surveyrisk.errors import InputError, suggest_alternative


class Declaration(StrictSettings):
    expert: Literal["keep", "drop"] | None = None
    """An expert's verdict on the predictor."""
    established: Literal["positive", "negative", "neutral", "unstudied"] = "unstudied"
    """The known association. `positive` means that the event is more frequent at higher values, or at the second
    value of `between`."""
    between: tuple[str, str] | None = None
    """The two values that the direction compares. By default a number's quartiles, or the first and last category."""
    practical: bool = True
    """Whether a programme could collect the predictor or act on it."""
    optional: bool = False
    """Whether data that lack this predictor get a note instead of an error."""

    @field_validator("between", mode="before")
    @classmethod
    def _restore_yes_no(cls, values: Any) -> Any:
        return [restore_yes_no(value) for value in values] if isinstance(values, list) else values

    @property
    def direction(self) -> int:
        """1 for a positive association, -1 for a negative one, and otherwise 0."""
        return {"positive": 1, "negative": -1}.get(self.established, 0)


class Knowledge(StrictSettings):
    source: str | None = None
    """Who declares the knowledge, and on what basis. Reports print it."""
    event: str | list[str] | None = None
    """The event, or events, that the directions refer to. Data with another event are rejected."""
    predictors: dict[str, Declaration] = {}
    """The declarations, by predictor."""

    def apply_to(self, candidate: Candidate) -> Candidate:
        """Return `candidate`, with this knowledge among its selector's arguments if that is MultiDMet."""
        if candidate.select.kind != "multidmet" or "knowledge" in candidate.select.arguments:
            return candidate
        return candidate.with_changes(
            select={"knowledge": self.model_dump(mode="json", exclude_defaults=True)}
        )

    def select_declarations(self, predictors: Collection[str], event: str) -> dict[str, Declaration]:
        """Return the declarations of `predictors`. Raise an InputError if they are for another event or dataset."""
        events = [self.event] if isinstance(self.event, str) else self.event
        if events and event not in events:
            raise InputError(
                f"the declared knowledge is about '{events[0]}', but the event here is '{event}'. "
                "Declare your own, or pass knowledge=none."
            )
        for name, declaration in self.predictors.items():
            if name not in predictors and not declaration.optional:
                raise InputError(
                    f"knowledge.predictors.{name} is no predictor. {suggest_alternative(name, predictors)}"
                )
        return {name: declaration for name, declaration in self.predictors.items() if name in predictors}

    def format_remarks(self, predictors: Collection[str]) -> str:
        """Return sentences for the report: the source, and the declared names that are not in `predictors`."""
        if not self.predictors:
            return "No knowledge is declared for these data: give a file with knowledge=NAME."
        source = f"Source of the declared knowledge: {(self.source or 'not stated').rstrip('.')}."
        absent = [name for name in self.predictors if name not in predictors]
        return source + (f" Declared, but no predictor here: {', '.join(absent)}." if absent else "")
