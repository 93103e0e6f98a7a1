"""Analyses of models that predict which areas will have a case."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from surveyrisk.evaluation.scores import METRIC_LABELS
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.report.plots.model_scores import plot_threshold_scores
from surveyrisk.stats.metrics import MetricAccumulator
from surveyrisk.studies.experiments import ExperimentContext

THRESHOLD_METRICS = ("ppv", "sensitivity", "specificity", "f2")
THRESHOLDS = np.arange(1, 50) / 50


def tabulate_periods(context: ExperimentContext) -> SectionParts:
    """Return each period's row count, event count and event rate, and whether it is a test period."""
    sample = context.sample
    test_index = context.comparison.rank_assessments()[0].risks.index
    rows = pd.DataFrame(
        {"period": sample.period, "y": sample.y, "tested": np.isin(np.arange(len(sample)), test_index)}
    )
    table = rows.groupby("period", observed=True).agg(
        n=("y", "size"), events=("y", "sum"), rate=("y", "mean"), tested=("tested", "any")
    )
    return [
        ReportItem(
            "periods", f"Rows and events ({sample.event}) by period.", table.reset_index(), percent=["rate"]
        )
    ]


def tabulate_gains(
    context: ExperimentContext, reference: str, metrics: Sequence[str] = ("auroc", "auprc", "f2")
) -> SectionParts:
    """Return each candidate's paired differences in `metrics` from the candidate named `reference`."""
    reference_assessment = context.get_assessment(reference)
    rows = [
        {"model": name}
        | {
            METRIC_LABELS[metric]: assessment.scores.compute_difference(reference_assessment.scores, metric)
            for metric in metrics
        }
        for name, assessment in context.comparison.assessments.items()
        if assessment is not reference_assessment
    ]
    caption = f"Each model minus {reference}, with paired 95% intervals. Above 0 is better."
    return [ReportItem("gains", caption, pd.DataFrame(rows))]


def score_thresholds(context: ExperimentContext, models: Sequence[str]) -> SectionParts:
    """Return the PPV, sensitivity, specificity and F2 of `models` at thresholds from 0.02 to 0.98."""
    assessments = [context.get_assessment(name) for name in models]
    rows = [
        {"model": assessment.name, "threshold": threshold}
        | MetricAccumulator(
            assessment.risks.y, assessment.risks.risk, assessment.risks.weight, threshold
        ).compute_values()
        for assessment in assessments
        for threshold in THRESHOLDS
    ]
    configured_threshold = assessments[0].scores.threshold
    metric_labels = {metric: METRIC_LABELS[metric] for metric in THRESHOLD_METRICS}
    plot = partial(plot_threshold_scores, metric_labels=metric_labels, threshold=configured_threshold)
    caption = f"Held-out performance against the threshold. The dashed line is at {configured_threshold:g}."
    return [
        ReportItem(
            "thresholds", caption, pd.DataFrame(rows)[["model", "threshold", *THRESHOLD_METRICS]], plot
        )
    ]
