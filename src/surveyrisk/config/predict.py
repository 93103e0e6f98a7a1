"""Settings of `surveyrisk predict`."""

from pathlib import Path

from surveyrisk.config.command import Command, ModelUri, RegisteredName
from surveyrisk.config.field_types import Names
from surveyrisk.config.table import ReadOptions


class PredictSettings(Command, ReadOptions):
    output: Path | None = None
    """The CSV file to write: the input's rows, with `risk` added. By default outputs/predict/risks.csv."""
    input: Path
    """The rows to score, in any format that `train` reads."""
    model_uri: ModelUri = None
    name: RegisteredName = None
    accept: Names = []
    """Predictors to score although they seem to be in other units or codes than in training."""
    explain: bool = False
    """Whether to add `reason_1` to `reason_3`: the answers that are most associated with each row's risk."""
