"""Permutation, Gini and SHAP importance by source variable. A row is explained by the pipeline that held it out.

The work is capped by counts and never by elapsed time, so that a seed always gives the same estimates.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from surveyrisk.data.sample import Sample
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.linearization import estimate_linearized
from surveyrisk.evaluation.subgroups import group_values
from surveyrisk.inspection.shap_values import compute_shap_values, has_shap_values
from surveyrisk.models.classical import Tree
from surveyrisk.models.ensembles import iter_components
from surveyrisk.models.forest import Forest
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD
from surveyrisk.stats.metrics import compute_log_losses
from surveyrisk.training.predictions import OutOfFoldPredictions

PREDICTION_BUDGET = 80_000
MAX_BATCH_CELLS = 20_000_000
SHAP_BUDGET = 4_000_000
"""Rows times leaves, to which the time of TreeSHAP is proportional."""
SURROGATE_FOREST_ROWS = 6_000
SURROGATE_FOREST_PARAMS = {
    "rounds": 40,
    "num_leaves": 64,
    "min_data_in_leaf": 10,
    "feature_fraction_bynode": 0.3,
    "bagging_fraction": 0.632,
    "bagging_freq": 1,
}


class Importance(NamedTuple):
    table: pd.DataFrame
    """Indexed by variable, the most important first."""
    row_count: int
    """The number of rows that it was measured on."""
    model_proportion: float = 1.0
    """The proportion of the model, by ensemble weight, that it describes."""


def compute_permutation_importance(
    assessment: Assessment, predictions: int = PREDICTION_BUDGET
) -> Importance:
    """Return the loss when each predictor takes the value of another held-out row (Breiman, "Random forests").

    The columns are the rise in `log_loss` with its `low` and `high`, and the fall in `accuracy` at a threshold of
    0.5 with its `accuracy_low` and `accuracy_high`. `predictions` caps rows times predictors times repeats.
    """
    candidate, held_out = assessment.candidate, assessment.risks
    names = candidate.predictors or list(assessment.sample.predictors)
    is_slow = bool(candidate.features) or candidate.impute.kind == "mice"
    max_rows = max(predictions // len(names) // (5 if is_slow else 1), 200)
    rng = np.random.default_rng(assessment.seed)
    subsample = _subsample_rows(held_out, max_rows, rng, balanced=True)
    repeat_count = int(np.clip(max_rows // len(subsample.index), 1, 5))
    permuted_risks = np.empty((len(names), repeat_count, len(subsample.index)))
    for fold in np.unique(subsample.fold):
        fold_mask, donor_pool = subsample.fold == fold, held_out.select_entries(held_out.fold == fold)
        shape = (len(names), repeat_count, fold_mask.sum())
        donors = rng.choice(donor_pool.index, shape, p=donor_pool.weight / donor_pool.weight.sum())
        pipeline = assessment.pipelines[fold]
        permuted_risks[..., fold_mask] = _predict_permuted(
            pipeline, subsample.select_entries(fold_mask), names, donors
        )

    def estimate_increase(permuted_losses: np.ndarray, losses: np.ndarray) -> tuple[float, ...]:
        increase = (permuted_losses - losses).mean(axis=0)
        return estimate_linearized(np.average(increase, weights=subsample.weight), increase, subsample)

    y = subsample.y
    log_losses, errors = compute_log_losses(y, subsample.risk), _compute_errors(y, subsample.risk)
    records = [
        (
            *estimate_increase(compute_log_losses(y, risk), log_losses),
            *estimate_increase(_compute_errors(y, risk), errors),
        )
        for risk in permuted_risks
    ]
    table = pd.DataFrame(
        records, names, ["log_loss", "low", "high", "accuracy", "accuracy_low", "accuracy_high"]
    )
    return Importance(table.sort_values("log_loss", ascending=False, kind="stable"), len(subsample.index))


def compute_gini_importance(assessment: Assessment) -> Importance:
    """Return each variable's proportion of the decrease in Gini impurity, as `gini`.

    It is the model's own if that is a forest or a tree. Otherwise a small surrogate forest is fitted, and
    `model_proportion` is 0.
    """
    pipelines = list(assessment.pipelines.values())[:10]
    learners = [component.learner for pipeline in pipelines for component in iter_components(pipeline)]
    if all(isinstance(learner, Forest | Tree) for learner in learners):
        gains = pd.concat(map(_compute_gini_gains, learners))
        row_count, model_proportion = len(assessment.sample), 1.0
    else:
        rng = np.random.default_rng(assessment.seed)
        subsample = _subsample_rows(assessment.risks, SURROGATE_FOREST_ROWS, rng, balanced=True)
        X = _take_predictors(subsample.sample, subsample.index)[
            assessment.candidate.predictors or slice(None)
        ]
        gains, row_count, model_proportion = pd.Series(0.0, X.columns), len(X), 0.0
        if np.ptp(subsample.y) and row_count >= SUPPRESSION_THRESHOLD:
            forest = Forest(SURROGATE_FOREST_PARAMS, assessment.seed)
            gains = _compute_gini_gains(
                forest.fit(X, subsample.y, subsample.weight / subsample.weight.mean())
            )
    totals = gains.groupby(level=0, sort=False).sum().sort_values(ascending=False, kind="stable")
    return Importance((totals / (totals.sum() or np.nan)).to_frame("gini"), row_count, model_proportion)


def compute_shap_importance(assessment: Assessment) -> Importance | None:
    """Return SHAP importance from the model's boosters, forests and linear members; None if it has none.

    `shap` is the mean absolute contribution to the log odds. `lowers` and `raises` are the groups of rows with the
    lowest and the highest mean contribution, which are `lowest` and `highest`.
    """
    first_pipeline = next(iter(assessment.pipelines.values()))
    leaf_count = sum(
        component.learner.count_parameters()
        for component in filter(has_shap_values, iter_components(first_pipeline))
    )
    if not leaf_count:
        return None
    max_rows = int(np.clip(SHAP_BUDGET // leaf_count, 200, 3000))
    subsample = _subsample_rows(
        assessment.risks, max_rows, np.random.default_rng(assessment.seed), balanced=False
    )
    weighted_values, model_proportions = [], []
    for fold in np.unique(subsample.fold):
        fold_index = np.flatnonzero(subsample.fold == fold)
        X, weight = (
            _take_predictors(subsample.sample, subsample.index[fold_index]),
            subsample.weight[fold_index],
        )
        components = list(iter_components(assessment.pipelines[fold]))
        explained = list(filter(has_shap_values, components))
        total_weight = sum(component.weight for component in components) or 1
        model_proportions.append(sum(component.weight for component in explained) / total_weight)
        weighted_values += [
            component.weight * compute_shap_values(component, X, weight).set_axis(fold_index)
            for component in explained
        ]
    shap_values = pd.concat(weighted_values).groupby(level=0).sum()
    records = [
        {
            "shap": np.average(column.abs(), weights=subsample.weight),
            **_find_direction(str(name), column, subsample),
        }
        for name, column in shap_values.items()
    ]
    table = pd.DataFrame(records, list(shap_values), ["shap", "lowers", "lowest", "raises", "highest"])
    table = table.sort_values("shap", ascending=False, kind="stable")
    return Importance(table, len(shap_values), float(np.mean(model_proportions)))


def _subsample_rows(
    predictions: OutOfFoldPredictions, max_rows: int, rng: np.random.Generator, balanced: bool
) -> OutOfFoldPredictions:
    """Return the predictions of at most about `max_rows` distinct rows, reweighted to represent all rows.

    Rows are drawn in proportion to their weight and, if `balanced`, to the rarity of their outcome.
    """
    predictions = predictions.select_entries(~pd.Index(predictions.index).duplicated())
    if len(predictions.index) <= max_rows:
        return predictions
    size = predictions.weight
    if balanced:
        outcome = predictions.y.astype(int)
        size = size / np.sqrt(np.bincount(outcome, size))[outcome]
    inclusion_probability = np.minimum(max_rows * size / size.sum(), 1)
    weight = predictions.sample.weight.astype(float)
    weight[predictions.index] /= inclusion_probability
    reweighted = replace(predictions, sample=replace(predictions.sample, weight=weight))
    return reweighted.select_entries(rng.random(len(inclusion_probability)) < inclusion_probability)


def _take_predictors(sample: Sample, index: np.ndarray) -> pd.DataFrame:
    return sample.predictors.iloc[index].reset_index(drop=True)


def _compute_errors(y: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """Return the zero-one loss of each prediction at a threshold of 0.5."""
    return ((risk > 0.5) != y).astype(float)


def _predict_permuted(
    pipeline: Pipeline, predictions: OutOfFoldPredictions, names: list[str], donors: np.ndarray
) -> np.ndarray:
    """Return each row's risk when one predictor is copied from a donor row.

    `donors` holds sample row indices. It and the result have shape (predictors, repeats, rows).
    """
    columns = [predictions.sample.predictors[name].array for name in names]
    codes = [np.asarray(getattr(column, "codes", column)) for column in columns]
    # The row's own value, then each repeat's. Only the first occurrence of a donated value needs a prediction.
    values = np.array(
        [
            code[np.vstack([predictions.index, donor_index])]
            for code, donor_index in zip(codes, donors, strict=True)
        ]
    )
    is_equal = (values[:, 1:, None] == values[:, None]) | (
        np.isnan(values[:, 1:, None]) & np.isnan(values[:, None])
    )
    first_occurrence = is_equal.argmax(axis=2)
    is_new = first_occurrence == np.arange(1, values.shape[1])[:, None]
    permuted_column, _, position = np.nonzero(is_new)
    recipient_rows, donor_rows = predictions.index[position], donors[is_new]
    new_risks, batch_size = np.empty(len(recipient_rows)), max(MAX_BATCH_CELLS // len(names), 1)
    for start in range(0, len(recipient_rows), batch_size):
        batch = slice(start, start + batch_size)
        X = {
            name: columns[index][
                np.where(permuted_column[batch] == index, donor_rows[batch], recipient_rows[batch])
            ]
            for index, name in enumerate(names)
        }
        new_risks[batch] = pipeline.predict_proba(pd.DataFrame(X, copy=False))[:, 1]
    risks = np.broadcast_to(predictions.risk, values.shape).copy()
    risks[:, 1:][is_new] = new_risks
    return np.take_along_axis(risks, first_occurrence, axis=1)


def _compute_gini_gains(learner: Any) -> pd.Series:
    """Return a forest's or tree's impurity decrease, summing to 1 and indexed by source variable with repeats."""
    if isinstance(learner, Forest):
        gains = learner.compute_gains()
    else:
        source_names = [name for name, _ in learner.one_hot_.columns_]
        gains = pd.Series(learner.fitted_.sum_impurity_decrease(len(source_names)), source_names)
    return gains / (gains.sum() or 1)


def _find_direction(name: str, shap_values: pd.Series, subsample: OutOfFoldPredictions) -> dict[str, Any]:
    """Return `lowers, lowest, raises, highest` for one predictor; empty without two groups large enough to show."""
    if name not in subsample.sample.predictors or not shap_values.any():
        return {}
    groups = group_values(subsample.sample.predictors[name])
    labels = [*map(str, groups.categories), "(blank)"]
    sample_codes = groups.codes.astype(int) % len(labels)
    codes = sample_codes[subsample.index]
    is_large = np.bincount(sample_codes, minlength=len(labels)) >= SUPPRESSION_THRESHOLD
    is_large[-1] &= (
        np.mean(groups.isna()) >= 0.1
    )  # A few missing values would hide the direction of the others.
    eligible = np.flatnonzero(is_large & (np.bincount(codes, minlength=len(labels)) >= 5))
    if len(eligible) < 2:
        return {}
    weight = subsample.weight
    means = np.bincount(codes, weight * shap_values)[eligible] / np.bincount(codes, weight)[eligible]
    lowers, raises = labels[eligible[means.argmin()]], labels[eligible[means.argmax()]]
    return {"lowers": lowers, "lowest": means.min(), "raises": raises, "highest": means.max()}
