"""The predictors that a fitted pipeline's risks depend on."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from surveyrisk.models.serialization import find_kind


def list_used_predictors(pipeline: Pipeline) -> list[str]:
    """Return the encoder's predictors without those that a selector, a lasso, a tree or a points score left out.

    A model that uses none keeps them all: it still needs a column to count its rows by.
    """
    names = list(pipeline[0].levels_)
    used_names = _find_used_columns(pipeline, set(names))
    return [name for name in names if name in used_names] or names


def restrict_inputs(pipeline: Pipeline, predictors: Sequence[str]) -> Pipeline:
    """Return `pipeline` with an encoder that reads only `predictors`."""
    (name, encoder), *other_steps = pipeline.steps
    encoder = copy(encoder)
    encoder.unused_ = [predictor for predictor in encoder.levels_ if predictor not in predictors]
    return Pipeline([(name, encoder), *other_steps])


def _find_used_columns(model: Any, names: set[str]) -> set[str]:
    """Return those of `model`'s input columns `names` that it uses. Matching on kinds imports no learner's module."""
    match find_kind(model):
        case "pipeline":
            for _, step in model.steps[:-1]:
                if (kind := find_kind(step)) in ("mice_imputer", "feature_union"):
                    return names  # Their outputs mix all their inputs.
                if kind == "column_selector":
                    names = names.intersection(step.get_selected())
            return _find_used_columns(model[-1], names)
        case "average" | "vote" | "stack":
            return set().union(*(_find_used_columns(member, names) for member in model.members.values()))
        case "points":
            return {condition.predictor for condition in model.conditions_}
        case "linear" | "additive":
            return {model.one_hot_.columns_[index][0] for index in np.flatnonzero(model.fitted_[1:])}
        case "tree":
            tree = model.fitted_
            return {model.one_hot_.columns_[index][0] for index in tree.feature[tree.left_child >= 0]}
    return names
