"""Detection of a sheet's header row, and of the annotation rows under it."""

import re
from collections.abc import Sequence

import numpy as np

from surveyrisk.data.coding.nonresponse import is_nonresponse
from surveyrisk.data.readers.cells import MISSING_TOKENS, Notation, normalize_name, normalize_value

Row = Sequence[str]
HXL_TAG = re.compile(r"#[A-Za-z]\w*(\s*\+\w+)*")
MAX_ANNOTATION_ROWS = 3


def find_header_index(rows: Sequence[Row], expected_columns: Sequence[str] = ()) -> int:
    """Return the index of the first row that fills most of the table's width, since titles are narrower.

    A row above it with more of `expected_columns` is a header that leaves many columns without a heading.
    """
    filled_counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    first_wide_index = next(
        index for index, count in enumerate(filled_counts) if count > max(filled_counts) / 2
    )
    return max(
        range(first_wide_index, -1, -1),
        key=lambda index: count_expected_columns(rows[index], expected_columns),
    )


def count_expected_columns(header: Row, expected_columns: Sequence[str]) -> int:
    names = set(map(normalize_name, header))
    return sum(normalize_name(name) in names for name in expected_columns)


def count_annotation_rows(body: Sequence[Row], notation: Notation) -> int:
    """Return how many of the first rows of `body` hold HXL tags or units."""
    count = 0
    while count < min(MAX_ANNOTATION_ROWS, len(body) - 1) and _is_annotation(
        body[count], body[count + 1 :], notation
    ):
        count += 1
    return count


def _is_annotation(row: Row, later_rows: Sequence[Row], notation: Notation) -> bool:
    cells = {
        index: cell.strip() for index, cell in enumerate(row) if normalize_value(cell) not in MISSING_TOKENS
    }
    if cells and all(map(HXL_TAG.fullmatch, cells.values())):
        return True

    def is_number(text: str) -> bool:
        return not np.isnan(notation.parse_number(text.strip().replace(",", "")))

    if any(map(is_number, cells.values())):
        return False
    numeric_count = 0
    for index, text in cells.items():
        column = [later[index].strip() for later in later_rows if index < len(later) and later[index].strip()]
        if text in column[MAX_ANNOTATION_ROWS:]:  # An answer that other rows give too.
            return False
        is_numeric = len(column) >= 5 and sum(map(is_number, column)) >= 0.8 * len(column)
        numeric_count += is_numeric and not is_nonresponse(text)
    # One word among numbers, beside an id, may be a row of data.
    return numeric_count >= min(2, len(cells)) and numeric_count > 0
