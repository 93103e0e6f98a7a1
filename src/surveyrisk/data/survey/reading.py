"""Check a dataset's settings against its files' headers, and read the columns that it needs."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from surveyrisk.config.table import TableDataset
from surveyrisk.data.checks import check_predictor_count
from surveyrisk.data.coding.codebook import Codebook
from surveyrisk.data.coding.growth import list_growth_inputs
from surveyrisk.data.coding.lookup import read_lookup
from surveyrisk.data.files import TableFile
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.readers.table import Table
from surveyrisk.data.survey.areas import list_parent_candidates
from surveyrisk.data.survey.recipe import ROLES, Recipe
from surveyrisk.data.survey.replicate_weights import (
    INSPECTED_COUNT,
    drop_replicate_weights,
    list_replicate_candidates,
)
from surveyrisk.data.survey.state import PERIOD_COLUMN, SurveyState


def list_expected_columns(dataset: TableDataset) -> list[str]:
    """Return the column names that the settings mention, by which a file's header row is recognised."""
    names = [dataset.outcome, *re.findall(r"\w+", dataset.outcome), *dataset.predictors, *dataset.variables]
    names += [name for role in ROLES for name in dataset.list_role_columns(role)]
    if dataset.anthropometry:
        names += list_growth_inputs(dataset.anthropometry)
    return list(dict.fromkeys(names))


def read_survey(
    dataset: TableDataset, files: dict[str, TableFile], keep: Sequence[str], for_model: bool
) -> SurveyState:
    """Return the rows of `files`, which are keyed by period, with the columns that `dataset` and `keep` need.

    With `for_model`, too many predictors raise InputError before any row is read.
    """
    is_pooled = len(files) > 1
    if is_pooled and not dataset.period:
        dataset = dataset.model_copy(update={"period": PERIOD_COLUMN})
    lookups = [read_lookup(lookup) for lookup in dataset.lookup]
    columns = [name for file in files.values() for name in file.headers.names]
    columns += [name for lookup in lookups for name in lookup.table.headers.names]
    recipe = Recipe(dataset, [*columns, PERIOD_COLUMN] if is_pooled else columns)
    recipe.check_names(list(files.values()), keep)
    predictor_names = recipe.list_predictors()
    if is_pooled and not dataset.predictors:
        predictor_names = [name for name in predictor_names if name != PERIOD_COLUMN]
    if for_model:
        check_predictor_count(dataset.name or "+".join(files), len(predictor_names))
    notes = [
        *recipe.describe_unused_variables(),
        *(note for file in files.values() for note in file.source.notes),
    ]

    # Some columns are read only to check the design against them.
    replicate_families = list_replicate_candidates(recipe, predictor_names)
    inspected = [name for members in replicate_families.values() for name in members[:INSPECTED_COUNT]]
    inspected += [*recipe.id_columns, *list_parent_candidates(recipe)]
    required = recipe.list_required_columns([*predictor_names, *keep, *inspected])
    tables = [file.read(required) for file in files.values()]
    if is_pooled:
        tables = [
            _add_period_column(table, period, list(files))
            for table, period in zip(tables, files, strict=True)
        ]
    categorical_names = [
        name
        for role, names in recipe.role_columns.items()
        if role != "weight"
        for name in (recipe.roles[role], *names)
    ]
    codebook = Codebook(tables, recipe.definitions, lookups, categorical_names)
    survey = SurveyState(recipe, codebook, files, predictor_names)
    survey.add_notes(NoteKind.DATA, *notes)
    drop_replicate_weights(survey, replicate_families)
    return survey


def _add_period_column(table: Table, period: str, periods: list[str]) -> Table:
    if table.headers.find(PERIOD_COLUMN):
        return table
    column = pd.Categorical([period], periods).repeat(len(table.rows))
    return replace(table, rows=table.rows.assign(**{PERIOD_COLUMN: column}))
