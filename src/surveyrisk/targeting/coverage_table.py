"""Read a table of vaccine coverage by area, which can replace a survey."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from surveyrisk.config.target import CoverageSettings
from surveyrisk.data.files import TableFile, open_table, read_table
from surveyrisk.data.periods import sort_periods
from surveyrisk.data.readers.cells import normalize_value
from surveyrisk.errors import InputError, suggest_alternative

AREA_COLUMNS = ("area", "areas", "iso3", "country")
NAME_COLUMNS = ("name", "country")


@dataclass(frozen=True)
class Coverage:
    """One period of a coverage table. `names` is each area's display name, if the table has them."""

    missed: pd.DataFrame
    """The proportion that missed each vaccine (columns) in each area (rows); NaN where unknown."""
    names: pd.Series | None
    period: str | None


def read_coverage(settings: CoverageSettings, vaccines: Sequence[str] = ()) -> Coverage:
    """Return one period of a long table (a row per area and vaccine) or a wide one (a column per vaccine).

    Coverage may be in percent or a proportion. `vaccines` limits the columns that are read from a wide table.
    """
    assert settings.path
    with open_table(settings.path, settings, [*filter(None, [settings.area]), *AREA_COLUMNS]) as file:
        area = find_column(file, settings.area, AREA_COLUMNS)
        name = find_column(file, settings.name, NAME_COLUMNS)
        period = find_column(file, settings.year and settings.period, [settings.period])
        vaccine = file.headers.find(settings.vaccine)
    if area is None:
        raise InputError(
            f"{file.describe_absent_column('area')} Name the column of areas with coverage.area=."
        )
    key_columns = [column for column in (area, name, period, vaccine) if column]
    value_columns = [settings.value] if vaccine else list(vaccines)
    table = read_table(
        settings.path,
        key_columns if value_columns else None,
        text=key_columns,
        numbers=value_columns,
        reading=settings,
    )
    if not value_columns:
        # Read again as numbers, so that one non-numeric cell is an error instead of dropping its vaccine.
        value_columns = [
            column for column in table if column not in key_columns and _is_mostly_numeric(table[column])
        ]
        table = read_table(
            settings.path, key_columns, text=key_columns, numbers=value_columns, reading=settings
        )

    table = table[table[area].str.casefold() != "total"]
    for column in filter(None, (area, period, vaccine)):
        spelling = table[column].str.rstrip(".").map(normalize_value, na_action="ignore")
        table[column] = table[column].groupby(spelling).transform("first")
    areas = sorted(table[area].dropna().unique())
    table = table.dropna(subset=value_columns, how="all")
    if table.empty:
        raise InputError(
            f"{file.name} has no coverage values. It needs the columns area, vaccine and coverage."
        )
    for column in filter(None, (area, period, vaccine)):
        if (is_missing := table[column].isna()).any():
            raise InputError(
                f"'{column}' is missing in {is_missing.sum():,} rows of {file.name}. Fill or delete them."
            )
    scale = 100 if table[value_columns].max().max() > 1 else 1
    year = None
    if period:
        table, year = _select_period(table, period, settings.year, file.name)

    cell_columns = [area, vaccine] if vaccine else [area]
    table = table.drop_duplicates([*cell_columns, *value_columns])
    if (is_duplicate := table.duplicated(cell_columns)).any():
        raise InputError(
            f"{file.name} has two values for {', '.join(table.loc[is_duplicate, cell_columns].iloc[0])}. Keep one, or "
            "name the column of years with coverage.period=."
        )
    wide = (
        table.pivot(index=area, columns=vaccine, values=settings.value)
        if vaccine
        else table.set_index(area)[value_columns]
    )
    wide = wide.reindex(areas).rename_axis(index=None, columns=None)
    invalid_values = wide.stack().dropna().loc[lambda value: ~value.between(0, 100)]
    if len(invalid_values):
        raise InputError(
            f"{file.name} gives {invalid_values.iloc[0]:g} for {', '.join(invalid_values.index[0])}, "
            "but coverage runs from 0 to 100. Correct it, or choose the vaccines with 'vaccines=[a,b]'."
        )
    names = table.groupby(area)[name].first() if name and name != area else None
    return Coverage(1 - wide / scale, names, year)


def find_column(file: TableFile, name: str | None, default_names: Sequence[str]) -> str | None:
    """Return the column `name`, which must exist; without `name`, the first of `default_names` in `file`, if any."""
    if name and file.headers.find(name) is None:
        raise InputError(file.describe_absent_column(name))
    return next(filter(None, map(file.headers.find, [name] if name else default_names)), None)


def select_common_vaccines(
    table: pd.DataFrame, requested: Sequence[str], min_completeness: float = 0.95
) -> list[str]:
    """Return the `requested` columns of `table`.

    By default, return those with at least `min_completeness` times as many values as the most complete column.
    """
    completeness = table.notna().mean()
    by_key = {normalize_value(name): name for name in completeness.index[completeness > 0]}
    for name in requested:
        if normalize_value(name) not in by_key:
            raise InputError(
                f"vaccines: the data have no '{name}'. {suggest_alternative(name, by_key.values(), max_count=30)}"
            )
    selected = [by_key[normalize_value(name)] for name in requested] or list(
        completeness.index[completeness >= min_completeness * completeness.max()]
    )
    return list(dict.fromkeys(selected))


def _select_period(
    table: pd.DataFrame, column: str, period: str | None, file_name: str
) -> tuple[pd.DataFrame, str]:
    """Return the rows of `table` whose `column` is `period` (default: the latest), and that period."""
    labels = list(table[column].unique())
    periods = sort_periods(labels)
    if not period:
        if not periods:
            raise InputError(
                f"cannot tell which of the periods in {file_name} ('{labels[0]}', '{labels[-1]}') is the latest. "
                "Name one with coverage.year=."
            )
        period = periods[-1]
    row_mask = table[column].map(normalize_value) == normalize_value(period)
    if not row_mask.any():
        hint = (
            f"It runs from {periods[0]} to {periods[-1]}." if periods else suggest_alternative(period, labels)
        )
        raise InputError(f"{file_name} has no {column} {period}. {hint}")
    return table[row_mask], period


def _is_mostly_numeric(column: pd.Series) -> bool:
    return column.dropna().map(lambda cell: bool(re.match(r"[<>]?\d", str(cell)))).astype(float).mean() > 0.5
