"""The reader of Stata, SPSS and SAS files, which have variable labels and value labels."""

import string
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from surveyrisk.data.readers.cells import format_cell, normalize_value, widen_float32
from surveyrisk.data.readers.reader import Reader, compute_batch_size

READSTAT_FORMATS = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


class LabelledReader(Reader):
    def read_header(self) -> None:
        _, metadata = self._read_file(metadataonly=True)
        self.header, self.row_count = metadata.column_names, metadata.number_rows or 0
        self.missing_ranges = metadata.missing_ranges
        self.numeric_names = {
            name for name, kind in metadata.readstat_variable_types.items() if kind != "string"
        }
        self.float32_names = {
            name for name, kind in metadata.readstat_variable_types.items() if kind == "float"
        }
        self.labels = {name: label for name, label in metadata.column_names_to_labels.items() if label}
        label_sets = metadata.value_labels or self._read_sas_catalog(set(metadata.variable_to_label.values()))
        label_sets = {name: _disambiguate_labels(labels) for name, labels in label_sets.items()}
        self.codes = {
            column: label_sets[name]
            for column, name in metadata.variable_to_label.items()
            if name in label_sets
        }

    def iter_batches(self, column_indices: Sequence[int]) -> Iterator[pd.DataFrame]:
        names = [self.header[index] for index in column_indices]
        batch_size, offset = compute_batch_size(len(names)), 0
        while len(batch := self._read_file(usecols=names, row_offset=offset, row_limit=batch_size)[0]):
            tagged_names = [name for name in names if self._find_tagged_missing(batch[name]).any()]
            if tagged_names:
                # After a tagged value in an integer column, pyreadstat 1.3.9 leaves arbitrary numbers in empty cells.
                untagged = self._read_file(
                    usecols=tagged_names, row_offset=offset, row_limit=batch_size, user_missing=False
                )[0]
                for name in tagged_names:
                    batch[name] = batch[name].where(self._find_tagged_missing(batch[name]), untagged[name])
            for name in self.float32_names.intersection(names):  # pyreadstat returns them as doubles.
                numbers = widen_float32(pd.to_numeric(batch[name], errors="coerce"))
                batch[name] = batch[name].where(numbers.isna(), numbers)
            yield batch[names]
            offset += batch_size
            if len(batch) < batch_size:
                break

    def find_declared_missing(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return, by column, a mask of the cells whose value the file declares missing.

        SPSS declares ranges of values; Stata's .a to .z and SAS's .A to .Z are read as letters among numbers.
        """
        masks = {}
        for name, column in rows.items():
            if ranges := self.missing_ranges.get(name):
                masks[name] = np.any([column.between(span["lo"], span["hi"]) for span in ranges], axis=0)
            else:
                masks[name] = self._find_tagged_missing(column)
        return {name: mask for name, mask in masks.items() if mask.any()}

    def _find_tagged_missing(self, column: pd.Series) -> np.ndarray:
        if column.name not in self.numeric_names or column.dtype.kind != "O":
            return np.zeros(len(column), bool)
        return column.isin([*string.ascii_letters, "_"]).to_numpy()

    def _read_file(self, **options: Any) -> tuple[pd.DataFrame, Any]:
        import pyreadstat

        kind = READSTAT_FORMATS[self.path.suffix.lower()]
        options = options if kind == "xport" else {"user_missing": True} | options
        return getattr(pyreadstat, f"read_{kind}")(self.path, encoding=self.reading.encoding, **options)

    def _read_sas_catalog(self, formats: set[str]) -> dict[str, dict[Any, str]]:
        """Return the value labels from the .sas7bcat file beside a SAS dataset, by format name.

        The catalog is the one with the dataset's name, or else the only one that defines any of `formats`.
        """
        import pyreadstat

        if self.path.suffix.lower() != ".sas7bdat":
            return {}
        files = [file for file in self.path.parent.iterdir() if file.suffix.lower() == ".sas7bcat"]
        files = [file for file in files if file.stem.lower() == self.path.stem.lower()] or files
        catalogs = [pyreadstat.read_sas7bcat(file)[1].value_labels for file in files]
        matches = [catalog for catalog in catalogs if formats & set(catalog)]
        return matches[0] if len(matches) == 1 else {}


def _disambiguate_labels(labels: dict[Any, str]) -> dict[str, str]:
    """Return `labels` by normalized code. A label that several codes share is suffixed with its code."""
    label_counts = Counter(normalize_value(label) for label in labels.values())
    return {
        normalize_value(format_cell(code)): label.strip()
        + (f" ({format_cell(code)})" if label_counts[normalize_value(label)] > 1 else "")
        for code, label in labels.items()
        if label.strip()
    }
