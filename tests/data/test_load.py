"""Files with annotation rows, unnamed columns or extra sheets load as the clean file does."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.panel import AreaPeriods
from surveyrisk.config.table import TableDataset
from surveyrisk.data.checks import MAX_PREDICTOR_COUNT
from surveyrisk.data.load import load_sample
from surveyrisk.errors import InputError

CLEAN = pd.DataFrame({"name": ["north", "south"] * 30, "age": range(60), "kg": 9.5, "missed": [0, 1, 1] * 20})


def load_file(path, **settings):
    return load_sample(
        TableDataset.parse_settings({"path": path, "outcome": "missed", "name": "survey"} | settings)
    )


def write_rows(path, rows):
    if path.suffix == ".csv":
        pd.DataFrame(rows).to_csv(path, index=False, header=False)
    else:
        pd.DataFrame(rows).to_excel(path, index=False, header=False)
    return path


@pytest.fixture
def expected_fingerprint(tmp_path):
    CLEAN.to_csv(tmp_path / "clean.csv", index=False)
    return load_file(tmp_path / "clean.csv").fingerprint


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "annotations",
    [
        [["#adm1+name", "", "#indicator +kg", "#indicator"]],
        [["", "months", "(kg)", "1 = yes"]],
        [["", "", "kg", ""]],
        [["text", "months", "kg", "0/1"], ["#adm1", "#age", "", ""]],
    ],
)
def test_load_sample_skips_unit_and_hxl_rows(tmp_path, expected_fingerprint, suffix, annotations):
    path = write_rows(tmp_path / f"survey.{suffix}", [list(CLEAN), *annotations, *CLEAN.to_numpy().tolist()])
    assert load_file(path).fingerprint == expected_fingerprint


def test_load_sample_keeps_first_row_of_nonresponses(tmp_path):
    rows = [list(CLEAN), ["north", "refused", "dont_know", "yes"], *CLEAN.to_numpy().tolist()]
    sample = load_file(write_rows(tmp_path / "survey.csv", rows))
    assert (len(sample), sample.predictors[["age", "kg"]].isna().sum().tolist()) == (61, [1, 1])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("unnamed_count", [1, 2, 7])
def test_load_sample_drops_unnamed_columns(tmp_path, expected_fingerprint, suffix, unnamed_count):
    rows = [["", *CLEAN, *[""] * unnamed_count]]
    rows += [[index, *row, *["x"] * unnamed_count] for index, row in enumerate(CLEAN.to_numpy().tolist())]
    assert load_file(write_rows(tmp_path / f"survey.{suffix}", rows)).fingerprint == expected_fingerprint


@pytest.mark.parametrize(
    "notes",
    [
        [["About this survey"], ["Collected in May"]],
        [["variable", "meaning"], ["missed", "no dose"], ["age", "months"]],
    ],
)
def test_load_sample_selects_sheet_with_expected_columns(tmp_path, expected_fingerprint, notes):
    with pd.ExcelWriter(tmp_path / "survey.xlsx") as workbook:
        pd.DataFrame(notes).to_excel(workbook, sheet_name="Notes", index=False, header=False)
        CLEAN.to_excel(workbook, sheet_name="Data", index=False)
    sample = load_file(tmp_path / "survey.xlsx")
    assert sample.fingerprint == expected_fingerprint
    assert "Sheet 'Data'" in sample.note_texts[0]


def test_load_sample_reads_open_ended_bands_as_categories(tmp_path):
    CLEAN.assign(age=["24-", "25+"] * 30).to_csv(tmp_path / "survey.csv", index=False)
    assert list(load_file(tmp_path / "survey.csv").predictors["age"].cat.categories) == ["24-", "25+"]


def test_load_sample_reads_missing_count_as_zero_only_if_configured(tmp_path):
    table = {"area": list("abc") * 3, "period": np.repeat([2023, 2024, 2025], 3), "population": 100}
    pd.DataFrame(table | {"cases": [2, None, None, None, 1, None, None, None, None]}).to_csv(
        tmp_path / "t.csv", index=False
    )
    with pytest.raises(InputError, match=r"dataset\.blank_is_zero=true"):
        load_sample(AreaPeriods(path=tmp_path / "t.csv"))
    assert list(load_sample(AreaPeriods(path=tmp_path / "t.csv", blank_is_zero=True)).y) == [1, 0, 0, 0, 1, 0]


def test_load_sample_rejects_too_many_predictors_from_header(tmp_path):
    names = [f"x{number}a" for number in range(MAX_PREDICTOR_COUNT + 1)]
    (tmp_path / "survey.csv").write_text(",".join(["missed", *names]) + "\n")
    with pytest.raises(InputError, match="1,001 predictors, and a model takes at most 1,000"):
        load_file(tmp_path / "survey.csv")


def test_log_has_no_escape_codes_or_progress_bars_in_any_encoding(tmp_path, sample):
    districts = sample.area.rename_categories(lambda name: f"\x1b[31mঢাকা {name}")
    sample.predictors.assign(missed=sample.y, district=districts).to_csv(tmp_path / "survey.csv", index=False)
    settings = ["dataset=table", "dataset.path=survey.csv", "dataset.outcome=missed", "dataset.area=district"]
    command = [
        Path(sys.executable).with_name("surveyrisk"),
        "train",
        *settings,
        "model=logistic",
        "validation.folds=2",
    ]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    log = subprocess.check_output(command, cwd=tmp_path, env=environment, stderr=subprocess.STDOUT)
    assert rb"\x1b[31m\u09a2" in log
    assert not set(log) & set(b"\x1b\r")
