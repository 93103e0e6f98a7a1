import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.panel import UsMeasles
from surveyrisk.data.load import load_sample
from surveyrisk.data.panel.panel import load_panel
from surveyrisk.data.panel.us_predictors import PERCENTAGES
from surveyrisk.errors import InputError

RATE_COLUMN = "measles_incidence_rate_per_1000000_total_population"
REPORTS = [
    ("Ash, Alabama", 1001, "2025-01-20", 2),
    ("Unknown County, Oklahoma", 40109, "2025-03-25", 9),
    ("Oklahoma, Oklahoma", 40109, "2025-05-01", 1),
    ("Birch, Alabama", 1003, "2025-12-20", 8),
    ("North, Alabama", 1, "2025-08-01", 1),
    ("Ash, Alabama", 1001, "2026-07-20", 4),
]
FILES = {
    "county_adjacency.csv": "fips,neighbor_fips\n01001,01003\n",
    "mmr_data_us_counties.csv": "\ufeffFIPS,SY2022_23,SY2023_24,SY2024_25\n1001,0.9,NR,0.5\n",
    "pennsylvania_german_2020.csv": "fips,total,pennsylvania_german\n01001,200,1\n",
    "kindergarten_mmr_exemptions.csv": "Vaccine/Exemption,Dose,Geography,School Year,Estimate (%)\n"
    "MMR,,Alabama,2023-24,93\nMMR,,Alabama,2024-25,91\nMMR,,Alabama,2025-26,70\n",
    "t100_inbound_by_airport_country.csv": "year,month,airport,passengers,origin_iso3\n"
    "2024,1,ASH,400,MEX\n2026,2,ASH,800,MEX\n",
    "airports.csv": "airport,fips\nASH,01001\n",
    "who_measles_by_year.csv": f"iso3,year,{RATE_COLUMN}\nMEX,2024,1000\nMEX,2025,2000\nMEX,2026,9000\n",
}


@pytest.fixture
def make_dataset(tmp_path):
    """Make a dataset of three fictional counties, in files laid out as the published ones are."""
    names = {"STATE": ["Alabama", "Alabama", "Oklahoma"], "ST_ABBR": ["AL", "AL", "OK"]}
    counties = {
        "FIPS": ["01001", "01003", "40109"],
        "COUNTY": ["Ash", "Birch", "Oklahoma"],
        "E_TOTPOP": [100, 300, 50],
    }
    others = ["AREA_SQMI", "E_HH", "E_DAYPOP", "RPL_THEMES", *(f"EP_{name.upper()}" for name in PERCENTAGES)]
    svi = pd.DataFrame(counties | names | dict.fromkeys(others, (10, 10, -999)))
    svi.to_csv(tmp_path / "svi_2022_county.csv", index=False)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    def make_dataset(reports=REPORTS, **settings):
        table = pd.DataFrame(reports, columns=["location_name", "location_id", "date", "value"])
        table["outcome_type"] = "case_lab-confirmed"
        table.to_csv(tmp_path / "measles_county_all_updates.csv", index=False)
        return UsMeasles(path=tmp_path, **settings)

    return make_dataset


def test_cases_without_a_county_are_noted_and_assigned_to_none(make_dataset):
    sample = load_sample(make_dataset())
    assert list(sample.extras["cases"]) == [2, 8, 1, 4, 0, 0]
    assert "10 of 21 in 2025 (48%)" in sample.note_texts[0]
    assert list(sample.extras["area_name"][:2]) == ["Ash, AL", "Birch, AL"]
    assert np.isnan(sample.predictors["pct_uninsur"][2])


def test_trusted_only_excludes_a_state_with_few_located_cases_in_that_period(make_dataset):
    sample = load_sample(make_dataset(trusted_only=True))
    assert list(sample.area) == ["01001", "01003", "01001", "01003", "40109"]


def test_every_predictor_dates_from_before_its_period(make_dataset, tmp_path):
    (tmp_path / "mine.csv").write_text("FIPS,year,clinics\n1001,2024,3\n1001,2025,4\n1001,2026,5\n")
    sample = load_sample(make_dataset(tables="mine.csv"))
    ash = sample.predictors[sample.area == "01001"]
    assert list(ash["clinics"]) == [3, 4]
    assert list(ash["mmr_county"]) == [90, 50]
    assert list(ash["mmr_state"]) == [93, 91]
    assert list(ash["air_passengers"]) == [100, 100]
    assert list(ash["air_measles_exposure"]) == pytest.approx([0.1, 0.2])


def test_non_numeric_cell_in_a_user_table_is_rejected_until_declared_missing(make_dataset, tmp_path):
    (tmp_path / "mine.csv").write_text("fips,year,clinics\n1001,2024,3\n1003,2024,withheld\n40109,2024,5\n")
    with pytest.raises(InputError, match=r"dataset\.files\.missing=\[withheld\]"):
        load_sample(make_dataset(tables="mine.csv"))
    sample = load_sample(make_dataset(tables="mine.csv", files={"missing": "withheld"}))
    np.testing.assert_array_equal(sample.predictors["clinics"][:3], [3, np.nan, 5])


def test_quarter_under_half_elapsed_is_forecast_and_not_in_the_sample(make_dataset):
    panel = load_panel(make_dataset(period="quarter"))
    assert panel.periods[-1] == "2026Q3"
    assert panel.build_sample().period.categories[-1] == "2026Q2"
    assert not panel.predictors[panel.forecast_mask]["own_cases_last"].any()


def test_states_history_includes_the_cases_that_have_no_county(make_dataset):
    sample = load_sample(make_dataset(period="quarter"))
    row = sample.predictors[(sample.area == "40109") & (sample.period == "2025Q2")].iloc[0]
    assert list(np.expm1(row[["own_cases_last", "group_cases_last", "group_cases_recent"]])) == pytest.approx(
        [0, 9, 9]
    )


def test_later_reports_change_no_predictor_of_an_earlier_period(make_dataset):
    complete, truncated = (
        load_sample(make_dataset(period="quarter", until=day)) for day in (None, "2025-09-30")
    )
    pd.testing.assert_frame_equal(complete.predictors[: len(truncated)], truncated.predictors)


def test_splitting_the_first_year_leaves_the_later_years_whole(make_dataset):
    sample = load_sample(make_dataset(split_first_year=True))
    assert list(sample.period.categories) == ["2025H1", "2025H2", "2026"]
    assert list(sample.extras["cases"]) == [2, 0, 1, 0, 8, 0, 4, 0, 0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reports": [("Ash, Alabama", 1001, "03/04/2025", 1)]}, "date is '03/04/2025' in row 1"),
        ({"reports": [("Ash, Alabama", 1001, "2022-01-04", 1), *REPORTS]}, "describe 2022"),
        ({"reports": REPORTS[3:]}, "when most of 2025 had passed"),
        ({"until": "2030-01-01"}, "outside the case reports"),
        ({"files": {"counties": "absent.csv"}}, "there is no file"),
    ],
)
def test_invalid_sources_are_rejected(make_dataset, changes, message):
    with pytest.raises(InputError, match=message):
        load_sample(make_dataset(**changes))


def test_table_built_from_the_sources_is_the_reference_panel(reference):
    directory = reference / "us_measles"
    sample = load_sample(UsMeasles(path=directory), ["trusted"])
    panel = pd.read_csv(directory / "county_panel.csv", dtype={"fips": str})
    assert list(sample.area) == list(panel["fips"])
    assert list(sample.extras["cases"]) == list(panel["cases"])
    assert list(sample.extras["trusted"]) == list(panel["label_ok"])
    for name, column in panel.loc[:, "population":].items():
        # The panel is rounded, and gives no incidence to a country that WHO lacks for the very year before.
        np.testing.assert_allclose(sample.predictors[name], column, atol=0.011, err_msg=name)
