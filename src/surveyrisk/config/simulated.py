"""Settings of the simulated survey."""

from typing import Literal, Self

from pydantic import Field, model_validator

from surveyrisk.config.dataset import Dataset


class SimulatedSurvey(Dataset):
    kind: Literal["simulated_survey"] = "simulated_survey"
    """A simulated two-stage stratified survey, with known true risks."""
    public: bool = True
    outcome: str = "missed_vaccine"
    """The name of the outcome."""
    event: str = "missed a simulated vaccine"
    """The event in words."""
    seed: int = Field(0, ge=0)
    """The random seed of the simulation. The top-level `seed` is that of the analysis."""
    rows: int = Field(4000, ge=1, le=20_000_000)
    """The number of rows."""
    predictors: int = Field(12, ge=1, le=500)
    """The number of predictors. Those after the first 12 are household items, of which every fifth has a small
    effect."""
    areas: int = Field(20, ge=1)
    """The number of areas."""
    rounds: int = Field(3, ge=1, le=100)
    """The number of periods."""
    cluster_size: int = Field(10, ge=1)
    """The number of rows in a cluster."""
    prevalence: float = Field(0.3, gt=0, lt=1)
    """The prevalence of the event."""
    signal: float = Field(1, ge=0, le=10)
    """A multiplier of every effect except the area's and the cluster's. With 0 those predictors are noise."""
    area_sd: float = Field(0.4, ge=0, le=10)
    """The standard deviation between areas, on the logit scale."""
    area_explained: float = Field(0.5, ge=0, le=1)
    """The proportion of the variance between areas that the predictor `remoteness` explains."""
    cluster_sd: float = Field(0.3, ge=0, le=10)
    """The standard deviation between clusters, on the logit scale."""
    blanks: float = Field(0.04, ge=0, lt=1)
    """The proportion of missing values, in the predictors that have any."""
    weighted: bool = True
    """Whether the survey weights vary. With false the sample is self-weighting."""
    area_predictor: bool = False
    """Whether the area is also a predictor."""

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.rows < (min_row_count := self.areas * self.rounds * self.cluster_size):
            raise ValueError(
                f"dataset.rows={self.rows} cannot give each area a cluster in each period. "
                f"Use at least {min_row_count}, or lower dataset.areas, dataset.rounds or dataset.cluster_size."
            )
        if self.rows * self.predictors > 10**9:
            raise ValueError("dataset.rows times dataset.predictors is over the limit of a billion values.")
        return self
