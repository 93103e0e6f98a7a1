from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.options import list_options
from surveyrisk.config.validation import Validation
from surveyrisk.data.splits import make_folds
from surveyrisk.errors import InputError
from surveyrisk.preprocessing.imputation import MedianImputer
from surveyrisk.selection.ranking import Fisher
from surveyrisk.stats.metrics import compute_metric
from surveyrisk.training import fitting
from surveyrisk.training.cross_validation import (
    CrossValidationResult,
    cross_validate,
    cross_validate_candidates,
)
from surveyrisk.training.task_runner import TaskRunner

QUICK_CANDIDATE = Candidate.from_options("lgb_xgb", search={"trials": 3})
MODEL_NAMES = sorted(list_options("model").keys() - {"vote"})


@pytest.fixture(scope="module")
def folds(sample):
    return make_folds(sample, Validation(folds=3), seed=0)


@pytest.fixture(scope="module")
def quick_result(sample, folds):
    return cross_validate(sample, QUICK_CANDIDATE, folds, runner=TaskRunner(workers=2))


def replace_outcome(sample, y):
    return replace(sample, outcomes=pd.DataFrame({"missed": np.asarray(y, float)}))


def compute_cv_score(sample, candidate, metric="auroc", seed=0, kind="clusters"):
    risks = cross_validate(sample, candidate, make_folds(sample, Validation(kind=kind), seed), seed).risks
    return compute_metric(metric, risks.y, risks.risk, risks.weight)


def test_shuffled_outcomes_give_an_auroc_of_one_half(sample):
    candidate = QUICK_CANDIDATE.with_changes(search="none", select={"use": "fisher", "top": 2})
    shuffled_samples = [
        replace_outcome(sample, np.random.default_rng(seed).permutation(sample.y)) for seed in range(8)
    ]
    assert np.mean([compute_cv_score(shuffled, candidate) for shuffled in shuffled_samples]) == pytest.approx(
        0.5, abs=0.03
    )


def test_cluster_level_outcomes_leak_only_into_folds_by_row(make_sample):
    def create_clustered_sample(seed):
        sample, rng = make_sample(1000, 100), np.random.default_rng(seed)
        predictors = pd.DataFrame(rng.normal(size=(100, 4))[sample.cluster]).add_prefix("x")
        return replace_outcome(
            replace(sample, predictors=predictors), rng.integers(0, 2, 100)[sample.cluster]
        )

    candidate = Candidate.from_options("lgb", search="none")
    assert np.mean(
        [compute_cv_score(create_clustered_sample(seed), candidate) for seed in range(6)]
    ) == pytest.approx(0.5, abs=0.05)
    assert compute_cv_score(create_clustered_sample(0), candidate, kind="rows") > 0.9


@pytest.mark.parametrize(
    "changes", [{}, {"impute": "median", "select": {"use": "lgb", "top": 2}, "balance": "undersample"}]
)
def test_test_outcomes_do_not_affect_the_pipeline_of_their_fold(sample, folds, changes):
    flipped = sample.y.copy()
    flipped[folds[0].test] = 1 - flipped[folds[0].test]
    original_fit, flipped_fit = (
        cross_validate(variant, QUICK_CANDIDATE.with_changes(**changes), folds[:1]).fits[0]
        for variant in (sample, replace_outcome(sample, flipped))
    )
    assert (original_fit.params, original_fit.threshold) == (flipped_fit.params, flipped_fit.threshold)
    assert np.array_equal(
        original_fit.pipeline.predict_proba(sample.predictors),
        flipped_fit.pipeline.predict_proba(sample.predictors),
    )


def test_risks_do_not_depend_on_the_scale_of_the_weights(sample, quick_result):
    rescaled = replace(sample, weight=sample.weight * 1e6)
    risks = cross_validate(rescaled, QUICK_CANDIDATE, make_folds(rescaled, Validation(folds=3), seed=0)).risks
    assert risks.to_frame().equals(quick_result.risks.to_frame())


def test_risks_depend_on_the_seed_but_not_on_the_worker_count(sample, folds, quick_result):
    assert np.array_equal(
        cross_validate(sample, QUICK_CANDIDATE, folds, runner=TaskRunner(workers=1)).risks.risk,
        quick_result.risks.risk,
    )
    assert not np.array_equal(
        cross_validate(sample, QUICK_CANDIDATE, folds[:1], seed=1).fits[0].risk, quick_result.fits[0].risk
    )


def test_vote_weights_its_members_by_their_inner_auc(sample, folds, quick_result):
    members = [
        cross_validate(sample, QUICK_CANDIDATE.with_changes(model=name), folds[:1]).fits[0]
        for name in ("lgb", "xgb")
    ]
    aucs = [roc_auc_score(fit.inner.y, fit.inner.risk, sample_weight=fit.inner.weight) for fit in members]
    assert quick_result.fits[0].risk == pytest.approx(
        np.average([fit.risk for fit in members], axis=0, weights=aucs)
    )


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_every_model_learns_and_its_pipeline_gives_the_held_out_risks(sample, folds, name):
    fit = cross_validate(sample, Candidate.from_options(name, search={"trials": 2}), folds[:1]).fits[0]
    test_sample = sample.take(folds[0].test)
    assert roc_auc_score(test_sample.y, fit.risk) > 0.55
    assert fit.pipeline.predict_proba(test_sample.predictors.iloc[:, ::-1])[:, 1] == pytest.approx(
        fit.risk, abs=1e-12
    )


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_every_model_uses_the_weights(sample, folds, name):
    reweighted = replace(sample, weight=np.where(sample.y == 1, 4.0, 1.0))
    original_fit, reweighted_fit = (
        cross_validate(variant, Candidate.from_options(name, search="none"), folds[:1]).fits[0]
        for variant in (sample, reweighted)
    )
    assert reweighted_fit.risk.mean() > original_fit.risk.mean() + 0.1


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_every_model_predicts_the_prevalence_from_a_constant_predictor(sample, folds, name):
    constant = replace(
        sample, predictors=pd.DataFrame({"x": np.where(sample.row == folds[0].test[0], 1, np.nan)})
    )
    fit = cross_validate(
        constant, Candidate.from_options(name, search="none", impute="median"), folds[:1]
    ).fits[0]
    assert fit.risk[1:] == pytest.approx(np.average(sample.y, weights=sample.weight), abs=0.03)


def test_candidates_share_fits_steps_and_rankings(sample, folds, monkeypatch):
    calls = []

    def record_calls(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: calls.append((owner, name)) or original(*args))

    record_calls(fitting, "tune_hyperparameters")
    record_calls(MedianImputer, "fit")
    record_calls(Fisher, "fit")
    base = Candidate.from_options(search="none", impute="median", select="fisher")
    candidates = [
        base.with_changes(model=model, select={"top": top})
        for model in ("gnb", "bnb", "gnb_bnb")
        for top in (1, 2)
    ]
    cross_validate_candidates(sample, candidates, folds[:1])
    assert calls.count((fitting, "tune_hyperparameters")) == 2 * 2
    assert calls.count((MedianImputer, "fit")) == 1
    assert calls.count((Fisher, "fit")) == 3 + 1  # It uses the outcome, so each inner fold has its own.


def test_failing_candidate_does_not_discard_the_other_results(sample, folds):
    invalid = Candidate.from_options("dt", search="none").with_changes(model={"params": {"max_depth": -3}})
    failed, fitted = cross_validate_candidates(sample, [invalid, Candidate.from_options("logistic")], folds)
    assert isinstance(failed, InputError)
    assert "model 'dt' could not be fitted" in str(failed)
    assert isinstance(fitted, CrossValidationResult)


def test_dropping_incomplete_rows_still_scores_every_row(sample, folds):
    result = cross_validate(sample, Candidate.from_options("logistic", impute="drop"), folds)
    assert len(result.risks.risk) == len(sample)
    assert len(result.fits[0].inner.y) == sample.predictors.iloc[folds[0].train].notna().all(axis=1).sum()


@pytest.mark.parametrize("kind", ["undersample", "class_ratio"])
def test_balanced_model_is_recalibrated_unless_recalibrate_is_false(make_sample, kind):
    sample = make_sample(3000, 100)
    folds, balanced = make_folds(sample, Validation(), 0), Candidate.from_options("logistic", balance=kind)
    uncalibrated = balanced.with_changes(balance={"recalibrate": False})
    prevalence = np.average(sample.y, weights=sample.weight)
    assert cross_validate(sample, balanced, folds).risks.risk.mean() == pytest.approx(prevalence, abs=0.02)
    assert cross_validate(sample, uncalibrated, folds).risks.risk.mean() > prevalence + 0.07
    assert (balanced.gives_scores, uncalibrated.gives_scores) == (False, True)


def test_search_records_its_trials_and_starts_from_the_initial_trials(quick_result):
    trials = quick_result.trials
    assert len(trials) == 3 * 2 * 3
    initial_params = QUICK_CANDIDATE.model.members[1].guesses[0]
    assert trials.query("model == 'xgb' and trial == 0")[list(initial_params)].drop_duplicates().to_dict(
        "records"
    ) == [initial_params]
