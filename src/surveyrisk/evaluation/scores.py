"""Metrics with design-based intervals. They share their replicate weights, so differences are paired."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from surveyrisk.evaluation import interval_correction
from surveyrisk.stats.metrics import MetricAccumulator, get_direction
from surveyrisk.stats.replicates import (
    DEFAULT_REPLICATE_COUNT,
    compute_percentile_interval,
    generate_replicate_multipliers,
)
from surveyrisk.training.predictions import OutOfFoldPredictions

METRIC_LABELS = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "f2": "F2",
    "f1": "F1",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "accuracy": "Accuracy",
    "flagged": "Share flagged",
    "f2_tuned": "F2 at the tuned threshold",
    "flagged_tuned": "Share flagged at the tuned threshold",
    "f2_flag_all": "F2 of flagging everyone",
    "prevalence": "Prevalence",
}


class Estimate(NamedTuple):
    """A value and its 95% interval; NaN where undefined."""

    value: float
    low: float
    high: float

    def to_text(self, digits: int = 3) -> str:
        """Return 'value (low to high)', the value alone if it has no interval, or 'undefined'."""
        sign_option = "+" if isinstance(self, Difference) else "z"
        value, low, high = (f"{number:{sign_option}.{digits}f}" for number in self)
        if np.isnan(self.value):
            return "undefined"
        return value if np.isnan(self.low) else f"{value} ({low} to {high})"

    def to_dict(self) -> dict[str, Any]:
        """Return `value`, `low` and `high`, with None for NaN."""
        return {name: _to_json_number(number) for name, number in self._asdict().items()}


class Difference(Estimate):
    """An estimate that is written with its sign."""


@dataclass(frozen=True, eq=False)
class Scores:
    threshold: float
    values: dict[str, float]
    """Pooled over the folds."""
    replicates: dict[str, np.ndarray]
    by_fold: pd.DataFrame
    interval_factor: float = 1.0
    """The factor that widens every percentile interval, for the design's degrees of freedom."""
    exact_intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For metrics that rest on few rows, the binomial interval that the reported one must contain."""

    def __getitem__(self, metric: str) -> Estimate:
        """Return the metric's value with its corrected 95% confidence interval."""
        interval_factor = self.interval_factor
        if metric in ("auroc", "auprc"):  # The others vary mostly with the prevalence, which is not learned.
            interval_factor *= self._compute_shared_training_factor(
                max(self.values["auroc"] - 0.5, 0), self.replicates["auroc"]
            )
        value, low, high = _build_estimate(self.values[metric], self.replicates[metric], interval_factor)
        exact_low, exact_high = self.exact_intervals.get(metric, (low, high))
        bounds = np.minimum(low, exact_low), np.maximum(high, exact_high)
        return Estimate(value, *np.clip(bounds, 0, None if metric == "log_loss" else 1).tolist())

    def compute_difference(self, other: Scores, metric: str) -> Difference:
        """Return the paired difference from `other`, which must come from the same design and seed."""
        value = self.values[metric] - other.values[metric]
        replicates = self.replicates[metric] - other.replicates[metric]
        return Difference(
            *_build_estimate(
                value,
                replicates,
                self.interval_factor * self._compute_shared_training_factor(value, replicates),
            )
        )

    def _compute_shared_training_factor(self, gain: float, replicates: np.ndarray) -> float:
        if len(self.by_fold) <= 1:
            return 1.0
        return interval_correction.correct_for_shared_training(gain, replicates)

    def compare_with(self, other: Scores, metric: str = "log_loss") -> str:
        """Return 'better' or 'worse' if the paired interval excludes zero, else 'not clearly different'."""
        bounds = get_direction(metric) * np.array(self.compute_difference(other, metric)[1:])
        return "better" if (bounds > 0).all() else "worse" if (bounds < 0).all() else "not clearly different"

    def to_dict(self, baseline: Scores | None = None) -> dict[str, dict[str, Any]]:
        """Return an entry of metrics.json for each metric, with its paired difference from `baseline` if given."""
        entries = {}
        for metric, value in self.values.items():
            fold_values = self.by_fold[metric]
            entry = self[metric].to_dict() | {
                "fold_mean": _to_json_number(fold_values.mean()),
                "fold_sd": _to_json_number(fold_values.std()),
            }
            if np.isnan(value):
                entry["reason"] = self._explain_undefined(metric)
            elif entry["low"] is None:
                entry["reason"] = "no interval: undefined in most bootstrap replicates"
            if baseline is not None:
                entry["baseline"] = _to_json_number(baseline.values[metric])
                entry["difference"] = self.compute_difference(baseline, metric).to_dict()
            entries[metric] = entry
        return entries

    def _explain_undefined(self, metric: str) -> str:
        if metric == "ppv":
            return f"no risk is above the threshold of {self.threshold:g}"
        return "the tested rows all have the same outcome"


def score_predictions(
    results: Sequence[OutOfFoldPredictions],
    threshold: float,
    seed: int,
    replicates: int = DEFAULT_REPLICATE_COUNT,
) -> list[Scores]:
    """Return the scores of several sets of risks for one design. With 0 `replicates` there are no intervals."""
    accumulators = [_TunedMetricAccumulator(risks, threshold) for risks in results]
    cluster_stratum, row_count = results[0].design.cluster_stratum, max(len(risks.risk) for risks in results)
    blocks = [
        [accumulator.compute_replicates(multipliers) for accumulator in accumulators]
        for multipliers in generate_replicate_multipliers(cluster_stratum, seed, replicates, row_count)
    ]
    scores = []
    for index, (risks, accumulator) in enumerate(zip(results, accumulators, strict=True)):
        values = accumulator.compute_values()
        scores.append(
            Scores(
                threshold,
                values,
                replicates={
                    name: np.concatenate([[], *(block[index][name] for block in blocks)])
                    for name in METRIC_LABELS
                },
                by_fold=_score_by_fold(risks, threshold),
                interval_factor=interval_correction.correct_for_few_clusters(risks),
                exact_intervals=interval_correction.compute_exact_intervals(risks, threshold, values),
            )
        )
    return scores


class _TunedMetricAccumulator(MetricAccumulator):
    """The metrics at the fixed threshold, and those at the tuned one."""

    def __init__(self, risks: OutOfFoldPredictions, threshold: float) -> None:
        super().__init__(risks.y, risks.risk, risks.weight, threshold, risks.cluster)
        self.tuned = MetricAccumulator(
            risks.y, risks.risk, risks.weight, risks.tuned_threshold, risks.cluster
        )

    def compute_replicates(
        self, multipliers: np.ndarray, include_ranking: bool = True
    ) -> dict[str, np.ndarray]:
        tuned = self.tuned.compute_replicates(multipliers, include_ranking=False)
        metrics = super().compute_replicates(multipliers) | {
            "f2_tuned": tuned["f2"],
            "flagged_tuned": tuned["flagged"],
        }
        return {name: metrics[name] for name in METRIC_LABELS}


def _score_by_fold(risks: OutOfFoldPredictions, threshold: float) -> pd.DataFrame:
    values = {
        fold: _TunedMetricAccumulator(risks.select_entries(risks.fold == fold), threshold).compute_values()
        for fold in np.unique(risks.fold)
    }
    return pd.DataFrame.from_dict(values, orient="index").rename_axis("fold")


def _build_estimate(value: float, replicates: np.ndarray, interval_factor: float) -> Estimate:
    low, high = compute_percentile_interval(replicates)
    return Estimate(value, value + interval_factor * (low - value), value + interval_factor * (high - value))


def _to_json_number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
