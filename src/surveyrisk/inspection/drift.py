"""How new data, and a model's performance on them, differ from the model's development."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surveyrisk.data.coding.encoding import drop_unused_levels
from surveyrisk.data.sample import Sample
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.calibration import estimate_calibration
from surveyrisk.evaluation.scores import Difference, Estimate
from surveyrisk.evaluation.subgroups import compute_cut_points
from surveyrisk.models.card import Development, Distribution, StoredEstimate
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD

MODERATE_PSI, LARGE_PSI = 0.1, 0.25
"""The customary thresholds of the population stability index."""
DRIFT_METRICS = ("prevalence", "auroc", "auprc", "log_loss", "brier")


@dataclass(frozen=True)
class MetricDrift:
    development: Estimate
    current: Estimate

    @property
    def change(self) -> Difference:
        """Current minus development, with a confidence interval that treats the two samples as independent."""
        development, current = self.development, self.current
        margin = np.hypot(development.high - development.low, current.high - current.low) / 2
        value = current.value - development.value
        return Difference(value, value - margin, value + margin)


@dataclass(frozen=True, eq=False)
class Drift:
    metrics: dict[str, MetricDrift]
    """`DRIFT_METRICS`, `calibration_intercept` and `calibration_slope`."""
    predictor_shift: pd.DataFrame
    """The table of `compute_predictor_shift`, with each predictor's label as `variable`."""
    mean_risk: float
    """The weighted mean prediction on the new data."""

    @property
    def needs_recalibration(self) -> bool:
        """Whether the calibration intercept or slope clearly differs both from development and from its ideal."""
        metrics = [(self.metrics["calibration_intercept"], 0), (self.metrics["calibration_slope"], 1)]
        return any(
            (metric.change.low > 0 or metric.change.high < 0)
            and (metric.current.low > ideal or metric.current.high < ideal)
            for metric, ideal in metrics
        )


def summarize_development(assessment: Assessment, predictors: Sequence[str] | None = None) -> Development:
    """Return the aggregates of `predictors` (by default, all) that a saved model keeps, to compare with new data."""
    sample = assessment.sample
    names = list(predictors or assessment.candidate.predictors or sample.predictors)
    estimates = _estimate_metrics(assessment)
    return Development(
        figures={name: StoredEstimate(**estimate.to_dict()) for name, estimate in estimates.items()},
        predictors={name: _summarize_distribution(sample.predictors[name], sample.weight) for name in names},
        digests=list(_compute_digests(sample, names).values()),
        beats_prevalence=assessment.beats_prevalence,
    )


def compare_with_development(development: Development, assessment: Assessment) -> Drift:
    """Return the change in metrics and predictors from `development` to the new data of `assessment`."""
    sample, predictions = assessment.sample, assessment.risks
    shift = compute_predictor_shift(development, sample)
    return Drift(
        metrics={
            name: MetricDrift(_restore_estimate(development.figures[name]), estimate)
            for name, estimate in _estimate_metrics(assessment).items()
        },
        predictor_shift=shift.assign(variable=shift["variable"].map(sample.get_label)),
        mean_risk=float(np.average(predictions.risk, weights=predictions.weight)),
    )


def find_training_overlap(development: Development, sample: Sample) -> list[str]:
    """Return those of 'all' and the sample's periods whose rows equal the training data or one of its periods."""
    digests = _compute_digests(sample, list(development.predictors))
    return [subset for subset, digest in digests.items() if digest in development.digests]


def compute_predictor_shift(development: Development, sample: Sample) -> pd.DataFrame:
    """Return a row for each predictor, the most shifted first.

    `psi` is the population stability index over the categories, or the training deciles, and the missing values.
    `chance` is its expected value for a sample of this effective size with no shift. `before` and `now` are the
    proportions in the `group` that changed most. `unseen` is the proportion in categories absent from training.
    """
    effective_size = sample.weight.sum() ** 2 / (sample.weight @ sample.weight)
    records = []
    for name, distribution in development.predictors.items():
        current = _compute_proportions(sample.predictors[name], sample.weight, distribution)
        proportions = np.array([distribution.shares, current])
        expected, observed = np.maximum(proportions, 1e-3)  # An empty cell would make the index infinite.
        psi = (observed - expected) @ np.log(observed / expected)
        null_psi = (np.count_nonzero(distribution.shares) - 1) / effective_size
        groups = distribution.levels
        if groups is None:
            groups = [*(f"up to {cut:,.12g}" for cut in distribution.cuts or []), "not blank"]
            proportions[:, :-2] = proportions[:, :-2].cumsum(axis=1)
        group_index = int(np.abs(proportions[1] - proportions[0]).argmax())
        group = [*groups, "(unseen)", "(blank)"][group_index]
        records.append((name, psi, null_psi, group, *proportions[:, group_index], proportions[1, -2]))
    table = pd.DataFrame(records, columns=["variable", "psi", "chance", "group", "before", "now", "unseen"])
    return table.sort_values("psi", ascending=False, kind="stable", ignore_index=True)


def _estimate_metrics(assessment: Assessment) -> dict[str, Estimate]:
    calibration = estimate_calibration(assessment.risks)
    scores = {name: assessment.scores[name] for name in DRIFT_METRICS}
    return scores | {"calibration_intercept": calibration.intercept, "calibration_slope": calibration.slope}


def _restore_estimate(stored: StoredEstimate) -> Estimate:
    """Return `stored` with NaN for each None."""
    return Estimate(*np.array([stored.value, stored.low, stored.high], float))


def _summarize_distribution(column: pd.Series, weight: np.ndarray) -> Distribution:
    if column.dtype == "category":
        levels = drop_unused_levels(column.array).categories.tolist()
        distribution = Distribution(levels=[str(level) for level in levels])
    else:
        distribution = Distribution(cuts=compute_cut_points(column.to_numpy(), 10).tolist())
    return distribution.model_copy(
        update={"shares": _compute_proportions(column, weight, distribution).tolist()}
    )


def _compute_proportions(column: pd.Series, weight: np.ndarray, distribution: Distribution) -> np.ndarray:
    """Return the weighted proportion in each cell of `distribution`, then unseen, then missing."""
    if distribution.cuts is not None:
        cell_count = len(distribution.cuts) + 1
        cell_index = np.searchsorted(distribution.cuts, column.to_numpy(float))
    else:
        cell_count, values = len(distribution.levels or []), pd.Categorical(column)
        level_index = pd.Index(distribution.levels, dtype=str).get_indexer(values.categories.astype(str))
        cell_index = np.append(np.where(level_index < 0, cell_count, level_index), 0)[values.codes]
    cell_index = np.where(column.isna(), cell_count + 1, cell_index)
    return np.bincount(cell_index, weight, cell_count + 2) / weight.sum()


def _compute_digests(sample: Sample, names: list[str]) -> dict[str, str]:
    """Return a digest of all rows and of each period's, independent of row order. Small subsets get none."""
    columns = [*(sample.predictors[name] for name in sorted(names)), pd.Series(sample.y)]
    hashes = pd.util.hash_pandas_object(pd.concat(columns, axis=1, ignore_index=True), index=False).to_numpy()
    periods = [] if sample.period is None else sample.period.categories
    subsets = {"all": hashes} | {str(period): hashes[sample.period == period] for period in periods}
    return {
        subset: hashlib.sha256(np.sort(row_hashes).tobytes()).hexdigest()[:16]
        for subset, row_hashes in subsets.items()
        if len(row_hashes) >= SUPPRESSION_THRESHOLD
    }
