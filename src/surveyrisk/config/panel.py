"""Settings of the area-period datasets."""

from datetime import date
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field, model_validator

from surveyrisk.config.dataset import Dataset
from surveyrisk.config.field_types import CellValues, Codes, Names, Paths
from surveyrisk.config.strict import StrictSettings
from surveyrisk.config.table import ReadOptions


class PanelDataset(Dataset):
    """Cases counted in the same areas, period after period."""

    kind: str
    """The kind of area-period dataset."""
    validation: str = "forward"
    history: bool = True
    """Whether to add the earlier cases of the area, its neighbours and its group as predictors."""
    surroundings: bool = True
    """Whether to add the population around the area, and the area's proportion of it, as predictors."""
    cluster: Literal["area", "group"] = "area"
    """The unit that is held out in cross-validation and resampled for confidence intervals. A county's `group` is its
    state."""
    ignore: Names = []
    """Predictors to exclude."""


class UsFiles(ReadOptions):
    """The names of the source files. Those that only provide predictors may be null."""

    prefix: ClassVar[str] = "dataset.files."

    cases: Path = Path("measles_county_all_updates.csv")
    """JHU's measles cases by county."""
    counties: Path = Path("svi_2022_county.csv")
    """CDC's Social Vulnerability Index by county."""
    neighbours: Path = Path("county_adjacency.csv")
    """County adjacency, with the columns `fips` and `neighbor_fips`."""
    county_mmr: Path | None = Path("mmr_data_us_counties.csv")
    """MMR coverage by county, or null to omit it."""
    kindergarten: Path | None = Path("kindergarten_mmr_exemptions.csv")
    """Kindergarten coverage and exemptions by state, or null to omit them."""
    pennsylvania_german: Path | None = Path("pennsylvania_german_2020.csv")
    """Pennsylvania German ancestry by county, or null to omit it."""
    flights: Path | None = Path("t100_inbound_by_airport_country.csv")
    """Inbound passengers by airport and country of origin, or null to omit air travel."""
    airports: Path = Path("airports.csv")
    """Each airport's county, with the columns `airport` and `fips`."""
    incidence: Path = Path("who_measles_by_year.csv")
    """WHO's measles incidence by country and year."""


class UsMeasles(PanelDataset):
    kind: Literal["us_measles"] = "us_measles"
    """US counties with a measles case, built from published files."""
    public: bool = True
    path: Path
    """The directory of the source files. Its counties_2023_20m.geojson is the default `dataset.boundaries`."""
    files: UsFiles = Field(default_factory=UsFiles)
    """The names of the source files in that directory."""
    tables: Paths = []
    """Files of additional predictors, with `fips`, `year` and any other columns. A period takes the latest value from
    an earlier year."""
    period: Literal["year", "quarter"] = "year"
    """The length of a period."""
    split_first_year: bool = False
    """Whether to train on the first year as two half-years, so that the effect of history can be learned from it."""
    until: date | None = None
    """The last report date to use. By default that of the latest report."""
    trusted_only: bool = False
    """Whether to exclude New York City, and states that assigned too few of a period's cases to counties."""
    least_located: float = Field(0.8, ge=0, le=1)
    """The minimum proportion of a state's cases that have a county, for `trusted_only`."""

    @model_validator(mode="before")
    @classmethod
    def _find_default_boundaries(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("path") and not values.get("boundaries"):
            file = Path(str(values["path"])).expanduser() / "counties_2023_20m.geojson"
            return values | {"boundaries": file if file.is_file() else None}
        return values


class PanelVariable(StrictSettings):
    kind: Literal["number", "category"] | None = None
    """The column's type. Use `category` for a column of numeric codes."""
    codes: Codes = {}
    """Value labels by code, or a list of levels in order."""
    missing: CellValues = []
    """Codes or labels that are missing values."""
    valid: tuple[float, float] | None = None
    """`[low,high]`. Numbers outside this range are missing values."""


class AreaPeriods(PanelDataset, ReadOptions):
    prefix: ClassVar[str] = "dataset."

    kind: Literal["area_periods"] = "area_periods"
    """A table with one row for each area and period. To prevent leakage, its predictors must date from before the
    row's period."""
    path: Path
    """The file."""
    neighbours: Path | None = None
    """A table whose first two columns are pairs of neighbouring areas."""
    arrivals: Path | None = None
    """A table of air arrivals: the area and period columns, `passengers`, and `incidence` (per million, at the
    origin)."""
    area: str = "area"
    """The column of area ids."""
    period: str = "period"
    """The column of periods: years, or names that start with the year (2025Q1, 2025-03)."""
    cases: str = "cases"
    """The column of case counts. An empty cell is a missing value, not 0."""
    blank_is_zero: bool = False
    """Whether an empty count is 0, as DHIS2 writes it. An absent row stays unknown."""
    population: str = "population"
    """The column of population sizes."""
    area_name: str | None = None
    """A column of names to show beside the ids."""
    group: str | None = None
    """A column of states or regions."""
    trusted: str | None = None
    """A yes/no column. Rows with no are excluded."""
    periods: Names = []
    """The order of the periods, if their names leave it ambiguous."""
    forecast: str | None = None
    """The period to forecast, if it already has some cases. By default the first with no known cases."""
    predictors: Names = []
    """The predictors. By default every column that has no other role."""
    variables: dict[str, PanelVariable] = {}
    """The type, codes and missing values of columns, by name."""


class SimulatedCounties(PanelDataset):
    kind: Literal["simulated_counties"] = "simulated_counties"
    """Simulated counties on a grid, with known true risks."""
    public: bool = True
    seed: int = Field(0, ge=0)
    """The random seed of the simulation. The top-level `seed` is that of the analysis."""
    counties: int = Field(1600, ge=100, le=100_000)
    """The number of counties."""
    periods: int = Field(4, ge=2, le=40)
    """The number of years."""
    prevalence: float = Field(0.06, ge=0.005, le=0.5)
    """The proportion of counties with a case in a year."""
