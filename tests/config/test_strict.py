import pickle

import pytest

from surveyrisk.config.strict import UnknownKeyError
from surveyrisk.config.table import TableDataset
from surveyrisk.errors import InputError


def test_unknown_key_error_has_the_dotted_key_and_survives_pickling():
    with pytest.raises(UnknownKeyError) as raised:
        TableDataset.parse_settings({"outcome": "y", "variables": {"age": {"lable": "Age"}}})
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.key == "variables.age.lable"
    assert str(error) == "unknown key 'variables.age.lable'. Did you mean 'label'?"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "^outcome is needed"),
        ({"outcome": "y", "lookup": [{"path": "a.csv"}]}, "^lookup.key is needed"),
        ({"outcome": "y", "header_row": 0}, "^header_row cannot be 0: input should be"),
    ],
)
def test_parse_settings_names_the_invalid_key(values, message):
    with pytest.raises(InputError, match=message):
        TableDataset.parse_settings(values)
