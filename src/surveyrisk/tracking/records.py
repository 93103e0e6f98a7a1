"""The plain data that a command hands to the store."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class RunAddress(NamedTuple):
    id: str
    experiment_id: str
    artifact_uri: str


class MetricPoint(NamedTuple):
    name: str
    value: float
    step: int


class DatasetRecord(NamedTuple):
    name: str
    digest: str
    row_count: int
    cell_count: int
    context: str
    """`training` or `evaluation`."""


@dataclass(frozen=True)
class Parent:
    """The model that a recalibrated model was derived from."""

    name: str | None
    """Its registered name. None, as is `version`, if it is not in the registry."""
    version: str | None
    log_loss: float
    """On the rows that the recalibrated model was scored on."""
    is_beaten: bool
    """Whether the recalibrated model's held-out log loss is clearly lower, by the paired confidence interval."""
    has_same_population: bool = True
    """Whether the new data are of the population that the parent is for, in any period."""

    @property
    def tags(self) -> dict[str, str]:
        uri = f"models:/{self.name}/{self.version}" if self.name else "unregistered"
        return {"parent": uri, "parent_log_loss": str(self.log_loss)}


@dataclass(frozen=True)
class VersionRecord:
    """What a version is judged by. The fields are stored as the version's tags."""

    model: str
    log_loss: float
    data: str
    folds: str
    splits_clusters: bool
    """Whether its folds put one cluster on both sides, which rewards a model for memorising clusters."""
    beats_prevalence: bool
    question: str
    """The digest of the question that it answers."""


@dataclass(frozen=True)
class ModelSource:
    """Where a version's files are."""

    uri: str
    run_id: str
    model_id: str
    """The id of MLflow's logged model."""
    local_path: Path | None = None
    """Set for a model that holds training rows, and so is not uploaded."""
