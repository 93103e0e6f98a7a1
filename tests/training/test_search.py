"""The search, and the settings that reach it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.model import ModelSettings, Search
from surveyrisk.errors import InputError
from surveyrisk.stats.folds import Fold
from surveyrisk.training.cross_validation import cross_validate, fit_all_rows
from surveyrisk.training.search import tune_hyperparameters
from surveyrisk.training.trial import InnerFold

Y = np.array([0.0, 1.0] * 200)


def run_search(predict_risk, space, guesses, max_selected=1, params=None, **search_values):
    """Run a search on two equal inner folds, with a learner whose held-out risks are `predict_risk(params)`."""
    fold = InnerFold(lambda params: iter([predict_risk(params)]), Y, np.ones(len(Y)))
    model = ModelSettings(name="m", kind="linear", space=space, guesses=guesses, params=params or {})
    defaults = {"name": "s", "trials": 12, "folds": 2, "metric": "log_loss", "max_rows": 1000}
    return tune_hyperparameters(model, Search(**defaults | search_values), [fold, fold], 0, max_selected)


def predict_with_skill(params):
    return 0.5 + params["skill"] * (Y - 0.5)


def list_skills(*skills):
    return {"skill": {"low": 0.0, "high": 0.9}}, [{"skill": skill} for skill in skills]


@pytest.mark.parametrize("metric", ["log_loss", "brier", "auroc"])
def test_trial_with_nan_risks_never_wins(metric):
    def predict_risk(params):
        return np.full(len(Y), np.nan) if params["broken"] else 0.6 - 0.2 * Y

    arguments = predict_risk, {"broken": [True, False]}, [{"broken": True}, {"broken": False}]
    result = run_search(*arguments, metric=metric)
    assert [trial.params for trial in result.selected.values()] == [{"broken": False}]
    assert result.records[0]["state"] == "failed"
    with pytest.raises(InputError, match="not numbers"):
        run_search(*arguments, params={"broken": True}, metric=metric)


@pytest.mark.parametrize(
    ("skills", "early_stopping", "expected_count"),
    [
        ((0.5, 0.4, 0.3, 0.9), 2, 3),
        ((0.5, 0.5001, 0.5002, 0.9), 2, 3),
        ((0.1, 0.2, 0.15, 0.3, 0.25, 0.05), 2, 6),
        ((0.5, 0.4, 0.3), None, 12),
    ],
)
def test_search_stops_once_trials_no_longer_lower_the_loss(skills, early_stopping, expected_count):
    result = run_search(predict_with_skill, *list_skills(*skills), early_stopping=early_stopping)
    assert len(result.records) == expected_count


def test_search_prunes_only_a_trial_that_is_clearly_worse():
    records = run_search(predict_with_skill, *list_skills(0.5, 0.495, 0.3), trials=3).records
    assert [record["state"] for record in records] == ["complete", "complete", "pruned"]


def test_records_hold_the_metric_in_its_own_direction():
    (record,) = run_search(predict_with_skill, *list_skills(0.5), trials=1, metric="auroc").records
    assert record["score"] == 1


@pytest.mark.parametrize(("max_selected", "expected_numbers"), [(1, [0]), (3, [0, 1])])
def test_search_averages_the_trials_whose_errors_cancel(max_selected, expected_numbers):
    noise = np.tile([0.5, 0.5, -0.5, -0.5], len(Y) // 4)

    def predict_risk(params):
        return expit(2 * Y - 1 + params["noise"] * noise)

    guesses = [{"noise": value} for value in (1.0, -1.01, 1.02)]
    result = run_search(predict_risk, {"noise": {"low": -2.0, "high": 2.0}}, guesses, max_selected, trials=3)
    assert list(result.selected) == expected_numbers


@pytest.mark.parametrize("model", ["lgb", "xgb"])
def test_portfolio_lies_inside_the_search_space(sample, model):
    candidate = Candidate.from_options(model)
    guesses = candidate.model.guesses
    search = {"trials": len(guesses), "early_stopping": None}
    trials = fit_all_rows(sample, candidate.with_changes(search=search)).trials
    assert [{name: trial[name] for name in candidate.model.space} for trial in trials] == guesses


@pytest.mark.parametrize("model", ["lgb", "xgb"])
def test_search_finds_a_sharp_interaction(make_sample, model):
    sample, rng = make_sample(rows=3000), np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(len(sample), 6)), columns=list("abcdef"))
    true_risk = np.where((X.a > 0.5) & (X.b < 0) | (X.c > 1) & (X.a < -0.3), 0.97, 0.02)
    outcomes = pd.DataFrame({"missed": (rng.random(len(X)) < true_risk).astype(float)})
    sample = replace(sample, predictors=X, outcomes=outcomes)
    folds = [Fold(0, np.arange(2000), np.arange(2000, 3000), "clusters")]
    searched, untuned = (
        log_loss(sample.y[2000:], cross_validate(sample, candidate, folds).risks.risk)
        for candidate in (Candidate.from_options(model), Candidate.from_options(model, search="none"))
    )
    optimum = log_loss(sample.y[2000:], true_risk[2000:])
    assert searched - optimum < 0.75 * (untuned - optimum)


@pytest.mark.parametrize("model", ["lgb_xgb", "blend"])
def test_risks_without_signal_stay_at_the_prevalence(make_sample, model):
    sample = make_sample()
    sample = replace(sample, outcomes=sample.outcomes.sample(frac=1, random_state=0, ignore_index=True))
    risk = fit_all_rows(sample, Candidate.from_options(model)).pipeline.predict_proba(sample.predictors)[:, 1]
    assert risk == pytest.approx(np.average(sample.y, weights=sample.weight), abs=0.02)
    assert len(np.unique(risk)) > 1


@pytest.mark.parametrize(("prevalence", "expected_fold_count"), [(0.4, 1), (0.035, 2), (0.01, 3)])
def test_large_sample_uses_only_the_inner_folds_that_it_needs(make_sample, prevalence, expected_fold_count):
    sample = make_sample(rows=3300, clusters=330)
    outcomes = pd.DataFrame({"missed": (np.arange(len(sample)) < prevalence * len(sample)).astype(float)})
    candidate = Candidate.from_options("logistic").with_changes(search={"held_out_rows": 1000})
    fit = fit_all_rows(replace(sample, outcomes=outcomes), candidate)
    assert round(len(fit.inner.y) / 1100) == expected_fold_count


def test_vote_keeps_two_members_of_one_kind(sample):
    members = [{"use": "ridge", "params": {"penalty": penalty}} for penalty in (1.0, 1e4)]
    candidate = Candidate.from_options("logistic", search="none").with_changes(
        model={"use": "vote", "members": members}
    )
    fit = fit_all_rows(sample, candidate)
    assert fit.params == {"ridge": {"penalty": 1.0}, "ridge_2": {"penalty": 1e4}}
    assert len(fit.pipeline[-1].members) == 2


def test_exponent_in_a_model_file_is_a_number(surveyrisk):
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/mine.yaml").write_text("name: mine\nkind: linear\nparams: {penalty: 1e-3}\n")
    assert Candidate.from_options("mine").model.params == {"penalty": 0.001}


@pytest.mark.parametrize(
    "arguments",
    [
        "describe dataset.boundaries=a.geojson",
        "describe threshold=0.3",
        "predict input=a.csv seed=1",
        "promote version=1 output=a",
        "train impute.imputations=3",
        "train balance.column=cases",
        "target dataset.boundaries=a.geojson",
        "target coverage.year=2020",
    ],
)
def test_key_that_a_command_ignores_is_refused(surveyrisk, arguments):
    assert arguments.split()[-1].partition(".")[0].partition("=")[0] in surveyrisk(
        *arguments.split(), fails=True
    )
