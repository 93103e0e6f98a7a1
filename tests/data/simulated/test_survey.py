import numpy as np
import pytest

from surveyrisk.config.simulated import SimulatedSurvey
from surveyrisk.data.simulated.survey import simulate_survey
from surveyrisk.errors import InputError


def test_simulate_survey_is_determined_by_its_seed():
    first, again, other = (simulate_survey(SimulatedSurvey(seed=seed)) for seed in (1, 1, 2))
    assert first.fingerprint == again.fingerprint != other.fingerprint
    assert first.simulated
    assert "simulated" in first.event


def test_simulate_survey_has_the_requested_dimensions():
    sample = simulate_survey(SimulatedSurvey(rows=1237, predictors=45, areas=7, rounds=2), keep=["round"])
    assert sample.predictors.shape == (1237, 45)
    assert (len(set(sample.area)), len(set(sample.extras["round"]))) == (7, 2)
    assert sample.predictors.isna().any(axis=None)
    assert np.bincount(sample.cluster_stratum).min() >= 2


@pytest.mark.parametrize("prevalence", [0.02, 0.3])
def test_events_follow_the_true_risks(prevalence):
    sample = simulate_survey(SimulatedSurvey(rows=100_000, areas=5, rounds=2, prevalence=prevalence))
    risk = sample.extras["true_risk"]
    assert np.average(sample.y, weights=sample.weight) == pytest.approx(prevalence, rel=0.08)
    assert sample.y[risk > risk.median()].mean() == pytest.approx(risk[risk > risk.median()].mean(), rel=0.06)
    for truth, rows in sample.extras.groupby("true_prevalence"):
        assert np.average(rows["true_risk"], weights=sample.weight[rows.index]) == pytest.approx(
            truth, rel=0.08
        )


def test_too_few_rows_for_the_areas_are_rejected():
    with pytest.raises(InputError, match="at least 600"):
        SimulatedSurvey.parse_settings({"rows": 100})
