"""Model-free analyses of the predictors against the outcome."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from surveyrisk.errors import InputError
from surveyrisk.preprocessing.binning import Binner, Lumper
from surveyrisk.preprocessing.one_hot import OneHotEncoder
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.report.plots.distributions import plot_prevalence_panels
from surveyrisk.report.plots.embeddings import plot_principal_components
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD, estimate_prevalence, suppress_small_domains
from surveyrisk.studies.experiments import ExperimentContext

MIN_CELL_COUNT = 5
"""Cells with fewer rows are omitted, because they could disclose an individual."""


def compute_principal_components(context: ExperimentContext) -> SectionParts:
    """Return a two-dimensional histogram of each class on the first two weighted principal components."""
    sample = context.sample
    matrix = OneHotEncoder().fit_transform(sample.predictors).astype(float)
    if matrix.shape[1] < 2:
        raise InputError(f"principal components need 2 encoded predictor columns, got {matrix.shape[1]}.")
    matrix -= np.average(matrix, axis=0, weights=sample.weight)
    variances, vectors = np.linalg.eigh(np.cov(matrix.T, aweights=sample.weight, ddof=0))
    vectors = vectors[:, :-3:-1]
    # An eigenvector's sign is arbitrary, and would differ between machines.
    projections = matrix @ (vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]]))
    bin_count = int(np.clip(np.sqrt(min(sample.y.sum(), (1 - sample.y).sum()) / 8), 3, 24))
    low, high = np.quantile(projections, [0.01, 0.99], axis=0)
    cell_size = np.maximum(high - low, 1e-9) / bin_count
    centres = low + cell_size * (((projections - low) // cell_size).clip(0, bin_count - 1) + 0.5)
    rows = pd.DataFrame(centres, columns=["x", "y"]).assign(
        group=np.where(sample.y == 1, "With the event", "Without it"), weight=sample.weight
    )
    cells = rows.groupby(["group", "x", "y"])["weight"].agg(n="size", share="sum")
    cells["share"] /= cells.groupby("group")["share"].transform("sum")
    if (table := cells[cells["n"] >= MIN_CELL_COUNT].reset_index()).empty:
        raise InputError(
            f"no grid cell has {MIN_CELL_COUNT} or more rows, so a plot would disclose individuals."
        )
    variance_ratios = variances[::-1] / variances.sum()
    labels = [f"Component {index + 1} ({variance_ratios[index]:.0%} of the variance)" for index in range(2)]
    caption = (
        f"Where rows with and without the event ({sample.event}) lie on the first two principal components "
        f"of the predictors. Cells with fewer than {MIN_CELL_COUNT} rows are white. The more alike the two sides, "
        "the harder the groups are to tell apart."
    )
    plot = partial(plot_principal_components, cell_size=cell_size, axis_labels=labels)
    return [ReportItem("pca", caption, table, plot, percent=["share"])]


def estimate_prevalence_by_predictor(context: ExperimentContext, per_figure: int = 6) -> SectionParts:
    """Return the weighted prevalence at each level of each predictor, with `per_figure` predictors in each item.

    Numeric predictors are binned. An event such as 'not using contraception' is reported as its complement, which
    is how surveys publish it.
    """
    sample, event = context.sample, context.sample.event.removeprefix("not ")
    if event != sample.event:
        sample = replace(sample, outcomes=1 - sample.outcomes)
    X = Lumper(share=0, most=15).fit_transform(
        Binner(count=7).fit_transform(sample.predictors, sample), sample
    )
    tables = [
        suppress_small_domains(estimate_prevalence(sample, column.array))
        .query("n > 0")
        .assign(predictor=sample.get_label(str(name)))
        for name, column in X.items()
    ]
    columns = {"predictor": "predictor", "domain": "level", "n": "n", "estimate": "prevalence"}
    overall = float(np.average(sample.y, weights=sample.weight))
    caption = (
        f"The prevalence of '{event}' by each predictor, weighted, with 95% intervals. The dashed line is "
        f"everyone: {overall:.1%}. Levels with fewer than {SUPPRESSION_THRESHOLD} rows are left blank."
    )
    return [
        ReportItem(
            f"by_predictor_{start // per_figure + 1}",
            caption,
            pd.concat(tables[start : start + per_figure])[[*columns, "low", "high"]].rename(columns=columns),
            partial(plot_prevalence_panels, overall_prevalence=overall, event=event),
            percent=["prevalence"],
        )
        for start in range(0, len(tables), per_figure)
    ]
