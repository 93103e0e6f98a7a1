"""Settings of the simulated survey of several vaccines."""

from typing import Literal

from pydantic import Field

from surveyrisk.config.dataset import Dataset


class SimulatedVaccines(Dataset):
    kind: Literal["simulated_vaccines"] = "simulated_vaccines"
    """A simulated survey of five vaccines, with outbreak reports, for `target`."""
    rows: int = Field(3000, ge=200, le=1_000_000)
    """The number of rows."""
    areas: int = Field(15, ge=3, le=1000)
    """The number of areas."""
    planted: int = Field(3, ge=0)
    """The number of areas with far more missed vaccines than their predictors explain."""
    reports: int = Field(300, ge=0, le=100_000)
    """The number of simulated outbreak reports, or 0 for none."""
    seed: int = Field(0, ge=0)
    """The random seed of the simulation. The top-level `seed` is that of the analysis."""
