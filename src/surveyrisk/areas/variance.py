"""Smoothed sampling variances of area means.

An area's direct variance estimate rests on a few clusters, and is zero with one cluster or no events. So the
variance components within and between clusters are estimated once, from all areas, and each area's variance
follows from its weights and clusters.
"""

from typing import NamedTuple

import numpy as np

from surveyrisk.data.sample import Sample
from surveyrisk.stats.design import index_pairs


class SamplingVariance(NamedTuple):
    individual: float
    """The variance of one row's value."""
    area_mean: np.ndarray
    """The sampling variance of each area's weighted mean; infinite for an area with no rows."""


def estimate_sampling_variance(values: np.ndarray, sample: Sample) -> SamplingVariance:
    """Return the variances of `values`, by weighted analysis of variance. Every row must have an area."""
    assert sample.area is not None
    area_codes, area_count = sample.area.codes, len(sample.area.categories)
    row_counts = np.bincount(area_codes, minlength=area_count)
    weight = sample.weight * row_counts[area_codes] / np.bincount(area_codes, sample.weight)[area_codes]
    # A cluster that spans several areas counts as one cluster in each.
    cluster, cluster_area, design_cluster = index_pairs(area_codes, sample.cluster)
    cluster_weight, squared_weight = np.bincount(cluster, weight), np.bincount(cluster, weight**2)
    cluster_mean = np.bincount(cluster, weight * values) / cluster_weight

    cell = _assign_cells(cluster_area, sample.cluster_stratum[design_cluster])
    cell_weight = np.bincount(cell, cluster_weight)
    cell_mean = np.bincount(cell, cluster_weight * cluster_mean) / cell_weight
    within_squares = weight @ (values - cluster_mean[cluster]) ** 2
    between_squares = cluster_weight @ (cluster_mean - cell_mean[cell]) ** 2
    # E[within_squares] = a * within_variance, and E[between_squares] = b * within_variance + c * between_variance.
    a = np.sum(cluster_weight - squared_weight / cluster_weight)
    b = np.sum(squared_weight / cluster_weight - squared_weight / cell_weight[cell])
    c = np.sum(cluster_weight - cluster_weight**2 / cell_weight[cell])
    within_variance = within_squares / a if a > 1e-6 else 0.0
    between_variance = (between_squares - b * within_variance) / c if c > 1e-6 else 0.0
    if between_variance < 0:
        within_variance, between_variance = (within_squares + between_squares) / (a + b), 0.0
    cluster_variance = within_variance * squared_weight + between_variance * cluster_weight**2
    total_variance = np.bincount(cluster_area, cluster_variance, area_count)
    mean_variance = np.divide(
        total_variance, row_counts**2, out=np.full(area_count, np.inf), where=row_counts > 0
    )
    return SamplingVariance(within_variance + between_variance, mean_variance)


def _assign_cells(cluster_area: np.ndarray, cluster_stratum: np.ndarray) -> np.ndarray:
    """Return, for each cluster, the group within which clusters differ only by sampling.

    The groups are the strata if these nest within areas and keep half the degrees of freedom, else the areas.
    """
    cell, _, cell_stratum = index_pairs(cluster_area, cluster_stratum)
    is_nested = len(cell_stratum) == len(np.unique(cell_stratum))
    areas, area_index = np.unique(cluster_area, return_inverse=True)
    keeps_degrees_of_freedom = len(cluster_area) - len(cell_stratum) >= (len(cluster_area) - len(areas)) / 2
    return cell if is_nested and keeps_degrees_of_freedom else area_index
