from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.data.splits import make_folds
from surveyrisk.errors import InputError
from surveyrisk.preprocessing.mice import MiceImputer
from surveyrisk.training.cross_validation import cross_validate


@pytest.fixture(scope="module")
def imputer(sample):
    return MiceImputer().fit(sample.predictors, sample)


def test_mice_fills_only_missing_values_and_uses_observed_ones(sample):
    X = sample.predictors
    filled = MiceImputer().fit_transform(X, sample)
    assert filled.notna().all().all()
    assert set(filled["visits"]) <= set(X["visits"].dropna())
    pd.testing.assert_frame_equal(filled.where(X.notna()), X)


def test_mice_preserves_mean_sd_and_correlation_when_missing_at_random(make_sample):
    rng = np.random.default_rng(0)
    age = rng.normal(size=3000)
    height = age + rng.normal(size=3000)
    school = pd.Categorical(np.where(age + rng.normal(size=3000) > 0, "yes", "no"))
    complete = pd.DataFrame({"age": age, "height": height, "school": school})
    X = complete.copy()
    X.loc[rng.random(3000) < np.where(age > 0, 0.7, 0.1), ["height", "school"]] = np.nan
    assert X["height"].mean() < -0.3
    step = MiceImputer().fit(X, make_sample(3000))
    for filled in (step.transform(X), step.fit_transform(X, make_sample(3000))):
        assert filled["height"].mean() == pytest.approx(height.mean(), abs=0.08)
        assert filled["height"].std() == pytest.approx(height.std(), abs=0.08)
        assert filled["height"].corr(X["age"]) == pytest.approx(0.707, abs=0.04)
        assert (filled["school"] == "yes").mean() == pytest.approx((school == "yes").mean(), abs=0.03)


@given(st.lists(st.integers(0, 599), min_size=1, max_size=20))
def test_mice_imputes_a_row_independently_of_other_rows(sample, imputer, row_index):
    expected = imputer.transform(sample.predictors).iloc[row_index]
    pd.testing.assert_frame_equal(imputer.transform(sample.predictors.iloc[row_index]), expected)


def test_mice_does_not_read_the_outcome(sample, imputer):
    other = MiceImputer().fit(sample.predictors, replace(sample, outcomes=1 - sample.outcomes))
    pd.testing.assert_frame_equal(other.transform(sample.predictors), imputer.transform(sample.predictors))


def test_mice_imputes_a_predictor_that_was_complete_in_training(sample, imputer):
    filled = imputer.transform(sample.predictors.assign(age=np.nan))
    assert set(filled["age"]) <= set(sample.predictors["age"])


def test_mice_draws_from_all_tied_donors(sample):
    X = pd.DataFrame({"age": sample.predictors["age"].where(np.arange(600) < 300), "empty": np.nan})
    filled = MiceImputer().fit_transform(X, sample)
    assert filled["age"][300:].nunique() > 150
    assert filled["empty"].isna().all()


def test_multiple_imputation_gives_different_risks_from_single_imputation(sample):
    folds = make_folds(sample, Validation(folds=2), 0)
    one, three = (
        cross_validate(
            sample, Candidate.from_options("logistic", impute={"use": "mice", "imputations": count}), folds
        ).risks
        for count in (1, 3)
    )
    assert 0 < np.abs(one.risk - three.risk).mean() < 0.05


def test_mice_rejects_zero_donors(sample):
    with pytest.raises(InputError, match=r"impute\.donors cannot be 0"):
        MiceImputer(donors=0).fit(sample.predictors, sample)
