"""The section that sets a recalibrated model beside its parent."""

import pandas as pd

from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.calibration import estimate_calibration
from surveyrisk.evaluation.scores import METRIC_LABELS
from surveyrisk.models.card import Card
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.text import COMPARISON_VERBS

COMPARED_METRICS = ("log_loss", "brier", "auroc", "flagged", "sensitivity", "ppv")


def describe_recalibration(card: Card, assessment: Assessment) -> str:
    """Return sentences on how the model of `card` was made from its parent, and how that was tested."""
    recalibration, validation = card.recalibrations[-1], assessment.validation
    assert validation
    unit = "clusters" if "cluster" in assessment.sample.roles else "rows"
    if recalibration.slope == 1:
        change = f"Its intercept was refitted to these data, which adds {recalibration.intercept:z.2f} to its log odds."
    else:
        change = (
            f"Its intercept and slope were refitted to these data: the new log odds are {recalibration.intercept:z.2f} "
            f"plus {recalibration.slope:.2f} times the old."
        )
    return (
        f"The parent model was fitted to {recalibration.parent_rows:,} rows of {recalibration.parent_dataset}. "
        f"{change} The ranking of rows is unchanged. The update was tested by {validation.folds}-fold "
        f"cross-validation on held-out {unit}."
    )


def describe_parent_comparison(assessment: Assessment, parent: Assessment) -> str:
    """Return a sentence on the paired difference in log loss."""
    scores = assessment.scores
    return (
        f"The recalibrated model {COMPARISON_VERBS[scores.compare_with(parent.scores)]} its parent: its log loss is "
        f"{scores.values['log_loss']:.4f} against {parent.scores.values['log_loss']:.4f}, a difference of "
        f"{scores.compute_difference(parent.scores, 'log_loss').to_text(4)}."
    )


def build_recalibration_section(assessment: Assessment, parent: Assessment) -> Section:
    """Return the table of both models' calibration and metrics on the new data."""
    before, after = estimate_calibration(parent.risks), estimate_calibration(assessment.risks)
    rows = [
        ("Calibration intercept", before.intercept, after.intercept),
        ("Calibration slope", before.slope, after.slope),
        *((METRIC_LABELS[name], parent.scores[name], assessment.scores[name]) for name in COMPARED_METRICS),
    ]
    caption = (
        "The parent, unchanged, and the recalibrated model on held-out rows of the new data, with 95% confidence "
        "intervals. Calibrated risks have an intercept of 0 and a slope of 1."
    )
    table = pd.DataFrame(rows, columns=["measure", "parent", "recalibrated"])
    return Section("Recalibration", [ReportItem("recalibration", caption, table)])
