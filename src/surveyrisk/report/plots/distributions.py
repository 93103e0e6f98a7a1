"""Plots of the predictors' distributions, and of the prevalence at their levels."""

import pandas as pd
from matplotlib.figure import Figure

from surveyrisk.report.plots import charts


def plot_numeric_distribution(figure: Figure, table: pd.DataFrame, label: str) -> None:
    """Plot a line per period. `table` has the column `value`, then a column of proportions per period."""
    long_table = table.melt("value", var_name="period", value_name="proportion")
    xlabel = charts.shorten_label(label)
    axes = charts.plot_lines(
        figure, long_table, "value", "proportion", "period", xlabel, "Share", "y", half=True
    )
    axes.set_ylim(bottom=0)


def plot_prevalence_panels(
    figure: Figure, table: pd.DataFrame, overall_prevalence: float, event: str
) -> None:
    """Plot a panel of intervals per predictor, from the columns `predictor, level, prevalence, low, high`."""
    groups = list(table.groupby("predictor", sort=False))
    heights = [len(levels) + 0.2 for _, levels in groups]
    figure.set_figheight(0.5 + 0.3 * len(groups) + 0.19 * sum(heights))
    panels = figure.subplots(len(groups), sharex=True, height_ratios=heights, squeeze=False).ravel()
    xlabel = charts.shorten_label(event, 70)
    for axes, (predictor, levels) in zip(panels, groups, strict=True):
        charts.plot_intervals(
            axes, levels, "level", "prevalence", xlabel=xlabel, reference=overall_prevalence, percent=True
        )
        axes.set_title(charts.shorten_label(predictor, 80))
        axes.label_outer()
