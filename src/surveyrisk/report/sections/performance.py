"""The section on a model's metrics, with its ROC and precision-recall curves."""

import numpy as np
import pandas as pd

from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.scores import METRIC_LABELS
from surveyrisk.inspection.performance import get_predictions_by_model
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts

MODEL_INDEPENDENT_METRICS = ("f2_flag_all", "prevalence")


def build_performance_section(assessment: Assessment) -> Section:
    """Return the metrics and curves of the model, beside its baseline's if it has one."""
    curves = charts.build_curve_items(get_predictions_by_model(assessment))
    return Section("Performance", [_describe_metrics(assessment), _build_metrics_item(assessment), *curves])


def _describe_metrics(assessment: Assessment) -> str:
    threshold, values = assessment.scores.threshold, assessment.scores.values
    text = (
        "AUROC and AUPRC say how well the risks put those with the event first; higher is better. Log loss "
        "and the Brier score say how close the risks are to what happened; lower is better. The other "
        f"metrics flag a risk above {threshold:g}, which flags {values['flagged']:.0%}. The tuned "
        "threshold, chosen for F2 on training rows alone, is about "
        f"{np.median(assessment.risks.tuned_threshold):.2f} and flags {values['flagged_tuned']:.0%}."
    )
    if not 0.01 < values["flagged"] < 0.99:
        text += " Flagging nearly all or none tells little: see the table of thresholds, and set threshold=."
    if assessment.candidate.gives_scores:
        text += (
            " This model gives a score, not a probability. Wherever this report shows its risk or predicted "
            "prevalence, that value serves to rank, and is not the chance of the event."
        )
    return text


def _build_metrics_item(assessment: Assessment) -> ReportItem:
    scores = assessment.scores
    table = pd.DataFrame(
        {"metric": METRIC_LABELS.values(), "this_model": [scores[name] for name in METRIC_LABELS]}
    )
    caption = f"Weighted metrics of {assessment.name} on held-out rows, with 95% confidence intervals."
    if baseline := assessment.baseline:
        table["baseline"] = [baseline.scores[name] for name in METRIC_LABELS]
        table["difference"] = [scores.compute_difference(baseline.scores, name) for name in METRIC_LABELS]
        table.loc[
            [name in MODEL_INDEPENDENT_METRICS for name in METRIC_LABELS], ["baseline", "difference"]
        ] = None
        caption += " The baseline is plain logistic regression, and the difference is paired."
    if prevalence_scores := assessment.prevalence_scores:
        caption += (
            f" The bare prevalence has a log loss of {prevalence_scores.values['log_loss']:.4f}: a paired "
            f"difference of {scores.compute_difference(prevalence_scores, 'log_loss').to_text(4)}."
        )
    return ReportItem("performance", caption, table)
