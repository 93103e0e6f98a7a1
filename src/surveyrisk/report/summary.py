"""The console summaries that commands print: the sample, the metrics and the worst areas."""

from itertools import pairwise

import numpy as np
import pandas as pd

from surveyrisk.areas.estimates import AreaEstimates
from surveyrisk.data.sample import Sample
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.scores import METRIC_LABELS, Estimate
from surveyrisk.report.sections.participants import describe_design
from surveyrisk.report.text import COMPARISON_VERBS, format_proportion

SUMMARY_METRICS = (
    "auroc",
    "auprc",
    "log_loss",
    "brier",
    "f2",
    "sensitivity",
    "specificity",
    "ppv",
    "f2_tuned",
)
MAX_LISTED_AREAS = 5


def format_sample_summary(sample: Sample) -> list[str]:
    """Return lines on the sample's size, design, excluded rows and notes."""
    name = sample.name + (" (simulated data)" if sample.simulated else "")
    return [
        f"{name}: {len(sample):,} {sample.population}, {sample.predictors.shape[1]} predictors. "
        f"Event: {sample.event} ({np.average(sample.y, weights=sample.weight):.1%}).",
        describe_design(sample),
        *(
            f"left out: {previous_count - row_count:,} rows (kept: {step})"
            for (_, previous_count), (step, row_count) in pairwise(sample.flow)
            if row_count < previous_count
        ),
        *(f"note: {note}" for note in sample.note_texts),
    ]


def describe_prevalence_baseline(assessment: Assessment) -> str:
    """Return a sentence on whether the model beats giving everyone the same risk."""
    scores, prevalence_scores = assessment.scores, assessment.prevalence_scores
    if assessment.candidate.gives_scores or prevalence_scores is None:
        finding = f"{'ranks' if assessment.beats_prevalence else 'does not rank'} clearly better than chance"
    else:
        finding = (
            f"{COMPARISON_VERBS[scores.compare_with(prevalence_scores)]} the bare prevalence, "
            "which gives everyone the same risk "
            f"(log loss {scores.values['log_loss']:.3f} against {prevalence_scores.values['log_loss']:.3f})"
        )
    consequence = "" if assessment.beats_prevalence else ", so it is of no use for picking individuals"
    return f"The model ({assessment.name}) {finding}{consequence}."


def format_metric_summary(assessment: Assessment) -> list[str]:
    """Return a table of metrics and sentences on it. A model that does not beat the prevalence says so first."""
    scores, baseline = assessment.scores, assessment.baseline
    columns = {
        "": [METRIC_LABELS[metric] for metric in SUMMARY_METRICS],
        f"{assessment.name} (95% interval)": [scores[metric].to_text() for metric in SUMMARY_METRICS],
    }
    if baseline:
        columns[baseline.name + " "] = [
            f"{baseline.scores.values[metric]:.3f}".replace("nan", "-") for metric in SUMMARY_METRICS
        ]
        columns["paired difference"] = [
            scores.compute_difference(baseline.scores, metric).to_text() for metric in SUMMARY_METRICS
        ]
    values = scores.values
    lines = [
        *align_columns(pd.DataFrame(columns)),
        f"The threshold of {scores.threshold:g} flags {values['flagged']:.0%}, the tuned one "
        f"{values['flagged_tuned']:.0%}. Flagging everyone gives F2 {values['f2_flag_all']:.3f}.",
    ]
    if baseline and assessment.beats_prevalence:
        verb = COMPARISON_VERBS[scores.compare_with(baseline.scores)]
        lines.append(f"On log loss, {assessment.name} {verb} plain logistic regression.")
    if assessment.candidate.gives_scores:
        lines.append("Its output is a score, not a probability: balance.recalibrate is false.")
    verdict = describe_prevalence_baseline(assessment)
    return [*lines, verdict] if assessment.beats_prevalence else [verdict, *lines]


def format_area_summary(areas: AreaEstimates | None) -> list[str]:
    """Return a table of the worst areas after an empty line and a heading; no lines without `areas`."""
    if areas is None:
        return []
    worst = areas.table.dropna(subset="rank").head(MAX_LISTED_AREAS)
    columns = {"rank": worst["rank"].astype(int), "area": worst.get("name", worst["area"])}
    if areas.is_census:
        columns[f"held-out {areas.output_name}"] = worst["smoothed"].map(areas.format_estimate)
    else:
        columns["estimate (95% interval)"] = [
            format_proportion(Estimate(row.smoothed, row.low, row.high)) for row in worst.itertuples()
        ]
    period = f" in {areas.period}" if areas.period else ""
    heading = f"The worst of {len(areas.table):,} areas{period} (all are in areas.csv):"
    return ["", heading, *align_columns(pd.DataFrame(columns))]


def align_columns(table: pd.DataFrame) -> list[str]:
    """Return the header and the rows of `table` as lines, with the columns left-aligned."""
    rows = [[str(cell) for cell in row] for row in (table.columns, *table.itertuples(index=False))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
