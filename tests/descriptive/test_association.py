from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import svy

from surveyrisk.descriptive.association import compute_association


def to_svy_sample(sample):
    columns = {"y": sample.y, "w": sample.weight, "psu": sample.cluster, "stratum": sample.stratum}
    columns |= {"area": list(sample.area), "wealth": list(sample.predictors["wealth"])}
    design = svy.Design(stratum="stratum", psu="psu", wgt="w", singleton="center")
    return svy.Sample(pl.DataFrame({**columns, "age": sample.predictors["age"].to_numpy()}), design)


def test_compute_association_matches_svy_rao_scott_test(sample):
    expected = to_svy_sample(sample).categorical.tabulate("wealth", "y").stats.f
    actual = compute_association(sample.predictors["wealth"], sample)
    assert actual[:3] == pytest.approx((expected.value, expected.df_num, expected.df_den))


def test_compute_association_matches_svy_regression_slope_test(sample):
    slope = to_svy_sample(sample).glm.fit("y", x=["age"]).coefs[1]
    assert compute_association(sample.predictors["age"], sample).statistic == pytest.approx(
        (slope.est / slope.se) ** 2
    )


def test_compute_association_controls_type_one_error_under_clustering(make_sample):
    rng, sample = np.random.default_rng(0), make_sample(1200, 60)
    clustered = replace(sample, outcomes=pd.DataFrame({"y": rng.binomial(1, rng.random(60)[sample.cluster])}))
    for kind in (float, "category"):
        noise = (pd.Series(rng.integers(0, 3, 60)[sample.cluster], dtype=kind) for _ in range(150))
        assert np.mean([compute_association(column, clustered).p < 0.05 for column in noise]) < 0.1


@pytest.mark.parametrize("kind", [float, "category"])
@pytest.mark.parametrize("value", [1, np.nan])
def test_compute_association_returns_nan_for_a_constant_column(sample, kind, value):
    assert np.isnan(compute_association(pd.Series([value] * 600, dtype=kind), sample).p)
