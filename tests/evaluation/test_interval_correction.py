from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from surveyrisk.evaluation.scores import score_predictions
from surveyrisk.stats.replicates import compute_percentile_interval
from surveyrisk.training.predictions import OutOfFoldPredictions


def score_risks(sample, risk, folds=5):
    risks = OutOfFoldPredictions(sample, sample.row, sample.cluster % folds, risk, np.full(len(sample), 0.2))
    return score_predictions([risks], threshold=0.5, seed=0)[0]


def compute_width_ratio(scores):
    return np.ptp(scores["auroc"][1:]) / np.ptp(compute_percentile_interval(scores.replicates["auroc"]))


def test_shared_training_correction_is_large_only_for_weak_cross_validated_models(sample):
    noise = np.random.default_rng(0).random(600)
    assert 1.35 < compute_width_ratio(score_risks(sample, noise)) < 1.46
    assert 1 < compute_width_ratio(score_risks(sample, (noise + 0.6 * sample.y) / 2)) < 1.05
    assert 1 < compute_width_ratio(score_risks(sample, noise, folds=1)) < 1.03


def test_zero_sensitivity_gets_an_exact_interval(sample):
    scores = score_risks(replace(sample, weight=np.ones(600)), np.full(600, 0.1))
    assert scores["sensitivity"] == pytest.approx((0, *binomtest(0, int(sample.y.sum())).proportion_ci()))
    assert np.isnan(scores["ppv"]).all()
