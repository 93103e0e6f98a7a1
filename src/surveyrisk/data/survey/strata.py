"""Select and check a survey's strata."""

import re
from difflib import get_close_matches

import numpy as np
import pandas as pd

from surveyrisk.config.table import SurveyStrata
from surveyrisk.data.clusters import cross_codes
from surveyrisk.data.coding.codebook import Codebook
from surveyrisk.data.readers.cells import normalize_value
from surveyrisk.errors import InputError, format_argument


def select_strata(codebook: Codebook, settings: SurveyStrata) -> tuple[np.ndarray, list[str]]:
    """Return each row's stratum code (-1 if missing) by the rule of its survey, and the columns of each rule used."""
    survey = codebook[settings.survey].values
    survey_codes, surveys = pd.factorize(pd.Series(survey), use_na_sentinel=False)
    rules = {normalize_value(name): rule for rule, names in settings.columns.items() for name in names}
    strata, sources = np.full(len(survey), -1), []
    for index, name in enumerate(surveys):
        if name in settings.undocumented:
            raise InputError(
                f"the strata of survey {name} ({settings.survey}) depend on its year or on a country's own column. "
                f"See its final report, and name them as in {format_argument('dataset.stratum', ['v024', 'v025'])}."
            )
        row_mask = survey_codes == index
        columns = rules.get(normalize_value(str(name)), settings.variable).split(" x ")
        for column in columns:
            if codebook[column].is_missing[row_mask].all():
                absent_column = codebook.find_absent_column(column, codebook.tables[0])
                raise InputError(
                    f"the strata are {' x '.join(columns)}, but '{absent_column}' is absent or has no values. "
                    "Add it, or name other columns in dataset.stratum."
                )
        codes = cross_codes(row_mask.sum(), *(codebook[column].values[row_mask] for column in columns))
        is_missing = np.any([codebook[column].is_missing[row_mask] for column in columns], axis=0)
        strata[row_mask] = np.where(is_missing, -1, strata.max() + 1 + codes)
        sources.append(" x ".join(map(codebook.get_source, columns)))
    return strata, list(dict.fromkeys(sources))


def check_singleton_strata(
    codebook: Codebook, name: str, is_sampled: np.ndarray, cluster: np.ndarray | None
) -> list[str]:
    """Return notes on the first five strata of the variable `name` that have one row.

    Raise InputError if one looks like a misspelling of another, or its row's cluster otherwise lies in one other
    stratum.
    """
    strata = codebook[name].text
    assert strata is not None
    counts = pd.Series(strata[is_sampled]).value_counts()
    if counts[counts > 0].median() < 5:
        return []  # Strata of one row are then part of the design.
    labels_by_key = {re.sub(r"\W", "", normalize_value(label)): label for label in counts.index[counts > 1]}
    notes = []
    for label in counts.index[counts == 1]:
        row = int(np.argmax(is_sampled & (strata == label)))
        key = re.sub(r"\W", "", normalize_value(label))
        same_digits = [other for other in labels_by_key if re.findall(r"\d", other) == re.findall(r"\d", key)]
        similar = [labels_by_key[other] for other in get_close_matches(key, same_digits, n=1, cutoff=0.8)]
        if not similar and cluster is not None:
            others = set(strata[is_sampled & (cluster == cluster[row])]) - {label}
            similar = list(others) if len(others) == 1 else []
        if similar:
            raise InputError(
                f"stratum '{label}' in column '{codebook.get_source(name)}' has one row ({codebook.locate_row(row)}), "
                f"and may be a mistake for '{similar[0]}'.\nCorrect it, or map it with "
                f"{format_argument(f'dataset.variables.{name}.rename', [f'{label}={similar[0]}'])}."
            )
        notes.append(
            f"The stratum of {codebook.locate_row(row)} has no other row. Check '{codebook.get_source(name)}' there."
        )
    return notes[:5]
