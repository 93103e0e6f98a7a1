"""Uncertainty in the ranks of areas, where rank 1 has the highest value."""

import numpy as np
import pandas as pd


def estimate_rank_uncertainty(draws: np.ndarray, worst_count: int) -> pd.DataFrame:
    """Return each area's 95% rank interval and probability of being among the `worst_count` highest.

    `draws` has shape (draws, areas). The columns are `rank_low, rank_high, p_worst`.
    """
    ranks = np.empty(draws.shape, np.int32)
    np.put_along_axis(ranks, np.argsort(-draws, axis=1), np.arange(1, draws.shape[1] + 1), axis=1)
    low, high = np.quantile(ranks, [0.025, 0.975], axis=0, method="inverted_cdf")
    return pd.DataFrame({"rank_low": low, "rank_high": high, "p_worst": (ranks <= worst_count).mean(axis=0)})
