"""Weighted metrics of predicted risks, under any number of reweightings of the clusters at once.

AUROC counts ties as half (Hanley and McNeil, "The meaning and use of the area under a receiver operating
characteristic curve"). AUPRC is average precision, with no interpolation. A row is flagged when its risk is
above the threshold. An undefined metric is NaN.
"""

import numpy as np
from scipy import sparse

LOWER_IS_BETTER = frozenset({"log_loss", "brier"})
MIN_PROBABILITY = 1e-15


class MetricAccumulator:
    """Sorts and totals the rows by cluster once, so that each reweighting is a matrix product."""

    def __init__(
        self,
        y: np.ndarray,
        risk: np.ndarray,
        weight: np.ndarray,
        threshold: float | np.ndarray = 0.5,
        cluster: np.ndarray | None = None,
    ) -> None:
        cluster = np.zeros(len(y), int) if cluster is None else cluster
        self.cluster_count = int(cluster.max()) + 1
        flagged = risk > threshold
        summands = (
            y * flagged,
            (1 - y) * flagged,
            y * ~flagged,
            (1 - y) * ~flagged,
            compute_log_losses(y, risk),
            (y - risk) ** 2,
        )
        self.totals = np.array([np.bincount(cluster, weight * summand) for summand in summands])
        # Only the events' risks matter as cut points. For each, from the highest, three cells hold the weight
        # of the non-events above it (and below the one before), the non-events tied with it, and its events.
        cuts = np.append(np.unique(-risk[y == 1]), np.inf)
        cut_index = np.searchsorted(cuts, -risk)
        cell = 3 * cut_index + (cuts[cut_index] == -risk) + (y == 1)
        self.cells = sparse.csr_array((weight, (cell, cluster)), shape=(3 * len(cuts), self.cluster_count))

    def compute_replicates(
        self, multipliers: np.ndarray, include_ranking: bool = True
    ) -> dict[str, np.ndarray]:
        """Return each metric for each column of `multipliers`, which holds a factor for every cluster's weights.

        `include_ranking` adds AUROC and AUPRC, which cost the most.
        """
        multipliers = multipliers[: self.cluster_count]
        tp, fp, fn, tn, loss, squared_error = self.totals @ multipliers
        events, non_events, total = tp + fn, fp + tn, tp + fp + fn + tn
        with np.errstate(invalid="ignore", divide="ignore"):
            ranking_metrics = (
                self._compute_ranking_metrics(multipliers, events, non_events) if include_ranking else {}
            )
            return ranking_metrics | {
                "log_loss": loss / total,
                "brier": squared_error / total,
                "f2": compute_f_score(tp, fp, fn, beta=2),
                "f1": compute_f_score(tp, fp, fn, beta=1),
                "sensitivity": tp / events,
                "specificity": tn / non_events,
                "ppv": tp / (tp + fp),
                "accuracy": (tp + tn) / total,
                "flagged": (tp + fp) / total,
                "f2_flag_all": compute_f_score(events, non_events, 0 * events, beta=2),
                "prevalence": events / total,
            }

    def _compute_ranking_metrics(
        self, multipliers: np.ndarray, events: np.ndarray, non_events: np.ndarray
    ) -> dict[str, np.ndarray]:
        cell_weights = self.cells @ multipliers
        above, tied, event_weights = cell_weights[0::3], cell_weights[1::3], cell_weights[2::3]
        fp, tp = np.cumsum(above + tied, axis=0), np.cumsum(event_weights, axis=0)
        precision = tp / np.maximum(tp + fp, 1e-300)
        return {
            "auroc": 1 - (event_weights * (fp - tied / 2)).sum(axis=0) / (events * non_events),
            "auprc": (event_weights * precision).sum(axis=0) / events,
        }

    def compute_values(self) -> dict[str, float]:
        """Return each metric under the original weights."""
        replicates = self.compute_replicates(np.ones((self.cluster_count, 1)))
        return {name: float(value[0]) for name, value in replicates.items()}


def compute_log_losses(y: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """Return each row's log loss."""
    return -np.log(np.maximum(np.where(y == 1, risk, 1 - risk), MIN_PROBABILITY))


def compute_f_score(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray, beta: float) -> np.ndarray:
    """Return the F-beta score from the weights of true positives, false positives and false negatives."""
    return (1 + beta**2) * tp / ((1 + beta**2) * tp + beta**2 * fn + fp)


def compute_metric(
    name: str, y: np.ndarray, risk: np.ndarray, weight: np.ndarray, threshold: float = 0.5
) -> float:
    """Return the weighted metric called `name`."""
    if name == "log_loss":  # The search computes it thousands of times, and it needs no sort.
        return float(weight @ compute_log_losses(y, risk) / weight.sum())
    return MetricAccumulator(y, risk, weight, threshold).compute_values()[name]


def get_direction(name: str) -> int:
    """Return 1 if a higher value of the metric is better, else -1."""
    return -1 if name in LOWER_IS_BETTER else 1


def count_above_thresholds(
    y: np.ndarray, risk: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct risks in descending order, and the weight of events and of non-events at or above each."""
    levels, level_index = np.unique(-risk, return_inverse=True)
    return (
        -levels,
        np.bincount(level_index, weight * y).cumsum(),
        np.bincount(level_index, weight * (1 - y)).cumsum(),
    )


def find_best_threshold(y: np.ndarray, risk: np.ndarray, weight: np.ndarray) -> float:
    """Return the threshold with the highest F2: midway between the last risk flagged and the next, or 0 to flag all."""
    levels, tp, fp = count_above_thresholds(y, risk, weight)
    best_index = int(np.argmax(compute_f_score(tp, fp, tp[-1] - tp, beta=2)))
    return float(levels[best_index : best_index + 2].mean()) if best_index + 1 < len(levels) else 0.0
