"""Build the predictors and extras of the study population."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from surveyrisk.config.table import Variable
from surveyrisk.data.coding.encoding import NOT_APPLICABLE, drop_unused_levels
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.privacy import pool_rare_levels
from surveyrisk.data.readers.cells import normalize_name
from surveyrisk.data.survey.anthropometric_leakage import drop_size_measurements
from surveyrisk.data.survey.special_codes import mask_special_codes
from surveyrisk.data.survey.state import SurveyState
from surveyrisk.errors import format_names


def build_predictors(survey: SurveyState, y: np.ndarray, keep: Sequence[str]) -> pd.DataFrame:
    """Return the predictors that have values and do not leak the outcome `y`.

    The columns in `keep` are checked here too, because they may share their source columns with predictors.
    """
    for name in keep:
        survey.require_variable(name, in_every_file=False)
    mask_special_codes(survey, [*survey.predictor_names, *keep])
    names = _list_available_predictors(survey)
    if with_nonresponse := [name for name in names if survey.codebook[name].variable.no_answers]:
        survey.add_notes(
            NoteKind.DATA,
            f"Answers like 'don't know' are taken as missing in {format_names(with_nonresponse)}.",
        )
    return drop_size_measurements(survey, _build_frame(survey, names), y)


def build_extras(survey: SurveyState, keep: Sequence[str]) -> pd.DataFrame:
    """Return the columns in `keep`, after those of `dataset.extras` that the survey has."""
    return _build_frame(survey, [*filter(survey.has_variable, survey.dataset.extras), *keep])


def list_public_columns(survey: SurveyState) -> set[str]:
    """Return the normalized names of the columns that identify areas, periods and numbered clusters, not people."""
    names = [survey.roles[role] for role in ("area", "period") if role in survey.roles]
    if (cluster := survey.roles.get("cluster")) and survey.read_ids(cluster).categories.str.isdecimal().all():
        names.append(cluster)
    return set(map(normalize_name, survey.recipe.definitions.list_dependencies(names)))


def _list_available_predictors(survey: SurveyState) -> list[str]:
    """Return the candidates that have values, and an indicator for each number that not every row was asked."""
    codebook, names, dropped = survey.codebook, [], []
    for name in survey.predictor_names:
        if not survey.has_variable(name) or codebook[name].is_missing[survey.row_mask].all():
            dropped.append(name)
            continue
        names.append(name)
        if tables := codebook.list_tables_without(name):
            survey.add_notes(
                NoteKind.DATA, f"{name} was not asked in {', '.join(table.name for table in tables)}."
            )
        column = codebook[name]
        if column.text is None and column.applies is not None and not column.applies[survey.row_mask].all():
            # A numeric column cannot tell 'not applicable' from missing.
            names.append(f"{name}_applies")
            codebook.definitions.variables[names[-1]] = Variable(
                label=f"{column.variable.label or name}: asked",
                formula=f"applies(`{name}`)",
                codes={"1": "asked", "0": NOT_APPLICABLE},
            )
    if dropped:
        survey.add_notes(
            NoteKind.DATA,
            f"Not asked, or missing in every row, so left out as predictors: {format_names(dropped)}.",
        )
    return names


def _build_frame(survey: SurveyState, names: Sequence[str]) -> pd.DataFrame:
    """Return these variables for the study population, with rare text levels pooled, and record their labels."""
    codebook, row_mask, columns = survey.codebook, survey.row_mask, {}
    unpooled = list_public_columns(survey) - {normalize_name(survey.roles.get("cluster", ""))}
    unpooled |= {normalize_name(survey.roles.get("area", ""))}
    for name in names:
        column = codebook[name]
        columns[name] = (
            column.number[row_mask] if column.text is None else drop_unused_levels(column.text[row_mask])
        )
        if column.text is not None and normalize_name(name) not in unpooled:
            columns[name] = pool_rare_levels(columns[name], codebook.list_codebook_labels(name))
        if column.variable.label:
            survey.labels.setdefault(name, column.variable.label)
    return pd.DataFrame(columns, pd.RangeIndex(row_mask.sum()), copy=False)
