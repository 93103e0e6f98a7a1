"""The shift of log odds that makes their mean risk equal the weighted prevalence."""

import numpy as np

from surveyrisk.stats.folds import normalize_weights
from surveyrisk.stats.logistic import fit_logistic


def fit_intercept(log_odds: np.ndarray, y: np.ndarray, weight: np.ndarray) -> float:
    """Return the weighted maximum-likelihood intercept, with `log_odds` as the offset."""
    fit = fit_logistic(np.empty((len(y), 0)), y, normalize_weights(weight), offset=log_odds)
    return float(fit.coefficients[0])
