"""The model card: a saved model's metadata. It holds aggregates only, never a row."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.model import Params
from surveyrisk.data.coding.saved import Coding
from surveyrisk.models.input_checks import Profile

FORMAT = 2
"""Increment it when an older release would misread the directory, and keep reading the older formats."""


class StoredEstimate(BaseModel, frozen=True):
    """A value and its 95% confidence interval; None where undefined."""

    value: float | None
    low: float | None
    high: float | None


class Distribution(BaseModel, frozen=True):
    """A predictor in the training rows: a category by its `levels`, a number by the `cuts` at its deciles."""

    levels: list[str] | None = None
    cuts: list[float] | None = None
    shares: list[float] = []
    """The weighted proportion in each level or range, then of unseen levels, then of missing values."""


class Development(BaseModel, frozen=True):
    """The model's validation and training data, for `evaluate` to compare new data with."""

    figures: dict[str, StoredEstimate]
    predictors: dict[str, Distribution]
    digests: list[str]
    """The digest of all training rows, and that of each period's rows."""
    beats_prevalence: bool = True


class Recalibration(BaseModel, frozen=True):
    """One update of a model: its log odds became `intercept` plus `slope` times its parent's."""

    parent: str | None
    """The parent's address, `models:/NAME/VERSION`; None if it was not loaded from the registry."""
    parent_dataset: str
    parent_rows: int
    intercept: float
    slope: float


class Card(BaseModel, frozen=True):
    """The contents of card.json. The field names are part of the model format."""

    format: int = FORMAT
    release: str
    """The version of surveyrisk that wrote it."""
    dataset: str
    outcome: str
    event: str
    population: str
    simulated: bool
    fingerprint: str
    rows: int
    prevalence: float
    threshold: float
    tuned_threshold: float
    """The threshold with the best F2 on the inner folds."""
    gives_scores: bool
    """Whether the output is a score rather than a probability."""
    name: str
    candidate: Candidate
    params: dict[str, Params]
    """The hyperparameters that each learner was fitted with."""
    coding: Coding
    labels: dict[str, str]
    predictors: list[str]
    """Those that the risks depend on, which may be fewer than the model was offered."""
    profiles: dict[str, Profile] = {}
    """Each predictor's units or codes in training. Format 1 has none."""
    development: Annotated[Development | None, BeforeValidator(lambda stored: stored or None)] = None
    recalibrations: list[Recalibration] = []
    """The oldest first. After one, `dataset`, `rows`, `prevalence` and `development` describe its data."""
    checksums: dict[str, str] = {}
    """The SHA-256 of each of the pipeline's files, by relative path. Format 1 has none."""
