"""The section on acting on the risks: gain curve, decision curve and thresholds."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from surveyrisk.inspection.performance import DecisionAnalysis
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts
from surveyrisk.report.plots.style import GREY
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD

RATE_COLUMNS = ("flagged", "sensitivity", "specificity", "ppv", "npv", "accuracy")


def build_decisions_section(decisions: DecisionAnalysis, prevalence: float) -> Section:
    """Return the section. `prevalence` is the largest possible net benefit, which scales the decision curve."""
    gains = pd.DataFrame(
        [(visited, *reached) for visited, reached in decisions.gains.items()],
        columns=["visited", "events_reached", "low", "high"],
    )
    gains["times_chance"] = gains["events_reached"] / gains["visited"]
    items = [
        ReportItem(
            "top_shares",
            "The proportion of all events reached by visiting those at the highest risk first.",
            gains,
            percent=("visited", "events_reached"),
        ),
        ReportItem(
            "reach",
            "Events reached as more are visited. The dashed line is visiting at random.",
            decisions.gain_curves,
            _draw_gain_curves,
        ),
        ReportItem(
            "decision_curve",
            "Decision curve. Net benefit counts events found per row, less false alarms weighted by the "
            "threshold's odds. A model is worth using where it is above both 0 and flagging everyone.",
            decisions.decision_curves,
            partial(_draw_decision_curves, max_net_benefit=prevalence or 1),
        ),
        ReportItem(
            "thresholds",
            f"Flagging everyone above each threshold. A predictive value on fewer than {SUPPRESSION_THRESHOLD} rows is "
            "not shown.",
            decisions.thresholds,
            percent=RATE_COLUMNS,
        ),
    ]
    return Section("Acting on the risks", items)


def _draw_gain_curves(figure: Figure, table: pd.DataFrame) -> None:
    labels = "Visited, from the highest risk", "Events reached"
    axes = charts.plot_lines(figure, table, "visited", "reached", "model", *labels, percent="xy", half=True)
    axes.plot([0, 1], [0, 1], **charts.REFERENCE_LINE_STYLE)


def _draw_decision_curves(figure: Figure, table: pd.DataFrame, max_net_benefit: float) -> None:
    labels = "Threshold", "Net benefit"
    axes = charts.plot_lines(
        figure, table, "threshold", "net_benefit", "strategy", *labels, percent="x", half=True
    )
    axes.axhline(0, color=GREY, linewidth=0.9)
    axes.set_ylim(-0.15 * max_net_benefit, 1.05 * max_net_benefit)
