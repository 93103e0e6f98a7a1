import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.options import list_options
from surveyrisk.evaluation.recalibration import Coefficients
from surveyrisk.models.boosters import LightGbm
from surveyrisk.models.explanation.attribution import Attribution
from surveyrisk.models.explanation.learners import create_learner_explainer
from surveyrisk.models.explanation.reasons import format_reasons
from surveyrisk.models.explanation.tree_paths import PathTable, ValuedTree
from surveyrisk.models.saved import SavedModel
from surveyrisk.training.cross_validation import fit_all_rows

STORED_MODELS = sorted(Path(__file__).parents[1].glob("fixtures/saved_models/format_*"))
CHOICES = [
    *({"model": name} for name in list_options("model") if name not in ("vote", "random_tree")),
    {"model": {"use": "random_tree", "params": {"max_features": 0.6}}},
    {"model": {"use": "lgb", "params": {"linear_tree": True}}},
    {"model": {"use": "mlp", "params": {"layers": 2}}},
    {"model": {"use": "mlp", "params": {"layers": 0}}},
    {"model": "rf_dt_nb", "prepare": "bin_lump"},
    {"impute": {"use": "mice", "imputations": 2}, "select": {"use": "fisher", "top": 2}},
    {"model": "lgb", "features": "hdbscan_urf"},
    {"balance": "undersample"},
]


def fit_model(sample, **choices):
    candidate = Candidate.from_options("logistic", search="none").with_changes(**choices)
    return SavedModel.from_fit(sample, candidate, fit_all_rows(sample, candidate, "clusters", 0), 0.2)


def assert_contributions_add_up(model, rows):
    contributions = model.compute_contributions(rows)
    assert list(contributions) == ["(base)", *model.card.predictors]
    assert contributions["(base)"].nunique() == 1
    np.testing.assert_allclose(contributions.sum(axis=1, skipna=False), model.risk(rows), atol=1e-5)
    return contributions


@pytest.mark.parametrize("choices", CHOICES, ids=str)
def test_contributions_add_up_and_follow_the_true_effect(sample, choices):
    model = fit_model(sample, **choices)
    contributions = assert_contributions_add_up(model, sample.predictors)
    assert contributions.drop(columns="(base)").abs().mean().idxmax() in ("age", "wealth")
    assert np.corrcoef(contributions["age"], sample.predictors["age"])[0, 1] > 0.6
    assert contributions["(base)"].iloc[0] == pytest.approx(model.card.prevalence, abs=0.15)


def test_contributions_of_a_recalibrated_model_add_up(sample):
    model = fit_model(sample, model="lgb_xgb")
    recalibrated = replace(model, pipeline=Coefficients(0.9, 0.6).wrap_pipeline(model.pipeline))
    assert_contributions_add_up(recalibrated, sample.predictors)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("directory", STORED_MODELS, ids=lambda directory: directory.name)
def test_contributions_of_stored_models_add_up(directory):
    rows = pd.read_csv(next(directory.glob("*.csv")), keep_default_na=False)
    assert_contributions_add_up(SavedModel.load(directory), rows)


def test_contributions_do_not_depend_on_the_other_rows(sample):
    model, rows = fit_model(sample, model="blend"), sample.predictors
    pd.testing.assert_frame_equal(
        model.compute_contributions(rows[7:9]), model.compute_contributions(rows)[7:9]
    )


def test_path_table_matches_a_tree_computed_by_hand():
    # Feature 0 splits off a leaf of 0 (weight 2); feature 1 splits the rest into 2 and 6. The means are 2, then 4.
    structure = np.array([[1, -1, 3, -1, -1], [2, -1, 4, -1, -1], [0, -1, 1, -1, -1]])
    paths = PathTable([ValuedTree(*structure, np.array([0, 0, 0, 2, 6]), np.array([0, 2, 0, 1, 1]))], 2)
    assert paths.base == pytest.approx(2)
    np.testing.assert_allclose(paths.sum_contributions(np.array([[1], [3], [4]])), [[-2, 0], [2, -2], [2, 2]])


def test_paths_of_stumps_match_the_shap_values_of_lightgbm(sample):
    X = sample.predictors
    learner = LightGbm({"num_leaves": 2, "rounds": 30}).fit(X, sample.y, sample.weight)
    base, contributions, _ = create_learner_explainer(learner, X)(X)
    np.testing.assert_allclose(contributions, learner.compute_shap_values(X), atol=1e-6)
    assert expit(base + contributions.sum(axis=1)).to_numpy() == pytest.approx(learner.risk(X))


@given(st.floats(-8, 8), st.lists(st.floats(-30, 30), min_size=1, max_size=6))
def test_contributions_to_a_risk_add_up_keep_their_signs_and_never_exceed_one(base, log_odds):
    converted = Attribution(base, pd.DataFrame([log_odds]), is_log_odds=True).convert_to_risk()
    values = converted.contributions.iloc[0].to_numpy()
    assert converted.base + values.sum() == pytest.approx(expit(base + sum(log_odds)), abs=1e-7)
    assert (values * log_odds >= 0).all()
    assert np.abs(values).max() <= 1


def test_format_reasons_orders_by_size_and_uses_labels():
    contributions = pd.DataFrame({"v106": [-0.123, np.nan], "b8": [0.0004, np.nan], "v190": [0.2, np.nan]})
    predictors = pd.DataFrame({"v106": pd.Categorical(["higher", None]), "b8": [2.0, np.nan], "v190": np.nan})
    reasons = format_reasons(contributions, predictors, {"v106": "Education", "v190": "Wealth"}, "risk")
    assert reasons.iloc[0].tolist() == [
        "Wealth is missing: associated with a risk 20.0 percentage points higher",
        "Education is higher: associated with a risk 12.3 percentage points lower",
        "b8 is 2: associated with a risk 0.04 percentage points higher",
    ]
    assert reasons.iloc[1].tolist() == ["", "", ""]


def test_explain_keeps_the_index_and_gives_no_more_reasons_than_predictors(sample):
    model, rows = fit_model(sample, predictors=["age"]), sample.predictors[5:7]
    explained = model.explain(rows)
    assert list(explained.index) == [5, 6]
    assert np.array_equal(explained["risk"], model.risk(rows))
    assert re.fullmatch(
        r"age is -?[\d.]+: associated with a risk .+ (higher|lower)", explained["reason_1"][5]
    )
    assert set(explained["reason_2"]) == {""}
    assert model.explain(rows[:0]).empty
