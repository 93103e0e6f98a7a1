from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.evaluation.comparison import compare_candidates
from surveyrisk.evaluation.scores import score_predictions

LOGISTIC = Candidate.from_options("logistic")


@pytest.fixture(scope="module")
def comparison(sample):
    candidates = [LOGISTIC.with_changes(predictors=["radio"], label="radio alone"), LOGISTIC]
    return compare_candidates(sample, candidates, Validation(), baseline=LOGISTIC)


def test_lowest_log_loss_ranks_first_and_paired_interval_excludes_zero(comparison):
    winner, loser = comparison.rank_assessments()
    assert (winner.name, winner.baseline, loser.baseline) == ("logistic", None, winner)
    assert list(comparison.tabulate_differences(winner, "log_loss")["verdict"]) == ["worse"]
    assert winner.scores.compare_with(loser.scores, "auroc") == "better"


def test_paired_difference_of_a_model_from_itself_is_zero(comparison):
    winner = comparison.rank_assessments()[0]
    (rescored,) = score_predictions([winner.risks], 0.2, seed=0)
    assert winner.scores.compute_difference(rescored, "auroc") == (0, 0, 0)


def test_undefined_metric_is_null_with_a_reason(comparison):
    (scores,) = score_predictions([comparison.rank_assessments()[0].risks], 0.999, seed=0)
    assert scores.to_dict()["ppv"]["value"] is None
    assert scores.to_dict()["ppv"]["reason"] == "no risk is above the threshold of 0.999"


def test_selection_bias_correction_removes_optimism_among_noise_models(sample):
    best, corrected = [], []
    for seed in range(4):
        noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(len(sample), 15))).add_prefix("x")
        candidates = [LOGISTIC.with_changes(predictors=[name], label=name) for name in noise]
        result = compare_candidates(replace(sample, predictors=noise), candidates, Validation(folds=3))
        best.append(result.to_frame()["auroc"].max())
        corrected.append(result.correct_selection_bias("auroc").value)
    assert np.mean(corrected) < np.mean(best) - 0.01
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.03)


def test_selection_bias_correction_is_negligible_for_a_dominant_model(comparison):
    assert comparison.correct_selection_bias("auroc").value == pytest.approx(
        comparison.to_frame()["auroc"].max(), abs=0.005
    )
