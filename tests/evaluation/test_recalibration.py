from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

from surveyrisk.config.candidate import Candidate
from surveyrisk.evaluation.external import assess_saved_model
from surveyrisk.evaluation.recalibration import choose_coefficients, fit_coefficients, recalibrate_model
from surveyrisk.models.saved import SavedModel
from surveyrisk.training.cross_validation import fit_all_rows
from surveyrisk.training.task_runner import TaskRunner

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")


def draw_outcomes(sample, log_odds, seed=0):
    y = np.random.default_rng(seed).random(len(sample)) < expit(log_odds)
    return replace(sample, outcomes=sample.outcomes.assign(missed=y.astype(float)))


def fit_parent(sample, **choices):
    candidate = Candidate.from_options("logistic", search="none", **choices)
    return SavedModel.from_fit(sample, candidate, fit_all_rows(sample, candidate, "clusters", 0), 0.2)


def recalibrate_parent(parent, sample):
    assessment, _ = assess_saved_model(parent, sample, 0.2, 0, TaskRunner(1))
    return recalibrate_model(parent, assessment, "auto", None)


def test_fit_coefficients_matches_a_weighted_glm(sample):
    log_odds, y, weight = sample.predictors["age"].to_numpy(), sample.y, sample.weight
    options = {"family": sm.families.Binomial(), "var_weights": weight}
    both = sm.GLM(y, sm.add_constant(log_odds), **options).fit().params
    (intercept,) = sm.GLM(y, np.ones(len(y)), offset=log_odds, **options).fit().params
    assert list(vars(fit_coefficients(log_odds, y, 1e6 * weight, True)).values()) == pytest.approx(
        both, abs=1e-5
    )
    assert fit_coefficients(log_odds, y, weight, False).intercept == pytest.approx(intercept, abs=1e-5)


@pytest.mark.parametrize("sign", [-1, 0])
def test_fit_coefficients_never_reverses_the_ranking(sample, sign):
    assert (
        fit_coefficients(sign * sample.predictors["age"].to_numpy(), sample.y, sample.weight, True).slope == 1
    )


def test_choose_coefficients_refits_the_slope_only_where_it_is_wrong(make_sample):
    sample = make_sample(rows=1500)
    log_odds = sample.predictors["age"].to_numpy()

    def list_slopes(true_slope):
        samples = (draw_outcomes(sample, 0.5 + true_slope * log_odds, seed + 1) for seed in range(10))
        return np.array([choose_coefficients(log_odds, new, "auto", 0).slope for new in samples])

    assert (list_slopes(1) == 1).mean() >= 0.6
    assert list_slopes(0.5) == pytest.approx(0.5, abs=0.2)


def test_recalibration_to_a_doubled_prevalence_holds_on_fresh_data(make_sample, tmp_path):
    def simulate_survey(intercept, seed, rows):
        sample = make_sample(rows=rows, clusters=200, seed=seed)
        return draw_outcomes(sample, intercept + sample.predictors["age"].to_numpy(), seed + 100)

    old, new, fresh = (
        simulate_survey(-2.05, 0, 4000),
        simulate_survey(-1, 1, 6000),
        simulate_survey(-1, 2, 50_000),
    )
    assert fresh.y.mean() / old.y.mean() == pytest.approx(2, abs=0.2)
    parent = fit_parent(old)
    recalibrate_parent(parent, new)[0].save(tmp_path)

    def estimate_intercept(model):
        offset = logit(model.risk(fresh.predictors))
        return sm.GLM(fresh.y, np.ones(len(fresh)), sm.families.Binomial(), offset).fit().params.item()

    assert estimate_intercept(parent) > 0.8
    assert abs(estimate_intercept(SavedModel.load(tmp_path))) < 0.1


def test_held_out_risks_do_not_depend_on_their_own_fold(sample, make_sample):
    parent, new = fit_parent(sample), make_sample(seed=1)
    _, assessment = recalibrate_parent(parent, new)
    is_tested = assessment.risks.fold == 0
    assert set(new.cluster[is_tested]).isdisjoint(new.cluster[~is_tested])
    expected = choose_coefficients(
        logit(parent.risk(new.predictors))[~is_tested], new.take(~is_tested), "auto", 0
    ).convert_log_odds(logit(parent.risk(new.predictors))[is_tested])
    assert assessment.risks.risk[is_tested] == pytest.approx(expected)


def test_recalibration_turns_scores_into_probabilities(sample, make_sample):
    parent, new = (
        fit_parent(sample, balance={"use": "class_ratio", "recalibrate": False}),
        make_sample(seed=1),
    )
    model, assessment = recalibrate_parent(parent, new)
    assert (parent.card.gives_scores, model.card.gives_scores, assessment.candidate.gives_scores) == (
        True,
        False,
        False,
    )
    assert np.average(model.risk(new.predictors), weights=new.weight) == pytest.approx(model.card.prevalence)
