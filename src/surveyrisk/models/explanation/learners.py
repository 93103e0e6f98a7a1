"""The explainer of each kind of learner."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from surveyrisk.models.explanation.attribution import (
    Attribution,
    Explainer,
    normalize_magnitudes,
    sum_by_source,
)
from surveyrisk.models.explanation.tree_paths import PathTable, ValuedTree, parse_lightgbm_trees
from surveyrisk.models.serialization import find_kind
from surveyrisk.preprocessing.encoding import to_float_matrix

MAX_TERM_DEVIATION = 10.0
"""In log odds. Naive Bayes can give a rare category a term of millions, which must not move the base."""
UNCLIPPED_KINDS = ("lightgbm", "xgboost", "linear", "additive")
"""The learners whose risks do not pass through `clip_risk`."""

type Terms = tuple[float, np.ndarray]
"""An intercept, and a column for each term of the log odds."""


def create_learner_explainer(learner: Any, reference: pd.DataFrame) -> Explainer:
    """Return the explainer of `learner`. `reference` resembles its training rows; trees hold their own weights."""
    explain_rows = _create_unclipped_explainer(learner, reference)
    if find_kind(learner) in UNCLIPPED_KINDS:
        return explain_rows
    return lambda X: explain_rows(X).clip_prediction()


def _create_unclipped_explainer(learner: Any, reference: pd.DataFrame) -> Explainer:
    match find_kind(learner):
        case "lightgbm":
            explain_sum, scale = _explain_lightgbm(learner), (learner.params or {}).get("sigmoid", 1)
            return lambda X: explain_sum(X).apply_link(lambda total: scale * total)._replace(is_log_odds=True)
        case "forest":
            explain_sum, tree_count = _explain_lightgbm(learner), learner.booster.num_trees()
            return lambda X: explain_sum(X).apply_link(lambda total: learner.prevalence_ + total / tree_count)
        case "xgboost":
            return _explain_xgboost(learner)
        case "tree":
            return _explain_tree(learner)
        case "network":
            return _explain_network(learner, reference)
        case "linear" | "additive":
            intercept, slopes = learner.fitted_[0], learner.fitted_[1:]
            return _explain_one_hot_terms(learner, lambda matrix: (intercept, matrix * slopes), reference)
        case "gaussian_bayes" | "bernoulli_bayes":
            return _explain_one_hot_terms(learner, partial(learner.compute_terms, learner.fitted_), reference)
        case "categorical_bayes":
            return _explain_terms(
                lambda X: (learner.prior_log_odds_, learner.compute_log_ratios(X).T),
                list(learner.log_ratios_),
                reference,
            )
        case "points":
            return _explain_terms(
                lambda X: (learner.intercept_, learner.slope_ * learner.compute_item_points(X)),
                [condition.predictor for condition in learner.conditions_],
                reference,
            )
    raise TypeError(f"{type(learner).__name__} has no explainer. Add one to {__name__}.")


def _explain_terms(
    compute_terms: Callable[[pd.DataFrame], Terms], sources: Sequence[str], reference: pd.DataFrame
) -> Explainer:
    """Return the explainer of log odds that are a sum: each term's difference from its mean is its SHAP value."""
    intercept, values = compute_terms(reference)
    terms = sum_by_source(values, sources)
    medians = terms.median()
    means = medians + (terms - medians).clip(-MAX_TERM_DEVIATION, MAX_TERM_DEVIATION).mean()
    base = intercept + means.sum()
    return lambda X: Attribution(base, sum_by_source(compute_terms(X)[1], sources) - means, is_log_odds=True)


def _explain_one_hot_terms(
    learner: Any, compute_terms: Callable[[np.ndarray], Terms], reference: pd.DataFrame
) -> Explainer:
    return _explain_terms(
        lambda X: compute_terms(learner.one_hot_.transform(X)), _list_sources(learner), reference
    )


def _explain_network(learner: Any, reference: pd.DataFrame) -> Explainer:
    """Return the explainer by DeepLIFT's rescale rule, against the mean input (Shrikumar, Greenside and Kundaje,
    "Learning important features through propagating activation differences")."""
    *hidden_layers, output_layer = learner.fitted_
    mean_input = learner.one_hot_.transform(reference).mean(axis=0, dtype=float)

    def explain_rows(X: pd.DataFrame) -> Attribution:
        matrix = learner.one_hot_.transform(X)
        activations, slopes = np.vstack([mean_input, matrix]), []
        for layer in hidden_layers:
            sums = activations @ layer[:-1] + layer[-1]
            activations, changes = np.maximum(sums, 0), sums[1:] - sums[0]
            slopes.append((activations[1:] - activations[0]) / np.where(changes, changes, 1))
        multipliers = output_layer[:-1].T
        for layer, slope in zip(reversed(hidden_layers), reversed(slopes), strict=True):
            multipliers = (multipliers * slope) @ layer[:-1].T
        base = (activations[0] @ output_layer[:-1] + output_layer[-1]).item()
        contributions = sum_by_source((matrix - mean_input) * multipliers, _list_sources(learner))
        return Attribution(base, contributions, is_log_odds=True)

    return explain_rows


def _explain_tree(learner: Any) -> Explainer:
    tree, sources = learner.fitted_, _list_sources(learner)
    paths = PathTable([ValuedTree.from_decision_tree(tree, tree.class_proportions[:, 0, 1])], len(sources))

    def explain_rows(X: pd.DataFrame) -> Attribution:
        values = paths.sum_contributions(tree.find_leaves(learner.one_hot_.transform(X))[:, None])
        return Attribution(paths.base, sum_by_source(values, sources))

    return explain_rows


def _explain_lightgbm(learner: Any) -> Explainer:
    """Return the explainer of the sum of the learner's trees."""
    text, booster = learner.trees_.tobytes().decode(), learner.booster
    trees = parse_lightgbm_trees(text)
    paths = PathTable(trees, len(learner.columns_))
    split_counts = np.array([len(tree.value) // 2 for tree in trees])

    def explain_rows(X: pd.DataFrame) -> Attribution:
        matrix = to_float_matrix(X)
        values = paths.sum_contributions(
            booster.predict(matrix, pred_leaf=True, num_threads=1) + split_counts
        )
        if (learner.params or {}).get("linear_tree"):
            # What the leaves' regressions add to their constant values is shared in proportion to the paths.
            remainders = (
                booster.predict(matrix, raw_score=True, num_threads=1) - paths.base - values.sum(axis=1)
            )
            values += remainders[:, None] * normalize_magnitudes(values)
        return Attribution(paths.base, pd.DataFrame(values, columns=X.columns))

    return explain_rows


def _explain_xgboost(learner: Any) -> Explainer:
    from xgboost import DMatrix  # Slow to import, and only this kind needs it.

    booster = learner.booster

    def explain_rows(X: pd.DataFrame) -> Attribution:
        matrix = DMatrix(
            to_float_matrix(X), feature_types=booster.feature_types, enable_categorical=True, nthread=1
        )
        # XGBoost's "approximate" contributions are path attributions. The last column is the base.
        values = booster.predict(matrix, pred_contribs=True, approx_contribs=True, validate_features=False)
        contributions = pd.DataFrame(values[:, :-1], columns=X.columns, dtype=float)
        return Attribution(float(values[0, -1]), contributions, is_log_odds=True)

    return explain_rows


def _list_sources(learner: Any) -> Sequence[str]:
    """Return the predictor behind each column of the learner's one-hot matrix."""
    return [name for name, _ in learner.one_hot_.columns_]
