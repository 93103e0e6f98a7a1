"""The table of areas: direct, predicted and smoothed prevalence, and ranks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from surveyrisk.areas.fay_herriot import Posterior, fit_fay_herriot
from surveyrisk.areas.ranks import estimate_rank_uncertainty
from surveyrisk.areas.variance import estimate_sampling_variance
from surveyrisk.data.sample import Sample
from surveyrisk.stats.design import (
    MIN_AVERAGED_COUNT,
    estimate_domain_means,
    estimate_prevalence,
    list_cautions,
    suppress_small_domains,
)

COLUMNS = (
    "area",
    "n",
    "direct",
    "predicted",
    "smoothed",
    "low",
    "high",
    "rank",
    "rank_low",
    "rank_high",
    "p_worst",
    "direct_low",
    "direct_high",
    "difference",
    "clusters",
    "population",
    "affected",
    "flag",
)
POSTERIOR_DRAW_COUNT = 2000


@dataclass(frozen=True, eq=False)
class AreaEstimates:
    table: pd.DataFrame
    """The rows of areas.csv, worst area first."""
    notes: tuple[str, ...]
    """Sentences on how these estimates were made."""
    period: str | None
    """The period that they are for, when the sample has several and they are not pooled."""
    worst_count: int
    """`p_worst` is the probability of being among this many worst areas."""
    is_census: bool
    """Whether areas are ranked by risk alone, with no intervals."""
    gives_scores: bool = False
    """Whether `predicted` is a score rather than a probability."""

    @property
    def output_name(self) -> str:
        return "score" if self.gives_scores else "risk"

    @property
    def shareable_table(self) -> pd.DataFrame:
        """The table without a mean risk that would disclose one person's."""
        is_shown = self.is_census | (self.table["n"] >= MIN_AVERAGED_COUNT)
        return self.table.assign(predicted=self.table["predicted"].where(is_shown))

    def format_estimate(self, smoothed: float) -> str:
        """Return a `smoothed` value as text. A score is not shown as a percentage, which reads as a probability."""
        return f"{smoothed:.2f}" if self.gives_scores and self.is_census else f"{smoothed:.1%}"


def is_census(sample: Sample) -> bool:
    """Return whether the rows are areas rather than people: no area has more than one row in a period."""
    if sample.area is None:
        return False
    period_codes = 0 if sample.period is None else sample.period.codes
    keys = pd.DataFrame({"area": sample.area.codes, "period": period_codes})
    return not keys[keys["area"] >= 0].duplicated().any()


def estimate_survey_areas(
    sample: Sample, risk: np.ndarray | None, covariates: pd.DataFrame, worst_count: int, seed: int
) -> pd.DataFrame:
    """Return direct, predicted and smoothed prevalence for each area, in the order of the area categories.

    `risk` has a value for each row, and must not depend on the outcomes in that row's area.
    """
    direct = estimate_prevalence(sample, sample.area)
    posterior, extra_variance = _smooth_prevalence(sample, risk, covariates)
    margin = ndtri(0.975) * np.sqrt(posterior.variance + extra_variance)
    rng = np.random.default_rng(seed)
    draws = rng.normal(posterior.draw_samples(POSTERIOR_DRAW_COUNT, rng), np.sqrt(extra_variance))
    suppressed = suppress_small_domains(direct)
    return estimate_rank_uncertainty(draws, worst_count).assign(
        area=direct["domain"],
        n=direct["n"],
        clusters=direct["clusters"],
        direct=suppressed["estimate"],
        direct_low=suppressed["low"],
        direct_high=suppressed["high"],
        predicted=np.nan if risk is None else _average_by_area(risk, sample),
        smoothed=expit(posterior.mean),
        low=expit(posterior.mean - margin),
        high=expit(posterior.mean + margin),
        flag=list_cautions(direct),
    )


def estimate_census_areas(sample: Sample, risk: np.ndarray | None) -> pd.DataFrame:
    """Return the table for a sample whose rows are areas. Nothing was sampled, so the risk is the estimate."""
    observed = estimate_domain_means(sample.y, sample, sample.area)
    predicted = np.nan if risk is None else _average_by_area(risk, sample)
    return observed.rename(columns={"domain": "area", "estimate": "direct"}).assign(
        predicted=predicted, smoothed=predicted, flag=np.where(observed["n"] == 0, "no data", "")
    )


def rank_areas(table: pd.DataFrame, population: np.ndarray | None) -> pd.DataFrame:
    """Return `table` with the columns of areas.csv, worst area first."""
    table = table.assign(
        rank=table["smoothed"].rank(ascending=False, method="first"),
        difference=table["direct"] - table["predicted"],
    ).reindex(columns=COLUMNS)
    if population is None:
        table = table.drop(columns=["population", "affected"])
    else:
        table = table.assign(population=population, affected=population * table["smoothed"])
    for name in ("rank", "rank_low", "rank_high"):
        if table[name].notna().all():
            table[name] = table[name].astype(int)
    return table.sort_values("rank", ignore_index=True)


def _average_by_area(values: np.ndarray, sample: Sample) -> np.ndarray:
    return estimate_domain_means(values, sample, sample.area)["estimate"].to_numpy()


def _smooth_prevalence(
    sample: Sample, risk: np.ndarray | None, covariates: pd.DataFrame
) -> tuple[Posterior, np.ndarray]:
    """Return the posterior of the areas' log odds, and each area's variance that the posterior omits."""
    covariate_matrix = covariates.fillna(0).to_numpy(float)
    observed = estimate_domain_means(sample.y, sample, sample.area)
    direct, outcome_variance = observed["estimate"].to_numpy(), estimate_sampling_variance(sample.y, sample)
    direct_variance, risk_log_odds, extra_variance = outcome_variance.area_mean, None, np.zeros(len(direct))
    if risk is not None:
        # The mean risk and the direct estimate come from the same rows, so their sampling errors are correlated.
        # The mean risk is smoothed first, and its estimated sampling error is removed from both.
        mean_risk = _average_by_area(risk, sample).clip(1e-6, 1 - 1e-6)
        risk_variance = np.maximum(estimate_sampling_variance(risk, sample).area_mean, 1e-7)
        risk_sample_size = np.nan_to_num(mean_risk * (1 - mean_risk) / risk_variance)
        risk_posterior = fit_fay_herriot(mean_risk, risk_sample_size, covariate_matrix)
        slope = _estimate_within_area_slope(sample, risk, mean_risk)
        direct = (direct - slope * (mean_risk - expit(risk_posterior.mean))).clip(0, 1)
        residual_variance = estimate_sampling_variance(sample.y - slope * risk, sample).area_mean
        direct_variance = np.maximum(residual_variance, direct_variance / 10)
        # The part of the risk that the covariates explain enters through them, fitted on every area.
        risk_log_odds = risk_posterior.mean - risk_posterior.regression_mean
        extra_variance = slope**2 * risk_posterior.variance
    if outcome_variance.individual > 1e-12:
        effective_size = outcome_variance.individual / direct_variance
    else:
        # No area has both outcomes, so the intra-cluster correlation is unknown: each cluster counts as one row.
        effective_size = observed["clusters"].to_numpy(float)
    posterior = fit_fay_herriot(direct, effective_size, covariate_matrix, risk_log_odds)
    # An unsampled area whose covariates are all missing may lie anywhere along the regression.
    is_unknown = (effective_size == 0) & covariates.isna().all(axis=1).to_numpy()
    return posterior, np.where(
        is_unknown, posterior.regression_mean[effective_size > 0].var(), extra_variance
    )


def _estimate_within_area_slope(sample: Sample, risk: np.ndarray, mean_risk: np.ndarray) -> float:
    """Return the slope of the outcome on `risk` within areas, from 0 (uninformative) to 1 (calibrated)."""
    assert sample.area is not None
    centered, weight = risk - mean_risk[sample.area.codes], sample.weight / sample.weight.sum()
    return float(np.clip(weight @ (centered * sample.y) / (weight @ centered**2 + 1e-9), 0, 1))
