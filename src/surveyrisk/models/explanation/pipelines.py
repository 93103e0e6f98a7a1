"""The explainer of a whole fitted pipeline: its steps, ensembles and derived features."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from surveyrisk.models.ensembles import Average, Stack
from surveyrisk.models.explanation.attribution import (
    Attribution,
    Explainer,
    normalize_magnitudes,
    sum_by_source,
)
from surveyrisk.models.explanation.learners import create_learner_explainer
from surveyrisk.models.explanation.tree_paths import PathTable, ValuedTree
from surveyrisk.models.serialization import find_kind
from surveyrisk.preprocessing.encoding import to_float_matrix
from surveyrisk.preprocessing.feature_union import FeatureUnion

type Influences = Callable[[pd.DataFrame], list[pd.DataFrame]]
"""Returns, for each column that a step derives, how far each input column moves it in each row."""


def create_explainer(model: Any, reference: pd.DataFrame) -> Explainer:
    """Return a function from `model`'s input rows to their attribution. `reference` resembles its training rows."""
    if isinstance(model, Pipeline):
        return _explain_steps([step for _, step in model.steps[:-1]], model[-1], reference)
    if isinstance(model, Average):
        return _explain_ensemble(model, reference)
    return create_learner_explainer(model, reference)


def _explain_ensemble(ensemble: Average, reference: pd.DataFrame) -> Explainer:
    explainers = [create_explainer(member, reference) for member in ensemble.members.values()]

    def explain_rows(X: pd.DataFrame) -> Attribution:
        base, total = 0.0, pd.DataFrame(0.0, range(len(X)), X.columns)
        for explain_member, weight in zip(explainers, ensemble.weights_, strict=True):
            member = explain_member(X)
            member = member.convert_to_log_odds() if isinstance(ensemble, Stack) else member.convert_to_risk()
            base += weight * member.base
            total += weight * member.contributions.reindex(columns=X.columns, fill_value=0.0)
        if isinstance(ensemble, Stack):
            return Attribution(ensemble.intercept_ + base, total, is_log_odds=True)
        return Attribution(base, total)

    return explain_rows


def _explain_steps(steps: list[Any], model: Any, reference: pd.DataFrame) -> Explainer:
    """Return the explainer of `model` after `steps`. An imputed or binned column stands for its predictor."""
    if not steps:
        return create_explainer(model, reference)
    step, *later_steps = steps
    explain_output = _explain_steps(later_steps, model, step.transform(reference))
    if isinstance(step, FeatureUnion):
        return _explain_features(step, explain_output, reference)
    return lambda X: explain_output(step.transform(X))


def _explain_features(union: FeatureUnion, explain_output: Explainer, reference: pd.DataFrame) -> Explainer:
    """Return an explainer that shares each derived column's contribution among the predictors, in proportion to how
    far each moves that column."""
    tracers = [
        _trace_clusters(step) if find_kind(step) == "hdbscan" else _trace_forest(step, reference.shape[1])
        for step in union.steps.values()
    ]

    def explain_rows(X: pd.DataFrame) -> Attribution:
        output = union.transform(X)
        attribution = explain_output(output)
        values = attribution.contributions.reindex(columns=output.columns, fill_value=0.0).to_numpy()
        total = pd.DataFrame(values[:, : X.shape[1]], columns=X.columns)
        influences = [influence for trace_inputs in tracers for influence in trace_inputs(X)]
        for derived, influence in zip(values[:, X.shape[1] :].T, influences, strict=True):
            total[influence.columns] += derived[:, None] * normalize_magnitudes(influence.to_numpy())
        return attribution._replace(contributions=total)

    return explain_rows


def _trace_clusters(step: Any) -> Influences:
    """Return the influences on a row's cluster and strength: each predictor's term of the row's squared distance from
    the centre, in the space that was clustered."""
    space = step.space_
    sources = [name for name, level in space.one_hot_.columns_ if level != ""]

    def trace_inputs(X: pd.DataFrame) -> list[pd.DataFrame]:
        deviations = space.compute_ranks(X) - space.center_
        return 2 * [sum_by_source(deviations * (deviations @ space.axes_ @ space.axes_.T), sources)]

    return trace_inputs


def _trace_forest(step: Any, column_count: int) -> Influences:
    """Return the influences on an unsupervised forest's coordinates, which are sums over its trees' leaves."""
    tree_loadings = np.split(step.loadings_, np.cumsum([tree.node_count for tree in step.trees_[:-1]]))
    tables = [
        PathTable(
            [
                ValuedTree.from_decision_tree(tree, loadings[:, coordinate])
                for tree, loadings in zip(step.trees_, tree_loadings, strict=True)
            ],
            column_count,
        )
        for coordinate in range(step.loadings_.shape[1])
    ]

    def trace_inputs(X: pd.DataFrame) -> list[pd.DataFrame]:
        matrix = to_float_matrix(X)
        leaves = np.column_stack([tree.find_leaves(matrix) for tree in step.trees_])
        return [pd.DataFrame(table.sum_contributions(leaves), columns=X.columns) for table in tables]

    return trace_inputs
