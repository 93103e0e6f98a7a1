"""Every statistic that the report on one model shows."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from surveyrisk.descriptive.odds_ratios import estimate_odds_ratios
from surveyrisk.descriptive.table_one import tabulate_characteristics
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.scores import Estimate
from surveyrisk.evaluation.subgroups import build_subgroups
from surveyrisk.inspection.importance import (
    Importance,
    compute_gini_importance,
    compute_permutation_importance,
    compute_shap_importance,
)
from surveyrisk.inspection.performance import (
    CalibrationAnalysis,
    DecisionAnalysis,
    analyze_calibration,
    analyze_decisions,
    tabulate_subgroups,
)
from surveyrisk.inspection.rules import TreeRules, tabulate_tree_rules
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD, estimate_prevalence


@dataclass(frozen=True, eq=False)
class PredictorAnalysis:
    permutation: Importance
    gini: Importance
    shap: Importance | None
    """None if no member of the model has SHAP values."""
    odds_ratios: pd.DataFrame
    """The table of `estimate_odds_ratios`, with the estimates of small levels suppressed."""


@dataclass(frozen=True, eq=False)
class ModelAnalysis:
    assessment: Assessment
    prevalence: Estimate
    """In the whole sample, including any rows that no fold tested."""
    characteristics: pd.DataFrame
    """Table 1."""
    calibration: CalibrationAnalysis
    decisions: DecisionAnalysis
    subgroups: pd.DataFrame | None
    """None if the sample has no subgroups."""
    wait_for_predictors: Callable[[], PredictorAnalysis]
    """These statistics spend their time in native code, so other threads compute them while figures are drawn."""
    has_final_pipeline: bool
    rules: TreeRules | None
    """None unless the final pipeline is a single tree."""


def analyze_model(
    assessment: Assessment, subgroup_names: Sequence[str], final_pipeline: Pipeline | None, pool: Executor
) -> ModelAnalysis:
    """Return the statistics of the model report. Those of the predictors may still be under way in `pool`.

    `subgroup_names` are the columns to report performance by; if empty, the usual equity columns are used.
    `final_pipeline` is the pipeline fitted on all rows, or None if this run fitted none.
    """
    sample = assessment.sample
    return ModelAnalysis(
        assessment=assessment,
        wait_for_predictors=_start_predictor_analysis(assessment, pool),
        prevalence=Estimate(*estimate_prevalence(sample).loc[0, ["estimate", "low", "high"]]),
        characteristics=tabulate_characteristics(sample),
        calibration=analyze_calibration(assessment),
        decisions=analyze_decisions(assessment),
        subgroups=tabulate_subgroups(assessment, build_subgroups(sample, subgroup_names)),
        has_final_pipeline=final_pipeline is not None,
        rules=None if final_pipeline is None else tabulate_tree_rules(sample, final_pipeline),
    )


def _start_predictor_analysis(assessment: Assessment, pool: Executor) -> Callable[[], PredictorAnalysis]:
    shap = pool.submit(compute_shap_importance, assessment)
    odds_ratios = pool.submit(estimate_odds_ratios, assessment.sample)
    permutation = pool.submit(compute_permutation_importance, assessment)
    gini = pool.submit(compute_gini_importance, assessment)
    return lambda: PredictorAnalysis(
        permutation.result(), gini.result(), shap.result(), _suppress_small_levels(odds_ratios.result())
    )


def _suppress_small_levels(odds_ratios: pd.DataFrame) -> pd.DataFrame:
    if odds_ratios.empty:
        return odds_ratios
    table, is_small = odds_ratios.copy(), odds_ratios["n"] < SUPPRESSION_THRESHOLD
    table.loc[is_small, ["odds_ratio", "low", "high", "p"]] = np.nan
    table.loc[is_small, "note"] = f"fewer than {SUPPRESSION_THRESHOLD} people"
    return table
