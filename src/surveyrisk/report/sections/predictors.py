"""The section on predictors: importance, direction and odds ratios."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from surveyrisk.data.sample import Sample
from surveyrisk.inspection.model_analysis import PredictorAnalysis
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts
from surveyrisk.report.plots.style import BLUE, FULL_WIDTH, ORANGE, TEXT_COLOUR

MAX_PLOTTED = 20
MAX_PLOTTED_LEVELS = 6
ASSOCIATION_NOTE = "Association, not cause."


class ImportanceMeasure(NamedTuple):
    """How one importance measure's panel is labelled."""

    title: str
    label: str
    percent: bool = False


MEASURES = {
    "permutation": ImportanceMeasure("Permutation", "Rise in log loss"),
    "gini": ImportanceMeasure("Gini", "Proportion of the decrease", percent=True),
    "shap": ImportanceMeasure("SHAP", "Mean size, in log odds"),
}


def build_predictors_section(sample: Sample, analysis: PredictorAnalysis) -> Section:
    """Return the importance measures and, where they exist, SHAP directions and adjusted odds ratios."""
    importance = _combine_measures(analysis)
    importance_caption = (
        f"Importance of each variable{describe_truncation(importance)}, ordered by all the measures together. "
        f"{ASSOCIATION_NOTE}"
    )
    parts: list[str | ReportItem] = [
        "Everything here is association, not cause: changing a predictor need not change the outcome, and "
        "predictors that go together share or mask each other's importance.",
        _describe_measures(analysis),
        ReportItem(
            "importance", importance_caption, add_labels(importance, sample), draw_importance, ("gini",)
        ),
    ]
    if analysis.shap and len(directions := analysis.shap.table.dropna()):
        caption = (
            f"Direction{describe_truncation(directions)}: the groups whose risk each variable lowers and raises "
            f"most, by their mean SHAP value. {ASSOCIATION_NOTE}"
        )
        parts.append(ReportItem("direction", caption, add_labels(directions, sample), _draw_directions))
    parts += _build_odds_ratio_items(analysis.odds_ratios, sample, list(importance.index))
    return Section("What goes with the event", parts)


def add_labels(table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """Return `table` with its index of column names replaced by a `variable` column of their labels."""
    return table.rename(index=sample.get_label).rename_axis("variable").reset_index()


def describe_truncation(table: pd.DataFrame) -> str:
    """Return a parenthesis for the caption of a plot that omits rows of `table`, or '' if it omits none."""
    return f" (the first {MAX_PLOTTED} of {len(table):,})" if len(table) > MAX_PLOTTED else ""


def draw_importance(
    figure: Figure, table: pd.DataFrame, measures: dict[str, ImportanceMeasure] = MEASURES
) -> None:
    """Draw a panel for each of `measures` that `table` has. Its `low` and `high` belong to the first."""
    plotted, names = table.head(MAX_PLOTTED), [name for name in measures if name in table]
    figure.set_size_inches(FULL_WIDTH, 1.1 + 0.21 * max(len(plotted), 2))
    panels, y = figure.subplots(1, len(names), gridspec_kw={"wspace": 0.08}), np.arange(len(plotted))
    for axes, name in zip(panels, names, strict=True):
        charts.add_row_axes(axes, plotted["variable"] if axes is panels[0] else pd.Series("", y), 0)
        axes.barh(y, plotted[name], 0.72, color=BLUE, alpha=0.6)
        axes.set_title(measures[name].title)
        charts.format_axis(axes.xaxis, measures[name].label, measures[name].percent)
        axes.locator_params(axis="x", nbins=9 // len(names), steps=[1, 2, 2.5, 5, 10])
    panels[0].hlines(y, plotted["low"], plotted["high"], color=TEXT_COLOUR, linewidth=1)


def _combine_measures(analysis: PredictorAnalysis) -> pd.DataFrame:
    """Return a column for each measure, sorted by the sum of the measures after normalising each to a total of 1."""
    permutation = analysis.permutation.table[["log_loss", "low", "high"]]
    columns = [permutation.rename(columns={"log_loss": "permutation"}), analysis.gini.table]
    if analysis.shap:
        columns.append(analysis.shap.table[["shap"]])
    table = pd.concat(columns, axis=1).fillna({"gini": 0, "shap": 0})
    magnitudes = table.filter(MEASURES).clip(lower=0)
    totals = (magnitudes / magnitudes.sum()).sum(axis=1)
    return table.loc[totals.sort_values(ascending=False, kind="stable").index]


def _describe_measures(analysis: PredictorAnalysis) -> str:
    gini, shap = analysis.gini, analysis.shap
    gini_source = (
        "the model's own"
        if gini.model_proportion
        else f"from a separate random forest on {gini.row_count:,} rows, since the model is not one"
    )
    if shap is None:
        shap_text = "SHAP does not apply: it needs a booster, a forest or a linear model."
    else:
        shap_text = f"SHAP values are the learners' own contributions on {shap.row_count:,} held-out rows"
        if shap.model_proportion < 0.999:
            shap_text += (
                f", for its trees and linear members, which are {shap.model_proportion:.0%} of this model"
            )
        shap_text += "."
    return (
        "Permutation importance is what the model loses when a variable's values are shuffled, with a 95% "
        f"confidence interval, on {analysis.permutation.row_count:,} held-out rows. "
        f"Gini importance is {gini_source}; it favours variables with many values. {shap_text}"
    )


def _draw_directions(figure: Figure, table: pd.DataFrame) -> None:
    plotted = table.head(MAX_PLOTTED)
    axes, y = charts.add_row_axes(figure, plotted["variable"], 0.21), np.arange(len(plotted))
    lowest, highest = plotted["lowest"].min(), plotted["highest"].max()
    span = (highest - lowest) or 1
    for value_column, group_column, color, sign in (
        ("lowest", "lowers", BLUE, -1),
        ("highest", "raises", ORANGE, 1),
    ):
        axes.hlines(y, 0, plotted[value_column], color=color, linewidth=9)
        alignment = "left" if sign > 0 else "right"
        for row_index, (value, group) in enumerate(
            zip(plotted[value_column], plotted[group_column], strict=True)
        ):
            x, label = sign * (max(sign * value, 0) + 0.015 * span), charts.shorten_label(group, 22)
            axes.text(x, row_index, label, ha=alignment, va="center", fontsize=8, in_layout=False)
    axes.set_xlim(min(lowest, 0) - 0.55 * span, max(highest, 0) + 0.55 * span)
    charts.format_axis(axes.xaxis, "Mean SHAP value, in log odds: left lowers the risk, right raises it")


def _build_odds_ratio_items(
    odds_ratios: pd.DataFrame, sample: Sample, ranked_names: list[str]
) -> list[ReportItem]:
    """Return a forest plot in the order of `ranked_names`, if any term can be drawn, then the whole table."""
    if odds_ratios.empty:
        return []
    ranks = odds_ratios["variable"].map({name: rank for rank, name in enumerate(ranked_names)})
    table = add_labels(odds_ratios.set_index("variable"), sample)
    caption = (
        "Odds ratios from one survey-weighted logistic regression, each adjusted for the other predictors, with "
        f"design-based 95% confidence intervals. {ASSOCIATION_NOTE}"
    )
    plots = _build_odds_ratio_plot(table.loc[ranks.sort_values(kind="stable").index])
    return [*plots, ReportItem("odds_ratios", caption, table)]


def _build_odds_ratio_plot(table: pd.DataFrame) -> list[ReportItem]:
    plotted = table.query("low > 0.01 & high < 100 & level != '(blank)'")
    plotted = plotted[plotted.groupby("variable")["n"].transform("size") <= MAX_PLOTTED_LEVELS]
    plotted = plotted[plotted["variable"].isin(plotted["variable"].head(MAX_PLOTTED))]
    if plotted.empty:
        return []
    contrasts = plotted["level"] + plotted["reference"].map(lambda level: level and f" vs {level}")
    terms = plotted["variable"].map(partial(charts.shorten_label, width=42)) + ": " + contrasts
    draw = partial(
        charts.plot_intervals,
        label="term",
        value="odds_ratio",
        xlabel="Adjusted odds ratio",
        reference=1,
        log=True,
    )
    caption = (
        f"Odds ratios of the most important predictors with few levels. The table has all. {ASSOCIATION_NOTE}"
    )
    plotted = plotted.assign(term=terms)[["term", "odds_ratio", "low", "high"]]
    return [ReportItem("odds_ratio_plot", caption, plotted, draw)]
