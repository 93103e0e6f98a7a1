"""Reading of a table in any supported format: whole, by column or in chunks."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from surveyrisk.config.table import ReadOptions, Variable
from surveyrisk.data.coding.encoding import encode_column
from surveyrisk.data.coding.inference import infer_schema
from surveyrisk.data.readers.archives import COMPRESSIONS, check_file_size, extract_table
from surveyrisk.data.readers.cells import Headers, format_cell, normalize_value
from surveyrisk.data.readers.reader import Reader
from surveyrisk.data.readers.registry import READERS
from surveyrisk.data.readers.table import Cells, Table
from surveyrisk.errors import InputError, find_closest, suggest_alternative
from surveyrisk.scratch import create_scratch_directory

MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 400_000_000
"""The limit on rows times the columns that are read, which determines memory use."""


class TableFile:
    """An open file, of which only the header has been read."""

    def __init__(self, source: Reader) -> None:
        self.source, self.name = source, source.name
        self.headers = Headers(source.header, source.name)
        if len(source.header) > MAX_COLUMNS:
            raise InputError(f"{self.name} has more than {MAX_COLUMNS:,} columns.")

    def read(self, columns: Iterable[str]) -> Table:
        """Return every row of those `columns` that the file has, or of its first column if it has none of them."""
        column_indices = sorted(
            {index for index in map(self.headers.find_index, columns) if index is not None}
        ) or [0]
        batches, row_count = [], 0
        self._check_size(self.source.row_count, len(column_indices))
        for batch in self._iter_batches(column_indices):
            batches.append(batch)
            row_count += len(batch)
            self._check_size(row_count, len(column_indices))
        return self._create_table(pd.concat(batches, ignore_index=True))

    def iter_chunks(self) -> Iterator[Table]:
        """Yield a file of any length in batches of rows, with all its columns and their cells unchanged."""
        start = 0
        for batch in self._iter_batches(range(len(self.source.header))):
            yield self._create_table(batch.reset_index(drop=True), start)
            start += len(batch)

    def describe_absent_column(self, column: str) -> str:
        """Return the error message for a `column` that the file does not have."""
        names = [name.strip() for name in self.headers.names if name.strip()]
        hint = "" if find_closest(column, names) else self.source.hint
        return f"{self.name} has no column '{column}'. {suggest_alternative(column, names)}{hint}"

    def _iter_batches(self, column_indices: Sequence[int]) -> Iterator[pd.DataFrame]:
        names, has_rows = [self.source.header[index] for index in column_indices], False
        with _translate_errors(self.name, self.source.reading):
            for batch in self.source.iter_batches(column_indices):
                if len(batch):
                    has_rows = True
                    yield batch.set_axis(names, axis=1)
        if not has_rows:
            raise InputError(f"{self.name} has a header but no rows.")

    def _create_table(self, rows: pd.DataFrame, start: int = 0) -> Table:
        source, declared_missing = self.source, self.source.find_declared_missing(rows)
        for name, mask in declared_missing.items():
            rows[name] = rows[name].mask(mask).infer_objects()
        return Table(
            rows,
            self.name,
            source.labels,
            source.codes,
            source.notation,
            source.reading,
            start,
            source.hint,
            declared_missing,
        )

    def _check_size(self, row_count: int, column_count: int) -> None:
        if row_count > MAX_ROWS:
            raise InputError(f"{self.name} has more than {MAX_ROWS:,} rows. Split it, or take a sample.")
        if row_count * column_count > MAX_CELLS:
            raise InputError(
                f"{column_count:,} columns of {self.name} are more than {MAX_CELLS:,} cells. "
                "Name the ones you need, with dataset.predictors=[...]."
            )


@contextmanager
def open_table(
    path: Path, reading: ReadOptions | None = None, expected_columns: Sequence[str] = ()
) -> Iterator[TableFile]:
    """Yield the file at `path` with its header read. Of a workbook, the sheet with most `expected_columns` is read."""
    path, reading = Path(path).expanduser(), reading or ReadOptions()
    if not path.is_file():
        raise InputError(
            f"{path} is a directory. Name a file in it." if path.is_dir() else f"there is no file {path}."
        )
    check_file_size(path.name, path.stat().st_size)
    with create_scratch_directory() as directory:
        with _translate_errors(path.name, reading):
            table_path = extract_table(path, directory, reading)
            if (reader_class := READERS.get(table_path.suffix.lower())) is None:
                raise InputError(
                    f"cannot tell the format of {path.name} from its extension. "
                    f"Supported: {' '.join(READERS)}, also inside .zip {' '.join(COMPRESSIONS)}."
                )
            reader = reader_class(table_path, path.name, reading, expected_columns)
        yield TableFile(reader)


def read_table(
    path: Path,
    columns: Sequence[str] | None = None,
    *,
    text: Collection[str] = (),
    numbers: Collection[str] = (),
    optional: Collection[str] = (),
    reading: ReadOptions | None = None,
) -> pd.DataFrame:
    """Return `columns` (by default all) under the requested names, as floats or text, with NaN for missing values.

    Columns in `text` stay as written, those in `numbers` must be numeric, and those in `optional` may be absent.
    `reading` sets the encoding, delimiter, sheet and other options that are otherwise detected.
    """
    names = list(dict.fromkeys([*(columns or ()), *text, *numbers, *optional]))
    with open_table(path, reading, names) as file:
        for name in names:
            if name not in optional and file.headers.find(name) is None:
                raise InputError(file.describe_absent_column(name))
        if columns is None:
            requested_spellings = {file.headers.find(name): name for name in names}
            names = [
                requested_spellings.get(name, name) for name in map(str.strip, file.headers.names) if name
            ]
        table = file.read(names)
    frame = {}
    for name in names:
        if (cells := table.get_cells(name)) is None:
            continue
        if name not in text:
            variable = infer_schema(
                Variable(kind="number" if name in numbers else None), [cells], strict=False
            )
            if variable.kind == "number":
                frame[name] = encode_column(variable, [cells]).number
                continue
        frame[name] = _decode_text(cells)
    return pd.DataFrame(frame, index=table.rows.index)


def _decode_text(cells: Cells) -> pd.Series:
    """Return `cells` as trimmed text, with value labels for codes and NaN for missing values."""
    texts = cells.values.map(format_cell, na_action="ignore").astype("str").str.strip()
    if cells.codes:
        texts = texts.map(normalize_value, na_action="ignore").map(cells.codes).fillna(texts)
    return texts.mask(cells.values.isna() | texts.isin(["", *cells.table.reading.missing]))


@contextmanager
def _translate_errors(name: str, reading: ReadOptions) -> Iterator[None]:
    """Raise a library's error about the content of the file `name` as an InputError."""
    try:
        yield
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {reading.encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name its encoding: "
            f"{reading.prefix}encoding=cp1252 (Excel's CSV) or utf-16 (its Unicode text)."
        ) from error
    except Exception as error:  # Each library raises its own exception types for a corrupt file.
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise InputError(f"cannot read {name}: {' '.join(str(error).split())[:200]}") from error
