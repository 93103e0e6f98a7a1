"""Encoding of a variable's cells as numbers or categories by its schema, in training and in prediction alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from surveyrisk.config.table import VariableSchema
from surveyrisk.data.coding.inference import create_non_numeric_error
from surveyrisk.data.coding.nonresponse import is_nonresponse, is_nonresponse_code
from surveyrisk.data.readers.cells import MISSING_TOKENS, Notation, normalize_value
from surveyrisk.data.readers.table import Cells

NOT_APPLICABLE = "not applicable"


@dataclass(frozen=True, eq=False)
class Column:
    """An encoded variable. A category has its labels in `text`, and its codes in `number` where they are known."""

    number: np.ndarray
    text: pd.Categorical | None = None
    applies: np.ndarray | None = None
    """False in the rows to which the question does not apply."""
    variable: VariableSchema = field(default_factory=VariableSchema)
    uncoded: str | None = None
    """The first text that has no numeric code, with its location, for an error message."""

    @property
    def values(self) -> np.ndarray | pd.Categorical:
        return self.number if self.text is None else self.text

    @property
    def is_missing(self) -> np.ndarray:
        return np.asarray(pd.isna(self.values))


class _CellDecoder:
    """Maps the cells of one variable to labels and numbers. A `key` is a text after `normalize_value`."""

    def __init__(self, variable: VariableSchema) -> None:
        self.variable = variable
        self.configured_codes = {normalize_value(code): label for code, label in variable.codes.items()}
        self.configured_label_keys = {normalize_value(label) for label in variable.codes.values()}
        self.level_by_key = {normalize_value(level): level for level in variable.levels}
        """The schema's levels, to which `decode_cell` appends each new one."""
        self.missing_keys = {normalize_value(text) for text in (*variable.missing, *variable.no_answers)}
        self.not_applicable_keys = {NOT_APPLICABLE, *map(normalize_value, variable.not_applicable)}
        self.is_empty_not_applicable = (
            variable.blank is not None and normalize_value(variable.blank) in self.not_applicable_keys
        )
        self.renames = {normalize_value(old): new for old, new in variable.rename.items()}
        self.code_by_label_key: dict[str, float] = {}
        for code, label in (*variable.codes.items(), *variable.file_codes.items()):
            if not np.isnan(number := Notation().parse_number(code)):
                self.code_by_label_key.setdefault(normalize_value(label), number)

    def decode_cell(self, text: str, key: str, cells: Cells) -> tuple[str | None, float]:
        """Return the label (None if missing) and the number (NaN if it has none) of the cell `text` of `cells`."""
        if key in MISSING_TOKENS and key not in self.level_by_key and key not in self.configured_codes:
            if self.variable.blank is None:
                return None, np.nan
            text, key = self.variable.blank, normalize_value(self.variable.blank)
        label = self._resolve_label(text, key, cells)
        label_key = key if label is text else normalize_value(label)
        if key in self.missing_keys or label_key in self.missing_keys:
            return None, np.nan
        if key in self.not_applicable_keys or label_key in self.not_applicable_keys:
            return NOT_APPLICABLE, np.nan
        number = cells.table.notation.parse_number(text)
        has_configured_label = label_key in self.configured_label_keys
        if self.variable.kind == "number" and key not in self.configured_codes and not has_configured_label:
            # A file to be scored may have nonresponse codes that the training file did not.
            has_nonresponse_label = key in cells.codes and is_nonresponse_code(key, label)
            if has_nonresponse_label or (np.isnan(number) and is_nonresponse(text)):
                return None, np.nan
        # A recipe's expressions refer to the recipe's codes, even if a file numbers the answers differently.
        is_renumbered = has_configured_label and self.configured_codes.get(key) != label
        if np.isnan(number) or is_renumbered:
            number = self.code_by_label_key.get(label_key, number)
        if label_key in self.renames:
            label_key = normalize_value(label := self.renames[label_key])
        return self.level_by_key.setdefault(label_key, label), number

    def decode_numbers(
        self, numbers: np.ndarray, cells: Cells
    ) -> tuple[np.ndarray, list[str | None], np.ndarray]:
        """Return each row's index in a list of labels, that list, and each row's number.

        This is the fast path for plain `numbers`, of which only NaN and the few listed codes need `decode_cell`.
        """
        index, decoded = np.zeros(len(numbers), np.int32), numbers.copy()
        labels: list[str | None] = [None]
        listed_keys = {
            *self.missing_keys,
            *self.not_applicable_keys,
            *self.configured_codes,
            *self.variable.file_codes,
        }
        for key in {"", *listed_keys, *cells.codes}:
            row_mask = numbers == Notation().parse_number(key) if key else np.isnan(numbers)
            if row_mask.any():
                label, decoded[row_mask] = self.decode_cell(key, key, cells)
                index[row_mask] = len(labels)
                labels.append(label)
        return index, labels, decoded

    def _resolve_label(self, text: str, key: str, cells: Cells) -> str:
        """Return the file's label if the configuration lists it; or else the configured, file's or saved label."""
        file_label = cells.codes.get(key)
        if file_label is not None and normalize_value(file_label) in self.configured_label_keys:
            return file_label
        literal = text if cells.codes or key in self.configured_label_keys else None
        return (
            self.configured_codes.get(key) or file_label or literal or self.variable.file_codes.get(key, text)
        )


def encode_column(variable: VariableSchema, cells_by_file: Sequence[Cells | int]) -> Column:
    """Return the files' cells encoded and concatenated. A file that lacks the column is given as its row count."""
    decoder = _CellDecoder(variable)
    is_category = variable.kind == "category"
    numbers, applicable_masks, indexed_labels, uncoded = [], [], [], None
    labels: list[str | None]
    for cells in cells_by_file:
        if isinstance(cells, int):
            index, labels, number = np.zeros(cells, int), [None], np.full(cells, np.nan)
        elif not is_category and cells.numbers is not None:
            index, labels, number = decoder.decode_numbers(cells.numbers, cells)
        else:
            index, texts = cells.distinct
            decoded = [
                decoder.decode_cell(text, key, cells) for text, key in zip(texts, cells.keys, strict=True)
            ]
            labels, number = [label for label, _ in decoded], np.array([value for _, value in decoded])[index]
            for text, (label, value) in zip(texts, decoded, strict=True):
                if uncoded is None and np.isnan(value) and label not in (None, NOT_APPLICABLE):
                    if not is_category:
                        raise create_non_numeric_error(cells, text)
                    if (
                        normalize_value(str(label)) not in decoder.configured_label_keys
                        or decoder.code_by_label_key
                    ):
                        uncoded = f"'{text[:40]}' ({cells.locate_text(text)})"
        if (
            isinstance(cells, Cells)
            and cells.declared_missing is not None
            and decoder.is_empty_not_applicable
        ):
            # The question was asked, so these cells are missing although an empty cell means 'not applicable'.
            index, labels = np.where(cells.declared_missing, len(labels), index), [*labels, None]
        numbers.append(number)
        applicable_masks.append(np.array([label != NOT_APPLICABLE for label in labels])[index])
        indexed_labels.append((index, labels))
    number = np.concatenate(numbers)
    if variable.valid:
        number[(number < variable.valid[0]) | (number > variable.valid[1])] = np.nan
    level_order = [*decoder.level_by_key.values(), NOT_APPLICABLE]
    categorical = _concatenate_labels(indexed_labels, level_order) if is_category else None
    return Column(number, categorical, np.concatenate(applicable_masks), variable, uncoded)


def _concatenate_labels(
    indexed_labels: Sequence[tuple[np.ndarray, Sequence[str | None]]], level_order: list[str]
) -> pd.Categorical:
    """Return one categorical from each file's pair of row indices and the labels that they index."""
    levels = pd.Index(list(dict.fromkeys(level_order)), dtype="str")
    codes = [levels.get_indexer(pd.Index(labels, dtype=object))[index] for index, labels in indexed_labels]
    return drop_unused_levels(pd.Categorical.from_codes(np.concatenate(codes), levels))


def drop_unused_levels(values: pd.Categorical) -> pd.Categorical:
    """Return `values` without unused levels, faster than `remove_unused_categories`, which sorts every row."""
    is_used = np.bincount(values.codes.astype(int) + 1, minlength=len(values.categories) + 1)[1:] > 0
    if is_used.all():
        return values.copy()
    codes = np.append(np.cumsum(is_used) - 1, -1)[values.codes]
    return pd.Categorical.from_codes(codes, values.categories[is_used], values.ordered)
