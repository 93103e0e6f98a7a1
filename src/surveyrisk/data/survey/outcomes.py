"""Encode a survey's outcomes as 1 for the event and 0 otherwise."""

import numpy as np
import pandas as pd

from surveyrisk.data.coding.expressions import convert_to_condition, list_names
from surveyrisk.data.coding.outcomes import encode_event
from surveyrisk.data.survey.special_codes import check_condition
from surveyrisk.data.survey.state import SurveyState
from surveyrisk.errors import InputError


def build_outcomes(survey: SurveyState, every_outcome: bool) -> pd.DataFrame:
    """Return the outcomes of every row read, the main outcome first, and exclude the rows on which it is missing.

    With `every_outcome`, only the rows on which all outcomes are missing are excluded.
    """
    outcomes = _encode_outcomes(survey)
    y = outcomes.iloc[:, 0].to_numpy()
    is_known = ~np.isnan(y)
    if every_outcome and outcomes.shape[1] > 1 and is_known[survey.row_mask].any():
        survey.restrict_rows("with any outcome known", outcomes.notna().any(axis=1).to_numpy())
    else:
        survey.restrict_rows("with a known outcome", is_known)
    if np.ptp(events := y[survey.row_mask & is_known]) == 0:
        raise InputError(
            f"outcome '{survey.recipe.outcome}' has only one value: {'all' if events[0] else 'none'} of the "
            f"{len(events):,} rows have the event. Choose another outcome, or widen dataset.filter."
        )
    return outcomes


def _encode_outcomes(survey: SurveyState) -> pd.DataFrame:
    """Return the main outcome, and those of the recipe's other outcomes that this survey measured."""
    codebook, recipe, main_outcome = survey.codebook, survey.recipe, survey.recipe.outcome
    survey.require_variable(main_outcome)
    outcomes = {}
    if main_outcome not in recipe.events:
        outcomes[main_outcome], survey.labels[main_outcome] = encode_event(
            main_outcome, codebook[main_outcome], survey.row_mask, survey.dataset.positive
        )
    for name in sorted(recipe.events, key=lambda name: name != main_outcome):
        is_main, settings = name == main_outcome, survey.dataset.outcomes.get(name)
        among = settings.among if settings else None
        if not is_main and not all(map(survey.has_variable, [name, *list_names(among)])):
            continue
        event = convert_to_condition(codebook[name].number, recipe.events[name])
        check_condition(survey, recipe.events[name], survey.row_mask)
        if among:
            is_eligible = survey.evaluate_condition(among) if is_main else codebook.evaluate(among) == 1
            event = np.where(is_eligible, event, np.nan)
        if is_main or not np.isnan(event[survey.row_mask]).all():
            outcomes[name], survey.labels[name] = event, (settings.label if settings else None) or name
    return pd.DataFrame(outcomes)
