import numpy as np
import pytest

from surveyrisk.data.coding.special_codes import find_isolated_codes
from surveyrisk.errors import InputError


@pytest.mark.parametrize(
    ("ordinary", "others", "expected"),
    [
        (range(4), [99], [99]),
        (range(60), [97, 98, 99, 999], [97, 98, 99, 999]),
        (range(0, 5000, 7), [9998, -99], [-99, 9998]),
        (np.linspace(-5, 5, 50), [-99, 99.99], [-99, 99.99]),
        (range(4), [9, 9, 9], [9]),
        (range(4), [95, 99, 99, 99, 100], [95, 99, 100]),
        (range(99), [99], []),
        (range(18, 91), [99], []),
        (range(6), [9], []),
        ([0, 1, 2, 3, 5, 9, 17, 28, 61], [99], []),
        (range(-8, 9), [-9], []),
        (range(4), [100], []),
    ],
)
def test_find_isolated_codes_returns_only_codes_far_from_other_values(ordinary, others, expected):
    assert find_isolated_codes(np.array([*ordinary, *ordinary, *ordinary, *others], float)) == expected


def test_isolated_code_is_rejected_in_a_condition_and_missing_in_a_predictor(load_rows, rows):
    rows["doses"] = np.where(rows.index < 60, 99, rows.index % 4)
    rows.loc[100:104, "income"] = -99
    for settings in ({"outcome": "doses < 3"}, {"filter": "doses > 0 and age < 100"}):
        with pytest.raises(InputError, match=r"(?s)'doses' has 99 in 60 rows.*doses\.missing=\[99\]"):
            load_rows(rows, **settings)
    for settings in ({"variables": {"doses": {"missing": [99]}}}, {"filter": "doses != 99"}):
        sample = load_rows(rows, outcome="doses < 3", **settings)
        assert (len(sample), sample.y.mean(), sample.predictors["income"].isna().sum()) == (540, 0.75, 5)
        assert any(note.startswith("income has -99 in 5 rows") for note in sample.note_texts)
    assert len(load_rows(rows, outcome="doses < 3", variables={"doses": {"valid": [0, 99]}})) == len(rows)
