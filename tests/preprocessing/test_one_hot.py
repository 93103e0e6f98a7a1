import numpy as np
import pandas as pd
import pytest

from surveyrisk.preprocessing import one_hot
from surveyrisk.preprocessing.one_hot import MAX_LEVEL_COUNT, OneHotEncoder


def test_one_hot_encoder_keeps_only_the_most_frequent_levels():
    frame = pd.DataFrame(
        {"village": pd.Categorical([*(f"v{number}" for number in range(1000)), "v999", None])}
    )
    encoder = OneHotEncoder().fit(frame)
    matrix = encoder.transform(frame)
    assert matrix.shape == (1002, MAX_LEVEL_COUNT + 1)
    assert list(matrix[:, encoder.columns_.index(("village", "v999"))].nonzero()[0]) == [999, 1000]
    assert matrix.sum() == MAX_LEVEL_COUNT + 2


def test_one_hot_encoder_does_not_scale_a_constant_by_its_rounding_error():
    encoder = OneHotEncoder("standard").fit(pd.DataFrame({"x": [0.1] * 3}))
    assert encoder.transform(pd.DataFrame({"x": [1.1]})).item() == pytest.approx(1)


@pytest.mark.parametrize("block_cells", [1, 1300, 10**6])
def test_one_hot_encoder_matches_pandas_in_blocks_of_any_size(sample, monkeypatch, block_cells):
    monkeypatch.setattr(one_hot, "MAX_BLOCK_CELLS", block_cells)
    frame = sample.predictors.assign(unasked=np.nan)

    def standardize_column(column):
        return (column.fillna(column.median()) - column.mean()) / column.std(ddof=0)

    expected = np.column_stack(
        [
            *(standardize_column(frame["age"]), pd.get_dummies(frame["wealth"])),
            *(standardize_column(frame["visits"]), frame["visits"].isna()),
            pd.get_dummies(frame["radio"], dummy_na=True),
            *(np.zeros(len(frame)), np.ones(len(frame))),
        ]
    )
    np.testing.assert_allclose(OneHotEncoder().fit_transform(frame), expected, atol=1e-6)
