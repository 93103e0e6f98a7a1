"""The section on who is in the study: the flow of participants, Table 1 and missing values."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from surveyrisk.data.sample import Sample
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots.charts import plot_bars
from surveyrisk.stats.design import CAUTION_THRESHOLD, SUPPRESSION_THRESHOLD

SMALL_SAMPLE_NOTE = (
    f"Estimates on fewer than {SUPPRESSION_THRESHOLD} people are replaced by *, and those on "
    f"{SUPPRESSION_THRESHOLD} to {CAUTION_THRESHOLD - 1} are in square brackets."
)


def build_participants_section(sample: Sample, characteristics: pd.DataFrame) -> Section:
    """Return the section, which opens with the design. `characteristics` is from `tabulate_characteristics`."""
    parts: list[str | ReportItem] = [describe_design(sample)]
    flow = tabulate_flow(sample)
    if len(flow) > 1:
        parts.append(
            ReportItem("flow", "Flow of participants: the rows left after each step.", flow, _draw_flow)
        )
    else:
        parts.append("Flow of participants: no row was left out.")
    if len(characteristics):
        caption = (
            "The participants, by outcome: weighted percentages or means, excluding missing values. The event is: "
            f"{sample.event}. P-values are adjusted for the design: Rao-Scott chi-square for categories, "
            f"regression slope for numbers. {SMALL_SAMPLE_NOTE}"
        )
        parts.append(ReportItem("table_1", caption, _format_characteristics(characteristics, sample)))
    missing = tabulate_missing(sample).query("blank > 0")
    if len(missing):
        table = missing.drop(columns="variable").rename(columns={"label": "column", "blank": "blank_rows"})
        caption = "Missing values, unweighted. Other columns have none."
        parts.append(ReportItem("blanks", caption, table, percent=("share",)))
    else:
        parts.append("No predictor has missing values.")
    return Section("Participants", parts)


def describe_design(sample: Sample) -> str:
    """Return sentences on the sample's size, events, clusters, strata and weights."""
    roles = sample.roles
    cluster_count, stratum_count = (
        np.count_nonzero(np.bincount(codes)) for codes in (sample.cluster, sample.stratum)
    )
    design = (
        f"They lie in {cluster_count:,} clusters ({roles['cluster']})"
        if "cluster" in roles
        else "No cluster column was given, so each row is its own cluster"
    )
    if "stratum" in roles:
        design += f", in {stratum_count:,} strata ({roles['stratum']})"
    sentences = [
        f"The study has {len(sample):,} {sample.population}, {sample.y.sum():,.0f} of them with the event "
        f"({sample.event}).",
        f"{design}.",
        f"Estimates are weighted ({roles['weight']})." if "weight" in roles else "There are no weights.",
    ]
    if singleton_count := np.count_nonzero(np.bincount(sample.cluster_stratum) == 1):
        sentences.append(f"Strata with one cluster ({singleton_count:,}) are centred on the grand mean.")
    return " ".join(sentences)


def tabulate_flow(sample: Sample) -> pd.DataFrame:
    """Return `step, rows, left_out`: the number of rows that remain after each step, and that it excluded."""
    table = pd.DataFrame(sample.flow or [("Read", len(sample))], columns=["step", "rows"])
    return table.assign(left_out=table["rows"].shift(fill_value=table["rows"][0]) - table["rows"])


def tabulate_missing(sample: Sample) -> pd.DataFrame:
    """Return `variable, label, blank, share`: missing counts and proportions of predictors and further outcomes."""
    counts = pd.concat([sample.predictors.isna().sum(), sample.outcomes.iloc[:, 1:].isna().sum()]).astype(int)
    table = {
        "variable": counts.index,
        "label": counts.index.map(sample.get_label),
        "blank": counts.to_numpy(),
    }
    return pd.DataFrame(table).assign(share=counts.to_numpy() / len(sample))


def format_percent(row_count: int, estimate: float, low: float, high: float) -> str:
    """Return a prevalence and its confidence interval, suppressed or bracketed if `row_count` is small."""
    if row_count < SUPPRESSION_THRESHOLD:
        return "*" if row_count else ""
    text = f"{estimate:.1%} ({100 * low:.1f} to {100 * high:.1f})"
    return f"[{text}]" if row_count < CAUTION_THRESHOLD else text


def _draw_flow(figure: Figure, table: pd.DataFrame) -> None:
    axes = plot_bars(figure, table, "step", ["rows"], "Rows")
    labels = [
        f"{row_count:,} ({excluded_count:,} left out)" if excluded_count else f"{row_count:,}"
        for row_count, excluded_count in zip(table["rows"], table["left_out"], strict=True)
    ]
    axes.bar_label(axes.containers[0], labels, padding=4)  # type: ignore[arg-type]
    axes.margins(x=0.3)


def _format_characteristics(table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    is_first_level, is_numeric = ~table["variable"].duplicated(), table["level"] == ""

    def format_group(group: str) -> list[str]:
        return list(map(_format_summary, table[group], table[f"{group}_sd"], strict=True))

    prevalence = map(
        format_percent, table["n"], table["prevalence"], table["low"], table["high"], strict=True
    )
    return pd.DataFrame(
        {
            "Characteristic": table["variable"].map(sample.get_label).where(is_first_level, ""),
            "Level": table["level"].mask(is_numeric, "mean (SD)"),
            "n": table["n"],
            "All": format_group("all"),
            "With the event": format_group("event"),
            "Without": format_group("no_event"),
            "Prevalence (95% interval)": pd.Series(prevalence).mask(is_numeric, ""),
            "p": table["p"].map(_format_p_value).where(is_first_level, ""),
        }
    )


def _format_summary(mean: float, sd: float) -> str:
    """Return '*' for a suppressed `mean`, a percentage if there is no `sd`, else 'mean (SD)'."""
    if np.isnan(mean):
        return "*"
    if np.isnan(sd):
        return f"{mean:.1%}"
    digit_count = int(np.clip(1 - np.floor(np.log10(sd or 1)), 0, 8))
    return f"{mean:z,.{digit_count}f} ({sd:,.{digit_count}f})".replace("-", "−")


def _format_p_value(p: float) -> str:
    if np.isnan(p):
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}"
