from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.errors import InputError
from surveyrisk.evaluation.comparison import compare_candidates
from surveyrisk.training.estimator_registry import build_estimator

RANKINGS = ["fisher", "rf", "lgb", "xgb"]


SELECTORS = [*RANKINGS, "chi_square", "stepwise", "multidmet"]


def replace_predictors(sample, **columns):
    return replace(sample, predictors=pd.DataFrame(columns))


@pytest.mark.parametrize("kind", SELECTORS)
def test_selector_keeps_at_least_one_uninformative_column(sample, kind):
    missing = np.full(len(sample), np.nan)
    modified_sample = replace_predictors(
        sample, missing=missing, same=np.ones(len(sample)), none=pd.Categorical(missing)
    )
    assert (
        build_estimator("select", kind, {}, 0)
        .fit_transform(modified_sample.predictors, modified_sample)
        .shape[1]
        >= 1
    )


@pytest.mark.parametrize("kind", ["fisher", "stepwise", "multidmet"])
def test_selection_among_noise_does_not_leak_into_held_out_scores(sample, kind):
    noise = np.random.default_rng(0).normal(size=(60, len(sample)))
    modified_sample = replace_predictors(
        sample, **{f"x{number}": values for number, values in enumerate(noise)}
    )
    candidate = Candidate.from_options("logistic", select=kind, search={"use": "none", "folds": 2})
    compared = compare_candidates(modified_sample, [candidate], Validation(folds=3), replicates=0)
    assert compared.assessments["logistic"].scores.values["auroc"] < 0.57


@pytest.mark.parametrize(
    ("kind", "key", "value"),
    [("xgb", "top", 0), ("fisher", "top", 2.5), ("chi_square", "alpha", 5), ("stepwise", "search", "best")],
)
def test_selector_rejects_an_invalid_parameter_by_name(kind, key, value):
    with pytest.raises(InputError, match=f"select.{key} cannot be"):
        build_estimator("select", kind, {key: value}, 0)
