"""Plots of penalised linear models against log lambda, with a panel per model."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surveyrisk.report.plots import charts
from surveyrisk.report.plots.style import BLUE, FULL_WIDTH, ORANGE, PALETTE

LABELLED_TERM_COUNT = 6


def plot_coefficient_paths(figure: Figure, table: pd.DataFrame) -> None:
    """Plot each `term`'s `coefficient`. The terms with the largest mean magnitude are coloured and labelled."""
    magnitudes = table["coefficient"].abs().groupby(table["term"]).mean()
    colours = dict(zip(magnitudes.nlargest(LABELLED_TERM_COUNT).index, PALETTE, strict=False))
    handles = {}
    for axes, model_table in _iter_model_panels(figure, table, 3.7, "Coefficient"):
        paths = model_table.pivot_table("coefficient", "log_lambda", "term")
        axes.plot(paths.index, paths.to_numpy(), color="#c3cad1", linewidth=0.6, linestyle="-")
        for term, colour in colours.items():
            if term in paths:
                (handles[charts.shorten_label(term)],) = axes.plot(paths[term], color=colour, linestyle="-")
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=2)


def plot_validation_curves(figure: Figure, table: pd.DataFrame, marked_penalties: pd.DataFrame) -> None:
    """Plot `brier` ± `se`. `marked_penalties` has two rows per `model`, for a dashed and a dotted line."""
    for axes, curve in _iter_model_panels(figure, table, 2.9, "Mean squared error"):
        brier, standard_error = curve["brier"], curve["se"]
        axes.vlines(
            curve["log_lambda"], brier - standard_error, brier + standard_error, color=BLUE, alpha=0.4
        )
        axes.plot(curve["log_lambda"], brier, "o", markersize=3)
        penalties = marked_penalties[marked_penalties["model"] == curve["model"].iloc[0]]
        for log_lambda, linestyle in zip(penalties["log_lambda"], ("--", ":"), strict=True):
            axes.axvline(log_lambda, color=ORANGE, linestyle=linestyle, linewidth=1)


def _iter_model_panels(
    figure: Figure, table: pd.DataFrame, height: float, ylabel: str
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Yield labelled axes and the rows of `table` for each model."""
    groups = list(table.groupby("model", sort=False))
    figure.set_size_inches(FULL_WIDTH, height)
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for axes, (model, model_table) in zip(panels, groups, strict=True):
        axes.set_title(str(model))
        charts.format_axis(axes.xaxis, "log lambda")
        charts.format_axis(axes.yaxis, ylabel if axes is panels[0] else "")
        yield axes, model_table
