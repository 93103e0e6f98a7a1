"""Logistic regression, with a ridge, lasso or elastic-net penalty."""

import numpy as np
from scipy.special import expit

from surveyrisk.config.model import Params
from surveyrisk.models.dense import Dense
from surveyrisk.stats.logistic import compute_log_odds, fit_penalized_logistic


class Linear(Dense):
    """Fitted state is one array: the intercept, then a coefficient for each one-hot column."""

    parameter_names = frozenset({"penalty", "l1_ratio"})

    def count_parameters(self) -> int:
        return int(np.count_nonzero(self.fitted_))

    def _fit_state(self, params: Params, matrix: np.ndarray, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
        return fit_penalized_logistic(matrix, y, weight, **params)

    def _predict_risk(self, fitted: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return expit(compute_log_odds(matrix, fitted))


class Additive(Linear):
    """A linear model in which each numeric predictor is a linear spline, whose segments the penalty shrinks."""

    numbers = "ramps"
