import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.panel import AreaPeriods
from surveyrisk.data.load import load_sample
from surveyrisk.data.panel.panel import load_panel
from surveyrisk.errors import InputError

TABLE = """area,period,cases,population,coverage,zone,sure
01,2021,3,100,80,north,yes
02,2021,0,300,90,north,yes
03,2021,0,600,95,south,no
01,2022,0,100,81,north,yes
02,2022,2,300,91,north,yes
03,2022,0,600,96,south,yes
01,2023,0,100,82,north,yes
02,2023,1,300,,north,yes
03,2023,5,600,97,south,yes
"""


@pytest.fixture
def make_dataset(tmp_path):
    def make_dataset(table=TABLE, neighbours="from,to\n1,2\n3,2\n", arrivals=None, **settings):
        files = {"path": table, "neighbours": neighbours, "arrivals": arrivals}
        paths = {key: tmp_path / f"{key}.csv" for key, text in files.items() if text}
        for key, path in paths.items():
            path.write_text(files[key])
        return AreaPeriods(**paths, **settings)

    return make_dataset


def test_outcome_is_at_least_one_case_and_an_area_is_one_cluster(make_dataset):
    sample = load_sample(make_dataset(group="zone", ignore=["sure"]))
    assert list(sample.y) == [1, 0, 0, 0, 1, 0, 0, 1, 1]
    assert list(sample.area[:3]) == ["01", "02", "03"]
    assert list(sample.cluster) == [0, 1, 2] * 3
    assert list(sample.predictors)[:2] == ["population", "coverage"]
    assert not {"cases", "zone", "sure"} & set(sample.predictors)
    assert np.expm1(sample.predictors["neighbour_cases_last"][3:]).tolist() == pytest.approx(
        [0, 3, 0, 2, 0, 2]
    )


def test_column_of_codes_can_be_declared_a_category(make_dataset):
    sample = load_sample(make_dataset(variables={"Coverage": {"kind": "category"}}))
    assert sample.predictors["coverage"].dtype == "category"


def test_order_of_the_rows_does_not_matter(make_dataset):
    header, *rows = TABLE.splitlines()
    forwards, backwards = (
        load_sample(make_dataset()),
        load_sample(make_dataset("\n".join([header, *rows[::-1]]))),
    )
    pd.testing.assert_frame_equal(forwards.predictors, backwards.take(np.arange(9)[::-1]).predictors)


def test_neighbour_list_without_a_header_loses_no_pair(make_dataset):
    headerless = load_sample(make_dataset(neighbours="01,02\n03,02\n"))
    pd.testing.assert_frame_equal(headerless.predictors, load_sample(make_dataset()).predictors)


def test_untrusted_and_missing_counts_are_excluded_not_read_as_zero(make_dataset):
    sample = load_sample(make_dataset(TABLE.replace("01,2022,0", "01,2022,"), trusted="sure"))
    assert list(sample.row) == [0, 1, 4, 5, 6, 7, 8]
    assert [count for _, count in sample.flow] == [9, 8, 7]
    assert np.isnan(sample.predictors["own_cases_last"][4])


def test_forecast_period_is_the_rows_with_missing_cases_or_else_the_latest_rows(make_dataset):
    explicit = load_panel(make_dataset(TABLE + "03,2024,,700,50,south,yes\n"))
    assert explicit.periods[-1] == "2024"
    assert list(explicit.predictors[explicit.forecast_mask]["coverage"]) == [50]
    carried_forward = load_panel(make_dataset())
    upcoming = carried_forward.predictors[carried_forward.forecast_mask]
    assert list(upcoming["population"]) == [100, 300, 600]
    assert list(np.expm1(upcoming["own_cases_last"])) == pytest.approx([0, 1, 5])


def test_forecast_setting_excludes_its_period_from_the_sample(make_dataset):
    assert list(load_sample(make_dataset(forecast="2023")).period.categories) == ["2021", "2022"]


def test_air_exposure_comes_from_the_arrivals_before_each_period(make_dataset):
    arrivals = "area,period,passengers,incidence\n1,2020,1000,10\n1,2022,2000,10\n1,2023,9000,10\n"
    passengers = load_sample(make_dataset(arrivals=arrivals)).predictors["air_passengers"]
    assert list(passengers) == pytest.approx([100, 300, 600, 100, 300, 600, 200, 600, 1200])


@pytest.mark.parametrize(
    "names",
    [["Q4 2021", "Q1 2022", "Q2 2022"], ["2021-9", "2021-10", "2022-1"], ["week 9", "week 10", "week 11"]],
)
def test_periods_are_sorted_chronologically(make_dataset, names):
    table = pd.Series(TABLE).replace(
        {f",202{index + 1},": f",{name}," for index, name in enumerate(names)}, regex=True
    )[0]
    assert list(load_sample(make_dataset(table)).period.categories) == names


def test_periods_with_ambiguous_order_must_be_listed(make_dataset):
    table = TABLE.replace("2021", "janv 2021").replace("2022", "févr 2021").replace("2023", "mars 2021")
    with pytest.raises(InputError, match=r"dataset\.periods"):
        load_sample(make_dataset(table))
    order = ["janv 2021", "févr 2021", "mars 2021"]
    assert list(load_sample(make_dataset(table, periods=order)).period.categories) == order


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"table": TABLE + "1,2023,0,100,82,north,yes"}, "twice in one period, in row 10"),
        ({"table": TABLE.replace("2021,3", "2021,-3")}, "cases '-3' is below 0"),
        ({"table": TABLE.replace("2021,3", "2021,<5")}, "<5"),
        ({"table": TABLE.replace(",0,", ",,")}, "never 0"),
        ({"table": TABLE.replace("03,2022", ",2022")}, "is missing, in row 6"),
        ({"table": TABLE + "Total,2023,6,1000,90,north,yes"}, "is a sum and no area, in row 10"),
        ({"cases": "case"}, "Did you mean 'cases'"),
        ({"predictors": ["cases"]}, "is the outcome"),
        ({"ignore": ["coverag"]}, "Did you mean 'coverage'"),
        ({"neighbours": "a,b\nx,y\n"}, "names two areas"),
        ({"trusted": "zone"}, "neither yes nor no"),
        ({"cluster": "group"}, "needs dataset.group"),
    ],
)
def test_invalid_table_is_rejected_with_the_cause(make_dataset, changes, message):
    with pytest.raises(InputError, match=message):
        load_sample(make_dataset(**changes))
