"""The section on a saved model's new data: predictor shift and performance drift."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from surveyrisk.evaluation.scores import METRIC_LABELS
from surveyrisk.inspection.drift import LARGE_PSI, MODERATE_PSI, Drift, MetricDrift
from surveyrisk.models.card import Card
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts
from surveyrisk.report.sections.predictors import MAX_PLOTTED, describe_truncation
from surveyrisk.report.text import join_items

METRIC_LABELS = METRIC_LABELS | {
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
}


def build_drift_report(card: Card, drift: Drift) -> tuple[str, Section]:
    """Return a paragraph for the report's opening, and the section."""
    metrics = pd.DataFrame(
        [
            (METRIC_LABELS[name], metric.development, metric.current, metric.change)
            for name, metric in drift.metrics.items()
        ],
        columns=["measure", "in_development", "in_these_data", "change"],
    )
    metrics_caption = (
        f"Held-out estimates in development ({card.dataset}, {card.rows:,} rows) and here, with 95% confidence "
        "intervals. The change treats the two samples as independent. An intercept above 0 means that the "
        "risks are too low."
    )
    shift = drift.predictor_shift.rename(
        columns={"psi": "PSI", "chance": "PSI by chance", "group": "most_changed"}
    )
    if not (shift["unseen"] > 0).any():
        shift = shift.drop(columns="unseen")
    shift_caption = (
        f"Shift of each predictor{describe_truncation(shift)}. By custom {MODERATE_PSI} is moderate, and "
        f"{LARGE_PSI} large."
    )
    group_caption = "For each predictor, the group whose weighted proportion changed most, before and now."
    items = [
        ReportItem("drift", metrics_caption, metrics),
        ReportItem("shift", shift_caption, shift[["variable", "PSI"]], _draw_shift),
        ReportItem("shift_by_group", group_caption, shift, percent=("before", "now", "unseen")),
    ]
    opening = f"{_describe_performance(card, drift)} {_describe_shift(drift.predictor_shift)}"
    return opening, Section("Shift and drift", items)


def _describe_performance(card: Card, drift: Drift) -> str:
    changes = {name: _describe_change(metric) for name, metric in drift.metrics.items()}
    output = "score" if card.gives_scores else "risk"
    return (
        f"AUROC {changes['auroc']}. The calibration intercept {changes['calibration_intercept']}, and the slope "
        f"{changes['calibration_slope']}. The mean {output} here is {drift.mean_risk:.1%}, against "
        f"{drift.metrics['prevalence'].current.value:.1%} observed."
    )


def _describe_change(metric: MetricDrift) -> str:
    change, development, current = metric.change, metric.development.value, metric.current.value
    if np.isnan(change.value):
        return "cannot be compared with development"
    if change.low > 0 or change.high < 0:
        direction = "risen" if change.value > 0 else "fallen"
        return f"has {direction} from {development:z.2f} in development to {current:z.2f}"
    return f"has not clearly changed ({development:z.2f} in development, {current:z.2f} here)"


def _describe_shift(shift: pd.DataFrame) -> str:
    shifted = list(shift.loc[shift["psi"] - shift["chance"] >= MODERATE_PSI, "variable"])
    unseen = [f"{row.variable} ({row.unseen:.1%})" for row in shift.itertuples() if row.unseen > 0]
    text = (
        f"Predictors that have shifted: {join_items(shifted, 5)}."
        if shifted
        else "No predictor has shifted much."
    )
    if unseen:
        text += f" Categories that the model never saw were scored as unknown in {join_items(unseen, 5)}."
    return text


def _draw_shift(figure: Figure, table: pd.DataFrame) -> None:
    axes = charts.plot_bars(
        figure, table.head(MAX_PLOTTED), "variable", ["PSI"], "Population stability index"
    )
    for threshold in (MODERATE_PSI, LARGE_PSI):
        axes.axvline(threshold, **charts.REFERENCE_LINE_STYLE)
