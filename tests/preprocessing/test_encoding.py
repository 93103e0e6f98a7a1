import numpy as np
import pandas as pd
import pytest

from surveyrisk.errors import InputError
from surveyrisk.preprocessing.encoding import Encoder

FRAME = pd.DataFrame(
    {"age<24": [1.0, 2, 2, 9, np.nan], "water: piped, yard": pd.Categorical(["a", "a", "b", None, "a"])}
)


def test_encoder_counts_an_unseen_category_and_encodes_it_as_missing(sample):
    encoder = Encoder().fit(FRAME, sample)
    new = pd.DataFrame({"extra": 0, "water: piped, yard": ["b", "well", None], "age<24": [1, 2, 3]})
    encoded = encoder.transform(new)
    assert list(encoded) == list(FRAME)
    assert list(encoded["water: piped, yard"].cat.codes) == [1, -1, -1]
    assert encoder.count_unseen(new) == {"water: piped, yard": 1}


def test_encoder_names_a_missing_predictor_column(sample):
    with pytest.raises(InputError, match="'age<24'"):
        Encoder().fit(FRAME, sample).transform(FRAME.iloc[:, 1:])
