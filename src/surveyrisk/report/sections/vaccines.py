"""The report's sections on a survey of several vaccines."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from surveyrisk.data.sample import Sample
from surveyrisk.report.items import ReportItem, Section, SectionParts
from surveyrisk.report.plots import charts
from surveyrisk.report.plots.model_scores import plot_vaccine_scores
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD
from surveyrisk.targeting.profiles import pair_profiles_with_observed
from surveyrisk.targeting.validation import NETWORK_NAME

STATUS_COLUMNS = ("partly_immunised", "not_immunised")
METRIC_LABELS = {"precision": "Precision", "recall": "Recall", "accuracy": "Accuracy", "f1": "F1"}


def tabulate_tiers(missed: pd.DataFrame, pareto: pd.DataFrame) -> pd.DataFrame:
    """Return wins, losses and tier, then a cell such as '31% high' per vaccine, with the worst area first."""
    cells = {
        vaccine: [
            "" if np.isnan(value) else f"{value:.1%} {tier}"
            for value, tier in zip(risk, pareto.loc[missed.index, f"{vaccine}_tier"], strict=True)
        ]
        for vaccine, risk in missed.items()
    }
    table = pd.concat([pareto[["wins", "losses", "tier"]], pd.DataFrame(cells, missed.index)], axis=1)
    return table.iloc[np.argsort(table["losses"] - table["wins"], kind="stable")]


def build_residence_section(by_residence: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]]) -> Section:
    """Return a table of tiers for each level of residence.

    `by_residence` maps a level to its profiles, and to their Pareto table joined with the immunisation status.
    """
    items = [
        ReportItem(
            f"within_{level}",
            f"Areas ranked on their {level} rows alone.",
            tabulate_tiers(missed, table)
            .drop(columns=["wins", "losses"])
            .join(table[["n", *STATUS_COLUMNS]])
            .rename_axis("area")
            .reset_index(),
            percent=STATUS_COLUMNS,
        )
        for level, (missed, table) in by_residence.items()
    ]
    if not by_residence:
        return Section("Within urban and rural", ["These data have no such column; residence= can name one."])
    return Section(f"Within {' and '.join(by_residence)}", items)


def build_status_section(overall: pd.DataFrame, by_area: pd.DataFrame) -> Section:
    """Return the section on the proportions partly and not at all immunised."""
    text = (
        "Not immunised means that every ranked vaccine was missed, and the first doses too, where they are "
        "known. Partly immunised is everyone else who missed one. These are observed, weighted shares; "
        f"those of fewer than {SUPPRESSION_THRESHOLD} people are not shown."
    )
    by_area = by_area.rename_axis("area").reset_index()
    return Section(
        "Partly and not at all immunised",
        [
            text,
            ReportItem(
                "status", "Overall.", overall.rename_axis("group").reset_index(), percent=STATUS_COLUMNS
            ),
            ReportItem("status_by_area", "By area.", by_area, percent=STATUS_COLUMNS),
        ],
    )


def describe_validation(scores: pd.DataFrame) -> str:
    """Return a paragraph on the network's held-out AUROC, and its log loss against each baseline's."""
    is_network = scores["model"] == NETWORK_NAME
    auroc = scores.loc[is_network, "auroc"]
    verdicts = [
        f" Against {model}, its log loss is "
        + "; ".join(
            f"{verdict} for {', '.join(group['vaccine'])}" for verdict, group in rows.groupby("network_is")
        )
        + "."
        for model, rows in scores[~is_network].groupby("model", sort=False)
    ]
    return (
        "A neural network estimates who missed each vaccine. On clusters that it had not seen, its AUROC is "
        f"{auroc.min():.2f} to {auroc.max():.2f}, where chance gives 0.5.{''.join(verdicts)}"
    )


def build_validation_section(
    scores: pd.DataFrame, missed: pd.DataFrame, sample: Sample, threshold: float
) -> Section:
    """Return the section on the held-out `scores`, and on the profiles `missed` against the observed proportions."""
    pairs = pair_profiles_with_observed(missed, sample)
    plot_scores = partial(plot_vaccine_scores, metric_labels=METRIC_LABELS)
    parts: SectionParts = [
        "Every model is scored on the same folds of whole clusters, with survey weights. The event is a "
        f"missed vaccine, and a row is flagged when its risk is above {threshold:g}. Where none is, "
        "precision is undefined.",
        ReportItem(
            "validation",
            "Held-out scores.",
            scores.drop(columns="network_is"),
            percent=(*METRIC_LABELS, "flagged"),
        ),
        ReportItem(
            "validation_bars", "The same, as bars.", scores[["vaccine", "model", *METRIC_LABELS]], plot_scores
        ),
    ]
    if len(pairs):
        caption = "Each area's profile against its observed share. The profile is drawn towards like areas."
        plot = partial(
            charts.plot_scatter,
            x="observed",
            y="profile",
            size=None,
            by="vaccine",
            percent="xy",
            xlabel="Observed share that missed it",
            ylabel="Profile",
        )
        parts.append(ReportItem("profile_and_observed", caption, pairs, plot))
    return Section("How well the network predicts", parts)
