import numpy as np
import pandas as pd
import pytest

from surveyrisk.data.coding.saved import Coding
from surveyrisk.data.coding.schema import encode_predictors, list_raw_columns
from surveyrisk.errors import InputError


def test_lookup_adds_columns_notes_unmatched_rows_and_is_saved_with_the_model(
    make_csv, list_values, load_files, tmp_path
):
    (tmp_path / "map.csv").write_text("Code,district,clinics\n01,A,3\n01,A,3\n02,B,5\n07,C,1")
    lookup = {"path": tmp_path / "map.csv", "key": "psu", "their_key": "code"}
    sample = load_files(make_csv("psu", *[1, 2, 3] * 5), cluster="psu", area="district", lookup=lookup)
    assert list_values(sample.predictors.clinics) == [3, 5, None] * 5
    assert list(sample.area.categories) == ["A", "B", "C"]
    assert "5 rows have a psu that is not in map.csv (3)." in sample.note_texts
    coding = Coding.model_validate_json(sample.coding.model_dump_json())
    assert list_raw_columns(coding, ["clinics"]) == {"psu": "category"}
    assert list(encode_predictors(coding, ["clinics"], pd.DataFrame({"PSU": [7.0, "02"]})).clinics) == [1, 5]


def test_lookup_of_people_is_not_saved_with_the_model(make_csv, load_files, tmp_path):
    (tmp_path / "tests.csv").write_text("person,haemoglobin\n501,11.25\n502,9.75")
    lookup = {"path": tmp_path / "tests.csv", "key": "person"}
    coding = load_files(make_csv("person", 501, 502), lookup=lookup, ignore=["person"]).coding
    assert not any(cell in coding.model_dump_json() for cell in ("501", "11.25", str(tmp_path)))
    assert list_raw_columns(coding, ["haemoglobin"]) == {"haemoglobin": "number"}


def test_lookup_keyed_by_names_is_not_saved(load_rows, rows, tmp_path):
    rows["head"] = [f"SECRET {number}" for number in rows.index // 6]
    pd.DataFrame({"head": rows["head"].unique(), "rooms": np.arange(100) % 7}).to_csv(
        tmp_path / "heads.csv", index=False
    )
    sample = load_rows(rows, lookup={"path": tmp_path / "heads.csv", "key": "head"}, predictors=["rooms"])
    assert "SECRET" not in sample.coding.model_dump_json()


def test_lookup_with_conflicting_rows_is_rejected(make_csv, load_files, tmp_path):
    (tmp_path / "map.csv").write_text("psu,district\n1,A\n1,B")
    with pytest.raises(InputError, match="differing rows for psu = 1"):
        load_files(make_csv("psu", 1, 2), lookup={"path": tmp_path / "map.csv", "key": "psu"})


def test_ids_behind_a_formula_or_a_join_reach_neither_the_model_nor_the_notes(
    make_csv, list_values, load_files, tmp_path
):
    (tmp_path / "lab.csv").write_text("child,hb\n" + "".join(f"kid-{n},{n}\n" for n in range(8)))
    sample = load_files(
        make_csv("child", *(f"kid-{n}" for n in range(10))),
        lookup={"path": tmp_path / "lab.csv", "key": "child"},
        variables={"first": {"formula": "child == 'kid-0'"}},
        predictors=["hb", "first"],
    )
    assert "2 rows have a child that is not in lab.csv." in sample.note_texts
    assert "kid-9" not in sample.coding.model_dump_json()
    rows = pd.DataFrame({"child": ["kid-3"], "hb": [1]})
    assert list_values(encode_predictors(sample.coding, ["first"], rows)["first"]) == [0]
