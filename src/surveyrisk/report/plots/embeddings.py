"""Plots of two-dimensional embeddings. Each table has a row per grid cell, with its centre `x, y` and count `n`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from surveyrisk.report.plots import charts
from surveyrisk.report.plots.style import FULL_WIDTH, GREY, PALETTE

SPLITS = ("training", "test")
"""The values of a table's column `side`."""
NOISE_COLOUR = "#c5ccd3"


def plot_principal_components(
    figure: Figure, table: pd.DataFrame, cell_size: np.ndarray, axis_labels: Sequence[str]
) -> None:
    """Plot a heat map of the column `share` for each `group`. `cell_size` is a cell's width and height."""
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    colour_scale = ScalarMappable(Normalize(0, table["share"].max()), "viridis_r")
    width, height = cell_size
    for axes, (group, cells) in zip(panels, table.groupby("group"), strict=False):
        colours = colour_scale.to_rgba(cells["share"].to_numpy())
        axes.bar(cells["x"], height, width, cells["y"] - height / 2, color=colours)
        axes.set_title(group)
        charts.format_axis(axes.xaxis, axis_labels[0])
        charts.format_axis(axes.yaxis, axis_labels[1])
        axes.label_outer()
    figure.colorbar(colour_scale, ax=panels, label="Share of the group", format=PercentFormatter(1))


def plot_umap_clusters(figure: Figure, table: pd.DataFrame, cluster_names: Sequence[str]) -> None:
    """Plot the cells coloured by `cluster`, with each `cluster_rate` in the legend.

    The last two `cluster_names` are the pooled small clusters and the noise, which are grey.
    """
    colours = [*PALETTE[: len(cluster_names) - 2], GREY, NOISE_COLOUR]
    for axes, cells in _add_split_panels(figure, table, "UMAP 1", "UMAP 2"):
        for name, colour in zip(cluster_names, colours, strict=True):
            if len(cluster := cells[cells["cluster"] == name]):
                label = f"{name}: {cluster['cluster_rate'].iloc[0]:.1%}".removesuffix(": nan%")
                style: dict[str, Any] = {
                    "alpha": 0.8,
                    "linewidths": 0,
                    "zorder": 1 if name == cluster_names[-1] else 2,
                }
                axes.scatter(cluster["x"], cluster["y"], cluster["marker_size"], colour, label=label, **style)
        if len(cells):
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2)


def plot_principal_coordinates(figure: Figure, table: pd.DataFrame) -> None:
    """Plot the cells coloured by their event `rate`."""
    max_rate = max(table["rate"].quantile(0.98), 0.01)
    style: dict[str, Any] = {
        "cmap": "YlOrRd",
        "vmin": 0,
        "vmax": max_rate,
        "edgecolors": GREY,
        "linewidths": 0.3,
    }
    for axes, cells in _add_split_panels(figure, table, "Coordinate 1", "Coordinate 2"):
        markers = axes.scatter(cells["x"], cells["y"], cells["marker_size"], cells["rate"], **style)
    colour_bar = figure.colorbar(markers, ax=figure.axes, extend="max", aspect=30)
    charts.format_axis(colour_bar.ax.yaxis, "Rows with the event", percent=True)


def _add_split_panels(
    figure: Figure, table: pd.DataFrame, xlabel: str, ylabel: str
) -> list[tuple[Axes, pd.DataFrame]]:
    """Return the axes and the cells of each split. The cells gain the column `marker_size`."""
    figure.set_size_inches(FULL_WIDTH, 4.2)
    panels = []
    for axes, split in zip(figure.subplots(1, 2, sharex=True, sharey=True), SPLITS, strict=True):
        cells = table[table["side"] == split]
        axes.set_title(f"{split.capitalize()} rows")
        charts.format_axis(axes.xaxis, xlabel)
        charts.format_axis(axes.yaxis, ylabel)
        axes.label_outer()
        panels.append((axes, cells.assign(marker_size=10 + 70 * np.sqrt(cells["n"] / cells["n"].max()))))
    return panels
