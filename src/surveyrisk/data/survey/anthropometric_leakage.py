"""Columns that measure the child's size, and so leak an anthropometric outcome. Found by name and by value."""

import re

import numpy as np
import pandas as pd
from scipy.special import ndtri

from surveyrisk.data.coding.growth import GROWTH_COLUMNS
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.readers.cells import normalize_name
from surveyrisk.data.survey.state import SurveyState
from surveyrisk.errors import InputError, format_argument, format_names
from surveyrisk.stats.metrics import compute_metric

Z_SCORE_PATTERN = (
    r"(h|l|w|b|m)f?a ?z|wf?[hl] ?z|z ?(len|wei|[hlwb]fa|wf[hl]|bmi|ac|hc)|z ?scores?|h[wc]7[0-3]"
    r"|(height|length|weight|bmi) for (age|height|length)"
)
STATUS_PATTERN = (
    r"stunt\w*|wast(ed|ing)|(under|over)weight|ciaf\w*|(mal|under|des)nutri\w*|(mal|under)nourished|[gsm]am"
    r"|\w*muac\w*"
)
MEASUREMENT_PATTERN = r"flag\w*|o?edema|^(child )?(height|length|weight|bmi)( cm| kg)?$"
PARENT_PATTERN = re.compile(r"mother|matern|mom|father|parent|woman")
MAX_CORRELATION = 0.5
"""At a given age, MUAC correlates with the weight scores by 0.6 or more, and birth weight by about 0.3."""
MAX_CLASS_CORRELATION = 0.75
"""For a class against height or weight for age, on which the richest fifth can reach 0.6."""
MAX_DEVIATION = 1.2
"""Of the absolute standardised z-scores in one level, which average 0.8 among all children."""
MAX_LEVEL_COUNT = 6
MAX_AUROC = 0.8
"""An outcome that one z-score or MUAC predicts better than this is taken to be defined by measurements."""


def drop_size_measurements(survey: SurveyState, predictors: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    """Return `predictors` without those that measure the child, if the outcome `y` is anthropometric.

    Raise InputError if `dataset.predictors` names one.
    """
    dataset, leaks = survey.dataset, _find_size_measurements(survey, predictors, y)
    if leaks and dataset.predictors:
        raise InputError(
            f"predictor '{leaks[0]}' measures the child's size, so it leaks the outcome '{survey.recipe.outcome}'. "
            "Remove it from dataset.predictors, or add "
            f"{format_argument('dataset.allow', [*dataset.allow, leaks[0]])} if it is known before the outcome is."
        )
    if leaks:
        survey.add_notes(
            NoteKind.LEAKAGE,
            f"Left out for measuring the child's size, which leaks the outcome: {format_names(leaks)}. "
            "dataset.allow keeps one that is known beforehand.",
        )
    return predictors.drop(columns=leaks)


def _find_size_measurements(survey: SurveyState, predictors: pd.DataFrame, y: np.ndarray) -> list[str]:
    codebook, recipe, row_mask = survey.codebook, survey.recipe, survey.row_mask
    measurements = recipe.definitions.measurements
    outcome_inputs = recipe.definitions.list_dependencies([recipe.outcome])
    age = None
    if measurements and outcome_inputs & set(GROWTH_COLUMNS):
        scores = codebook.growth.filter(like="raw_").clip(-7, 7)
        age = codebook[measurements.age].number[row_mask]
    elif any(map(_is_anthropometric_name, outcome_inputs)) or _is_defined_by_measurements(y, predictors):
        names = [
            name
            for name in (*outcome_inputs, *predictors)
            if is_z_score_name(name) and name not in recipe.events
        ]
        scores = pd.DataFrame({name: codebook[name].number for name in names}, range(len(row_mask)))
    else:
        return []
    scores, allowed = scores[row_mask].reset_index(drop=True), set(map(normalize_name, survey.dataset.allow))
    return [
        str(name)
        for name, column in predictors.items()
        if normalize_name(str(name)) not in allowed and _is_size_measurement(column, scores, age)
    ]


def is_z_score_name(name: str) -> bool:
    return _matches_name(Z_SCORE_PATTERN, name)


def _is_anthropometric_name(name: str) -> bool:
    """Return whether `name` is that of a z-score, MUAC or a nutritional status."""
    return _matches_name(f"{Z_SCORE_PATTERN}|{STATUS_PATTERN}", name)


def _is_defined_by_measurements(y: np.ndarray, predictors: pd.DataFrame) -> bool:
    """Return whether an outcome is anthropometric by its values, whatever its name."""
    for name, column in predictors.items():
        if column.dtype != "category" and _is_anthropometric_name(str(name)):
            is_known = column.notna().to_numpy() & ~np.isnan(y)
            if min(np.bincount(y[is_known].astype(int), minlength=2)) >= 10:
                auroc = compute_metric(
                    "auroc", y[is_known], column.to_numpy()[is_known], np.ones(is_known.sum())
                )
                if max(auroc, 1 - auroc) > MAX_AUROC:
                    return True
    return False


def _is_size_measurement(column: pd.Series, scores: pd.DataFrame, age: np.ndarray | None) -> bool:
    """Return whether `column` is a measurement, z-score or flag of the child.

    `scores` has the children's z-scores, flagged ones included. Correlations are taken within deciles of `age`.
    """
    if _matches_name(f"{Z_SCORE_PATTERN}|{STATUS_PATTERN}|{MEASUREMENT_PATTERN}", str(column.name)):
        return True
    has_few_levels = column.nunique() <= MAX_LEVEL_COUNT
    if column.dtype == "category" and not has_few_levels:
        return False
    age_group = (
        np.zeros(len(column)) if age is None else np.ceil(pd.Series(age).rank(pct=True) * 10).fillna(0)
    )
    for name, score in scores.items():
        rows = pd.DataFrame({"x": column, "z": score, "age_group": age_group}).dropna()
        max_correlation = (
            MAX_CORRELATION
            if re.search("(?i)wf?[hl]_?z|z_?wf[hl]|for.(height|length)", str(name))
            else MAX_CLASS_CORRELATION
        )
        if _has_extreme_level(rows, max_correlation) if has_few_levels else _is_correlated(rows):
            return True
    return False


def _matches_name(pattern: str, name: str) -> bool:
    key = re.sub(r"[.-]", " ", normalize_name(name))
    return bool(re.search(rf"\b({pattern})\d*\b", key)) and not PARENT_PATTERN.search(key)


def _is_correlated(rows: pd.DataFrame) -> bool:
    ranks = rows[["x", "z"]].rank()
    x, z = (ranks - ranks.groupby(rows["age_group"]).transform("mean")).to_numpy().T
    if len(rows) < 10 or not x.any() or not z.any():
        return False
    return abs(np.corrcoef(x, z)[0, 1]) > max(MAX_CORRELATION, 4 / np.sqrt(len(rows)))


def _has_extreme_level(rows: pd.DataFrame, max_correlation: float) -> bool:
    """Return whether a level of `x` is a class or a flag derived from the z-score `z`.

    A class such as 'severe' is the tail of a variable that correlates with the score (biserial correlation). A flag
    selects children far from the mean on either side.
    """
    standardized = (rows["z"] - rows["z"].mean()) / (rows["z"].std() or np.nan)
    levels = standardized.groupby(rows["x"], observed=True)
    proportion, margin = levels.size() / len(rows), 2.5 / np.sqrt(levels.size())
    tail_mean = np.exp(-(ndtri(proportion) ** 2) / 2) / np.sqrt(2 * np.pi) / proportion
    is_class = levels.mean().abs() - margin > max_correlation * tail_mean
    deviation = standardized.abs().groupby(rows["x"], observed=True).mean()
    return bool((is_class | (deviation - margin > MAX_DEVIATION)).any())
