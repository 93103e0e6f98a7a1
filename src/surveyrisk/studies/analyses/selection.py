"""Analyses of predictor selection: how many predictors a model needs, and which."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surveyrisk.config.candidate import Candidate
from surveyrisk.errors import InputError
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.report.plots.model_scores import plot_predictor_count_scores
from surveyrisk.report.sections.selection import build_selection_section
from surveyrisk.selection.ranking import Ranking
from surveyrisk.studies.experiments import ExperimentContext, describe_failures


def score_predictor_counts(context: ExperimentContext, selectors: list[str], points: int = 8) -> SectionParts:
    """Return each model's AUROC with the top predictors of each of `selectors`, at up to `points` predictor counts."""
    predictor_count = context.sample.predictors.shape[1]
    if predictor_count < 2:
        raise InputError("there is only one predictor to choose from.")

    def create_candidate(model: Candidate, selector: str, top: int) -> Candidate:
        if top == predictor_count:  # Every selector ends here, so these are fitted once.
            return model.with_changes(select="none", label=f"{model.name} / all")
        return model.with_changes(
            select={"use": selector, "top": top}, label=f"{model.name} / {selector} top {top}"
        )

    grid = [
        (selector, model, top, create_candidate(model, selector, top))
        for selector in selectors
        for _, model in context.grid
        for top in choose_predictor_counts(predictor_count, points)
    ]
    comparison = context.compare_candidates(
        list({candidate.name: candidate for *_, candidate in grid}.values()), replicates=0
    )
    aurocs = comparison.to_frame().set_index("model")["auroc"]
    table = pd.DataFrame(
        [
            (selector, model.name, top, aurocs.get(candidate.name, np.nan))
            for selector, model, top, candidate in grid
        ],
        columns=["selector", "model", "predictors", "auroc"],
    )
    is_ensemble = np.array([bool(model.model.members) for _, model, _, _ in grid])
    items = [
        ReportItem(
            name,
            f"Held-out AUROC of {description} against the number of predictors kept.",
            rows,
            plot_predictor_count_scores,
        )
        for name, description, rows in (
            ("singles", "single models", table[~is_ensemble]),
            ("votes", "votes", table[is_ensemble]),
        )
        if len(rows)
    ]
    peaks = table.sort_values("auroc", ascending=False, kind="stable").drop_duplicates("selector")
    caption = (
        "The highest point for each selector. It is picked from many on the same held-out rows, so it "
        "flatters, and nothing else in the study is chosen by it."
    )
    return [*items, ReportItem("peaks", caption, peaks), *describe_failures(comparison)]


def choose_predictor_counts(predictor_count: int, point_count: int) -> list[int]:
    """Return up to `point_count` increasing integers from 1 to `predictor_count`, spaced about geometrically."""
    counts = [1]
    for steps_left in range(max(min(point_count, predictor_count), 2) - 1, 0, -1):
        counts.append(
            max(round(counts[-1] * (predictor_count / counts[-1]) ** (1 / steps_left)), counts[-1] + 1)
        )
    return counts


def rank_predictors(context: ExperimentContext, selectors: list[str]) -> SectionParts:
    """Return each predictor's rank by each of `selectors`, fitted on all rows and sorted by the last selector."""
    ranks = {}
    for selector in selectors:
        candidate = context.settings.candidate.with_changes(
            model="logistic", select=selector, features="none"
        )
        pipeline = context.fit_all_rows(candidate).pipeline
        if not isinstance(pipeline["select"], Ranking):
            raise InputError(f"select={selector} does not rank the predictors.")
        ranks[selector] = pd.Series(pipeline["select"].scores_).rank(ascending=False, method="min")
    table = pd.DataFrame(ranks).sort_values(selectors[::-1]).rename(index=context.sample.get_label)
    caption = (
        "Each predictor's rank by each selector, from all rows; 1 is the most useful. A rank is not a cause."
    )
    return [ReportItem("ranks", caption, table.rename_axis("predictor").reset_index())]


def describe_selections(context: ExperimentContext) -> SectionParts:
    """Return what each selector kept across the folds and why, from the first candidate that uses it."""
    first_by_selector = {
        assessment.candidate.select.kind: assessment
        for assessment in reversed(context.comparison.assessments.values())
    }
    return [
        replace(part, name=kind) if isinstance(part, ReportItem) else part
        for kind, assessment in sorted(first_by_selector.items())
        if (section := build_selection_section(assessment))
        for part in section.parts
    ]
