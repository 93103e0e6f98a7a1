"""Choropleth maps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from surveyrisk.areas.boundaries import Boundaries
from surveyrisk.report.plots.projection import project_points
from surveyrisk.report.plots.style import FULL_WIDTH, GREY, HALF_WIDTH, TEXT_COLOUR

GRID_SIZE = 2400
"""Points snap to a grid of this many steps, which drops detail below the page's resolution."""
NO_ESTIMATE_COLOUR = "#cfd4d9"
NUMBER_LABEL_STYLE: dict[str, Any] = {
    "ha": "center",
    "va": "center",
    "fontsize": 7.5,
    "bbox": {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": TEXT_COLOUR, "linewidth": 0.5},
}


@dataclass(frozen=True, eq=False)
class Outlines:
    """Boundaries projected to page coordinates, with the rings concatenated."""

    points: np.ndarray
    codes: np.ndarray
    area: np.ndarray
    """The area index of each point; -1 for a feature that matches no area."""
    borders: Path
    insets: list[tuple[str, float, float]]
    size: np.ndarray

    @classmethod
    def from_boundaries(cls, boundaries: Boundaries) -> Self:
        """Return `boundaries` projected and snapped to the grid, without the features far from every area."""
        rings = [ring for feature_rings in boundaries.rings for ring in feature_rings]
        feature = np.repeat(
            np.arange(len(boundaries.rings)), [len(feature_rings) for feature_rings in boundaries.rings]
        )
        ring = np.repeat(np.arange(len(rings)), [len(ring_points) for ring_points in rings])
        points, area = np.concatenate(rings), boundaries.area[feature[ring]]
        value = pd.factorize(boundaries.values)[0][feature[ring]]
        region = np.where(area >= 0, area, area.max() + 1 + value)
        # A file may cover far more than the study does: only what lies among its areas is drawn.
        low, high = points[area >= 0].min(axis=0), points[area >= 0].max(axis=0)
        within = ((points >= low) & (points <= high)).all(axis=1)
        is_visible = np.bincount(region, within) >= np.bincount(region) / 2
        is_visible = is_visible[region] | (np.mean(boundaries.area >= 0) > 0.5)
        points, insets = project_points(points[is_visible])
        ring, area, region = ring[is_visible], area[is_visible], region[is_visible]

        origin, unit = points.min(axis=0), (np.ptp(points, axis=0).max() or 1) / GRID_SIZE
        points = np.rint((points - origin) / unit)
        is_ring_start = np.diff(ring, prepend=-1) != 0
        keep_mask = is_ring_start | np.diff(points, axis=0, prepend=0).any(axis=1)
        points, is_ring_start, area = points[keep_mask], is_ring_start[keep_mask], area[keep_mask]
        return cls(
            points,
            np.where(is_ring_start, Path.MOVETO, Path.LINETO),
            area,
            _build_border_path(points, is_ring_start, region[keep_mask]),
            [(name, (x - origin[0]) / unit, (y - origin[1]) / unit) for name, x, y in insets],
            points.max(axis=0).clip(min=1),
        )

    def compute_centroid(self, area: int) -> np.ndarray | None:
        """Return the centroid of the area with index `area`, or None if it is not drawn."""
        edges = (self.area == area) & (self.codes == Path.LINETO)
        start, end = np.roll(self.points, 1, axis=0)[edges], self.points[edges]
        if not edges.any():
            return None
        cross_products = start[:, 0] * end[:, 1] - end[:, 0] * start[:, 1]
        return (
            cross_products @ (start + end) / (3 * cross_products.sum())
            if cross_products.sum() > 0
            else end.mean(axis=0)
        )


@dataclass(frozen=True)
class ColourClasses:
    """The class breaks of a map, with a label and a colour for each class."""

    breaks: Sequence[float]
    """A value on a break is in the class above it."""
    labels: Sequence[str]
    colours: np.ndarray

    @classmethod
    def create_sequential(cls, proportions: np.ndarray) -> Self:
        """Return sequential classes with round breaks, or with breaks at 1, 2, 5, ... if `proportions` is skewed."""
        low, median, high = (
            np.nanpercentile(proportions, [3, 50, 97]) if np.isfinite(proportions).any() else (0, 0.5, 1)
        )
        if high > 5 * median:
            steps = np.outer([0.001, 0.01, 0.1], [1, 2, 5]).ravel()
            breaks = list(steps[(steps > low) & (steps < np.nanmax(proportions))][-6:])
        else:
            ticks = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, max(high, low + 0.01))
            breaks = [tick for tick in np.round(ticks, 9) if low < tick < high]
        breaks = breaks or [round(median, 2) or 0.01]
        texts = [f"{100 * value:.3g}" for value in breaks]
        labels = [f"under {texts[0]}%", *(f"{a}–{b}%" for a, b in pairwise(texts)), f"{texts[-1]}% or more"]
        return cls(breaks, labels, colormaps["YlOrRd"](np.linspace(0.03, 0.97, len(labels))))

    @classmethod
    def create_diverging(cls, differences: np.ndarray) -> Self:
        """Return five classes centred on 0, labelled in percentage points."""
        sizes = 100 * np.abs(differences[np.isfinite(differences)])
        typical = np.percentile(sizes, 90) if len(sizes) else 0
        step = max([0.1, *(step for step in (0.2, 0.5, 1, 2, 5, 10) if 2 * step <= typical)])
        breaks = step * np.array([-3, -1, 1, 3])
        texts = [f"{value:+g}".replace("-", "−") for value in breaks]
        labels = [f"under {texts[0]}", *map(" to ".join, pairwise(texts)), f"{texts[-1]} or more"]
        return cls(list(breaks / 100), labels, colormaps["RdBu_r"](np.linspace(0.12, 0.88, 5)))

    @classmethod
    def create_binary(cls) -> Self:
        """Return the two classes of a binary value."""
        return cls([0.5], ["no", "yes"], colormaps["YlOrRd"](np.array([0.03, 0.9])))


def plot_choropleth(
    figure: Figure,
    outlines: Outlines,
    values: np.ndarray,
    classes: ColourClasses,
    title: str,
    half: bool,
    numbered: Sequence[int] = (),
) -> None:
    """Plot `values`, one per area. NaN values, and features that match no area, are grey.

    The areas whose indices are in `numbered` are labelled 1, 2, and so on.
    """
    class_indices = np.append(np.where(np.isnan(values), -1, np.digitize(values, classes.breaks)), -1)[
        outlines.area
    ]
    colours = [*classes.colours, NO_ESTIMATE_COLOUR]
    labels = [*classes.labels, "no figure"] if (class_indices < 0).any() else list(classes.labels)
    column_count = 3 if half else len(labels)
    width, title_height, legend_height = (
        HALF_WIDTH if half else FULL_WIDTH,
        0.3,
        0.2 + 0.19 * math.ceil(len(labels) / column_count),
    )
    height = float(np.clip(width * outlines.size[1] / outlines.size[0], 1, 3.6 if half else 5.4))
    figure.set_layout_engine("none")
    total_height = title_height + height + legend_height
    figure.set_size_inches(width, total_height)
    axes = figure.add_axes((0, legend_height / total_height, 1, height / total_height), aspect="equal")
    axes.set(xlim=outlines.size[0] * np.array([-0.01, 1.01]), ylim=outlines.size[1] * np.array([-0.01, 1.01]))
    axes.set_axis_off()
    is_detailed = len(outlines.points) > 3000
    # One path per class, because one per area is many times slower.
    for class_index in np.unique(class_indices):
        path = Path(
            outlines.points[class_indices == class_index], outlines.codes[class_indices == class_index]
        )
        axes.add_artist(PathPatch(path, color=colours[class_index], linewidth=0, rasterized=is_detailed))
    line_width = 0.12 if outlines.area.max() > 500 else 0.4
    axes.add_artist(
        PathPatch(
            outlines.borders,
            fill=False,
            color="#4a4f55",
            linewidth=line_width * (0.6 if half else 1),
            rasterized=is_detailed,
        )
    )
    for name, x, y in outlines.insets if not half else ():
        axes.text(x, y - 10, name, ha="center", va="top", color=GREY, fontsize=7.5)
    _add_area_numbers(axes, outlines, numbered)
    figure.text(0, 1 - 0.06 / total_height, title, va="top", fontsize=10, fontweight="bold")
    handles = [Patch(facecolor=colour, edgecolor=GREY, linewidth=0.4) for colour in colours[: len(labels)]]
    figure.legend(
        handles,
        labels,
        loc="lower center",
        ncols=column_count,
        borderpad=0,
        columnspacing=1,
        handlelength=1.2,
        handletextpad=0.4,
        labelspacing=0.4,
        fontsize=8.5,
    )


def _add_area_numbers(axes: Axes, outlines: Outlines, area_indices: Sequence[int]) -> None:
    """Label the areas 1, 2, ... at their centroids, with the first on top."""
    # Among many areas a label would cover its own, so it is offset and joined to it by a line.
    is_offset = outlines.area.max() > 100
    offset = (0, 11 if is_offset else 0)
    line_style = (
        {"arrowstyle": "-", "color": TEXT_COLOUR, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
        if is_offset
        else None
    )
    for number, area in reversed(list(enumerate(area_indices, 1))):
        if (centroid := outlines.compute_centroid(area)) is not None:
            axes.annotate(
                str(number),
                tuple(centroid),
                offset,
                textcoords="offset points",
                arrowprops=line_style,
                **NUMBER_LABEL_STYLE,
            )


def _build_border_path(points: np.ndarray, is_ring_start: np.ndarray, region: np.ndarray) -> Path:
    """Return a path of every edge except those between two features of one region, such as a state's counties."""
    vertex_ids = (points @ [GRID_SIZE + 1, 1]).astype(np.int64)
    ends = np.sort([np.roll(vertex_ids, 1), vertex_ids], axis=0)
    edges = pd.DataFrame({"region": region, "from": ends[0], "to": np.where(is_ring_start, -1, ends[1])})
    is_drawn = ~is_ring_start & ~edges.duplicated(keep=False).to_numpy()
    is_needed = is_drawn | np.roll(is_drawn, -1)
    return Path(points[is_needed], np.where(is_drawn, Path.LINETO, Path.MOVETO)[is_needed])
