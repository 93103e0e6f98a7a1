import numpy as np
import pytest
import xgboost

from surveyrisk.config.candidate import Candidate
from surveyrisk.errors import InputError
from surveyrisk.models.boosters import DEFAULT_MAX_BIN, XgBoost
from surveyrisk.preprocessing.encoding import to_float_matrix
from surveyrisk.training.cross_validation import check_candidate, fit_all_rows


def fit_risks(sample, model, **params):
    candidate = Candidate.from_options(model, search="none").with_changes(model={"params": params})
    fit = fit_all_rows(sample, candidate)
    return fit.inner.risk, fit.pipeline.predict_proba(sample.predictors)[:, 1]


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        ("lgb", "max_bin", 4),
        ("lgb", "max_bin", 63),
        ("lgb", "min_data_in_bin", 80),
        ("lgb", "zero_as_missing", True),
        ("lgb", "linear_tree", True),
        ("rf", "max_bin", 4),
        ("xgb", "max_bin", 4),
        ("xgb", "max_bin", 63),
    ],
)
def test_binning_parameter_changes_the_search_and_the_final_fit(sample, model, name, value):
    for default, changed in zip(
        fit_risks(sample, model), fit_risks(sample, model, **{name: value}), strict=True
    ):
        assert not np.allclose(default, changed)


def test_max_bin_can_be_searched(sample):
    space = {"space": {"max_bin": [4, 200]}}
    for model in ("lgb", "xgb"):
        trials = fit_all_rows(sample, Candidate.from_options(model).with_changes(model=space)).trials
        assert {trial["max_bin"] for trial in trials} == {4, 200}


def test_linear_trees_get_a_report(surveyrisk):
    keys = ["dataset=simulated_survey", "dataset.rows=600", "model=lgb", "search=none", "register=false"]
    assert "AUROC" in surveyrisk("train", *keys, "+model.params.linear_tree=true")


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("lgb", "early_stopping_round"),
        ("lgb", "drop_rate"),
        ("rf", "learning_rate"),
        ("xgb", "eval_metric"),
        ("xgb", "missing"),
    ],
)
def test_parameter_without_effect_is_rejected(model, name):
    with pytest.raises(InputError, match=name):
        check_candidate(Candidate.from_options(model).with_changes(model={"params": {name: 1}}), 0)


def test_xgboost_fit_gives_the_model_file_of_the_librarys_own_training_loop(sample):
    X, params = sample.predictors, {"max_depth": 3, "subsample": 0.7}
    learner = XgBoost(params | {"rounds": 10}).fit(X, sample.y, sample.weight)
    matrix = xgboost.QuantileDMatrix(
        to_float_matrix(X),
        sample.y,
        weight=sample.weight,
        max_bin=DEFAULT_MAX_BIN,
        feature_types=["q", "c", "q", "c"],
        enable_categorical=True,
    )
    expected = xgboost.train(learner._get_base_params() | params, matrix, 10)
    assert learner.trees_.tobytes() == expected.save_raw("ubj")
