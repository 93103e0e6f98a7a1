"""Tests on scores by fold, as the papers use them.

Folds share training rows, so the uncorrected tests overstate significance.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats


def compute_anova(scores: pd.DataFrame) -> tuple[float, float]:
    """Return F and p of a one-way ANOVA of `scores`, which has a column for each model and a row for each fold."""
    result = stats.f_oneway(*scores.to_numpy().T)
    return float(result.statistic), float(result.pvalue)


def compute_bonferroni_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """Return post-hoc t-tests of every pair of models on the ANOVA's pooled variance, with Bonferroni-adjusted p."""
    fold_count, model_count = scores.shape
    pairs = pd.DataFrame(combinations(scores.columns, 2), columns=["model", "other"])
    means = scores.mean()
    difference = means[pairs["model"]].to_numpy() - means[pairs["other"]].to_numpy()
    t = _compute_t_statistic(difference, np.sqrt(2 * scores.var().mean() / fold_count))
    p = 2 * stats.t.sf(np.abs(t), model_count * (fold_count - 1))
    return pairs.assign(difference=difference, t=t, p=np.minimum(p * len(pairs), 1))


def compute_corrected_t(differences: np.ndarray, test_train_ratio: float) -> tuple[float, float]:
    """Return t and two-sided p of the corrected resampled t-test, from paired `differences` by fold.

    `test_train_ratio` is the ratio of test rows to training rows. See Nadeau and Bengio, "Inference for the
    generalization error".
    """
    fold_count = len(differences)
    t = float(
        _compute_t_statistic(
            differences.mean(), np.sqrt((1 / fold_count + test_train_ratio) * differences.var(ddof=1))
        )
    )
    return t, float(2 * stats.t.sf(abs(t), fold_count - 1))


def _compute_t_statistic(difference: np.ndarray | float, standard_error: float) -> np.ndarray:
    """Return `difference / standard_error`, with 0 for a difference of 0 even if the standard error is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(difference == 0, 0.0, np.divide(difference, standard_error))
