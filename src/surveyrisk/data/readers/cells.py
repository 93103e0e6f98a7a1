"""Normalization and parsing of cell values and column names."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surveyrisk.errors import InputError

MISSING_TOKENS = frozenset({"", "na", "n/a", "nan", "null", ".", "#n/a", "<na>"})
YES = ("1", "yes", "y", "true", "t")
NO = ("0", "no", "n", "false", "f")
NESTING_SEPARATOR = " / "
MAX_MAGNITUDE = 1e30
"""Larger values are infinity or Stata's and SPSS's missing value codes, which overflow in a model."""

_INTEGER = re.compile(r"(-?)0*(\d+)(?:\.0*)?")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_TYPOGRAPHY = str.maketrans("−\xa0\u202f’．", "-  '.")
_GROUPED_NUMBER = r"[-+]?[1-9]\d{{0,2}}({0}\d{{3}})+({1}\d*)?"


def normalize_value(text: str) -> str:
    """Return a key that is equal for all spellings of one value: 'North' and ' north', or 01001, 1001 and 1001.0."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    if integer := _INTEGER.fullmatch(text := " ".join(text.split())):
        return integer[1] + integer[2]
    return text.casefold()


def normalize_name(name: str) -> str:
    """Return a key for a column name that ignores letter case, spacing and underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()


class Headers:
    """Column names, matched regardless of letter case and spacing. `table_name` is for error messages."""

    def __init__(self, names: Iterable[str], table_name: str = "the table") -> None:
        self.names, self.table_name = list(names), table_name
        self._indices: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            self._indices.setdefault(normalize_name(name), []).append(index)

    def find_index(self, name: str) -> int | None:
        """Return the index of the column `name`, or None. An exact spelling takes precedence."""
        if not name.strip():  # An unnamed column cannot be requested.
            return None
        candidates = self._indices.get(normalize_name(name), [])
        matches = [index for index in candidates if self.names[index].strip() == name.strip()] or candidates
        if len(matches) > 1:
            raise InputError(
                f"{self.table_name} has {len(matches)} columns named '{name}'. Rename all but one."
            )
        return matches[0] if matches else None

    def find(self, name: str) -> str | None:
        """Return the table's spelling of the column `name`, or None."""
        index = self.find_index(name)
        return None if index is None else self.names[index].strip()


@dataclass(frozen=True)
class Notation:
    """A file's decimal and thousands separators."""

    decimal: str = "."
    thousands: str | None = None

    def parse_number(self, text: str) -> float:
        """Return `text` as a number, or NaN if it is invalid or ambiguous. A top code such as 95+ gives 95."""
        text = text.translate(_TYPOGRAPHY).removesuffix("+")
        for separator in (" ", "'", self.thousands):
            if separator and separator in text and self._is_grouped(text, separator):
                text = text.replace(separator, "")
        if self.decimal == ",":
            if "." in text and self._is_grouped(text, "."):
                return np.nan
            text = text.replace(",", ".")
        return float(text) if _NUMBER.fullmatch(text) and abs(float(text)) <= MAX_MAGNITUDE else np.nan

    def _is_grouped(self, text: str, separator: str) -> bool:
        return bool(re.fullmatch(_GROUPED_NUMBER.format(re.escape(separator), re.escape(self.decimal)), text))

    def parse_plain_numbers(self, cells: pd.Series) -> np.ndarray | None:
        """Return `cells` as floats by a vectorized cast, or None unless each is empty or a plain finite number."""
        inferred_type = pd.api.types.infer_dtype(cells)
        if inferred_type in ("integer", "floating", "mixed-integer-float", "decimal"):
            numbers = cells.to_numpy(float, na_value=np.nan)
        elif inferred_type == "string":
            text = pa.array(cells, from_pandas=True)
            if "." in (self.thousands, {",": "."}.get(self.decimal)):
                if pc.any(pc.match_substring(text, ".")).as_py():
                    return None
                text = pc.replace_substring(text, self.decimal, ".")
            try:
                text = pc.if_else(pc.is_in(text, pa.array(["", "NA"], text.type)), None, text)
                numbers = pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)
            except pa.ArrowInvalid:
                return None
        else:
            return None
        return None if (np.abs(numbers) > MAX_MAGNITUDE).any() else numbers


def widen_float32(cells: pd.Series) -> pd.Series:
    """Return single-precision `cells` as the doubles that they were typed as: 10.9, and not 10.8999996 < 10.9."""
    narrow = cells.to_numpy(np.float32, na_value=np.nan)
    shortest = pc.cast(pc.cast(pa.array(narrow), pa.string()), pa.float64()).to_numpy()
    # An integer may be an id, whose digits must all stay.
    return pd.Series(np.where(narrow == np.trunc(narrow), narrow, shortest), cells.index, name=cells.name)


def format_cell(value: Any) -> str:
    """Return `value` as a string, without the '.0' of an integer or the midnight of a date."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) <= MAX_MAGNITUDE:
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def factorize_cells(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each cell's index in a list of trimmed texts, and that list. Its last entry, '', is for missing values."""
    try:
        index, values = pd.factorize(cells)
    except TypeError as error:
        raise InputError(
            f"column '{cells.name}' holds lists or records. Split it into columns, or add it to dataset.ignore."
        ) from error
    texts = [format_cell(value).strip() for value in values.tolist()]
    return np.where(index < 0, len(texts), index), [*texts, ""]


def has_values(cells: pd.Series) -> bool:
    """Return whether any of `cells` has a value."""
    if pd.api.types.is_numeric_dtype(cells):
        return bool(cells.notna().any())
    return any(any(factorize_cells(part)[1]) for part in (cells.iloc[:100], cells))


def sort_naturally(texts: Iterable[str]) -> list[str]:
    """Return `texts` sorted with their numbers compared numerically: 'wave 2' precedes 'wave 10'."""

    def get_sort_key(text: str) -> list[Any]:
        if _NUMBER.fullmatch(text):
            return ["", float(text), text]
        pieces = re.split(r"(\d+)", text.casefold())
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    texts = list(texts)
    # So many levels are ids, whose order does not matter.
    return sorted(texts, key=get_sort_key) if len(texts) < 20_000 else sorted(texts)
