"""The reader of Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from surveyrisk.data.readers.cells import format_cell, normalize_value
from surveyrisk.data.readers.header_rows import count_expected_columns, find_header_index
from surveyrisk.data.readers.reader import HEAD_ROW_COUNT, Reader, find_empty_rows
from surveyrisk.errors import InputError, suggest_alternative


class ExcelReader(Reader):
    def read_header(self) -> None:
        from python_calamine import CalamineWorkbook

        prefix, requested_sheet = self.reading.prefix, self.reading.sheet
        with CalamineWorkbook.from_path(self.path) as workbook:
            sheet_names = workbook.sheet_names
            candidates = [
                name
                for name in sheet_names
                if requested_sheet is None or normalize_value(name) == normalize_value(requested_sheet)
            ]
            if not candidates:
                advice = suggest_alternative(str(requested_sheet), sheet_names)
                raise InputError(f"{self.name} has no sheet '{requested_sheet}'. {advice}")
            name, rows, best_score = "", [], (False, -1, False)
            for sheet in candidates:
                cells = workbook.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                if (score := self._score_sheet(cells)) > best_score:
                    name, rows, best_score = sheet, [list(map(format_cell, row)) for row in cells], score
                if score == (True, len(self.expected_columns), True):
                    break
        if name != candidates[0]:
            self.notes.append(f"Sheet '{name}' of {self.name} was read; {prefix}sheet chooses another.")
        header_index, last_skipped_index = self.find_header(rows[:HEAD_ROW_COUNT])
        self.header = rows[header_index]
        body = pd.DataFrame(rows[last_skipped_index + 1 :], columns=range(len(self.header)), dtype=str)
        self.body = body[~find_empty_rows(body)]
        self.row_count = len(self.body)
        self.hint = (
            f" The header was taken from row {header_index + 1} of sheet '{name}'; "
            f"{prefix}header_row and {prefix}sheet set them."
        )

    def _score_sheet(self, cells: Sequence[Sequence[Any]]) -> tuple[bool, int, bool]:
        """Return whether a sheet has any cell, how many expected columns it has, and whether it is a table."""
        rows = [list(map(format_cell, row)) for row in cells[:HEAD_ROW_COUNT]]
        if not any(cell.strip() for row in rows for cell in row):
            return False, 0, False
        header_row = self.reading.header_row or find_header_index(rows, self.expected_columns) + 1
        header = rows[min(header_row, len(rows)) - 1]
        is_table = sum(bool(cell.strip()) for cell in header) > 1
        return True, count_expected_columns(header, self.expected_columns), is_table

    def iter_batches(self, column_indices: Sequence[int]) -> Iterator[pd.DataFrame]:
        yield self.body.iloc[:, list(column_indices)]
