"""The section on whether predicted risks match observed prevalence."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from surveyrisk.evaluation.calibration import Calibration
from surveyrisk.inspection.performance import CalibrationAnalysis
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts
from surveyrisk.report.plots.style import BLUE

OUTCOME_COLUMNS = ("with the event", "without")


def build_calibration_section(calibration: CalibrationAnalysis) -> Section:
    """Return the intercept and slope and, unless the sample is too small, the calibration plot and histogram."""
    coefficients = calibration.coefficients
    text = (
        f"The calibration intercept is {coefficients.intercept.to_text(2)}, where 0 is ideal, and the slope is "
        f"{coefficients.slope.to_text(2)}, where 1 is ideal. {describe_calibration(coefficients)}"
    )
    if calibration.groups.empty:
        return Section("Calibration", [text])
    curve = ReportItem(
        "calibration",
        "Weighted calibration in equal groups of rising risk, with 95% confidence intervals. The dashed line is "
        "ideal.",
        calibration.groups,
        _draw_calibration,
        ("predicted", "observed"),
    )
    histogram = ReportItem(
        "risks",
        "The distribution of all but the highest risks. The less the two overlap, the better the model.",
        calibration.histogram,
        _draw_histogram,
        ("from", "to", *OUTCOME_COLUMNS),
    )
    return Section("Calibration", [text, curve, histogram])


def describe_calibration(coefficients: Calibration) -> str:
    """Return a sentence naming each kind of miscalibration whose confidence interval excludes the ideal."""
    intercept, slope = coefficients
    checks = [
        ("too low on average", intercept.low > 0, intercept.value),
        ("too high on average", intercept.high < 0, intercept.value),
        ("too extreme", slope.high < 1, slope.value - 1),
        ("too close to the average", slope.low > 1, slope.value - 1),
    ]
    # In a large sample even a negligible deviation is significant.
    findings = [
        f"slightly {finding}" if abs(deviation) < 0.1 else finding
        for finding, is_significant, deviation in checks
        if is_significant
    ]
    if findings:
        return f"The risks are {' and '.join(findings)}."
    if np.isnan([intercept.low, slope.low]).any():
        return "Calibration cannot be judged on these rows."
    return "There is no clear sign that the risks are miscalibrated."


def _draw_calibration(figure: Figure, table: pd.DataFrame) -> None:
    axes = charts.add_panel(figure, half=True)
    axes.vlines(table["predicted"], table["low"], table["high"], color=BLUE, alpha=0.55)
    axes.plot(table["predicted"], table["observed"], "o-", linewidth=0.8)
    charts.draw_diagonal(axes)
    charts.format_axis(axes.xaxis, "Mean risk", percent=True)
    charts.format_axis(axes.yaxis, "Observed prevalence", percent=True)


def _draw_histogram(figure: Figure, table: pd.DataFrame) -> None:
    axes = charts.add_panel(figure, half=True)
    edges = [*table["from"], table["to"].iloc[-1]]
    for column in OUTCOME_COLUMNS:
        axes.stairs(table[column], edges, fill=True, alpha=0.45, label=column)
    charts.add_legend(axes)
    charts.format_axis(axes.xaxis, "Risk", percent=True)
    charts.format_axis(axes.yaxis, "Proportion of the group", percent=True)
