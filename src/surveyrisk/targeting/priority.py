"""An area's priority: the bootstrap mean of its coverage signal and its signal from outbreak reports."""

import numpy as np
import pandas as pd
from scipy import sparse

from surveyrisk.areas.ranks import estimate_rank_uncertainty
from surveyrisk.stats.metrics import compute_log_losses
from surveyrisk.targeting.pareto import assign_tiers, compute_standing

PROBABILITY_CLIP = 0.01
"""Standings are clipped this far from 0 and 1, where the cross-entropy would be infinite."""


def resample_coverage_signal(
    profiles: pd.DataFrame, errors: np.ndarray | None, tolerance: float
) -> np.ndarray:
    """Return the Pareto standings as (replicates x areas). With `errors=None` there is one replicate."""
    values = profiles.to_numpy()
    replicates = values[None] if errors is None else (values + errors).clip(0, 1)
    return np.array([compute_standing(replicate, tolerance) for replicate in replicates])


def resample_outbreak_signal(
    incidence_matrix: sparse.csr_array, replicate_count: int, seed: int
) -> np.ndarray:
    """Return whether each area has a high report, as (replicates x areas).

    `incidence_matrix` is (high reports x areas). The Poisson bootstrap drops a single report in 37% of replicates,
    and all of three reports in 5%.
    """
    rng = np.random.default_rng(seed)
    return np.array(
        [incidence_matrix.T @ rng.poisson(size=incidence_matrix.shape[0]) > 0 for _ in range(replicate_count)]
    )


def compute_priorities(
    profiles: pd.DataFrame, coverage: np.ndarray, outbreak: np.ndarray | None, margin: float, worst_count: int
) -> pd.DataFrame:
    """Return each area's mean of the two signals over the replicates, with its confidence interval, rank and tier.

    An area's report signal is 1 in a replicate where it has a high report. Otherwise there is no evidence, which is
    not low risk, so the coverage signal replaces it. A report can therefore only raise a priority. `worst_count` is
    the size of the top group whose membership probability is estimated.
    """
    draws = coverage if outbreak is None else np.where(outbreak, (coverage + 1) / 2, coverage)
    table = pd.DataFrame({"priority": draws.mean(axis=0)}, profiles.index)
    # Ties go to the area with the higher mean risk, in the replicates too.
    tiebreak = profiles.mean(axis=1).rank(method="first", ascending=False).to_numpy() * -1e-6 / len(profiles)
    table["rank"] = (table["priority"] + tiebreak).rank(ascending=False, method="first").astype(int)
    table["tier"] = assign_tiers(table["priority"].to_numpy(), margin)
    if len(draws) > 1:
        table["low"], table["high"] = np.quantile(draws, [0.025, 0.975], axis=0)
        table = table.join(estimate_rank_uncertainty(draws + tiebreak, worst_count).set_axis(table.index))
    table["coverage_signal"] = coverage.mean(axis=0)
    if outbreak is not None:
        reported = np.where(outbreak, 1, coverage).mean(axis=0)
        table["report_signal"] = np.where(outbreak.any(axis=0), reported, np.nan)
    return table


def compute_cross_entropy(coverage_signal: pd.Series, outbreak: pd.Series) -> pd.Series:
    """Return the log loss of `coverage_signal` as a prediction of `outbreak` (1 or 0), or NaN where that is
    missing.

    It is low wherever the two agree, on high risk or on low, so it cannot rank areas.
    """
    loss = compute_log_losses(
        outbreak.to_numpy(float), coverage_signal.clip(PROBABILITY_CLIP, 1 - PROBABILITY_CLIP).to_numpy()
    )
    return pd.Series(loss, coverage_signal.index).where(outbreak.notna())
