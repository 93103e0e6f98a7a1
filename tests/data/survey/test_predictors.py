import numpy as np
import pandas as pd
import pyreadstat
import pytest

from surveyrisk.config.table import TableDataset
from surveyrisk.data.checks import check_sample
from surveyrisk.data.privacy import RARE
from surveyrisk.data.survey.loader import load_frame, load_table
from surveyrisk.errors import InputError


def test_periods_are_matched_on_labels_and_may_lack_a_column(list_values, load_files):
    first = (
        {"y": [0, 1], "region": [1, 2], "radio": [0, 1]},
        {"region": {1: "North", 2: "South"}, "radio": {0: "no", 1: "yes"}},
    )
    second = ({"y": [0, 1], "region": [1, 2], "radio": [np.nan, np.nan]}, {"region": {1: "south", 2: "East"}})
    sample = load_files(first, second)
    assert list_values(sample.predictors.region) == ["North", "South", "South", "East"]
    assert list_values(sample.predictors.radio) == ["no", "yes", None, None]
    assert "radio was not asked in r2.dta." in sample.note_texts


def test_count_with_special_codes_stays_numeric(list_values, load_files):
    labels = {"visits": {0: "none", 98: "don't know", 99: "missing"}}
    sample = load_files(({"y": [0, 1, 0, 1, 0], "visits": [0, 1, 2, 98, 99]}, labels))
    assert list_values(sample.predictors.visits) == [0, 1, 2, None, None]


def test_not_applicable_differs_from_missing(list_values, load_files):
    missing_settings = {"missing": [9], "blank": "not applicable"}
    variables = {"a": {"codes": {1: "one"}, **missing_settings}, "b": {"kind": "number", **missing_settings}}
    predictors = load_files("y,a,b\n0,1,1\n1,9,9\n0,,", variables=variables).predictors
    assert list_values(predictors.a) == ["one", None, "not applicable"]
    assert list_values(predictors.b) == [1, None, None]
    assert list_values(predictors.b_applies) == ["asked", "asked", "not applicable"]


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_declared_missing_value_is_not_not_applicable(tmp_path, suffix):
    path, declared = tmp_path / f"survey.{suffix}", {"dta": "a", "sav": 98}[suffix]
    frame = pd.DataFrame({"missed": [0, 1, 0], "visits": [4, declared, np.nan]})
    if suffix == "dta":
        pyreadstat.write_dta(frame, path, missing_user_values={"visits": ["a"]})
    else:
        pyreadstat.write_sav(frame, path, missing_ranges={"visits": [98]})
    variables = {"visits": {"kind": "number", "blank": "not applicable"}}
    predictors = load_table(
        TableDataset.parse_settings({"path": path, "outcome": "missed", "variables": variables})
    ).predictors
    assert list(predictors["visits_applies"]) == ["asked", "asked", "not applicable"]
    assert list(predictors["visits"].isna()) == [False, True, True]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01001", "", "10001"], ["01001", None, "10001"]),
        (["NA", "ZA", ""], ["NA", "ZA", None]),
        (["None", "Primary", "NA"], ["None", "Primary", None]),
        (["1.5", "NA", " 2 "], [1.5, None, 2]),
        (["1\xa0502.5", "12'000"], [1502.5, 12000]),
        (["0", "1", "2", "3+"], ["0", "1", "2", "3+"]),
        (["North", "north ", "North"], ["North"] * 3),
        (["M", "F", "F"], ["M", "F", "F"]),
    ],
)
def test_cell_types_and_missing_values_are_inferred(make_csv, list_values, load_files, cells, expected):
    assert list_values(load_files(make_csv("x", *cells * 25)).predictors.x) == expected * 25


@pytest.mark.parametrize(
    ("cell", "remedy"), [("twelve", "dataset.missing"), ('"1,234"', "dataset.thousands")]
)
def test_non_numeric_cell_in_a_numeric_column_is_rejected(make_csv, load_files, cell, remedy):
    with pytest.raises(InputError, match=f"(?s)'age'.*row 3 of r1.csv.*{remedy}"):
        load_files(make_csv("age", 10, 11, cell, 13))


@pytest.mark.parametrize("cell", ["inf", "8.988e+307", "-1.797e308"])
def test_out_of_range_number_is_rejected(make_csv, list_values, load_files, cell):
    with pytest.raises(InputError, match=r"should hold numbers.*row 2"):
        load_files(make_csv("x", 1.5, cell, 2.5, 3.5))
    assert list_values(load_files(make_csv("x", 1.5, cell), missing=[cell]).predictors["x"]) == [1.5, None]


def test_column_of_lists_is_rejected():
    with pytest.raises(InputError, match="'doses' holds lists"):
        load_frame(pd.DataFrame({"y": [0, 1], "doses": [[1], [1, 2]]}), TableDataset(outcome="y"))


def test_areas_and_codebook_labels_are_not_pooled(rows, tmp_path):
    rows.loc[:9, "district"] = "Small district"
    rows["faith"] = np.where(rows.index < 3, 101, 102)
    rows["toilet"] = np.where(rows.index < 3, "flush", "pit")
    labels = {"faith": {101: "Jain", 102: "Hindu"}}
    pyreadstat.write_dta(rows, tmp_path / "survey.dta", variable_value_labels=labels)
    settings = {
        "area": "district",
        "predictors": ["district", "faith", "toilet"],
        "variables": {"toilet": {"codes": ["flush", "pit"]}},
    }
    sample = load_table(
        TableDataset.parse_settings({"path": tmp_path / "survey.dta", "outcome": "missed"} | settings)
    )
    assert list(sample.predictors.iloc[0]) == ["Small district", "Jain", "flush"]


def test_text_encoded_as_value_labels_is_pooled(rows, tmp_path):
    jobs = pd.Categorical([*(f"SECRET {letter}" for letter in "abcdef"), *["farmer"] * (len(rows) - 6)])
    rows.assign(job=jobs).to_stata(tmp_path / "survey.dta", write_index=False)
    sample = load_table(TableDataset.parse_settings({"path": tmp_path / "survey.dta", "outcome": "missed"}))
    assert list(sample.predictors["job"].cat.categories) == ["farmer", RARE]
    assert "SECRET" not in sample.coding.model_dump_json()


def test_phone_number_shared_by_a_cluster_is_no_predictor(load_rows, rows):
    assert (
        "contact"
        not in check_sample(load_rows(rows.assign(contact=712345601 + 7919 * rows["psu"]))).predictors
    )
