"""A file's rows and columns before they are coded."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from surveyrisk.config.table import ReadOptions
from surveyrisk.data.readers.cells import Headers, Notation, factorize_cells, normalize_value, widen_float32


@dataclass(frozen=True, eq=False)
class Table:
    """Raw rows, with their file's metadata."""

    rows: pd.DataFrame
    name: str = "the input"
    labels: dict[str, str] = field(default_factory=dict)
    """Each column's variable label."""
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each column's value labels, by normalized code."""
    notation: Notation = field(default_factory=Notation)
    reading: ReadOptions = field(default_factory=ReadOptions)
    start: int = 0
    """The index in the file of the first of `rows`."""
    hint: str = ""
    """Advice for the error message when a column is not found."""
    declared_missing: dict[str, np.ndarray] = field(default_factory=dict)
    """By column, a mask of the cells that are NaN because the file declares their value missing."""

    @cached_property
    def headers(self) -> Headers:
        return Headers(map(str, self.rows.columns), self.name)

    def get_cells(self, column: str) -> Cells | None:
        """Return the cells of `column`, or None if the table does not have it."""
        if (index := self.headers.find_index(column)) is None:
            return None
        name, values = self.headers.names[index], self.rows.iloc[:, index]
        return Cells(
            values=widen_float32(values)
            if values.dtype.kind == "f" and values.dtype.itemsize == 4
            else values,
            name=name.strip(),
            table=self,
            label=self.labels.get(name),
            codes=self.codes.get(name, {}),
            declared_missing=self.declared_missing.get(name),
        )

    def locate_row(self, row_index: int) -> str:
        """Return a row's location for a message, such as 'row 3 of survey.csv'."""
        return f"row {self.start + row_index + 1} of {self.name}"


@dataclass(frozen=True, eq=False)
class Cells:
    """One raw column of a Table, with its metadata."""

    values: pd.Series
    name: str
    table: Table
    label: str | None = None
    codes: dict[str, str] = field(default_factory=dict)
    declared_missing: np.ndarray | None = None

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """The values as floats, or None unless each is empty or a plain number."""
        return self.table.notation.parse_plain_numbers(self.values)

    @cached_property
    def distinct(self) -> tuple[np.ndarray, list[str]]:
        """Each cell's index in the list of distinct texts, and that list."""
        return factorize_cells(self.values)

    @cached_property
    def keys(self) -> list[str]:
        """The distinct texts, normalized."""
        return [normalize_value(text) for text in self.distinct[1]]

    def locate_text(self, text: str) -> str:
        """Return the location of the first cell that holds `text`, for a message."""
        index, texts = self.distinct
        return self.table.locate_row(int(np.argmax(index == texts.index(text))))
