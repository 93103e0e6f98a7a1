"""The section on the scorecard: each criterion's part in the score, and whether the winner holds."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from surveyrisk.config.knowledge import Knowledge
from surveyrisk.config.scorecard import CRITERIA, Scorecard
from surveyrisk.data.sample import Sample
from surveyrisk.evaluation.scorecard import (
    MAX_MODEL_SIZE,
    MIN_EFFECT_SIZE,
    MIN_MODEL_SIZE,
    PERTURBATION_COUNT,
    ScorecardResult,
)
from surveyrisk.evaluation.scores import METRIC_LABELS
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts
from surveyrisk.report.plots.style import PALETTE

DECLARED_BASES = {"knowledge": "measured against declared", "practicality": "declared"}
"""The other criteria are measured."""


def build_scorecard_section(
    result: ScorecardResult, settings: Scorecard, knowledge: Knowledge, sample: Sample, seed: int
) -> Section:
    """Return the scores, their parts and their sensitivity to the weights. `seed` sets the weight perturbations."""
    ranked_models = result.hmm.sort_values(ascending=False, kind="stable").index
    labels = {name: CRITERIA[name] + ("*" if name in DECLARED_BASES else "") for name in result.weights.index}

    def arrange_table(table: pd.DataFrame) -> pd.DataFrame:
        return table.loc[ranked_models].rename(columns=labels).rename_axis("model").reset_index()

    win_rates = result.compute_perturbed_wins(seed)
    totals = pd.DataFrame({"hmm": result.hmm, "first_when_shaken": win_rates, "size": result.sizes})
    parts: list[str | ReportItem] = [
        "HMM is the weighted mean of the required criteria, each scored from 0 to 1. A criterion marked "
        "* rests on what was declared; the others are measured.",
        _describe_winner(result, win_rates),
        ReportItem(
            "scorecard_parts",
            "Each criterion's part in the score. Hatched parts rest on what was declared.",
            arrange_table(result.criteria * result.weights),
            _draw_stacked_bars,
        ),
        ReportItem(
            "scorecard_criteria", "The criteria.", _tabulate_criteria(result, settings), percent=["weight"]
        ),
        ReportItem("scorecard", "Each criterion before weighting.", arrange_table(result.criteria)),
        ReportItem(
            "scorecard_shaken",
            f"Who comes first in {PERTURBATION_COUNT:,} draws that multiply each weight by a random factor from ½ "
            "to 2, and each model's size in leaves or coefficients.",
            arrange_table(totals),
            percent=["first_when_shaken"],
        ),
    ]
    if settings.effective_weights["knowledge"]:
        parts += _build_direction_parts(result, knowledge, sample, ranked_models[0])
    return Section("Scorecard", parts)


def _describe_winner(result: ScorecardResult, win_rates: pd.Series) -> str:
    hmm = result.hmm
    winner = hmm.idxmax()
    win_rate = win_rates[winner]
    verdict = "holds" if win_rate >= 0.9 else "mostly holds" if win_rate >= 0.7 else "does not hold"
    sentences = [
        f"{winner} scores highest, at {hmm[winner]:.3f}. It {verdict} when the weights are perturbed: it "
        f"comes first in {win_rate:.0%} of the draws."
    ]
    if tied := list(hmm.index[hmm == hmm[winner]].drop(winner)):
        sentences.append(f"It ties with {' and '.join(tied)}, and leads only by being listed first.")
    if len(result.weights) > 1:
        reversals = [
            f"Without {CRITERIA[criterion]}, {model} would win."
            for criterion, model in result.find_leave_one_out_winners().items()
            if model != winner
        ]
        sentences += reversals or ["It also wins with any one criterion left out."]
    return " ".join(sentences)


def _tabulate_criteria(result: ScorecardResult, settings: Scorecard) -> pd.DataFrame:
    test = "corrected t-test" if settings.test == "corrected_t" else "paired interval"
    bands = ", ".join(f"{seconds:g}" for seconds in sorted(settings.cost_bands))
    rules = {
        "roc": "AUROC above 0.5, as a share of the best candidate's.",
        "confusion": "The mean of accuracy, sensitivity and specificity.",
        "imbalance": "The lesser of sensitivity and specificity over the greater.",
        "significance": f"1 for a win, ½ for a tie and 0 for a loss on {METRIC_LABELS[settings.metric]} against "
        f"{settings.reference or 'logistic regression'}, by the {test}.",
        "cost": f"Falls a step at each of {bands} processor seconds a fold. Reruns may differ.",
        "simplicity": f"From 1 at {MIN_MODEL_SIZE} leaves or coefficients to 0 at {MAX_MODEL_SIZE:,}, on a log scale.",
        "knowledge": "The share of declared directions that the model follows; no effect counts ½.",
        "practicality": "As the scorecard's file declares. The packaged values are model-written.",
    }
    statuses = dict.fromkeys(result.weights.index, "yes") | dict.fromkeys(
        result.unevaluated, "cannot be judged"
    )
    return pd.DataFrame(
        {
            "criterion": CRITERIA[name],
            "basis": DECLARED_BASES.get(name, "measured"),
            "counts": statuses.get(name, "no"),
            "weight": result.weights.get(name, 0.0),
            "rule": rule,
        }
        for name, rule in rules.items()
    )


def _build_direction_parts(
    result: ScorecardResult, knowledge: Knowledge, sample: Sample, winner: str
) -> list[str | ReportItem]:
    predictors = list(sample.predictors)
    remarks = knowledge.format_remarks(predictors)
    directed_names = [
        name
        for name, declaration in knowledge.select_declarations(predictors, sample.event).items()
        if declaration.direction
    ]
    if unusable := [name for name in directed_names if name not in result.contrasts]:
        remarks += f" Not judged, since the declared categories are not in these data: {', '.join(unusable)}."
    if not result.contrasts:
        return [f"{remarks} With no direction to judge by, the knowledge criterion is left out."]
    table = pd.DataFrame(
        {
            "predictor": sample.get_label(name),
            "declared_to_rise": " to ".join(
                value if isinstance(value, str) else f"{value:g}" for value in contrast
            ),
            "change_in_the_winner": result.effects.loc[winner, name],
            "candidates_that_agree": (result.effects[name] >= MIN_EFFECT_SIZE).sum(),
            "contradict": (result.effects[name] <= -MIN_EFFECT_SIZE).sum(),
        }
        for name, contrast in result.contrasts.items()
    )
    caption = (
        f"Declared directions of the event ({sample.event}), and the change in mean risk when held-out rows "
        "are given the second value in place of the first. These describe the models, not causes."
    )
    return [remarks, ReportItem("scorecard_directions", caption, table, percent=["change_in_the_winner"])]


def _draw_stacked_bars(figure: Figure, table: pd.DataFrame) -> None:
    axes = charts.add_row_axes(figure, table["model"], 0.22)
    figure.set_figheight(figure.get_figheight() + 0.35)  # For the legend.
    colors = dict(zip(CRITERIA.values(), PALETTE, strict=True))
    y, left = range(len(table)), np.zeros(len(table))
    for name, part in table.drop(columns="model").items():
        color, hatch = colors[name.rstrip("*")], "////" if name.endswith("*") else None
        bars = axes.barh(y, part, 0.76, left, label=name, color=color, hatch=hatch, edgecolor="white", lw=0.4)
        left = left + part.to_numpy()
    axes.bar_label(bars, [f"{total:.3f}" for total in left], padding=4)
    axes.set_xlim(0, 1)
    charts.format_axis(axes.xaxis, "HMM")
    charts.add_legend(axes)
