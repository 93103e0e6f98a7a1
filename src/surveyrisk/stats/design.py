"""Means and prevalences with design-based standard errors, by Taylor linearisation.

Clusters are taken as drawn with replacement within strata. A subgroup is a domain: every sampled cluster
stays in its variance, with zero for the rows outside it. A stratum with one cluster is centred on the grand
mean, which is zero for linearised values (Stata's `singleunit(centered)`).
"""

from itertools import compress
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import betaincinv, expit, logit, stdtrit

MIN_AVERAGED_COUNT = 5
"""A mean over fewer rows nearly discloses one person's risk, and is suppressed."""
SUPPRESSION_THRESHOLD = 25
CAUTION_THRESHOLD = 50
"""The DHS Program's rule: no estimate on fewer than 25 people, and a caution on those on 25 to 49."""


class SurveyRows(Protocol):
    """The arrays that a design-based estimate needs. A `Sample` has them."""

    @property
    def y(self) -> np.ndarray: ...
    @property
    def weight(self) -> np.ndarray: ...
    @property
    def cluster(self) -> np.ndarray: ...
    @property
    def cluster_stratum(self) -> np.ndarray: ...


def estimate_domain_means(
    values: np.ndarray, sample: SurveyRows, domain: pd.Categorical | None = None
) -> pd.DataFrame:
    """Return the weighted mean of `values` in each category of `domain`, or in the one domain 'all'.

    Rows with a missing value or domain are excluded. The columns are `domain, estimate, se, n, clusters`, `df` (the
    domain's clusters minus its strata) and `kish` (the effective sample size under its weights alone). The variance
    of a domain with one cluster cannot be estimated, so its `se` is NaN.
    """
    return pd.DataFrame(_compute_domain_means(values, sample, domain))


def estimate_prevalence(sample: SurveyRows, domain: pd.Categorical | None = None) -> pd.DataFrame:
    """Return `estimate_domain_means` of the outcome, with `low, high` (95%), `design_effect` and `effective_n`.

    The confidence interval is on the logit scale, with Student's t. Where the design shows no variance (no events,
    only events, one cluster) it is Clopper and Pearson's on the size `kish`, which ignores clustering.
    """
    columns = _compute_domain_means(sample.y, sample, domain)
    p, row_count = columns["estimate"], columns["n"]
    se = np.where(columns["se"] > 1e-9, columns["se"], np.nan)
    df = np.where(columns["df"] > 0, columns["df"], columns["clusters"] - 1)
    exact_low, exact_high = compute_exact_interval(p, columns["kish"])
    with np.errstate(divide="ignore", invalid="ignore"):
        margin = stdtrit(df, 0.975) * se / (p * (1 - p))
        design_effect = se**2 / (p * (1 - p) / (row_count - 1))
        columns |= {
            "low": np.where(np.isnan(margin), exact_low, expit(logit(p) - margin)),
            "high": np.where(np.isnan(margin), exact_high, expit(logit(p) + margin)),
            "design_effect": design_effect,
            "effective_n": row_count / design_effect,
        }
    return pd.DataFrame(columns)


def compute_exact_interval(p: float | np.ndarray, size: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return Clopper and Pearson's 95% confidence interval for a proportion `p` of `size` independent rows."""
    low = np.where(p <= 0, 0, betaincinv(p * size, (1 - p) * size + 1, 0.025))
    return low, np.where(p >= 1, 1, betaincinv(p * size + 1, (1 - p) * size, 0.975))


def suppress_small_domains(table: pd.DataFrame) -> pd.DataFrame:
    """Return an `estimate_prevalence` table with NaN for the estimates on fewer than SUPPRESSION_THRESHOLD rows."""
    estimate_columns = ["estimate", "se", "low", "high", "design_effect", "effective_n"]
    if not (is_small := table["n"].to_numpy() < SUPPRESSION_THRESHOLD).any():
        return table.copy()
    return table.assign(**{name: np.where(is_small, np.nan, table[name]) for name in estimate_columns})


def list_cautions(table: pd.DataFrame) -> pd.Series:
    """Return the cautions that apply to each row of an `estimate_prevalence` table, joined by '; ', or ''."""
    row_count = table["n"]
    # On a suppressed row, "no events" or "only events" would disclose the estimate.
    estimate = suppress_small_domains(table)["estimate"]
    reasons = {
        "no sample": row_count == 0,
        f"fewer than {SUPPRESSION_THRESHOLD} people: suppressed": row_count.between(
            1, SUPPRESSION_THRESHOLD - 1
        ),
        f"fewer than {CAUTION_THRESHOLD} people": row_count.between(
            SUPPRESSION_THRESHOLD, CAUTION_THRESHOLD - 1
        ),
        "one cluster": table["clusters"] == 1,
        "no events": estimate == 0,
        "only events": estimate == 1,
    }
    reason_masks = np.column_stack(list(reasons.values()))
    return pd.Series(["; ".join(compress(reasons, row)) for row in reason_masks], index=table.index)


def estimate_total_covariance(totals: np.ndarray | sparse.sparray, sample: SurveyRows) -> np.ndarray:
    """Return the covariance of the column sums of `totals`, which has a row for each of the design's clusters."""
    scale, centering = _compute_stratum_factors(sample)
    by_stratum = build_group_sum_matrix(sample.cluster_stratum, len(scale)) @ totals
    covariance = totals.T @ (totals * scale[sample.cluster_stratum, None])
    covariance = covariance - by_stratum.T @ (by_stratum * centering[:, None])
    return covariance.toarray() if sparse.issparse(covariance) else covariance


def count_degrees_of_freedom(sample: SurveyRows, row_index: np.ndarray | slice = slice(None)) -> int:
    """Return the number of clusters in the rows at `row_index`, minus the number of their strata; at least 1."""
    strata = sample.cluster_stratum[np.flatnonzero(np.bincount(sample.cluster[row_index]))]
    return max(len(strata) - len(np.unique(strata)), 1)


def build_group_sum_matrix(group: np.ndarray, group_count: int) -> sparse.csr_array:
    """Return the sparse (groups x rows) matrix whose product with an array sums its rows within each `group`."""
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))), (group_count, len(group)))


def index_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's index among the distinct (first, second) pairs, then the two codes of each such pair."""
    width = int(second.max(initial=0)) + 1
    pair, keys = pd.factorize(first.astype(np.int64) * width + second)
    return pair, keys // width, keys % width


def _compute_domain_means(
    values: np.ndarray, sample: SurveyRows, domain: pd.Categorical | None
) -> dict[str, Any]:
    """Return the columns of `estimate_domain_means` as arrays, whose arithmetic costs far less than a Series'."""
    if domain is None:
        domain = pd.Categorical.from_codes(np.zeros(len(sample.weight), int), ["all"])
    domain_count = len(domain.categories)
    is_included = (domain.codes >= 0) & ~np.isnan(values)
    code, values = domain.codes[is_included].astype(np.int64), values[is_included]
    weight = sample.weight[is_included] / sample.weight.max(initial=0)
    proportion = weight / np.bincount(code, weight, domain_count)[code]
    row_count = np.bincount(code, minlength=domain_count)
    # Dividing by the sum of the proportions keeps a prevalence of 1 exact.
    mean = np.bincount(code, proportion * values, domain_count) / np.where(
        row_count, np.bincount(code, proportion, domain_count), np.nan
    )

    pair, pair_domain, pair_cluster = index_pairs(code, sample.cluster[is_included])
    totals = np.bincount(pair, proportion * (values - mean[code]))
    cell, cell_domain, cell_stratum = index_pairs(pair_domain, sample.cluster_stratum[pair_cluster])
    scale, centering = (factor[cell_stratum] for factor in _compute_stratum_factors(sample))
    cell_variance = scale * np.bincount(cell, totals**2) - centering * np.bincount(cell, totals) ** 2
    cluster_count = np.bincount(pair_domain, minlength=domain_count)
    variance = np.bincount(cell_domain, cell_variance, domain_count).clip(min=0)
    return {
        "domain": domain.categories,
        "estimate": mean,
        "se": np.where(cluster_count > 1, np.sqrt(variance), np.nan),
        "n": row_count,
        "clusters": cluster_count,
        "df": cluster_count - np.bincount(cell_domain, minlength=domain_count),
        "kish": 1 / np.where(row_count, np.bincount(code, proportion**2, domain_count), np.nan),
    }


def _compute_stratum_factors(sample: SurveyRows) -> tuple[np.ndarray, np.ndarray]:
    """Return each stratum's multipliers for the sum of squares of its cluster totals, and for their squared sum."""
    cluster_count = np.bincount(sample.cluster_stratum)
    centering = (cluster_count > 1) / np.maximum(cluster_count - 1, 1)
    return 1 + centering, centering
