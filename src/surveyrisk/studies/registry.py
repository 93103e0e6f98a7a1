"""The analyses that a study's preset can name. A key is configuration, so it stays when a function is renamed."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from inspect import signature
from typing import Any

from surveyrisk.errors import InputError, suggest_alternative
from surveyrisk.report.items import SectionParts

ANALYSES = {
    "areas.observed_and_predicted_maps": "areas:compare_observed_and_predicted_areas",
    "folds.by_period": "folds:score_periods",
    "folds.by_row": "folds:compare_row_and_cluster_folds",
    "grid.contrast": "grid:contrast_choices",
    "importance.accuracy_and_gini": "importance:measure_forest_importance",
    "imputation.by_round": "imputation:compare_imputations",
    "imputation.class_wise": "imputation:demonstrate_class_wise_leakage",
    "imputation.distributions": "imputation:describe_missing_values",
    "leaderboard.anova": "leaderboard:run_anova",
    "leaderboard.box_plot": "leaderboard:tabulate_fold_scores",
    "leaderboard.corrected_t": "leaderboard:run_corrected_t_tests",
    "leaderboard.curves": "leaderboard:compute_curves",
    "leaderboard.differences": "leaderboard:tabulate_differences",
    "leaderboard.intervals": "leaderboard:tabulate_metrics",
    "leaderboard.mean_and_sd": "leaderboard:summarize_fold_scores",
    "leaderboard.parameters": "leaderboard:summarize_hyperparameters",
    "outbreaks.gains": "outbreaks:tabulate_gains",
    "outbreaks.periods": "outbreaks:tabulate_periods",
    "outbreaks.thresholds": "outbreaks:score_thresholds",
    "predictors.prevalence_by": "predictors:estimate_prevalence_by_predictor",
    "predictors.principal_components": "predictors:compute_principal_components",
    "regularisation.paths": "regularisation:compute_regularisation_paths",
    "selection.ranking": "selection:rank_predictors",
    "selection.top_curves": "selection:score_predictor_counts",
    "selection.verdicts": "selection:describe_selections",
    "trees.rules": "trees:list_rules",
    "unsupervised.clusters": "unsupervised:describe_clusters",
    "unsupervised.collinear": "unsupervised:list_collinear_predictors",
    "unsupervised.coordinates": "unsupervised:bin_principal_coordinates",
    "unsupervised.umap": "unsupervised:embed_clusters",
}
"""Each preset key's `module:function` in `surveyrisk.studies.analyses`."""

PARAMETER_NAMES = {
    "imputation.class_wise": {"blank": "missing_proportion"},
    "imputation.distributions": {"most": "max_count"},
    "leaderboard.curves": {"most": "max_count"},
}
"""The function's parameter for each preset argument that has a different name."""


def resolve_analysis(key: str, arguments: Mapping[str, Any] | None = None) -> Callable[..., SectionParts]:
    """Return the analysis `key` with the preset's `arguments` bound: a function of an `ExperimentContext`.

    Only that analysis's module is imported. Raise InputError for an unknown key or invalid arguments.
    """
    if key not in ANALYSES:
        hint = suggest_alternative(key, ANALYSES, len(ANALYSES))
        raise InputError(f"the study's analysis '{key}' is unknown. {hint}")
    module_name, function_name = ANALYSES[key].split(":")
    function = getattr(import_module(f"surveyrisk.studies.analyses.{module_name}"), function_name)
    parameter_names = PARAMETER_NAMES.get(key, {})
    keywords = {parameter_names.get(name, name): value for name, value in (arguments or {}).items()}
    try:
        signature(function).bind(None, **keywords)
    except TypeError as error:
        raise InputError(f"the study's analysis '{key}' has invalid arguments: {error}.") from error
    return partial(function, **keywords)
