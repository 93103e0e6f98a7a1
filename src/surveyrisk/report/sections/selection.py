"""The section on which predictors the selector kept in the folds, and why."""

from collections.abc import Sequence
from statistics import mode

import numpy as np
import pandas as pd

from surveyrisk.config.knowledge import Declaration, Knowledge
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.models.ensembles import iter_components
from surveyrisk.preprocessing.column_selection import ColumnSelector
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.selection.chi_square import ChiSquare
from surveyrisk.selection.multidmet import MultiDMet
from surveyrisk.selection.ranking import Ranking


def build_selection_section(assessment: Assessment) -> Section | None:
    """Return the section, from the selectors that the folds fitted; None for a candidate without a selector."""
    selectors = _get_selectors(assessment)
    if not selectors:
        return None
    sample, first_selector = assessment.sample, selectors[0]
    names = assessment.candidate.predictors or list(sample.predictors)
    kept_counts = [len(selector.get_selected()) for selector in selectors]
    kept_range = f"{min(kept_counts)} to {max(kept_counts)}" if np.ptp(kept_counts) else str(kept_counts[0])
    text = (
        f"select={assessment.candidate.select.kind} chose afresh from the training rows of each fold, and "
        f"kept {kept_range} of {len(names)} predictors."
    )
    table = pd.DataFrame({"predictor": map(sample.get_label, names)}, names)
    caption = f"How many of the {len(selectors)} folds kept each predictor."
    if isinstance(first_selector, MultiDMet):
        knowledge = Knowledge.parse_settings(first_selector.knowledge or {})
        table = table.join(_tabulate_multidmet(selectors, knowledge))
        text += (
            f" The first criterion that applies decides: more than {first_selector.max_blank:.0%} missing, the expert, "
            "practicality, an established direction, and last a design-adjusted test (chi-square, or "
            f"correlation for a number) at {first_selector.alpha:g}. "
            f"{knowledge.format_remarks(list(sample.predictors))}"
        )
        caption = (
            "Each predictor's verdict on each criterion. Those marked * are declared; the proportion missing "
            f"and p are medians over the {len(selectors)} folds, and the counts are of folds."
        )
    elif isinstance(first_selector, Ranking):
        table["mean_rank"] = _compute_mean_ranks(selectors)
    elif isinstance(first_selector, ChiSquare):
        table["p"] = _stack_folds(selectors, "p_values_").median()
    table.insert(
        1, "folds_kept", [sum(name in selector.get_selected() for selector in selectors) for name in names]
    )
    sort_keys = [name for name in ("folds_kept", "mean_rank", "p") if name in table]
    table = table.sort_values(
        sort_keys, ascending=[key != "folds_kept" for key in sort_keys], ignore_index=True
    )
    return Section("Selected predictors", [text, ReportItem("selection", caption, table, percent=["blank"])])


def _get_selectors(assessment: Assessment) -> list[ColumnSelector]:
    """Return each fold's selector; with several imputations, that of the first."""
    steps = [
        step for pipeline in assessment.pipelines.values() for step in next(iter_components(pipeline)).steps
    ]
    return [step for step in steps if isinstance(step, ColumnSelector)]


def _compute_mean_ranks(selectors: Sequence[ColumnSelector]) -> pd.Series:
    """Return each predictor's rank, from 1, averaged over the folds."""
    return _stack_folds(selectors, "scores_").rank(axis=1, ascending=False).mean()


def _stack_folds(selectors: Sequence[ColumnSelector], attribute: str) -> pd.DataFrame:
    """Return a per-predictor `attribute` of the selectors, with a row for each fold."""
    return pd.DataFrame([getattr(selector, attribute) for selector in selectors])


def _tabulate_multidmet(selectors: Sequence[ColumnSelector], knowledge: Knowledge) -> pd.DataFrame:
    """Return each predictor's result on each MultiDMet criterion, summarised over the folds."""
    params = selectors[0].get_params()
    missing_proportions, p_values = (
        _stack_folds(selectors, "missing_proportions_"),
        _stack_folds(selectors, "p_values_"),
    )
    declarations = [knowledge.predictors.get(name, Declaration()) for name in p_values]
    return pd.DataFrame(
        {
            "blank": missing_proportions.median(),
            "few_blanks": (missing_proportions <= params["max_blank"]).sum(),
            "p": p_values.median(),
            "associated": (p_values < params["alpha"]).sum(),
            "expert*": [declaration.expert or "" for declaration in declarations],
            "established*": [declaration.established for declaration in declarations],
            "practical*": [declaration.practical for declaration in declarations],
            "decided_by": _stack_folds(selectors, "reasons_").apply(mode),
        }
    )
