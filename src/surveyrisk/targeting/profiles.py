"""Each area's risk of missing each vaccine, estimated from a survey, and its sampling error."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from surveyrisk.data.sample import Sample
from surveyrisk.stats.design import (
    MIN_AVERAGED_COUNT,
    SUPPRESSION_THRESHOLD,
    estimate_domain_means,
    estimate_prevalence,
    suppress_small_domains,
)
from surveyrisk.stats.replicates import generate_replicate_multipliers

ANY_DOSE_COLUMN = "had a dose"
"""The column of `Sample.extras` that marks rows with a dose that no outcome records, such as the first of three."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """What areas are ranked on, from a survey or from a table of coverage."""

    missed: pd.DataFrame
    """The risk of missing each vaccine (columns) in each area (rows)."""
    errors: np.ndarray | None
    """See `simulate_sampling_errors`. A table of coverage has none."""
    details: pd.DataFrame
    """More columns for the list of targets, by area."""
    source: str
    """A sentence on where the profiles come from."""


def compute_area_means(values: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """Return the weighted mean of each column of `values`, for the areas that have rows."""
    assert sample.area is not None
    means = {
        name: estimate_domain_means(column.to_numpy(), sample, sample.area)["estimate"]
        for name, column in values.items()
    }
    return pd.DataFrame(means).set_axis(sample.area.categories).dropna(how="all")


def compute_risk_profiles(risks: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """Return each area's mean `risks`, clipped to the 95% confidence intervals of its observed proportions.

    The network shrinks an area towards similar areas, and a vaccine towards the others. Without the clipping, that
    would hide a stock-out of one vaccine in one area. Efron and Morris (1972) call such a bound limited
    translation. An area with fewer than `MIN_AVERAGED_COUNT` rows gets the overall mean, because its own would
    disclose individuals' risks.
    """
    means = compute_area_means(risks, sample)
    for vaccine in means:
        observed = (
            estimate_prevalence(sample.select_outcome(vaccine), sample.area)
            .set_index("domain")
            .loc[means.index]
        )
        means[vaccine] = means[vaccine].clip(observed["low"], observed["high"])
    means[observed["n"] < MIN_AVERAGED_COUNT] = np.average(risks, axis=0, weights=sample.weight)
    return means


def pair_profiles_with_observed(profiles: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """Return `area, vaccine, profile, observed` for the areas with at least `SUPPRESS_BELOW` rows."""
    assert sample.area is not None
    observed = compute_area_means(sample.outcomes, sample)[
        sample.area.value_counts() >= SUPPRESSION_THRESHOLD
    ]
    pairs = pd.DataFrame({"profile": profiles.stack(), "observed": observed.stack()}).dropna()
    return pairs.rename_axis(["area", "vaccine"]).reset_index()


def simulate_sampling_errors(sample: Sample, areas: pd.Index, replicate_count: int, seed: int) -> np.ndarray:
    """Return bootstrap errors of the proportions that missed each vaccine, as (replicates x areas x vaccines).

    These are errors of the observed proportions. Mean risks barely change when clusters are resampled, because the
    fitted network is fixed, so their errors would be far too small. The errors are linearised, which keeps them
    defined in a replicate that draws none of an area's clusters.
    """
    assert sample.area is not None
    area = areas.get_indexer(np.asarray(sample.area))
    normalized_weight = sample.weight / np.bincount(area, sample.weight)[area]
    residuals = (
        sample.outcomes.to_numpy() - compute_area_means(sample.outcomes, sample).loc[areas].to_numpy()[area]
    )
    shape = (len(areas), len(sample.cluster_stratum))
    totals = [
        sparse.csr_array((normalized_weight * residual, (area, sample.cluster)), shape)
        for residual in residuals.T
    ]
    blocks = generate_replicate_multipliers(sample.cluster_stratum, seed, replicate_count)
    errors = np.concatenate([np.stack([(total @ block).T for total in totals], axis=2) for block in blocks])

    # An area with one cluster has a bootstrap variance of 0, so it gets that of a simple random sample.
    sizes = estimate_domain_means(sample.y, sample, sample.area).set_index("domain").loc[areas]
    has_one_cluster = (sizes["clusters"] == 1).to_numpy()
    covariance = np.atleast_2d(np.cov(sample.outcomes.to_numpy().T, aweights=sample.weight))
    draws = np.random.default_rng(seed).multivariate_normal(
        np.zeros(len(covariance)), covariance, (replicate_count, has_one_cluster.sum())
    )
    errors[:, has_one_cluster] = draws / np.sqrt(sizes["kish"].to_numpy()[has_one_cluster, None])
    return errors


def tabulate_immunisation_status(sample: Sample, domain: pd.Categorical | None = None) -> pd.DataFrame:
    """Return the proportions partly immunised and not immunised by `domain`, with 95% confidence intervals."""
    missed = sample.outcomes == 1
    has_no_dose = missed.all(axis=1) & np.logical_not(sample.extras.get(ANY_DOSE_COLUMN, False))
    columns: dict[str, pd.Series] = {}
    for name, event in {
        "partly_immunised": missed.any(axis=1) & ~has_no_dose,
        "not_immunised": has_no_dose,
    }.items():
        table = suppress_small_domains(
            estimate_prevalence(replace(sample, outcomes=event.astype(float).to_frame(name)), domain)
        )
        columns |= {name: table["estimate"], f"{name}_low": table["low"], f"{name}_high": table["high"]}
    return table[["domain", "n"]].assign(**columns).set_index("domain")
