import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.config.table import Variable
from surveyrisk.data.coding.codebook import Codebook
from surveyrisk.data.coding.definitions import Definitions
from surveyrisk.data.readers.table import Table
from surveyrisk.errors import InputError

ROWS = {
    "age": [5, 12, None],
    "region": ["North", "South", "North"],
    "sex": [1, 2, 2],
    "code": ["01001", "10", "7"],
}
SEX = {"sex": Variable(codes={1: "male", 2: "female"})}


def evaluate_on_rows(expression, rows=ROWS):
    return Codebook([Table(pd.DataFrame(rows))], Definitions(SEX)).evaluate(expression)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("age >= 12", [0, 1, np.nan]),
        ("not age >= 12", [1, 0, np.nan]),
        ("6<Age<=12", [0, 1, np.nan]),
        ("age > 6 or region == 'north'", [1, 1, 1]),
        ("age > 6 AND region = 'South'", [0, 1, 0]),
        ("(age < 6) & (sex == 1)", [1, 0, 0]),
        ("sex in ['Female']", [0, 1, 1]),
        ("sex not in [2, 3]", [1, 0, 0]),
        ("code == 01001 and code == '1001'", [1, 0, 0]),
        ("blank(age)", [0, 0, 1]),
        ("max(age, 6) * 1e-1 if sex == 1 else -1", [0.6, -1, -1]),
        ("1 / (age - 5)", [np.nan, 1 / 7, np.nan]),
    ],
)
def test_evaluate_follows_three_valued_logic(expression, expected):
    np.testing.assert_allclose(evaluate_on_rows(expression), expected)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("region == 'Nroth'", "Did you mean 'North'"),
        ("region == 1", "has text"),
        ("age == 'old'", "holds numbers"),
        ("age and sex == 1", "Compare it"),
        ("age >=", "cannot read"),
        ("age ** 2", "cannot read"),
        ("region[0]", "cannot read"),
        ("print('hello')", "unknown function"),
    ],
)
def test_evaluate_rejects_invalid_expression(expression, message):
    with pytest.raises(InputError, match=message):
        evaluate_on_rows(expression)


def test_evaluate_rejects_text_absent_from_recipe_codes():
    with pytest.raises(InputError, match="unknown text 'femme'"):
        evaluate_on_rows("sex == 1", {"sex": ["male", "femme"]})


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=1, max_size=8))
def test_evaluate_matches_pandas_eval(pairs):
    frame, expression = pd.DataFrame(pairs, columns=["a", "b"]), "a + 1 > b * 2 or not a == b and b in [0, 1]"
    assert list(evaluate_on_rows(expression, frame)) == list(frame.eval(expression))
