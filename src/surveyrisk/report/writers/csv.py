"""CSV files that a spreadsheet opens without running anything (OWASP, "CSV Injection")."""

import csv
import io
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

FORMULA_PATTERN = r"^([\t\r]|\s*[=+\-@＝＋－＠][\s\S])"
NUMBER_PATTERN = r"^\s*[+-]?([\d.,]*\d[\d.,]*([eE][+-]?\d+)?%?|inf)\s*$"


def write_csv(frame: pd.DataFrame, target: Path | str | BinaryIO, header: bool = True) -> None:
    """Write `frame` as UTF-8, without its index. Text that would be a formula gets a leading apostrophe.

    To write in chunks, pass a file opened in binary mode, and `header=False` after the first chunk.
    """
    if isinstance(target, Path | str):
        with Path(target).open("wb") as file:
            return write_csv(frame, file, header)
    names = [str(name) for name in frame.columns]
    if header:
        line = io.StringIO()
        csv.writer(line).writerow(_escape_formulas(pa.array(names, pa.string())).to_pylist())
        target.write(line.getvalue().removesuffix("\r\n").encode() + b"\n")
    columns = [_convert_column(column) for _, column in frame.items()]
    texts = (column for column in columns if not pa.types.is_primitive(column.type))
    # Arrow quotes all text or none.
    needs_quotes = any(_contains_any(text, ',"\r\n') for text in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if needs_quotes else "none"
    )
    return pyarrow.csv.write_csv(pa.Table.from_arrays(columns, names), target, options)


def _convert_column(column: pd.Series) -> pa.Array:
    """Return `column` as an Arrow array of numbers, or of text with formulas escaped."""
    if column.dtype.kind in "iuf":
        return pa.array(column, from_pandas=True)
    text = pa.array(column.astype("string"), from_pandas=True)
    return _escape_formulas(text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text)


def _escape_formulas(text: pa.Array) -> pa.Array:
    """Return `text` with an apostrophe before each cell that a spreadsheet would evaluate. Signed numbers stay."""
    if not _contains_any(text, "\t\r=+-@＝＋－＠") or _is_numeric_text(text):
        return text
    has_formula_prefix = pc.match_substring_regex(text, FORMULA_PATTERN)
    if pc.all(pc.match_substring_regex(text.filter(has_formula_prefix), NUMBER_PATTERN), min_count=0).as_py():
        return text
    is_formula = pc.and_not(has_formula_prefix, pc.match_substring_regex(text, NUMBER_PATTERN))
    return pc.if_else(is_formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _is_numeric_text(text: pa.Array) -> bool:
    """Return whether the cells have only digits, points and leading minus signs: a fast path for most columns."""
    other_bytes = bytes(text.buffers()[2] or b"").translate(None, b"0123456789.")
    return len(other_bytes) == pc.sum(pc.starts_with(text, "-")).as_py()


def _contains_any(text: pa.Array, characters: str) -> bool:
    """Return whether any cell contains one of `characters`.

    Searching the column's buffer is many times faster than searching its cells, and fastest for a single byte.
    """
    data = bytes(text.buffers()[2] or b"")
    return any(encoded[:1] in data and encoded in data for encoded in map(str.encode, characters))
