"""Integer codes for a survey's strata and clusters."""

from typing import Any

import numpy as np
import pandas as pd


def number_clusters(
    row_count: int, cluster: Any = None, stratum: Any = None, period: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's cluster index and each cluster's stratum index, from id columns without missing values.

    An id that recurs in another stratum or period is another cluster. If `cluster` is None, each row is a cluster.
    """
    strata = cross_codes(row_count, period, stratum)
    clusters = np.arange(row_count) if cluster is None else cross_codes(row_count, strata, cluster)
    cluster_stratum = np.zeros(clusters.max(initial=-1) + 1, int)
    cluster_stratum[clusters] = strata
    return clusters, cluster_stratum


def cross_codes(row_count: int, *columns: Any) -> np.ndarray:
    """Return each row's code, from 0 in sorted order, for its combination of ids. Columns that are None are skipped."""
    groups = np.zeros(row_count, np.int64)
    for ids in columns:
        if ids is not None:
            codes, levels = pd.factorize(pd.Series(ids), sort=True, use_na_sentinel=False)
            groups = pd.factorize(groups * len(levels) + codes, sort=True)[0]
    return groups
