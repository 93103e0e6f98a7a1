from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.table import ReadOptions, TableDataset
from surveyrisk.data.coding.saved import Coding
from surveyrisk.data.coding.schema import create_identity_coding, encode_predictors, restrict_coding
from surveyrisk.data.files import open_table
from surveyrisk.data.privacy import RARE
from surveyrisk.data.survey.loader import load_frame
from surveyrisk.errors import InputError
from surveyrisk.models.saved import SavedModel

TABLE_ARGUMENTS = [
    "dataset=table",
    "dataset.path=survey.csv",
    "dataset.outcome=missed",
    "dataset.cluster=psu",
]


def read_all_bytes():
    files = [file for file in Path().rglob("*") if file.is_file() and file.parent != Path()]
    archives = [ZipFile(file) for file in files if file.suffix == ".npz"]
    members = [archive.read(name) for archive in archives for name in archive.namelist()]
    return b"".join([Path("mlflow.db").read_bytes(), *members, *(file.read_bytes() for file in files)])


def read_first_chunk(path, reading=None):
    with open_table(path, reading) as file:
        return next(file.iter_chunks())


def test_column_names_with_special_characters_work_in_every_setting(load_files):
    text = 'y,"water: piped, yard",age<24,"age [12,23]",বয়স\n1,1,1,1,1\n0,1,0,1,2\n0,0,0,1,3'
    sample = load_files(
        text, filter="`water: piped, yard` == 1 and বয়স < 9", ignore=["age [12,23]"], keep=["AGE<24"]
    )
    assert list(sample.predictors) == ["water: piped, yard", "age<24", "বয়স"]
    assert list(sample.extras["AGE<24"]) == [1, 0]


def test_load_frame_equals_load_table(load_files):
    frame = pd.DataFrame(
        {"y": [True, False, True], "x": [1, None, 3], "z": ["b", "a", None]}, index=[7, 3, 7]
    )
    assert (
        load_frame(frame, TableDataset(outcome="y")).fingerprint
        == load_files(frame.to_csv(index=False)).fingerprint
    )


def test_dropped_id_is_absent_from_the_coding(load_files):
    coding = load_files("y,name,age\n0,Amina,1\n1,Rosa,2").coding
    assert "Amina" not in restrict_coding(coding, ["age"]).model_dump_json()


def test_new_rows_are_encoded_like_the_training_rows(list_values, load_files, tmp_path):
    rows = {"y": [0, 1], "sex": [1, 2], "born": [10, 20], "now": [30, 30]}
    variables = {"age": {"formula": "now - born"}}
    sample = load_files(
        (rows, {"sex": {1: "male", 2: "female"}}), predictors=["sex", "age"], variables=variables
    )
    coding, names = Coding.model_validate_json(sample.coding.model_dump_json()), ["sex", "age"]
    pd.testing.assert_frame_equal(
        encode_predictors(coding, names, read_first_chunk(tmp_path / "r1.dta")), sample.predictors
    )
    raw = pd.DataFrame({" Now": "30", "SEX": [1, 2.0, "2", "Male", None, "other"], "born": 10, "more": 0})
    encoded = encode_predictors(coding, names, raw.set_index(raw.index + 9))
    assert list_values(encoded.sex) == ["male", "female", "female", "male", None, "other"]
    assert list(encoded.age) == [20] * 6
    with pytest.raises(InputError, match="no column 'born', which the model needs"):
        encode_predictors(coding, names, raw.drop(columns="born"))


def test_identity_coding_leaves_predictors_unchanged(sample):
    for coding in (Coding(), create_identity_coding(sample.predictors)):
        encoded = encode_predictors(coding, list(sample.predictors), sample.predictors)
        pd.testing.assert_frame_equal(encoded, sample.predictors, check_categorical=False, check_dtype=False)


def test_thousands_separator_from_training_is_not_read_as_a_decimal_point(
    make_csv, list_values, load_files, tmp_path
):
    sample = load_files(make_csv("x", "1.200", "950"), thousands=".")
    chunk = read_first_chunk(tmp_path / "r1.csv")
    with pytest.raises(InputError, match="thousands"):
        encode_predictors(sample.coding, ["x"], chunk)
    chunk = read_first_chunk(tmp_path / "r1.csv", ReadOptions(thousands="."))
    assert list_values(encode_predictors(sample.coding, ["x"], chunk)["x"]) == [1200, 950]


def test_rare_text_and_phone_numbers_reach_no_model_report_or_store(surveyrisk, rows):
    index = np.arange(len(rows))
    rows["head"] = [f"SECRET head {number}" for number in index // 6]
    rows["water"] = np.where(
        index % 15 == 0, [f"SECRET well {n % 4}" for n in index], np.where(index % 2, "piped", "river")
    )
    rows["remark"] = np.where(index < 5, "SECRET remark", None)
    rows["job"] = np.where(index < 3, "SECRET job", "farmer")
    rows["contact"] = np.where(index == 7, 2557123456, np.nan)
    rows.loc[9, "income"] = 2557123456
    rows.to_csv("survey.csv", index=False)
    clinics = pd.DataFrame(
        {"psu": range(60), "clinic": ["SECRET clinic", *["public", "mission"] * 29, "public"]}
    )
    clinics.to_csv("clinics.csv", index=False)
    settings = [*TABLE_ARGUMENTS, "dataset.lookup.path=clinics.csv", "dataset.lookup.key=psu"]
    settings += ["dataset.variables.farms.formula=job == 'farmer'", "dataset.allow=[head]"]
    surveyrisk(
        "train",
        *settings,
        "model=dt_lgb_logistic",
        "search=none",
        "validation.folds=2",
        "report.subgroups=[water]",
    )
    surveyrisk("describe", *settings, "by=[water,contact]")
    surveyrisk("evaluate", *settings, "model_uri=outputs/train/model")
    stored = read_all_bytes()
    for secret in (b"SECRET", b"2557123456", b"2,557,123", np.float64(2557123456).tobytes()):
        assert secret not in stored

    model = SavedModel.load("outputs/train/model")
    assert model.encoder.levels_["water"] == ["piped", "river", RARE]
    with pytest.warns(UserWarning, match="rare there"):
        risks = [model.risk(rows.head(2).assign(water=text)) for text in ("SECRET well 0", "never seen")]
    assert np.array_equal(*risks)
