from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surveyrisk.areas.estimation import check_areas, estimate_areas
from surveyrisk.areas.variance import estimate_sampling_variance
from surveyrisk.cli.compose import compose_settings
from surveyrisk.config.areas import AreaSettings
from surveyrisk.config.candidate import Candidate
from surveyrisk.config.describe import DescribeSettings
from surveyrisk.config.simulated import SimulatedSurvey
from surveyrisk.config.validation import Validation
from surveyrisk.data.load import load_sample
from surveyrisk.data.simulated.survey import simulate_survey
from surveyrisk.data.splits import make_folds
from surveyrisk.errors import InputError
from surveyrisk.stats.design import estimate_prevalence
from surveyrisk.training.cross_validation import cross_validate
from surveyrisk.training.predictions import OutOfFoldPredictions


def simulate_sample(**changes):
    settings = {"rows": 3600, "areas": 60, "rounds": 1, "predictors": 4, "weighted": False}
    return simulate_survey(SimulatedSurvey(**settings | changes))


def cross_validate_model(sample, model="logistic"):
    return cross_validate(
        sample, Candidate.from_options(model, search="none"), make_folds(sample, Validation(), 0)
    )


def make_predictions(sample, risk=None):
    risk = sample.extras["true_risk"].to_numpy() if risk is None else risk
    return OutOfFoldPredictions(
        sample, np.arange(len(sample)), np.zeros(len(sample), int), risk, np.full(len(sample), 0.2)
    )


def estimate_area_table(source, **settings):
    return estimate_areas(source, AreaSettings(**settings)).table.set_index("area").sort_index()


@pytest.mark.parametrize(
    ("changes", "max_error_ratio"),
    [({"area_predictor": True, "area_explained": 0}, 0.87), ({"signal": 0, "area_explained": 0.5}, 0.76)],
)
def test_intervals_cover_true_prevalence_and_smoothing_reduces_error(changes, max_error_ratio):
    tables = []
    for seed in range(6):
        sample = simulate_sample(seed=seed, **changes)
        truth = sample.extras["true_prevalence"].groupby(np.asarray(sample.area)).first()
        tables.append(estimate_area_table(cross_validate_model(sample)).assign(truth=truth))
    areas = pd.concat(tables)
    assert 0.9 <= areas["truth"].between(areas["low"], areas["high"]).mean() <= 0.99
    assert (areas["smoothed"] - areas["truth"]).std() < max_error_ratio * (
        areas["direct"] - areas["truth"]
    ).std()


def test_area_proxy_does_not_leak_outcomes_into_predicted_risk():
    sample = simulate_sample(area_predictor=True, area_explained=0, area_sd=1, signal=0)
    numbered = replace(sample, predictors=sample.predictors.assign(number=sample.area.codes * 1.0))
    areas = estimate_area_table(cross_validate_model(numbered, "lgb"))
    assert areas["predicted"].corr(areas["direct"]) < 0.3


def test_smoothed_variances_match_design_based_variances_on_average():
    sample = simulate_sample(rows=30_000, areas=300, weighted=True, cluster_sd=0.8)
    direct = estimate_prevalence(sample, sample.area)["se"] ** 2
    assert estimate_sampling_variance(sample.y, sample).area_mean.mean() == pytest.approx(
        direct.mean(), rel=0.07
    )


def test_sparse_areas_are_flagged_and_direct_estimates_under_25_rows_suppressed():
    sample = simulate_sample(rows=1200, areas=20)
    area, cluster = sample.area.codes, sample.cluster
    sample = replace(sample, outcomes=sample.outcomes.mul(area != 0, axis=0))
    areas = estimate_area_table(
        cross_validate_model(sample.take((area != 1) & ((area != 2) | (cluster == cluster[area == 2][0]))))
    )
    assert areas["flag"].tolist()[:3] == [
        "no events",
        "no sample",
        "fewer than 25 people: suppressed; one cluster",
    ]
    assert areas.iloc[1:3][["direct", "direct_low", "direct_high", "difference"]].isna().all(axis=None)
    assert (
        (areas["low"] > 0) & (areas["low"] < areas["smoothed"]) & (areas["smoothed"] < areas["high"])
    ).all()
    assert (areas["high"] - areas["low"]).idxmax() == "Area 02"
    assert areas["rank"].iloc[0] == 20
    assert areas["p_worst"].sum() == pytest.approx(6)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_smoothing_of_very_few_areas_stays_near_direct_estimates(count):
    areas = estimate_area_table(cross_validate_model(simulate_sample(rows=400 * count, areas=count)))
    np.testing.assert_allclose(areas["smoothed"], areas["direct"], atol=0.04)
    assert areas["predicted"].isna().all() == (count == 1)


def test_estimate_areas_defaults_to_latest_period():
    risks = make_predictions(simulate_sample(rows=1800, areas=10, rounds=3))
    latest = estimate_areas(risks, AreaSettings())
    assert (latest.period, latest.table["n"].sum()) == ("2018", 600)
    assert "2018" in latest.notes[0]
    assert estimate_area_table(risks, period="all")["n"].sum() == 1800
    assert not estimate_area_table(risks, period=2010)["direct"].equals(estimate_area_table(risks)["direct"])


def test_population_gives_affected_count():
    sample = simulate_sample(rows=600, areas=10)
    areas = estimate_area_table(make_predictions(sample), population="population")
    np.testing.assert_allclose(
        areas["affected"], areas["smoothed"] * sample.extras["population"][::60].to_numpy()
    )


def test_unsampled_area_is_estimated_from_covariates_on_its_row_without_outcome(tmp_path):
    sample = simulate_sample(area_explained=1, area_sd=0.8)
    columns = {
        "y": sample.y,
        "psu": sample.cluster,
        "area": sample.area,
        "people": sample.extras["population"],
    }
    unsampled = pd.DataFrame({"area": ["far", "near"], "remoteness": [2, -2], "people": [1000, 2000]})
    pd.concat([sample.predictors.assign(**columns), unsampled]).to_csv(tmp_path / "survey.csv", index=False)
    keys = [
        f"dataset.{key}" for key in (f"path={tmp_path}/survey.csv", "outcome=y", "cluster=psu", "area=area")
    ]
    loaded = load_sample(
        compose_settings(DescribeSettings, "describe", ["dataset=table", *keys]).dataset, ["people"]
    )
    areas = estimate_area_table(make_predictions(loaded, np.full(3600, 0.3)), population="people")
    assert areas["low"]["far"] > 0.4 > 0.2 > areas["high"]["near"]
    assert areas["affected"]["far"] == pytest.approx(1000 * areas["smoothed"]["far"])


def test_area_absent_from_latest_period_keeps_its_population():
    sample = simulate_sample(rows=1200, areas=10, rounds=2)
    missed = sample.take(np.asarray((sample.area != "Area 01") | (sample.period == "2010")))
    first = estimate_area_table(make_predictions(missed), population="population").iloc[0]
    assert (first["flag"], first["population"]) == ("no sample", sample.extras["population"][0])


def test_named_covariate_narrows_intervals():
    sample = simulate_sample(predictors=1, signal=0, area_explained=1)
    risks = make_predictions(sample, np.full(3600, 0.3))
    without_covariate, with_covariate = (
        estimate_area_table(risks),
        estimate_area_table(risks, covariates=["true_prevalence"]),
    )
    assert (with_covariate["high"] - with_covariate["low"]).mean() < 0.8 * (
        without_covariate["high"] - without_covariate["low"]
    ).mean()


def test_census_areas_are_ranked_by_risk_alone():
    sample = simulate_sample(rows=400, areas=200, rounds=2, cluster_size=1)
    result = estimate_areas(make_predictions(sample), AreaSettings())
    assert result.is_census
    assert result.table["smoothed"].tolist() == sorted(sample.extras["true_risk"][200:], reverse=True)
    assert result.table["low"].isna().all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"worst": 11}, "10 areas"),
        ({"period": "1999"}, "2010, all"),
        ({"population": "true_risk"}, "one number"),
    ],
)
def test_check_areas_rejects_invalid_settings(settings, message):
    with pytest.raises(InputError, match=message):
        check_areas(simulate_sample(rows=600, areas=10), AreaSettings(**settings))
