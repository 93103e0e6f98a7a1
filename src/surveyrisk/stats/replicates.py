"""The rescaled bootstrap of Rao, Wu and Yue, "Some recent work on resampling methods for complex surveys"."""

from collections.abc import Iterator

import numpy as np

DEFAULT_REPLICATE_COUNT = 500
MAX_BLOCK_ELEMENT_COUNT = 4_000_000
"""The number of multipliers held at a time, which bounds memory."""


def generate_replicate_multipliers(
    cluster_stratum: np.ndarray, seed: int, replicate_count: int = DEFAULT_REPLICATE_COUNT, row_count: int = 0
) -> Iterator[np.ndarray]:
    """Yield blocks of (clusters x replicates) factors for the clusters' weights, determined by the design and seed.

    A stratum of n clusters has n - 1 drawn with replacement, each with the factor n / (n - 1). The only cluster of
    a stratum gets 0 or 2 with equal probability, which centres it on the grand mean. If the caller expands the
    blocks to rows, `row_count` makes them smaller to bound memory.
    """
    rng = np.random.default_rng(seed)
    cluster_count = len(cluster_stratum)
    order = np.argsort(cluster_stratum, kind="stable")
    stratum_sizes = np.bincount(cluster_stratum)
    draw_counts = np.where(stratum_sizes == 1, 1, np.maximum(stratum_sizes - 1, 0))
    stratum_start = np.repeat(stratum_sizes.cumsum() - stratum_sizes, draw_counts)
    choice_count = np.repeat(np.maximum(stratum_sizes, 2), draw_counts)
    singleton_draws = np.flatnonzero(np.repeat(stratum_sizes == 1, draw_counts))
    scale = (np.maximum(stratum_sizes, 2) / np.maximum(stratum_sizes - 1, 1))[cluster_stratum]
    block_size = max(1, MAX_BLOCK_ELEMENT_COUNT // max(cluster_count, row_count))
    for start in range(0, replicate_count, block_size):
        multipliers = np.empty((min(block_size, replicate_count - start), cluster_count))
        for replicate in multipliers:
            offset = (rng.random(len(choice_count)) * choice_count).astype(np.intp)
            drawn = stratum_start + offset
            drawn[singleton_draws[offset[singleton_draws] == 1]] = cluster_count
            replicate[order] = np.bincount(drawn, minlength=cluster_count + 1)[:cluster_count]
        yield np.multiply(multipliers.T, scale[:, None], order="C")


def compute_percentile_interval(replicates: np.ndarray) -> tuple[float, float]:
    """Return the 95% percentile interval of the finite `replicates`, or NaN unless more than half are finite."""
    defined = replicates[np.isfinite(replicates)]
    if len(defined) <= len(replicates) / 2:
        return np.nan, np.nan
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)
