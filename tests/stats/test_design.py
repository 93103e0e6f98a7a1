from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import svy
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from surveyrisk.stats.design import estimate_domain_means, estimate_prevalence


def to_svy_sample(sample):
    columns = {"y": sample.y, "w": sample.weight, "psu": sample.cluster, "stratum": sample.stratum}
    columns |= {"area": list(sample.area), "wealth": list(sample.predictors["wealth"])}
    design = svy.Design(stratum="stratum", psu="psu", wgt="w", singleton="center")
    return svy.Sample(pl.DataFrame({**columns, "age": sample.predictors["age"].to_numpy()}), design)


def test_estimate_prevalence_matches_svy_for_domains_with_empty_clusters(sample):
    actual = estimate_prevalence(sample, sample.area).set_index("domain").query("se > 1e-9")
    expected = to_svy_sample(sample).estimation.prop("y", by="area").to_polars().to_pandas()
    expected = expected[expected["y"].astype(float) == 1].set_index("area").loc[actual.index]
    np.testing.assert_allclose(
        actual[["estimate", "se", "low", "high"]], expected[["est", "se", "lci", "uci"]]
    )


def test_estimate_prevalence_keeps_clusters_of_excluded_rows_in_the_variance(sample):
    subset = estimate_prevalence(sample.take(np.asarray(sample.area == "district 3")))
    as_domain = estimate_prevalence(sample, sample.area).set_index("domain")
    assert subset["se"][0] == pytest.approx(as_domain["se"]["district 3"])


def test_estimate_prevalence_centers_a_singleton_stratum_on_the_grand_mean(make_sample):
    sample = replace(make_sample(rows=90, clusters=3), cluster_stratum=np.array([0, 0, 1]))
    expected = to_svy_sample(sample).estimation.mean("y").estimates[0]
    assert estimate_prevalence(sample)["se"][0] == pytest.approx(expected.se)


@given(st.floats(1e-6, 1e9), st.integers(0, 100))
def test_estimate_prevalence_is_invariant_to_weight_scale_and_row_order(sample, scale, seed):
    permuted = replace(sample, weight=sample.weight * scale).take(
        np.random.default_rng(seed).permutation(600)
    )
    pd.testing.assert_frame_equal(
        estimate_prevalence(permuted, permuted.area), estimate_prevalence(sample, sample.area)
    )


def test_estimate_prevalence_gives_design_effect_one_for_a_simple_random_sample(make_sample):
    sample = replace(make_sample(200, 200), weight=np.ones(200), cluster_stratum=np.zeros(200, int))
    assert estimate_prevalence(sample).loc[0, ["design_effect", "effective_n"]].tolist() == pytest.approx(
        [1, 200]
    )


def test_estimate_prevalence_uses_exact_interval_for_no_events_or_one_cluster(sample):
    one_cluster = estimate_prevalence(sample.take(sample.cluster == 0)).iloc[0]
    assert np.isnan(one_cluster["se"])
    assert (one_cluster["low"], one_cluster["high"]) == pytest.approx(
        binomtest(round(one_cluster["estimate"] * 10), 10).proportion_ci()
    )
    no_events = estimate_prevalence(sample.take(sample.y == 0)).iloc[0]
    assert no_events["low"] == no_events["estimate"] == 0 < no_events["high"] < 0.02


def test_estimate_domain_means_returns_nan_when_all_values_are_missing(sample):
    table = estimate_domain_means(
        np.where(sample.area == "district 0", np.nan, sample.y), sample, sample.area
    )
    assert table["estimate"].isna().tolist() == (table["n"] == 0).tolist() == [True] + [False] * 11
    assert estimate_domain_means(np.full(600, np.nan), sample)["n"].tolist() == [0]
