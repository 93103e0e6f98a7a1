"""Permutation and impurity importance of a random forest."""

from functools import partial

from surveyrisk.inspection.importance import compute_gini_importance, compute_permutation_importance
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.report.sections.predictors import (
    ASSOCIATION_NOTE,
    ImportanceMeasure,
    add_labels,
    describe_truncation,
    draw_importance,
)
from surveyrisk.studies.experiments import ExperimentContext

MAX_PREDICTIONS = 400_000
"""The budget of predictions for permutation importance."""


def measure_forest_importance(context: ExperimentContext, model: str) -> SectionParts:
    """Return the mean decrease in held-out accuracy at threshold 0.5, and the mean decrease in Gini impurity."""
    assessment = context.get_assessment(model)
    permuted = compute_permutation_importance(assessment, predictions=MAX_PREDICTIONS)
    table = permuted.table[["accuracy", "accuracy_low", "accuracy_high"]].set_axis(
        ["accuracy", "low", "high"], axis=1
    )
    table = (
        table.join(compute_gini_importance(assessment).table)
        .fillna({"gini": 0})
        .sort_values("accuracy", ascending=False)
    )
    measures = {
        "accuracy": ImportanceMeasure(
            "Mean decrease in accuracy", "When shuffled, with its 95% interval", percent=True
        ),
        "gini": ImportanceMeasure("Mean decrease in Gini", "Share of the total", percent=True),
    }
    caption = (
        f"Importance in {model}{describe_truncation(table)}. Accuracy is at 0.5, on {permuted.row_count:,} "
        f"held-out rows. A predictor that was screened out of a fold counts as 0 there. {ASSOCIATION_NOTE}"
    )
    plot = partial(draw_importance, measures=measures)
    return [ReportItem("accuracy_and_gini", caption, add_labels(table, context.sample), plot, list(measures))]
