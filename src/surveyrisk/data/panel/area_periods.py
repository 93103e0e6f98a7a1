"""Build a panel from any table with a row for each area and period, and a list of neighbours."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from surveyrisk.config.panel import AreaPeriods
from surveyrisk.data.files import read_table
from surveyrisk.data.notes import Note, NoteKind
from surveyrisk.data.panel.air_travel import compute_air_exposure
from surveyrisk.data.panel.area_period_columns import (
    encode_ids,
    encode_periods,
    get_latest_labels,
    get_period_index,
    order_periods,
    parse_booleans,
    parse_counts,
    read_columns,
    reject_cells,
)
from surveyrisk.data.panel.neighbours import find_indices, read_neighbours
from surveyrisk.data.panel.panel import Panel
from surveyrisk.data.readers.table import Cells
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError

MAX_CELL_COUNT = 20_000_000
"""Areas times periods."""


def load_area_periods(dataset: AreaPeriods, keep: Sequence[str] = ()) -> Sample:
    return build_table_panel(dataset).build_sample(keep)


def build_table_panel(dataset: AreaPeriods) -> Panel:
    """Return the table's rows up to the period to forecast, which is added if the table has no rows for it."""
    columns = read_columns(dataset)
    roles, predictors = columns.roles, columns.predictors
    area, area_ids = encode_ids(roles["area"])
    is_total = area_ids.str.fullmatch("(grand )?totals?", case=False)
    reject_cells(roles["area"], is_total[area], "is a sum and no area")
    period, periods = encode_periods(roles["period"], dataset)
    if len(area_ids) * len(periods) > MAX_CELL_COUNT:
        raise InputError(
            f"{len(area_ids):,} areas times {len(periods):,} periods is over the limit of {MAX_CELL_COUNT:,}."
        )
    reject_cells(
        roles["area"], pd.MultiIndex.from_arrays([area, period]).duplicated(), "is there twice in one period"
    )
    cases, population = parse_counts(roles["cases"], dataset), parse_counts(roles["population"], dataset)
    predictors.insert(0, "population", population, allow_duplicates=False)
    area_labels = {
        role: get_latest_labels(roles[role], area, period) for role in ("area_name", "group") if role in roles
    }
    is_trusted = parse_booleans(roles["trusted"]) if "trusted" in roles else None

    # The neighbours and arrivals files need not be laid out as the table is.
    auxiliary = dataset.model_copy(update=dict.fromkeys(("header_row", "sheet", "member", "delimiter")))
    neighbours, notes = (
        read_neighbours(dataset.neighbours, area_ids, auxiliary) if dataset.neighbours else (None, [])
    )
    notes += columns.notes
    if dataset.arrivals:
        if neighbours is None:
            raise InputError("dataset.arrivals needs dataset.neighbours=, the list of neighbouring areas.")
        rows = pd.DataFrame({"area": area, "period": period, "population": population})
        exposure = _read_air_exposure(dataset.arrivals, auxiliary, area_ids, periods, rows, neighbours)
        predictors = predictors.assign(**dict(exposure.items()))

    forecast_period = _find_forecast_period(dataset, cases, period, periods)
    if dataset.blank_is_zero:
        is_filled = _find_empty_cells(roles["cases"]) & (period < forecast_period)
        cases[is_filled] = 0
        notes.append(
            f"{is_filled.sum():,} empty counts are taken as 0. An area and period without a row stays unknown."
        )
    if not (cases == 0).any():
        raise InputError(
            f"'{dataset.cases}' is never 0. An empty cell or an absent row means unknown: write 0 for each area and "
            "period that had no case, or add dataset.blank_is_zero=true if an empty cell means 0, as in DHIS2."
        )

    row_index, forecast_notes = np.flatnonzero(period <= forecast_period), []
    period = period[row_index]
    if forecast_period + 1 < len(periods):
        notes.append(
            f"Only the next period can be forecast, so rows after {periods[forecast_period]} are not used."
        )
    if forecast_period == len(periods):
        is_latest = period == forecast_period - 1
        row_index, period = (
            np.append(row_index, row_index[is_latest]),
            np.append(period, period[is_latest] + 1),
        )
        forecast_notes.append(
            f"The table has no rows for the next period, so its predictors are those of {periods[-1]}. "
            "To give newer ones, add its rows with the cases left empty."
        )
        periods = pd.Index([*periods, f"after {periods[-1]}"])
    return Panel(
        dataset.model_copy(update={"name": dataset.name or dataset.path.name.partition(".")[0]}),
        pd.DataFrame(area_labels, area_ids),
        periods=list(periods[: forecast_period + 1]),
        area=area[row_index],
        period=period,
        base_predictors=predictors.iloc[row_index].reset_index(drop=True),
        cases=np.where(period == forecast_period, np.nan, cases[row_index]),
        neighbours=neighbours,
        is_trusted=None if is_trusted is None else is_trusted[row_index],
        row=row_index,
        extras=columns.extras.iloc[row_index].reset_index(drop=True),
        codebook_labels=columns.value_labels,
        notes=tuple(Note(NoteKind.DATA, text) for text in notes),
        forecast_notes=tuple(forecast_notes),
    )


def _find_forecast_period(
    dataset: AreaPeriods, cases: np.ndarray, period: np.ndarray, periods: pd.Index
) -> int:
    """Return the index of the period after the last with a known count, or of `dataset.forecast` if that is earlier."""
    if np.isnan(cases).all():
        raise InputError(f"'{dataset.cases}' is missing in every row. Write 0 where there was no case.")
    index = period[~np.isnan(cases)].max() + 1
    if dataset.forecast:
        index = min(index, get_period_index(dataset.forecast, periods, "dataset.forecast"))
    if index == 0:
        raise InputError(
            f"dataset.forecast={dataset.forecast} is the first period, so nothing is left to train on."
        )
    return index


def _find_empty_cells(cells: Cells) -> np.ndarray:
    """Return a mask of the cells with no text. One that says 'unknown', or that `dataset.missing` lists, has some."""
    codes, texts = cells.distinct
    return (np.array(texts) == "")[codes]


def _read_air_exposure(
    path: Path,
    dataset: AreaPeriods,
    area_ids: pd.Index,
    periods: pd.Index,
    rows: pd.DataFrame,
    neighbours: csr_array,
) -> pd.DataFrame:
    """Return each row's exposure, from the arrivals of the latest period before its own that has any.

    `rows` has `population`, and `area` and `period` as indices in `area_ids` and `periods`.
    """
    keys, numbers = [dataset.area, dataset.period], ["passengers", "incidence"]
    table = read_table(path, keys, text=keys, numbers=numbers, reading=dataset)
    arrivals = table[numbers].assign(area=find_indices(table[dataset.area], area_ids))
    is_invalid = (arrivals["area"] < 0) | table[dataset.period].isna() | (table[numbers] < 0).any(axis=1)
    if is_invalid.any():
        raise InputError(
            f"row {is_invalid.argmax() + 1} of {path.name} needs an area of {dataset.path.name} (it has "
            f"'{table[dataset.area][is_invalid.argmax()]}'), a period, and no number below 0."
        )
    other_periods = table[dataset.period][find_indices(table[dataset.period], periods) < 0].unique()
    all_periods = order_periods([*periods, *other_periods], dataset)
    codes, names = pd.factorize(table[dataset.period])
    arrival_period = np.array([get_period_index(name, all_periods, path.name) for name in names])[codes]
    exposures = []
    for period, period_rows in rows.groupby("period"):
        is_earlier = arrival_period < get_period_index(periods[period], all_periods, path.name)
        is_latest = arrival_period == arrival_period[is_earlier].max(initial=-1)
        population = np.bincount(period_rows["area"], period_rows["population"].fillna(0), len(area_ids))
        exposure = compute_air_exposure(arrivals[is_latest], population, neighbours)
        exposures.append(exposure.iloc[period_rows["area"]].set_axis(period_rows.index))
    return pd.concat(exposures).sort_index()
