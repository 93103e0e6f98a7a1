"""Detect replicate weights, which carry a survey's design and must never predict."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from surveyrisk.data.notes import NoteKind
from surveyrisk.data.readers.cells import normalize_name
from surveyrisk.data.survey.recipe import Recipe
from surveyrisk.data.survey.state import SurveyState
from surveyrisk.errors import InputError, format_argument, format_names

MIN_REPLICATE_COUNT = 4
INSPECTED_COUNT = 4
"""The first columns of a family, which are read to recognise it."""
REPLICATE_PREFIX = re.compile(r"brr|fay|jack|boot|replic|(^|[\W_])(jk|rep|bs|r)[\W_]?(w|wt|wgt|weight)", re.I)


def list_replicate_candidates(recipe: Recipe, predictor_names: Sequence[str]) -> dict[str, list[str]]:
    """Return, by their pattern, the numbered columns that could matter as replicate weights."""
    dataset = recipe.dataset
    names = ([] if dataset.predictors else predictor_names) if dataset.cluster else recipe.columns
    exempt = {normalize_name(name) for name in (*dataset.allow, *recipe.roles.values())}
    return _group_numbered_columns(
        name for name in names if not recipe.is_ignored(name) and normalize_name(name) not in exempt
    )


def drop_replicate_weights(survey: SurveyState, families: dict[str, list[str]]) -> None:
    """Remove the replicate weights among `families` from the predictors.

    Raise InputError if there are some and no cluster column states the design.
    """
    replicates = []
    for pattern, members in families.items():
        if not _is_replicate_family(survey, pattern, members):
            continue
        if not survey.dataset.cluster:
            raise InputError(
                f"{members[0]} to {members[-1]} look like replicate weights, which are not supported; without "
                "the design that they carry, standard errors are too small.\nState it with dataset.cluster= "
                "and dataset.stratum=, or go without it: "
                f"{format_argument('dataset.ignore', [*survey.dataset.ignore, pattern])}."
            )
        replicates += members
    if replicates:
        survey.predictor_names = [name for name in survey.predictor_names if name not in replicates]
        survey.add_notes(
            NoteKind.DESIGN, f"Left out for looking like replicate weights: {format_names(replicates, 3)}."
        )


def _is_replicate_family(survey: SurveyState, pattern: str, members: list[str]) -> bool:
    """Return whether the first of `members` look like replicate weights in any file."""
    codebook, weight_name = survey.codebook, survey.roles.get("weight")
    for index, table in enumerate(codebook.tables):
        columns = [
            cells.numbers if (cells := table.get_cells(name)) else None for name in members[:INSPECTED_COUNT]
        ]
        numeric = [column for column in columns if column is not None]
        weight = codebook[weight_name].number[codebook.file == index] if weight_name else None
        if len(numeric) == len(columns) and _are_replicate_weights(pattern, numeric, weight):
            return True
    return False


def _group_numbered_columns(names: Iterable[str]) -> dict[str, list[str]]:
    """Return the families of columns that differ only in their last number, by a pattern for `dataset.ignore`."""
    families = defaultdict(list)
    for name in names:
        if match := re.fullmatch(r"(.*\D)\d+(\D*)", name):
            families[f"{match[1]}[0-9]*{match[2]}"].append(name)
    return {pattern: members for pattern, members in families.items() if len(members) >= MIN_REPLICATE_COUNT}


def _are_replicate_weights(pattern: str, columns: Sequence[np.ndarray], weight: np.ndarray | None) -> bool:
    """Return whether `columns` are non-negative, have similar totals, and either track `weight` or have a name
    `pattern` typical of replicate weights."""
    matrix = np.nan_to_num(np.column_stack(columns))
    totals = matrix.sum(axis=0)
    if matrix.min() < 0 or not totals.min() > totals.max() / 2:
        return False
    if REPLICATE_PREFIX.search(pattern.replace("[0-9]*", "")):
        return True
    if weight is None or not np.ptp(weight := np.nan_to_num(weight)) or not np.ptp(matrix.sum(axis=1)):
        return False
    is_same_scale = 0.7 < totals.mean() / weight.sum() < 1.4
    return bool(is_same_scale and np.corrcoef(matrix.sum(axis=1), weight)[0, 1] > 0.4)
