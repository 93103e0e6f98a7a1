"""Inference of a variable's kind, levels and missing values from its cells."""

import re
from collections import Counter
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from surveyrisk.config.table import Variable, VariableSchema
from surveyrisk.data.coding.nonresponse import is_nonresponse, is_nonresponse_code
from surveyrisk.data.readers.cells import (
    MISSING_TOKENS,
    NO,
    YES,
    factorize_cells,
    normalize_value,
    sort_naturally,
)
from surveyrisk.data.readers.table import Cells
from surveyrisk.errors import InputError, format_argument

_BAND = re.compile(r"[<>≤≥]=? ?[\d.]+|[\d.]+ ?([+\-–]|(or|and) (more|less|over|under)|(-|–|to) ?[\d.]+)")
"""A range of numbers, such as '<5', '15-19' or '50 or more'."""
_MAX_BAND_COUNT = 12
_FORMATTED_NUMBER = re.compile(r"[-+(]?[$€£]? ?(\d+|\d{1,3}([\s,.']\d{3})+)([.,]\d+)? ?[%$€£)]?")


def infer_schema(
    configured: Variable, cells_by_file: Sequence[Cells], force_category: bool = False, strict: bool = True
) -> VariableSchema:
    """Return the variable `configured`, completed from its cells in each file.

    A few words among numbers are an InputError if `strict`, and otherwise make the variable a category.
    """
    missing = [
        *configured.missing,
        *(text for cells in cells_by_file[:1] for text in cells.table.reading.missing),
    ]
    configured_keys = {normalize_value(text) for text in (*configured.codes, *configured.codes.values())}
    ignored_keys = MISSING_TOKENS | {normalize_value(text) for text in (*missing, *configured.not_applicable)}
    kind = "category" if force_category else configured.kind
    if kind is None:
        is_category = configured.codes or any(
            _is_category(cells, ignored_keys, strict) for cells in cells_by_file
        )
        kind = "category" if is_category else "number"
    file_codes = _merge_value_labels(cells_by_file)
    label = configured.label or next((cells.label for cells in reversed(cells_by_file) if cells.label), None)
    inferred: dict[str, Any] = {"kind": kind, "label": label, "missing": missing, "file_codes": file_codes}
    if kind == "number":
        exempt_keys = configured_keys | ignored_keys
        inferred["no_answers"] = sorted(
            {text for cells in cells_by_file for text in _list_nonresponses(cells, exempt_keys)}
        )
    else:
        # The categories of a pandas categorical are its value labels.
        category_keys = [
            key for cells in cells_by_file if cells.values.dtype == "category" for key in cells.keys
        ]
        label_keys = {*map(normalize_value, file_codes.values()), *category_keys}
        if "missing" in label_keys - configured_keys:
            inferred["missing"] = [*missing, "missing"]
        renames = {normalize_value(old): new for old, new in configured.rename.items()}
        levels = _list_levels(configured, cells_by_file, file_codes)
        inferred["levels"] = list(
            dict.fromkeys(renames.get(normalize_value(level), level) for level in levels)
        )
        if not configured.codes and not file_codes:
            inferred["file_codes"] = _infer_boolean_labels(inferred["levels"], ignored_keys)
    return VariableSchema.model_construct(**dict(configured) | inferred)


def create_non_numeric_error(cells: Cells, text: str, extra_remedy: str = "") -> InputError:
    """Return the error for the cell `text` in a numeric column. `extra_remedy` is appended to its advice."""
    options = cells.table.reading
    if _FORMATTED_NUMBER.fullmatch(text) and (match := re.search(r"\d([ ,.'])\d", text)):
        separator = match[1]
        decimal = f"{options.prefix}decimal='{separator}' or " if separator in ".," else ""
        remedy = f'declare the separator with {decimal}{options.prefix}thousands="{separator}"'
    else:
        remedy = f"add {format_argument(f'{options.prefix}missing', [*options.missing, text[:40]])} if it means missing"
    return InputError(
        f"column '{cells.name}' should hold numbers, but has '{text[:40]}' ({cells.locate_text(text)}).\n"
        f"Correct it, or {remedy}{extra_remedy}."
    )


def _is_category(cells: Cells, ignored_keys: frozenset[str], strict: bool) -> bool:
    if cells.values.dtype == "category":
        return not _is_partly_labelled_number(cells)
    if cells.codes:
        keys = set(cells.keys) - ignored_keys
        labelled = keys & set(cells.codes)
        answers = [code for code in labelled if not is_nonresponse_code(code, cells.codes[code])]
        if labelled and (labelled == keys or len(answers) >= max(2, len(keys - labelled))):
            return bool(answers) or len(labelled) > 1
    if cells.numbers is not None:
        return _is_zero_padded(cells)
    return _is_text_category(cells, ignored_keys, strict)


def _is_partly_labelled_number(cells: Cells) -> bool:
    """Return whether a categorical is a number of which pandas labelled a few values, as `read_stata` does.

    Only if no label hides a quantity, as 'no visits' hides 0: each must be a nonresponse, or a number such as '95+'.
    """
    categories = cells.values.cat.categories
    labels = [category for category in categories if isinstance(category, str)]
    number_count = sum(isinstance(category, Real) for category in categories)
    return (
        cells.values.cat.ordered
        and number_count > (len(labels) if labels else _MAX_BAND_COUNT)
        and all(
            is_nonresponse(label) or not np.isnan(cells.table.notation.parse_number(label))
            for label in labels
        )
    )


def _is_text_category(cells: Cells, ignored_keys: frozenset[str], strict: bool) -> bool:
    """Return whether cells that are not all plain numbers are a category."""
    index, texts = cells.distinct
    counts = np.bincount(index, minlength=len(texts))
    row_counts = {
        text: count
        for text, key, count in zip(texts, cells.keys, counts, strict=True)
        if key not in ignored_keys
    }
    unparsed = [text for text in row_counts if np.isnan(cells.table.notation.parse_number(text))]
    if len(unparsed) < len(row_counts):
        unparsed = [text for text in unparsed if not is_nonresponse(text)]
    may_be_bands = len(row_counts) <= _MAX_BAND_COUNT
    if not unparsed:
        return _is_zero_padded(cells) or (may_be_bands and any(text.endswith("+") for text in row_counts))
    if {normalize_value(text) for text in row_counts} <= {*YES, *NO}:
        return True
    if may_be_bands and all(map(_BAND.fullmatch, unparsed)):
        return True
    words = [text for text in unparsed if not _FORMATTED_NUMBER.fullmatch(text)]
    word_row_count = sum(row_counts[word] for word in words)
    is_mostly_numeric = len(words) < len(row_counts) / 2 or word_row_count < sum(row_counts.values()) / 2
    if strict and is_mostly_numeric:
        argument = format_argument(f"dataset.variables.{cells.name}.kind", "category")
        raise create_non_numeric_error(cells, unparsed[0], f", or {argument}")
    return True


def _is_zero_padded(cells: Cells) -> bool:
    """Return whether the cells are codes such as 01001, which as numbers would lose their leading zeros."""
    if pd.api.types.infer_dtype(cells.values) != "string":
        return False
    return bool(cells.values[cells.values.str.startswith("0", na=False)].str.fullmatch(r"0\d{2,}").any())


def _list_nonresponses(cells: Cells, exempt_keys: set[str]) -> list[str]:
    """Return the value labels and texts of a numeric column that mean nonresponse, other than `exempt_keys`."""
    labels = [
        label
        for code, label in cells.codes.items()
        if is_nonresponse_code(code, label)
        and not {code, normalize_value(label)} & exempt_keys
        and code[-1:].isdigit()
    ]
    texts = [] if cells.numbers is not None else filter(is_nonresponse, cells.distinct[1])
    return [*labels, *(text for text in texts if normalize_value(text) not in exempt_keys)]


def _merge_value_labels(cells_by_file: Sequence[Cells]) -> dict[str, str]:
    """Return the files' value labels by code, without the codes whose label differs between files."""
    labels_by_code: dict[str, dict[str, str]] = {}
    for cells in cells_by_file:
        for code, label in cells.codes.items():
            labels_by_code.setdefault(code, {}).setdefault(normalize_value(label), label)
    return {code: next(iter(labels.values())) for code, labels in labels_by_code.items() if len(labels) == 1}


def _list_levels(
    configured: Variable, cells_by_file: Sequence[Cells], file_codes: dict[str, str]
) -> list[str]:
    """Return the recipe's labels, the files' in code order, then each other text in its most frequent spelling."""
    ordered_labels, spelling_counts = list(configured.codes.values()), Counter[str]()
    for cells in cells_by_file:
        index, texts = cells.distinct
        labels = cells.codes or file_codes
        for text, key, count in zip(texts, cells.keys, np.bincount(index).tolist(), strict=False):
            spelling_counts[labels.get(key, text)] += count
        # A recipe's variable gets one order, whether the file holds codes or labels.
        if configured.kind is None:
            ordered_labels += cells.codes.values()
            if cells.values.dtype == "category":
                ordered_labels += factorize_cells(pd.Series(cells.values.cat.categories))[1]
    text_by_key: dict[str, str] = {}
    for text, _ in spelling_counts.most_common():
        text_by_key.setdefault(normalize_value(text), text)
    # Among ISO country codes, NA is Namibia and not a missing value.
    is_namibia = (
        "NA" in spelling_counts and not configured.codes and any(map(_is_country_code, spelling_counts))
    )
    for key in MISSING_TOKENS - {"na"} if is_namibia else MISSING_TOKENS:
        text_by_key.pop(key, None)
    label_by_key: dict[str, str] = {}
    for label in filter(None, ordered_labels):
        label_by_key.setdefault(normalize_value(label), label)
    other_texts = [text for key, text in text_by_key.items() if key not in label_by_key]
    return [*label_by_key.values(), *sort_naturally(other_texts)]


def _is_country_code(text: str) -> bool:
    return bool(re.fullmatch("[A-Z]{2}", text)) and text not in ("NA", "NO", "DK")


def _infer_boolean_labels(levels: Sequence[str], ignored_keys: frozenset[str]) -> dict[str, str]:
    """Return one label for all spellings of yes and one for those of no, or {} if `levels` has other answers."""
    if len(levels) > 20:
        return {}
    answers = {
        normalize_value(level): level for level in levels if normalize_value(level) not in ignored_keys
    }
    # Without a T, an F is as likely 'female' as 'false'.
    if not set(answers) <= {*YES, *NO} or ("f" in answers) != ("t" in answers):
        return {}
    codes: dict[str, str] = {}
    for words in (NO, YES):
        # A word is a better label than the digit, which is the first entry.
        if label := next((answers[word] for word in (*words[1:], words[0]) if word in answers), None):
            codes |= dict.fromkeys(words, label)
    return codes
