"""Settings of the report."""

from pydantic import Field

from surveyrisk.config.field_types import Names
from surveyrisk.config.strict import StrictSettings


class ReportSettings(StrictSettings):
    subgroups: Names = Field(default_factory=list)
    """Columns to show performance by. By default those that look like residence, sex, wealth and so on."""
    boundary_key: str | None = None
    """The property of `dataset.boundaries` that identifies the areas. By default the one with the most matches."""

    @property
    def columns(self) -> list[str]:
        """The columns that the sample must keep among its extras."""
        return self.subgroups
