"""Find the rows of a survey that must share a cross-validation fold."""

import numpy as np
import pandas as pd

from surveyrisk.data.fold_groups import link_households, link_rows
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.privacy import MIN_ROW_COUNT
from surveyrisk.data.sample import Sample
from surveyrisk.data.survey.design import RowDesign
from surveyrisk.data.survey.state import SurveyState

MIN_HOUSEHOLD_COUNT = 21
MAX_MEAN_HOUSEHOLD_SIZE = MIN_ROW_COUNT / 2


def link_fold_groups(survey: SurveyState, design: RowDesign, sample: Sample) -> Sample:
    """Return `sample` with each recurring cluster, and each household, in one fold group."""
    linked = link_rows(sample, design.location[survey.row_mask])
    if linked is not sample and not (survey.dataset.panel or survey.dataset.expects):
        linked = linked.add_notes(
            NoteKind.LEAKAGE,
            "Cluster ids recur across periods, so each stays in one fold. If they are the same places, add "
            "dataset.panel=true, so that the prevalence's confidence interval allows for it.",
        )
    return link_households(linked, _find_household_ids(survey))


def _find_household_ids(survey: SurveyState) -> dict[str, np.ndarray]:
    """Return, by name, the integer codes of the id and text columns that have many values with a few rows each."""
    codebook, ids = survey.codebook, {}
    text_names = [
        name
        for name in survey.predictor_names
        if name in codebook.columns and codebook[name].text is not None
    ]
    for name in dict.fromkeys([*survey.recipe.id_columns, *text_names]):
        values = codebook[name].values if name in text_names else codebook.read_labels(name)
        labels = pd.Series(values[survey.row_mask])
        level_count = labels.nunique()
        if level_count >= MIN_HOUSEHOLD_COUNT and 1 < labels.count() / level_count < MAX_MEAN_HOUSEHOLD_SIZE:
            ids[name] = labels.cat.codes.to_numpy(int)
    return ids
