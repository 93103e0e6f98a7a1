"""Check how a survey's rows join its lookup tables."""

import numpy as np
import pandas as pd

from surveyrisk.data.coding.lookup import LookupTable
from surveyrisk.data.coding.schema import is_identifying
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.privacy import MIN_ROW_COUNT
from surveyrisk.data.readers.cells import format_cell, normalize_name
from surveyrisk.data.survey.predictors import list_public_columns
from surveyrisk.data.survey.state import PERIOD_COLUMN, SurveyState
from surveyrisk.errors import InputError, format_argument, format_names


def check_lookups(survey: SurveyState) -> None:
    """Note unmatched rows and duplicate columns. Raise InputError if a key is ambiguous or matches no row."""
    headers = next(iter(survey.files.values())).headers
    for lookup in survey.codebook.lookups:
        for name in lookup.key:
            survey.require_variable(name)
        _check_period_in_key(survey, lookup)
        if (is_unmatched := (survey.codebook.join(lookup) < 0)[survey.row_mask]).any():
            _report_unmatched_rows(survey, lookup, is_unmatched)
        if duplicates := [column for column in lookup.table.headers.names if headers.find(column)]:
            survey.add_notes(
                NoteKind.DATA,
                f"{lookup.table.name} and the survey both have {', '.join(duplicates)}; the survey's is used.",
            )


def _check_period_in_key(survey: SurveyState, lookup: LookupTable) -> None:
    if not survey.is_pooled or survey.dataset.panel:
        return
    keys = set(map(normalize_name, lookup.key))
    cluster, period = (survey.roles.get(role, "") for role in ("cluster", "period"))
    cluster_columns = set(map(normalize_name, survey.recipe.definitions.list_dependencies([cluster])))
    if keys & cluster_columns and not keys & {PERIOD_COLUMN, normalize_name(period)}:
        raise InputError(
            f"cluster numbers recur between files, so {lookup.table.name} needs a '{period}' column too: "
            f"{format_argument('dataset.lookup.key', [*lookup.key, period])}."
        )


def _report_unmatched_rows(survey: SurveyState, lookup: LookupTable, is_unmatched: np.ndarray) -> None:
    key, table_name = " and ".join(lookup.key), lookup.table.name
    values = pd.Series(survey.codebook[lookup.key[0]].values[survey.row_mask])
    unmatched = values[is_unmatched]
    examples = format_names([format_cell(value) for value in unmatched.dropna().unique()]) or "missing"
    is_public = normalize_name(lookup.key[0]) in list_public_columns(survey) and not is_identifying(values)
    if is_unmatched.all():
        raise InputError(f"no row's {key} ({examples}) is in {table_name}. Check dataset.lookup.key.")
    # Notes go into the report, so they quote no value that could identify a person.
    counts = unmatched.value_counts()
    quoted = f" ({examples})" if is_public or counts[counts > 0].min() >= MIN_ROW_COUNT else ""
    survey.add_notes(
        NoteKind.DATA, f"{len(unmatched):,} rows have a {key} that is not in {table_name}{quoted}."
    )
