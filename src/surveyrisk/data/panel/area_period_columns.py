"""Read and validate the columns of a table with a row for each area and period."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surveyrisk.config.panel import AreaPeriods
from surveyrisk.config.table import Variable
from surveyrisk.data.coding.encoding import encode_column
from surveyrisk.data.coding.inference import infer_schema
from surveyrisk.data.coding.special_codes import find_isolated_codes
from surveyrisk.data.files import open_table
from surveyrisk.data.panel.neighbours import find_indices
from surveyrisk.data.periods import describe_unknown_order, sort_periods
from surveyrisk.data.readers.cells import NO, YES, Headers, format_cell, normalize_value
from surveyrisk.data.readers.table import Cells
from surveyrisk.errors import InputError, suggest_alternative

ROLES = ("area", "period", "cases", "population", "area_name", "group", "trusted")


@dataclass(frozen=True, eq=False)
class TableColumns:
    roles: dict[str, Cells]
    """The cells of each of `ROLES` for which the dataset names a column."""
    predictors: pd.DataFrame
    extras: pd.DataFrame
    """The columns that have no role and are not predictors."""
    value_labels: dict[str, list[str]]
    notes: list[str]


def read_columns(dataset: AreaPeriods) -> TableColumns:
    """Return the table's columns, split by their use, with the predictors and extras encoded."""
    role_names = {role: name for role in ROLES if (name := getattr(dataset, role))}
    listed = [(key, name) for key in ("predictors", "variables") for name in getattr(dataset, key)]
    with open_table(dataset.path, dataset, list(role_names.values())) as file:
        for key, name in [*role_names.items(), *listed]:
            if file.headers.find(name) is None:
                raise InputError(f"dataset.{key}: {file.describe_absent_column(name)}")
        table = file.read(name for name in file.headers.names if name.strip())
    columns = {cells.name: cells for name in table.rows if (cells := table.get_cells(name))}
    roles = {role: columns[str(table.headers.find(name))] for role, name in role_names.items()}
    unassigned = [name for name in columns if name not in {cells.name for cells in roles.values()}]
    selected = [table.headers.find(name) for name in dataset.predictors] or unassigned
    if roles["cases"].name in selected:
        raise InputError(f"'{dataset.cases}' is the outcome, so it cannot be in dataset.predictors.")
    excluded = {*map(table.headers.find, dataset.ignore), roles["population"].name}
    predictor_names = [name for name in columns if name in selected and name not in excluded]
    if "population" in predictor_names:
        raise InputError("'population' is the name that dataset.population= gets. Rename that other column.")

    notes, value_labels = list(file.source.notes), {}

    def encode_values(name: str, is_predictor: bool) -> np.ndarray | pd.Categorical:
        variable = infer_schema(_get_variable(name, dataset), [columns[name]], strict=is_predictor)
        value_labels[name] = [*variable.codes.values(), *variable.file_codes.values()]
        column = encode_column(variable, [columns[name]])
        if column.text is None and not variable.valid and (codes := find_isolated_codes(column.number)):
            notes.append(
                f"{name} has {', '.join(map(format_cell, codes))}, far from its other values: taken as missing."
            )
            return np.where(np.isin(column.number, codes), np.nan, column.number)
        return column.values

    predictors = {name: encode_values(name, is_predictor=True) for name in predictor_names}
    extras = {name: encode_values(name, is_predictor=False) for name in unassigned if name not in predictors}
    index = table.rows.index
    return TableColumns(
        roles, pd.DataFrame(predictors, index), pd.DataFrame(extras, index), value_labels, notes
    )


def reject_cells(cells: Cells, is_invalid: np.ndarray, problem: str) -> None:
    """Raise InputError that quotes the first cell that `is_invalid`, if any. `problem` is a predicate: 'is below 0'."""
    if is_invalid.any():
        codes, texts = cells.distinct
        row = int(is_invalid.argmax())
        raise InputError(
            f"{cells.name} '{texts[codes[row]]}' {problem}, in {cells.table.locate_row(row)}. Correct it."
        )


def encode_ids(cells: Cells) -> tuple[np.ndarray, pd.Index]:
    """Return each row's index in the sorted distinct ids, and those ids."""
    codes, ids = pd.factorize(_read_labels(cells))
    reject_cells(cells, codes < 0, "is missing")
    order = np.argsort([normalize_value(label) for label in ids])
    return order.argsort()[codes], ids[order]


def encode_periods(cells: Cells, dataset: AreaPeriods) -> tuple[np.ndarray, pd.Index]:
    """Return each row's index in the table's periods, and those periods from the earliest."""
    codes, names = encode_ids(cells)
    ordered = order_periods(list(names), dataset)
    period = find_indices(pd.Series(names), ordered)[codes]
    reject_cells(cells, period < 0, "is not in dataset.periods")
    used, period = np.unique(period, return_inverse=True)
    return period, ordered[used]


def order_periods(names: list[str], dataset: AreaPeriods) -> pd.Index:
    """Return `dataset.periods` if it is set, or else `names` in chronological order."""
    if (ordered := dataset.periods or sort_periods(names)) is None:
        raise InputError(describe_unknown_order(names, "'dataset.periods=[...]'"))
    return pd.Index(ordered)


def get_period_index(name: str, periods: pd.Index, source: str) -> int:
    """Return the index of `name` in `periods`. `source` is the key or file that an error names."""
    if (index := find_indices(pd.Series([name]), periods)[0]) < 0:
        raise InputError(f"{source}: there is no period '{name}'. {suggest_alternative('', periods)}")
    return index


def parse_counts(cells: Cells, dataset: AreaPeriods) -> np.ndarray:
    """Return a column of counts, NaN where missing. Raise InputError for a negative count or a special code."""
    variable = _get_variable(cells.name, dataset).model_copy(update={"kind": "number"})
    counts = encode_column(infer_schema(variable, [cells]), [cells]).number
    reject_cells(cells, counts < 0, "is below 0 (if it means unknown, add it to dataset.missing)")
    codes = [] if variable.valid else [code for code in find_isolated_codes(counts) if code > 9]
    key = f"dataset.variables.{cells.name}"
    reject_cells(
        cells,
        np.isin(counts, codes),
        f"lies far from the other counts (list it in {key}.missing if it means unknown, or give {key}.valid)",
    )
    return counts


def parse_booleans(cells: Cells) -> np.ndarray:
    answers = _read_labels(cells).fillna("").map(normalize_value)
    reject_cells(cells, ~answers.isin([*YES, *NO]).to_numpy(), "is neither yes nor no")
    return answers.isin(YES).to_numpy()


def get_latest_labels(cells: Cells, area: np.ndarray, period: np.ndarray) -> np.ndarray:
    """Return each area's label in the latest period in which it has one."""
    order = period.argsort(kind="stable")
    labels = _read_labels(cells).iloc[order].groupby(area[order]).last()
    reject_cells(cells, labels.isna().to_numpy()[area], "is missing in every period of its area")
    return labels.to_numpy()


def _get_variable(name: str, dataset: AreaPeriods) -> Variable:
    declared = Headers(dataset.variables).find(name)
    return Variable(**dict(dataset.variables[declared])) if declared else Variable()


def _read_labels(cells: Cells) -> pd.Series:
    """Return each row's value label, or else its text in the first spelling that occurs; NaN where missing."""
    codes, texts = cells.distinct
    spelling = (
        pd.Series(texts).groupby(cells.keys).transform("first").str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    )
    labels = pd.Series(map(cells.codes.get, cells.keys, spelling, strict=True))
    return labels.mask(spelling.isin(["", *cells.table.reading.missing])).iloc[codes].reset_index(drop=True)
