"""The section on performance within subgroups and periods."""

from functools import partial

import pandas as pd

from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.subgroups import MIN_EVENT_COUNT
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD

MAX_PLOTTED_GROUPS = 40


def build_subgroup_section(assessment: Assessment, table: pd.DataFrame | None) -> Section:
    """Return the section for `table`, the result of `tabulate_subgroups`."""
    if table is None:
        return Section(
            "Subgroups", ["No column looks like a subgroup. Name some with report.subgroups=[a,b]."]
        )
    text = (
        "A model serves a group well when its predicted prevalence lies within the observed interval and "
        "its AUROC is like the others'. AUROC is usually lower within the groups of a strong predictor "
        "than overall. report.subgroups=[a,b] picks other columns to group by."
    )
    caption = (
        f"Held-out performance within groups; sensitivity and specificity are at {assessment.scores.threshold:g}. "
        f"A group needs {SUPPRESSION_THRESHOLD} rows, and for AUROC {MIN_EVENT_COUNT} with and "
        f"{MIN_EVENT_COUNT} without the event."
    )
    percent_columns = ("predicted", "observed", "sensitivity", "specificity")
    parts: list[str | ReportItem] = [text, ReportItem("subgroups", caption, table, percent=percent_columns)]
    with_auroc = table.dropna(subset="auroc")
    if 1 < len(with_auroc) <= MAX_PLOTTED_GROUPS:
        parts.append(_build_auroc_plot(with_auroc))
    period = assessment.sample.period
    has_periods = period is not None and len(period.categories) > 1
    return Section("Subgroups and rounds" if has_periods else "Subgroups", parts)


def _build_auroc_plot(table: pd.DataFrame) -> ReportItem:
    labels = table["by"].map(partial(charts.shorten_label, width=24)) + ": " + table["group"]
    draw = partial(
        charts.plot_intervals,
        label="group",
        value="auroc",
        low="auroc_low",
        high="auroc_high",
        xlabel="AUROC",
        reference=0.5,
    )
    plotted = table.assign(group=labels)[["group", "auroc", "auroc_low", "auroc_high"]]
    return ReportItem("subgroup_auroc", "AUROC within groups, with 95% confidence intervals.", plotted, draw)
