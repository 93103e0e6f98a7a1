"""What was known of each US county before each period."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from surveyrisk.config.panel import UsMeasles
from surveyrisk.data.files import read_table
from surveyrisk.data.panel.air_travel import compute_air_exposure
from surveyrisk.data.panel.neighbours import find_indices
from surveyrisk.errors import InputError, format_argument

SVI_YEAR = 2022
SVI_MISSING = -999
PERCENTAGES = {
    "pov150": "Below 150% of the poverty line",
    "unemp": "Unemployed",
    "hburd": "Burdened by housing costs",
    "nohsdp": "No high-school diploma",
    "uninsur": "Uninsured",
    "age65": "Aged 65 or over",
    "age17": "Aged 17 or under",
    "disabl": "With a disability",
    "sngpnt": "Single-parent households",
    "limeng": "Limited English",
    "minrty": "Racial or ethnic minority",
    "munit": "Homes in blocks of 10 or more",
    "mobile": "Mobile homes",
    "crowd": "Crowded homes",
    "noveh": "Households with no vehicle",
    "groupq": "In group quarters",
    "noint": "Households with no internet",
    "afam": "Black",
    "hisp": "Hispanic",
    "asian": "Asian",
    "aian": "American Indian or Alaska Native",
    "nhpi": "Native Hawaiian or Pacific Islander",
    "twomore": "Two or more races",
    "otherrace": "Another race",
}
LABELS = {f"pct_{name}": f"{label}, %" for name, label in PERCENTAGES.items()} | {
    "density": "People per square mile",
    "household_size": "People per household",
    "daytime_pop_ratio": "Daytime over resident population",
    "svi_overall": "Social Vulnerability Index",
    "pct_pa_german": "Pennsylvania German ancestry, %",
    "mmr_county": "County MMR coverage, %",
    "mmr_state": "State kindergarten MMR coverage, %",
    "exempt_any_state": "State kindergarten exemptions, %",
    "exempt_nonmedical_state": "State non-medical exemptions, %",
}
KINDERGARTEN_MEASURES = {
    "MMR": "mmr_state",
    "Any Exemption": "exempt_any_state",
    "Non-Medical Exemption": "exempt_nonmedical_state",
}


def read_counties(dataset: UsMeasles) -> pd.DataFrame:
    """Return, by FIPS code, each county's name, state (`group`) and Social Vulnerability Index predictors."""
    path, text_columns = dataset.path / dataset.files.counties, ["FIPS", "STATE", "ST_ABBR", "COUNTY"]
    percentage_columns = {f"pct_{name}": f"EP_{name.upper()}" for name in PERCENTAGES} | {
        "svi_overall": "RPL_THEMES"
    }
    numeric_columns = ["AREA_SQMI", "E_TOTPOP", "E_HH", "E_DAYPOP", *percentage_columns.values()]
    svi = read_table(
        path, text_columns, text=text_columns, numbers=numeric_columns, reading=dataset.files
    ).replace(SVI_MISSING, np.nan)
    svi.index = pd.Index(svi["FIPS"].str.zfill(5), name=None)
    if (is_invalid := svi.index.duplicated() | svi[text_columns].isna().any(axis=1)).any():
        raise InputError(
            f"row {is_invalid.argmax() + 1} of {path.name} repeats a county, or lacks its FIPS code or names."
        )
    columns = {
        "area_name": svi["COUNTY"] + ", " + svi["ST_ABBR"],
        "group": svi["STATE"],
        "population": svi["E_TOTPOP"],
        "density": svi["E_TOTPOP"] / svi["AREA_SQMI"],
        "household_size": svi["E_TOTPOP"] / svi["E_HH"],
        "daytime_pop_ratio": svi["E_DAYPOP"] / svi["E_TOTPOP"],
    }
    table = pd.DataFrame(columns | {name: svi[source] for name, source in percentage_columns.items()})
    return table.replace(np.inf, np.nan).sort_index()


def build_county_predictors(
    dataset: UsMeasles, counties: pd.DataFrame, neighbours: csr_array, starts: pd.Series
) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each county in each period that begins on one of `starts`, and notes on unmatched rows."""
    files, notes = dataset.files, []
    if starts.iloc[0].year <= SVI_YEAR:
        raise InputError(
            f"the cases begin in {starts.iloc[0].year}, but the county predictors describe {SVI_YEAR}. "
            "Remove the earlier cases, or build your own table for dataset=area_periods."
        )
    yearly_tables = []
    if files.pennsylvania_german:
        yearly_tables.append(
            (counties.index, _read_pennsylvania_german(dataset.path / files.pennsylvania_german, dataset))
        )
    if files.county_mmr:
        yearly_tables.append((counties.index, _read_county_mmr(dataset.path / files.county_mmr, dataset)))
    if files.kindergarten:
        yearly_tables.append(
            (counties["group"], _read_kindergarten(dataset.path / files.kindergarten, dataset))
        )
    for path in dataset.tables:
        table, table_notes = _read_user_table(path, dataset, counties.index)
        yearly_tables.append((counties.index, table))
        notes += table_notes
    flights = _read_flights(dataset.path / files.flights, dataset, counties.index) if files.flights else None

    def build_period_predictors(start: pd.Timestamp) -> pd.DataFrame:
        parts = [counties.drop(columns=["area_name", "group"]).reset_index(drop=True)]
        parts += [_get_latest_values(table, keys, start.year) for keys, table in yearly_tables]
        if flights is not None:
            parts.append(
                _compute_period_exposure(*flights, start, counties["population"].to_numpy(), neighbours)
            )
        return pd.concat(parts, axis=1)

    predictors = pd.concat(map(build_period_predictors, starts), ignore_index=True)
    if predictors.columns.has_duplicates:
        name = predictors.columns[predictors.columns.duplicated()][0]
        raise InputError(f"two tables have a predictor named '{name}'. Rename it in yours.")
    if flights is not None and (unmatched_count := flights[0].query("area < 0")["passengers"].sum()):
        proportion = unmatched_count / flights[0]["passengers"].sum()
        notes.append(
            f"{proportion:.1%} of air passengers land in no listed county, as in "
            "the territories, and are not counted."
        )
    return predictors.astype(
        {name: "category" for name in predictors if predictors[name].dtype != float}
    ), notes


def _get_latest_values(table: pd.DataFrame, keys: pd.Index | pd.Series, year: int) -> pd.DataFrame:
    """Return, for each key, each column's latest value from before `year`. `table` also has `key` and `year`."""
    codes, distinct = pd.factorize(keys)
    earlier = table[table["year"] < year].sort_values("year")
    latest = earlier.drop(columns=["key", "year"]).groupby(find_indices(earlier["key"], distinct)).last()
    return latest.reindex(codes).reset_index(drop=True)


def _read_pennsylvania_german(path: Path, dataset: UsMeasles) -> pd.DataFrame:
    table = read_table(
        path, [], text=["fips"], numbers=["total", "pennsylvania_german"], reading=dataset.files
    )
    percentage = 100 * table["pennsylvania_german"] / table["total"]
    return pd.DataFrame({"key": table["fips"], "year": 2020, "pct_pa_german": percentage})


def _read_county_mmr(path: Path, dataset: UsMeasles) -> pd.DataFrame:
    wide = (
        read_table(path, text=["FIPS"], reading=dataset.files)
        .set_index("FIPS")
        .filter(regex=r"^SY\d{4}_\d\d$")
    )
    table = wide.melt(ignore_index=False).reset_index()
    coverage = 100 * pd.to_numeric(table["value"], errors="coerce")  # NR is 'not reported'.
    return pd.DataFrame(
        {"key": table["FIPS"], "year": _parse_end_year(table["variable"]), "mmr_county": coverage}
    )


def _read_kindergarten(path: Path, dataset: UsMeasles) -> pd.DataFrame:
    text_columns = ["Vaccine/Exemption", "Dose", "Geography", "School Year"]
    table = read_table(path, [*text_columns, "Estimate (%)"], text=text_columns, reading=dataset.files)
    measure = table["Dose"].where(table["Vaccine/Exemption"] == "Exemption", table["Vaccine/Exemption"])
    estimate = pd.to_numeric(table["Estimate (%)"], errors="coerce")
    columns = {
        name: estimate.where(measure == measure_name) for measure_name, name in KINDERGARTEN_MEASURES.items()
    }
    return pd.DataFrame({"key": table["Geography"], "year": _parse_end_year(table["School Year"])} | columns)


def _parse_end_year(school_year: pd.Series) -> pd.Series:
    """Return the year in which each school year ends: 2025 for '2024-25'."""
    return school_year.astype("str").str.extract(r"(\d{4})")[0].astype(float) + 1


def _read_user_table(path: Path, dataset: UsMeasles, counties: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    """Return a user's predictors by FIPS code (`key`) and the `year` they describe, and a note on unknown codes."""
    if not path.expanduser().exists():
        path = dataset.path / path
    table = read_table(path, text=["fips"], numbers=["year"], reading=dataset.files)
    county = pd.Series(find_indices(table["fips"], counties))
    if (county < 0).all():
        raise InputError(f"no fips of {path.name} is a county's code, such as {counties[0]}.")
    is_duplicate = pd.concat([county, table["year"]], axis=1).duplicated() & (county >= 0)
    if (is_invalid := is_duplicate | table["year"].isna()).any():
        raise InputError(
            f"row {is_invalid.argmax() + 1} of {path.name} has no year, or repeats a county and year."
        )
    for name, column in table.drop(columns="fips").select_dtypes(exclude="number").items():
        non_numeric = column[pd.to_numeric(column, errors="coerce").isna()].dropna()
        if 0 < len(non_numeric) < column.count() / 2:
            raise InputError(
                f"'{name}' in {path.name} holds numbers, but also '{non_numeric.iloc[0]}'. "
                "Correct it or, if it means unknown, add "
                f"{format_argument('dataset.files.missing', [non_numeric.iloc[0]])}."
            )
    unmatched = table["fips"][county < 0]
    notes = [
        f"{len(unmatched):,} rows of {path.name} match no county (first: '{fips}')." for fips in unmatched[:1]
    ]
    return table.rename(columns={"fips": "key"}), notes


def _read_flights(path: Path, dataset: UsMeasles, counties: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return passengers by month, origin and the airport's county; and incidence by country and year."""
    files, rate_column = dataset.files, "measles_incidence_rate_per_1000000_total_population"
    numeric_columns = ["year", "month", "passengers"]
    flights = read_table(path, [], text=["airport", "origin_iso3"], numbers=numeric_columns, reading=files)
    airports = read_table(dataset.path / files.airports, [], text=["airport", "fips"], reading=files)
    fips = flights["airport"].map(airports.groupby("airport")["fips"].first())
    yearly_incidence = read_table(
        dataset.path / files.incidence, [], text=["iso3"], numbers=["year", rate_column], reading=files
    )
    return flights.assign(area=find_indices(fips, counties)), yearly_incidence.rename(
        columns={"iso3": "key", rate_column: "incidence"}
    )


def _compute_period_exposure(
    flights: pd.DataFrame,
    yearly_incidence: pd.DataFrame,
    start: pd.Timestamp,
    population: np.ndarray,
    neighbours: csr_array,
) -> pd.DataFrame:
    """Return each county's exposure, from the last month of flights and year of incidence that ended before `start`."""
    month = 12 * flights["year"] + flights["month"]
    arrivals = flights[(month == month[month < 12 * start.year + start.month].max()) & (flights["area"] >= 0)]
    incidence = _get_latest_values(yearly_incidence, arrivals["origin_iso3"].fillna(""), start.year)[
        "incidence"
    ].to_numpy()
    return compute_air_exposure(arrivals.assign(incidence=incidence), population, neighbours)
