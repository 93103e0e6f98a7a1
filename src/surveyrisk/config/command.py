"""Settings that commands share."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Self

from pydantic import Field, PrivateAttr

from surveyrisk.config.panel import AreaPeriods, SimulatedCounties, UsMeasles
from surveyrisk.config.simulated import SimulatedSurvey
from surveyrisk.config.simulated_vaccines import SimulatedVaccines
from surveyrisk.config.strict import StrictSettings
from surveyrisk.config.table import TableDataset

AnyDataset = Annotated[
    TableDataset | SimulatedSurvey | SimulatedVaccines | UsMeasles | AreaPeriods | SimulatedCounties,
    Field(
        discriminator="kind",
        description="The data: `table` for any file, a recipe for a survey series, or an example dataset.",
    ),
]
RegisteredName = Annotated[
    str | None,
    Field(description="A registered model, or its dataset. Required only when several are registered."),
]
ModelUri = Annotated[
    str | None,
    Field(
        description="The model to load instead of the champion: a directory, `models:/NAME/VERSION`, "
        "`models:/NAME@ALIAS` or `runs:/ID/model`."
    ),
]


def refuse_keys(*keys: str, remedy: str) -> dict[str, str]:
    """Return entries for `StrictSettings.unused_keys`: each of `keys` with the same `remedy`."""
    return dict.fromkeys(keys, remedy)


class Command(StrictSettings):
    """The top-level keys. A command rejects those that `UNUSED_COMMON_KEYS` lists for it."""

    output: Path | None = None
    """The output directory. By default outputs/COMMAND."""
    seed: int = Field(0, ge=0, lt=2**31)
    """The random seed of the folds, the search, the fits and the bootstrap."""
    threshold: float = Field(0.2, gt=0, lt=1)
    """The decision threshold: a row is flagged when its risk is above it."""
    workers: int | None = Field(None, ge=1)
    """The number of parallel workers. By default one per core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, such as `tcp://127.0.0.1:8786`."""
    keep_work: bool = False
    """Whether to keep the cache of finished fits after the command ends, for later commands to reuse."""

    _arguments: tuple[str, ...] = PrivateAttr(())

    @property
    def arguments(self) -> list[str]:
        """The unquoted command-line arguments that compose these settings. Empty if they were built in Python."""
        return list(self._arguments)

    def with_arguments(self, arguments: Sequence[str]) -> Self:
        """Return a copy whose `arguments` are these."""
        settings = self.model_copy()
        settings._arguments = tuple(arguments)
        return settings


def get_settings_class(command: str) -> type[Command]:
    """Return `config.COMMAND.CommandSettings`."""
    return resolve_name(f"surveyrisk.config.{command}:{command.title()}Settings")
