from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surveyrisk.stats.design import estimate_prevalence
from surveyrisk.targeting.profiles import (
    ANY_DOSE_COLUMN,
    compute_risk_profiles,
    simulate_sampling_errors,
    tabulate_immunisation_status,
)


def test_simulate_sampling_errors_matches_design_standard_error(sample):
    errors = simulate_sampling_errors(sample, sample.area.categories, 2000, 0)[..., 0]
    assert errors.std(axis=0) == pytest.approx(
        estimate_prevalence(sample, sample.area)["se"].to_numpy(), rel=0.08
    )


def test_simulate_sampling_errors_gives_single_cluster_area_srs_variance(sample):
    subsample = sample.take((sample.area.codes > 0) | (sample.cluster == 0))
    errors = simulate_sampling_errors(subsample, subsample.area.categories, 1000, 0)
    assert errors[:, 0].std() == pytest.approx(subsample.y.std() / np.sqrt(10), rel=0.1)


def test_compute_risk_profiles_clips_to_observed_interval(sample):
    stock_out = np.asarray(sample.area == "district 3")
    missed = np.where(stock_out, 1.0, np.arange(600) // 60 % 5 == 0)
    stock_out_sample = replace(sample, outcomes=pd.DataFrame({"bcg": missed}))
    profile = compute_risk_profiles(pd.DataFrame({"bcg": np.full(600, 0.21)}), stock_out_sample)["bcg"]
    assert profile["district 3"] > 0.9
    assert np.allclose(profile.drop("district 3"), 0.21)


def test_compute_risk_profiles_uses_overall_mean_for_small_area(sample):
    subsample = sample.take((sample.area != "district 0") | (sample.row == 0))
    risks = pd.DataFrame({"missed": np.where(subsample.row == 0, 0.9, 0.4)})
    assert compute_risk_profiles(risks, subsample).loc["district 0", "missed"] == pytest.approx(0.4, abs=0.01)


def test_tabulate_immunisation_status_separates_partial_from_none(sample):
    outcomes = pd.DataFrame(np.tile([[0, 0], [1, 0], [0, 1], [1, 1.0]], (150, 1)))
    vaccine_sample = replace(sample, outcomes=outcomes, weight=np.tile([4, 1, 2, 1.0], 150))
    status = tabulate_immunisation_status(vaccine_sample).loc["all"]
    assert status[["partly_immunised", "not_immunised"]].tolist() == pytest.approx([3 / 8, 1 / 8])
    started = replace(vaccine_sample, extras=pd.DataFrame({ANY_DOSE_COLUMN: np.arange(600) < 300}))
    assert tabulate_immunisation_status(started).loc["all", "not_immunised"] == pytest.approx(1 / 16)
