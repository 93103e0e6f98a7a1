"""The result tables of docs/studies.md, each computed from the output directories of its runs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from papers.cells import Column, Columns, format_interval, format_range, read_table
from papers.targeting import (
    summarize_targets,
    tabulate_ranker_means,
    tabulate_ranker_queries,
    tabulate_vaccine_models,
)

OUTBREAK_MODELS = {
    f"{model} / {features} / all": f"{label}{suffix}"
    for model, label in {"XGBoost": "XGBoost", "logistic": "Logistic"}.items()
    for features, suffix in {
        "plain": "",
        "HDBSCAN": " with HDBSCAN",
        "uRF": " with uRF",
        "both": " with both",
    }.items()
} | {"lgb_xgb": "`lgb_xgb`", "population alone": "Population alone"}
UNDERNUTRITION_MODELS = {
    "logistic": "Logistic",
    "ridge": "Ridge",
    "lasso": "Lasso",
    "elastic_net": "Elastic net",
    "mlp": "Neural network",
    "rf": "Random forest",
}


def count_differences(contrasts: pd.DataFrame, metric: str = "AUROC") -> str:
    """Return how many of the paired intervals of `metric` lie above 0, and how many below."""
    higher_count, lower_count = (
        (contrasts[f"{metric}_low"] > 0).sum(),
        (contrasts[f"{metric}_high"] < 0).sum(),
    )
    return f"{higher_count}; {lower_count} of {len(contrasts)}"


def count_rows(directory: Path) -> str:
    return f"{pd.read_csv(directory / 'predictions.csv')['row'].nunique():,}"


def format_baseline_auroc(directory: Path) -> str:
    return f"{read_table(directory, 'figures/performance').loc['AUROC', 'baseline']:.3f}"


def get_winner(leaderboard: pd.DataFrame) -> str:
    return leaderboard.index[leaderboard["verdict"] == "winner"].item()


def summarize_measles_uptake(directory: Path) -> Column:
    leaderboard = read_table(directory, "leaderboard")
    excess = read_table(directory, "figures/rows_excess").loc["lgb_xgb"]
    p = pd.read_csv(directory / "figures/classifiers_auroc_anova.csv")["p"].item()
    across_periods = "one period"
    if (directory / "figures/rounds_by_round.csv").exists():
        aurocs = read_table(directory, "figures/rounds_by_round").loc["lgb_xgb", "auroc"]
        across_periods = f"{aurocs.mean():.3f} ± {aurocs.std():.3f}"
    return {
        "Rows": count_rows(directory),
        "AUC, mean ± SD over folds": read_table(directory, "figures/classifiers_mean_and_sd").loc[
            "lgb_xgb", "AUROC"
        ],
        "Accuracy at 0.5": f"{leaderboard.loc['lgb_xgb', 'accuracy']:.3f}",
        "Sensitivity at 0.5, for a missed vaccine": f"{leaderboard.loc['lgb_xgb', 'sensitivity']:.3f}",
        "AUC across periods": across_periods,
        "Pooled AUC, folds by cluster": f"{excess['by_cluster']:.3f}",
        "Pooled AUC, folds by row": f"{excess['by_row']:.3f}",
        "Excess of folds by row": format_interval(excess, "excess", "+"),
        "Pooled AUC of plain logistic regression": format_baseline_auroc(directory),
        "Pooled AUC of the 13 models": format_range(leaderboard["auroc"]),
        "ANOVA over the 13 models, p": "< 0.001" if p < 0.001 else f"{p:.2g}",
        "Winner on log loss": f"`{get_winner(leaderboard)}`",
        "AUC that `xgb` gains from the class-wise median of pure noise": (
            f"{read_table(directory, 'figures/imputation_class_wise').loc['xgb', 'false_gain']:.3f}"
        ),
    }


def tabulate_outbreak_models(directory: Path) -> Columns:
    metrics = read_table(directory, "figures/models_metrics")
    rows = {label: metrics.loc[model] for model, label in OUTBREAK_MODELS.items()}
    return {
        name: {label: f"{row[name]:.3f}" for label, row in rows.items()}
        for name in ("PPV", "Sensitivity", "Specificity", "F2")
    } | {
        name: {label: format_interval(row, name) for label, row in rows.items()}
        for name in ("AUROC", "AUPRC")
    }


def summarize_outbreak(directory: Path) -> Column:
    gains = read_table(directory, "figures/models_gains")
    features = read_table(directory, "figures/hybrid_features_contrast")
    clusters = read_table(directory, "figures/hybrid_clusters").drop(index="noise")
    stability = pd.read_csv(directory / "figures/hybrid_cluster_stability.csv").iloc[0]
    test_rate = read_table(directory, "figures/models_periods")["rate"].iloc[-1]
    return {
        "Counties with a case in the test period": f"{test_rate:.1%}",
        **{
            f"{metric} of {OUTBREAK_MODELS[model]} minus population alone": format_interval(
                gains.loc[model], metric, "+"
            )
            for model in ("XGBoost / plain / all", "lgb_xgb")
            for metric in ("AUROC", "AUPRC")
        },
        "Unsupervised features: AUROC clearly higher; lower": count_differences(features),
        **{
            f"F2 that both features add to {model}": format_interval(
                features.loc[f"{model} / both / all"], "F2", "+"
            )
            for model in ("XGBoost", "logistic")
        },
        "Change in AUROC with the reduced set": format_range(
            read_table(directory, "figures/reduced_select_contrast")["AUROC"], "+.3f"
        ),
        "HDBSCAN's clusters": str(len(clusters)),
        "Their outbreak rates in training": format_range(clusters["training"], ".0%"),
        "Their outbreak rates in the test period": format_range(clusters["test"], ".0%"),
        "Counties left as noise": f"{stability['noise']:.0%}",
        "Adjusted Rand index of refits on 80% of the counties": f"{stability['adjusted_rand']:.2f}",
    }


def tabulate_undernutrition_models(label: str, directory: Path) -> Columns:
    repeated = read_table(directory, "figures/models_metrics")
    columns = {
        f"{label}, repeated": {
            name: format_interval(repeated.loc[model], "AUROC")
            for model, name in UNDERNUTRITION_MODELS.items()
        }
    }
    for training, test in ((70, 30), (80, 20)):
        aurocs = read_table(directory, f"figures/split_{training}_{test}_metrics")["AUROC"]
        columns[f"{label}, {training}/{test}"] = {
            name: f"{aurocs[model]:.3f}" for model, name in UNDERNUTRITION_MODELS.items()
        }
    return columns


def summarize_undernutrition(directory: Path) -> Column:
    leaderboard = read_table(directory, "leaderboard").rename(index=UNDERNUTRITION_MODELS)
    forest, file = leaderboard.loc["Random forest"], directory / "figures/areas_correlation.csv"
    correlations = [f"{value:.2f}" for value in pd.read_csv(file)["correlation"]] if file.exists() else []
    return {
        "Rows": count_rows(directory),
        "Winner on log loss": get_winner(leaderboard),
        "Clearly worse than the winner": ", ".join(leaderboard.index[leaderboard["verdict"] == "worse"])
        or "none",
        "The forest's accuracy at 0.5": f"{forest['accuracy']:.1%}",
        "Accuracy of always predicting the commoner outcome": f"{0.5 + abs(forest['prevalence'] - 0.5):.1%}",
        "Correlation of observed and predicted across areas: whole areas held out; clusters held out": (
            "; ".join(correlations) or "too few areas"
        ),
    }


def summarize_contraception(directory: Path) -> Column:
    leaderboard = read_table(directory, "leaderboard")
    winner, naive_bayes = get_winner(leaderboard), leaderboard.loc["naive Bayes / MultiDMet / as sampled"]
    results = read_table(directory, "figures/classifiers_f1_corrected_t")["result"]
    fold_count = pd.read_csv(directory / "predictions.csv")["fold"].nunique()
    kept_counts = [
        read_table(directory, f"figures/selectors_{selector}")["folds_kept"].sum() / fold_count
        for selector in ("stepwise", "multidmet")
    ]
    return {
        "Rows": count_rows(directory),
        "Predictors kept, mean over folds: stepwise; MultiDMet": "; ".join(
            f"{count:.1f}" for count in kept_counts
        ),
        "AUC of naive Bayes (here with MultiDMet, as sampled)": f"{naive_bayes['auroc']:.3f}",
        "Its accuracy": f"{naive_bayes['accuracy']:.3f}",
        "AUC of all candidates": format_range(leaderboard["auroc"]),
        "AUC of plain logistic regression": format_baseline_auroc(directory),
        "F-measure against naive Bayes: wins, ties, losses": ", ".join(
            str((results == result).sum()) for result in ("win", "tie", "loss")
        ),
        "MultiDMet against stepwise: AUC clearly higher; lower": count_differences(
            read_table(directory, "figures/selectors_select_contrast")
        ),
        "Balanced against as sampled: AUC clearly higher; lower": count_differences(
            read_table(directory, "figures/balance_balance_contrast")
        ),
        "Winner": winner.replace(" / ", ", "),
        "Its HMM": f"{leaderboard.loc[winner, 'hmm']:.3f}",
        "Draws that it wins when the weights are perturbed": (
            f"{read_table(directory, 'figures/scorecard_shaken').loc[winner, 'first_when_shaken']:.0%}"
        ),
    }


def assign_columns(
    summarize: Callable[[Path], Column], **headers_by_run: str
) -> dict[str, Callable[[Path], Columns]]:
    """Return a table in which `summarize` gives one column for each run."""
    return {
        run: partial(lambda header, directory: {header: summarize(directory)}, header)
        for run, header in headers_by_run.items()
    }


TABLES: dict[str, dict[str, Callable[[Path], Columns]]] = {
    "measles_uptake": assign_columns(
        summarize_measles_uptake,
        measles_uptake="Guatemala (default)",
        measles_uptake_dhs="DHS model file",
        measles_uptake_nis="NIS 2014-2017",
        measles_uptake_simulated="`simulated_survey`",
    ),
    "outbreak_us_models": {"outbreak_us": tabulate_outbreak_models},
    "outbreak_simulated_models": {"outbreak": tabulate_outbreak_models},
    "outbreak": assign_columns(summarize_outbreak, outbreak_us="US counties", outbreak="Simulated (default)"),
    "undernutrition_models": {
        "undernutrition": partial(tabulate_undernutrition_models, "Simulated"),
        "undernutrition_dhs": partial(tabulate_undernutrition_models, "DHS model file"),
    },
    "undernutrition": assign_columns(
        summarize_undernutrition, undernutrition="Simulated (default)", undernutrition_dhs="DHS model file"
    ),
    "contraception": assign_columns(
        summarize_contraception,
        contraception="Bangladesh (default)",
        contraception_dhs="DHS model file",
        contraception_simulated="`simulated_survey`",
    ),
    "ranker_precision": {"ranker": partial(tabulate_ranker_means, "average_precision")},
    "ranker_f1": {"ranker": partial(tabulate_ranker_means, "f1")},
    "ranker_queries": {"ranker": tabulate_ranker_queries},
    "vaccines": {
        "target_nis": partial(tabulate_vaccine_models, "NIS"),
        "target_dhs": partial(tabulate_vaccine_models, "DHS"),
        "target": partial(tabulate_vaccine_models, "Simulated"),
    },
    "targets": assign_columns(
        summarize_targets,
        target="Simulated (default)",
        target_nis="NIS",
        target_dhs="DHS model file",
        target_who="WHO's coverage and reports",
    ),
}
"""For each table, the function that gives each run's columns."""
