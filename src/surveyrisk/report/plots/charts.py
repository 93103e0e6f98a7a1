"""General-purpose plot functions. Each draws a table; bind its other arguments with `functools.partial`.

`target` is either a whole figure, which the function then sizes, or one of its axes. `half` selects half the page
width, and `percent` formats an axis as percentages.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, ScalarFormatter

from surveyrisk.report.items import ReportItem
from surveyrisk.report.plots.style import BLUE, FULL_WIDTH, GREY, HALF_WIDTH, ORANGE, PALETTE
from surveyrisk.stats.metrics import count_above_thresholds
from surveyrisk.training.predictions import OutOfFoldPredictions

REFERENCE_LINE_STYLE: dict[str, Any] = {
    "color": GREY,
    "linewidth": 0.9,
    "linestyle": (0, (3, 3)),
    "zorder": 1,
}
MAX_VECTOR_MARKERS = 300
"""A scatter plot with more markers is rasterised, to keep the SVG small."""


def plot_intervals(
    target: Figure | Axes,
    table: pd.DataFrame,
    label: str,
    value: str,
    low: str | None = "low",
    high: str | None = "high",
    xlabel: str = "",
    reference: float | None = None,
    beside: str | None = None,
    percent: bool = False,
    log: bool = False,
) -> Axes:
    """Plot the column `value` with its interval, a row per `label` from the top, and return the axes.

    The column `beside` gets a hollow marker, and `reference` a dashed vertical line.
    """
    axes = add_row_axes(target, table[label], 0.21)
    y = np.arange(len(table))
    if low and high:
        axes.hlines(y, table[low], table[high], color=BLUE, linewidth=1.6, alpha=0.55)
    axes.plot(table[value], y, "o", color=BLUE, label=value.replace("_", " "), zorder=3)
    if beside:
        axes.plot(table[beside], y, "o", color=ORANGE, fillstyle="none", label=beside.replace("_", " "))
        add_legend(axes)
    if reference is not None:
        axes.axvline(reference, **REFERENCE_LINE_STYLE)
    if log:
        axes.set_xscale("log")
    format_axis(axes.xaxis, xlabel, percent)
    return axes


def plot_bars(
    target: Figure | Axes,
    table: pd.DataFrame,
    label: str,
    values: Sequence[str],
    xlabel: str = "",
    percent: bool = False,
) -> Axes:
    """Plot a group of horizontal bars per row, one bar per column in `values`, and return the axes."""
    axes = add_row_axes(target, table[label], 0.1 + 0.11 * len(values))
    thickness = 0.76 / len(values)
    for index, name in enumerate(values):
        y = np.arange(len(table)) - 0.38 + thickness * (index + 0.5)
        axes.barh(y, table[name], thickness, color=PALETTE[index % len(PALETTE)], label=str(name))
    if len(values) > 1:
        add_legend(axes)
    format_axis(axes.xaxis, xlabel, percent)
    return axes


def plot_lines(
    target: Figure | Axes,
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str | None = None,
    xlabel: str = "",
    ylabel: str = "",
    percent: str = "",
    log: str = "",
    half: bool = False,
    marker: str = "",
) -> Axes:
    """Plot a line per value of `by`, and return the axes. `percent` and `log` name axes: 'x', 'y' or 'xy'."""
    groups = list(table.groupby(by, sort=False, observed=True)) if by else [("", table)]
    axes = add_panel(target, half, height=3.5 + 0.2 * max(len(groups) - 3, 0) / (1 if half else 3))
    for index, (name, group) in enumerate(groups):
        axes.plot(group[x], group[y], marker=marker, label=str(name), zorder=3 - index / len(groups))
    if len(groups) > 1:
        add_legend(axes)
    axes.set(**{f"{name}scale": "log" for name in log})
    format_axis(axes.xaxis, xlabel or x, "x" in percent)
    format_axis(axes.yaxis, ylabel or y, "y" in percent)
    return axes


def plot_scatter(
    target: Figure | Axes,
    table: pd.DataFrame,
    x: str = "x",
    y: str = "y",
    size: str | None = "n",
    by: str | None = None,
    xlabel: str = "",
    ylabel: str = "",
    percent: str = "",
    half: bool = False,
) -> Axes:
    """Plot a marker per row, scaled by the column `size` and coloured by the column `by`, and return the axes."""
    axes = add_panel(target, half, height=3.5 if half else 4.6)
    groups = list(table.groupby(by, sort=False, observed=True)) if by else [("", table)]
    for index, (name, group) in enumerate(groups):
        marker_size = 8 + 70 * group[size] / table[size].max() if size else 18
        colour, rasterized = PALETTE[index % len(PALETTE)], len(table) > MAX_VECTOR_MARKERS
        axes.scatter(
            group[x],
            group[y],
            marker_size,
            colour,
            alpha=0.6,
            linewidths=0,
            label=str(name),
            rasterized=rasterized,
        )
    if len(groups) > 1:
        add_legend(axes)
    format_axis(axes.xaxis, xlabel or x, "x" in percent)
    format_axis(axes.yaxis, ylabel or y, "y" in percent)
    return axes


def build_curve_items(results: Mapping[str, OutOfFoldPredictions], prefix: str = "") -> list[ReportItem]:
    """Return the ROC and precision-recall items of `results`, omitting any result that has only one class.

    The curves are evaluated on a fixed grid, so their tables disclose no individual's risk.
    """
    grid = np.linspace(0, 1, 101)
    roc, precision = [], []
    for name, predictions in results.items():
        _, true_positives, false_positives = count_above_thresholds(
            predictions.y, predictions.risk, predictions.weight
        )
        if not (true_positives[-1] and false_positives[-1]):
            continue
        recall, prevalence = (
            true_positives / true_positives[-1],
            true_positives[-1] / (true_positives[-1] + false_positives[-1]),
        )
        sensitivity = np.interp(
            grid, np.append(0, false_positives / false_positives[-1]), np.append(0, recall)
        )
        points = {"false_positive_rate": np.append(0, grid), "sensitivity": np.append(0, sensitivity)}
        roc.append(pd.DataFrame({"model": name} | points))
        ppv = (true_positives / (true_positives + false_positives))[np.searchsorted(recall, grid[1:])]
        precision.append(pd.DataFrame({"model": name, "sensitivity": grid[1:], "ppv": ppv}))
    if not roc:
        return []
    plot_precision = partial(plot_precision_recall_curves, prevalence=prevalence)
    return [
        ReportItem(f"{prefix}roc", "ROC curve. The dashed line is chance.", pd.concat(roc), plot_roc_curves),
        ReportItem(
            f"{prefix}precision_recall",
            "Precision and recall. The dashed line is the prevalence, which chance would give.",
            pd.concat(precision),
            plot_precision,
        ),
    ]


def plot_roc_curves(figure: Figure, table: pd.DataFrame) -> None:
    """Plot `sensitivity` against `false_positive_rate` for each `model`, and the diagonal of chance."""
    labels = "1 − specificity", "Sensitivity"
    axes = plot_lines(
        figure, table, "false_positive_rate", "sensitivity", "model", *labels, percent="xy", half=True
    )
    axes.plot([0, 1], [0, 1], **REFERENCE_LINE_STYLE)


def plot_precision_recall_curves(figure: Figure, table: pd.DataFrame, prevalence: float) -> None:
    """Plot `ppv` against `sensitivity` for each `model`, and a line at `prevalence`."""
    labels = "Recall (sensitivity)", "Precision (PPV)"
    axes = plot_lines(figure, table, "sensitivity", "ppv", "model", *labels, percent="xy", half=True)
    axes.axhline(prevalence, **REFERENCE_LINE_STYLE)
    axes.set_ylim(bottom=0)


def add_panel(target: Figure | Axes, half: bool = False, height: float = 3.5) -> Axes:
    """Return `target` if it is an Axes; otherwise size the figure (`height` in inches) and return its new axes."""
    if isinstance(target, Axes):
        return target
    target.set_size_inches(HALF_WIDTH if half else FULL_WIDTH, height)
    return target.add_subplot()


def format_axis(axis: Axis, label: str, percent: bool = False) -> None:
    """Label `axis`, and give it a grid and a few ticks without exponents. Ticks dominate the rendering time."""
    axis.set_label_text(label.replace("_", " "))
    axis.grid(True)
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
    elif axis.get_converter() is None:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(formatter := ScalarFormatter(useOffset=False))
        formatter.set_scientific(False)
    if percent:
        axis.set_major_formatter(
            FuncFormatter(lambda value, _: f"{round(100 * value, 8):zg}%".replace("-", "−"))
        )


def draw_diagonal(axes: Axes) -> None:
    """Give both axes the same range, and draw the line y = x."""
    limits = [min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])]
    axes.plot(limits, limits, **REFERENCE_LINE_STYLE)
    axes.set(xlim=limits, ylim=limits)


def add_legend(axes: Axes) -> None:
    """Add a legend above the axes, where it covers no data."""
    # Handles are explicit, because matplotlib would omit a label that starts with an underscore.
    artists: list[Any] = [*axes.lines, *axes.collections, *axes.patches, *axes.containers]
    handles = [artist for artist in artists if not artist.get_label().startswith(("_child", "_nolegend_"))]
    labels = [shorten_label(artist.get_label()) for artist in handles]
    max_characters = (
        48 if axes.figure.bbox.width <= HALF_WIDTH * axes.figure.dpi or len(axes.figure.axes) > 1 else 80
    )
    column_count = (
        len(labels)
        if sum(len(label) + 6 for label in labels) <= max_characters
        else max_characters // (max(map(len, labels)) + 6)
    )
    axes.legend(
        handles,
        labels,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=max(column_count, 1),
        borderaxespad=0.2,
        borderpad=0,
        columnspacing=1.2,
        handlelength=1.5,
        handletextpad=0.5,
    )


def shorten_label(text: object, width: int = 48) -> str:
    """Return `text` in at most `width` characters, elided in the middle: long labels often differ only at the end."""
    label = " ".join(str(text).split())
    return (
        label if len(label) <= width else f"{label[: width // 2].rstrip()}…{label[1 - width // 2 :].lstrip()}"
    )


def add_row_axes(target: Figure | Axes, labels: pd.Series, row_height: float) -> Axes:
    """Return axes with a labelled row at each of y = 0, 1, ... from the top. `row_height` is in inches."""
    axes = add_panel(target, height=0.85 + row_height * max(len(labels), 2))
    axes.set(ylim=(max(len(labels), 1) - 0.4, -0.6), yticks=[])
    axes.spines["left"].set_visible(False)
    for y, text in enumerate(labels):  # A tick for each would take several times as long.
        axes.text(
            -0.012, y, shorten_label(text, 64), transform=axes.get_yaxis_transform(), ha="right", va="center"
        )
    return axes
