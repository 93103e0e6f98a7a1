"""Settings of `surveyrisk evaluate`."""

from pydantic import Field

from surveyrisk.config.command import ModelUri, RegisteredName, refuse_keys
from surveyrisk.config.field_types import Names
from surveyrisk.config.train import ScoringSettings


class EvaluateSettings(ScoringSettings):
    model_uri: ModelUri = None
    name: RegisteredName = None
    threshold: float | None = Field(None, gt=0, lt=1)  # type: ignore[assignment]
    """The decision threshold. By default the model's own."""
    same_outcome: bool = False
    """Whether to accept an outcome that is named or coded differently from the model's, but means the same."""
    absent: Names = Field(default_factory=list)
    """The model's predictors that these data lack, to be scored as missing values."""
    accept: Names = Field(default_factory=list)
    """Predictors to score although they seem to be in other units or codes than in training."""

    def get_unused_keys(self) -> dict[str, str]:
        return refuse_keys("dataset.validation", remedy="The saved model is tested on every row.")
