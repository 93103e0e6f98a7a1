"""Outbreak reports: a text, a date, the areas it covers and, if labelled, the diseases it is about."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from surveyrisk.config.target import DocumentSettings
from surveyrisk.data.files import open_table, read_table
from surveyrisk.data.readers.cells import normalize_name, normalize_value
from surveyrisk.errors import InputError
from surveyrisk.targeting.coverage_table import AREA_COLUMNS, find_column

MAX_DOCUMENTS = 200_000
ID_COLUMNS = ("id", "document_id", "report_id", "don_id")
LINK_COLUMNS = ("link", "url")


def read_documents(settings: DocumentSettings) -> pd.DataFrame:
    """Return the columns `id, date, text, link, areas, diseases`, sorted by date.

    `areas` and `diseases` hold tuples. A missing text is ''.
    """
    assert settings.path
    default_labels_path = settings.path.expanduser().with_name("labels.csv")
    with open_table(settings.path, settings, [settings.text, settings.date]) as file:
        header = {normalize_name(name) for name in file.headers.names}
        has_areas = any(map(file.headers.find, [settings.area] if settings.area else AREA_COLUMNS))
        for role, column in {"text": settings.text, "date": settings.date}.items():
            if file.headers.find(column) is None:
                raise InputError(
                    f"{file.describe_absent_column(column)}\nName the column with documents.{role}=."
                )
        link = find_column(file, None, LINK_COLUMNS)
        id_column = find_column(file, settings.id, ID_COLUMNS)
    labels_path = settings.labels or (
        default_labels_path if not has_areas and default_labels_path.is_file() else None
    )
    if labels_path:
        id_column = settings.id or _find_join_column(labels_path, header, id_column)
    columns = {"id": id_column, "link": link, "text": settings.text, "date": settings.date}
    table = _read_columns(settings.path, columns, settings, is_main_file=True)
    if len(table) > MAX_DOCUMENTS:
        raise InputError(
            f"{file.name} has over {MAX_DOCUMENTS:,} reports. Keep only the years that you need."
        )
    if id_column is None:
        table["id"] = [f"row {index + 1}" for index in range(len(table))]
    elif (is_missing := table["id"].isna()).any():
        raise InputError(
            f"'{id_column}' is missing in {is_missing.sum():,} rows of {file.name}. Give each report an id."
        )
    table["date"] = _parse_dates(table["date"], settings)

    tags = (
        pd.concat([table, _read_columns(labels_path, {"id": id_column}, settings, is_main_file=False)])
        if labels_path
        else table
    )
    if "areas" not in tags:
        raise InputError(
            f"{file.describe_absent_column(settings.area or 'area')} Name the column of areas with "
            "documents.area=, or a table of them with documents.labels=."
        )
    keys = table["id"].map(normalize_value)
    if (has_conflict := table.groupby(keys)["text"].nunique() > 1).any():
        raise InputError(
            f"{file.name} has two texts with the id '{has_conflict.idxmax()}'. Give each its own id."
        )
    tags = tags.reindex(columns=["id", "areas", "diseases"])
    tags_by_id = tags.groupby(tags["id"].map(normalize_value).to_numpy())
    table = table.assign(
        **{name: keys.map(tags_by_id[name].agg(_split_items)) for name in ("areas", "diseases")}
    )
    table = table[~keys.duplicated()].reindex(columns=["id", "date", "text", "link", "areas", "diseases"])
    return _merge_duplicates(table.fillna({"text": ""})).sort_values("date", kind="stable", ignore_index=True)


def _read_columns(
    path: Path, file_columns: dict[str, str | None], settings: DocumentSettings, is_main_file: bool
) -> pd.DataFrame:
    """Return `file_columns` renamed to their keys, with `areas` and `diseases` if the file has them.

    The read options in `settings` apply to the main file; the labels file shares only its encoding.
    """
    read_options = settings if is_main_file else DocumentSettings(encoding=settings.encoding)
    with open_table(path, read_options) as file:
        areas = find_column(file, None, [settings.area] if settings.area else AREA_COLUMNS)
        diseases = file.headers.find(settings.disease) if settings.disease else None
    columns = {
        key: name for key, name in (file_columns | {"areas": areas, "diseases": diseases}).items() if name
    }
    table = read_table(path, list(columns.values()), text=list(columns.values()), reading=read_options)
    return pd.DataFrame({key: table[name] for key, name in columns.items()})


def _find_join_column(labels_path: Path, header: set[str], default_name: str | None) -> str:
    """Return the id column of the labels file: `default_name`, or the only one that is also in `header`."""
    with open_table(labels_path) as file:
        shared = [name for name in file.headers.names if name.strip() and normalize_name(name) in header]
        if default_name and file.headers.find(default_name):
            return default_name
    if len(shared) != 1:
        raise InputError(
            f"cannot tell which column joins {file.name} to the reports. Name it with documents.id=."
        )
    return shared[0]


def _split_items(cells: Iterable[object]) -> tuple[str, ...]:
    """Return the distinct items in `cells`, which are separated by ';' or a vertical bar."""
    parts = (part.strip() for cell in cells if isinstance(cell, str) for part in re.split("[;|]", cell))
    return tuple(dict.fromkeys(filter(None, parts)))


def _merge_duplicates(table: pd.DataFrame) -> pd.DataFrame:
    """Return one row per date and text, with the areas and diseases of all its duplicates."""
    group_ids = table.groupby(["date", "text"], sort=False).ngroup()
    merged = {
        name: group_ids.map(table[name].map(";".join).groupby(group_ids).agg(_split_items))
        for name in ("areas", "diseases")
    }
    return table.assign(**merged)[~group_ids.duplicated()]


def _parse_dates(cells: pd.Series, settings: DocumentSettings) -> pd.Series:
    """Return `cells` as dates. Without `date_format`, raise InputError if the order of day and month is ambiguous."""

    def parse_cells(**options: object) -> pd.Series:
        return pd.to_datetime(cells, errors="coerce", utc=True, **options).dt.tz_localize(None).dt.normalize()

    if settings.date_format:
        try:
            candidates = [parse_cells(format=settings.date_format)]
        except ValueError as error:
            raise InputError(f"documents.date_format: {error}. An example is %d/%m/%Y.") from error
    else:
        cells = cells.str.replace(r"^(\d{1,2})[-.](\d{1,2})[-.](?=\d{4})", r"\1/\2/", regex=True)
        cells = cells.str.replace(r"[ T]\d{1,2}:\d\d.*", "", regex=True)
        unambiguous = parse_cells(format="ISO8601")
        for date_format in ("%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%B %d, %Y", "%b %d, %Y"):
            unambiguous = unambiguous.fillna(parse_cells(format=date_format))
        candidates = [
            unambiguous.fillna(parse_cells(format=date_format)) for date_format in ("%d/%m/%Y", "%m/%d/%Y")
        ]
    best = min(candidates, key=lambda dates: dates.isna().sum())
    if (is_invalid := best.isna()).any():
        first = cells[is_invalid].fillna("").iloc[0]
        raise InputError(
            f"'{settings.date}' is not a date in {is_invalid.sum():,} rows (first: '{first}' in row "
            f"{is_invalid.idxmax() + 1}).\nWrite dates as 2024-01-31, or give their format, as in "
            "documents.date_format=%d/%m/%y."
        )
    for other in candidates:
        if other.notna().all() and (differs := other != best).any():
            raise InputError(
                f"the date '{cells[differs].iloc[0]}' may have the day or the month first. "
                "Say which, as in documents.date_format=%d/%m/%Y."
            )
    return best
