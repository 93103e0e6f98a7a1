"""The effect of the cross-validation scheme on the estimated performance."""

from functools import partial

import numpy as np
import pandas as pd

from surveyrisk.errors import InputError
from surveyrisk.evaluation.scores import score_predictions
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.report.plots import charts
from surveyrisk.studies.experiments import ExperimentContext, describe_failures


def compare_row_and_cluster_folds(context: ExperimentContext) -> SectionParts:
    """Return each candidate's AUROC beside the optimistic one from folds that split the clusters."""
    if np.bincount(context.sample.cluster).max() < 2:
        raise InputError("every row is its own cluster, so folds by row are the folds already used.")
    by_cluster = context.comparison.assessments
    row_validation = context.validation.model_copy(update={"kind": "rows"})
    by_row = context.compare_candidates(
        [assessment.candidate for assessment in by_cluster.values()], validation=row_validation
    )
    table = pd.DataFrame(
        [
            (
                name,
                *by_cluster[name].scores["auroc"],
                assessment.scores.values["auroc"],
                *assessment.scores.compute_difference(by_cluster[name].scores, "auroc"),
            )
            for name, assessment in by_row.assessments.items()
        ],
        columns=["model", "by_cluster", "low", "high", "by_row", "excess", "excess_low", "excess_high"],
    )
    plot = partial(charts.plot_intervals, label="model", value="by_cluster", beside="by_row", xlabel="AUROC")
    return [
        ReportItem(
            "by_row",
            "AUROC with whole clusters held out, and what folds by row would have claimed.",
            table,
            plot,
        ),
        ReportItem("excess", "The same figures, and the excess claimed, with its paired interval.", table),
        *describe_failures(by_row),
    ]


def score_periods(context: ExperimentContext) -> SectionParts:
    """Return the AUROC in each held-out period, and the first candidate's ROC curve for each period."""
    assessments = list(context.comparison.assessments.values())
    first = assessments[0]
    assert first.cross_validation
    fold_numbers = {fold.period or str(fold.number): fold.number for fold in first.cross_validation.folds}
    predictions = {
        (assessment.name, period): assessment.risks.select_entries(assessment.risks.fold == number)
        for assessment in assessments
        for period, number in fold_numbers.items()
    }
    scores = score_predictions(list(predictions.values()), first.scores.threshold, first.seed)
    table = pd.DataFrame(
        [
            (*key, len(risks.risk), *score["auroc"])
            for (key, risks), score in zip(predictions.items(), scores, strict=True)
        ],
        columns=["model", "round", "n", "auroc", "low", "high"],
    )
    aurocs = table.loc[table["model"] == first.name, "auroc"]
    return [
        f"Across {len(aurocs)} rounds, {first.name} has a mean AUROC of {aurocs.mean():.3f} (SD {aurocs.std():.3f}).",
        ReportItem("by_round", "AUROC in each round, from a model that saw none of its rows.", table),
        *charts.build_curve_items(
            {f"{first.name} in {period}": predictions[first.name, period] for period in fold_numbers}
        )[:1],
    ]
