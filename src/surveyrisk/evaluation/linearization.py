"""Design-based intervals from each prediction's influence on a statistic: one pass, where a bootstrap takes 500.

Deville, "Variance estimation for complex statistics and estimators: linearization and residual techniques".
"""

import numpy as np
from scipy.special import expit, logit, stdtrit

from surveyrisk.evaluation.interval_correction import correct_for_shared_training
from surveyrisk.evaluation.scores import Estimate
from surveyrisk.stats.design import count_degrees_of_freedom, estimate_total_covariance
from surveyrisk.training.predictions import OutOfFoldPredictions


def estimate_linearized(
    value: float, influence: np.ndarray, risks: OutOfFoldPredictions, chance: float | None = None
) -> Estimate:
    """Return `value` with the 95% interval of a statistic whose error is about the weighted mean of `influence`.

    `chance` is the statistic's value for an uninformative model. If given, the interval is widened for shared
    training rows, as the metrics' are, when `value` is near it.
    """
    weight, design = risks.weight / risks.weight.sum(), risks.design
    totals = np.bincount(
        risks.cluster, weight * (influence - weight @ influence), len(design.cluster_stratum)
    )
    se = np.sqrt(np.maximum(estimate_total_covariance(totals[:, None], design).item(), 0))
    if chance is not None:
        se *= correct_for_shared_training(value - chance, np.array([-se, se]))
    df = count_degrees_of_freedom(design, risks.index)
    margin = float(stdtrit(df, 0.975) * se) if se > 1e-12 else np.nan
    return Estimate(value, value - margin, value + margin)


def estimate_proportion(
    value: float, influence: np.ndarray, risks: OutOfFoldPredictions, chance: float
) -> Estimate:
    """Return `estimate_linearized` on the logit scale, which keeps the interval between 0 and 1."""
    if not 1e-9 < value < 1 - 1e-9:
        return Estimate(value, np.nan, np.nan)
    _, low, high = estimate_linearized(logit(value), influence / (value * (1 - value)), risks, logit(chance))
    return Estimate(value, float(expit(low)), float(expit(high)))


def count_distinct_rows(index: np.ndarray) -> int:
    """Return the number of distinct rows in `index`: repeated validation tests each row more than once."""
    return int(np.count_nonzero(np.bincount(index)))
