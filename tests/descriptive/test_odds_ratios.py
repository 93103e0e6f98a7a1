from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import svy

from surveyrisk.descriptive.odds_ratios import estimate_odds_ratios


def to_svy_sample(sample):
    columns = {"y": sample.y, "w": sample.weight, "psu": sample.cluster, "stratum": sample.stratum}
    columns |= {"area": list(sample.area), "wealth": list(sample.predictors["wealth"])}
    design = svy.Design(stratum="stratum", psu="psu", wgt="w", singleton="center")
    return svy.Sample(pl.DataFrame({**columns, "age": sample.predictors["age"].to_numpy()}), design)


def replace_predictors(sample, **columns):
    return replace(sample, predictors=pd.DataFrame(columns))


def test_estimate_odds_ratios_matches_svy(sample):
    actual = estimate_odds_ratios(
        replace_predictors(sample, **sample.predictors[["age", "wealth"]])
    ).set_index("level")
    fit = to_svy_sample(sample).glm.fit("y", x=["age", svy.Cat("wealth", ref="poor")], family="binomial")
    expected = np.exp([(term.est, term.lci, term.uci) for term in fit.coefs[1:]])
    np.testing.assert_allclose(actual[["odds_ratio", "low", "high"]], expected, rtol=1e-4)


def test_estimate_odds_ratios_flags_separated_and_duplicate_terms_and_fits_the_rest(sample):
    age, is_separated = sample.predictors["age"], (sample.y == 0) & (sample.row < 80)
    table = estimate_odds_ratios(
        replace_predictors(sample, age=age, months=age * 12, spared=pd.Categorical(is_separated))
    )
    assert table["note"].str.split(" ").str[0].tolist() == ["", "follows", "separates"]
    assert table["odds_ratio"].isna().tolist() == [False, True, True]
    rest = sample.take(~is_separated)
    X = sm.add_constant(rest.predictors["age"])
    expected = sm.GLM(rest.y, X, sm.families.Binomial(), var_weights=rest.weight).fit().params["age"]
    assert table["odds_ratio"][0] == pytest.approx(np.exp(expected), rel=1e-3)


def test_estimate_odds_ratios_flags_a_separating_numeric_predictor(sample):
    table = estimate_odds_ratios(replace_predictors(sample, score=sample.y + np.linspace(0, 0.99, 600)))
    assert table["note"][0].startswith("separates")


def test_estimate_odds_ratios_suppresses_levels_with_few_clusters_or_rows(make_sample):
    sample = make_sample(1200, 30)
    level = np.select([sample.cluster == 0, sample.row < 20], ["one cluster", "tiny"], "elsewhere")
    table = estimate_odds_ratios(replace_predictors(sample, place=pd.Categorical(level)))
    assert table[["odds_ratio", "low"]].notna().to_numpy().tolist() == [[True, False], [False, False]]


def test_estimate_odds_ratios_distinguishes_collinearity_from_separation(sample):
    age = sample.predictors["age"]
    table = estimate_odds_ratios(replace_predictors(sample, age=age, rest=(100 - age).round(2)))
    assert table["note"].tolist() == ["nearly follows from other predictors"] * 2
