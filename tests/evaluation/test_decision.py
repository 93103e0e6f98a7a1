from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import confusion_matrix

from surveyrisk.evaluation.decision import (
    compute_gain_curve,
    compute_net_benefit,
    estimate_gains,
    tabulate_thresholds,
)


def test_thresholds_and_net_benefit_match_a_weighted_confusion_matrix(risks):
    tn, fp, fn, tp = confusion_matrix(
        risks.y, risks.risk > 0.2, sample_weight=risks.weight, normalize="all"
    ).ravel()
    row = tabulate_thresholds(risks, [0.2]).iloc[0]
    assert [row["flagged"], row["sensitivity"], row["npv"]] == pytest.approx(
        [tp + fp, tp / (tp + fn), tn / (tn + fn)]
    )
    assert compute_net_benefit(risks, np.array([0.2])) == pytest.approx(tp - fp / 4)


def test_thresholds_suppress_predictive_values_on_few_rows(risks):
    assert 0 < (risks.risk > 0.98).sum() < 25
    assert np.isnan(tabulate_thresholds(risks, [0.98])["ppv"][0])


def test_gain_curve_uses_weights_and_interpolates_ties(build_predictions, sample):
    four_rows = replace(
        sample.take(np.arange(4)),
        outcomes=pd.DataFrame({"y": [1.0, 0, 1, 0]}),
        weight=np.array([1.0, 4, 3, 2]),
    )
    assert compute_gain_curve(
        build_predictions(four_rows, np.array([0.9, 0.5, 0.4, 0.1])), np.array([0.1, 0.5, 0.8])
    ) == pytest.approx([0.25, 0.25, 1])
    assert compute_gain_curve(build_predictions(sample, np.full(600, 0.3)), np.array([0.2])) == pytest.approx(
        0.2
    )


def test_gain_interval_width_matches_sampling_variation(build_predictions, make_sample):
    surveys = [make_sample(seed=seed) for seed in range(80)]
    estimates = np.array(
        [
            estimate_gains(build_predictions(survey, expit(survey.predictors["age"].to_numpy())), [0.2])[0]
            for survey in surveys
        ]
    )
    assert np.mean(estimates[:, 2] - estimates[:, 1]) / 4 == pytest.approx(estimates[:, 0].std(), rel=0.25)
