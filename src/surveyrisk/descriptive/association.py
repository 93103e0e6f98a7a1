"""Design-adjusted tests of one column against the outcome, in the domain of the rows where it is not missing."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import fdtrc

from surveyrisk.data.sample import Sample
from surveyrisk.stats.design import count_degrees_of_freedom, estimate_total_covariance

MAX_LEVEL_COUNT = 100
"""The test's cost is cubic in the number of levels, so the rarest beyond this number are pooled."""


class Association(NamedTuple):
    """All NaN when there is nothing to test, such as a column with one value."""

    statistic: float = np.nan
    """F, on `df` and `design_df` degrees of freedom."""
    df: float = np.nan
    design_df: float = np.nan
    p: float = np.nan
    strength: float = np.nan
    """Cramér's V of a category, or the signed correlation of a number; both weighted."""


def compute_association(column: pd.Series, sample: Sample) -> Association:
    """Return the Rao-Scott test for a categorical `column`, or the correlation test for a numeric one."""
    if column.dtype == "category":
        return compute_rao_scott_test(column.array.codes, sample)
    return compute_correlation_test(column.to_numpy(float), sample)


def compute_rao_scott_test(codes: np.ndarray, sample: Sample) -> Association:
    """Return Pearson's chi-square with the second-order correction, as an F test. A code of -1 is a missing value.

    Rao and Scott, "On chi-squared tests for multiway contingency tables with cell proportions estimated from survey
    data" (1984).
    """
    is_observed = codes >= 0
    counts = np.bincount(codes[is_observed])
    level_count = min(int(np.count_nonzero(counts)), MAX_LEVEL_COUNT)
    y = sample.y[is_observed].astype(int)
    if level_count < 2 or np.ptp(y) == 0:
        return Association()
    level = np.argsort(np.argsort(-counts, kind="stable")).clip(max=level_count - 1)[codes[is_observed]]
    proportion = sample.weight[is_observed] / sample.weight[is_observed].sum()
    shape = (len(sample.cluster_stratum), 2 * level_count)
    totals = sparse.csr_array((proportion, (sample.cluster[is_observed], 2 * level + y)), shape)
    cells = totals.sum(axis=0)
    table = cells.reshape(level_count, 2)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))
    phi_squared = ((table - expected) ** 2 / expected).sum()

    jacobian = np.eye(2 * level_count) - cells[:, None]
    covariance = jacobian @ estimate_total_covariance(totals, sample) @ jacobian.T
    interactions = np.kron(np.eye(level_count)[:, 1:] - 1 / level_count, np.array([[1], [-1]]))
    scaled = interactions * np.divide(1, cells, out=np.zeros_like(cells), where=cells > 0)[:, None]
    design_effects = np.linalg.pinv(interactions.T @ scaled, hermitian=True) @ scaled.T @ covariance @ scaled
    if (trace := np.trace(design_effects)) < 1e-14:
        return Association(strength=float(np.sqrt(phi_squared)))
    df = trace**2 / np.trace(design_effects @ design_effects)
    return _compute_f_test(
        phi_squared / trace, df, df * count_degrees_of_freedom(sample, is_observed), np.sqrt(phi_squared)
    )


def compute_correlation_test(values: np.ndarray, sample: Sample) -> Association:
    """Return the weighted correlation of `values` with the outcome, tested as a survey regression's slope."""
    is_observed = np.isfinite(values)
    x, y, weight = values[is_observed], sample.y[is_observed], sample.weight[is_observed]
    if not is_observed.any() or np.ptp(x) == 0 or np.ptp(y) == 0:
        return Association()
    proportion = weight / weight.sum()
    x, y = x - proportion @ x, y - proportion @ y
    x, y = x / np.sqrt(proportion @ x**2), y / np.sqrt(proportion @ y**2)
    r = proportion @ (x * y)
    totals = np.bincount(
        sample.cluster[is_observed], proportion * x * (y - r * x), len(sample.cluster_stratum)
    )
    if (variance := estimate_total_covariance(totals[:, None], sample).item()) < 1e-20:
        return Association(strength=float(r))
    return _compute_f_test(r**2 / variance, 1, max(count_degrees_of_freedom(sample, is_observed) - 1, 1), r)


def _compute_f_test(statistic: float, df: float, design_df: float, strength: float) -> Association:
    return Association(*map(float, (statistic, df, design_df, fdtrc(df, design_df, statistic), strength)))
