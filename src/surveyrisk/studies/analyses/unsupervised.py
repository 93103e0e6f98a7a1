"""Analyses of a candidate's unsupervised steps in the last fold: clusters, coordinates and collinearity."""

import sys
import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from surveyrisk.areas.estimates import is_census
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.models.ensembles import iter_components
from surveyrisk.preprocessing.clusters import CLUSTER_COLUMN, NOISE_LABEL
from surveyrisk.preprocessing.feature_union import FeatureUnion
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.report.plots.embeddings import SPLITS, plot_principal_coordinates, plot_umap_clusters
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD, estimate_prevalence
from surveyrisk.studies.experiments import ExperimentContext

SUBSAMPLE_PROPORTION = 0.8
BIN_COUNT = 24
"""Grid cells along each axis, when a cell needs `MIN_CELL_COUNT` rows. A higher minimum gives larger cells."""
MIN_CELL_COUNT = 5
MAX_LABELLED_CLUSTERS = 7
MAX_UMAP_ROWS = 20_000
CELL_CAPTION = "A dot is a cell of at least {} rows, and is larger when it has more."


class FittedStep(NamedTuple):
    """A preprocessing step as fitted in the last fold, with that fold's data."""

    step: Any
    inputs: pd.DataFrame
    """The step's input for each row of `sample`."""
    sample: Sample
    """The fold's training rows, then its test rows."""
    split: np.ndarray
    """'training' or 'test' for each row."""
    min_row_count: int
    """Rates of fewer rows are suppressed. It is 1 when the rows are areas rather than people."""


def describe_clusters(context: ExperimentContext, model: str, subsamples: int = 10) -> SectionParts:
    """Return each HDBSCAN cluster's event rate in training and test rows, and its stability over `subsamples`
    refits.
    """
    fitted = _find_fitted_step(context, model, "hdbscan")
    cluster = fitted.step.transform(fitted.inputs)[CLUSTER_COLUMN].array
    if len(cluster.categories) == 1:
        return ["HDBSCAN found no cluster: every row is noise."]
    rand_scores, jaccard = _measure_stability(fitted, subsamples, context.settings.seed)
    table = pd.DataFrame({"cluster": cluster.categories})
    for split in SPLITS:
        mask = fitted.split == split
        rates = estimate_prevalence(fitted.sample.take(mask), cluster[mask]).set_index("domain")
        names = {"n": f"{split}_rows", "estimate": split, "low": f"{split}_low", "high": f"{split}_high"}
        rates.loc[rates["n"] < fitted.min_row_count, ["estimate", "low", "high"]] = np.nan
        table = table.join(rates[list(names)].rename(columns=names), on="cluster")
    noise_proportion = np.mean(cluster[fitted.split == "training"] == NOISE_LABEL)
    summary = (
        f"HDBSCAN found {len(table) - 1} clusters in the training rows, and left {noise_proportion:.0%} of them as "
        f"noise. Refitted on {subsamples} random {SUBSAMPLE_PROPORTION:.0%} subsamples, its labels agree with "
        f"these by an adjusted Rand index of {np.median(rand_scores):.2f} (median; from {min(rand_scores):.2f} to "
        f"{max(rand_scores):.2f}), where 1 is the same labels and 0 is chance."
    )
    caption = (
        f"The rate of the event ({fitted.sample.event}) in each cluster. Stability is the mean Jaccard "
        "overlap with the closest cluster of each subsample: under 0.6, do not take the cluster for a real "
        "group."
    )
    stability = pd.DataFrame(
        {"clusters": [len(table) - 1], "noise": [noise_proportion], "adjusted_rand": [np.median(rand_scores)]}
    )
    return [
        summary,
        ReportItem("clusters", caption, table.assign(stability=jaccard), percent=SPLITS),
        ReportItem("cluster_stability", "The clustering as a whole.", stability, percent=["noise"]),
    ]


def embed_clusters(context: ExperimentContext, model: str) -> SectionParts:
    """Return the clusters on a binned UMAP embedding of HDBSCAN's input space, for training and test rows."""
    fitted = _find_fitted_step(context, model, "hdbscan")
    rows = pd.DataFrame({"side": fitted.split, "event": fitted.sample.y, "weight": fitted.sample.weight})
    cluster = fitted.step.transform(fitted.inputs)[CLUSTER_COLUMN]
    names = [*cluster.cat.categories[1 : MAX_LABELLED_CLUSTERS + 1], "smaller clusters", NOISE_LABEL]
    rows["cluster"] = cluster.astype(str).where(cluster.isin(names), "smaller clusters")
    subset = rows.sample(min(len(rows), MAX_UMAP_ROWS), random_state=context.settings.seed)
    embedding = _fit_umap(
        fitted.step.space_.transform(fitted.inputs.iloc[subset.index]), context.settings.seed
    )
    rates = _compute_event_rates(rows, ["side", "cluster"]).set_index(["side", "cluster"])
    rates = rates["rate"].where(rates["n"] >= fitted.min_row_count).rename("cluster_rate")
    table = (
        _bin_embedding(embedding, subset, ["side", "cluster"], MIN_CELL_COUNT)
        .drop(columns="rate")
        .join(rates, on=["side", "cluster"])
    )
    plot = partial(plot_umap_clusters, cluster_names=names)
    caption = (
        f"The clusters on a UMAP view, each with its rate of the event. {CELL_CAPTION.format(MIN_CELL_COUNT)}"
    )
    return [ReportItem("umap", caption, table, plot)]


def bin_principal_coordinates(context: ExperimentContext, model: str) -> SectionParts:
    """Return the event rate on a grid over the unsupervised forest's first two principal coordinates."""
    fitted = _find_fitted_step(context, model, "urf")
    embedding = fitted.step.transform(fitted.inputs).to_numpy()
    if embedding.shape[1] < 2:
        raise InputError(f"the plot needs 2 principal coordinates, and '{model}' has {embedding.shape[1]}.")
    rows = pd.DataFrame({"side": fitted.split, "event": fitted.sample.y, "weight": fitted.sample.weight})
    min_count = max(MIN_CELL_COUNT, fitted.min_row_count)
    caption = (
        f"The rate of the event over the forest's principal coordinates. {CELL_CAPTION.format(min_count)}"
    )
    return [
        ReportItem(
            "coordinates",
            caption,
            _bin_embedding(embedding, rows, ["side"], min_count),
            plot_principal_coordinates,
        )
    ]


def list_collinear_predictors(context: ExperimentContext, model: str) -> SectionParts:
    """Return the predictors that `select=vif` dropped, with the reason for each."""
    fitted = _find_fitted_step(context, model, "vif")
    dropped = [(fitted.sample.get_label(name), name, reason) for name, reason in fitted.step.dropped_.items()]
    summary = (
        f"The reduced set keeps {len(fitted.step.selected_)} of the {fitted.inputs.shape[1]} predictors."
    )
    table = pd.DataFrame(dropped, columns=["predictor", "column", "reason"])
    return (
        [summary, ReportItem("collinear", "The predictors dropped, in order.", table)]
        if dropped
        else [summary]
    )


def _find_fitted_step(context: ExperimentContext, model: str, kind: str) -> FittedStep:
    """Return the step `kind` of the candidate `model` in the last fold. Raise InputError if it has none."""
    assessment = context.get_assessment(model)
    assert assessment.cross_validation
    fold = assessment.cross_validation.folds[-1]
    sample = context.sample.take(np.append(fold.train, fold.test))
    split, inputs = np.repeat(SPLITS, [len(fold.train), len(fold.test)]), sample.predictors
    for step in next(iter_components(assessment.pipelines[fold.number])).steps:
        steps_by_kind = step.steps if isinstance(step, FeatureUnion) else {type(step).__name__.lower(): step}
        if kind in steps_by_kind:
            return FittedStep(
                steps_by_kind[kind],
                inputs,
                sample,
                split,
                1 if is_census(context.sample) else SUPPRESSION_THRESHOLD,
            )
        inputs = step.transform(inputs)
    raise InputError(f"candidate '{model}' has no {kind} step.")


def _measure_stability(fitted: FittedStep, subsample_count: int, seed: int) -> tuple[list[float], np.ndarray]:
    """Return each subsample's adjusted Rand index, and each cluster's mean Jaccard overlap (NaN for noise).

    Whole sampling clusters are drawn, so an area's periods stay together. See Hennig, "Cluster-wise assessment of
    cluster stability".
    """
    train_mask = fitted.split == "training"
    inputs, sample, rng = (
        fitted.inputs[train_mask],
        fitted.sample.take(train_mask),
        np.random.default_rng(seed),
    )
    labels = fitted.step.transform(inputs)[CLUSTER_COLUMN].array
    rand_scores, jaccard = [], []
    for _ in range(subsample_count):
        mask = (rng.random(len(sample.cluster_stratum)) < SUBSAMPLE_PROPORTION)[sample.cluster]
        new_labels = (
            clone(fitted.step).fit(inputs[mask], sample.take(mask)).transform(inputs)[CLUSTER_COLUMN].array
        )
        intersection = np.zeros((len(labels.categories), len(new_labels.categories)))
        np.add.at(intersection, (labels.codes, new_labels.codes), 1)
        union = intersection.sum(axis=1, keepdims=True) + intersection.sum(axis=0) - intersection
        rand_scores.append(adjusted_rand_score(labels.codes, new_labels.codes))
        jaccard.append((intersection / union.clip(1))[1:, 1:].max(axis=1, initial=0))
    return rand_scores, np.append(np.nan, np.mean(jaccard, axis=0))


def _fit_umap(points: np.ndarray, seed: int) -> np.ndarray:
    """Return the two-dimensional UMAP embedding of `points`."""
    print(
        "Drawing the UMAP view. Its first use on a machine compiles for a minute or more; "
        "study.experiments.umap=null leaves it out.",
        file=sys.stderr,
    )
    from umap import UMAP

    # Exact neighbours are fast in so few dimensions, and avoid compiling UMAP's approximate search.
    distances, nearest = NearestNeighbors(n_neighbors=15).fit(points).kneighbors(points)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn|compatibility_layout")
        reducer = UMAP(
            precomputed_knn=(nearest, distances), init="pca", n_epochs=200, random_state=seed, n_jobs=1
        )
        return reducer.fit_transform(points.astype(np.float32))


def _compute_event_rates(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return the row count `n` and the weighted event `rate` for each group of the columns `by`."""
    totals = (
        rows.assign(n=1, event=rows["event"] * rows["weight"]).groupby(by)[["n", "event", "weight"]].sum()
    )
    return totals[["n"]].assign(rate=totals["event"] / totals["weight"]).reset_index()


def _bin_embedding(embedding: np.ndarray, rows: pd.DataFrame, by: list[str], min_count: int) -> pd.DataFrame:
    """Return the row count and event rate in each grid cell that has at least `min_count` rows."""
    embedding = embedding[:, :2]
    cell_size = np.maximum(np.ptp(embedding, axis=0), 1e-9) / (BIN_COUNT * MIN_CELL_COUNT / min_count)
    x, y = (np.round(embedding / cell_size) * cell_size).T
    cells = _compute_event_rates(rows.assign(x=x, y=y), [*by, "x", "y"]).query(f"n >= {min_count}")
    if cells.empty:
        raise InputError(f"no grid cell has {min_count} or more rows, so a plot would disclose individuals.")
    return cells
