"""Settings of `surveyrisk describe`."""

from pydantic import Field

from surveyrisk.config.command import AnyDataset, Command, refuse_keys
from surveyrisk.config.field_types import Names


class DescribeSettings(Command):
    dataset: AnyDataset
    by: Names = Field(default_factory=list)
    """Columns to give prevalence by, with confidence intervals. Areas and periods are always included."""

    def get_unused_keys(self) -> dict[str, str]:
        return (
            refuse_keys("dataset.validation", remedy="`describe` fits no model.")
            | refuse_keys("seed", remedy="Nothing is random; a simulated dataset takes dataset.seed=.")
            | refuse_keys("dataset.boundaries", remedy="`describe` draws no map; `train` does.")
        )
