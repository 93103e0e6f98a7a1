from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.inspection import permutation_importance

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.evaluation.comparison import compare_candidates
from surveyrisk.inspection.importance import (
    compute_gini_importance,
    compute_permutation_importance,
    compute_shap_importance,
)
from surveyrisk.inspection.shap_values import compute_shap_values
from surveyrisk.models.ensembles import iter_components
from surveyrisk.training.task_runner import TaskRunner


def assess_model(sample, model, validation=None, **choices):
    candidate = Candidate.from_options(model, search={"use": "none", "folds": 2}, **choices)
    return compare_candidates(
        sample, [candidate], validation or Validation(folds=2), runner=TaskRunner(1), replicates=0
    ).rank_assessments()[0]


@pytest.mark.parametrize(
    ("model", "choices"),
    [
        ("lgb_xgb", {}),
        ("blend", {}),
        ("rf", {"select": "chi_square"}),
        ("logistic", {"balance": "undersample"}),
        ("logistic", {"impute": {"use": "mice", "imputations": 2, "sweeps": 1}}),
        ("lgb", {"features": {"use": "urf", "urf": {"trees": 5}}}),
    ],
)
def test_every_measure_finds_the_signal_and_its_direction(sample, model, choices):
    assessment = assess_model(sample, model, **choices)
    shap = compute_shap_importance(assessment)
    assert compute_permutation_importance(assessment).table.index[0] == "age"
    assert compute_gini_importance(assessment).table.index[0] == "age"
    assert shap.table.index[0] == "age"
    assert shap.table.loc["wealth", "lowers"] == "rich"
    assert shap.table.loc["age", "raises"].startswith("over")


def test_shap_importance_covers_only_members_with_shap_values(sample):
    assert compute_shap_importance(assess_model(sample, "gnb")) is None
    assert 0.3 < compute_shap_importance(assess_model(sample, "gnb_logistic")).model_proportion < 0.7


@pytest.mark.parametrize("model", ["lgb", "xgb", "rf", "logistic"])
def test_shap_values_sum_to_log_odds(sample, model):
    pipeline = assess_model(sample, model).pipelines[0]
    total = sum(
        component.weight * compute_shap_values(component, sample.predictors, sample.weight).sum(axis=1)
        for component in iter_components(pipeline)
    )
    assert np.ptp(logit(pipeline.predict_proba(sample.predictors)[:, 1]) - total) < 1e-3


def test_permutation_importance_matches_scikit_learn_with_and_without_subsampling(make_sample):
    sample = make_sample(rows=6000)
    assessment = assess_model(sample, "logistic", Validation(kind="holdout", test_share=0.5))
    test_sample = assessment.risks.rows
    expected = permutation_importance(
        assessment.pipelines[0],
        test_sample.predictors,
        test_sample.y,
        scoring="neg_log_loss",
        sample_weight=test_sample.weight,
        random_state=0,
    ).importances_mean
    uncapped, capped = (
        compute_permutation_importance(assessment),
        compute_permutation_importance(assessment, predictions=4000),
    )
    assert uncapped.table["log_loss"][list(test_sample.predictors)].to_numpy() == pytest.approx(
        expected, abs=0.012
    )
    assert capped.row_count < 1100
    assert capped.table.loc["age", "low"] < expected[0] < capped.table.loc["age", "high"]


def test_permutation_importance_of_overfitted_noise_is_near_zero(sample):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["a", "b"])
    assessment = assess_model(replace(sample, predictors=noise), "rf")
    assert compute_permutation_importance(assessment).table["log_loss"].max() < 0.02


def test_gini_importance_uses_surrogate_unless_model_is_forest_or_tree(sample):
    importances = [compute_gini_importance(assess_model(sample, model)) for model in ("rf", "dt", "lgb")]
    assert [importance.model_proportion for importance in importances] == [1, 1, 0]
