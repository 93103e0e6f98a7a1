"""Build a survey's design from its weight, period, stratum and cluster columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surveyrisk.data.clusters import cross_codes, number_clusters
from surveyrisk.data.coding.expressions import quote_operand
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.periods import sort_periods
from surveyrisk.data.readers.cells import sort_naturally
from surveyrisk.data.survey.state import PERIOD_COLUMN, SurveyState
from surveyrisk.data.survey.strata import check_singleton_strata, select_strata
from surveyrisk.errors import InputError, format_argument

MAX_AREAS_PER_CLUSTER = 1.1
"""The mean that clusters on the border of two areas can explain."""


@dataclass(frozen=True, eq=False)
class RowDesign:
    """The design of every row read, so that clusters outside the study population count in variances."""

    weight: np.ndarray
    period: pd.Categorical | None
    cluster: np.ndarray
    """Each row's index in `cluster_stratum`; -1 if the row was not sampled."""
    cluster_stratum: np.ndarray
    location: np.ndarray
    """A code for each row's cluster that is the same in every period; -1 if the row has no cluster id."""
    stratum_source: str | None
    """The columns that the strata come from."""


def read_weights(survey: SurveyState) -> np.ndarray:
    """Return the weight of every row read, and exclude the rows whose weight is zero."""
    if not (name := survey.roles.get("weight")):
        return np.ones(len(survey.row_mask))
    survey.require_variable(name)
    column, source = survey.codebook[name], survey.codebook.get_source(name)
    if column.uncoded:
        raise InputError(f"weight column '{source}' should hold numbers, but has {column.uncoded}.")
    weight, valid_condition = column.number.copy(), f"{quote_operand(source)} > 0"
    _reject_rows(survey, "weight", "missing", np.isnan(weight), valid_condition)
    _reject_rows(survey, "weight", "negative", weight < 0, valid_condition)
    survey.restrict_rows("with a weight above zero", weight > 0)
    if survey.is_pooled and survey.dataset.rescale_weights:
        weight /= (
            pd.Series(weight).where(weight > 0).groupby(survey.codebook.file).transform("mean").to_numpy()
        )
        survey.add_notes(
            NoteKind.DESIGN,
            "Each file's weights were rescaled to a mean of 1, so periods count by their size.",
        )
    return weight


def build_design(survey: SurveyState, weight: np.ndarray) -> RowDesign:
    """Return the periods, strata and clusters of the sampled rows: those with a `weight` and no missing id."""
    dataset, roles, codebook = survey.dataset, survey.roles, survey.codebook
    period = _read_periods(survey)
    if dataset.panel and not dataset.cluster:
        if not dataset.area:
            raise InputError("dataset.panel needs the unit that recurs: add dataset.cluster or dataset.area.")
        roles["cluster"] = roles["area"]

    codes: dict[str, np.ndarray] = {}
    stratum_source = None
    is_sampled = weight >= 0
    for role in ("cluster", "stratum", "period"):
        if role not in roles:
            continue
        if role == "stratum":
            codes[role], stratum_source = _encode_strata(survey)
        else:
            codes[role] = (
                period.codes if role == "period" and period is not None else _encode_ids(survey, role)
            )
        valid_condition = f"not blank({quote_operand(codebook.get_source(roles[role]))})"
        _reject_rows(survey, role, "missing", codes[role] < 0, valid_condition)
        is_sampled &= codes[role] >= 0
    if "stratum" in codes and not survey.recipe.uses_survey_strata:
        notes = check_singleton_strata(codebook, roles["stratum"], is_sampled, codes.get("cluster"))
        survey.add_notes(NoteKind.DESIGN, *notes)

    codes = {role: values[is_sampled] for role, values in codes.items()}
    row_count = int(is_sampled.sum())
    period_codes = cross_codes(row_count, codes.get("period"), codebook.file[is_sampled])
    cluster, location = np.full((2, len(is_sampled)), -1)
    cluster[is_sampled], cluster_stratum = number_clusters(
        row_count, codes.get("cluster"), codes.get("stratum"), None if dataset.panel else period_codes
    )
    if "cluster" in codes:
        location[is_sampled] = _identify_locations(codes["cluster"], codes.get("stratum"), period_codes)
        _check_cluster_nesting(survey, cluster, len(np.unique(codes["cluster"])))
    else:
        survey.add_notes(
            NoteKind.DESIGN, "No cluster column was given (dataset.cluster), so each row is its own cluster."
        )
    return RowDesign(weight, period, cluster, cluster_stratum, location, stratum_source)


def get_role_sources(survey: SurveyState, design: RowDesign) -> dict[str, str]:
    """Return the source column of each role. The codebook knows it only once the role's variable has been read."""
    sources = {role: survey.codebook.get_source(name) for role, name in survey.roles.items()}
    return sources | ({"stratum": design.stratum_source} if design.stratum_source else {})


def _read_periods(survey: SurveyState) -> pd.Categorical | None:
    """Return each row's period, ordered from the earliest, or unordered if the order cannot be determined."""
    if not (name := survey.roles.get("period")):
        return None
    survey.require_variable(name)
    periods = survey.read_ids(name)
    labels = list(periods.categories)
    order: list[str] | None
    if survey.codebook[name].variable.codes:
        order = labels
    elif survey.is_pooled and name == PERIOD_COLUMN and set(labels) <= set(survey.files):
        # A list of files states their order; a glob pattern does not.
        order = labels if len(survey.dataset.path) == len(survey.files) else sort_periods(labels)
    else:
        # An order other than the alphabet's comes from the file's value labels.
        order = sort_periods(labels) or (labels if labels != sort_naturally(labels) else None)
    return periods.reorder_categories(order or labels, ordered=order is not None)


def _encode_ids(survey: SurveyState, role: str) -> np.ndarray:
    survey.require_variable(survey.roles[role])
    return survey.read_ids(survey.roles[role]).codes


def _encode_strata(survey: SurveyState) -> tuple[np.ndarray, str]:
    """Return each row's stratum code (-1 if missing), and the columns that the strata come from."""
    name = survey.roles["stratum"]
    if survey.recipe.uses_survey_strata and survey.dataset.survey_strata:
        codes, sources = select_strata(survey.codebook, survey.dataset.survey_strata)
        source = ", ".join(sources)
    else:
        codes = _encode_ids(survey, "stratum")
        source = survey.codebook.get_source(name)
    if len(survey.recipe.definitions.list_sources(name)) > 1:
        survey.add_notes(NoteKind.DESIGN, f"Strata are taken from {source}; dataset.stratum changes that.")
    return codes, source


def _identify_locations(cluster: np.ndarray, stratum: np.ndarray | None, period: np.ndarray) -> np.ndarray:
    """Return a code for each row's cluster that is the same in every period in which its id recurs.

    The stratum is part of the code only if ids restart in each stratum, since a location may change its stratum.
    """
    row_count = len(cluster)
    ids_restart = (
        cross_codes(row_count, period, cluster, stratum).max() > cross_codes(row_count, period, cluster).max()
    )
    return cross_codes(row_count, cluster, stratum if ids_restart else None)


def _check_cluster_nesting(survey: SurveyState, cluster: np.ndarray, id_count: int) -> None:
    """Note if a panel's `id_count` cluster ids span several strata, or if clusters span several areas."""
    dataset, cluster_count, is_sampled = survey.dataset, cluster.max() + 1, cluster >= 0
    if dataset.panel and dataset.period and cluster_count > id_count:
        survey.add_notes(
            NoteKind.DESIGN,
            "Some cluster ids recur in several strata, and count as a different unit in each.",
        )
    if (area := survey.roles.get("area")) and not survey.codebook.list_tables_without(area):
        pairs = cross_codes(int(is_sampled.sum()), cluster[is_sampled], survey.read_ids(area)[is_sampled])
        if pairs.max() + 1 > MAX_AREAS_PER_CLUSTER * cluster_count:
            survey.add_notes(
                NoteKind.DESIGN,
                "Clusters span several areas. If their numbers start again in each area, add "
                f"{format_argument('dataset.stratum', dataset.area or area)}.",
            )


def _reject_rows(
    survey: SurveyState, role: str, problem: str, is_invalid: np.ndarray, valid_condition: str
) -> None:
    """Raise InputError if a row of the study population `is_invalid`, and suggest `valid_condition` as a filter."""
    if len(invalid_rows := np.flatnonzero(is_invalid & survey.row_mask)):
        codebook, current_filter = survey.codebook, survey.dataset.filter
        new_filter = f"({current_filter}) and {valid_condition}" if current_filter else valid_condition
        raise InputError(
            f"{role} column '{codebook.get_source(survey.roles[role])}' is {problem} in {len(invalid_rows):,} "
            f"row{'s' * (len(invalid_rows) > 1)} (first: {codebook.locate_row(invalid_rows[0])}).\n"
            f"Correct them, or leave them out with {format_argument('dataset.filter', new_filter)}."
        )
