import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.utils.estimator_checks import parametrize_with_checks

from surveyrisk.config.candidate import Candidate
from surveyrisk.errors import InputError
from surveyrisk.training import classifier as classifier_module
from surveyrisk.training.classifier import RiskClassifier
from surveyrisk.training.cross_validation import fit_all_rows

EXPECTED_FAILED_CHECKS = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Survey weights are rescaled to mean 1, so a weight of 2 is not a repeated row: it adds no evidence."
    ),
}


@parametrize_with_checks(
    [RiskClassifier("logistic", "none")],
    expected_failed_checks=lambda _: EXPECTED_FAILED_CHECKS,
    xfail_strict=True,
)
def test_classifier_passes_scikit_learn_check(estimator, check):
    check(estimator)


def test_docstring_example_runs():
    result = doctest.testmod(classifier_module)
    assert result.attempted
    assert not result.failed


def test_fit_gives_the_risks_of_fit_all_rows_and_survives_pickling(sample):
    search = {"trials": 2}
    classifier = RiskClassifier(search=search, n_jobs=2, random_state=3)
    classifier.fit(sample.predictors, sample.y, sample.weight, sample.cluster)
    expected = fit_all_rows(sample, Candidate.from_options(search=search), seed=3)
    assert classifier.best_params_ == expected.params
    assert list(classifier.feature_names_in_) == list(sample.predictors)
    for fitted in (classifier, pickle.loads(pickle.dumps(classifier))):
        assert np.array_equal(
            fitted.predict_proba(sample.predictors), expected.pipeline.predict_proba(sample.predictors)
        )


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype({"wealth": "str", "radio": "string", "visits": "Int64"}),
        lambda X: X.astype(object).set_axis(X.index[::-1]),
        lambda X: X.to_numpy(),
        lambda X: X.to_numpy().tolist(),
    ],
    ids=["text", "objects", "array", "list"],
)
def test_fit_reads_text_categories_and_missing_values_in_any_container(sample, convert):
    expected = RiskClassifier("logistic").fit(sample.predictors, sample.y).predict_proba(sample.predictors)
    X, labels = convert(sample.predictors), pd.Series(sample.y).map({0: "no", 1: "yes"})
    classifier = RiskClassifier("logistic").fit(X, labels)
    assert classifier.is_categorical_.tolist() == [False, True, False, True]
    assert classifier.predict_proba(X) == pytest.approx(expected, abs=1e-3)
    assert set(classifier.predict(X)) == {"no", "yes"}


def test_predict_proba_matches_category_codes_and_takes_unseen_ones_as_missing(sample):
    X = pd.DataFrame({"wealth": sample.predictors["wealth"].cat.rename_categories([1, 2, 3])})
    classifier = RiskClassifier("logistic").fit(X, sample.y)
    risk = classifier.predict_proba(pd.DataFrame({"wealth": [1.0, 3.0, 7.0, np.nan]}))[:, 1]
    assert risk[0] > risk[1] + 0.1
    assert risk[2] == risk[3]


def test_fit_leaves_out_rows_with_zero_weight(sample):
    X, weight = sample.predictors, np.where(sample.row < 400, sample.weight, 0)
    full = RiskClassifier("logistic").fit(X, sample.y, weight)
    subset = RiskClassifier("logistic").fit(X[:400], sample.y[:400], weight[:400])
    assert np.array_equal(full.predict_proba(X), subset.predict_proba(X))


@pytest.mark.parametrize("is_routed", [False, True])
def test_cross_validate_passes_groups_and_weights_to_fit(sample, monkeypatch, is_routed):
    training_samples = []
    monkeypatch.setattr(
        classifier_module,
        "fit_all_rows",
        lambda *args: training_samples.append(args[0]) or fit_all_rows(*args),
    )
    classifier, splitter = RiskClassifier("logistic"), GroupKFold(3)
    scorer = make_scorer(roc_auc_score, response_method="predict_proba")
    with config_context(enable_metadata_routing=is_routed):
        if is_routed:
            classifier.set_fit_request(sample_weight=True)
            scorer.set_score_request(sample_weight=True)
        scores = cross_validate(
            classifier,
            sample.predictors,
            sample.y,
            groups=None if is_routed else sample.cluster,
            cv=splitter,
            scoring=scorer,
            params={"groups": sample.cluster, "sample_weight": sample.weight},
        )
    assert scores["test_score"].min() > 0.65
    splits = splitter.split(sample.predictors, groups=sample.cluster)
    for training_sample, (train_index, _) in zip(training_samples, splits, strict=True):
        assert np.array_equal(training_sample.weight, sample.weight[train_index])
        assert np.array_equal(
            training_sample.cluster, pd.factorize(sample.cluster[train_index], sort=True)[0]
        )


def test_grid_search_tunes_configuration_groups(sample):
    grid = {
        "select": ["none", {"use": "fisher", "top": 1}],
        "model": [{"use": "ridge", "params": {"penalty": 2}}],
    }
    search = GridSearchCV(RiskClassifier(), grid, cv=2, scoring="neg_log_loss").fit(
        sample.predictors, sample.y
    )
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert search.best_estimator_.best_params_ == {"ridge": {"penalty": 2}}


@pytest.mark.parametrize(
    ("params", "arguments", "message"),
    [
        ({"model": "logistc"}, {}, "logistic"),
        ({"search": 5}, {}, "search must be"),
        ({"balance": "cases"}, {}, "sample_weight"),
        ({}, {"sample_weight": np.full(600, -1)}, "negative value -1"),
        ({}, {"groups": [None, *"ab" * 299, "c"]}, "groups has 1 missing"),
        ({}, {"groups": np.zeros(600)}, "too few clusters"),
        ({}, {"X": np.full((600, 1), np.inf)}, "'x0' of X contains infinity"),
    ],
)
def test_fit_names_the_invalid_argument(sample, params, arguments, message):
    classifier = RiskClassifier("logistic").set_params(**params)
    with pytest.raises(InputError, match=message):
        classifier.fit(**{"X": sample.predictors, "y": sample.y} | arguments)


@pytest.mark.parametrize("model", ["logistic", "gnb_bnb"])
def test_cloning_a_fitted_pipeline_points_to_risk_classifier(sample, model):
    pipeline = fit_all_rows(sample, Candidate.from_options(model, search="none", impute="median")).pipeline
    with pytest.raises(TypeError, match="RiskClassifier"):
        clone(pipeline).fit(sample.predictors, sample.y)


def test_predict_proba_warns_when_no_category_was_seen(sample):
    classifier = RiskClassifier(model="logistic", search="none").fit(sample.predictors, sample.y)
    with pytest.warns(UserWarning, match="'wealth' of X has none of its training categories"):
        classifier.predict_proba(sample.predictors.assign(wealth=sample.predictors["wealth"].cat.codes))
