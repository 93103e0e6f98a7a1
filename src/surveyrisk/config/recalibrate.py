"""Settings of `surveyrisk recalibrate`."""

from typing import Literal

from pydantic import Field

from surveyrisk.config.command import refuse_keys
from surveyrisk.config.evaluate import EvaluateSettings

Method = Literal["auto", "intercept", "slope"]


class RecalibrateSettings(EvaluateSettings):
    method: Method = "auto"
    """What to refit: the intercept, or the slope as well. `auto` chooses by the log loss on held-out clusters."""
    registered: bool = Field(True, alias="register")
    """Whether to add the recalibrated model to MLflow's registry."""

    def get_unused_keys(self) -> dict[str, str]:
        return refuse_keys("dataset.validation", remedy="A recalibration is tested on held-out clusters.")
