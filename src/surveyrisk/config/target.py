"""Settings of `surveyrisk target`."""

import datetime
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.command import AnyDataset, Command, refuse_keys
from surveyrisk.config.field_types import Names
from surveyrisk.config.model import Search
from surveyrisk.config.ranker import RankerSettings
from surveyrisk.config.steps import Impute
from surveyrisk.config.strict import StrictSettings
from surveyrisk.config.table import ReadOptions
from surveyrisk.errors import InputError


def _build_date_validator(month_and_day: str) -> BeforeValidator:
    """Return a validator that appends `month_and_day` to a bare year, which Pydantic would read as Unix time."""

    def complete_date(value: Any) -> Any:
        if value is None:
            return None
        text = str(value)
        return f"{text}-{month_and_day}" if text.isdigit() else text

    return BeforeValidator(complete_date)


class CoverageSettings(ReadOptions):
    prefix: ClassVar[str] = "coverage."

    path: Path | None = None
    """The file of the coverage table."""
    area: str | None = None
    """The column of areas. By default area, iso3 or country."""
    name: str | None = None
    """The column of the areas' names. By default name or country."""
    vaccine: str = "vaccine"
    """The column of vaccines. Without it, each vaccine has a column of its own."""
    value: str = "coverage"
    """The column of coverage, as percentages or fractions."""
    period: str = "year"
    """The column of years."""
    year: str | None = None
    """The year to use. By default the latest."""


class DocumentSettings(ReadOptions):
    prefix: ClassVar[str] = "documents."

    path: Path | None = None
    """The file of the reports, with one row each."""
    labels: Path | None = None
    """A table of each report's areas and diseases. By default labels.csv beside the reports, if they have no area
    column."""
    id: str | None = None
    """The column that joins the two tables. By default the one that they share."""
    text: str = "text"
    """The column of the reports' text."""
    date: str = "date"
    """The column of the reports' dates."""
    date_format: str | None = None
    """The format of ambiguous dates, such as `%d/%m/%Y`."""
    area: str | None = None
    """The column of areas, several separated by `;`. By default area, areas, iso3 or country."""
    disease: str | None = "disease"
    """The column of diseases. If it exists, the ranker is trained on it."""
    start: Annotated[datetime.date | None, _build_date_validator("01-01")] = None
    """The first date or year whose reports are evidence. By default three years before `end`."""
    end: Annotated[datetime.date | None, _build_date_validator("12-31")] = None
    """The last date or year whose reports are evidence. By default that of the latest report."""
    public: bool = False
    """Whether the ranker and the report, which hold the reports' words, may be uploaded to a tracking server."""

    @model_validator(mode="after")
    def _check_date_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise InputError(f"documents.start={self.start} is after documents.end={self.end}. Swap them.")
        return self


class MultiOutputSettings(StrictSettings):
    units: int = Field(ge=1, le=1000)
    """The number of units in each of the two hidden layers."""
    alphas: list[PositiveFloat] = Field(min_length=1)
    """The ridge penalties among which each fold selects."""
    stages: PositiveInt
    """The maximum number of passes over the rows (epochs). Training stops early."""
    learning_rate: PositiveFloat
    """The learning rate."""


class TargetSettings(Command):
    dataset: AnyDataset
    impute: Impute
    """The imputation of missing values for the network. `drop` is rejected, since every row needs a risk."""
    search: Search
    """The hyperparameter search of the baselines."""
    queries: dict[str, Names]
    """The diseases that reports are searched for, each with the vaccines against it. Add one with
    `'queries.rougeole=[measles]'`."""
    ranker: RankerSettings
    """The ranker of outbreak reports."""
    vaccines: Names
    """The vaccines on which areas are compared. By default those known for 95% as many rows or areas as the
    best-known one."""
    first_doses: Names
    """The outcomes that distinguish partly immunised from not immunised, where the dataset has them."""
    tolerance: float = Field(ge=0, lt=1)
    """In Pareto dominance, risks that differ by no more than this are equal."""
    margin: float = Field(ge=0, lt=1)
    """A tier is medium while wins minus losses are within this proportion of the other areas."""
    worst: PositiveInt | None
    """The k of `p_worst`, the probability of being among the worst k areas. By default a third of the areas, at most
    10."""
    replicates: int = Field(ge=20, le=10_000)
    """The number of bootstrap replicates for the confidence intervals."""
    residence: str | None
    """The column to also rank within, such as urban and rural, or null for none."""
    folds: int = Field(ge=2)
    """The number of cross-validation folds of whole clusters."""
    baselines: Names
    """The models that are validated beside the network, vaccine by vaccine."""
    network: MultiOutputSettings
    """The hyperparameters of the neural network, which has one output per vaccine."""
    coverage: CoverageSettings
    """A table of coverage by area, instead of the survey."""
    documents: DocumentSettings
    """Outbreak reports, as evidence."""
    ranker_uri: str | None
    """A saved ranker to load instead of training one: its directory, or `runs:/ID/ranker`."""

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.coverage.path and self.dataset.kind != "simulated_vaccines":
            raise InputError("coverage.path= replaces the survey. Give it or dataset=, not both.")
        if self.impute.kind == "drop":
            raise InputError("target needs every row's risk. Use impute=mice, median, mode or native.")
        self.build_baselines()  # Raises for an unknown baseline before any data are read.
        return self

    def get_unused_keys(self) -> dict[str, str]:
        unused = refuse_keys("dataset.boundaries", remedy="`target` draws no map; `train` does.")
        unused |= refuse_keys(
            "dataset.validation", remedy="`target` holds out whole clusters; folds= sets how many."
        )
        if self.coverage.path:
            keys = ("dataset", "impute", "search", "network", "baselines", "folds", "residence", "threshold")
            unused |= refuse_keys(*keys, remedy="A table of coverage needs no model.")
        else:
            unused |= refuse_keys("coverage", remedy="Name the table with coverage.path=.")
        has_simulated_reports = self.dataset.kind == "simulated_vaccines" and not self.coverage.path
        if not (self.documents.path or has_simulated_reports):
            unused |= refuse_keys(
                "documents", "ranker", "queries", remedy="Name the reports with documents.path=."
            )
        return unused

    def build_baselines(self) -> list[Candidate]:
        """Return the baselines as candidates. Each handles missing values natively, whatever `impute` is."""
        return [
            Candidate.from_options(name, search=self.search.model_dump())
            for name in dict.fromkeys(self.baselines)
        ]
