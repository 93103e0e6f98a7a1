from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.outliers_influence import variance_inflation_factor

from surveyrisk.selection.collinearity import Vif, compute_correlations, compute_inflation_factors


@pytest.fixture
def table(sample):
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, len(sample)))
    return pd.DataFrame({"a": a, "b": b, "total": a + b + noise / 10, "c": c})


def test_inflation_factors_match_statsmodels(table):
    design = table.assign(constant=1.0).to_numpy()
    expected = [variance_inflation_factor(design, column) for column in range(4)]
    assert list(
        compute_inflation_factors(*compute_correlations(table, np.ones(len(table))))
    ) == pytest.approx(expected, rel=1e-4)


def test_compute_correlations_counts_weight_two_as_two_rows(table):
    weight = np.arange(len(table)) % 2 + 1
    repeated = table.loc[table.index.repeat(weight)]
    assert compute_correlations(table, weight)[0] == pytest.approx(repeated.corr().to_numpy(), abs=1e-6)


def test_vif_drops_only_the_redundant_predictor(table, sample):
    assert list(Vif().fit_transform(table, sample)) == ["a", "b", "c"]


def test_vif_drops_one_of_a_correlated_pair_below_max_vif(table, sample):
    step = Vif().fit(table[["a", "b"]].assign(like_a=table["a"] + table["c"] / 2), sample)
    ((name, reason),) = step.dropped_.items()
    assert name in ("a", "like_a")
    assert reason.startswith("correlation of 0.")


def test_vif_keeps_the_first_duplicate_and_drops_whole_categories(sample):
    X = sample.predictors.assign(months=sample.predictors["age"] * 12, again=sample.predictors["wealth"])
    assert Vif().fit(X, sample).selected_ == list(sample.predictors)


def test_vif_does_not_read_the_outcome(table, sample):
    flipped = replace(sample, outcomes=1 - sample.outcomes[::-1])
    assert not Vif.supervised
    assert Vif().fit(table, flipped).dropped_ == Vif().fit(table, sample).dropped_


@pytest.mark.parametrize(
    "columns", [["age"], ["missing"], ["missing", "constant"], ["constant", "radio", "visits"]]
)
def test_vif_keeps_missing_and_constant_predictors(sample, columns):
    X = sample.predictors.assign(missing=np.nan, constant=1.0)[columns]
    assert Vif().fit(X, sample).selected_ == columns
