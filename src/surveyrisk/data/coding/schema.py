"""Creation of the Coding that is saved with a model, and its application to new rows."""

import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from surveyrisk.config.table import VariableSchema
from surveyrisk.data.coding.codebook import Codebook
from surveyrisk.data.coding.definitions import RAW_COLUMN_SUFFIX, Definitions
from surveyrisk.data.coding.lookup import LookupTable
from surveyrisk.data.coding.saved import Coding, ColumnKind, SavedLookup
from surveyrisk.data.privacy import RARE, find_private_levels, pool_rare_levels
from surveyrisk.data.readers.cells import MISSING_TOKENS, Headers, Notation, normalize_name, normalize_value
from surveyrisk.data.readers.table import Table
from surveyrisk.errors import InputError, find_closest, suggest_alternative

MIN_ROWS_PER_KEY = 5
"""A column with fewer survey rows per value than this identifies people or households, not locations."""


def is_identifying(column: pd.Series) -> bool:
    """Return whether `column` has so many distinct values that it may identify people.

    A household id has a few rows for each value. Free text has one, and may be mostly missing.
    """
    distinct_count, value_count = column.nunique(), column.count()
    return distinct_count > max(20, value_count / MIN_ROWS_PER_KEY) or distinct_count > max(
        4, value_count * 0.75
    )


def encode_predictors(coding: Coding, predictors: Sequence[str], rows: pd.DataFrame | Table) -> pd.DataFrame:
    """Return `predictors` for the raw `rows`, encoded as in training. Levels unseen in training are kept."""
    if not isinstance(rows, Table | pd.DataFrame):
        raise InputError(
            f"rows must be a DataFrame, not {type(rows).__name__}. For one row, use frame.iloc[[0]]."
        )
    table = rows if isinstance(rows, Table) else Table(rows)
    if coding.thousands == "." and not (table.reading.decimal or table.reading.thousands):
        # In training 1.234 was over a thousand. With decimal commas, such a cell is rejected as ambiguous.
        table = replace(table, notation=Notation(","))
    lookups = [LookupTable.from_saved(saved) for saved in coding.lookups]
    codebook = Codebook([table], Definitions(coding.variables, coding.anthropometry), lookups, training=False)
    if absent_columns := list(
        dict.fromkeys(
            codebook.find_absent_column(name, table)
            for name in predictors
            if codebook.list_tables_without(name)
        )
    ):
        is_misspelt = find_closest(absent_columns[0], table.headers.names) is not None
        raise InputError(
            f"{table.name} has no column {', '.join(map(repr, absent_columns))}, which the model needs."
            + (
                f" {suggest_alternative(absent_columns[0], table.headers.names)}"
                if is_misspelt
                else table.hint
            )
        )
    encoded = pd.DataFrame(
        {name: codebook[name].values for name in predictors}, pd.RangeIndex(len(table.rows))
    )
    for lookup, row_indices in codebook.matches.items():
        if unmatched_count := int((row_indices < 0).sum()):
            warnings.warn(
                f"{unmatched_count:,} rows have a {' and '.join(lookup.key)} that is not in the model's lookup "
                "table, and are scored with its columns missing.",
                stacklevel=2,
            )
    return encoded


def restrict_coding(coding: Coding, predictors: Sequence[str]) -> Coding:
    """Return the part of `coding` that `predictors` need. The levels of a dropped column may be people's ids."""
    definitions, lookups = Definitions(coding.variables, coding.anthropometry), list[SavedLookup]()
    names = {normalize_name(name) for name in definitions.list_dependencies(predictors)}

    def filter_needed[Entry](entries: dict[str, Entry]) -> dict[str, Entry]:
        return {name: entry for name, entry in entries.items() if normalize_name(name) in names}

    for lookup in reversed(coding.lookups):
        if columns := filter_needed(lookup.columns):
            lookups.insert(
                0, lookup.model_copy(update={"columns": columns, "codes": filter_needed(lookup.codes)})
            )
            names |= {normalize_name(name) for name in definitions.list_dependencies(lookup.key)}
    return coding.model_copy(
        update={
            "variables": filter_needed(coding.variables),
            "inputs": filter_needed(coding.inputs),
            "lookups": lookups,
        }
    )


def list_raw_columns(coding: Coding, predictors: Sequence[str]) -> dict[str, ColumnKind]:
    """Return the columns that `predictors` were made from in training, with their kinds."""
    return {
        column: kind
        for name in predictors
        for column, kind in coding.inputs.get(name, {name: "number"}).items()
    }


def create_identity_coding(predictors: pd.DataFrame) -> Coding:
    """Return the coding of predictors that are their own raw columns."""
    variables = {
        str(name): VariableSchema(kind="category", levels=list(map(str, column.cat.categories)))
        if column.dtype == "category"
        else VariableSchema(kind="number")
        for name, column in predictors.items()
    }
    return Coding(
        variables=variables, inputs={name: {name: variables[name].kind or "number"} for name in variables}
    )


def export_coding(
    codebook: Codebook,
    predictors: pd.DataFrame,
    row_mask: np.ndarray,
    location_names: Collection[str],
    public: bool,
) -> Coding:
    """Return the Coding of `predictors`, with none of the survey's rows and no text that few of them hold.

    `row_mask` marks the study population. `location_names` are the normalized names of the columns that identify
    locations, not people. If `public`, every joined lookup is included, whatever its key.
    """
    lookups = [
        lookup for lookup in codebook.matches if public or _is_shareable(codebook, lookup, location_names)
    ]
    keys = [key for lookup in lookups for key in lookup.key]
    names = codebook.definitions.list_dependencies([*map(str, predictors), *keys])
    variables = {
        name: _export_variable(codebook, name, predictors, row_mask, normalize_name(name) in location_names)
        for name in sorted(names)
        if name in codebook.inputs or codebook.definitions.find_declared_name(name) == name
    }
    coding = Coding(
        variables=variables,
        inputs={name: dict(_iter_raw_inputs(codebook, name, lookups)) for name in map(str, predictors)},
        lookups=[
            _redact_lookup(lookup.export_columns(sorted(names)), variables, codebook) for lookup in lookups
        ],
        thousands=codebook.tables[0].reading.thousands,
        anthropometry=codebook.definitions.measurements,
    )
    return restrict_coding(coding, list(predictors))


def _is_shareable(codebook: Codebook, lookup: LookupTable, location_names: Collection[str]) -> bool:
    """Return whether the lookup's keys identify locations or large groups, not people."""
    row_indices = codebook.matches[lookup]
    if len(row_indices) < MIN_ROWS_PER_KEY * len(set(row_indices.tolist())):
        return False
    return all(
        normalize_name(key) in location_names
        or all(entry.isdecimal() and len(entry) <= 5 for entry in entries)
        or not find_private_levels(
            pd.Categorical(entries[codes][row_indices[row_indices >= 0]], entries)
        ).any()
        for key, entries, codes in zip(lookup.key, lookup.index.levels, lookup.index.codes, strict=True)
    )


def _redact_lookup(
    lookup: SavedLookup, variables: dict[str, VariableSchema], codebook: Codebook
) -> SavedLookup:
    """Return `lookup` with RARE in place of each text that is not a saved level of its column."""
    columns, codes = dict(lookup.columns), dict(lookup.codes)
    for name, variable in variables.items():
        sources = codebook.definitions.list_sources(name) if variable.kind == "category" else []
        for source in filter(None, map(Headers(columns).find, sources)):
            codes[source] = {
                code: label for code, label in codes[source].items() if label in variable.file_codes.values()
            }
            known_texts = [
                *variable.levels,
                *variable.missing,
                *(codes[source] | variable.codes | variable.file_codes | variable.rename),
            ]
            keys = {*map(normalize_value, known_texts), *MISSING_TOKENS}
            columns[source] = [text if normalize_value(text) in keys else RARE for text in columns[source]]
    return lookup.model_copy(update={"columns": columns, "codes": codes})


def _export_variable(
    codebook: Codebook, name: str, predictors: pd.DataFrame, row_mask: np.ndarray, is_location: bool
) -> VariableSchema:
    """Return the schema of the variable `name`, without the levels that could identify people."""
    if len(codebook.list_tables_without(name)) == len(codebook.tables):
        configured = codebook.definitions.get_variable(name)
        return VariableSchema(
            **dict(configured) | {"kind": configured.kind or ("category" if configured.codes else "number")}
        )
    variable, text = codebook[name].variable, codebook[name].text
    if text is None:
        return variable
    if name in predictors:
        public_levels = set(predictors[name].cat.categories)
    else:
        public_levels = set(text.categories if is_location else pool_rare_levels(text[row_mask]).categories)
    public_levels |= codebook.list_codebook_labels(name)
    formulas = " ".join(other.formula or "" for other in codebook.definitions.variables.values())
    quoted_keys = {
        normalize_value(match[1:-1]) for match in re.findall(r"""'[^']*'|"[^"]*"|‘[^’]*’|“[^”]*”""", formulas)
    }
    levels = [
        level
        for level in variable.levels
        if level in public_levels or (quoted_keys and normalize_value(level) in quoted_keys)
    ]
    keys = set(map(normalize_value, [*levels, *variable.missing, *variable.rename]))
    file_codes = {
        code: label for code, label in variable.file_codes.items() if normalize_value(label) in keys
    }
    return variable.model_copy(update={"levels": levels, "file_codes": file_codes})


def _iter_raw_inputs(
    codebook: Codebook, name: str, lookups: Sequence[LookupTable]
) -> Iterable[tuple[str, ColumnKind]]:
    """Yield each raw column that the variable `name` needs, with its kind. Of saved `lookups`, those are the keys."""
    name = codebook.definitions.resolve_name(name)
    sources, kind = codebook.definitions.list_sources(name), codebook[name].variable.kind or "number"
    for input_name in sorted(codebook.inputs[name]):
        if input_name not in sources:
            yield from _iter_raw_inputs(codebook, input_name, lookups)
            continue
        is_in_file = any(table.headers.find(input_name) for table in codebook.tables)
        lookup = next((lookup for lookup in lookups if lookup.table.headers.find(input_name)), None)
        if is_in_file or lookup is None:
            yield input_name.removesuffix(RAW_COLUMN_SUFFIX), kind
        else:
            yield from (pair for key in lookup.key for pair in _iter_raw_inputs(codebook, key, lookups))
