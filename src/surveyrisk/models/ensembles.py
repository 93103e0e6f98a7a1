"""Ensembles of fitted models. Their weights are learned from the members' inner out-of-fold risks."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax
from sklearn.pipeline import Pipeline

from surveyrisk.models.estimator import Learner, RiskModel, clip_risk
from surveyrisk.preprocessing.step import Step
from surveyrisk.stats.metrics import compute_log_losses, compute_metric

CHANCE_GAIN = 2.0
"""The log likelihood that a search can gain without any signal, by choosing on the rows that score it."""
MIN_SHRINKAGE_FACTOR = 0.1
"""Above 0, so that a model without signal still ranks its rows."""
PRIOR_LOSS_SCALE = 0.03
"""In a stack, a member's prior weight falls by a factor of e for each such proportion of extra log loss."""


class Average(RiskModel):
    """The mean of the members' risks. A member is a model, or a pipeline that ends in one."""

    def __init__(self, members: dict[str, Any]) -> None:
        self.members = members

    def fit(self, risks: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Self:
        """Learn from out-of-fold `risks`, a column for each member."""
        self.weights_ = np.full(risks.shape[1], 1 / risks.shape[1])
        return self

    def combine_risks(self, risks: np.ndarray) -> np.ndarray:
        """Return the ensemble's risks from `risks`, which has a column for each member."""
        return (risks * self.weights_).sum(axis=1)

    def risk(self, X: pd.DataFrame) -> np.ndarray:
        return self.combine_risks(
            np.column_stack([member.predict_proba(X)[:, 1] for member in self.members.values()])
        )

    def count_parameters(self) -> int:
        return sum(component.learner.count_parameters() for component in iter_components(self))


class Vote(Average):
    """Each member weighted by its AUC: equation 1 of Hasan et al., "Associating measles vaccine uptake
    classification and its underlying factors using an ensemble of machine learning models"."""

    def fit(self, risks: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Self:
        aucs = np.array([compute_metric("auroc", y, risk, weight) for risk in risks.T]) + 1e-12
        self.weights_ = aucs / aucs.sum()
        return self


class Stack(Average):
    """A logistic regression on the members' log odds, with no negative weight.

    Out-of-fold risks from a weak signal barely distinguish the members, so a ridge penalty of `shrinkage`, set
    against the summed log loss, shrinks the weights towards prior weights. Those sum to 1, and are equal for members
    with equal log losses. A stack that barely beats the prevalence is then shrunk towards it.
    """

    def __init__(self, members: dict[str, Any], shrinkage: float = 30.0) -> None:
        self.members = members
        self.shrinkage = shrinkage

    def fit(self, risks: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Self:
        weight = weight * weight.sum() / (weight @ weight)  # Sums to the effective sample size.
        prior_log_odds = logit(np.average(y, weights=weight))
        design = np.column_stack([np.ones(len(y)), to_log_odds(risks) - prior_log_odds])
        losses = np.array([weight @ compute_log_losses(y, clip_risk(risk)) for risk in risks.T])
        prior_beta = np.append(0, softmax(-losses / losses.min() / PRIOR_LOSS_SCALE))

        def compute_objective(beta: np.ndarray) -> tuple[float, np.ndarray]:
            risk, deviation = expit(prior_log_odds + design @ beta), beta - prior_beta
            gradient = (weight * (risk - y)) @ design + self.shrinkage * deviation
            return weight @ compute_log_losses(y, risk) + self.shrinkage * deviation @ deviation / 2, gradient

        bounds = [(None, None)] + [(0, None)] * risks.shape[1]
        beta = minimize(compute_objective, prior_beta, jac=True, bounds=bounds).x
        beta *= compute_shrinkage_factor(y, expit(prior_log_odds + design @ beta), weight)
        self.weights_, self.intercept_ = beta[1:], float(beta[0] + prior_log_odds * (1 - beta[1:].sum()))
        return self

    def combine_risks(self, risks: np.ndarray) -> np.ndarray:
        return expit(self.intercept_ + (to_log_odds(risks) * self.weights_).sum(axis=1))


def compute_shrinkage_factor(y: np.ndarray, risk: np.ndarray, weight: np.ndarray) -> float:
    """Return the factor by which to shrink the log odds of the out-of-fold `risk` towards the prevalence's.

    It is `1 - CHANCE_GAIN / gain`, where `gain` is the log likelihood gained over the prevalence: a James-Stein
    factor with the likelihood ratio as its test statistic. `weight` must sum to the effective sample size.
    """
    prevalence = np.full(len(y), np.average(y, weights=weight))
    gain = weight @ (compute_log_losses(y, prevalence) - compute_log_losses(y, risk))
    return max(1 - CHANCE_GAIN / max(float(gain), CHANCE_GAIN), MIN_SHRINKAGE_FACTOR)


class Component(NamedTuple):
    """One fitted learner of a model."""

    steps: list[Step]
    """The fitted steps that lead to the learner."""
    learner: Learner
    weight: float
    """The learner's weight in the whole model."""


def iter_components(model: Any) -> Iterator[Component]:
    """Yield every fitted learner inside a pipeline or model."""
    if isinstance(model, Pipeline):
        steps = [step for _, step in model.steps[:-1]]
        yield from (
            component._replace(steps=steps + component.steps) for component in iter_components(model[-1])
        )
    elif isinstance(model, Average):
        for member, weight in zip(model.members.values(), model.weights_, strict=True):
            yield from (
                component._replace(weight=component.weight * float(weight))
                for component in iter_components(member)
            )
    else:
        yield Component([], model, 1.0)


def to_log_odds(risks: np.ndarray) -> np.ndarray:
    return logit(risks.clip(1e-6, 1 - 1e-6))
