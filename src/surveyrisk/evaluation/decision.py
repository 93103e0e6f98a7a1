"""Decision analysis: net benefit, thresholds and gain curves. A row is flagged if its risk is above the threshold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from surveyrisk.evaluation.linearization import count_distinct_rows, estimate_proportion
from surveyrisk.evaluation.scores import Estimate
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD
from surveyrisk.stats.metrics import compute_f_score, count_above_thresholds
from surveyrisk.training.predictions import OutOfFoldPredictions


def compute_net_benefit(risks: OutOfFoldPredictions, thresholds: np.ndarray) -> np.ndarray:
    """Return the net benefit at each threshold: true positives per row, minus false ones times the threshold's
    odds.

    Vickers and Elkin, "Decision curve analysis: a novel method for evaluating prediction models".
    """
    tp, fp, _, _ = _compute_confusion_proportions(risks, thresholds)
    return tp - fp * thresholds / (1 - thresholds)


def tabulate_thresholds(risks: OutOfFoldPredictions, thresholds: Sequence[float]) -> pd.DataFrame:
    """Return a row of metrics for each threshold. A predictive value that rests on too few rows is NaN."""
    tp, fp, fn, tn = _compute_confusion_proportions(risks, np.array(thresholds))
    flagged_counts = np.array(
        [count_distinct_rows(risks.index[risks.risk > threshold]) for threshold in thresholds]
    )
    unflagged_counts = np.array(
        [count_distinct_rows(risks.index[risks.risk <= threshold]) for threshold in thresholds]
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        return pd.DataFrame(
            {
                "threshold": thresholds,
                "flagged": tp + fp,
                "sensitivity": tp / (tp + fn),
                "specificity": tn / (tn + fp),
                "ppv": np.where(flagged_counts >= SUPPRESSION_THRESHOLD, tp / (tp + fp), np.nan),
                "npv": np.where(unflagged_counts >= SUPPRESSION_THRESHOLD, tn / (tn + fn), np.nan),
                "accuracy": tp + tn,
                "f2": compute_f_score(tp, fp, fn, beta=2),
            }
        )


def compute_gain_curve(risks: OutOfFoldPredictions, proportions: np.ndarray) -> np.ndarray:
    """Return the proportion of events in each of these highest-risk `proportions` of the population.

    Ties are interpolated, as if they were broken at random.
    """
    _, cumulative_tp, cumulative_fp = count_above_thresholds(risks.y, risks.risk, risks.weight)
    flagged = (cumulative_tp + cumulative_fp) / (cumulative_tp[-1] + cumulative_fp[-1])
    return np.interp(
        proportions, np.append(0, flagged), np.append(0, cumulative_tp / (cumulative_tp[-1] or np.nan))
    )


def estimate_gains(risks: OutOfFoldPredictions, proportions: Sequence[float]) -> list[Estimate]:
    """Return `compute_gain_curve` with linearised confidence intervals, which allow for the estimated cut-off."""
    y, weight = risks.y, risks.weight / risks.weight.sum()
    level_index = np.unique(-risks.risk, return_inverse=True)[1]
    tied_weight = np.bincount(level_index, weight)
    weight_above = tied_weight.cumsum() - tied_weight
    before, values, after = compute_gain_curve(risks, np.add.outer([-0.05, 0, 0.05], proportions))
    estimates = []
    for proportion, value, slope in zip(proportions, values, (after - before) / 0.1, strict=True):
        flagged = ((proportion - weight_above) / tied_weight).clip(0, 1)[level_index]
        influence = y * (flagged - value) / (weight @ y or np.nan) - slope * (flagged - proportion)
        estimates.append(estimate_proportion(float(value), influence, risks, chance=proportion))
    return estimates


def _compute_confusion_proportions(
    risks: OutOfFoldPredictions, thresholds: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return the weighted proportions (tp, fp, fn, tn) at each threshold."""
    levels, cumulative_tp, cumulative_fp = count_above_thresholds(
        risks.y, risks.risk, risks.weight / risks.weight.sum()
    )
    flagged_level_count = np.searchsorted(-levels, -thresholds)
    tp, fp = (
        np.append(0, cumulative_tp)[flagged_level_count],
        np.append(0, cumulative_fp)[flagged_level_count],
    )
    return tp, fp, cumulative_tp[-1] - tp, cumulative_fp[-1] - fp
