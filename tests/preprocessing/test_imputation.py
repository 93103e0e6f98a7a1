from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surveyrisk.preprocessing.imputation import MedianImputer, ModeImputer

FRAME = pd.DataFrame(
    {"age<24": [1.0, 2, 2, 9, np.nan], "water: piped, yard": pd.Categorical(["a", "a", "b", None, "a"])}
)


@pytest.mark.parametrize(("step", "number"), [(MedianImputer, 2), (ModeImputer, 9)])
def test_imputer_fills_missing_values_with_weighted_statistic(sample, step, number):
    weighted_sample = replace(sample, weight=np.array([2.0, 0.1, 2.5, 3, 0.1]))
    filled = step().fit_transform(FRAME, weighted_sample)
    assert (filled.iloc[4, 0], filled.iloc[3, 1]) == (number, "b")
