"""Select the rows of the study population."""

import numpy as np

from surveyrisk.data.coding.growth import list_growth_inputs
from surveyrisk.data.survey.special_codes import check_condition, mask_special_codes
from surveyrisk.data.survey.state import SurveyState


def select_rows(survey: SurveyState) -> np.ndarray:
    """Exclude the rows outside `dataset.population` and `dataset.filter`.

    Return a mask of the rows that pass the filter, in the population or not. With no filter, it is the population.
    """
    dataset = survey.dataset
    if measurements := survey.recipe.definitions.measurements:
        # The conditions may use z-scores, which must not be computed from a code such as 999.9.
        mask_special_codes(survey, list_growth_inputs(measurements))
    if dataset.population:
        _apply_condition(survey, dataset.who, dataset.population)
    if dataset.filter:
        return _apply_condition(survey, f"with {dataset.filter}", dataset.filter)
    return survey.row_mask


def _apply_condition(survey: SurveyState, step: str, condition: str) -> np.ndarray:
    row_mask = survey.evaluate_condition(condition)
    check_condition(survey, condition)
    survey.restrict_rows(step, row_mask, record_unchanged=True)
    return row_mask
