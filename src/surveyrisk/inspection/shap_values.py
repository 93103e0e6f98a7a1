"""SHAP values of one fitted learner, in log odds.

Lundberg et al., "From local explanations to global understanding with explainable AI for trees".
"""

import numpy as np
import pandas as pd
from scipy.special import logit

from surveyrisk.models.boosters import Booster
from surveyrisk.models.ensembles import Component
from surveyrisk.models.forest import Forest
from surveyrisk.models.linear import Linear


def has_shap_values(component: Component) -> bool:
    """Return whether the learner is a booster, a forest or linear. LightGBM has no SHAP values for linear trees."""
    learner = component.learner
    return isinstance(learner, Booster | Linear) and not (learner.params or {}).get("linear_tree")


def compute_shap_values(component: Component, X: pd.DataFrame, weight: np.ndarray) -> pd.DataFrame:
    """Return a row for each row of `X`, and a column for each variable that reaches the learner.

    `weight` gives the mean of `X` from which a linear learner's contributions are measured.
    """
    for step in component.steps:
        X = step.transform(X)
    learner = component.learner
    if isinstance(learner, Linear):
        matrix = learner.one_hot_.transform(X)
        terms = (matrix - np.average(matrix, axis=0, weights=weight)) * learner.fitted_[1:]
        source_names = [name for name, _ in learner.one_hot_.columns_]
        return pd.DataFrame(terms.T, source_names).groupby(level=0, sort=False).sum().T
    assert isinstance(learner, Booster)
    values = learner.compute_shap_values(X)
    if isinstance(learner, Forest):
        # LightGBM sums a forest's contributions over its trees. They are on the probability scale, so each row's
        # are multiplied by the slope of the logit between the base risk and the row's risk.
        values = values / learner.booster.num_trees()
        risk = learner.risk(X)
        base_risk = (risk - values.sum(axis=1)).clip(1e-4, 1 - 1e-4) + 1e-9
        values = values * ((logit(risk) - logit(base_risk)) / (risk - base_risk))[:, None]
    return pd.DataFrame(values, columns=X.columns)
