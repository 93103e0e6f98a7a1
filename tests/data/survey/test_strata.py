import numpy as np
import pytest

from surveyrisk.errors import InputError


def test_misspelled_singleton_stratum_is_rejected(load_rows, rows):
    rows["residence"] = np.where(rows["psu"] < 20, "urban", "rural")
    rows.loc[3, "residence"] = "urban."
    with pytest.raises(InputError, match=r"stratum 'urban\.' .*row 4 .* mistake for 'urban'"):
        load_rows(rows, stratum="residence")
    variables = {"residence": {"rename": ["urban.=urban"]}}
    assert len(set(load_rows(rows, stratum="residence", variables=variables).stratum)) == 2
