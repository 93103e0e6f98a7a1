"""Corrections for percentile intervals of held-out metrics where they are too narrow."""

import numpy as np
from scipy.special import ndtri, stdtrit

from surveyrisk.stats.design import compute_exact_interval, count_degrees_of_freedom
from surveyrisk.training.predictions import OutOfFoldPredictions

MIN_BOOTSTRAP_COUNT = 10
"""With fewer successes or failures, the bootstrap interval of a proportion is too narrow."""


def correct_for_few_clusters(risks: OutOfFoldPredictions) -> float:
    """Return the ratio of Student's quantile, on the design's degrees of freedom, to the normal one."""
    return float(stdtrit(count_degrees_of_freedom(risks.design, risks.index), 0.975) / ndtri(0.975))


def correct_for_shared_training(gain: float, replicates: np.ndarray) -> float:
    """Return an interval factor from 1, for a `gain` far beyond its standard error, to sqrt(2), for no gain.

    Each fold's rows train the other folds' models, so noise that two folds share is scored twice, while a bootstrap
    of fixed risks counts it once. The smaller the gain (over chance, or over another model), the more of it is such
    noise; the curve is close to that of a regression with 20 terms.
    """
    defined = replicates[np.isfinite(replicates)]
    if len(defined) < 2 or defined.var() == 0:
        return 1.0
    return float(np.sqrt(1 + 1 / (1 + gain**2 / defined.var() / 10)))


def compute_exact_intervals(
    risks: OutOfFoldPredictions, threshold: float, values: dict[str, float]
) -> dict[str, tuple[float, float]]:
    """Return exact binomial intervals for those of the metric `values` that rest on few rows."""
    y, flagged = risks.y == 1, risks.risk > threshold
    denominators = {"sensitivity": y, "specificity": ~y, "ppv": flagged}
    if values["sensitivity"] < 0.5:  # Only then does the small count of true positives determine an F-score.
        denominators |= {"f2": y, "f1": y}
    intervals = {}
    for metric, row_mask in denominators.items():
        weight = np.bincount(
            risks.index[row_mask], risks.weight[row_mask]
        )  # A row tested twice is still one row.
        effective_size, value = (
            weight.sum() ** 2 / (weight @ weight) if row_mask.any() else np.nan,
            values[metric],
        )
        if min(value, 1 - value) * effective_size < MIN_BOOTSTRAP_COUNT:
            low, high = compute_exact_interval(value, effective_size)
            intervals[metric] = float(low), float(high)
    return intervals
