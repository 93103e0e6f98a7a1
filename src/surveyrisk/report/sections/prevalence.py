"""The prevalence table of `describe`, as sentences and report items."""

from functools import partial

import pandas as pd

from surveyrisk.data.sample import Sample
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots.charts import plot_intervals
from surveyrisk.report.sections.participants import SMALL_SAMPLE_NOTE, format_percent

MAX_PLOTTED_DOMAINS = 70


def describe_prevalence(table: pd.DataFrame, sample: Sample) -> str:
    """Return sentences on the overall prevalence of the event. `table` holds the rows of prevalence.csv."""
    overall = table.iloc[0]
    if pd.isna(overall["estimate"]):
        return (
            f"{overall['n']} {sample.population} are too few to estimate the prevalence of: {sample.event}."
        )
    formatted = format_prevalence(table.head(1)).iloc[0]
    text = (
        f"Among {sample.population}, the prevalence of the event ({sample.event}) is "
        f"{formatted['Prevalence'].replace('(', '(95% confidence interval ')}. Coverage, the proportion without it, "
        f"is {formatted['Coverage']}."
    )
    if pd.notna(overall["design_effect"]):
        text += (
            f" The design effect is {overall['design_effect']:.2f}: these {overall['n']:,} rows are worth a simple "
            f"random sample of {overall['effective_n']:,.0f}."
        )
    return text


def format_prevalence(table: pd.DataFrame) -> pd.DataFrame:
    """Return rows of prevalence.csv as text for display, with small samples marked."""

    def format_intervals(*columns: str) -> list[str]:
        return list(map(format_percent, table["n"], *(table[name] for name in columns), strict=True))

    def format_column(column: str, template: str) -> pd.Series:
        return table[column].map(template.format, na_action="ignore").astype(object).fillna("")

    return pd.DataFrame(
        {
            "Event": table["event"],
            "Domain": table["domain"],
            "n": table["n"],
            "Prevalence": format_intervals("estimate", "low", "high"),
            "Coverage": format_intervals("coverage", "coverage_low", "coverage_high"),
            "SE": format_column("se", "{:.2%}"),
            "Design effect": format_column("design_effect", "{:.2f}"),
            "Effective n": format_column("effective_n", "{:,.0f}"),
        }
    )


def build_prevalence_section(table: pd.DataFrame, sample: Sample) -> Section:
    """Return every outcome's overall prevalence, and the main outcome's by each grouping in `table`."""
    overall = format_prevalence(table[table["by"] == ""]).drop(columns="Domain")
    parts: list[str | ReportItem] = [
        "Prevalence is weighted, with a design-based standard error (SE) and a 95% confidence interval on the logit "
        "scale. Coverage is 1 minus the prevalence, and has the same SE. With no events, only events or one "
        f"cluster, the interval is an exact binomial one, which ignores clustering. {SMALL_SAMPLE_NOTE}",
        ReportItem("prevalence", "Prevalence overall.", overall),
    ]
    grouped = table[(table["variable"] == sample.outcome) & (table["by"] != "")]
    for by, domains in grouped.groupby("by", sort=False):
        parts += _build_domain_plot(domains, str(by), sample, table["estimate"].iloc[0])
        caption = f"Prevalence and coverage by {sample.get_label(str(by))}."
        parts.append(
            ReportItem(f"coverage_by_{by}", caption, format_prevalence(domains).drop(columns="Event"))
        )
    if len(overall) > 1 and len(grouped):
        parts.append("prevalence.csv has the other outcomes by the same groups.")
    return Section("Prevalence", parts)


def _build_domain_plot(domains: pd.DataFrame, by: str, sample: Sample, overall: float) -> list[ReportItem]:
    """Return a plot of prevalence by the column `by`; none unless two domains have an estimate."""
    plotted = domains.dropna(subset="estimate")[["domain", "estimate", "low", "high"]]
    if len(plotted) < 2:
        return []
    if by == sample.roles.get("area"):
        plotted = plotted.sort_values("estimate", ascending=False)
    caption = f"Prevalence of the event ({sample.event}) by {sample.get_label(by)}. The line is the overall estimate."
    if len(plotted) > MAX_PLOTTED_DOMAINS:
        caption += f" The first {MAX_PLOTTED_DOMAINS} of {len(plotted):,} are drawn."
    draw = partial(
        plot_intervals, label="domain", value="estimate", xlabel="Prevalence", reference=overall, percent=True
    )
    return [
        ReportItem(f"prevalence_by_{by}", caption, plotted.head(MAX_PLOTTED_DOMAINS), draw, ("estimate",))
    ]
