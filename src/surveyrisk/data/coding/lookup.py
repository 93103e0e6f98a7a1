"""Tables joined to a survey by a key: a cluster's district, an area's covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from surveyrisk.config.table import Lookup
from surveyrisk.data.coding.encoding import Column
from surveyrisk.data.coding.saved import SavedLookup
from surveyrisk.data.files import open_table
from surveyrisk.data.readers.cells import Headers, factorize_cells, normalize_value
from surveyrisk.data.readers.table import Cells, Table
from surveyrisk.errors import InputError


@dataclass(frozen=True, eq=False)
class LookupTable:
    key: list[str]
    """The survey's key columns."""
    index: pd.MultiIndex
    table: Table
    """The columns to add, with one row for each entry of `index`."""

    def match_rows(self, columns: Sequence[Column]) -> np.ndarray:
        """Return each survey row's index here, or -1. Each key column is matched by label or, if better, by code."""
        labels = [pd.Series(column.values) for column in columns]
        survey_keys = []
        for label, column, lookup_keys in zip(labels, columns, self.index.levels, strict=True):
            by_label, by_code = _normalize_keys(label), _normalize_keys(pd.Series(column.number))
            match_counts = [np.sum(lookup_keys.get_indexer(keys) >= 0) for keys in (by_label, by_code)]
            survey_keys.append(by_code if match_counts[1] > match_counts[0] else by_label)
        return self.index.get_indexer(pd.MultiIndex.from_arrays(survey_keys))

    def take_cells(self, column: str, row_indices: np.ndarray) -> Cells | None:
        """Return the cells of `column` at `row_indices`, missing at -1; None if the lookup has no such column."""
        if (cells := self.table.get_cells(column)) is None:
            return None
        return replace(
            cells, values=cells.values.reindex(row_indices).reset_index(drop=True), declared_missing=None
        )

    def export_columns(self, columns: Sequence[str]) -> SavedLookup:
        """Return the keys and those of `columns` that the lookup has, in the form that a model stores."""
        exported = [cells for name in columns if (cells := self.table.get_cells(name))]
        return SavedLookup(
            key=self.key,
            index=[list(entry) for entry in self.index],
            columns={
                cells.name: np.array(cells.distinct[1])[cells.distinct[0]].tolist() for cells in exported
            },
            codes={cells.name: cells.codes for cells in exported},
            notation=self.table.notation,
        )

    @classmethod
    def from_saved(cls, saved: SavedLookup) -> Self:
        table = Table(
            pd.DataFrame(saved.columns),
            "the model's lookup table",
            codes=saved.codes,
            notation=saved.notation,
        )
        return cls(saved.key, pd.MultiIndex.from_tuples(map(tuple, saved.index)), table)


def read_lookup(lookup: Lookup) -> LookupTable:
    """Return the configured lookup table, without duplicate rows or rows whose key is missing."""
    lookup_key = lookup.their_key or lookup.key
    if len(lookup_key) != len(lookup.key):
        raise InputError("dataset.lookup.key and dataset.lookup.their_key must name as many columns.")
    with open_table(lookup.path, lookup, [*lookup_key, *lookup.columns]) as file:
        for name in (*lookup_key, *lookup.columns):
            if file.headers.find(name) is None:
                hint = " Name its key with dataset.lookup.their_key." if name in lookup_key else ""
                raise InputError(file.describe_absent_column(name) + hint)
        table = file.read([*lookup_key, *(lookup.columns or filter(str.strip, file.headers.names))])
    headers = Headers(table.rows.columns)
    keys = table.rows.iloc[:, [headers.find_index(name) for name in lookup_key]]
    rows = table.rows.drop(columns=keys.columns)
    keys = pd.DataFrame({index: _normalize_keys(cells) for index, (_, cells) in enumerate(keys.items())})
    is_kept = (keys != "").all(axis=1) & ~pd.concat([keys, rows], axis=1).duplicated()
    keys, rows = keys[is_kept], rows[is_kept].reset_index(drop=True)
    if keys.duplicated().any():
        raise InputError(
            f"{table.name} has differing rows for {', '.join(lookup_key)} = "
            f"{', '.join(keys[keys.duplicated()].iloc[0])}, so a join would multiply rows.\n"
            "Keep one row per key, add a column to dataset.lookup.key, or choose dataset.lookup.columns."
        )
    return LookupTable(lookup.key, pd.MultiIndex.from_frame(keys), replace(table, rows=rows))


def _normalize_keys(cells: pd.Series) -> np.ndarray:
    index, texts = factorize_cells(cells)
    return np.array([normalize_value(text) for text in texts], object)[index]
