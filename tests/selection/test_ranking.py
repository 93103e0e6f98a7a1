from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_classif

from surveyrisk.selection.ranking import Fisher
from surveyrisk.training.estimator_registry import build_estimator

RANKINGS = ["fisher", "rf", "lgb", "xgb"]


def fit_selector(selector, sample):
    return selector.fit(sample.predictors, sample)


def replace_predictors(sample, **columns):
    return replace(sample, predictors=pd.DataFrame(columns))


@pytest.mark.parametrize("kind", RANKINGS)
def test_ranking_selects_informative_predictors_as_whole_columns(sample, kind):
    village = pd.Categorical(np.random.default_rng(1).integers(0, 30, len(sample)).astype(str))
    modified_sample = replace(sample, predictors=sample.predictors.assign(village=village))
    kept = build_estimator("select", kind, {"top": 2}, 0).fit_transform(
        modified_sample.predictors, modified_sample
    )
    pd.testing.assert_frame_equal(kept, sample.predictors[["age", "wealth"]])


@pytest.mark.parametrize("kind", RANKINGS)
def test_ranking_uses_the_weights(sample, kind):
    rng = np.random.default_rng(0)
    first = np.arange(len(sample)) < len(sample) / 2
    signal, noise = sample.y + rng.normal(0, 0.5, (2, len(sample))) * [[1], [3]] - [[0], [1]] * sample.y
    modified_sample = replace_predictors(
        sample, a=np.where(first, signal, noise), b=np.where(first, noise, signal)
    )
    for heavy, best in ((first, "a"), (~first, "b")):
        weighted = replace(modified_sample, weight=np.where(heavy, 1.98, 0.02))
        assert fit_selector(build_estimator("select", kind, {"top": 1}, 0), weighted).get_selected() == [best]


def test_fisher_score_matches_the_anova_ratio(sample):
    modified_sample = replace(sample, weight=np.ones(len(sample)))
    (f,), _ = f_classif(sample.predictors[["age"]], sample.y)
    assert fit_selector(Fisher(), modified_sample).scores_["age"] == pytest.approx(f / (len(sample) - 2))


def test_fisher_score_is_equal_for_numeric_and_categorical_binary_columns(sample):
    old = (sample.predictors["age"] > 0).astype(float)
    scores = fit_selector(
        Fisher(), replace_predictors(sample, number=old, category=old.astype(str).astype("category"))
    ).scores_
    assert scores["number"] == pytest.approx(scores["category"])
