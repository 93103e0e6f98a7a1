"""US counties by year or quarter, built from the published files that docs/outbreaks.md lists."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from surveyrisk.config.panel import UsMeasles
from surveyrisk.data.files import read_table
from surveyrisk.data.notes import Note, NoteKind
from surveyrisk.data.panel.neighbours import find_indices, read_neighbours
from surveyrisk.data.panel.panel import MIN_HISTORY_PERIODS, Panel
from surveyrisk.data.panel.us_predictors import LABELS, build_county_predictors, read_counties
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError

MIN_ELAPSED_PROPORTION = 0.5
"""A period of which less has passed is forecast, and neither trains nor tests."""
RECENT_WINDOW = pd.Timedelta(days=28)
DAY = pd.Timedelta(days=1)
FIPS_OVERRIDES = {
    "Nashville-Davidson County Region, Tennessee": "47037",
    "Memphis-Shelby County Region, Tennessee": "47157",
    "Hartford, Connecticut": "09110",  # Most of the former county is now the Capitol Planning Region.
}
"""Locations that are one county, although the case file gives them no id or an old one."""
MULTI_COUNTY_REGIONS = ["Greater Boston, Massachusetts", "Region 1, Louisiana", "Weber-Morgan, Utah"]
"""Locations of several counties that the case file puts under one county's id, whose count is then unreliable."""
NEW_YORK_CITY = ["36005", "36047", "36061", "36081", "36085"]
"""The city's cases are all filed under Manhattan, so none of its five counts is right."""


def load_us_measles(dataset: UsMeasles, keep: Sequence[str] = ()) -> Sample:
    return build_us_panel(dataset).build_sample(keep)


def build_us_panel(dataset: UsMeasles) -> Panel:
    """Return every county in every period up to `dataset.until`, and in the period to forecast."""
    if not dataset.path.expanduser().is_dir():
        raise InputError(
            f"dataset.path={dataset.path} is not a directory. Name the directory of the source files."
        )
    counties = read_counties(dataset)
    neighbours, _ = read_neighbours(dataset.path / dataset.files.neighbours, counties.index, dataset.files)
    records = _read_case_records(dataset, counties)
    until = pd.Timestamp(dataset.until or records["date"].max())
    if until > records["date"].max() + RECENT_WINDOW or until < records["date"].min():
        raise InputError(
            f"dataset.until={until:%Y-%m-%d} is outside the case reports, which run from "
            f"{records['date'].min():%Y-%m-%d} to {records['date'].max():%Y-%m-%d}."
        )
    starts = _list_period_starts(records["date"].min(), until, dataset)
    records = records[records["date"] < min(starts.iloc[-1], until + DAY)]
    records = records.assign(period=starts.searchsorted(records["date"], "right") - 1)

    county_count, state = len(counties), pd.factorize(counties["group"], sort=True)[0]
    shape = (len(starts), county_count + state.max() + 1)
    period_end = starts.clip(upper=until + DAY).to_numpy()[records["period"] + 1]
    is_recent = records["date"] >= period_end - RECENT_WINDOW
    counts = {"last": _count_cases(records, shape), "recent": _count_cases(records[is_recent], shape)}
    located_proportion = _compute_located_proportion(counts["last"], state)
    is_trusted = (located_proportion >= dataset.least_located) & ~counties.index.isin(NEW_YORK_CITY)
    is_trusted &= _count_cases(records[records["is_regional"]], shape)[:, :county_count] == 0
    cases = counts["last"][:, :county_count].copy()
    cases[-1] = np.nan

    predictors, predictor_notes = build_county_predictors(dataset, counties, neighbours, starts)
    forecast_notes = []
    if until + DAY < starts.iloc[-1]:
        forecast_notes = [
            f"{starts.index[-2]} is a part {dataset.period}: its cases run to {until:%d %B %Y}."
        ]
    notes = (
        _describe_unlocated_cases(records, starts.index, is_trusted, dataset)
        + forecast_notes
        + predictor_notes
    )
    if dataset.history and dataset.period == "year" and len(starts) == MIN_HISTORY_PERIODS:
        notes.append(
            "For predictors made of earlier cases, use dataset.split_first_year=true or dataset.period=quarter."
        )
    period, area = np.divmod(np.arange(cases.size), county_count)
    return Panel(
        dataset,
        counties[["area_name", "group"]],
        periods=list(starts.index),
        area=area,
        period=period,
        base_predictors=predictors,
        cases=cases.ravel(),
        neighbours=neighbours,
        is_trusted=is_trusted.ravel() if dataset.trusted_only else None,
        counts=counts,
        extras=pd.DataFrame(
            {"trusted": is_trusted.ravel().astype(float), "located_share": located_proportion.ravel()}
        ),
        labels=LABELS | {"outbreak": "at least one measles case"},
        notes=tuple(Note(NoteKind.DATA, text_columns) for text_columns in notes),
        forecast_notes=tuple(forecast_notes),
        row_description="county-periods",
    )


def _read_case_records(dataset: UsMeasles, counties: pd.DataFrame) -> pd.DataFrame:
    """Return each report's `date`, `cases`, `location` and whether it `is_regional`.

    `location` is a county's index; or the county count plus a state's index, if only the state is known; or -1.
    """
    path = dataset.path / dataset.files.cases
    text_columns = ["location_name", "location_id", "date", "outcome_type"]
    table = read_table(path, text_columns, text=text_columns, numbers=["value"], reading=dataset.files)
    # Other kinds of row, such as counts by vaccination status, break the same cases down.
    table = table[table["outcome_type"].str.casefold() == "case_lab-confirmed"]
    if table.empty:
        raise InputError(f"{path.name} has no row whose outcome_type is 'case_lab-confirmed'.")
    date = pd.to_datetime(table["date"], format="ISO8601", errors="coerce").dt.normalize()
    for column, is_invalid, expected in (
        ("date", date.isna(), "a date such as 2025-03-01"),
        ("value", ~(table["value"] >= 0), "a count of 0 or more"),
    ):
        if is_invalid.any():
            row = is_invalid.idxmax()
            raise InputError(
                f"{column} is '{table[column][row]}' in row {row + 1} of {path.name}. Write {expected}."
            )
    name = table["location_name"].fillna("")
    ids = name.map(FIPS_OVERRIDES).fillna(table["location_id"]).mask(name.str.match("unknown", case=False))
    county = find_indices(ids, counties.index)
    state = find_indices(name.str.split(",").str[-1], pd.Index(np.unique(counties["group"])))
    location = np.select([county >= 0, state >= 0], [county, len(counties) + state], -1)
    return pd.DataFrame(
        {
            "date": date,
            "cases": table["value"],
            "location": location,
            "is_regional": name.isin(MULTI_COUNTY_REGIONS),
        }
    )


def _list_period_starts(first_date: pd.Timestamp, until: pd.Timestamp, dataset: UsMeasles) -> pd.Series:
    """Return the first day of each period, indexed by its name. The last is the period to forecast."""
    periods = pd.period_range(first_date, until, freq=dataset.period[0].upper())
    elapsed = (until + DAY - periods[-1].start_time) / (periods[-1].end_time - periods[-1].start_time)
    periods = pd.period_range(periods[0], periods=len(periods) + int(elapsed >= MIN_ELAPSED_PROPORTION))
    if (periods[0].end_time - first_date) / (
        periods[0].end_time - periods[0].start_time
    ) < MIN_ELAPSED_PROPORTION:
        raise InputError(
            f"the case reports begin on {first_date:%Y-%m-%d}, when most of {periods[0]} had passed. "
            f"Remove the reports before {periods[0] + 1}."
        )
    if len(periods) < 2:
        raise InputError(f"the case reports end on {until:%Y-%m-%d}, before half of {periods[0]} had passed.")
    starts = pd.Series(periods.start_time, periods.astype(str))
    if dataset.split_first_year and dataset.period == "year" and until.year > first_date.year:
        halves = {
            f"{first_date.year}H1": starts.iloc[0],
            f"{first_date.year}H2": pd.Timestamp(first_date.year, 7, 1),
        }
        return pd.concat([pd.Series(halves), starts.iloc[1:]])
    return starts


def _count_cases(records: pd.DataFrame, shape: tuple[int, int]) -> np.ndarray:
    """Return the cases as a periods x locations array."""
    counts, located = np.zeros(shape), records[records["location"] >= 0]
    np.add.at(counts, (located["period"], located["location"]), located["cases"])
    return counts


def _compute_located_proportion(counts: np.ndarray, state: np.ndarray) -> np.ndarray:
    """Return, for each period and county, the proportion of its state's cases that have a county."""
    located = np.array([np.bincount(state, cases) for cases in counts[:, : len(state)]])
    unlocated = counts[:, len(state) :]
    return np.divide(located, located + unlocated, out=np.ones(located.shape), where=unlocated > 0)[:, state]


def _describe_unlocated_cases(
    records: pd.DataFrame, periods: pd.Index, is_trusted: np.ndarray, dataset: UsMeasles
) -> list[str]:
    """Return notes on the cases without a county, and on the counts that are unreliable as a result."""
    has_county = records["location"].between(0, is_trusted.shape[1] - 1)
    totals = (
        records.assign(unlocated=records["cases"] * ~has_county)
        .groupby("period")[["cases", "unlocated"]]
        .sum()
    )
    summaries = [
        f"{unlocated:,.0f} of {cases:,.0f} in {periods[period]} ({unlocated / cases:.0%})"
        for period, cases, unlocated in totals.itertuples()
        if unlocated
    ]
    notes = [f"Cases that cannot be placed in a county: {'; '.join(summaries)}."] if summaries else []
    if not dataset.trusted_only and (untrusted_count := (~is_trusted[:-1]).sum()):
        notes.append(
            f"The counts of {untrusted_count:,} county-periods cannot be trusted: their state placed under "
            f"{dataset.least_located:.0%} of its cases, or they were reported with other counties. "
            "dataset.trusted_only=true leaves them out."
        )
    return notes
