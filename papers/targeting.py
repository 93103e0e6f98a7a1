"""The columns of the tables on `surveyrisk target` and its ranker of reports."""

from pathlib import Path

import pandas as pd
from papers.cells import Column, Columns, format_range, read_table

VACCINE_METRICS = {
    "precision": "Precision",
    "recall": "Recall",
    "accuracy": "Accuracy",
    "f1": "F1",
    "auroc": "AUROC",
    "log_loss": "Log loss",
}
RANKER_METHODS = {
    "baseline: plain BM25": "Baseline: plain BM25",
    "baseline: TF-IDF SVM, else BM25": "Baseline: TF-IDF SVM per disease, else BM25",
    "component: bm25": "BM25, early words counting more",
    "component: soft_cosine": "Soft cosine",
    "component: cosine": "The network's cosine",
    "component: classifier": "Classifier per disease",
    "whole ranker": "**The whole ranker**",
    "without the network": "The same without the network",
    "without labels": "With no labels",
}
QUERY_GROUPS = {"all": "All", "seen": "Seen in training", "unseen": "Unseen", "misspelt": "All, misspelt"}


def tabulate_ranker_means(stem: str, directory: Path) -> Columns:
    means = read_table(directory, stem).rename(index=RANKER_METHODS)
    return {header: means[group].map("{:.3f}".format).to_dict() for group, header in QUERY_GROUPS.items()}


def tabulate_ranker_queries(directory: Path) -> Columns:
    queries = read_table(directory, "queries")
    return {
        "Training reports": queries["train"].astype(str).to_dict(),
        "Test reports": queries["test"].astype(str).to_dict(),
        "F1": queries["F1"].map("{:.2f}".format).to_dict(),
    }


def tabulate_vaccine_models(label: str, directory: Path) -> Columns:
    columns = {}
    for model, scores in read_table(directory, "validation").groupby("model", sort=False):
        cells = {
            name: f"undefined for {count}"
            if (count := scores[metric].isna().sum())
            else f"{scores[metric].mean():.3f}"
            for metric, name in VACCINE_METRICS.items()
        }
        better_count, worse_count = (
            (scores["network_is"] == verdict).sum() for verdict in ("better", "worse")
        )
        verdicts = (
            f"{better_count}; {worse_count} of {len(scores)}" if scores["network_is"].notna().any() else ""
        )
        columns[f"{label}, {model}"] = cells | {"R-MLP's log loss clearly better; worse": verdicts}
    return columns


def summarize_targets(directory: Path) -> Column:
    areas = pd.read_csv(directory / "figures/priority_list.csv")["area"]
    high_count = f1_range = cross_entropy = ""
    if (directory / "evidence.csv").exists():
        queries = read_table(directory, "figures/queries")
        high_count = str(pd.read_csv(directory / "evidence.csv")["id"].nunique())
        f1_range = format_range(queries.loc[queries["labelled"] > 0, "f1"].fillna(0), ".2f")
        cross_entropy = f"{read_table(directory, 'targets')['cross_entropy'].mean():.2f}"
    return {
        "Areas": str(len(areas)),
        "The first three": "; ".join(areas[:3]),
        "Reports classed high": high_count,
        "F1 of the class high, by query with a labelled report": f1_range,
        "Cross-entropy of the two signals": cross_entropy,
    }
