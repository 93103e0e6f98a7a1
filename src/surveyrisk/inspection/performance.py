"""Calibration, decision and subgroup tables of a model's out-of-fold predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.calibration import Calibration, estimate_calibration, tabulate_calibration
from surveyrisk.evaluation.decision import (
    compute_gain_curve,
    compute_net_benefit,
    estimate_gains,
    tabulate_thresholds,
)
from surveyrisk.evaluation.scores import Estimate
from surveyrisk.evaluation.subgroups import tabulate_subgroup_performance
from surveyrisk.training.predictions import OutOfFoldPredictions

VISITED_PROPORTIONS = (0.1, 0.2, 0.3)
THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
MIN_BIN_ROW_COUNT = 5


@dataclass(frozen=True, eq=False)
class CalibrationAnalysis:
    coefficients: Calibration
    groups: pd.DataFrame
    """Predicted and observed prevalence in groups of rising risk. Empty if every group is too small to show."""
    histogram: pd.DataFrame
    """The weighted proportion of each outcome's rows in each bin of risk."""


@dataclass(frozen=True, eq=False)
class DecisionAnalysis:
    gains: dict[float, Estimate]
    """The proportion of events reached by visiting each of `VISITED_PROPORTIONS`, from the highest risk."""
    gain_curves: pd.DataFrame
    """`model, visited, reached`, for the model and its baseline."""
    decision_curves: pd.DataFrame
    """`threshold, strategy, net_benefit`, for the model, its baseline and flagging everyone."""
    thresholds: pd.DataFrame
    """Classification metrics at the configured threshold, and at those of `THRESHOLDS` that split the rows."""


def analyze_calibration(assessment: Assessment) -> CalibrationAnalysis:
    """Return the calibration regression, the grouped calibration and the histogram of the model's risks."""
    predictions = _drop_predictors(assessment.risks)
    return CalibrationAnalysis(
        estimate_calibration(predictions), tabulate_calibration(predictions), _tabulate_histogram(predictions)
    )


def analyze_decisions(assessment: Assessment) -> DecisionAnalysis:
    """Return what visiting or flagging the rows at the highest risk would achieve."""
    predictions, threshold = assessment.risks, assessment.scores.threshold
    gains = estimate_gains(_drop_predictors(predictions), VISITED_PROPORTIONS)
    thresholds = tabulate_thresholds(predictions, sorted({*THRESHOLDS, threshold}))
    is_informative = thresholds["flagged"].between(0.002, 0.998) | (thresholds["threshold"] == threshold)
    return DecisionAnalysis(
        gains=dict(zip(VISITED_PROPORTIONS, gains, strict=True)),
        gain_curves=_tabulate_gain_curves(assessment),
        decision_curves=_tabulate_decision_curves(assessment),
        thresholds=thresholds[is_informative],
    )


def tabulate_subgroups(
    assessment: Assessment, subgroups: Mapping[str, pd.Categorical]
) -> pd.DataFrame | None:
    """Return the performance within each group, with its key in `subgroups` as `by`; None without subgroups."""
    if not subgroups:
        return None
    predictions, threshold = _drop_predictors(assessment.risks), assessment.scores.threshold
    tables = {
        label: tabulate_subgroup_performance(predictions, groups, threshold)
        for label, groups in subgroups.items()
    }
    return pd.concat(tables, names=["by"]).reset_index("by")


def get_predictions_by_model(assessment: Assessment) -> dict[str, OutOfFoldPredictions]:
    """Return the model's predictions under its name and, if it has a baseline, the baseline's under 'baseline'."""
    baseline = assessment.baseline
    return {assessment.name: assessment.risks} | ({"baseline": baseline.risks} if baseline else {})


def _drop_predictors(predictions: OutOfFoldPredictions) -> OutOfFoldPredictions:
    """Return `predictions` on a sample without predictors, which the statistics would copy for every subset."""
    sample = predictions.sample
    return replace(
        predictions, sample=replace(sample, predictors=sample.predictors[[]], extras=sample.extras[[]])
    )


def _compute_risk_limit(predictions: OutOfFoldPredictions) -> float:
    """Return the 99th percentile of the risks, rounded up to a multiple of 0.05."""
    return float(np.ceil(np.quantile(predictions.risk, 0.99) * 20) / 20)


def _tabulate_histogram(predictions: OutOfFoldPredictions) -> pd.DataFrame:
    """Return `CalibrationAnalysis.histogram`. Bins with few rows are set to 0, so that nobody can be identified."""
    risk, weight, y = predictions.risk, predictions.weight, predictions.y
    edges = np.linspace(0, _compute_risk_limit(predictions) or 0.05, 21)
    row_counts = np.histogram(risk[~pd.Index(predictions.index).duplicated()], edges)[0]
    table = pd.DataFrame({"from": edges[:-1], "to": edges[1:]})
    for column, outcome_weight in {"with the event": weight * y, "without": weight * (1 - y)}.items():
        bin_weights = np.histogram(risk, edges, weights=outcome_weight)[0]
        table[column] = bin_weights * (row_counts >= MIN_BIN_ROW_COUNT) / (outcome_weight.sum() or 1)
    return table


def _tabulate_gain_curves(assessment: Assessment) -> pd.DataFrame:
    visited = np.linspace(0, 1, 101)
    return pd.concat(
        pd.DataFrame({"model": name, "visited": visited, "reached": compute_gain_curve(predictions, visited)})
        for name, predictions in get_predictions_by_model(assessment).items()
    )


def _tabulate_decision_curves(assessment: Assessment) -> pd.DataFrame:
    prevalence = assessment.scores.values["prevalence"]
    max_threshold = min(max(_compute_risk_limit(assessment.risks), assessment.scores.threshold), 0.95)
    thresholds = np.linspace(0, max_threshold, 51)
    net_benefits = {
        name: compute_net_benefit(predictions, thresholds)
        for name, predictions in get_predictions_by_model(assessment).items()
    }
    net_benefits["flag everyone"] = prevalence - (1 - prevalence) * thresholds / (1 - thresholds)
    table = pd.DataFrame(net_benefits).assign(threshold=thresholds)
    return table.melt("threshold", var_name="strategy", value_name="net_benefit")
