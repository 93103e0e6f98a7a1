"""The direction of a predictor's effect on a fitted model's risk."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from surveyrisk.config.knowledge import Declaration, Knowledge
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError, suggest_alternative
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.preprocessing.step import is_category

MAX_ROW_COUNT = 200
"""The maximum number of a fold's test rows that are predicted at each value."""
MAX_FOLD_COUNT = 5

Contrast = tuple[Any, Any]
"""Two values of a predictor, of which the second should have the higher risk."""


def build_contrasts(knowledge: Knowledge, sample: Sample) -> dict[str, Contrast]:
    """Return a contrast for each predictor that has a declared direction."""
    contrasts = {}
    for name, declaration in knowledge.select_declarations(list(sample.predictors), sample.event).items():
        if declaration.direction:
            try:
                contrasts[name] = _resolve_endpoints(sample.predictors[name], declaration)[
                    :: declaration.direction
                ]
            except InputError as error:
                if not declaration.optional:
                    raise InputError(f"knowledge.predictors.{name}.between: {error}") from None
    return contrasts


def _resolve_endpoints(column: pd.Series, declaration: Declaration) -> Any:
    """Return the declared `between` values; by default a number's quartiles, or the first and last category."""
    if not is_category(column):
        if declaration.between:
            endpoints = pd.to_numeric(list(declaration.between), errors="coerce")
            if np.isnan(endpoints).any():
                raise InputError("the predictor is numeric, so give two numbers.")
            return tuple(endpoints.astype(float))
        low, high = column.quantile([0.25, 0.75], interpolation="nearest")
        return (low, high) if low < high else (column.min(), column.max())
    levels = [str(level) for level in column.cat.remove_unused_categories().cat.categories]
    if not declaration.between:
        is_alphabetical = sorted(levels) == levels or sorted(levels, key=str.casefold) == levels
        if len(levels) > 2 and is_alphabetical and not levels[0][:1].isdigit():
            raise InputError(f"name two of the categories, which have no order: {', '.join(levels[:10])}.")
        return levels[0], levels[-1]
    level_by_spelling = {level.casefold(): level for level in levels} | {level: level for level in levels}
    for endpoint in declaration.between:
        if endpoint not in level_by_spelling and endpoint.casefold() not in level_by_spelling:
            raise InputError(f"there is no category '{endpoint}'. {suggest_alternative(endpoint, levels)}")
    return tuple(
        level_by_spelling.get(endpoint) or level_by_spelling[endpoint.casefold()]
        for endpoint in declaration.between
    )


def compute_effects(assessment: Assessment, contrasts: Mapping[str, Contrast]) -> pd.Series:
    """Return each predictor's change in mean risk when held-out rows get its contrast's second value for the first."""
    risks, changes = assessment.risks, []
    for fold_number, pipeline in list(assessment.pipelines.items())[:MAX_FOLD_COUNT]:
        rng = np.random.default_rng(assessment.seed)
        test_index = rng.permutation(risks.index[risks.fold == fold_number])[:MAX_ROW_COUNT]
        X = assessment.sample.predictors.iloc[np.tile(test_index, 2 * len(contrasts))].reset_index(drop=True)
        block = np.arange(len(X)) // len(test_index)
        for index, (name, (first, second)) in enumerate(contrasts.items()):
            X[name] = X[name].mask(block == 2 * index, first).mask(block == 2 * index + 1, second)
        risk = pipeline.predict_proba(X)[:, 1].reshape(len(contrasts), 2, len(test_index))
        changes.append(
            np.average(risk[:, 1] - risk[:, 0], axis=1, weights=assessment.sample.weight[test_index])
        )
    return pd.Series(np.mean(changes, axis=0), list(contrasts))
