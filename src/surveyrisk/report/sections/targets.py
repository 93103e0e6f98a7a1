"""The report of `surveyrisk target`."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from surveyrisk.config.target import TargetSettings
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts
from surveyrisk.report.sections.vaccines import tabulate_tiers
from surveyrisk.report.text import join_items
from surveyrisk.targeting.profiles import Profiles
from surveyrisk.targeting.ranking.evidence import Evidence

MAX_PLOTTED_AREAS = 30
MAX_QUOTED_REPORTS = 3
"""Reports shown for an area; evidence.csv has them all."""
PRIORITY_COLUMNS = (
    "rank",
    "rank_low",
    "rank_high",
    "area",
    "priority",
    "low",
    "high",
    "tier",
    "vaccines",
    "evidence",
)


def select_priority_columns(targets: pd.DataFrame) -> pd.DataFrame:
    """Return the main columns of targets.csv, with areas by name where they have one."""
    return targets.assign(area=_get_area_labels(targets)).filter(PRIORITY_COLUMNS)


def build_target_report(
    targets: pd.DataFrame,
    profiles: Profiles,
    evidence: Evidence | None,
    survey_sections: Sequence[Section],
    notes: Sequence[str],
    settings: TargetSettings,
) -> tuple[list[str], list[Section]]:
    """Return the report's opening paragraphs and its sections. `targets` is the table of targets.csv."""
    labels = _get_area_labels(targets).set_axis(targets["area"])
    pareto = targets.set_index("area").drop(columns="tier").rename(columns={"pareto_tier": "tier"})
    by_vaccine = (
        tabulate_tiers(profiles.missed, pareto).rename(index=labels).rename_axis("area").reset_index()
    )
    dominance = (
        f"An area wins against another when its risk is more than {100 * settings.tolerance:g} points "
        "higher for some vaccine, and for none that much lower. Its tier is high when its wins exceed its "
        f"losses by more than {settings.margin:.0%} of the other areas, low in the opposite case, and "
        "otherwise medium."
    )
    caption = (
        "The risk of missing each vaccine, with the tier on that vaccine alone. Reports play no part here."
    )
    sections = [
        _build_priority_section(targets, profiles.errors is not None, evidence is not None),
        Section(
            "Vaccine by vaccine", [profiles.source, dominance, ReportItem("by_vaccine", caption, by_vaccine)]
        ),
        *([_build_evidence_section(targets, evidence, labels)] if evidence else []),
        *survey_sections,
        Section("Notes", notes),
    ]
    return _build_lead(targets, profiles, evidence), sections


def _get_area_labels(targets: pd.DataFrame) -> pd.Series:
    return targets["name"].fillna(targets["area"]) if "name" in targets else targets["area"]


def _build_lead(targets: pd.DataFrame, profiles: Profiles, evidence: Evidence | None) -> list[str]:
    high_areas = list(_get_area_labels(targets)[targets["tier"] == "high"])
    if high_areas:
        summary = f"Where to go first: {join_items(high_areas, 5)} "
        summary += f"({len(high_areas):,} of {len(targets):,} areas have high priority)."
    else:
        summary = f"None of the {len(targets):,} areas stands clearly above the rest."
    summary += f" Areas are compared on how many miss {join_items(list(profiles.missed.columns))}."
    if "rank_high" in targets and targets["rank_high"].iloc[0] > len(targets) / 2:
        summary += f" The order is uncertain: the first could rank as low as {targets['rank_high'].iloc[0]}."
    if evidence is None:
        return [summary, "No outbreak reports were given, so the ranking by coverage stands alone."]
    return [
        summary,
        "A report of a disease that these vaccines prevent is classed high, and raises its area's priority. "
        f"That holds for {evidence.ranking.high.any(axis=1).sum():,} of the {len(evidence.documents):,} "
        f"reports dated {evidence.window}. They were ranked by {evidence.ranker.method}.",
    ]


def _build_priority_section(targets: pd.DataFrame, has_sampling_errors: bool, has_reports: bool) -> Section:
    text = (
        "A high priority means high need. The coverage signal counts the areas that this one is worse off "
        "than, less those it is better off than, scaled to 0-1. "
    )
    if has_reports:
        text += (
            "The report signal is 1 when the area has a high report. The priority is their mean. With no "
            "such report there is no evidence, which is not low risk, and the coverage signal stands "
            "alone. "
        )
    resampled_sources = [
        source
        for source, used in (("the survey's clusters", has_sampling_errors), ("the reports", has_reports))
        if used
    ]
    if resampled_sources:
        text += f"Means and intervals are over bootstrap replicates of {' and '.join(resampled_sources)}."
        text += (
            "" if has_sampling_errors else " The table's coverage is taken as exact, so they are too narrow."
        )
    else:
        text += "Nothing here was sampled, so there are no intervals."
    table = select_priority_columns(targets)
    low, high = ("low", "high") if resampled_sources else (None, None)
    plot = partial(
        charts.plot_intervals, label="area", value="priority", low=low, high=high, xlabel="Priority"
    )
    top = table.head(MAX_PLOTTED_AREAS).filter(["area", "priority", "low", "high"])
    flagged = _get_area_labels(targets).groupby(targets["flag"].replace("", None), sort=False).agg("; ".join)
    caption = "The priority list. The vaccines are those whose own tier is high, the furthest behind first."
    return Section(
        "Where to go first",
        [
            text,
            ReportItem(
                "priority",
                f"The first {len(top)} areas{', with 95% intervals' * bool(resampled_sources)}.",
                top,
                plot,
            ),
            ReportItem("priority_list", caption, table),
            *(f"Take care ({flag}): {areas}." for flag, areas in flagged.items()),
        ],
    )


def _build_evidence_section(targets: pd.DataFrame, evidence: Evidence, labels: pd.Series) -> Section:
    ranks = targets.set_index("area")["rank"]
    quoted = evidence.high.groupby("area").head(MAX_QUOTED_REPORTS).drop(columns="link")
    quoted = quoted.sort_values("area", key=lambda areas: areas.map(ranks), kind="stable")
    quoted = quoted.assign(area=quoted["area"].map(labels))
    queries = evidence.summarize_queries()
    score_note = " Precision, recall and F1 are against labels that the ranker never saw." * ("f1" in queries)
    columns = ["area", "coverage_signal", "documents", "high_reports", "cross_entropy"]
    agreement = targets.assign(area=_get_area_labels(targets))[columns].dropna(subset="cross_entropy")
    undocumented_count = (targets["documents"] == 0).sum()
    caption = (
        f"The latest high reports, up to {MAX_QUOTED_REPORTS} an area. "
        "evidence.csv has them all, with their links."
    )
    return Section(
        "Outbreak reports",
        [
            f"Areas with no documents in the window: {undocumented_count:,} of {len(targets):,}.",
            ReportItem("evidence", caption, quoted) if len(quoted) else "No report is high for any area.",
            ReportItem("queries", f"What each query found.{score_note}", queries),
            "Do the two signals agree? The binary cross-entropy of the coverage signal against having a "
            f"high report is {agreement['cross_entropy'].mean():.2f} on average over the areas with "
            "documents; a signal of 0.5 everywhere would give 0.69. It is a diagnostic, and plays no part "
            "in the ranks.",
            ReportItem(
                "agreement",
                "Where the signals disagree most.",
                agreement.sort_values("cross_entropy", ascending=False, kind="stable"),
            ),
        ],
    )
