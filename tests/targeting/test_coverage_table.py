import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.target import CoverageSettings
from surveyrisk.errors import InputError
from surveyrisk.targeting.coverage_table import read_coverage, select_common_vaccines

LONG_TABLE = """area,vaccine,year,coverage
01,mcv,2020,90
01,dtp,2020,80
02,MCV,2020,50
02,dtp,2020,1
01,mcv,2019,10
"""


@pytest.fixture
def read_csv_text(tmp_path):
    def read_csv_text(text, **settings):
        (tmp_path / "coverage.csv").write_text(text)
        return read_coverage(CoverageSettings(path=tmp_path / "coverage.csv", **settings))

    return read_csv_text


@pytest.mark.parametrize(
    "text",
    [
        LONG_TABLE,
        "area,region,mcv,dtp\n01,north,90,80\n02,south,50,1\n",
        "Area,dtp,mcv\n02,0.01,0.5\n01,0.8,0.9\n",
    ],
)
def test_read_coverage_accepts_long_wide_percent_and_proportion_tables(read_csv_text, text):
    expected = pd.DataFrame({"mcv": [0.1, 0.5], "dtp": [0.2, 0.99]}, ["01", "02"])
    pd.testing.assert_frame_equal(read_csv_text(text).missed, expected, check_like=True)


def test_read_coverage_selects_year_and_marks_absent_area_missing(read_csv_text):
    assert read_csv_text(LONG_TABLE, year=2019).missed.fillna(-1).to_dict() == {"mcv": {"01": 0.9, "02": -1}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG_TABLE + "01,mcv,2020,70\n", "two values for 01, mcv"),
        (LONG_TABLE + "03,mcv,2020,-9\n", "gives -9 for 03, mcv"),
        ("area,mcv\na,90\nb,80\nc,most\n", "most"),
        ("district,mcv\na,90\n", "coverage.area="),
    ],
)
def test_read_coverage_rejects_invalid_table(read_csv_text, text, message):
    with pytest.raises(InputError, match=message):
        read_csv_text(text)


def test_select_common_vaccines_omits_incomplete_vaccine():
    table = pd.DataFrame({"MCV1": [1, 1], "YFV": [1, np.nan]})
    assert select_common_vaccines(table, []) == ["MCV1"]
    assert select_common_vaccines(table, ["yfv"]) == ["YFV"]
    with pytest.raises(InputError, match="Did you mean 'MCV1'"):
        select_common_vaccines(table, ["MCV"])
