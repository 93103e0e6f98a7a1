"""The reader of CSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa

from surveyrisk.data.readers.cells import Notation
from surveyrisk.data.readers.reader import HEAD_ROW_COUNT, Reader, find_empty_rows
from surveyrisk.errors import InputError


class DelimitedReader(Reader):
    def read_header(self) -> None:
        options = self.reading
        with self.path.open(encoding=options.encoding or "utf-8", newline="") as file:
            head = "".join(islice(iter(lambda: file.readline(2**22), ""), HEAD_ROW_COUNT))
        head = head.removeprefix("\ufeff")
        csv.field_size_limit(max(csv.field_size_limit(), len(head)))
        self.delimiter = self._detect_delimiter(head)
        rows, line_numbers = _split_rows(head, self.delimiter)
        header_index, last_skipped_index = self.find_header(rows)
        self.header, self.skipped_line_count = rows[header_index], line_numbers[last_skipped_index]
        self.row_count = len(rows) * self.path.stat().st_size // len(head.encode()) // 2
        self.hint = f" The header was taken from line {line_numbers[header_index]}; {options.prefix}header_row sets it."
        is_decimal_configured = options.decimal or options.thousands == ","
        if not is_decimal_configured and _has_decimal_commas(rows[last_skipped_index + 1 :], self.delimiter):
            self.notation = Notation(",", options.thousands)

    def iter_batches(self, column_indices: Sequence[int]) -> Iterator[pd.DataFrame]:
        all_indices = range(len(self.header))
        is_row_empty, offset = None, 0
        for batch in self._parse_batches(column_indices):
            is_empty = find_empty_rows(batch)
            if is_empty.any() and len(column_indices) < len(all_indices):
                # These rows may have values in the columns that were skipped.
                if is_row_empty is None:
                    is_row_empty = pd.concat(
                        map(find_empty_rows, self._parse_batches(all_indices))
                    ).to_numpy()
                is_empty &= is_row_empty[offset : offset + len(batch)]
            offset += len(batch)
            yield batch[~is_empty] if is_empty.any() else batch

    def _detect_delimiter(self, head: str) -> str:
        """Return the configured delimiter, or else the one that splits the text `head` most regularly."""
        configured = "\t" if self.reading.delimiter in ("tab", "\\t") else self.reading.delimiter
        if configured and len(configured) > 1:
            raise InputError(
                f"{self.reading.prefix}delimiter must be one character, or tab; not '{configured}'."
            )
        return configured or max(
            "\t;,|", key=lambda delimiter: _score_regularity(_split_rows(head, delimiter)[0])
        )

    def _parse_batches(self, column_indices: Sequence[int]) -> Iterator[pd.DataFrame]:
        """Yield the columns at `column_indices` as text, including empty rows."""
        from pyarrow import csv as arrow_csv

        names = [str(index) for index in range(len(self.header))]
        ragged_rows = []

        def handle_ragged_row(row: Any) -> str:
            if not row.text.strip(f' \t"{self.delimiter}'):
                return "skip"
            ragged_rows.append(row)
            return "error"

        try:
            with arrow_csv.open_csv(
                pa.OSFile(str(self.path)),
                arrow_csv.ReadOptions(
                    column_names=names,
                    skip_rows=self.skipped_line_count,
                    encoding=self.reading.encoding or "utf8",
                    block_size=2**23,
                    use_threads=False,
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.delimiter, newlines_in_values=True, invalid_row_handler=handle_ragged_row
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.large_string()),
                    include_columns=[names[index] for index in column_indices],
                ),
            ) as reader:
                for batch in reader:
                    yield batch.to_pandas()
        except pa.ArrowInvalid as error:
            if ragged_rows:
                raise InputError(
                    f"{self.name} has {len(names)} columns, but {ragged_rows[0].actual_columns} cells in the row "
                    f"'{ragged_rows[0].text[:60]}'.\nCorrect or delete that row, or set "
                    f"{self.reading.prefix}header_row or {self.reading.prefix}delimiter."
                ) from error
            if "invalid UTF8" in str(error):
                raise UnicodeError from error
            if not re.search("Empty CSV file|Could not skip initial", str(error)):
                raise


def _split_rows(text: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """Return the rows of `text`, and the number of each row's last line."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    rows, line_numbers = [], []
    for row in reader:
        rows.append(row)
        line_numbers.append(reader.line_num)
    return rows, line_numbers


def _has_decimal_commas(rows: Sequence[Sequence[str]], delimiter: str) -> bool:
    if delimiter == ",":
        return False
    # Only in a file with semicolons is 1,234 certainly a decimal.
    pattern = r"-?\d+(\s\d{3})*,\d+" if delimiter == ";" else r"-?(\d+,(\d{1,2}|\d{4,})|0,\d+)"
    return any(re.fullmatch(pattern, cell.strip()) for row in rows for cell in row if "," in cell)


def _score_regularity(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """Return the number of rows with the most frequent width, and that width; zeros if it is one cell."""
    widths = Counter(len(row) for row in rows if row)
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    return (count, width) if width > 1 else (0, 0)
