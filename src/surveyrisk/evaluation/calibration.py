"""Calibration: the agreement between predicted risks and observed prevalence.

Van Calster et al., "Calibration: the Achilles heel of predictive analytics". Intervals are linearised.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from surveyrisk.evaluation.linearization import count_distinct_rows, estimate_linearized
from surveyrisk.evaluation.scores import Estimate
from surveyrisk.stats.design import (
    CAUTION_THRESHOLD,
    SUPPRESSION_THRESHOLD,
    estimate_domain_means,
    estimate_prevalence,
)
from surveyrisk.stats.logistic import FitStatus, compute_log_odds, fit_logistic
from surveyrisk.training.predictions import OutOfFoldPredictions

UNDEFINED = Estimate(np.nan, np.nan, np.nan)


class Calibration(NamedTuple):
    intercept: Estimate
    """With the slope held at 1. Above 0, the risks are too low on average."""
    slope: Estimate
    """Of the outcome on the log odds of the risk. Below 1, the risks are too extreme."""


def estimate_calibration(risks: OutOfFoldPredictions) -> Calibration:
    """Return the calibration intercept and slope. The slope is undefined for constant or separating risks."""
    log_odds = logit(risks.risk.clip(1e-6, 1 - 1e-6))
    intercept = _estimate_last_coefficient(risks, np.empty((len(log_odds), 0)), offset=log_odds)
    if np.ptp(log_odds) <= 1e-9:
        return Calibration(intercept, UNDEFINED)
    centered = (log_odds - log_odds.mean())[:, None]
    return Calibration(intercept, _estimate_last_coefficient(risks, centered, chance=0))


def tabulate_calibration(risks: OutOfFoldPredictions, max_group_count: int = 10) -> pd.DataFrame:
    """Return `n, predicted, observed, low, high` for equally large groups of ascending risk, without small groups."""
    group_count = int(np.clip(count_distinct_rows(risks.index) // CAUTION_THRESHOLD, 1, max_group_count))
    cuts = np.unique(np.quantile(risks.risk, np.arange(1, group_count) / group_count))
    group = pd.Categorical(np.searchsorted(cuts, risks.risk))
    table = compare_observed_and_predicted(risks, group).drop(columns="domain")
    return table[table["n"] >= SUPPRESSION_THRESHOLD].reset_index(drop=True)


def compare_observed_and_predicted(risks: OutOfFoldPredictions, domain: pd.Categorical) -> pd.DataFrame:
    """Return `domain, n, predicted, observed, low, high`, given each prediction's `domain`. Nothing is suppressed."""
    observed = estimate_prevalence(risks.rows, domain)
    return pd.DataFrame(
        {
            "domain": observed["domain"],
            "n": [count_distinct_rows(risks.index[domain.codes == code]) for code in range(len(observed))],
            "predicted": estimate_domain_means(risks.risk, risks.rows, domain)["estimate"],
            "observed": observed["estimate"],
            "low": observed["low"],
            "high": observed["high"],
        }
    )


def _estimate_last_coefficient(
    risks: OutOfFoldPredictions,
    matrix: np.ndarray,
    offset: np.ndarray | None = None,
    chance: float | None = None,
) -> Estimate:
    """Return the last coefficient of a weighted logistic regression on `matrix`: the intercept, if it has no column.

    The estimate is undefined where the likelihood has no maximum.
    """
    y = risks.y
    fit = fit_logistic(matrix, y, risks.weight / risks.weight.mean(), offset=offset)
    if fit.status is not FitStatus.CONVERGED:
        return UNDEFINED
    influence = len(y) * (y - fit.risk) * compute_log_odds(matrix, np.linalg.inv(fit.information)[-1])
    return estimate_linearized(float(fit.coefficients[-1]), influence, risks, chance)
