"""The interface that each file format's reader implements, and the reader of a DataFrame."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from surveyrisk.config.table import ReadOptions
from surveyrisk.data.readers.cells import Notation
from surveyrisk.data.readers.header_rows import count_annotation_rows, find_header_index
from surveyrisk.errors import InputError

HEAD_ROW_COUNT = 200
"""The number of leading rows from which the header and the delimiter are detected."""
BATCH_CELLS = 5_000_000


class Reader(ABC):
    """Reads a file's header and labels on construction, and its rows in batches on request."""

    header: list[str]
    row_count: int
    """The number of rows, or a low estimate of it."""
    labels: dict[str, str]
    codes: dict[str, dict[str, str]]
    hint = ""
    """Advice for the error message when a column is not found."""

    def __init__(
        self, path: Path, name: str, reading: ReadOptions, expected_columns: Sequence[str] = ()
    ) -> None:
        """`expected_columns` are those that the caller will look for. They choose among a workbook's sheets."""
        self.path, self.name, self.reading, self.expected_columns = path, name, reading, expected_columns
        self.labels, self.codes, self.notes = {}, {}, list[str]()
        self.notation = Notation(
            reading.decimal or ("," if reading.thousands == "." else "."), reading.thousands
        )
        self.read_header()

    @abstractmethod
    def read_header(self) -> None:
        """Set `header` and `row_count`, and the labels if the format has any."""

    @abstractmethod
    def iter_batches(self, column_indices: Sequence[int]) -> Iterator[pd.DataFrame]:
        """Yield the columns at `column_indices`, in batches of rows."""

    def find_declared_missing(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return, by column, a mask of the cells whose value the file declares missing."""
        return {}

    def find_header(self, rows: Sequence[Sequence[str]]) -> tuple[int, int]:
        """Return the index of the header among the first `rows`, and that of the last row before the data."""
        if not any(cell.strip() for row in rows for cell in row):
            raise InputError(f"{self.name} is empty.")
        header_row = self.reading.header_row
        index = (
            min(header_row, len(rows)) - 1 if header_row else find_header_index(rows, self.expected_columns)
        )
        skipped_count = count_annotation_rows(rows[index + 1 :], self.notation)
        if skipped_count:
            self.notes.append(f"Under the header of {self.name}, units or HXL tags were skipped.")
        return index, index + skipped_count


class DataFrameReader(Reader):
    def __init__(self, frame: pd.DataFrame, reading: ReadOptions) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise InputError(
                f"frame must be a DataFrame, not {type(frame).__name__}. Read a file with pandas, or give it to the "
                "command as dataset.path=."
            )
        self.frame = frame
        super().__init__(Path(), "the DataFrame", reading)

    def read_header(self) -> None:
        self.header, self.row_count = list(map(str, self.frame.columns)), len(self.frame)

    def iter_batches(self, column_indices: Sequence[int]) -> Iterator[pd.DataFrame]:
        yield self.frame.iloc[:, list(column_indices)]


def compute_batch_size(column_count: int) -> int:
    """Return the number of rows in a batch of about BATCH_CELLS cells."""
    return max(1, BATCH_CELLS // column_count)


def find_empty_rows(batch: pd.DataFrame) -> pd.Series:
    """Return a mask of the rows of a batch of text whose cells are all empty or whitespace."""
    is_empty = pd.Series(True, index=batch.index)
    for _, cells in batch.items():
        is_empty &= cells.str.strip() == ""
        if not is_empty.any():
            break
    return is_empty
