"""Keep special codes, such as 99 for "don't know", from being used as measurements."""

from collections.abc import Iterable

import numpy as np

from surveyrisk.data.coding.definitions import RAW_COLUMN_SUFFIX
from surveyrisk.data.coding.expressions import list_constants, list_names
from surveyrisk.data.coding.growth import GROWTH_COLUMNS, is_in_hundredths
from surveyrisk.data.coding.special_codes import find_identifier_bound, find_isolated_codes
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.readers.cells import MAX_MAGNITUDE, format_cell, normalize_name
from surveyrisk.data.survey.anthropometric_leakage import is_z_score_name
from surveyrisk.data.survey.state import SurveyState
from surveyrisk.errors import InputError, format_argument


def check_condition(survey: SurveyState, condition: str, row_mask: np.ndarray | None = None) -> None:
    """Raise InputError if `condition` would take a special code for a measurement, or compare z-scores in
    hundredths with a plain z-score.

    An outcome is checked on the study's `row_mask`; a filter has none. A condition that names the code passes.
    """
    operands = [
        (operand, name)
        for operand in list_names(condition)
        for name in _list_raw_variables(survey, [operand])
    ]
    for operand, name in operands:
        column, source = survey.codebook[name], survey.codebook.get_source(name)
        constants = list_constants(condition, operand)
        is_z_score = normalize_name(name) == normalize_name(operand) and is_z_score_name(source)
        if is_z_score and is_in_hundredths(column.number) and 0 < max(constants, default=0) <= 6:
            raise InputError(
                f"column '{source}' seems to hold z-scores times 100, but '{condition}' compares it with a plain "
                "z-score.\nMultiply the limit by 100, as in < -200, or use dataset=anthropometry."
            )
        if column.variable.valid or (column.variable.codes and column.text is not None):
            continue
        codes = [
            code
            for code in find_isolated_codes(column.number)
            if not any(0.9 <= constant / abs(code) <= 1.02 for constant in constants)
            and (
                np.any(column.number[row_mask] == code)
                if row_mask is not None
                else code > 0 or 0 not in constants
            )
        ]
        if codes:
            raise InputError(_describe_unhandled_codes(survey, name, codes, condition))


def mask_special_codes(survey: SurveyState, names: Iterable[str]) -> None:
    """Make isolated codes and phone numbers missing in the numeric columns behind `names`, and note each column."""
    codebook = survey.codebook
    for name in _list_raw_variables(survey, names):
        column = codebook[name]
        if column.text is not None or column.variable.valid:
            continue
        if codes := find_isolated_codes(column.number):
            texts, row_count = list(map(format_cell, codes)), np.isin(column.number, codes).sum()
            codebook.update_variable(name, missing=[*column.variable.missing, *texts])
            survey.add_notes(
                NoteKind.DATA,
                f"{codebook.get_source(name)} has {', '.join(texts)} in {row_count:,} rows, far from its other "
                f"values: taken as missing. dataset.variables.{name}.valid=[LOW,HIGH] keeps them.",
            )
        elif bound := find_identifier_bound(column.number):
            is_identifier = column.number > bound
            codebook.update_variable(name, valid=(-MAX_MAGNITUDE, bound))
            survey.add_notes(
                NoteKind.PRIVACY,
                f"{codebook.get_source(name)} has numbers as long as a phone number in {is_identifier.sum():,} "
                f"rows (first: {codebook.locate_row(int(is_identifier.argmax()))}): taken as missing.",
            )


def _describe_unhandled_codes(survey: SurveyState, name: str, codes: list[float], condition: str) -> str:
    codebook, key = survey.codebook, f"dataset.variables.{name.removesuffix(RAW_COLUMN_SUFFIX)}"
    column, texts = codebook[name], list(map(format_cell, codes))
    is_code = np.isin(column.number, codes)
    missing_argument = format_argument(f"{key}.missing", [*column.variable.missing, *texts])
    valid_argument = format_argument(
        f"{key}.valid", [format_cell(np.nanmin(column.number)), format_cell(np.nanmax(column.number))]
    )
    return (
        f"column '{codebook.get_source(name)}' has {', '.join(texts)} in {is_code.sum():,} rows (first: "
        f"{codebook.locate_row(int(is_code.argmax()))}), far from its other values, and '{condition}' would take that "
        f"for a measurement.\nAdd {missing_argument} if it means missing, or {valid_argument} if it is real."
    )


def _list_raw_variables(survey: SurveyState, names: Iterable[str]) -> list[str]:
    """Return the variables behind `names` that are read from a file and have no role."""
    definitions, visited, pending = survey.codebook.definitions, dict[str, None](), list(names)
    role_names = {normalize_name(name) for columns in survey.recipe.role_columns.values() for name in columns}
    while pending:
        name = definitions.find_declared_name(name := pending.pop(0)) or name
        if name not in visited and normalize_name(name) not in role_names and survey.has_variable(name):
            visited[name] = None
            pending += definitions.get_operands(name).values()
    return [
        name
        for name in visited
        if survey.codebook.inputs[name] & set(definitions.list_sources(name))
        and not set(definitions.list_sources(name)) & set(GROWTH_COLUMNS)
    ]
