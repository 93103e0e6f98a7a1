from dataclasses import replace

import numpy as np
import pandas as pd

from surveyrisk.selection.chi_square import ChiSquare


def fit_selector(selector, sample):
    return selector.fit(sample.predictors, sample)


def replace_predictors(sample, **columns):
    return replace(sample, predictors=pd.DataFrame(columns))


def test_chi_square_detects_a_nonlinear_effect(sample):
    age = sample.predictors["age"].to_numpy()
    modified_sample = replace(sample, outcomes=pd.DataFrame({"missed": (np.abs(age) < 0.7).astype(float)}))
    assert fit_selector(ChiSquare(), modified_sample).p_values_["age"] < 1e-6


def test_chi_square_adjusts_for_clustering(sample):
    rng = np.random.default_rng(0)
    outcome = pd.DataFrame({"missed": (rng.random(60) < 0.5).astype(float)[sample.cluster]})
    columns = {f"x{n}": pd.Categorical(rng.choice(["a", "b"], 60)[sample.cluster]) for n in range(40)}
    modified_sample = replace(replace_predictors(sample, **columns), outcomes=outcome)
    unclustered = replace(
        modified_sample,
        cluster=np.arange(len(modified_sample)),
        cluster_stratum=np.zeros(len(modified_sample), int),
    )
    assert (
        len(fit_selector(ChiSquare(), modified_sample).get_selected())
        <= 5
        < 15
        <= len(fit_selector(ChiSquare(), unclustered).get_selected())
    )
