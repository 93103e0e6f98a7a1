import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB

from surveyrisk.models.categorical_bayes import CategoricalBayes


def test_risk_matches_scikit_learn_with_missing_as_a_category(sample):
    X = sample.predictors[["wealth", "radio"]]
    codes = np.column_stack([X["wealth"].cat.codes, X["radio"].cat.codes + 1])
    expected = CategoricalNB(alpha=2).fit(codes, sample.y, sample.weight).predict_proba(codes)[:, 1]
    assert CategoricalBayes({"alpha": 2}).fit(X, sample.y, sample.weight).risk(X) == pytest.approx(expected)


def test_risk_is_the_prevalence_for_a_missing_value_unseen_in_training(sample):
    X = sample.predictors[["age"]]
    model = CategoricalBayes().fit(X, sample.y, sample.weight)
    assert model.risk(X[:1] * np.nan) == pytest.approx(np.average(sample.y, weights=sample.weight))


def test_unused_categories_do_not_change_the_smoothing(sample):
    X = sample.predictors[["wealth"]]
    padded = X.assign(wealth=X["wealth"].cat.set_categories(["none", "poor", "unused", "middle", "rich"]))
    expected, risk = (
        CategoricalBayes({"alpha": 50}).fit(frame, sample.y, sample.weight).risk(frame)
        for frame in (X, padded)
    )
    assert risk == pytest.approx(expected)
