"""A points model as tables for use on paper: its items in the survey's own terms, and the risk of each total."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from surveyrisk.data.privacy import RARE
from surveyrisk.data.sample import Sample
from surveyrisk.models.ensembles import Average, iter_components
from surveyrisk.models.points import Points
from surveyrisk.models.points_search import Condition
from surveyrisk.models.saved import SavedModel
from surveyrisk.preprocessing.binning import Binner, format_number
from surveyrisk.preprocessing.feature_union import FeatureUnion
from surveyrisk.preprocessing.step import Step, apply_steps
from surveyrisk.stats.design import estimate_prevalence, suppress_small_domains


@dataclass(frozen=True, eq=False)
class ScoreCard:
    items: pd.DataFrame
    """`item, predictor, condition, points, points_if_missing`: a row for each item, the most points first."""
    risks: pd.DataFrame
    """`score, risk, flagged, n, observed, low, high`: a row for each total. `observed` is the weighted prevalence in
    the `n` rows with that total, and is missing for too few rows."""


def is_points_model(model: SavedModel) -> bool:
    return all(isinstance(component.learner, Points) for component in iter_components(model.pipeline))


def create_score_card(model: SavedModel, sample: Sample) -> ScoreCard | None:
    """Return the card of `model`, with the prevalence in `sample`; None unless paper can reproduce its risks."""
    (steps, learner, _), *other_components = iter_components(model.pipeline)
    if other_components or not isinstance(learner, Points) or model.card.gives_scores:
        return None
    if any(step.keeps_rows or isinstance(step, FeatureUnion) for step in steps):
        return None
    missing_row = apply_steps(steps, pd.DataFrame(np.nan, [0], model.card.predictors))
    items = pd.DataFrame(
        {
            "item": np.arange(len(learner.points_)) + 1,
            "predictor": [condition.predictor for condition in learner.conditions_],
            "condition": [_describe_condition(condition, model, steps) for condition in learner.conditions_],
            "points": learner.points_,
            "points_if_missing": learner.compute_item_points(missing_row)[0],
        }
    )
    scores = np.arange(learner.points_.sum() + 1)
    row_scores = learner.compute_item_points(apply_steps(steps, sample.predictors)).sum(axis=1)
    observed = suppress_small_domains(
        estimate_prevalence(sample, pd.Categorical.from_codes(row_scores, scores))
    )
    risk = _apply_calibration(model.pipeline, learner.convert_scores(scores))
    risks = pd.DataFrame({"score": scores, "risk": risk, "flagged": risk > model.card.threshold})
    return ScoreCard(
        items, risks.join(observed[["n", "estimate", "low", "high"]]).rename(columns={"estimate": "observed"})
    )


def _apply_calibration(model: Any, learner_risk: np.ndarray) -> np.ndarray:
    """Return the risks of `model` given those of its only learner, which recalibration may have wrapped."""
    if isinstance(model, Pipeline):
        return _apply_calibration(model[-1], learner_risk)
    if isinstance(model, Average):
        (member,) = model.members.values()
        return model.combine_risks(_apply_calibration(member, learner_risk)[:, None])
    return learner_risk


def _describe_condition(condition: Condition, model: SavedModel, steps: Sequence[Step]) -> str:
    """Return the condition on the raw predictor, such as 'Age is under 20'."""
    name = condition.predictor
    label, levels = model.card.labels.get(name, name), model.encoder.levels_[name]
    if levels is not None:
        answers = pd.DataFrame(np.nan, range(len(levels)), model.card.predictors)
        answers[name] = levels
        return f"{label} is {_describe_levels(np.array(levels), condition.test_rows(apply_steps(steps, answers)))}"
    low, high = condition.low, condition.high
    if condition.levels is not None:
        binner = next(step for step in steps if isinstance(step, Binner))
        bins = [binner.get_bins(name)[level] for level in condition.levels]
        low, high = (bound if np.isfinite(bound) else None for bound in (bins[0][0], bins[-1][1]))
    return f"{label} is {_describe_range(low, high, condition.is_negated)}"


def _describe_levels(levels: np.ndarray, is_met: np.ndarray) -> str:
    if is_met.all() or not is_met.any():
        return "not missing" if is_met.all() else "missing"
    # The pooled rare level cannot be named on paper, so the other side is listed. Else the shorter side is.
    lists_unmet = (
        bool(is_met[levels == RARE].item()) if RARE in levels else is_met.sum() > (~is_met).sum() + 1
    )
    listed = [f"“{level}”" for level in levels[is_met != lists_unmet]]
    if lists_unmet:
        return f"not {listed[0]}" if len(listed) == 1 else f"none of {', '.join(listed)}"
    return " or ".join(listed)


def _describe_range(low: float | None, high: float | None, is_negated: bool) -> str:
    lower_bound, upper_bound = (high, low) if is_negated else (low, high)
    limits = [f"{format_number(lower_bound)} or more"] if lower_bound is not None else []
    limits += [f"under {format_number(upper_bound)}"] if upper_bound is not None else []
    if is_negated:
        return ", or ".join(reversed(limits)) or "missing"
    return ", but ".join(limits) or "not missing"
