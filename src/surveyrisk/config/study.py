"""Settings of a study: experiments, each a grid of candidates with analyses."""

from itertools import product
from typing import Any

from pydantic import Field, field_validator

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.model import Params, resolve_choice
from surveyrisk.config.options import merge_dicts
from surveyrisk.config.strict import StrictSettings
from surveyrisk.config.validation import Validation

Choice = str | dict[str, Any]
"""An option's name, or overrides of its values; see `Candidate.with_changes`."""


class Experiment(StrictSettings):
    """Candidates that share folds, and their analyses. Each candidate starts from the command's own."""

    title: str
    """The experiment's heading in the report."""
    text: str | None = None
    """A paragraph under that heading."""
    fixed: dict[str, Any] = {}
    """Choices by group for the whole grid. A choice is an option's name, or a mapping such as
    `{use: fisher, top: 5}`."""
    grid: dict[str, list[Choice]] = {}
    """Lists of choices by group; each combination is a candidate. A choice's `label` names it, and its `with` holds
    choices for other groups."""
    also: list[dict[str, Any]] = []
    """Additional candidates, each as choices by group. `fixed` does not apply to them."""
    validation: Choice | None = None
    """The cross-validation, as a choice. By default the command's."""
    threshold: float | None = Field(None, gt=0, lt=1)
    """The decision threshold. By default the command's."""
    max_rows: int | None = Field(None, ge=100)
    """For this experiment, a sample with more rows is reduced to a random subset of its clusters."""
    of: str | None = None
    """An earlier experiment whose results this one analyses, instead of a grid of its own."""
    analyses: dict[str, Params | None] = {}
    """The analyses to run, by name (such as `leaderboard.curves`), each with its arguments."""

    @field_validator("analyses", mode="before")
    @classmethod
    def _join_dotted_names(cls, analyses: Any) -> Any:
        """Return `analyses` keyed by full names, since Hydra splits an override at the dot in such a name."""
        if not isinstance(analyses, dict):
            return analyses
        layers = [
            {f"{name}.{suffix}": arguments for suffix, arguments in value.items()}
            if "." not in str(name) and isinstance(value, dict)
            else {name: value}
            for name, value in analyses.items()
        ]
        return merge_dicts(*layers)

    def build_candidates(self, base: Candidate) -> list[tuple[dict[str, str], Candidate]]:
        """Return each candidate derived from `base`, paired with the label of its choice on each grid axis."""
        fixed_base = base.with_changes(**self.fixed)
        grid_candidates = []
        for combination in product(*self.grid.values()) if self.grid else ():
            labels, choices = {}, {}
            for group, choice in zip(self.grid, combination, strict=True):
                labels[group], choices[group] = _split_label(choice)
            linked_choices = [choice.get("with", {}) for choice in combination if isinstance(choice, dict)]
            changes = merge_dicts(choices, *linked_choices)
            candidate = fixed_base.with_changes(**changes, label=" / ".join(labels.values()))
            grid_candidates.append((labels, candidate))
        return grid_candidates + [({}, base.with_changes(**choices)) for choices in self.also]

    def resolve_validation(self, default: Validation) -> Validation:
        """Return this experiment's validation: its `validation` choice applied to `default`."""
        return Validation.parse_settings(
            resolve_choice("validation", self.validation or {}, default.model_dump())
        )


def _split_label(choice: Choice) -> tuple[str, Choice]:
    """Return the label of `choice`, and `choice` without its `label` and `with` keys."""
    if isinstance(choice, str):
        return choice, choice
    overrides = {key: value for key, value in choice.items() if key not in ("label", "with")}
    return str(choice.get("label") or " ".join(map(str, overrides.values()))), overrides


class Study(StrictSettings):
    name: str
    """The study's name in outputs."""
    title: str
    """The report's title."""
    text: str | None = None
    """The report's opening paragraph."""
    main: str
    """The experiment whose candidates form the leaderboard and compete for the registry."""
    experiments: dict[str, Experiment | None]
    """The experiments by name, in the report's order. Set one to null to skip it."""
