"""Build the Sample of a survey table. Each step is in the module of its name."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from surveyrisk.config.table import TableDataset
from surveyrisk.data.coding.encoding import drop_unused_levels
from surveyrisk.data.coding.schema import export_coding
from surveyrisk.data.files import TableFile
from surveyrisk.data.readers.period_files import open_period_files
from surveyrisk.data.readers.reader import DataFrameReader
from surveyrisk.data.sample import Sample
from surveyrisk.data.survey.areas import build_areas, describe_unsampled
from surveyrisk.data.survey.design import build_design, get_role_sources, read_weights
from surveyrisk.data.survey.fold_groups import link_fold_groups
from surveyrisk.data.survey.lookups import check_lookups
from surveyrisk.data.survey.outcomes import build_outcomes
from surveyrisk.data.survey.predictors import build_extras, build_predictors, list_public_columns
from surveyrisk.data.survey.reading import list_expected_columns, read_survey
from surveyrisk.data.survey.rows import select_rows
from surveyrisk.data.survey.state import SurveyState


def load_table(
    dataset: TableDataset, keep: Sequence[str] = (), every_outcome: bool = False, for_model: bool = True
) -> Sample:
    """Return the dataset's study population, with the columns named in `keep` among its extras.

    See `load_sample` for `every_outcome` and `for_model`.
    """
    with open_period_files(dataset, list_expected_columns(dataset)) as files:
        survey = read_survey(dataset, files, keep, for_model)
    return _build_sample(survey, keep, every_outcome)


def load_frame(
    frame: pd.DataFrame,
    dataset: TableDataset,
    keep: Sequence[str] = (),
    every_outcome: bool = False,
    for_model: bool = True,
) -> Sample:
    """Return what `load_table` would if `frame` were the dataset's only file."""
    survey = read_survey(dataset, {"table": TableFile(DataFrameReader(frame, dataset))}, keep, for_model)
    return _build_sample(survey, keep, every_outcome)


def _build_sample(survey: SurveyState, keep: Sequence[str], every_outcome: bool) -> Sample:
    # These steps exclude rows, so the study population is final only after them.
    filter_mask = select_rows(survey)
    outcomes = build_outcomes(survey, every_outcome)
    weight = read_weights(survey)
    row_mask, dataset = survey.row_mask, survey.dataset
    outcomes = outcomes[row_mask].reset_index(drop=True)

    check_lookups(survey)
    design = build_design(survey, weight)
    area = build_areas(survey, design, filter_mask)
    predictors = build_predictors(survey, outcomes.iloc[:, 0].to_numpy(), keep)
    sample = Sample(
        name=survey.name,
        predictors=predictors,
        outcomes=outcomes,
        weight=design.weight[row_mask],
        cluster=design.cluster[row_mask],
        cluster_stratum=design.cluster_stratum,
        row=np.flatnonzero(row_mask),
        area=area,
        unsampled=describe_unsampled(survey, area, [*predictors, *keep]),
        period=None if design.period is None else drop_unused_levels(design.period[row_mask]),
        extras=build_extras(survey, keep),
        labels=survey.labels,
        roles=get_role_sources(survey, design),
        coding=export_coding(
            survey.codebook, predictors, row_mask, list_public_columns(survey), dataset.public
        ),
        population=dataset.who + (f" with {dataset.filter}" if dataset.filter else ""),
        definition=survey.recipe.describe_question(),
        flow=tuple(survey.flow),
        notes=tuple(survey.notes),
    )
    return link_fold_groups(survey, design, sample)
