"""Plots that compare models' held-out scores: by fold, threshold, predictor count and vaccine."""

import math
from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from surveyrisk.report.plots import charts
from surveyrisk.report.plots.style import FULL_WIDTH, PALETTE

MAX_LINEAR_PREDICTOR_COUNT = 30
"""With more predictors than this, their axis is logarithmic."""


def plot_fold_scores(figure: Figure, table: pd.DataFrame, xlabel: str) -> None:
    """Plot a box per row. `table` has the column `model`, then a column per fold."""
    axes = charts.add_panel(figure, height=0.9 + 0.26 * len(table))
    labels = [charts.shorten_label(name) for name in table["model"]]
    scores = table.drop(columns="model").to_numpy(float)
    axes.boxplot(list(scores), orientation="horizontal", tick_labels=labels, widths=0.6)
    axes.invert_yaxis()
    charts.format_axis(axes.xaxis, xlabel)


def plot_threshold_scores(
    figure: Figure, table: pd.DataFrame, metric_labels: Mapping[str, str], threshold: float
) -> None:
    """Plot each of the four columns in `metric_labels` against the threshold, and mark `threshold`."""
    figure.set_size_inches(FULL_WIDTH, 5.6)
    for axes, (metric, label) in zip(figure.subplots(2, 2).flat, metric_labels.items(), strict=True):
        for model, scores in table.groupby("model", sort=False):
            axes.plot(scores["threshold"], scores[metric], label=model)
        axes.axvline(threshold, **charts.REFERENCE_LINE_STYLE)
        axes.set(xlim=(0, 1), ylim=(0, 1.02))
        charts.format_axis(axes.xaxis, "Threshold")
        charts.format_axis(axes.yaxis, label)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper left", ncols=2)


def plot_predictor_count_scores(figure: Figure, table: pd.DataFrame) -> None:
    """Plot `auroc` against `predictors`, with a panel per `selector` and a line per `model`."""
    groups = list(table.groupby("selector", sort=False))
    log_axes = "x" if table["predictors"].max() > MAX_LINEAR_PREDICTOR_COUNT else ""
    row_count = math.ceil(len(groups) / 2)
    figure.set_size_inches(FULL_WIDTH, 0.7 + 2.6 * row_count)
    panels = figure.subplots(row_count, 2, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (selector, scores) in zip(panels, groups, strict=False):
        charts.plot_lines(
            axes, scores, "predictors", "auroc", "model", "Predictors kept", "AUROC", log=log_axes, marker="o"
        )
        axes.set_title(f"select={selector}")
        axes.set_xticks(scores["predictors"].unique())
        axes.label_outer()
        if legend := axes.get_legend():
            legend.remove()
    for axes in panels[len(groups) :]:
        axes.remove()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper left", ncols=4)


def plot_vaccine_scores(figure: Figure, table: pd.DataFrame, metric_labels: Mapping[str, str]) -> None:
    """Plot a panel per column in `metric_labels`, with a bar for each `vaccine` and `model`."""
    vaccines, models = table["vaccine"].unique(), table["model"].unique()
    figure.set_size_inches(FULL_WIDTH, 1.1 + len(vaccines) * (0.1 + 0.11 * len(models)))
    panels = figure.subplots(1, len(metric_labels))
    for axes, (metric, xlabel) in zip(panels, metric_labels.items(), strict=True):
        scores = table.pivot(index="vaccine", columns="model", values=metric).loc[vaccines]
        labels = scores.index if axes is panels[0] else ""
        charts.plot_bars(axes, scores.assign(label=labels), "label", list(models), xlabel, percent=True)
        axes.set(xlim=(0, 1), xticks=[0, 0.5, 1])
        if legend := axes.get_legend():
            legend.remove()
    figure.legend(axes.containers, models, loc="outside upper left", ncols=min(len(models), len(PALETTE)))
