"""Settings of `surveyrisk train`."""

from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from surveyrisk.config.areas import AreaSettings
from surveyrisk.config.candidate import Candidate, list_role_columns
from surveyrisk.config.command import AnyDataset, Command, refuse_keys
from surveyrisk.config.knowledge import Knowledge
from surveyrisk.config.options import load_option
from surveyrisk.config.report import ReportSettings
from surveyrisk.config.validation import KINDS_BY_KEY, Validation


class ScoringSettings(Command):
    """The keys of every command that scores a model on a dataset."""

    dataset: AnyDataset
    areas: AreaSettings = Field(default_factory=AreaSettings)
    """The small-area estimates, which are written when the dataset has areas."""
    report: ReportSettings = Field(default_factory=ReportSettings)
    """The HTML report."""

    @property
    def columns(self) -> list[str]:
        """The columns that the sample must keep among its extras."""
        return [*self.areas.columns, *self.report.columns]


class TrainSettings(ScoringSettings, Candidate):
    validation: Validation = Field(default_factory=dict, validate_default=True)
    """The cross-validation scheme. By default the dataset's: `clusters` for a survey, `forward` for an area-period
    table."""
    knowledge: Knowledge = Field(default_factory=Knowledge)
    """Domain knowledge about the predictors, for `select=multidmet` and the scorecard. By default the option named
    like the dataset, if there is one."""
    registered: bool = Field(True, alias="register")
    """Whether to add the fitted model to MLflow's registry."""

    @field_validator("validation", mode="before")
    @classmethod
    def _default_to_dataset_validation(cls, values: Any, info: ValidationInfo) -> Any:
        if isinstance(values, dict) and "kind" not in values and "dataset" in info.data:
            return load_option("validation", info.data["dataset"].validation) | values
        return values

    def get_unused_keys(self) -> dict[str, str]:
        unused: dict[str, str] = {}
        if self.balance.kind != "cases":
            unused |= refuse_keys("balance.column", remedy="Add balance=cases.")
        if self.balance.kind == "none":
            unused |= refuse_keys("balance.recalibrate", remedy="Choose a balance= too.")
        if self.impute.kind != "mice":
            unused |= refuse_keys("impute.imputations", remedy="Add impute=mice.")
        return unused | {
            f"validation.{key}": f"Leave it out, or add validation={' or '.join(kinds)}."
            for key, kinds in KINDS_BY_KEY.items()
            if self.validation.kind not in kinds
        }

    @property
    def roles(self) -> list[str]:
        """The columns that are not predictors because another key gives them a role."""
        population, dataset = self.areas.population, self.dataset
        # An area-period table's population is a predictor by design.
        has_role = population and dataset.kind == "table" and population not in dataset.predictors
        return [*list_role_columns(self, self.validation), *([str(population)] if has_role else [])]

    @property
    def columns(self) -> list[str]:
        return [*super().columns, *self.roles]

    @property
    def candidate(self) -> Candidate:
        """The candidate alone, without the command's other keys, and with `knowledge` applied."""
        return self.knowledge.apply_to(self.with_changes())
